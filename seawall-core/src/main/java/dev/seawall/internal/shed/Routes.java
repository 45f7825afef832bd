package dev.seawall.internal.shed;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The routes that have been asked for lately, and which of them have a limit. Used under the queue's lock. */
final class Routes {
    /** This is twice as many as can be guessed from paths, so a flood of guesses displaces no route that is in use. */
    private static final int MOST = 8192;
    /** Each answer of a limited route looks at the others, so their number is bounded too. */
    private static final int MOST_LIMITED = 256;

    final List<Route> limited = new ArrayList<>();
    private final ShedderSettings settings;
    private final Map<String, Route> byName = new LinkedHashMap<>(16, 0.75f, true) {
        @Override
        protected boolean removeEldestEntry(Map.Entry<String, Route> leastRecent) {
            return size() > MOST;
        }
    };

    Routes(ShedderSettings settings) {
        this.settings = settings;
    }

    /** Returns the call's route, which has a limit from now on if it needs one. */
    Route onArrival(Arrival arrival, long now) {
        Route route = byName.computeIfAbsent(arrival.route(), Route::new);
        route.onArrival(arrival);
        route.catchUp(now);
        endLimitsThatAreOver(now);
        if (route.limit == null
                && !settings.isFixed()
                && limited.size() < MOST_LIMITED
                && (route.isHeadingPastDeadline(now) || RouteLimit.isCaughtUp(route, limited, now))) {
            route.limit = new RouteLimit(route, limited, settings.minLimit(), now);
            limited.add(route);
        }
        return route;
    }

    void endLimitsThatAreOver(long now) {
        for (int i = limited.size() - 1; i >= 0; i--) {
            Route route = limited.get(i);
            if (route.limit != null && route.limit.isOver(now)) {
                route.limit = null;
                limited.remove(i);
            }
        }
    }

    /** Returns how many requests may be in one queue with the route's. */
    int companyOf(Route route) {
        int company = route.limit == null ? route.running : 0;
        for (int i = 0; i < limited.size(); i++) {
            company += limited.get(i).running;
        }
        return company;
    }
}
