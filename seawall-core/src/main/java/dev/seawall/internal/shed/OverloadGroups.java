package dev.seawall.internal.shed;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Keeps the overload groups, moves routes in and out of them, and ends them. Used under the queue's lock. */
final class OverloadGroups {
    private static final int MOST = 8;

    /** Routes behind one queue have latencies within this factor of each other's. */
    static final double ALIKE = 3;

    private static final double LONGEST_THREAD_WAIT = 5e9;

    final RouteGroup free;
    final RouteStatsTable routes;

    private final List<OverloadGroup> overloads = new ArrayList<>();
    private final ShedderSettings settings;
    private final Occupancy server;
    /** Finds a queue that many routes share, when none of them is busy enough to show it alone. */
    final LatencyTrend commonTrend = new LatencyTrend();

    /** Holds the requests that may never end, after their routes have recovered and started with new figures. */
    private final RouteGroup stuck;

    OverloadGroups(ShedderSettings settings, Occupancy server) {
        this.settings = settings;
        this.server = server;
        free = new RouteGroup(settings);
        stuck = new RouteGroup(settings);
        routes = new RouteStatsTable(free);
    }

    List<OverloadGroup> all() {
        return overloads;
    }

    void passTime(long nanos, long now) {
        for (int i = overloads.size() - 1; i >= 0; i--) {
            OverloadGroup overload = overloads.get(i);
            overload.passTime(nanos, overload.isStalled() ? OverloadGroup.USABLE : usable(), now);
            if (overload.isOver(now)) {
                List.copyOf(overload.routes).forEach(route -> release(route, overload, false, now));
                overloads.remove(i);
            }
        }
    }

    /** Threads held by hung requests will not come back soon, so the reserve is a share of the remaining threads, not of all. */
    long usable() {
        long lost = stuck.held.runningShare;
        for (int i = 0; i < overloads.size(); i++) {
            lost += overloads.get(i).isStalled() ? overloads.get(i).held.runningShare : 0;
        }
        return OverloadGroup.USABLE
                + (long) ((double) lost / Occupancy.WHOLE * (Occupancy.WHOLE - OverloadGroup.USABLE));
    }

    @Nullable
    OverloadGroup find(Predicate<OverloadGroup> wanted) {
        return overloads.stream().filter(wanted).findFirst().orElse(null);
    }

    /** Puts the routes into the given overload group, or else a new one. */
    OverloadGroup gather(
            @Nullable OverloadGroup given, RouteStats leadRoute, List<RouteStats> members, String evidence, long now) {
        OverloadGroup overload = given == null && overloads.size() == MOST ? overloads.get(MOST - 1) : given;
        if (overload == null) {
            overload = new OverloadGroup(
                    settings, server, evidence, leadRoute, allowedThreadWaitFor(leadRoute, shortestDeadline(now)), now);
            overloads.add(overload);
        }
        for (RouteStats route : members) {
            join(route, overload, now);
        }
        overload.passTime(0, OverloadGroup.USABLE, now);

        return overload;
    }

    /** Returns the shortest deadline among the routes that are in use and in no overload group. */
    long shortestDeadline(long now) {
        return (long) routes.free().stream()
                .filter(route -> route.hasDeadline() && now - route.lastArrival < LONGEST_THREAD_WAIT)
                .mapToDouble(RouteStats::allowedQueueTime)
                .min()
                .orElse(Double.POSITIVE_INFINITY);
    }

    /** With no free thread every route waits, so the server may go without one for half of the shortest allowed wait. */
    static long allowedThreadWaitFor(RouteStats leadRoute, long shortestDeadline) {
        return (long)
                Math.min(LONGEST_THREAD_WAIT, Math.min(leadRoute.allowedServerWait(), (double) shortestDeadline) / 2);
    }

    void join(RouteStats route, OverloadGroup overload, long now) {
        route.onJoining(now);
        overload.routes.add(route);
        move(route, overload, now);
    }

    private void move(RouteStats route, RouteGroup to, long now) {
        route.movedAt = now;
        route.group.held.addRunning(-route.running, -route.share);
        route.group = to;
        to.held.addRunning(route.running, route.share);
        route.trend.forget();
        commonTrend.forget();
    }

    /** Takes a route out of its overload group, with its waiters. */
    private void release(RouteStats route, OverloadGroup overload, boolean leavingStuckRequests, long now) {
        overload.routes.remove(route);

        if (leavingStuckRequests) {
            move(route, stuck, now);
            routes.forget(route);
        } else {
            move(route, free, now);
        }
        for (AdmissionTicket waiter : overload.waiters.of(route)) {
            waiter.leaveQueue(false);
            waiter.route = routes.get(route.name, now);
            waiter.joinQueue(free);
        }
    }

    void onSample(AdmissionTicket ticket, boolean timedOut, long now) {
        RouteStats route = ticket.route;
        double latency = (double) (now - ticket.start);
        route.onSample(latency, timedOut, now);
        route.group.onSample(ticket, timedOut, now);
        if (timedOut || settings.isFixed() || route.group.equals(stuck)) {
            return;
        }
        if (route.group instanceof OverloadGroup overload) {
            review(route, overload, ticket, now);
        } else if (latency > route.allowedQueueTime() / 16 && ticket.start >= route.movedAt) {
            OverloadGroup sharing = overloads.isEmpty() || !route.mayHaveBeenDelayed()
                    ? null
                    : find(overload -> overload.hasBacklogOf(latency));
            if (sharing != null) {
                join(route, sharing, now);
                return;
            }
            route.trend.add(ticket.foundInRoute, latency, now);
            commonTrend.add(ticket.foundInGroup, latency, now);
        }
    }

    /** Takes a route out of its group if this success shows that it does not belong there. */
    private void review(RouteStats route, OverloadGroup overload, AdmissionTicket success, long now) {
        double latency = (double) (now - success.start);
        if (overload.isStalled()
                && overload.learnedLimit().hasBegunMeasuring()
                && latency >= route.ageOfTheOldest(now) / ALIKE) {
            overload.resume(); // it was working off a backlog, and is as overloaded as before
        } else if (overload.isStalled()) {
            release(
                    route,
                    overload,
                    overload.beganInStall(success) && latency < route.ageOfTheOldest(now) / ALIKE,
                    now);
            overload.probeSoon(now);
        } else if (success.start < route.movedAt) {
            route.membership.addFromBefore(latency);
        } else if (!overload.hasBacklog()) {
            route.membership.addInGroup(latency, overload.latencies);
        }
        if (route.group instanceof OverloadGroup && overload.routes.size() > 1 && route.membership.isMistaken()) {
            release(route, overload, false, now);
        }
    }
}
