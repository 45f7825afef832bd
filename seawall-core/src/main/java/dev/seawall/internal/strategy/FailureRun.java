package dev.seawall.internal.strategy;

import java.util.concurrent.TimeUnit;

/**
 * The standard breaker's evidence that nothing works: the calls that have failed since the last success. A success in
 * health reads two fields. All else runs under the breaker's lock.
 *
 * <p>Where a share of the calls fails, long runs come by chance. So a run counts only when it is as long as ten successes
 * have lately taken: 10 calls after health, and 30 while two calls in three fail.
 */
final class FailureRun {
    /** By chance, a run of the calls that bring this many successes fails less than once in 20,000 successes. */
    private static final int SUCCESSES_MISSED = 10;

    /**
     * A route's run may come before its share is known, and shutting it out early gains little. This is long enough where
     * four calls in five fail.
     */
    private static final int SHORTEST_RUN_OF_A_ROUTE = 50;

    /** A dependency that serves under 5% of its calls is taken to be down. */
    private static final int LONGEST_RUN = 200;

    /** Quick failures overtake slow successes, so a run must also last this long. */
    private static final long SHORTEST_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** After this many successes in a row, the failures before them are forgotten. */
    private static final int SUCCESSES_TO_FORGET = 50;

    /** The start of a success is noted only this exactly, so that busy threads seldom write it. */
    private static final long GRAIN_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    private final int shortest;
    private volatile long lastGoodStart;
    private volatile boolean troubled;
    private volatile long lastFailure;
    private volatile int length;
    private long since;
    private int failedBefore;
    private int succeeded;
    private int succeededInARow;

    FailureRun() {
        shortest = SUCCESSES_MISSED;
        lastGoodStart = -2 * GRAIN_NANOS;
    }

    /** For one route, whose successes so far were noted only with those of all routes. */
    FailureRun(FailureRun ofAllRoutes, long now) {
        shortest = SHORTEST_RUN_OF_A_ROUTE;
        lastGoodStart = ofAllRoutes.lastGoodStart;
        lastFailure = now;
    }

    /** Notes a success without the lock, and returns whether {@link #addSuccess} must follow. */
    boolean noteSuccess(long start) {
        if (start - lastGoodStart > GRAIN_NANOS) {
            lastGoodStart = start;
        }
        return troubled;
    }

    void addSuccess() {
        failedBefore += Math.min(length, needed());
        length = 0;
        succeeded++;
        if (++succeededInARow >= SUCCESSES_TO_FORGET) {
            forget();
        } else if (failedBefore + succeeded > 2 * LONGEST_RUN) {
            failedBefore /= 2;
            succeeded = (succeeded + 1) / 2;
        }
    }

    /** A repeat of a failed request is likely to fail as that did, so it adds nothing to the run's length. */
    void addFailure(long start, long now, boolean isRepeat) {
        troubled = true;
        lastFailure = now;
        succeededInARow = 0;
        if (isRepeat) {
            return;
        }
        // Timeouts come late and together. One that began before the last success did is not part of a run.
        if (now - start > GRAIN_NANOS && start <= lastGoodStart + GRAIN_NANOS) {
            failedBefore = Math.min(failedBefore + 1, 2 * LONGEST_RUN);
        } else {
            since = length == 0 ? start : since;
            length = Math.min(length, Integer.MAX_VALUE - 1) + 1;
        }
    }

    boolean showsAnOutage(long now) {
        return length >= needed() && now - since >= SHORTEST_NANOS;
    }

    private int needed() {
        int byShare = succeeded == 0 ? 0 : SUCCESSES_MISSED * (failedBefore + succeeded) / succeeded;
        return Math.max(shortest, Math.min(LONGEST_RUN, byShare));
    }

    void forget() {
        troubled = false;
        length = 0;
        failedBefore = 0;
        succeeded = 0;
        succeededInARow = 0;
    }

    boolean isTroubled() {
        return troubled;
    }

    int length() {
        return length;
    }

    /** Returns when the first call of the run began. */
    long since() {
        return since;
    }

    long lastFailure() {
        return lastFailure;
    }
}
