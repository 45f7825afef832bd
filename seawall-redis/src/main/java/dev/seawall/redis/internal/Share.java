package dev.seawall.redis.internal;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.seawall.internal.strategy.RateWindow;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * How much of a limit is this instance's own while it cannot reach Redis.
 *
 * @param rank its place among the instances, from zero, or -1 if Redis has never answered
 * @param millionths its part of the guard's own limit, which follows what it has lately used
 * @param othersUse what the other instances have used of that limit in the last period, in millionths
 * @param heardAt when Redis said so
 */
record Share(int instances, int rank, long millionths, long othersUse, long heardAt) {
    /** How old another instance's report may be when Redis passes it on. */
    private static final long REPORT_AGE = SECONDS.toNanos(1);

    static final long WHOLE = 1_000_000;

    /** With fewer turns each than this, rounding would take too much from a share. */
    private static final int TURNS_EACH_TO_GO_BY_USE = 10;

    static Share assumed(int instances) {
        return new Share(instances, -1, 0, 0, 0);
    }

    /** Returns how many turns the others are known to have used in this period. For a key's limit nothing is known. */
    long usedByOthers(RateWindow.Settings limit, @Nullable String key, long now) {
        boolean isCurrent = key == null && now - heardAt + REPORT_AGE < limit.period();
        return isCurrent ? Math.round((double) othersUse * limit.calls() / WHOLE) : 0;
    }

    /** A key's limit is divided evenly, since the instances cannot keep in step about every key. */
    int of(int calls, @Nullable String key) {
        return rank < 0 || key != null || calls / instances < TURNS_EACH_TO_GO_BY_USE
                ? evenOf(calls, key)
                : Math.max(calls / instances / 5, (int) (calls * millionths / WHOLE)); // a newcomer has none yet
    }

    /** The remainder goes to other instances for each key. */
    int evenOf(int calls, @Nullable String key) {
        if (rank < 0) {
            return Math.max(1, calls / instances);
        }
        int place = Math.floorMod(rank + (long) Objects.hashCode(key), instances);
        return calls / instances + (place < calls % instances ? 1 : 0);
    }
}
