package dev.seawall.internal.shed;

import dev.seawall.Priority;
import java.util.List;

/**
 * How many requests of an overloaded route may run at once. It moves so that they wait a set share of their deadline, a larger
 * one the more important they are. Where routes share a queue, the limits of the lesser ones therefore shrink first. Times
 * are in nanoseconds. Used under the queue's lock.
 */
final class RouteLimit {
    /** Each answer moves the limit by this share of its error. More would overshoot, since an answer tells of the past. */
    private static final double GAIN = 0.5;
    /** The error is at most this many latencies, so that a few instant answers do not throw the limit open. */
    private static final int MOST_ERROR = 4;
    /** The limit grows only while at most this many places are free, and shrinks only once this share of it is in use. */
    private static final int NEARLY_FULL = 2;

    private static final double WITHIN_SIGHT = 0.5;
    /** A route that yields to others still runs a request for this share of the time, to see if it must. */
    private static final double LEAST_PLACES = 1.0 / 32;
    /** The usual latency is a lowest mean, so the true one is up to this many times as long. */
    private static final double MARGIN = 1.5;
    /** Two routes may share a queue if their delays differ by less than this factor. */
    private static final double ALIKE = 2;
    /** The limit is kept for this long after a refusal, so that the next burst meets it. */
    private static final long KEPT_NANOS = 10_000_000_000L;

    private final Route route;
    /** Every route that has a limit. */
    private final List<Route> limited;

    private final int lowest;
    private long began;
    private double places;
    private double mostPlaces;
    private boolean isConfirmed;
    private boolean hasMetCoreShortage;
    private long lastNeeded;
    private final SlowWork slowWork = new SlowWork();

    RouteLimit(Route route, List<Route> limited, int lowest, long now) {
        this.route = route;
        this.limited = limited;
        this.lowest = lowest;
        lastNeeded = now;
    }

    /** Returns the share of the time to spare that a request of this priority waits for, while there is an overload. Each is
     * twice the next, so that chance does not mix them up, and the lowest still keeps the workers busy. */
    static double shareToWait(Priority priority) {
        return switch (priority) {
            case CRITICAL -> 0.3;
            case HIGH -> 0.16;
            case NORMAL -> 0.08;
            case LOW -> 0.04;
        };
    }

    /** Whether the route is delayed like one that is held back, so that it may be in the same queue. */
    static boolean isCaughtUp(Route route, List<Route> limited, long now) {
        for (Route other : limited) {
            if (other.limit != null
                    && other.priority.compareTo(route.priority) <= 0
                    && other.limit.isNeeded(now)
                    && other.isFlowing(now)) {
                // A route's first answers may all have been delayed, so they do not show its usual latency.
                double usual = route.isNew() ? Math.min(route.usual, other.usual) : route.usual;
                double delay = route.delay(now) + route.usual - usual;
                if (delay > usual && areAlike(delay, other.delay(now))) {
                    route.usual = route.usual == 0 ? other.usual : usual;
                    return true;
                }
            }
        }
        return false;
    }

    @SuppressWarnings("ReferenceEquality")
    private static boolean areAlike(Route one, Route other, long now) {
        return one != other && (areAlike(one.delay(now), other.delay(now)) || areAlike(one.latency, other.latency));
    }

    private static boolean areAlike(double delay, double other) {
        return delay < ALIKE * other && other < ALIKE * delay;
    }

    private boolean isNeeded(long now) {
        return route.waiters.size() > 0 || now - lastNeeded < route.deadline();
    }

    int places(long now) {
        if (!isConfirmed) { // holding requests back lowers the throughput, which must not hold back yet more
            places = Math.max(places, Math.max(lowest, route.fit(throughputWithinReach(now), now)));
        }
        return (int) Math.ceil(places);
    }

    /** A route can have the throughput of the less important ones in its queue too. */
    private double throughputWithinReach(long now) {
        double throughput = route.throughput.best();
        for (Route other : limited) {
            throughput += other.priority.compareTo(route.priority) > 0 && areAlike(route, other, now)
                    ? other.throughput.best()
                    : 0;
        }
        return throughput;
    }

    private int inUse(long now) {
        int inUse = route.queueing(now);
        for (Route other : limited) {
            inUse += other.priority.compareTo(route.priority) > 0 && areAlike(route, other, now)
                    ? other.queueing(now)
                    : 0;
        }
        return inUse;
    }

    /** A route yields to the waiters of a more important one in its queue. With under one place, it yields to any other there. */
    boolean hasPlace(long now) {
        boolean confirmed = isConfirmed(now);
        if (!confirmed && (route.isOldestPassed() || route.latency > Route.NEAR_DANGER * route.deadline())) {
            return true;
        }
        if (route.active.size > 0 && inUse(now) >= (confirmed ? (int) places : places(now))) {
            return false;
        }
        for (Route other : limited) {
            boolean comesFirst = other.priority.compareTo(route.priority) < 0 && other.waiters.size() > 0;
            if ((comesFirst || (confirmed && places < 1 && other.active.size > 1))
                    && other.isFlowing(now)
                    && areAlike(route, other, now)) {
                return route.active.size < lowest - 1
                        || now - route.lastStart > target(route.priority, now) / (comesFirst ? LEAST_PLACES : places);
            }
        }
        return true;
    }

    /** Whether a request has really been in danger. Until then the limit rests on a forecast, and refuses nobody. */
    boolean isConfirmed(long now) {
        for (int i = 0; !isConfirmed && i < limited.size(); i++) {
            Route other = limited.get(i);
            other.catchUp(now);
            if (other.isInDanger(now) && (other.equals(route) || areAlike(route, other, now))) {
                isConfirmed = true;
                began = now;
                places = Math.max(lowest, throughputWithinReach(now) * target(route.priority, now));
            }
        }
        return isConfirmed;
    }

    /** Returns what a request that gets a place takes at most. The last answers may tell of a backlog that has drained since. */
    double longestLatency(long now) {
        return Math.min(route.latency, target(route.priority, now)) + 2 * route.usual;
    }

    void onShed(long now) {
        lastNeeded = now;
    }

    /** The limit stays while a route that may share its queue is shed, since it tells that one how short to keep the queue. */
    boolean isOver(long now) {
        if (now - lastNeeded > KEPT_NANOS) {
            for (Route other : limited) {
                lastNeeded = other.waiters.size() > 0 && areAlike(route, other, now) ? now : lastNeeded;
            }
        }
        return route.waiters.size() == 0 && now - lastNeeded > KEPT_NANOS;
    }

    void onSample(AdmissionTicket ticket, double took, long now) {
        if (isConfirmed && route.isShortOfCores() && !hasMetCoreShortage) {
            // Its usual latency may be that of a shared core. If it is truly slow, that will show when it runs alone.
            hasMetCoreShortage = true;
            route.usual = Math.min(route.usual, route.latency / Route.SAMPLES);
        }
        double target = target(ticket.priority, now);
        if (took < route.deadline() && slowWork.isShownBy(ticket.company, took, target) && isConfirmed) {
            route.setUsual(slowWork.usual());
            places = Math.max(places, Math.min(slowWork.companyAtFirst(), mostPlaces));
        }
        mostPlaces = Math.max(mostPlaces, places);
        if (!isConfirmed) {
            return;
        }
        double error = (target - took - route.coreWait) / Math.max(route.latency + route.coreWait, target / MOST_ERROR);
        // A request says nothing of the limit if that was far from being reached, or was set after the request began.
        if (error > 0
                ? inUse(now) + NEARLY_FULL >= places
                : ticket.start >= began && ticket.company >= places * WITHIN_SIGHT) {
            places = Math.max(
                    lowest > 1 ? lowest : LEAST_PLACES, places + Math.min(1, places) * Math.max(-GAIN, GAIN * error));
        }
    }

    /** A more important route in the same queue may have less time to spare, and then that is what counts. */
    private double target(Priority priority, long now) {
        double toSpare = route.deadline() - route.usual;
        double usual = route.usual;
        for (Route other : limited) {
            if (other.priority.compareTo(priority) <= 0 && areAlike(route, other, now)) {
                toSpare = Math.min(toSpare, other.deadline() - other.usual);
                // A usual latency that was learned too high must not give a lesser route the longer target.
                usual = other.priority != priority && areAlike(route.latency, other.latency)
                        ? Math.min(usual, other.usual)
                        : usual;
            }
        }
        return Math.min(Route.DANGER * route.deadline(), MARGIN * usual + shareToWait(priority) * toSpare);
    }
}
