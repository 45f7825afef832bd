package dev.seawall.internal.shed;

import static java.util.Objects.requireNonNull;

import dev.seawall.Priority;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the last of the server's threads for routes that are well. A request that holds no pooled thread is kept from the last
 * places under the highest limit instead. Times are in nanoseconds. Used under the queue's lock.
 */
final class LastThreads {
    private final ServerThreads threads;
    private final ShedderSettings settings;

    private int heldByWaiters;
    /** When a request of a silent route was last given one. */
    private long lastRisked = Route.LONG_AGO;

    LastThreads(ServerThreads threads, ShedderSettings settings) {
        this.threads = threads;
        this.settings = settings;
    }

    /** Whether the request must not start yet. To notice a recovery, one is risked each time its route's silence has doubled. */
    boolean holdsBack(AdmissionTicket ticket, int running, long now) {
        Route route = ticket.route;
        // It may only be slow. So while the server has threads to give, it waits no longer than any request can spare.
        boolean hasWaitedEnough = now - ticket.arrival > (1 - Route.DANGER) * route.deadline()
                && ticket.holdsPooledThread
                && !threads.isAll(threads.held() + 1)
                && !route.isInTrouble(now);
        if (hasWaitedEnough || !wouldHangOnOne(ticket, running, now)) {
            return false;
        }
        boolean isDue = now - Math.max(lastRisked, route.silentSince)
                >= Math.max(route.deadline(), (now - route.silentSince) / 2.0);
        return !isDue || (ticket.holdsPooledThread && threads.isAll(inHandlersWith(ticket)));
    }

    boolean wouldHangOnOne(AdmissionTicket ticket, int running, long now) {
        return ticket.route.isSilent(now)
                && (ticket.holdsPooledThread
                        ? threads.isNearlyAll(inHandlersWith(ticket))
                        : !settings.isFixed() && running > ServerThreads.NEARLY_ALL * settings.maxLimit());
    }

    /** Returns how many threads would be in handlers if it started. Those of waiters can be taken back. */
    private int inHandlersWith(AdmissionTicket ticket) {
        return threads.held() - heldByWaiters + (ticket.waitingIn == null ? 0 : 1);
    }

    boolean wouldWaitOnOne(AdmissionTicket ticket) {
        return ticket.holdsPooledThread && threads.isNearlyAll(threads.held());
    }

    /** Returns who gives a thread back first: a lesser waiter of any route in trouble, or else one of the newcomer's own queue. */
    static @Nullable AdmissionTicket leastWanted(List<Waiters> queues, Waiters own, Priority newcomer, long now) {
        AdmissionTicket least = own.leastWanted();
        for (int i = 0; i < queues.size(); i++) {
            AdmissionTicket other = requireNonNull(queues.get(i).leastWanted());
            if (other.priority.compareTo(least == null ? newcomer : least.priority) > 0
                    && other.holdsPooledThread
                    && other.route.isInTrouble(now)) {
                least = other;
            }
        }
        return least;
    }

    void onWaitBegun(AdmissionTicket ticket) {
        heldByWaiters += ticket.holdsPooledThread ? 1 : 0;
    }

    void onWaitEnded(AdmissionTicket ticket) {
        heldByWaiters -= ticket.holdsPooledThread ? 1 : 0;
    }

    void onStart(AdmissionTicket ticket, int running, long now) {
        if (wouldHangOnOne(ticket, running, now)) {
            lastRisked = now;
        }
    }
}
