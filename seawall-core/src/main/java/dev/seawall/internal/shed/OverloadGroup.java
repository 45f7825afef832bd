package dev.seawall.internal.shed;

import static dev.seawall.internal.Nanos.NEVER;
import static dev.seawall.internal.shed.Occupancy.WHOLE;

import dev.seawall.Priority;
import java.util.ArrayList;
import java.util.List;

/**
 * Routes that wait for the same thing, and so share one limit and one queue. It begins by only holding requests back, for
 * as long as their callers would wait anyway, so a burst that fits loses nothing. Once it has had to refuse one, waits are
 * short.
 */
final class OverloadGroup extends RouteGroup {
    /** The share of the server that all requests together may hold. The rest is for probes, the container's own work, and the next burst. */
    static final long USABLE = WHOLE / 100 * 90;
    /** A group may always hold this share of the server. Routes that hold less are not made into a group. */
    static final long LEAST_ALLOWED_SHARE = WHOLE / 100 * 5;

    private static final long CEILING = WHOLE / 100 * 96;
    private static final long SECOND = 1_000_000_000L;
    private static final long REMEMBERED_NANOS = 10 * SECOND;
    private static final double NANOS_TO_FORGET_PEAK = 60e9;
    private static final int STARTS_BETWEEN_SAMPLES = 50;

    final List<RouteStats> routes = new ArrayList<>();
    /** The mean latency of all its requests so far. */
    final Mean latencies = new Mean();

    boolean isForCores;
    private final Occupancy server;
    private final AdaptiveLimit limit;
    private final String evidence;
    /** How long the server can go with no free thread before callers give up. */
    private final long allowedThreadWait;

    private final long began;
    /** Finds a queue later on, if the group was formed for lack of threads before latency could show one. */
    private final LatencyTrend trend = new LatencyTrend();

    private double latest;
    private double usual;
    private double othersPeak;
    /** The share that it may hold: what the other routes have not needed lately. */
    private long allowedShare;

    private long lastSuccess;
    private long lastEnd;
    private long lastShed = -1;
    private long crowdedSince = NEVER;
    private long stalledSince = NEVER;
    private long nextProbe;
    private long probeGap = SECOND;
    private int startsSinceSample;

    OverloadGroup(
            ShedderSettings settings,
            Occupancy server,
            String evidence,
            RouteStats leadRoute,
            long allowedThreadWait,
            long now) {
        super(settings);
        this.server = server;
        this.limit = new AdaptiveLimit(settings.minLimit(), settings.maxLimit());
        this.evidence = evidence;
        this.allowedThreadWait = allowedThreadWait;
        began = now;
        latest = leadRoute.currentLatency(now);
        lastSuccess = Math.max(leadRoute.lastSuccess, now - (long) leadRoute.ageOfTheOldest(now));
        lastEnd = now;
        meanLatency = leadRoute.usualLatency();
        latencySamples = 1;
    }

    AdaptiveLimit learnedLimit() {
        return limit;
    }

    @Override
    int limit() {
        return limit.current();
    }

    /** Returns how many may run, by the limit and by its allowed share of the server. */
    int places() {
        return held.runningShare == 0
                ? limit()
                : (int) Math.max(
                        settings.minLimit(),
                        Math.min(limit(), Math.round((double) allowedShare * held.running / held.runningShare)));
    }

    /** Brings the group up to date. {@code usable} is the share of the server that all requests together may hold. */
    void passTime(long nanos, long usable, long now) {
        limit.onBusy(held.running, waiters.size() > 0, nanos);
        othersPeak = Math.max(
                (double) (server.share() - held.share()), othersPeak * Math.max(0, 1 - nanos / NANOS_TO_FORGET_PEAK));
        allowedShare = Math.max(
                Math.min(LEAST_ALLOWED_SHARE, CEILING - (server.runningShare - held.runningShare)),
                usable - (long) othersPeak);
        if (held.share() < allowedShare) {
            crowdedSince = NEVER;
        } else if (crowdedSince == NEVER) {
            crowdedSince = now;
        }
        if (held.running == 0) {
            lastSuccess = Math.max(lastSuccess, isStalled() ? 0 : now);
            lastEnd = now;
        } else if (!isStalled() && now - lastSuccess > longestSilence()) {
            stalledSince = now;
            nextProbe = now + probeGap;
        }
    }

    private double longestSilence() {
        return Math.max((double) Math.max(SECOND, allowedThreadWait), 2 * meanLatency);
    }

    /** Whether nothing succeeds, as when a dependency hangs. Refusing more requests will not free the threads that it holds. */
    boolean isStalled() {
        return stalledSince != NEVER;
    }

    private boolean isShedding(long now) {
        return lastShed >= 0 && now - lastShed < Math.max((double) SECOND, 2 * meanLatency);
    }

    @Override
    boolean hasPlace(AdmissionTicket ticket, long now) {
        // Priority only works among waiters, and each holds a thread, so a tenth of the share is kept for them.
        long allowedRunningShare = isShedding(now) && ticket.threadShare > 0 ? allowedShare / 10 * 9 : allowedShare;
        return held.running < settings.minLimit()
                || (held.running < limit.current() && held.runningShare < allowedRunningShare);
    }

    /** Whether to let a request past the limit, because only an answer can show that its route may leave the overload group. */
    boolean takesAsProbe(AdmissionTicket ticket, long now) {
        if (server.runningShare >= CEILING) {
            return false;
        }
        if (isStalled() && ticket.route.running == 0) {
            return true;
        }
        if (isStalled() && now >= nextProbe) {
            probeGap *= 2; // each probe may hang and keep its thread, so they become rarer
            nextProbe = now + probeGap;
            return true;
        }
        RouteStats route = ticket.route;
        if (!isStalled()
                && routes.size() > 1
                && route.membership.needsSamples()
                && route.running == 0
                && now - route.lastStart > meanLatency
                && startsSinceSample >= STARTS_BETWEEN_SAMPLES) {
            startsSinceSample = 0;
            return true;
        }
        return false;
    }

    @Override
    boolean needsThreadsBack(long newcomer, long now) {
        return held.share() + newcomer > allowedShare
                && (isShedding(now) || isStalled() || now - crowdedSince > allowedThreadWait);
    }

    @Override
    long allowedWait(AdmissionTicket ticket, long now) {
        long allowedQueueTime = (long) ticket.route.allowedQueueTime();
        if (settings.maxWait() != ShedderSettings.AUTOMATIC) {
            return settings.maxWait();
        }
        // Critical requests keep the long wait until one of their own priority has been shed.
        if (isShedding(now) && (ticket.priority != Priority.CRITICAL || waiters.stands(Priority.CRITICAL))) {
            return usualWait(ticket.priority);
        }
        return ticket.threadShare == 0 || crowdedSince == NEVER || isShedding(now)
                ? allowedQueueTime
                : Math.min(allowedQueueTime, crowdedSince + allowedThreadWait - now);
    }

    @Override
    int queueBound(long now) {
        return isShedding(now) ? super.queueBound(now) : settings.maxQueued();
    }

    @Override
    void onShed(long now) {
        lastShed = now;
        limit.onShed();
    }

    @Override
    void onSample(AdmissionTicket ticket, boolean timedOut, long now) {
        lastEnd = now;
        if (!timedOut) {
            lastSuccess = now;
        }
        if (ticket.start >= began) { // the backlog from before says nothing of latency under the limit
            super.onSample(ticket, timedOut, now);
            startsSinceSample++;
        }
        long latency = now - ticket.start;
        latest += (latency - latest) / 8;
        latencies.add((double) latency);
        limit.onSample(ticket.route, ticket.priority, latency, timedOut);
        if (!timedOut && !limit.hasBegunMeasuring()) {
            trend.add(ticket.foundInGroup, (double) latency, now);
            double predicted = trend.predict(held.running, now);
            if (predicted > (isShedding(now) ? 3 * ticket.route.usualLatency() : ticket.route.allowedQueueTime() / 2)) {
                measure(held.running / predicted);
            }
        }
    }

    /** Has the limit measured afresh, given how many requests seem to end in a nanosecond. */
    void measure(double throughput) {
        forgetBacklog();
        // After a slow start the usual latency is far too high, and a guess that is too low costs much less.
        double allowedQueueTime =
                routes.stream().mapToDouble(RouteStats::allowedQueueTime).max().orElse(usual);
        limit.measureFrom(throughput * Math.min(usual, allowedQueueTime / 8));
    }

    void measureCores(int cores) {
        forgetBacklog();
        isForCores = true;
        limit.measureDownTo(cores);
    }

    private void forgetBacklog() {
        usual = routes.stream()
                .mapToDouble(RouteStats::usualLatency)
                .filter(known -> known > 0)
                .min()
                .orElse(latest);
        meanLatency = usual;
        latencySamples = 1;
    }

    /** Whether a long queue stands behind the limit: one from before the overload group was found, or made by routes outside it. */
    boolean hasBacklog() {
        double unloaded =
                Double.isFinite(limit.unloadedLatency()) ? Math.min(limit.unloadedLatency(), 2 * usual) : usual;
        return !isStalled() && usual > 0 && latest > 3 * unloaded;
    }

    /** Whether a request that took this long may have waited in that queue. */
    boolean hasBacklogOf(double latency) {
        return hasBacklog() && latency > latest / 2 && latency < latest * 3;
    }

    /** Whether this request began after the overload group stalled. If it has succeeded, those before it are stuck for good. */
    boolean beganInStall(AdmissionTicket ticket) {
        return ticket.start >= stalledSince;
    }

    void resume() {
        stalledSince = NEVER;
    }

    void probeSoon(long now) {
        probeGap = SECOND;
        nextProbe = now;
    }

    boolean isOver(long now) {
        if (routes.isEmpty()) {
            return true;
        }
        boolean threadsToSpare = held.runningShare < allowedShare / 2;
        if (threadsToSpare && now - lastEnd > 2 * longestSilence()) {
            return true; // stuck requests have every place, so the limit would only starve the routes that still work
        }
        boolean calm = waiters.size() == 0 && held.running < limit.current() && held.share() < allowedShare;
        return calm && (lastShed < 0 ? now - began > allowedThreadWait : now - lastShed > REMEMBERED_NANOS);
    }

    @Override
    public String describe() {
        return "on " + SheddingLog.namesOf(routes) + ", because " + evidence;
    }
}
