package dev.seawall.kafka;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.seawall.internal.Logs;
import dev.seawall.messaging.internal.SubscriptionRequest;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.LogTruncationException;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RetriableException;

/**
 * Brings a member's records to its scheduler, and keeps the client's place in each partition in step with the
 * scheduler's, also when Kafka has lost a log's end or deleted its start. The member's thread uses it.
 */
final class PartitionFeed {
    private static final System.Logger LOG = Logs.named("dev.seawall");

    /** Reading this many finished records again is cheaper than a seek, which throws away what was fetched. */
    private static final int WORTH_A_SEEK = 5000;

    private static final long SLICE = MILLISECONDS.toNanos(200);
    private static final long WAIT_FOR_ROOM = MILLISECONDS.toNanos(10);

    private final KafkaConsumer<byte[], byte[]> consumer;
    private final RecordScheduler scheduler;
    private final PartitionOpener opener;
    private final MissedRecords missed;
    private final String topic;
    private final String group;
    private final Duration callTimeout;
    private final Set<TopicPartition> paused = new HashSet<>();
    private long backlogSeenAt = System.nanoTime() - SLICE;

    PartitionFeed(
            KafkaConsumer<byte[], byte[]> consumer,
            RecordScheduler scheduler,
            PartitionOpener opener,
            MissedRecords missed,
            SubscriptionRequest request,
            Duration callTimeout) {
        this.consumer = consumer;
        this.scheduler = scheduler;
        this.opener = opener;
        this.missed = missed;
        this.topic = request.queue();
        this.group = request.consumer();
        this.callTimeout = callTimeout;
    }

    /** Opens new partitions, pauses the full ones and resumes the rest. Returns whether any is full. */
    boolean adjust() throws IOException, InterruptedException {
        opener.openWhatItCan(paused);
        scheduler.makeRoom().forEach(partition -> consumer.seek(partition.name, partition.place()));
        Set<TopicPartition> full = scheduler.full(putsReplaysOff());
        if (!full.equals(paused)) {
            paused.removeAll(full);
            consumer.resume(paused);
            consumer.pause(full);
            paused.clear();
            paused.addAll(full);
        }
        return !paused.isEmpty();
    }

    /**
     * Before 4.1, the client fetches for the empty topic of replays while it has records of the others at hand. Their next fetch
     * then waits for that one. So during a backlog, replays are read in only one slice of time out of ten.
     */
    private boolean putsReplaysOff() {
        long now = System.nanoTime();
        return now - backlogSeenAt < SLICE && Math.floorMod(now / SLICE, 10) != 0;
    }

    void forget(Collection<TopicPartition> partitions) {
        opener.forget(partitions);
        paused.removeAll(partitions);
    }

    /** It returns when there is room for the next poll's records, or it is clear that there will be none soon. */
    void take(ConsumerRecords<byte[], byte[]> polled) throws InterruptedException {
        Partition last = null;
        for (TopicPartition name : polled.partitions()) {
            last = requireNonNull(scheduler.partition(name), "a partition is paused until it is open");
            take(last, polled.records(name));
        }
        if (last != null) {
            if (polled.count() >= ClientSettings.POLL_RECORDS && !last.holdsReplays) {
                backlogSeenAt = System.nanoTime();
            }
            scheduler.awaitRoom(last, WAIT_FOR_ROOM);
        }
    }

    private void take(Partition partition, List<ConsumerRecord<byte[], byte[]>> records) {
        List<HeldRecord> wanted = new ArrayList<>(records.size());
        for (ConsumerRecord<byte[], byte[]> record : records) {
            if (record.offset() < partition.position || partition.replacesAnother(record)) {
                rewind(partition, record.offset());
                return;
            }
            if (!partition.wasFinished(record.offset())
                    && (!partition.holdsReplays || group.equals(RecordMapping.groupOf(record)))) {
                wanted.add(new HeldRecord(partition, record, RecordMapping.toMessage(topic, record)));
            }
        }
        ConsumerRecord<byte[], byte[]> last = records.get(records.size() - 1);
        scheduler.add(partition, wanted, last.offset() + 1, last.leaderEpoch().orElse(-1));
        long next = partition.nextWanted();
        if (next - partition.position > WORTH_A_SEEK) {
            skipTo(partition, next, partition.epochOfFinished());
        }
    }

    /** A transaction's marker or aborted records at the end would otherwise look like lag for good. */
    void passGaps() {
        for (Partition partition : scheduler.beingRead()) {
            try {
                long position = consumer.position(partition.name, Duration.ZERO);
                if (position < partition.position) {
                    rewind(partition, position);
                } else {
                    scheduler.add(partition, List.of(), position, partition.epoch);
                }
            } catch (RetriableException unknownForNow) {
                // Its leader is changing, and the next commit will do it.
            }
        }
    }

    /** The client has found that these places are not in the log. It says so again until it is given others. */
    void recoverFrom(OffsetOutOfRangeException outside) {
        Map<TopicPartition, OffsetAndMetadata> cutAt =
                outside instanceof LogTruncationException cut ? cut.divergentOffsets() : Map.of();
        for (Partition partition : scheduler.beingRead()) {
            Long place = outside.offsetOutOfRangePartitions().get(partition.name);
            OffsetAndMetadata cut = cutAt.get(partition.name);
            if (cut != null) {
                rewind(partition, cut.offset());
            } else if (place != null && opener.policyFor(partition.name).isNone()) {
                throw outside;
            } else if (place != null) {
                findPlace(partition, place);
            }
        }
    }

    private void findPlace(Partition partition, long outside) {
        Set<TopicPartition> only = Set.of(partition.name);
        try {
            long start = consumer.beginningOffsets(only, callTimeout).getOrDefault(partition.name, 0L);
            if (outside < start) {
                long count = partition.unfinishedBefore(start);
                if (count > 0 && !partition.holdsReplays) { // other groups delete the replays that are handled
                    missed.add(partition.name, partition.nextWanted(), start, count);
                }
                skipTo(partition, start, -1);
            } else if (opener.policyFor(partition.name).isLatest()) {
                rewind(partition, consumer.endOffsets(only, callTimeout).getOrDefault(partition.name, 0L));
            } else {
                rewind(partition, start);
            }
        } catch (RetriableException unknownForNow) {
            // The next poll fails in the same way.
        }
    }

    private void skipTo(Partition partition, long offset, int epoch) {
        scheduler.add(partition, List.of(), offset, epoch);
        consumer.seek(partition.name, partition.place());
    }

    /**
     * Kafka has lost the log from this offset on. What is unfinished before it is still there. So the member hands the
     * partition over to itself, and reads it again from the earlier of the two.
     */
    private void rewind(Partition partition, long offset) {
        LOG.log(
                Level.WARNING,
                "consumer '" + group + "' goes back to offset " + offset + " of " + partition.name
                        + ", since Kafka has lost the records from there on");
        List<TopicPartition> only = List.of(partition.name);
        partition.lostFrom = offset;
        scheduler.beginHandOver(only);
        forget(only);
        consumer.seek(partition.name, offset);
        opener.openLater(only);
    }
}
