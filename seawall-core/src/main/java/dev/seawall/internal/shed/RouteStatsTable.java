package dev.seawall.internal.shed;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The routes that have been asked for lately, up to a bound. Used under the queue's lock. */
final class RouteStatsTable {
    private static final int MOST = 1024;
    private static final String OVERFLOW = "other routes";
    private static final long IDLE_NANOS = 60_000_000_000L;
    private static final long NANOS_BETWEEN_SWEEPS = 10_000_000_000L;

    private final Map<String, RouteStats> byName = new LinkedHashMap<>();
    private final RouteGroup free;
    private long nextSweep;

    RouteStatsTable(RouteGroup free) {
        this.free = free;
    }

    RouteStats get(String name, long now) {
        RouteStats known = byName.get(name);
        if (known != null) {
            return known;
        }
        if (byName.size() >= MOST && now >= nextSweep) {
            nextSweep = now + NANOS_BETWEEN_SWEEPS;
            byName.values()
                    .removeIf(route -> isFree(route) && route.running == 0 && now - route.lastArrival > IDLE_NANOS);
        }
        return byName.computeIfAbsent(byName.size() < MOST ? name : OVERFLOW, own -> new RouteStats(own, free, now));
    }

    /** Lets the route start afresh. Its running requests still hold their part of the server, but are no longer its own. */
    void forget(RouteStats route) {
        byName.remove(route.name, route);
    }

    /** Returns those that are in no overload group. */
    List<RouteStats> free() {
        return byName.values().stream().filter(this::isFree).toList();
    }

    @SuppressWarnings("ReferenceEquality")
    private boolean isFree(RouteStats route) {
        return route.group == free;
    }
}
