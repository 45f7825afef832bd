package dev.seawall.kafka;

import static java.util.Objects.requireNonNull;

import dev.seawall.internal.Nanos;
import dev.seawall.messaging.internal.HistoryHeaders;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * One assigned partition: its unfinished records, in the order of their offsets and chained by key. Finished ones take
 * no memory, however far they are ahead of a stuck one. The {@link RecordScheduler}'s lock guards it.
 */
final class Partition {
    /**
     * What is committed for it.
     *
     * @param epoch the leader epoch at the offset, or -1, by which the next reader sees whether the log was cut before it
     * @param isLeaving whether handlers still run in it, for which the next owner must wait
     */
    record Progress(Checkpoint checkpoint, int epoch, boolean isLeaving) {}

    final TopicPartition name;
    final boolean holdsReplays;
    final CrashWatch watch;

    /** What the last owner left, or this one when it shrank. It speaks for the offsets that have not been read again. */
    private Checkpoint found;

    private final Map<String, HeldRecord> lastOfKey = new HashMap<>();
    private @Nullable HeldRecord last;
    private long touchedEnd;
    private int touchedEpoch;

    @Nullable
    HeldRecord first;

    /** The offset after the last that was read. */
    long position;

    /** The leader epoch at the position, or -1. */
    int epoch;

    /** When it last got records. */
    long readAt;

    volatile long committed;

    /** Where Kafka has cut its log, if it has. */
    long lostFrom = Long.MAX_VALUE;

    /** Once it is no longer read, how long its handlers may go on. */
    long handOverBy = Nanos.NEVER;

    int held;
    long bytes;

    /** Whether a commit says that we work on it. Before that, a crash would leave no trace. */
    boolean claimed;

    /** Whether it is being taken away, so that nothing more may start. */
    boolean leaving;

    volatile boolean gone;

    Partition(TopicPartition name, boolean holdsReplays, Checkpoint found, int epoch) {
        this.name = name;
        this.holdsReplays = holdsReplays;
        this.epoch = epoch;
        this.found = found;
        this.watch = new CrashWatch(found);
        this.position = found.offset();
        this.touchedEnd = found.end();
        this.touchedEpoch = found.epoch();
        if (found.open()) {
            found.running().forEach(offset -> found.crashes().merge(offset, 1, Integer::sum));
        }
    }

    boolean wasFinished(long offset) {
        return offset < found.end() && !found.unfinished().contains(offset);
    }

    /** Whether Kafka has lost the record that the last owner knew at this offset, and has given the offset to another. */
    boolean replacesAnother(ConsumerRecord<?, ?> record) {
        return record.offset() < found.end()
                && found.epoch() >= 0
                && record.leaderEpoch().orElse(-1) > found.epoch();
    }

    /** A place that Kafka's client checks against the epoch, so that it sees whether the log has been cut. */
    static OffsetAndMetadata place(long offset, int epoch, String metadata) {
        return new OffsetAndMetadata(offset, epoch < 0 ? Optional.empty() : Optional.of(epoch), metadata);
    }

    OffsetAndMetadata place() {
        return place(position, epoch, "");
    }

    int epochOfFinished() {
        return found.epoch();
    }

    boolean isHandedOver() {
        return handOverBy != Nanos.NEVER;
    }

    /** How many offsets from the position up to this one have not been finished. */
    long unfinishedBefore(long offset) {
        long known = Math.max(position, Math.min(offset, found.end()));
        return found.unfinished().subSet(position, known).size() + Math.max(0, offset - known);
    }

    /** The next offset worth reading, which is further on if the last owner finished those between. */
    long nextWanted() {
        return position >= found.end()
                ? position
                : Math.min(
                        found.end(),
                        Objects.requireNonNullElse(found.unfinished().ceiling(position), found.end()));
    }

    void add(HeldRecord record) {
        if (!found.crashes().isEmpty() || !found.attempts().isEmpty()) {
            record.crashes = found.crashes().getOrDefault(record.offset(), 0);
            record.attempts = found.attempts().getOrDefault(record.offset(), 0);
            if (record.attempts > 0) {
                record.envelope =
                        record.envelope.marked(Map.of(HistoryHeaders.ATTEMPTS, Integer.toString(record.attempts)));
            }
        }
        record.previous = last;
        if (last == null) {
            first = record;
        } else {
            last.next = record;
        }
        last = record;
        held++;
        bytes += record.bytes;
        HeldRecord before = record.key == null ? null : lastOfKey.put(record.key, record);
        if (before != null) {
            before.nextOfKey = record;
            record.state = HeldRecord.State.BEHIND_ITS_KEY;
        }
    }

    void touch(HeldRecord record) {
        touchedEnd = Math.max(touchedEnd, record.offset() + 1);
        touchedEpoch = Math.max(touchedEpoch, record.epoch);
    }

    /** Forgets a finished record, and returns the next of its key. */
    @Nullable
    HeldRecord remove(HeldRecord record) {
        if (record.previous == null) {
            first = record.next;
        } else {
            record.previous.next = record.next;
        }
        if (record.next == null) {
            last = record.previous;
        } else {
            record.next.previous = record.previous;
        }
        held--;
        bytes -= record.bytes;
        HeldRecord follower = record.nextOfKey;
        if (follower == null && record.key != null) {
            lastOfKey.remove(record.key);
        }
        // The map may still hold its key, and a list of the watch itself. Neither may keep later records alive.
        record.previous = null;
        record.next = null;
        record.nextOfKey = null;
        return follower;
    }

    boolean canShrinkTo(long share) {
        return !leaving && last != null && last.state != HeldRecord.State.HANDED_OUT && bytes - last.bytes >= share;
    }

    /** Lets go of its last records for as long as it keeps that many bytes, and moves the position back to them. */
    void shrinkTo(long share, Consumer<HeldRecord> onForgotten) {
        found = checkpoint(false, new TreeSet<>());
        while (canShrinkTo(share)) {
            HeldRecord record = requireNonNull(last);
            position = record.offset();
            epoch = record.epoch;
            remove(record);
            record.state = HeldRecord.State.FORGOTTEN;
            onForgotten.accept(record);
        }
        lastOfKey.clear();
        forEach(each -> {
            if (each.nextOfKey != null && each.nextOfKey.state == HeldRecord.State.FORGOTTEN) {
                each.nextOfKey = null;
            }
            if (each.key != null) {
                lastOfKey.put(each.key, each);
            }
        });
    }

    long firstUnfinished() {
        return first == null ? position : first.offset();
    }

    void forEach(Consumer<HeldRecord> action) {
        for (HeldRecord each = first; each != null; each = each.next) {
            action.accept(each);
        }
    }

    Progress progress(boolean open, NavigableSet<Long> running, boolean isLeaving) {
        if (lostFrom != Long.MAX_VALUE) {
            return new Progress(Checkpoint.at(Math.min(lostFrom, firstUnfinished())), -1, isLeaving);
        }
        return new Progress(checkpoint(open, running), first == null ? epoch : first.epoch, isLeaving);
    }

    private Checkpoint checkpoint(boolean open, NavigableSet<Long> running) {
        long offset = firstUnfinished();
        long end = Math.max(offset, touchedEnd);
        NavigableSet<Long> unfinished = new TreeSet<>(found.unfinished().tailSet(position, true));
        NavigableMap<Long, Integer> crashes = new TreeMap<>(found.crashes().tailMap(position, true));
        NavigableMap<Long, Integer> attempts = new TreeMap<>(found.attempts().tailMap(position, true));
        forEach(each -> {
            if (each.offset() < end) {
                unfinished.add(each.offset());
            }
            if (each.crashes > 0) {
                crashes.put(each.offset(), each.crashes);
            }
            if (each.attempts > 0) {
                attempts.put(each.offset(), each.attempts);
            }
        });
        return new Checkpoint(offset, end, touchedEpoch, unfinished, open, watch.until(), running, crashes, attempts);
    }
}
