package dev.seawall.internal;

import java.time.Duration;

/** The numbers of the standard guard. The builders and the configuration both take them from here. */
public final class Defaults {
    public static final int BULKHEAD_LIMIT = 100;
    public static final int SPARE_PERMITS = 50;
    public static final int ATTEMPTS = 3;
    public static final Duration BACKOFF = Duration.ofMillis(100);
    public static final Duration MAX_BACKOFF = Duration.ofSeconds(2);
    public static final double BACKOFF_MULTIPLIER = 2;
    public static final double FAILURE_RATIO = 0.5;
    public static final int MINIMUM_CALLS = 10;
    public static final Duration BREAKER_WINDOW = Duration.ofSeconds(10);
    public static final Duration BREAK_FOR = Duration.ofSeconds(5);

    /** A trial costs one call, whereas a longer break refuses calls to a dependency that has recovered. */
    public static final Duration STANDARD_BREAK_FOR = Duration.ofSeconds(1);

    public static final Duration BACKGROUND_TIMEOUT = Duration.ofSeconds(30);
    public static final int MAX_KEYS = 10_000;

    private Defaults() {}

    /** Returns the window of a breaker that counts but names none. It grows so that slow timeouts can fill it. */
    public static Duration breakerWindowFor(long attemptNanos) {
        long twoAttempts = attemptNanos == Nanos.NEVER ? 0 : Nanos.plus(attemptNanos, attemptNanos);
        return Duration.ofNanos(Math.max(Nanos.of(BREAKER_WINDOW), twoAttempts));
    }
}
