package dev.seawall.internal.strategy;

import dev.seawall.CircuitBreaker.State;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A standard breaker's breakers for single routes. A route has one from its first failure until it has long been well. */
public final class RouteBreakers {
    private static final int MOST_ROUTES_OF_A_KEY = 16;

    /** A route that is out and still called fails a trial far more often than this. */
    private static final long IDLE_NANOS = TimeUnit.MINUTES.toNanos(1);

    private final BreakerState whole;
    private final RouteStates<BreakerState> routes;

    RouteBreakers(BreakerState whole, boolean ofKey) {
        this.whole = whole;
        this.routes = new RouteStates<>(
                ofKey ? MOST_ROUTES_OF_A_KEY : RouteStates.MOST_ROUTES,
                (route, now) -> now - route.lastFailure() > IDLE_NANOS && !route.isOpenAt(now));
    }

    public boolean isEmpty() {
        return routes.isEmpty();
    }

    public @Nullable BreakerState find(String route, long now) {
        return routes.find(route, now);
    }

    /** Returns null if there is no room for another route. */
    public @Nullable BreakerState findOrAdd(String route, long now) {
        return routes.findOrAdd(route, now, () -> whole.copyForRoute(route, now));
    }

    /**
     * Whether an open breaker for the whole dependency applies to this route. It does not while nothing speaks against the
     * route, since one busy route that fails looks just like an outage until a quiet one is called.
     */
    public boolean sharesTheOutage(@Nullable BreakerState route, long now) {
        return route == null ? routes.isFull() : route.state() == State.CLOSED && route.hasJustFailed(now);
    }

    public void dropIfWell(String name, BreakerState route) {
        if (route.isWell()) {
            routes.remove(name, route);
        }
    }

    void clear() {
        routes.clear();
    }

    /** Returns the routes whose breakers are not closed. */
    public List<PartReport> report(long now) {
        List<PartReport> out = new ArrayList<>();
        routes.forEach(now, (name, route) -> {
            PartReport report = route.reportIfOut(name);
            if (report != null) {
                out.add(report);
            }
        });
        return out;
    }
}
