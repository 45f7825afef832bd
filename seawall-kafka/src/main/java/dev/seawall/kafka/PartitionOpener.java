package dev.seawall.kafka;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.seawall.internal.Logs;
import dev.seawall.messaging.internal.SubscriptionRequest;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RetriableException;
import org.jspecify.annotations.Nullable;

/** Finds out where to go on in a member's new partitions, which stay paused until then. Its thread uses it. */
final class PartitionOpener {
    /** How long a last owner that says it is still handling records may be silent, before it counts as dead. */
    static final long PATIENCE_WITH_LAST_OWNER = SECONDS.toNanos(15);

    private static final System.Logger LOG = Logs.named("dev.seawall");
    private static final long LOOK_EVERY = MILLISECONDS.toNanos(50);

    private record Seen(String metadata, long at) {}

    private final KafkaConsumer<byte[], byte[]> consumer;
    private final RecordScheduler scheduler;
    private final SubscriptionRequest request;
    private final TopicIdCheck topicIds;
    private final CommitTags tags;
    private final StartPolicy policy;
    private final Duration callTimeout;
    private final Set<TopicPartition> unopened = new HashSet<>();
    private final Map<TopicPartition, Seen> withLastOwner = new HashMap<>();
    private long lookedAt = System.nanoTime() - LOOK_EVERY;

    PartitionOpener(
            KafkaConsumer<byte[], byte[]> consumer,
            RecordScheduler scheduler,
            SubscriptionRequest request,
            TopicIdCheck topicIds,
            CommitTags tags,
            StartPolicy policy,
            Duration callTimeout) {
        this.consumer = consumer;
        this.scheduler = scheduler;
        this.request = request;
        this.topicIds = topicIds;
        this.tags = tags;
        this.policy = policy;
        this.callTimeout = callTimeout;
    }

    /** The client gets a place in each at once, so that it neither uses a stored offset unchecked nor misses one. */
    void assigned(Collection<TopicPartition> partitions) {
        for (TopicPartition name : partitions) {
            if (policyFor(name).looksFromTheEnd()) {
                consumer.seekToEnd(List.of(name));
            } else {
                consumer.seekToBeginning(List.of(name));
            }
        }
        openLater(partitions);
    }

    void openLater(Collection<TopicPartition> partitions) {
        consumer.pause(partitions);
        unopened.addAll(partitions);
    }

    void forget(Collection<TopicPartition> partitions) {
        unopened.removeAll(partitions);
        withLastOwner.keySet().removeAll(partitions);
    }

    /** Whether it knows of each partition where it goes on, or for whom it waits. */
    boolean knowsAll() {
        return unopened.size() == withLastOwner.size();
    }

    /** A replay must not be missed, whatever auto.offset.reset says. */
    StartPolicy policyFor(TopicPartition name) {
        return name.topic().equals(request.queue()) ? policy : StartPolicy.EARLIEST;
    }

    /** Adds each to the set as it opens it, still paused, since the client may throw for another partition at any call. */
    void openWhatItCan(Set<TopicPartition> opened) throws IOException, InterruptedException {
        if (unopened.isEmpty() || System.nanoTime() - lookedAt < LOOK_EVERY) {
            return;
        }
        Set<TopicPartition> free = new HashSet<>(unopened);
        free.removeIf(name -> scheduler.partition(name) != null); // this member is still handing those over
        try {
            Map<TopicPartition, OffsetAndMetadata> committed =
                    free.isEmpty() ? Map.of() : consumer.committed(free, callTimeout);
            free.removeIf(name -> isStillWithItsLastOwner(name, committed.get(name)));
            if (!free.isEmpty()) {
                checkTopics(committed);
                open(free, committed, opened);
            }
        } catch (RetriableException passing) {
            LOG.log(
                    Level.DEBUG,
                    () -> "consumer '" + request.consumer() + "' could not read its offsets: "
                            + Failures.describe(passing));
        }
        lookedAt = System.nanoTime();
    }

    private boolean isStillWithItsLastOwner(TopicPartition name, @Nullable OffsetAndMetadata stored) {
        if (stored == null || !CommitTags.isLeaving(stored.metadata())) {
            withLastOwner.remove(name);
            return false;
        }
        Seen seen = withLastOwner.get(name);
        if (seen == null || !seen.metadata().equals(stored.metadata())) {
            withLastOwner.put(name, new Seen(stored.metadata(), System.nanoTime()));
            return true;
        }
        return System.nanoTime() - seen.at() < PATIENCE_WITH_LAST_OWNER;
    }

    /** An offset holds only in the topic that it was written for, and another may have its name by now. */
    private void checkTopics(Map<TopicPartition, OffsetAndMetadata> committed)
            throws IOException, InterruptedException {
        topicIds.requireSameTopics();
        Map<TopicPartition, OffsetAndMetadata> fromTheStart = new HashMap<>();
        committed.forEach((name, stored) -> {
            if (stored != null && tags.isForAnEarlierTopic(name.topic(), stored.metadata())) {
                fromTheStart.put(name, new OffsetAndMetadata(0));
            }
        });
        if (!fromTheStart.isEmpty()) {
            Committer.commitIfPossible(consumer, fromTheStart, callTimeout);
            throw topicIds.madeAgain();
        }
    }

    private void open(
            Set<TopicPartition> names, Map<TopicPartition, OffsetAndMetadata> committed, Set<TopicPartition> opened) {
        Duration patience = callTimeout.dividedBy(4);
        for (TopicPartition name : names) {
            OffsetAndMetadata stored = committed.get(name);
            try {
                if (stored == null) {
                    scheduler.open(name, Checkpoint.at(policyFor(name).seekStart(consumer, name, patience)), -1);
                } else {
                    consumer.seek(name, stored); // the client checks its epoch against the log
                    Checkpoint found = Checkpoint.read(stored.offset(), stored.metadata());
                    scheduler.open(
                            name,
                            CommitTags.isByThisProcess(stored.metadata()) ? found.withoutCrash() : found,
                            stored.leaderEpoch().orElse(-1));
                }
                opened.add(name);
                forget(List.of(name));
            } catch (RetriableException noLeader) {
                patience = Duration.ZERO; // the others must not wait for each that has none
            }
        }
    }
}
