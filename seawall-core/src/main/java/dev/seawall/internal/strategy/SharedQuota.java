package dev.seawall.internal.strategy;

import org.jspecify.annotations.Nullable;

/** Where a rate limit gets its turns when several processes share it. It never blocks. Times are in nanoseconds. */
public interface SharedQuota {
    long REFUSED = -1;

    /** The answer is on its way. The caller asks again after {@link #ASK_AGAIN_AFTER}, and soon gets a final one. */
    long UNDECIDED = -2;

    long ASK_AGAIN_AFTER = 500_000;

    /**
     * Books all of {@code cost} turns or none, and returns how long until they come, or one of the two constants.
     *
     * @param key null for the guard's own limit
     * @param waited zero when an attempt first asks, and then the time since
     */
    long reserve(@Nullable String key, RateWindow.Settings limit, int cost, long waited, long timeLeft);

    /** Says which limit a refused call has met. */
    String explainRefusal(@Nullable String key, RateWindow.Settings limit);
}
