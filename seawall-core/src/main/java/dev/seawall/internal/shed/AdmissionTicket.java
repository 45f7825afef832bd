package dev.seawall.internal.shed;

import static java.util.Objects.requireNonNull;

import dev.seawall.CallTimeoutException;
import dev.seawall.GuardException;
import dev.seawall.OverloadedException;
import dev.seawall.Priority;
import dev.seawall.internal.Causes;
import dev.seawall.spi.Admission;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** One call's way through the queue. Only the queue changes it, under its lock. */
final class AdmissionTicket implements Admission {
    enum State {
        WAITING,
        RUNNING,
        SHED,
        EXPIRED,
        DONE
    }

    private final AdmissionQueue queue;
    private final Occupancy server;
    final Priority priority;
    /** Called once, outside the lock, if the ticket has queued and stops waiting. It must not block. */
    final Runnable wake;

    RouteStats route;
    /** Its part of the server's threads, or 0 if it holds none of them. */
    long threadShare;

    private final long placeShare;
    /** The group in whose queue it waits. */
    private @Nullable RouteGroup waitingIn;
    /** How many requests of its route, and of that route's group, were running when it started. */
    int foundInRoute;

    int foundInGroup;

    volatile State state = State.WAITING;
    boolean queued;
    long arrival;
    long deadline;
    long giveUpAt;
    long start;

    @Nullable
    AdmissionTicket older;

    @Nullable
    AdmissionTicket newer;

    AdmissionTicket(
            AdmissionQueue queue,
            Occupancy server,
            RouteStats route,
            Priority priority,
            long placeShare,
            Runnable wake) {
        this.route = route;
        this.placeShare = placeShare;
        this.queue = queue;
        this.server = server;
        this.priority = priority;
        this.wake = wake;
    }

    /** Returns its part of the server while it runs. */
    long share() {
        return Math.max(threadShare, placeShare);
    }

    void joinQueue(RouteGroup group) {
        waitingIn = group;
        group.waiters.add(this);
        group.held.waitingShare += threadShare;
        server.waitingShare += threadShare;
    }

    /** Returns the group whose queue it has left. */
    RouteGroup leaveQueue(boolean shed) {
        RouteGroup group = requireNonNull(waitingIn);
        waitingIn = null;
        group.waiters.remove(this, shed);
        group.held.waitingShare -= threadShare;
        server.waitingShare -= threadShare;
        return group;
    }

    @Override
    public void leftThread() {
        queue.leaveThread(this);
    }

    @Override
    public void succeeded() {
        queue.leave(this, true, false);
    }

    @Override
    public void timedOut() {
        queue.leave(this, true, true);
    }

    @Override
    public void ignore() {
        queue.leave(this, false, false);
    }

    void failed(Throwable failure) {
        boolean timedOut = Causes.find(failure, CallTimeoutException.class) != null;
        queue.leave(this, timedOut, timedOut);
    }

    GuardException refusal(String shedderName) {
        return state == State.EXPIRED
                ? new CallTimeoutException(
                        shedderName, CallTimeoutException.DEADLINE, Duration.ofNanos(deadline - arrival), null)
                : new OverloadedException(shedderName);
    }
}
