package dev.seawall.benchmarks.overload;

import com.netflix.concurrency.limits.Limit;
import com.netflix.concurrency.limits.Limiter;
import com.netflix.concurrency.limits.limit.Gradient2Limit;
import com.netflix.concurrency.limits.limit.VegasLimit;
import com.netflix.concurrency.limits.limit.WindowedLimit;
import com.netflix.concurrency.limits.limiter.AbstractPartitionedLimiter;
import dev.seawall.TimeSource;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;

/** One set-up of Netflix's concurrency-limits, with a share of the limit kept for critical requests. */
record Netflix(boolean vegas, boolean windowed, double criticalShare) implements Protection.Factory {
    private static List<Netflix> setUps() {
        List<Netflix> setUps = new ArrayList<>();
        for (double share : new double[] {0.2, 0.5, 0.9}) {
            for (boolean vegas : new boolean[] {true, false}) {
                setUps.add(new Netflix(vegas, true, share));
                setUps.add(new Netflix(vegas, false, share));
            }
        }
        return setUps;
    }

    /** Returns the set-up that best meets this traffic's target, in simulation. */
    static Netflix bestFor(Traffic traffic, int threads) {
        return setUps().stream()
                .map(setUp -> Map.entry(
                        setUp,
                        SimulatedServer.run(traffic, threads, setUp::filter, 1).score()))
                .max(Map.Entry.comparingByValue())
                .orElseThrow()
                .getKey();
    }

    /** Returns the set-up with the highest sum of goodput and critical success in this very scenario. */
    static Netflix bestFor(Scenario scenario) {
        return setUps().stream()
                .map(setUp -> Map.entry(setUp, Outcome.ofSeedsOneToThree(scenario, setUp)))
                .max(Comparator.comparingDouble(run ->
                        run.getValue().lowest(Tally::goodput) + run.getValue().lowest(Tally::criticalSuccess)))
                .orElseThrow()
                .getKey();
    }

    private Limiter<Boolean> limiter(TimeSource time) {
        return new Partitioned()
                .limit(limit())
                .nanoClock(time::nanoTime)
                .partitionResolver(critical -> critical ? "critical" : "rest")
                .partition("critical", criticalShare)
                .partition("rest", 1 - criticalShare)
                .build();
    }

    SimulatedServer.Filter filter(Traffic traffic, int threads, Executor pool, TimeSource time) {
        Limiter<Boolean> limiter = limiter(time);
        return page -> {
            long late = time.nanoTime() + (long) (1e9 * traffic.patienceFor(page));
            return limiter.acquire(page.critical())
                    .map(listener -> CompletableFuture.completedFuture(SimulatedServer.admission(
                            () -> (time.nanoTime() > late
                                            ? (Runnable) listener::onDropped
                                            : (Runnable) listener::onSuccess)
                                    .run(),
                            listener::onDropped)))
                    .orElse(SimulatedServer.REFUSED);
        };
    }

    @Override
    public Protection create(Scenario scenario, TimeSource time) {
        Limiter<Boolean> limiter = limiter(time);
        return (critical, work) -> {
            long start = time.nanoTime();
            return limiter.acquire(critical)
                    .map(listener -> work.get().whenComplete((end, failure) -> {
                        if (time.nanoTime() - start > Scenario.PATIENCE_NANOS) {
                            listener.onDropped();
                        } else {
                            listener.onSuccess();
                        }
                    }))
                    .orElse(Protection.REFUSED);
        };
    }

    private Limit limit() {
        Limit limit = vegas
                ? VegasLimit.newDefault()
                : Gradient2Limit.newBuilder().minLimit(2).maxConcurrency(1000).build();
        return windowed
                ? WindowedLimit.newBuilder()
                        .minWindowTime(100, TimeUnit.MILLISECONDS)
                        .build(limit)
                : limit;
    }

    @Override
    public String toString() {
        return (windowed ? "windowed " : "") + (vegas ? "Vegas" : "Gradient2") + ", share " + criticalShare;
    }

    private static final class Partitioned extends AbstractPartitionedLimiter.Builder<Partitioned, Boolean> {
        @Override
        protected Partitioned self() {
            return this;
        }
    }
}
