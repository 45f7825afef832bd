package dev.seawall.redis.internal;

import dev.seawall.internal.Nanos;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The turns that Redis has granted and that this instance has not used yet. Redis counts each in the slot of its grant. */
final class ReservedTurns {
    /** Turns of one grant. */
    static final class Batch {
        final long slot;
        final long from;

        /** Until then Redis's count of a turn is right. Later it must be moved to the time of its use. */
        final long countedUntil;

        int left;
        int toGiveBack;

        Batch(long slot, long from, long countedUntil, int count) {
            this.slot = slot;
            this.from = from;
            this.countedUntil = countedUntil;
            this.left = count;
        }
    }

    private final List<Batch> batches = new ArrayList<>();
    private final long keepsFor;

    ReservedTurns(long keepsFor) {
        this.keepsFor = keepsFor;
    }

    void add(Batch batch) {
        batches.add(batch);
    }

    /** The batch with the earliest turn. */
    @Nullable
    Batch earliest(long now) {
        Batch earliest = null;
        for (Batch batch : batches) {
            if (left(batch, now) > 0 && (earliest == null || batch.from < earliest.from)) {
                earliest = batch;
            }
        }
        return earliest;
    }

    /** When that many turns will all have come, or NEVER if there are fewer. */
    long timeOf(int turns, long now) {
        batches.sort(Comparator.comparingLong(batch -> batch.from));
        long found = 0;
        for (Batch batch : batches) {
            found += left(batch, now);
            if (found >= turns) {
                return Math.max(now, batch.from);
            }
        }
        return Nanos.NEVER;
    }

    int count(long now) {
        int count = 0;
        for (Batch batch : batches) {
            count += left(batch, now);
        }
        return count;
    }

    boolean hasAnyToGiveBack(long now) {
        batches.removeIf(batch -> left(batch, now) == 0 && batch.toGiveBack == 0);
        return batches.stream().anyMatch(batch -> batch.toGiveBack > 0);
    }

    /** Adds a slot and a negative count for each. They are sent once only, since twice would free turns that were used. */
    void giveBack(long now, List<String> arguments) {
        for (Batch batch : batches) {
            left(batch, now);
            if (batch.toGiveBack > 0) {
                arguments.add(Long.toString(batch.slot));
                arguments.add(Integer.toString(-batch.toGiveBack));
                batch.toGiveBack = 0;
            }
        }
        batches.removeIf(batch -> batch.left == 0);
    }

    boolean isEmpty() {
        return batches.isEmpty();
    }

    void clear() {
        batches.clear();
    }

    private int left(Batch batch, long now) {
        if (now >= batch.from + keepsFor) {
            batch.toGiveBack += batch.left;
            batch.left = 0;
        }
        return batch.left;
    }
}
