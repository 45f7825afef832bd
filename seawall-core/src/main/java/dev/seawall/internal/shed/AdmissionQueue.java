package dev.seawall.internal.shed;

import static dev.seawall.internal.Nanos.NEVER;
import static dev.seawall.internal.shed.Occupancy.WHOLE;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.seawall.Priority;
import dev.seawall.TimeSource;
import dev.seawall.internal.Nanos;
import dev.seawall.internal.shed.AdmissionTicket.State;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Admits, queues and refuses a load shedder's calls, under one lock that never covers a wait or user code. */
@SuppressWarnings("EnumOrdinal") // indexes arrays sized from the same enum
public final class AdmissionQueue {
    /** The shedder's state at one moment. */
    public record Figures(
            int limit, int running, int queued, long expired, double saturation, boolean isUnderPressure) {}

    private static final long PRESSURE_LINGERS = 1_000_000_000L;

    private final DeferringLock lock = new DeferringLock();
    private final TimeSource time;
    private final ShedderSettings settings;
    private final SheddingLog log;

    @GuardedBy("lock")
    private final Occupancy server = new Occupancy();

    @GuardedBy("lock")
    private final OverloadGroups overloads;

    @GuardedBy("lock")
    private final OverloadDetector detector;

    @GuardedBy("lock")
    private final CoreShortage cores = new CoreShortage();

    @GuardedBy("lock")
    private final RecentDemand demand = new RecentDemand();

    @GuardedBy("lock")
    private final long[] admitted = new long[Priority.values().length];

    @GuardedBy("lock")
    private final long[] shed = new long[Priority.values().length];

    @GuardedBy("lock")
    private long expired;

    @GuardedBy("lock")
    private long now;

    @GuardedBy("lock")
    private long pressureUntil;

    AdmissionQueue(TimeSource time, ShedderSettings settings) {
        this.time = time;
        this.settings = settings;
        this.overloads = new OverloadGroups(settings, server);
        this.detector = new OverloadDetector(overloads, server);
        this.log = new SheddingLog(settings.name(), time);
        this.now = time.nanoTime();
    }

    /** Admits, refuses or queues a call. */
    AdmissionTicket enter(Arrival arrival, Runnable wake) {
        lock.lock();
        try {
            catchUp();
            RouteStats route = overloads.routes.get(arrival.route(), now);
            long placeShare = settings.isFixed() ? 0 : WHOLE / settings.maxLimit();
            AdmissionTicket ticket = new AdmissionTicket(this, server, route, arrival.priority(), placeShare, wake);
            ticket.threadShare = arrival.serverThreads() == 0 ? 0 : WHOLE / arrival.serverThreads();
            ticket.arrival = now;
            ticket.deadline = Nanos.plus(now, arrival.remaining());
            if (arrival.remaining() == 0) {
                refuse(ticket, route.group);
            } else if (settings.isFixed() && ReservedThreads.wouldTakeOne(ticket, server)) {
                shed(ticket, new ReservedThreads(arrival.serverThreads()));
            } else {
                route.onArrival(arrival.remaining(), arrival.allowedWithNoDeadline(), now);
                if (!settings.isFixed()) {
                    detector.onArrival(route, arrival.coreWait(), now);
                }
                // Requests that wait for a core have not got here yet, so one may be shed while none is running.
                if (server.running >= settings.minLimit() - 1
                        && cores.refuses(ticket.priority, route.allowedServerWait(), arrival.coreWait(), now)) {
                    shed(ticket, cores);
                } else {
                    admitOrQueue(ticket, route.group, arrival.remaining());
                }
            }
            return ticket;
        } finally {
            lock.unlock();
        }
    }

    @GuardedBy("lock")
    private void admitOrQueue(AdmissionTicket ticket, RouteGroup group, long remaining) {
        if (server.running < settings.maxLimit()
                && (group.hasPlace(ticket, now)
                        || (group instanceof OverloadGroup overload && overload.takesAsProbe(ticket, now)))) {
            admit(ticket);
        } else if (group.waiters.isBehindAStandingLine(ticket.priority) || !makeRoomFor(ticket, group)) {
            refuse(ticket, group);
        } else {
            // The wait ends early enough to leave the time that the work itself needs.
            long affordable = Math.max(remaining / 4, remaining - (long) (2 * group.meanLatency));
            ticket.giveUpAt = Nanos.plus(now, Math.max(0, Math.min(group.allowedWait(ticket, now), affordable)));
            ticket.queued = true;
            ticket.joinQueue(group);
        }
    }

    @GuardedBy("lock")
    private boolean makeRoomFor(AdmissionTicket ticket, RouteGroup group) {
        while (group.waiters.size() >= group.queueBound(now)
                || (ticket.threadShare > 0 && group.needsThreadsBack(ticket.threadShare, now))) {
            AdmissionTicket displaced = group.waiters.leastWanted();
            if (displaced == null || displaced.priority.compareTo(ticket.priority) < 0) {
                return false;
            }
            drop(displaced);
        }
        return settings.maxWait() != 0;
    }

    /** Ends a wait that has lasted too long. Does nothing if the ticket has stopped waiting. */
    void giveUp(AdmissionTicket ticket) {
        lock.lock();
        try {
            catchUp();
            if (ticket.state == State.WAITING) {
                drop(ticket);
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
                ticket.leaveQueue(false);
                ticket.state = State.DONE;
            }
            return waiting;
        } finally {
            lock.unlock();
        }
    }

    void leaveThread(AdmissionTicket ticket) {
        lock.lock();
        try {
            catchUp();
            if (ticket.state == State.RUNNING) {
                long before = ticket.share();
                ticket.threadShare = 0;
                ticket.route.share += ticket.share() - before;
                addRunning(ticket.route, 0, ticket.share() - before);
                fillPlaces();
            }
        } finally {
            lock.unlock();
        }
    }

    void leave(AdmissionTicket ticket, boolean isSample, boolean timedOut) {
        if (ticket.state != State.RUNNING) {
            return;
        }
        lock.lock();
        try {
            catchUp();
            if (ticket.state != State.RUNNING) {
                return;
            }
            ticket.state = State.DONE;
            ticket.route.onEnd(ticket);
            addRunning(ticket.route, -1, -ticket.share());
            if (isSample) {
                overloads.onSample(ticket, timedOut, now);
            } else if (ticket.route.group instanceof OverloadGroup overload) {
                overload.learnedLimit().onError(now - ticket.start);
            }
            fillPlaces();
        } finally {
            lock.unlock();
        }
    }

    @GuardedBy("lock")
    private void addRunning(RouteStats route, int requests, long share) {
        server.addRunning(requests, share);
        route.group.held.addRunning(requests, share);
    }

    @GuardedBy("lock")
    private void catchUp() {
        long before = now;
        now = time.nanoTime();
        demand.addTime(shareInUse(), now - before);
        overloads.passTime(now - before, now);
        fillPlaces(); // time alone can raise a limit, and a newcomer must not pass those who wait
    }

    @GuardedBy("lock")
    private double shareInUse() {
        double most =
                Math.max((double) server.running / settings.maxLimit(), (double) server.share() / OverloadGroup.USABLE);
        for (int i = 0; i < overloads.all().size(); i++) {
            OverloadGroup overload = overloads.all().get(i);
            most = Math.max(most, (double) overload.held.running / overload.limit());
        }
        return Math.min(1, most);
    }

    @GuardedBy("lock")
    private void fillPlaces() {
        while (server.running < settings.maxLimit()) {
            AdmissionTicket next = mostImportantThatFits();
            if (next == null) {
                return;
            }
            if (now >= next.deadline) {
                drop(next);
            } else {
                next.leaveQueue(false);
                admit(next);
                lock.runAfterUnlock(next.wake);
            }
        }
    }

    @GuardedBy("lock")
    private @Nullable AdmissionTicket mostImportantThatFits() {
        AdmissionTicket best = overloads.free.waiters.next();
        for (int i = 0; i < overloads.all().size(); i++) {
            OverloadGroup group = overloads.all().get(i);
            AdmissionTicket next = group.waiters.next();
            if (next != null
                    && group.hasPlace(next, now)
                    && (best == null || next.priority.compareTo(best.priority) < 0)) {
                best = next;
            }
        }
        return best;
    }

    @GuardedBy("lock")
    private void admit(AdmissionTicket ticket) {
        admitted[ticket.priority.ordinal()]++;
        demand.onAdmitted();
        if (ticket.queued && now - ticket.arrival > (ticket.giveUpAt - ticket.arrival) / 4) {
            pressureUntil = now + PRESSURE_LINGERS;
        }
        ticket.start = now;
        ticket.foundInRoute = ticket.route.running;
        ticket.foundInGroup = ticket.route.group.held.running;
        ticket.route.onStart(ticket);
        addRunning(ticket.route, 1, ticket.share());
        ticket.state = State.RUNNING;
    }

    @GuardedBy("lock")
    private void drop(AdmissionTicket waiter) {
        refuse(waiter, waiter.leaveQueue(true));
        lock.runAfterUnlock(waiter.wake);
    }

    @GuardedBy("lock")
    private void refuse(AdmissionTicket ticket, RouteGroup group) {
        if (ticket.deadline != NEVER && now >= ticket.deadline) {
            expired++;
            ticket.state = State.EXPIRED;
        } else {
            group.onShed(now);
            shed(ticket, group);
        }
    }

    @GuardedBy("lock")
    private void shed(AdmissionTicket ticket, ShedCause cause) {
        shed[ticket.priority.ordinal()]++;
        demand.onShed();
        pressureUntil = now + PRESSURE_LINGERS;
        ticket.state = State.SHED;
        Runnable logging = log.onShed(ticket.route, cause, now);
        if (logging != null) {
            lock.runAfterUnlock(logging);
        }
    }

    public Figures figures() {
        lock.lock();
        try {
            catchUp();
            int places = overloads.free.held.running;
            int queued = overloads.free.waiters.size();
            for (OverloadGroup overload : overloads.all()) {
                places += overload.places();
                queued += overload.waiters.size();
            }
            int limit = overloads.all().isEmpty() ? settings.maxLimit() : Math.min(settings.maxLimit(), places);
            double saturation = demand.saturation();
            return new Figures(
                    limit, server.running, queued, expired, saturation, now < pressureUntil || saturation >= 0.9);
        } finally {
            lock.unlock();
        }
    }

    public long admitted(Priority priority) {
        lock.lock();
        try {
            catchUp();
            return admitted[priority.ordinal()];
        } finally {
            lock.unlock();
        }
    }

    public long shed(Priority priority) {
        lock.lock();
        try {
            catchUp();
            return shed[priority.ordinal()];
        } finally {
            lock.unlock();
        }
    }

    public Optional<String> lastReason() {
        return log.lastReason();
    }
}
