package dev.seawall.internal.call;

import dev.seawall.CircuitBreaker.State;
import dev.seawall.CircuitOpenException;
import dev.seawall.internal.Nanos;
import dev.seawall.internal.call.CallOutcome.Kind;
import dev.seawall.internal.strategy.BreakerState;
import dev.seawall.internal.strategy.BreakerState.Ticket;
import dev.seawall.internal.strategy.PartReport;
import dev.seawall.internal.strategy.RouteBreakers;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One attempt's way through the breaker of the whole dependency, and through that of its route. */
@SuppressWarnings("ReferenceEquality")
final class BreakerPass {
    private final Call call;

    @Nullable
    Ticket ticket;

    /**
     * A call inside it has gone through its own key's breaker. One bad key must not open the breaker of others, so this
     * attempt's hears only of a success, without which it could never close.
     */
    volatile boolean leftToKeysBreaker;

    /** A call inside it has named a route, which is narrower than this call's. That route takes the blame. */
    volatile boolean leftToInnerRoute;

    /** The route's breaker, if this attempt is its trial. */
    private @Nullable BreakerState routeOnTrial;

    private @Nullable Ticket routeTicket;

    /** The route's breaker, if it may have a change of state to tell. */
    private volatile @Nullable BreakerState changedRoute;

    BreakerPass(Call call) {
        this.call = call;
    }

    /** Returns whether an attempt of the call at that time is certain to be refused. */
    static boolean isOpenAt(Call call, long time) {
        BreakerState whole = JoinedCalls.nearestStage(call, Call::breaker);
        if (whole == null) {
            return false;
        }
        boolean wholeIsOpen = whole.isOpenAt(time);
        RouteBreakers routes = wholeIsOpen || whole.hasRoutesInTrouble() ? routesFor(call, whole) : null;
        if (routes == null) {
            return wholeIsOpen;
        }
        BreakerState route = routes.find(call.routeName(), call.now());
        return (route != null && route.isOpenAt(time)) || (wholeIsOpen && routes.sharesTheOutage(route, time));
    }

    /** Returns whether {@link #admit} would refuse now. A route's trial is left to that. */
    static boolean refuses(Call call, BreakerState whole, long now) {
        return isOpenAt(call, now)
                || (whole.state() == State.HALF_OPEN && routesFor(call, whole) == null && whole.refuses(now, call));
    }

    /** Returns the refusal, which names the route if the rest of the dependency works. */
    static CallOutcome refusal(Call call) {
        BreakerState whole = JoinedCalls.nearestStage(call, Call::breaker);
        return CallOutcome.of(
                Kind.REJECTED,
                whole != null && whole.state() == State.CLOSED && routesFor(call, whole) != null
                        ? new CircuitOpenException(call.guard.name, PartReport.nameOfRoute(call.routeName()))
                        : new CircuitOpenException(call.guard.name));
    }

    private static @Nullable RouteBreakers routesFor(Call call, BreakerState whole) {
        RouteBreakers routes = whole.routes();
        return routes == null || call.route() == null ? null : routes;
    }

    /** Returns false to refuse. */
    boolean admit(long now, long deadline) {
        BreakerState own = call.breaker();
        BreakerState whole = own != null ? own : JoinedCalls.nearestStage(call, Call::breaker);
        if (whole == null) {
            ticket = null;
            return true;
        }
        // A background call's long wait must not keep the requests from trying the dependency.
        long trialEnds = Math.min(deadline, Nanos.plus(now, call.guard.settings.timeout()));
        RouteBreakers routes = whole.hasRoutesInTrouble() ? routesFor(call, whole) : null;
        BreakerState route = routes == null ? null : routes.find(call.routeName(), now);
        if (route != null && route.state() != State.CLOSED && call.mayBeRefusedForRoute()) {
            routeTicket = route.admit(now, trialEnds, call);
            if (routeTicket == null) {
                ticket = null;
                return false;
            }
            routeOnTrial = route;
        }
        Ticket admission = own == null ? null : admitTo(own, now, trialEnds);
        boolean refused = own != null && admission == null && call.lease() == null;
        if (refused) {
            routes = routesFor(call, whole);
            if (routes != null && !routes.sharesTheOutage(route, now)) {
                admission = BreakerState.BYSTANDER;
                refused = false;
            }
        } else if ((own == null || call.lease() != null) && whole.isOpenAt(now)) {
            refused = sharesTheOutage(whole, route, now);
        }
        if (ticket != admission) {
            ticket = admission;
        }
        if (refused) {
            releaseRoute();
        }
        whole.changes.tell();
        return !refused;
    }

    /** For a call that runs under another's admission, which was given with no regard to this one's route. */
    private boolean sharesTheOutage(BreakerState whole, @Nullable BreakerState route, long now) {
        RouteBreakers routes = whole.routes();
        if (routes == null || !call.mayBeRefusedForRoute()) {
            return false;
        }
        return call.route() == null ? call.isJoined() && call.namesRoute() : routes.sharesTheOutage(route, now);
    }

    private @Nullable Ticket admitTo(BreakerState whole, long now, long trialEnds) {
        JoinedCalls.asksOwnBreaker(call);
        CallLease lease = call.lease();
        // Work under a lease has no ticket if the breaker is newer than the lease.
        return lease != null ? whole.renew(lease.pass().ticket, now) : whole.admit(now, trialEnds, call);
    }

    void succeeded(long start) {
        BreakerState own = call.breaker();
        if (own != null && ticket != null) {
            if (own.settings().slowCall() == Nanos.NEVER) {
                own.succeeded(ticket, start);
            } else {
                succeededByTheClock(own, ticket, start);
            }
        }
        BreakerState whole = own != null ? own : JoinedCalls.nearestStage(call, Call::breaker);
        if (whole != null && whole.hasRoutesInTrouble()) {
            routeSucceeded(whole, start);
            CallLease lease = call.lease();
            if (lease != null) { // a statement that works shows that the borrow before it did
                lease.pass().routeSucceeded(whole, start);
            }
        }
    }

    private void succeededByTheClock(BreakerState own, Ticket admission, long start) {
        long now = call.now();
        if (now - start < own.settings().slowCall()) {
            own.succeeded(admission, start);
        } else if (leftToKeysBreaker) {
            release();
        } else {
            own.wentBadly(admission, false, true, now, () -> "a call that took " + Nanos.describe(now - start));
        }
    }

    private void routeSucceeded(BreakerState whole, long start) {
        RouteBreakers routes = routesFor(call, whole);
        BreakerState route = routes == null ? null : routes.find(call.routeName(), start);
        if (routes != null && route != null) {
            route.succeeded(takeTicketFor(route), start);
            routes.dropIfWell(call.routeName(), route);
            changedRoute = route;
        }
    }

    void failed(long start, boolean isRepeat, Supplier<String> cause) {
        BreakerState own = call.breaker();
        BreakerState whole = own != null ? own : JoinedCalls.nearestStage(call, Call::breaker);
        if (whole == null || leftToKeysBreaker) {
            release();
            return;
        }
        long now = call.now();
        if (own != null && ticket != null && own.settings().isStandard()) {
            own.failed(ticket, start, now, isRepeat, cause);
        } else if (own != null && ticket != null) {
            own.wentBadly(ticket, true, now - start >= own.settings().slowCall(), now, cause);
        }
        CallLease lease = call.lease();
        BreakerPass blamed = lease != null && call.route() == null ? lease.pass() : this;
        RouteBreakers routes = leftToInnerRoute ? null : routesFor(blamed.call, whole);
        BreakerState route = routes == null ? null : routes.findOrAdd(blamed.call.routeName(), now);
        if (route != null) {
            route.failed(blamed.takeTicketFor(route), start, now, isRepeat, cause);
            changedRoute = route;
        }
        releaseRoute();
    }

    private Ticket takeTicketFor(BreakerState route) {
        Ticket trial = route == routeOnTrial ? routeTicket : null;
        if (trial == null) {
            return BreakerState.BYSTANDER;
        }
        routeOnTrial = null;
        return trial;
    }

    /** The attempt has said nothing about the dependency. */
    void release() {
        BreakerState own = call.breaker();
        if (own != null && ticket != null && call.lease() == null) {
            own.release(ticket);
        }
        releaseRoute();
    }

    private void releaseRoute() {
        BreakerState route = routeOnTrial;
        Ticket trial = routeTicket;
        if (route != null && trial != null) {
            routeOnTrial = null;
            route.release(trial);
        }
    }

    /** Tells the log and the listeners of any change of state. It runs user code. */
    void tellChanges() {
        BreakerState own = call.breaker();
        if (own != null) {
            own.changes.tell();
        }
        BreakerState route = changedRoute;
        if (route != null) {
            route.changes.tell();
        }
        CallLease lease = call.lease();
        if (lease != null) {
            lease.pass().tellChanges();
        }
    }

    /** Returns the same as {@link #tellChanges}, for a thread that may run it after the attempt has been used again. */
    Runnable changesToTell() {
        BreakerState own = call.breaker();
        BreakerState route = changedRoute;
        return () -> {
            if (own != null) {
                own.changes.tell();
            }
            if (route != null) {
                route.changes.tell();
            }
        };
    }

    void clear() {
        if (leftToKeysBreaker) {
            leftToKeysBreaker = false;
        }
        if (leftToInnerRoute) {
            leftToInnerRoute = false;
        }
        if (changedRoute != null || routeTicket != null) {
            changedRoute = null;
            routeOnTrial = null;
            routeTicket = null;
        }
    }

    /** Hands the admissions on to a lease. */
    void copyTo(BreakerPass other) {
        other.ticket = ticket;
        other.routeOnTrial = routeOnTrial;
        other.routeTicket = routeTicket;
    }
}
