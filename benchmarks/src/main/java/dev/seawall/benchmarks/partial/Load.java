package dev.seawall.benchmarks.partial;

import dev.seawall.benchmarks.partial.Caller.Call;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;

/** Calls that arrive at random times, whatever becomes of the earlier ones. Each contender gets the same calls. */
final class Load {
    private final Map<String, Integer> made = new ConcurrentHashMap<>();
    private final Map<String, Integer> succeeded = new ConcurrentHashMap<>();

    /** When the first call began that failed in under 50 ms, in seconds. */
    volatile double firstQuickFailure = Double.POSITIVE_INFINITY;

    private Load() {}

    /** Returns once every call has had its time. */
    @SuppressWarnings("FutureReturnValueIgnored")
    static Load run(Caller caller, double perSecond, double seconds, Function<SplittableRandom, Call> calls)
            throws InterruptedException {
        Load load = new Load();
        SplittableRandom random = new SplittableRandom(1);
        long start = System.nanoTime();
        for (double at = 0; at < seconds; at += random.nextExponential() / perSecond) {
            for (long wait = 1; wait > 0; LockSupport.parkNanos(wait)) {
                wait = start + (long) (at * 1e9) - System.nanoTime();
            }
            Call call = calls.apply(random);
            long began = System.nanoTime();
            load.made.merge(call.part(), 1, Integer::sum);
            caller.send(call).whenComplete((status, failure) -> {
                if (failure == null && status == 200) {
                    load.succeeded.merge(call.part(), 1, Integer::sum);
                } else if (System.nanoTime() - began < TimeUnit.MILLISECONDS.toNanos(50)) {
                    load.firstQuickFailure = Math.min(load.firstQuickFailure, (began - start) / 1e9);
                }
            });
        }
        Thread.sleep(Caller.TIMEOUT.toMillis() + 200);
        return load;
    }

    /** Half are POSTs. */
    static Call any(SplittableRandom random) {
        return Call.of("all", random.nextBoolean() ? "GET" : "POST", "/prices/" + random.nextInt(1000, 100_000));
    }

    int made(String part) {
        return made.getOrDefault(part, 0);
    }

    int succeeded(String part) {
        return succeeded.getOrDefault(part, 0);
    }

    int failed(String part) {
        return made(part) - succeeded(part);
    }

    double percent(String part) {
        return 100.0 * succeeded(part) / made(part);
    }
}
