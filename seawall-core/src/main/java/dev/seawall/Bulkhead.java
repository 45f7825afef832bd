package dev.seawall;

import dev.seawall.internal.Defaults;
import dev.seawall.internal.Require;
import dev.seawall.internal.strategy.PermitPool;
import java.time.Duration;

/**
 * Limits how many calls to a dependency run at once, so that a slow one cannot take every thread. A permit lasts as long
 * as the work, even past its timeout. Guards that are given the same instance share the permits.
 */
public final class Bulkhead {
    private static final int MAX_THREADS = 10_000;
    final PermitPool permits;

    Bulkhead(PermitPool permits) {
        this.permits = permits;
    }

    private Bulkhead(int limit, boolean threads, int queue, long maxWait) {
        this(new PermitPool(new PermitPool.Settings(limit, threads, queue, maxWait, 0)));
    }

    /** Its limit is nobody's promise, so it can be passed to keep one hanging route from shutting out the others. */
    static Bulkhead standard() {
        return new Bulkhead(
                new PermitPool(new PermitPool.Settings(Defaults.BULKHEAD_LIMIT, false, 0, 0, Defaults.SPARE_PERMITS)));
    }

    /** Lets this many calls run at once, each on its caller's thread, and refuses the rest at once. */
    public static Bulkhead of(int limit) {
        return new Bulkhead(Require.atLeast(1, limit, "The bulkhead's limit"), false, 0, 0);
    }

    /**
     * Like {@link #of}, but runs the work on other threads, so that the caller is back on time even from code that
     * ignores interrupts. The work sees no transaction or thread-local of the caller's, except through a
     * {@link ContextCarrier}. The threads are daemons that exit when idle.
     */
    public static Bulkhead ofThreads(int limit) {
        return new Bulkhead(Require.between(1, MAX_THREADS, limit, "The bulkhead's threads"), true, 0, 0);
    }

    /**
     * Returns a new bulkhead where up to {@code size} calls wait for a permit, for at most {@code maxWait} and within
     * their deadline. The most important goes first, and the oldest among equals.
     */
    public Bulkhead withQueue(int size, Duration maxWait) {
        return new Bulkhead(
                limit(),
                permits.usesThreads(),
                Require.atLeast(1, size, "The bulkhead's queue"),
                Require.positive(maxWait, "The bulkhead's maximum wait"));
    }

    /** Returns how many calls may run at once. */
    public int limit() {
        return permits.settings().limit();
    }

    /** Returns how many permits are taken, by abandoned work too. */
    public int inUse() {
        return permits.inUse();
    }

    /** Returns how many calls wait for a permit. */
    public int queued() {
        return permits.queued();
    }

    @Override
    public String toString() {
        return permits.toString();
    }
}
