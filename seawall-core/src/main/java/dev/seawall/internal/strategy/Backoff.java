package dev.seawall.internal.strategy;

import dev.seawall.TimeSource;
import dev.seawall.internal.Nanos;
import java.time.Duration;

/**
 * A wait that grows with each failure. Everything in Seawall that backs off computes its waits here.
 *
 * @param first the longest wait after one failure, in nanoseconds
 * @param cap the longest wait of all
 */
public record Backoff(long first, long cap, double multiplier, Jitter jitter) {
    /** The waits between the tries of a message that meets an outage. */
    public static final Backoff IN_OUTAGE = forLoop(Duration.ofSeconds(1), Duration.ofSeconds(8));

    /** How much of a wait is left to chance. */
    public enum Jitter {
        NONE,
        /** For a loop, which must never come round at once. */
        HALF,
        FULL
    }

    /** Returns one that doubles, and whose waits are from half of the limit up to it. */
    public static Backoff forLoop(Duration first, Duration cap) {
        return new Backoff(Nanos.of(first), Nanos.of(cap), 2, Jitter.HALF);
    }

    /** Returns the longest wait after this many failures, which is at least 1. */
    public long limitAfter(int failures) {
        return first == 0
                ? 0
                : Math.min(cap, (long) (first * Math.pow(multiplier, failures - 1))); // the cast saturates
    }

    /** Draws the wait after this many failures. */
    public long waitAfter(int failures, TimeSource time) {
        return waitOfAtMost(limitAfter(failures), time);
    }

    /** Draws a wait whose limit is shorter than usual. */
    public long waitOfAtMost(long limit, TimeSource time) {
        return switch (jitter) {
            case NONE -> limit;
            case HALF -> limit - time.jitter(limit / 2);
            case FULL -> time.jitter(limit);
        };
    }

    /** Returns the sum of the longest waits after each of this many failures. */
    public double longestTotal(int failures) {
        if (failures == 0 || first == 0 || multiplier == 1 || first == cap) {
            return (double) first * failures;
        }
        int growing = (int) Math.min(failures, Math.ceil(Math.log((double) cap / first) / Math.log(multiplier)));
        return first * (Math.pow(multiplier, growing) - 1) / (multiplier - 1) + (double) cap * (failures - growing);
    }

    @Override
    public String toString() {
        String growth = multiplier == 1
                ? ""
                : (multiplier == 2 ? "" : " times " + multiplier) + " up to " + Nanos.describe(cap);
        return Nanos.describe(first) + growth + (jitter == Jitter.NONE ? ", no jitter" : "");
    }
}
