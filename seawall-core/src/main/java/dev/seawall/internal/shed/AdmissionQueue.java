package dev.seawall.internal.shed;

import static dev.seawall.internal.Nanos.NEVER;
import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.seawall.Priority;
import dev.seawall.TimeSource;
import dev.seawall.internal.Nanos;
import dev.seawall.internal.shed.AdmissionTicket.Event;
import dev.seawall.internal.shed.AdmissionTicket.State;
import dev.seawall.internal.shed.SheddingLog.Cause;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Admits, queues and refuses a load shedder's calls, under one lock that never covers a wait or user code. */
@SuppressWarnings("EnumOrdinal") // indexes arrays sized from the same enum
public final class AdmissionQueue {
    /** The shedder's state at one moment. */
    public record Figures(
            int limit, int running, int queued, long expired, double saturation, boolean isUnderPressure) {}

    /** Pressure lasts this long after a refusal or a long wait, so that callers do not flap. */
    private static final long PRESSURE_LINGERS_NANOS = 1_000_000_000L;
    /** In a line that stands, a waiter that has not been served after this share of its time will hardly be. */
    private static final double WAIT_IN_A_STANDING_LINE = 0.25;

    public final ServerThreads threads;
    private final DeferringLock lock = new DeferringLock();
    private final TimeSource time;
    private final ShedderSettings settings;
    private final SheddingLog log;

    @GuardedBy("lock")
    private final Routes routes;

    @GuardedBy("lock")
    private final ServerWait serverWait = new ServerWait();

    @GuardedBy("lock")
    private final LastThreads lastThreads;

    /** Those who wait only because the highest limit has been reached. */
    @GuardedBy("lock")
    private final Waiters anyRoute = new Waiters();

    /** The queues that are not empty. */
    @GuardedBy("lock")
    private final List<Waiters> queues = new ArrayList<>();

    @GuardedBy("lock")
    private final RecentDemand demand = new RecentDemand();

    @GuardedBy("lock")
    private final long[] admitted = new long[Priority.values().length];

    @GuardedBy("lock")
    private final long[] shed = new long[Priority.values().length];

    @GuardedBy("lock")
    private int running;

    @GuardedBy("lock")
    private long expired;

    @GuardedBy("lock")
    private long now;

    @GuardedBy("lock")
    private long pressureUntil;

    AdmissionQueue(TimeSource time, ShedderSettings settings) {
        this.time = time;
        this.settings = settings;
        this.threads = new ServerThreads(time);
        this.lastThreads = new LastThreads(threads, settings);
        this.routes = new Routes(settings);
        this.log = new SheddingLog(settings.name(), time);
        this.now = time.nanoTime();
    }

    /** Admits, refuses or queues a call. */
    AdmissionTicket enter(Arrival arrival, Runnable wake) {
        lock.lock();
        try {
            catchUp();
            AdmissionTicket ticket = new AdmissionTicket(this, routes.onArrival(arrival, now), arrival, now, wake);
            long threadWait = ticket.holdsPooledThread ? threads.take(arrival.serverThreads(), now) : 0;
            ticket.waitedBefore = Math.max(threadWait, arrival.coreWait());
            ticket.waitedForThread = threadWait > arrival.coreWait();
            fillPlaces(); // time alone can free a place, and a newcomer must not pass those who wait
            if (arrival.remaining() == 0) {
                refuse(ticket, Cause.LIMIT);
            } else if (ticket.waitedBefore > 0
                    && running >= settings.lowestLimit() - 1
                    && serverWait.refuses(ticket, now)) {
                refuse(ticket, ticket.waitedForThread ? Cause.THREADS : Cause.CORES);
            } else if (!routeHasPlace(ticket)) {
                queue(ticket, ticket.route.waiters);
            } else if (running >= settings.maxLimit()) {
                queue(ticket, anyRoute);
            } else {
                admit(ticket);
            }
            return ticket;
        } finally {
            lock.unlock();
        }
    }

    @GuardedBy("lock")
    private boolean routeHasPlace(AdmissionTicket ticket) {
        Route route = ticket.route;
        route.catchUp(now);
        return !lastThreads.holdsBack(ticket, running, now) && (route.limit == null || route.limit.hasPlace(now));
    }

    @GuardedBy("lock")
    private void queue(AdmissionTicket ticket, Waiters waiters) {
        boolean mayRefuse = waiters.equals(anyRoute) || ticket.route.isInTrouble(now);
        if (waiters.isBehindAStandingLine(ticket.priority, now)
                || settings.maxWait() == 0
                || !makeRoomFor(ticket, waiters, mayRefuse)) {
            refuseOrStart(ticket, waiters);
            return;
        }
        double wait = ticket.longestWait(ticket.route.usual);
        if (settings.maxWait() != ShedderSettings.AUTOMATIC) {
            wait = ticket.deadline == NEVER ? (double) settings.maxWait() : Math.min(wait, (double) settings.maxWait());
        } else if (ticket.priority != Priority.CRITICAL && waiters.stands(ticket.priority, now)) {
            wait *= WAIT_IN_A_STANDING_LINE;
        }
        if (!mayRefuse && lastThreads.wouldHangOnOne(ticket, running, now)) {
            // Its thread is wanted as soon as the hang is certain.
            wait = Math.min(wait, ticket.route.untilItHangs(now) + 1);
        }
        ticket.giveUpAt = Math.min(ticket.deadline, Nanos.plus(now, (long) Math.max(0, wait)));
        ticket.queued = true;
        ticket.waitingIn = waiters;
        lastThreads.onWaitBegun(ticket);
        waiters.add(ticket);
        if (waiters.size() == 1) {
            queues.add(waiters);
        }
    }

    /** A waiter holds its thread too, and gives it back once threads are short. */
    @GuardedBy("lock")
    private boolean makeRoomFor(AdmissionTicket ticket, Waiters waiters, boolean mayRefuse) {
        while (waiters.size() >= settings.maxQueued() || (mayRefuse && lastThreads.wouldWaitOnOne(ticket))) {
            AdmissionTicket displaced = waiters.size() >= settings.maxQueued()
                    ? waiters.leastWanted()
                    : LastThreads.leastWanted(queues, waiters, ticket.priority, now);
            if (displaced == null || displaced.priority.compareTo(ticket.priority) < 0) {
                return false;
            }
            endWait(displaced);
        }
        return true;
    }

    /** Ends a wait that has lasted too long. Does nothing if the ticket has stopped waiting. */
    void giveUp(AdmissionTicket ticket) {
        lock.lock();
        try {
            catchUp();
            fillPlaces();
            if (ticket.state == State.WAITING) {
                endWait(ticket);
            }
        } finally {
            lock.unlock();
        }
    }

    /** Takes a ticket out of the queue for a caller who has gone. Returns false if it had stopped waiting. */
    boolean withdraw(AdmissionTicket ticket) {
        lock.lock();
        try {
            catchUp();
            boolean waiting = ticket.state == State.WAITING;
            if (waiting) {
                leaveQueue(ticket);
                end(ticket, State.DONE);
            }
            return waiting;
        } finally {
            lock.unlock();
        }
    }

    void on(Event event, AdmissionTicket ticket) {
        if (ticket.state != State.RUNNING) {
            return;
        }
        lock.lock();
        try {
            catchUp();
            if (ticket.state != State.RUNNING) {
                return;
            }
            Route route = ticket.route;
            route.catchUp(now);
            if (event != Event.LEFT_THREAD && !ticket.hasBegunResponse) {
                route.running--;
            }
            if (event == Event.LEFT_THREAD) {
                ticket.hasLeftThread = true;
                giveThreadBack(ticket);
            } else if (event == Event.TIMED_OUT) {
                route.onLate(ticket, now);
                if (ticket.queued) { // or each waiter in turn would start with too little time left, for ever
                    route.waiters.onShed(ticket, now);
                }
            } else if (event == Event.CANCELLED) {
                route.onCancelled(ticket);
            } else if (!ticket.hasBegunResponse) {
                ticket.hasBegunResponse = true;
                route.onAnswer(ticket, now);
            }
            boolean goesOn = event == Event.LEFT_THREAD || event == Event.RESPONSE_BEGAN;
            if (!goesOn || (ticket.hasLeftThread && ticket.hasBegunResponse)) {
                running--;
                end(ticket, State.DONE);
            }
            fillPlaces();
        } finally {
            lock.unlock();
        }
    }

    @GuardedBy("lock")
    private void catchUp() {
        long before = now;
        now = time.nanoTime();
        double inUse = Math.max((double) running / settings.maxLimit(), threads.shareHeld() / ServerThreads.NEARLY_ALL);
        for (int i = 0; i < routes.limited.size(); i++) {
            Route route = routes.limited.get(i);
            inUse = Math.max(
                    inUse,
                    (double) route.active.size / requireNonNull(route.limit).places(now));
        }
        demand.addTime(Math.min(1, inUse), now - before);
    }

    @GuardedBy("lock")
    private void fillPlaces() {
        while (running < settings.maxLimit()) {
            AdmissionTicket next = mostImportantThatFits();
            if (next == null) {
                return;
            }
            if (now >= next.deadline
                    || (next.route.limit != null
                            && now - next.arrival > next.longestWait(next.route.limit.longestLatency(now))
                            && next.route.isInTrouble(now))) {
                endWait(next);
            } else {
                leaveQueue(next);
                admit(next);
                lock.runAfterUnlock(next.wake);
            }
        }
    }

    @GuardedBy("lock")
    private @Nullable AdmissionTicket mostImportantThatFits() {
        AdmissionTicket best = null;
        for (int i = 0; i < queues.size(); i++) {
            AdmissionTicket next = requireNonNull(queues.get(i).next(now));
            if ((best == null || next.priority.compareTo(best.priority) < 0)
                    && (queues.get(i).equals(anyRoute) || routeHasPlace(next))) {
                best = next;
            }
        }
        return best;
    }

    @GuardedBy("lock")
    private void admit(AdmissionTicket ticket) {
        admitted[ticket.priority.ordinal()]++;
        demand.onAdmitted();
        if (ticket.queued && now - ticket.arrival > WAIT_IN_A_STANDING_LINE * (ticket.giveUpAt - ticket.arrival)) {
            pressureUntil = now + PRESSURE_LINGERS_NANOS;
        }
        lastThreads.onStart(ticket, running, now);
        ticket.route.onStart(ticket, now);
        ticket.company = routes.companyOf(ticket.route);
        running++;
        ticket.state = State.RUNNING;
    }

    @GuardedBy("lock")
    private void endWait(AdmissionTicket waiter) {
        Waiters waiters = requireNonNull(waiter.waitingIn);
        leaveQueue(waiter);
        refuseOrStart(waiter, waiters);
        lock.runAfterUnlock(waiter.wake);
    }

    @GuardedBy("lock")
    private void leaveQueue(AdmissionTicket waiter) {
        Waiters waiters = requireNonNull(waiter.waitingIn);
        waiter.waitingIn = null;
        lastThreads.onWaitEnded(waiter);
        waiters.remove(waiter);
        if (waiters.size() == 0) {
            queues.remove(waiters);
        }
    }

    @GuardedBy("lock")
    private void refuseOrStart(AdmissionTicket ticket, Waiters waiters) {
        RouteLimit limit = ticket.route.limit;
        boolean isFull = waiters.equals(anyRoute) || running >= settings.maxLimit();
        if (!isFull && now < ticket.deadline && !ticket.route.isInTrouble(now)) {
            admit(ticket);
            return;
        }
        waiters.onShed(ticket, now);
        if (limit != null) {
            limit.onShed(now);
        }
        // A route that yields to others has no answers either, but nothing of it hangs.
        boolean isQueued = limit != null && (ticket.route.isFlowing(now) || !ticket.route.hangs(now));
        refuse(ticket, isFull ? Cause.LIMIT : isQueued ? Cause.QUEUE : Cause.HANG);
    }

    @GuardedBy("lock")
    private void refuse(AdmissionTicket ticket, Cause cause) {
        if (now >= ticket.deadline) {
            expired++;
            end(ticket, State.EXPIRED);
            return;
        }
        shed[ticket.priority.ordinal()]++;
        demand.onShed();
        pressureUntil = now + PRESSURE_LINGERS_NANOS;
        end(ticket, State.SHED);
        Runnable logging = log.onShed(ticket, cause, now);
        if (logging != null) {
            lock.runAfterUnlock(logging);
        }
    }

    @GuardedBy("lock")
    private void end(AdmissionTicket ticket, State state) {
        giveThreadBack(ticket);
        ticket.state = state;
    }

    @GuardedBy("lock")
    private void giveThreadBack(AdmissionTicket ticket) {
        if (ticket.holdsPooledThread) {
            ticket.holdsPooledThread = false;
            threads.giveBack();
        }
    }

    public Figures figures() {
        lock.lock();
        try {
            catchUp();
            routes.endLimitsThatAreOver(now);
            int places = running;
            for (Route route : routes.limited) {
                places += requireNonNull(route.limit).places(now) - route.active.size;
            }
            int limit = routes.limited.isEmpty() ? settings.maxLimit() : Math.min(settings.maxLimit(), places);
            int queued = queues.stream().mapToInt(Waiters::size).sum();
            double saturation = demand.saturation();
            return new Figures(
                    limit,
                    running,
                    queued,
                    expired,
                    saturation,
                    now < pressureUntil || saturation >= ServerThreads.NEARLY_ALL);
        } finally {
            lock.unlock();
        }
    }

    public long admitted(Priority priority) {
        lock.lock();
        try {
            return admitted[priority.ordinal()];
        } finally {
            lock.unlock();
        }
    }

    public long shed(Priority priority) {
        lock.lock();
        try {
            return shed[priority.ordinal()];
        } finally {
            lock.unlock();
        }
    }

    public Optional<String> lastReason() {
        return log.lastReason();
    }
}
