package dev.seawall.internal.shed;

import dev.seawall.Priority;
import dev.seawall.internal.Nanos;
import org.jspecify.annotations.Nullable;

/** What is measured of one kind of request. Times are in nanoseconds. Used under the queue's lock. */
final class Route {
    /** A request that has taken this share of its deadline is in danger. Until one has, its route refuses nothing. */
    static final double DANGER = 0.8;
    /** Answers that take this share are not held back on a forecast: a queue would soon show, and a wait would be the danger. */
    static final double NEAR_DANGER = 0.6;

    /** A wait under this share of the deadline is no evidence of anything. */
    private static final double NOTICEABLE = 0.1;
    /** Requests are held back from this share on, which leaves the more important ones room. */
    private static final double SAFE = 0.5;
    /** Slow work keeps as many running as the throughput times their age. It takes this many times that to show a backlog. */
    private static final double GROWTH = 1.1;
    /** The latency is a mean over about this many answers. Fewer requests than this are no evidence of a queue. */
    static final int SAMPLES = 8;
    /** The usual latency is the lowest mean over this many, which hardly strays by chance. */
    private static final int SAMPLES_TO_SETTLE = 32;
    /** The mean of this many first answers or fewer is too rough to be kept as the lowest. */
    private static final int FIRST_ANSWERS = 4;
    /** The lowest mean is forgotten over this long, which is slow beside the growth of a queue. */
    private static final double USUAL_MEMORY_NANOS = 60e9;
    /** With no deadline, a caller is taken to wait this many times the usual latency. */
    private static final int PATIENCE_IN_LATENCIES = 10;
    /** A request is slow at this many times the mean. The oldest of those that run is often about so old. */
    private static final int SLOW = 2;
    /** The number running strays by its square root. A guessed deadline is acted on only at this many times that. */
    private static final int DEVIATIONS_WITH_NO_DEADLINE = 3;
    /** A request that was passed by one which began this share of a deadline later was not in a queue. */
    private static final double PASSED_BY = 0.25;
    /** So many late requests in a row are no chance, even where four in five are late. */
    private static final int LATE_RUN = 32;

    static final long LONG_AGO = Long.MIN_VALUE / 2;

    final String name;
    /** The requests that are running, and have neither begun their response nor passed their deadline. */
    final Tickets active = new Tickets();

    final Waiters waiters = new Waiters();
    Priority priority = Priority.NORMAL;

    @Nullable
    RouteLimit limit;

    /** The mean latency of the last few answers, and the latency when nothing is in the way. Both are 0 until one has come. */
    double latency;

    double usual;
    final Throughput throughput = new Throughput();
    /** How long work waited for a core when its last request arrived. Only pooled threads count: others keep their core until they block. */
    long coreWait;

    long lastAnswer = LONG_AGO;
    long lastStart;
    /** How many have not been answered yet, late ones included. */
    int running;
    /** When a request was last seen to be in danger. */
    long lastDanger = LONG_AGO;
    /** Since when requests have run and none has been answered, or {@code NEVER}. */
    long silentSince = Nanos.NEVER;
    /** When its requests began to be refused for their wait for a thread or a core, and when one last was. */
    long firstShedForServerWait;

    long lastShedForServerWait = LONG_AGO;

    private double settledLatency;

    private double declared;
    private long leastPatience;
    private int answers;
    private int lateInARow;
    private long newestAnsweredStart = LONG_AGO;

    Route(String name) {
        this.name = name;
    }

    void onArrival(Arrival arrival) {
        priority = arrival.priority();
        coreWait = arrival.serverThreads() > 0 ? arrival.coreWait() : 0;
        leastPatience = arrival.leastPatience();
        if (arrival.remaining() == Nanos.NEVER) {
            declared = 0;
        } else {
            declared += (arrival.remaining() - declared) / (declared == 0 ? 1 : SAMPLES);
        }
    }

    /** A route that takes longer than its deadline at the best of times evidently has callers who wait longer. */
    boolean hasDeadline() {
        return declared > usual;
    }

    double deadline() {
        return hasDeadline() ? declared : Math.max((double) leastPatience, PATIENCE_IN_LATENCIES * usual);
    }

    long ageOfOldest(long now) {
        return active.oldest == null ? 0 : now - active.oldest.start;
    }

    /** Returns how much longer than usual its requests take just now. */
    double delay(long now) {
        return Math.max(0, Math.max(latency, (double) ageOfOldest(now) / SLOW) - usual);
    }

    /**
     * Returns what a request would take now. A stall that is ending must not count. It differs from a lasting queue in that
     * its oldest request had no wait for a thread.
     */
    double expectedLatency(long now) {
        boolean isLasting = active.oldest != null && active.oldest.waitedForThread;
        return Math.min(latency, Math.max(SLOW * usual, isLasting ? (double) ageOfOldest(now) : 0));
    }

    /** Returns how many requests can run at once at this throughput, and still be answered with time to spare. */
    double fit(double answersPerNano, long now) {
        double fit = answersPerNano * Math.max(GROWTH * (double) ageOfOldest(now), SAFE * deadline());
        return fit + (hasDeadline() ? 1 : DEVIATIONS_WITH_NO_DEADLINE) * Math.sqrt(fit);
    }

    /** Whether a new request is heading past its deadline: more are running than can be answered by then, or all are late. */
    boolean isHeadingPastDeadline(long now) {
        boolean isBacklogged = throughput.best() > 0
                && !isSilent(now)
                && active.size > Math.max(SAMPLES, fit(throughput.best(), now))
                && !isOldestPassed()
                && ageOfOldest(now) > Math.max(SLOW * usual, NOTICEABLE * deadline());
        return isBacklogged
                || isSlowedByCores()
                || (hasDeadline() && lateInARow >= LATE_RUN && (active.size >= SAMPLES || isFlowing(now)));
    }

    /** Whether its requests hang, as far as can be told: none has been answered for longer than two usually take. */
    boolean isSilent(long now) {
        return silentSince != Nanos.NEVER && now - silentSince >= SLOW * usual;
    }

    /** Whether it has been silent for so long that a request is in danger. */
    boolean hangs(long now) {
        return untilItHangs(now) < 0;
    }

    double untilItHangs(long now) {
        return DANGER * deadline() - (double) (now - silentSince);
    }

    /** Whether its waiters may be refused. Before that they are only held back, and start when their wait is over. */
    boolean isInTrouble(long now) {
        return hangs(now) || (limit != null && limit.isConfirmed(now));
    }

    void onStart(AdmissionTicket ticket, long now) {
        ticket.start = now;
        ticket.isActive = true;
        active.add(ticket);
        lastStart = now;
        running++;
        silentSince = Math.min(silentSince, now);
    }

    /** Counts the requests that have passed their deadline as late, so that those which never end count too. */
    void catchUp(long now) {
        if (ageOfOldest(now) > DANGER * deadline() && !isOldestPassed()) {
            lastDanger = now;
        }
        while (active.oldest != null && ageOfOldest(now) > deadline()) {
            onLate(active.oldest, now);
        }
    }

    void onLate(AdmissionTicket ticket, long now) {
        if (!ticket.isActive) {
            return;
        }
        onGone(ticket);
        if (isPassed(ticket)) {
            throughput.onAnswer(deadline(), now);
            return;
        }
        lastDanger = now;
        lateInARow++;
        if (limit != null) {
            limit.onSample(ticket, deadline(), now);
        }
    }

    void onAnswer(AdmissionTicket ticket, long now) {
        boolean inTime = ticket.isActive;
        onGone(ticket);
        long took = now - ticket.start;
        answers = Math.min(SAMPLES_TO_SETTLE, answers + 1);
        latency += (took - latency) / (isFlowing(now) ? Math.min(SAMPLES, answers) : 1);
        settledLatency += (took - settledLatency) / answers;
        double forgotten = limit == null ? Math.min(1, (now - lastAnswer) / USUAL_MEMORY_NANOS) : 0;
        usual = limit == null && answers <= FIRST_ANSWERS
                ? settledLatency
                : Math.min(settledLatency, usual + (settledLatency - usual) * forgotten);
        lastAnswer = now;
        silentSince = active.size == 0 ? Nanos.NEVER : now;
        throughput.onAnswer(deadline(), now);
        if (inTime) {
            lateInARow = 0;
            newestAnsweredStart = Math.max(newestAnsweredStart, ticket.start);
            if (limit != null) {
                limit.onSample(ticket, (double) took, now);
            }
        }
    }

    void onCancelled(AdmissionTicket ticket) {
        boolean wasActive = ticket.isActive;
        onGone(ticket);
        silentSince = wasActive && active.size == 0 && lateInARow == 0 ? Nanos.NEVER : silentSince;
    }

    private void onGone(AdmissionTicket ticket) {
        if (ticket.isActive) {
            ticket.isActive = false;
            active.remove(ticket);
        }
    }

    boolean isNew() {
        return answers < SAMPLES;
    }

    /** Whether any answer has come within the last deadline. */
    boolean isFlowing(long now) {
        return now - lastAnswer < deadline();
    }

    /** Whether a request has been in danger lately, or a waiter would be if it started now. */
    boolean isInDanger(long now) {
        AdmissionTicket waiter = waiters.leastWanted();
        return now - lastDanger < deadline()
                || isSlowedByCores()
                || (waiter != null && now - waiter.arrival + latency > DANGER * deadline());
    }

    /** Whether answers come out of order, so that the route is in no queue. */
    boolean isOldestPassed() {
        return active.oldest != null && isPassed(active.oldest);
    }

    private boolean isPassed(AdmissionTicket ticket) {
        return newestAnsweredStart - ticket.start > PASSED_BY * deadline();
    }

    /** Returns how many of its requests a new one may have to wait for. Those past their deadline may just hang, unless late answers come. */
    int queueing(long now) {
        return isFlowing(now) && latency > DANGER * deadline() ? running : active.size;
    }

    boolean isShortOfCores() {
        return coreWait > NOTICEABLE * deadline();
    }

    /** Requests that share a core all slow down together, and pass each other, so they do not look like a queue. */
    private boolean isSlowedByCores() {
        return isShortOfCores() && coreWait + latency > DANGER * deadline();
    }

    void setUsual(double nanos) {
        usual = Math.max(usual, nanos);
        settledLatency = Math.max(settledLatency, usual);
    }
}
