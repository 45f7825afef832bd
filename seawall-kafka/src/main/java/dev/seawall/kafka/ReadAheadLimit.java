package dev.seawall.kafka;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;

/**
 * Bounds the records that a member holds. Each partition has a share, so that a stuck one starves no other. But one poll
 * can bring a partition many times its share, so there is a bound on all of them too. If that is reached while handlers
 * are idle, partitions let go of what is beyond their shares, and read it again later.
 */
final class ReadAheadLimit {
    private static final long MOST_BYTES = 32 << 20;

    /** Keeps the member from reading the same records over and over. */
    private static final long KEPT_AT_LEAST = MILLISECONDS.toNanos(500);

    private final Collection<Partition> partitions;
    private final int mostRecordsEach;

    /** The collection is the {@link RecordScheduler}'s own, whose lock guards this too. */
    ReadAheadLimit(Collection<Partition> partitions, int mostRecordsEach) {
        this.partitions = partitions;
        this.mostRecordsEach = mostRecordsEach;
    }

    long share() {
        return MOST_BYTES / Math.max(1, partitions.size());
    }

    /** The partitions that hold enough for now. */
    Set<TopicPartition> full(boolean handlersAreIdle, boolean withReplays) {
        long share = share();
        // Single records can exceed the shares. With nothing to let go of, idle handlers must still get the others'
        // records.
        boolean all =
                isReached() && (!handlersAreIdle || partitions.stream().anyMatch(each -> each.canShrinkTo(share)));
        Set<TopicPartition> full = new HashSet<>();
        for (Partition each : partitions) {
            if (!each.isHandedOver() && (all || isFull(each) || (withReplays && each.holdsReplays))) {
                full.add(each.name);
            }
        }
        return full;
    }

    boolean isFull(Partition partition) {
        return partition.held >= mostRecordsEach || partition.bytes * partitions.size() >= MOST_BYTES;
    }

    boolean isHalfEmpty(Partition partition) {
        return 2L * partition.held <= mostRecordsEach && 2 * partition.bytes * partitions.size() <= MOST_BYTES;
    }

    /** The partitions that should let go of records, if handlers are idle. */
    List<Partition> toShrink(long now) {
        return isReached()
                ? partitions.stream()
                        .filter(each -> now - each.readAt >= KEPT_AT_LEAST && each.canShrinkTo(share()))
                        .toList()
                : List.of();
    }

    private boolean isReached() {
        long bytes = 0;
        for (Partition each : partitions) {
            bytes += each.isHandedOver() ? 0 : each.bytes;
        }
        return bytes >= MOST_BYTES;
    }
}
