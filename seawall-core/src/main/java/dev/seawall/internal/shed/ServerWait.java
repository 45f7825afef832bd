package dev.seawall.internal.shed;

import dev.seawall.Priority;
import java.util.Arrays;

/**
 * Refuses requests by how long they have waited for a thread or a core, which all routes share. Refusing is quick, so it
 * shortens that wait for the requests behind. Times are in nanoseconds. Used under the queue's lock.
 */
@SuppressWarnings("EnumOrdinal") // indexes arrays sized from the same enum
final class ServerWait {
    /** In a lasting shortage, a request counts as having at most this long to spare, since probes stand in the same queue. */
    private static final double MOST_TO_SPARE_NANOS = 1e9;
    /** This wait is measured only roughly, so the priorities are kept further apart than in a route's own queue. */
    private static final double LONGER_THAN_INSIDE = 2.5;

    /** All but critical requests leave this share of the deadline unused, so that they are refused first. */
    private static final double MARGIN = 0.15;

    /** For each priority: until when it counts as short of time, and the shortest deadline that was refused. */
    private final long[] shortUntil = new long[Priority.values().length];

    private final double[] shortestDeadline = new double[shortUntil.length];

    ServerWait() {
        Arrays.fill(shortUntil, Long.MIN_VALUE);
    }

    boolean refuses(AdmissionTicket ticket, long now) {
        Route route = ticket.route;
        int own = ticket.priority.ordinal();
        double deadline = route.deadline();
        double allowed = Math.max(
                (1 - Route.DANGER) * deadline, (own == 0 ? 1 : 1 - MARGIN) * deadline - route.expectedLatency(now));
        boolean wasShedLately = now - route.lastShedForServerWait < deadline;
        // A shortage that has lasted is no burst, and a shorter queue serves as many, with room for error.
        boolean mustMakeRoom = wasShedLately && now - route.firstShedForServerWait > deadline;
        int makesRoomFor = -1;
        for (int other = 0; other <= own; other++) {
            if (now < shortUntil[other] && (other < own || shortestDeadline[other] < Route.DANGER * deadline)) {
                mustMakeRoom = true;
                makesRoomFor = other;
                allowed = Math.min(allowed, shortestDeadline[other]);
            }
        }
        if (ticket.waitedBefore
                <= (mustMakeRoom
                        ? LONGER_THAN_INSIDE
                                * RouteLimit.shareToWait(ticket.priority)
                                * Math.min(allowed, MOST_TO_SPARE_NANOS)
                        : allowed)) {
            return false;
        }
        route.firstShedForServerWait = wasShedLately ? route.firstShedForServerWait : now;
        route.lastShedForServerWait = now;
        if (makesRoomFor >= 0) {
            shortUntil[makesRoomFor] = Math.max(shortUntil[makesRoomFor], now + (long) shortestDeadline[makesRoomFor]);
        } else {
            shortestDeadline[own] = now < shortUntil[own] ? Math.min(shortestDeadline[own], deadline) : deadline;
            shortUntil[own] = now + (long) shortestDeadline[own];
        }
        return true;
    }
}
