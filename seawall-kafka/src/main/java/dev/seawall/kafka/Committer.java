package dev.seawall.kafka;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.seawall.TimeSource;
import dev.seawall.internal.Logs;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.OffsetMetadataTooLarge;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.apache.kafka.common.errors.RetriableException;

/** Commits a member's checkpoints. A confirmed commit also proves that the group still counts the member. */
final class Committer {
    private static final System.Logger LOG = Logs.named("dev.seawall");
    private static final long AFTER_A_CHANGE = MILLISECONDS.toNanos(200);
    private static final long AFTER_A_FAILURE = MILLISECONDS.toNanos(50);

    /** Leaves a margin for the tags within Kafka's default offset.metadata.max.bytes, of 4,096. */
    private static final int USUAL_ROOM = 3850;

    private final KafkaConsumer<byte[], byte[]> consumer;
    private final RecordScheduler scheduler;
    private final CommitTags tags;
    private final String group;
    private final long ownedFor;
    private final TimeSource clock = TimeSource.system();
    private int room = USUAL_ROOM;
    private long triedAt;
    private boolean failed;

    volatile long confirmedAt;

    Committer(
            KafkaConsumer<byte[], byte[]> consumer,
            RecordScheduler scheduler,
            CommitTags tags,
            String group,
            long ownedFor) {
        this.consumer = consumer;
        this.scheduler = scheduler;
        this.tags = tags;
        this.group = group;
        this.ownedFor = ownedFor;
    }

    boolean isDue() {
        long since = clock.nanoTime() - triedAt;
        return failed
                ? since >= AFTER_A_FAILURE
                : scheduler.isCommitWanted()
                        || since >= ownedFor / 3
                        || (since >= AFTER_A_CHANGE && scheduler.hasChanged());
    }

    /** Returns whether Kafka confirmed it. */
    boolean commitProgress(Duration timeout) {
        RecordScheduler.Commit commit = scheduler.prepareCommit();
        failed = !commit(commit.progress(), commit.number(), timeout);
        triedAt = clock.nanoTime();
        if (!failed) {
            confirmedAt = triedAt;
            scheduler.confirm(commit, ownedFor);
        }
        return !failed;
    }

    /** Returns false if Kafka did not confirm it, for a reason that passes. */
    boolean commit(Map<Partition, Partition.Progress> all, long number, Duration timeout) {
        Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
        all.forEach((partition, progress) -> {
            String tagged = tags.write(partition.name.topic(), progress.isLeaving() ? number : 0);
            String metadata = room == 0 ? "" : progress.checkpoint().metadata(room) + tagged;
            offsets.put(partition.name, Partition.place(progress.checkpoint().offset(), progress.epoch(), metadata));
        });
        try {
            return offsets.isEmpty() || commitIfPossible(consumer, offsets, timeout);
        } catch (OffsetMetadataTooLarge tooLarge) {
            if (room == USUAL_ROOM) {
                LOG.log(
                        Level.WARNING,
                        "consumer '" + group
                                + "' is not fully protected: Kafka's offset.metadata.max.bytes is below 4096,"
                                + " so more is repeated after a restart, and a record that kills the process may not be found");
            }
            room /= 2;
            return false;
        }
    }

    static boolean commitIfPossible(
            KafkaConsumer<?, ?> consumer, Map<TopicPartition, OffsetAndMetadata> offsets, Duration timeout) {
        try {
            consumer.commitSync(offsets, timeout);
            return true;
        } catch (RetriableException | RebalanceInProgressException | CommitFailedException passing) {
            LOG.log(Level.DEBUG, () -> "could not commit " + offsets.keySet() + ": " + Failures.describe(passing));
            return false;
        }
    }
}
