package dev.seawall.internal.strategy;

import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Counts which routes hold the upper half of a standard bulkhead's permits. A route that hangs fills the bulkhead before its
 * first timeout, and until then it looks like a healthy burst. So it is refused nothing early, and the other routes get spare
 * permits instead.
 */
public final class RoutePermits {
    private final RouteStates<AtomicInteger> held =
            new RouteStates<>(RouteStates.MOST_ROUTES, (count, now) -> count.get() == 0);
    private volatile AtomicInteger fullest = new AtomicInteger();

    /** Counts a call of the route, and returns the count that the call lowers when it ends. */
    public @Nullable AtomicInteger add(String route, long now) {
        AtomicInteger own = held.findOrAdd(route, now, AtomicInteger::new);
        if (own != null && own.incrementAndGet() > fullest.get()) {
            fullest = own;
        }
        return own;
    }

    /** Whether another route holds a quarter of the limit, and over twice as much as this one. */
    boolean isCrowdedOut(String route, int limit, long now) {
        AtomicInteger own = held.find(route, now);
        int most = fullest.get();
        return most >= limit / 4 && (own == null ? 0 : 2 * own.get()) < most;
    }
}
