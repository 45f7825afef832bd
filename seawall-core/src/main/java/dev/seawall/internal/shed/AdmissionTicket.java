package dev.seawall.internal.shed;

import dev.seawall.CallTimeoutException;
import dev.seawall.GuardException;
import dev.seawall.OverloadedException;
import dev.seawall.Priority;
import dev.seawall.internal.Causes;
import dev.seawall.internal.Nanos;
import dev.seawall.spi.Admission;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** One call's way through the queue. Only the queue changes it, under its lock. Times are in nanoseconds. */
final class AdmissionTicket implements Admission {
    enum State {
        WAITING,
        RUNNING,
        SHED,
        EXPIRED,
        DONE
    }

    enum Event {
        LEFT_THREAD,
        RESPONSE_BEGAN,
        ANSWERED,
        TIMED_OUT,
        CANCELLED
    }

    private final AdmissionQueue queue;
    final Route route;
    final Priority priority;
    final long arrival;
    final long deadline;
    /** Called once, outside the lock, if the ticket has queued and stops waiting. It must not block. */
    final Runnable wake;

    volatile State state = State.WAITING;
    /** How long it is taken to have waited for a thread or a core, before it arrived. */
    long waitedBefore;
    /** Whether that wait was for a thread. */
    boolean waitedForThread;
    /** Whether it is on one of the server's pooled threads, and whether it is on any thread. */
    boolean holdsPooledThread;

    boolean hasLeftThread;
    boolean queued;
    long giveUpAt;
    long start;
    /** How many requests of limited routes were running when it started, itself included. */
    int company;
    /** Whether it is among its route's running requests, which it leaves at its first byte or its deadline. */
    boolean isActive;

    boolean hasBegunResponse;

    @Nullable
    Waiters waitingIn;

    @Nullable
    AdmissionTicket older;

    @Nullable
    AdmissionTicket newer;

    AdmissionTicket(AdmissionQueue queue, Route route, Arrival call, long now, Runnable wake) {
        this.queue = queue;
        this.route = route;
        this.priority = call.priority();
        this.arrival = now;
        this.deadline = Nanos.plus(now, call.remaining());
        this.holdsPooledThread = call.serverThreads() > 0;
        this.wake = wake;
    }

    @Override
    public void leftThread() {
        queue.on(Event.LEFT_THREAD, this);
    }

    @Override
    public void responseBegan() {
        queue.on(Event.RESPONSE_BEGAN, this);
    }

    @Override
    public void succeeded() {
        queue.on(Event.ANSWERED, this);
    }

    @Override
    public void timedOut() {
        queue.on(Event.TIMED_OUT, this);
    }

    @Override
    public void ignore() {
        queue.on(Event.CANCELLED, this);
    }

    void failed(Throwable failure) {
        queue.on(Causes.find(failure, CallTimeoutException.class) == null ? Event.ANSWERED : Event.TIMED_OUT, this);
    }

    /** A wait ends early enough to leave the time that the work itself needs. */
    double longestWait(double work) {
        double allowed =
                deadline == Nanos.NEVER || !route.hasDeadline() ? route.deadline() : (double) (deadline - arrival);
        double left = allowed - (double) waitedBefore;
        return Math.max((1 - Route.DANGER) * left, left - work);
    }

    GuardException refusal(String shedderName) {
        return state == State.EXPIRED
                ? new CallTimeoutException(
                        shedderName, CallTimeoutException.DEADLINE, Duration.ofNanos(deadline - arrival), null)
                : new OverloadedException(shedderName);
    }
}
