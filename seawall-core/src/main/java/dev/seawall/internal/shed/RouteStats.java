package dev.seawall.internal.shed;

import static dev.seawall.internal.Nanos.NEVER;

/** The figures of one kind of request. Used under the queue's lock. */
final class RouteStats {
    private static final double NANOS_TO_RAISE_USUAL = 60e9;
    private static final double NANOS_TO_LOWER_USUAL = 2e9;
    private static final int SAMPLES_TO_SETTLE = 8;
    private static final double DELAYED = 2;
    private static final int ALLOWED_LATENCIES = 10;
    private static final double ALLOWED_SERVER_WAIT_NANOS = 3e9;

    final String name;
    final LatencyTrend trend = new LatencyTrend();
    RouteGroup group;
    int running;
    /** The part of the server that its running requests hold. */
    long share;

    long lastArrival;
    long lastSuccess;
    /** When it last joined an overload group or left one. */
    long movedAt;

    MembershipCheck membership = new MembershipCheck(0, 0);
    long lastStart;

    private final long firstArrival;
    /** It may overflow; the differences that are taken from it do not. */
    private long startSum;

    private long lastEnd;
    private int samples;
    private double latest;
    private double mean;
    private double usual;
    private boolean settled;

    private double successes;
    private double timeoutShare;
    private double deadline;
    private double allowedWithNoDeadline;

    RouteStats(String name, RouteGroup group, long now) {
        this.name = name;
        this.group = group;
        this.firstArrival = now;
        this.lastSuccess = now;
    }

    /** Takes the time that a request has left, and how long callers who set no deadline are taken to wait at least. */
    void onArrival(long remaining, long allowedWithNoDeadline, long now) {
        lastArrival = now;
        this.allowedWithNoDeadline = (double) allowedWithNoDeadline;
        if (remaining == NEVER) {
            deadline = 0;
        } else {
            deadline += (remaining - deadline) / (deadline == 0 ? 1 : 8);
        }
    }

    void onJoining(long now) {
        membership = new MembershipCheck(currentLatency(now), settled && mayBeDelayed(now) ? usual : 0);
        lastStart = now;
    }

    void onStart(AdmissionTicket ticket) {
        running++;
        share += ticket.share();
        startSum += ticket.start;
        lastStart = ticket.start;
    }

    void onEnd(AdmissionTicket ticket) {
        running--;
        share -= ticket.share();
        startSum -= ticket.start;
    }

    void onSample(double latency, boolean timedOut, long now) {
        samples = Math.min(32, samples + 1);
        latest += (latency - latest) / Math.min(4, samples);
        mean += (latency - mean) / samples;
        timeoutShare += ((timedOut ? 1 : 0) - timeoutShare) / 10;
        if (!timedOut) {
            successes = 1 + successes * Math.exp((lastSuccess - now) / memory());
            lastSuccess = now;
            learnUsual(now);
        }
        lastEnd = now;
    }

    private void learnUsual(long now) {
        // While a queue grows, latency keeps pace with the route's age, so a route born in an overload never settles.
        boolean settles = !settled
                && samples >= SAMPLES_TO_SETTLE
                && now - firstArrival >= 5 * Math.max(mean, currentLatency(now));
        if (!settled) {
            usual = settles || usual == 0 || samples <= SAMPLES_TO_SETTLE ? mean : Math.min(usual, mean);
            settled = settles;
        } else {
            // It falls slowly too, because when the slow requests hang, only the quick ones end and lower the mean.
            usual += (mean - usual)
                    * Math.min(0.1, (now - lastEnd) / (mean < usual ? NANOS_TO_LOWER_USUAL : NANOS_TO_RAISE_USUAL));
        }
    }

    private double memory() {
        return Math.max(5e9, 4 * allowedQueueTime());
    }

    /** Returns the successes in a nanosecond, over a good while. */
    double usualThroughput(long now) {
        double kept = Math.exp((lastSuccess - now) / memory());
        return successes * kept / Math.max(1, -memory() * Math.expm1((firstArrival - now) / memory()));
    }

    /** Returns its mean latency in good times, or 0 before the first success. */
    double usualLatency() {
        return usual;
    }

    /** Returns how long its requests take just now, going by those that have just ended and those that have not. */
    double currentLatency(long now) {
        return Math.max(now - lastEnd <= 2 * latest ? latest : 0, ageOfTheOldest(now));
    }

    /** Estimates the age of its oldest running request, as twice the mean age. */
    double ageOfTheOldest(long now) {
        return running == 0 ? 0 : 2.0 * (running * now - startSum) / running;
    }

    /** Whether it is much slower than usual, or too new to say that it is not. */
    boolean mayBeDelayed(long now) {
        return !settled || currentLatency(now) > DELAYED * usual;
    }

    /** Like {@link #mayBeDelayed}, going only by requests that have ended. */
    boolean mayHaveBeenDelayed() {
        return !settled || latest > DELAYED * usual;
    }

    /** Whether its requests have been out for this long with no success. */
    boolean hasStalledFor(long nanos, long now) {
        return now - lastSuccess > nanos && ageOfTheOldest(now) > nanos;
    }

    boolean nearlyAllTimeOut() {
        return timeoutShare > 0.85;
    }

    boolean hasDeadline() {
        return deadline > 0;
    }

    /** Like {@link #allowedQueueTime}, for a wait that holds up every other route too, as one for a thread or a core does. */
    double allowedServerWait() {
        return hasDeadline()
                ? deadline
                : Math.max(Math.min(allowedWithNoDeadline, ALLOWED_SERVER_WAIT_NANOS), ALLOWED_LATENCIES * usual);
    }

    /** Returns how long its callers wait for an answer. */
    double allowedQueueTime() {
        return hasDeadline() ? deadline : Math.max(allowedWithNoDeadline, ALLOWED_LATENCIES * usual);
    }
}
