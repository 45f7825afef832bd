package dev.seawall.internal.shed;

import java.util.Comparator;
import java.util.List;

/** Looks for evidence of harm, and puts the routes concerned into an overload group. Used under the queue's lock. */
final class OverloadDetector {
    private static final int CORES = Runtime.getRuntime().availableProcessors();
    private static final int FEWEST_TIMING_OUT = 16;
    private static final long NANOS_BETWEEN_SEARCHES = 2_000_000;

    private final OverloadGroups overloads;
    private final Occupancy server;
    private long nextSearch;

    OverloadDetector(OverloadGroups overloads, Occupancy server) {
        this.overloads = overloads;
        this.server = server;
    }

    /** Looks for evidence against admitting one more request of a route that is in no overload group. */
    void onArrival(RouteStats route, CoreWait coreWait, long now) {
        if (route.group instanceof OverloadGroup || now < nextSearch) {
            return;
        }
        if (showsAQueue(route, route.trend, route.running, now)) {
            onQueue(route, route.trend, route.running, now);
        } else if (showsAQueue(route, overloads.commonTrend, overloads.free.held.running, now)) {
            onQueue(route, overloads.commonTrend, overloads.free.held.running, now);
        } else if (isSlowForLackOfCores(route, coreWait, now)) {
            onCoresShort(route, coreWait, now);
        } else if (route.nearlyAllTimeOut() && route.running >= FEWEST_TIMING_OUT) {
            List<RouteStats> failing = overloads.routes.free().stream()
                    .filter(RouteStats::nearlyAllTimeOut)
                    .toList();
            OverloadGroup overload = overloads.gather(null, route, failing, "nearly all of them time out", now);
            overload.learnedLimit().holdAt(overload.held.running / 2);
        } else if (shareThatCannotBeCut() >= OverloadGroup.USABLE) {
            nextSearch = now + NANOS_BETWEEN_SEARCHES;
            onServerFull(now);
        }
    }

    private boolean showsAQueue(RouteStats route, LatencyTrend trend, int running, long now) {
        double predicted = trend.predict(running, now);
        // It acts at half the allowed time: the queue grows while it is being noticed, and acting refuses nobody yet.
        if (predicted <= route.allowedQueueTime() / 2
                || !route.mayBeDelayed(now)
                || !isAlike(route, trend.latest(), now)) {
            return false;
        }
        nextSearch = now + NANOS_BETWEEN_SEARCHES;
        double usualThroughput = (trend.equals(overloads.commonTrend) ? overloads.routes.free() : List.of(route))
                .stream()
                        .filter(each -> isAlike(each, trend.latest(), now))
                        .mapToDouble(each -> each.usualThroughput(now))
                        .sum();
        // Where throughput has fallen, this may be a mere slowdown, whose first latency looks much like a queue.
        return trend.throughput() >= 0.75 * usualThroughput
                || (trend.latest() > route.allowedQueueTime()
                        && trend.meanFound() > 4 * usualThroughput * route.usualLatency());
    }

    private boolean isSlowForLackOfCores(RouteStats route, CoreWait coreWait, long now) {
        return coreWait.nanos() > route.allowedServerWait() / 8
                && overloads.free.held.running > 2 * CORES
                && route.mayBeDelayed(now)
                && route.currentLatency(now) > route.allowedServerWait() / 2;
    }

    private void onCoresShort(RouteStats leadRoute, CoreWait coreWait, long now) {
        List<RouteStats> delayed = overloads.routes.free().stream()
                .filter(route -> route.currentLatency(now) > 0 && route.mayBeDelayed(now))
                .toList();
        String evidence = CoreShortage.describe(coreWait) + ", and they take "
                + SheddingLog.describe(leadRoute.currentLatency(now));
        overloads
                .gather(
                        overloads.find(overload -> overload.isForCores && !overload.isStalled()),
                        leadRoute,
                        delayed,
                        evidence,
                        now)
                .measureCores(CORES);
    }

    private void onQueue(RouteStats leadRoute, LatencyTrend trend, int running, long now) {
        double latency = trend.latest();
        double predicted = trend.predict(running, now);
        List<RouteStats> queued = overloads.routes.free().stream()
                .filter(route -> route.equals(leadRoute) || (isAlike(route, latency, now) && route.mayBeDelayed(now)))
                .toList();
        String evidence = "they queue for something: latency grows with their number, and with " + running
                + " running it is heading for " + SheddingLog.describe(predicted) + ", where "
                + (leadRoute.hasDeadline() ? "their deadline is " : "with no deadline they are allowed ")
                + SheddingLog.describe(leadRoute.allowedQueueTime());
        overloads
                .gather(overloads.find(overload -> overload.hasBacklogOf(latency)), leadRoute, queued, evidence, now)
                .measure(running / predicted);
    }

    /** Returns the share of the server in use, less what overload groups could give up by shedding. */
    private long shareThatCannotBeCut() {
        long share = server.share();
        for (int i = 0; i < overloads.all().size(); i++) {
            OverloadGroup overload = overloads.all().get(i);
            share -= overload.isStalled()
                    ? overload.held.waitingShare
                    : Math.max(0, overload.held.share() - OverloadGroup.LEAST_ALLOWED_SHARE);
        }
        return share;
    }

    private void onServerFull(long now) {
        OverloadGroup stalled = overloads.find(OverloadGroup::isStalled);
        if (stalled != null) {
            long shortestDeadline = overloads.shortestDeadline(now);
            overloads.routes.free().stream()
                    .filter(route -> route.mayBeDelayed(now)
                            && route.hasStalledFor(OverloadGroups.allowedThreadWaitFor(route, shortestDeadline), now))
                    .forEach(route -> overloads.join(route, stalled, now));
        }
        List<RouteStats> all = overloads.routes.free();
        List<RouteStats> delayed =
                all.stream().filter(route -> route.mayBeDelayed(now)).toList();
        boolean delayIsToBlame = shareOf(delayed) >= Math.max(OverloadGroup.LEAST_ALLOWED_SHARE, shareOf(all) / 3);
        List<RouteStats> suspects = delayIsToBlame ? delayed : all;
        RouteStats leadRoute = suspects.stream()
                .max(Comparator.comparingLong(route -> route.share))
                .orElse(null);
        if (leadRoute == null || (!delayIsToBlame && shareThatCannotBeCut() < overloads.usable())) {
            return;
        }
        double latency = leadRoute.currentLatency(now);
        boolean hangs = leadRoute.hasStalledFor((long) (latency / 2), now);
        List<RouteStats> holders = suspects.stream()
                .filter(route -> route.currentLatency(now) >= latency / 10)
                .filter(route -> !hangs || route.hasStalledFor((long) (latency / OverloadGroups.ALIKE), now))
                .toList();
        if (shareOf(holders) >= OverloadGroup.LEAST_ALLOWED_SHARE) {
            String evidence = "the server is running out of threads or places: they hold "
                    + Math.round(100.0 * shareOf(holders) / Occupancy.WHOLE)
                    + "% of them, and take " + SheddingLog.describe(latency) + " or more"
                    + (leadRoute.usualLatency() == 0
                            ? ""
                            : " where " + SheddingLog.describe(leadRoute.usualLatency()) + " is usual")
                    + ". If the server has more threads than the filter was told, set its serverThreads";
            // With no one delay to blame, all compete for the same threads, and priority must hold among them all.
            overloads.gather(
                    delayIsToBlame ? null : overloads.find(overload -> !overload.isStalled()),
                    leadRoute,
                    holders,
                    evidence,
                    now);
        }
    }

    private static long shareOf(List<RouteStats> some) {
        return some.stream().mapToLong(route -> route.share).sum();
    }

    private static boolean isAlike(RouteStats route, double latency, long now) {
        double own = route.currentLatency(now);
        return own >= latency / OverloadGroups.ALIKE && own <= latency * OverloadGroups.ALIKE;
    }
}
