package dev.seawall.internal.strategy;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What is known of the routes that are in trouble. In health it is empty, so no call has to work out its route. Routes come
 * from outside, so there is a bound, and one that finds no room has no state.
 */
final class RouteStates<S> {
    /** Says whether a state has had no use for so long that it can go. */
    interface Expiry<S> {
        boolean isIdle(S state, long now);
    }

    /** For a guard. Each of its keys has far fewer, since there may be thousands of those. */
    static final int MOST_ROUTES = 1000;

    private static final long SWEEP_EVERY_NANOS = TimeUnit.SECONDS.toNanos(10);

    private final Map<String, S> states = new ConcurrentHashMap<>(0);
    private final int most;
    private final Expiry<S> expiry;
    private volatile boolean empty = true;
    private volatile long nextSweep;

    RouteStates(int most, Expiry<S> expiry) {
        this.most = most;
        this.expiry = expiry;
    }

    boolean isEmpty() {
        return empty;
    }

    boolean isFull() {
        return states.size() >= most;
    }

    @Nullable
    S find(String route, long now) {
        sweepIfDue(now);
        return states.get(route);
    }

    @Nullable
    S findOrAdd(String route, long now, Supplier<S> make) {
        S known = find(route, now);
        return known != null || isFull() ? known : add(route, make);
    }

    private synchronized @Nullable S add(String route, Supplier<S> make) {
        empty = false;
        return isFull() ? states.get(route) : states.computeIfAbsent(route, unused -> make.get());
    }

    synchronized void remove(String route, S state) {
        states.remove(route, state);
        empty = states.isEmpty();
    }

    synchronized void clear() {
        states.clear();
        empty = true;
    }

    void forEach(long now, BiConsumer<String, S> action) {
        sweepIfDue(now);
        states.forEach(action);
    }

    private void sweepIfDue(long now) {
        if (now >= nextSweep) {
            nextSweep = now + SWEEP_EVERY_NANOS;
            states.forEach((route, state) -> {
                if (expiry.isIdle(state, now)) {
                    remove(route, state);
                }
            });
        }
    }
}
