package dev.seawall.internal.strategy;

import dev.seawall.internal.Nanos;

/**
 * A breaker's numbers. Times are in nanoseconds.
 *
 * @param failureRatio zero for the standard breaker, which goes by a {@link FailureRun} and not by a window
 * @param lastCalls zero if the window is one of time
 * @param trialFailures how many of the trials may fail
 * @param slowCallRatio zero if a slow call counts as a failure
 */
public record BreakerSettings(
        double failureRatio,
        long window,
        int lastCalls,
        int minimumCalls,
        long breakFor,
        int trials,
        int trialFailures,
        long slowCall,
        double slowCallRatio,
        boolean watchOnly) {
    public boolean isStandard() {
        return failureRatio == 0;
    }

    @Override
    public String toString() {
        if (isStandard()) {
            return (watchOnly ? "would open" : "opens") + " for " + Nanos.describe(breakFor)
                    + " when a route, or everything, only fails";
        }
        return (watchOnly ? "would open" : "opens") + " for " + Nanos.describe(breakFor) + " at "
                + percent(failureRatio)
                + " of at least " + minimumCalls + " calls in "
                + (lastCalls == 0 ? Nanos.describe(window) : "the last " + lastCalls)
                + (slowCallRatio == 0 ? "" : ", or at " + percent(slowCallRatio))
                + (slowCall == Nanos.NEVER
                        ? ""
                        : (slowCallRatio == 0 ? "," : "") + " slow from " + Nanos.describe(slowCall));
    }

    private static String percent(double ratio) {
        return Math.round(ratio * 100) + "%";
    }
}
