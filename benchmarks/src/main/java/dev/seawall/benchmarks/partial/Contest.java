package dev.seawall.benchmarks.partial;

import java.net.URI;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/**
 * One fault, played against each contender at the same time, on replicas of its own. It begins after five healthy seconds.
 *
 * @param fault runs beside the load, on its own thread
 */
record Contest(
        String name,
        int replicas,
        double perSecond,
        int seconds,
        Function<SplittableRandom, Caller.Call> calls,
        Fault fault) {
    interface Fault {
        void strike(Cluster cluster) throws Exception;
    }

    interface Contender {
        Caller on(List<URI> replicas) throws Exception;
    }

    /** {@code requests} are each replica's. */
    record Result(Load load, List<Long> requests) {
        long allRequests() {
            return requests.stream().mapToLong(Long::longValue).sum();
        }
    }

    static final Contender UNPROTECTED = Caller::unprotected;
    static final Contender PEER = replicas -> new SpringCloudCaller(replicas, true);
    static final Contender SEAWALL = replicas -> Caller.seawall(Caller.standard(), replicas);

    List<Result> play(Contender... contenders) throws Exception {
        return together(Arrays.stream(contenders)
                .<Callable<Result>>map(contender -> () -> playAlone(contender))
                .toList());
    }

    private Result playAlone(Contender contender) throws Exception {
        try (Cluster cluster = new Cluster(replicas);
                Caller caller = contender.on(cluster.addresses)) {
            TimeUnit.SECONDS.sleep(1);
            Load.run(caller, Math.min(100, perSecond), 5, calls);
            cluster.takeRequests();
            List<Object> ended = together(List.of(() -> Load.run(caller, perSecond, seconds, calls), () -> {
                fault.strike(cluster);
                return true;
            }));
            return new Result(
                    (Load) ended.get(0),
                    Arrays.stream(cluster.takeRequests()).boxed().toList());
        }
    }

    static <T> List<T> together(List<Callable<T>> tasks) throws Exception {
        ExecutorService threads = Executors.newCachedThreadPool();
        try {
            List<T> results = new ArrayList<>();
            for (Future<T> task : threads.invokeAll(tasks, 5, TimeUnit.MINUTES)) {
                results.add(task.get());
            }
            return results;
        } finally {
            threads.shutdownNow();
        }
    }
}
