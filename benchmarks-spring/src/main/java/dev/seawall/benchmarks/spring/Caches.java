package dev.seawall.benchmarks.spring;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.seawall.benchmarks.Comparison;
import dev.seawall.benchmarks.Targets;
import dev.seawall.testservers.RedisServer;
import java.io.Serializable;
import java.util.Locale;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.locks.LockSupport;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.cache.CacheAutoConfiguration;
import org.springframework.boot.autoconfigure.data.redis.RedisAutoConfiguration;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.CachingConfigurer;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.interceptor.CacheErrorHandler;
import org.springframework.cache.interceptor.LoggingCacheErrorHandler;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Import;

/** {@code @Cacheable} on Redis with Lettuce, healthy and frozen. A load from the source takes 5 ms. */
final class Caches {
    private static final int KEYS = 500;
    private static final int CALLS_A_SECOND = 400;
    private static final int FROZEN_FROM_SECOND = 5;
    private static final int FROZEN_UNTIL_SECOND = 35;
    private static final int LAST_SECOND = 45;
    private static final String[] GUARDED = {
        "seawall.dependencies.cache.cache-manager=cacheManager", "seawall.dependencies.cache.timeout=100ms"
    };

    record Price(int version, String text) implements Serializable {}

    static class Prices {
        private final AtomicIntegerArray versions = new AtomicIntegerArray(KEYS);

        @Cacheable(cacheNames = "prices", key = "#p0")
        public Price get(int key, int bytes) {
            Price price = new Price(versions.get(key), "x".repeat(bytes));
            LockSupport.parkNanos(MILLISECONDS.toNanos(5));
            return price;
        }

        @CacheEvict(cacheNames = "prices", key = "#p0")
        public void change(int key) {
            versions.incrementAndGet(key);
        }

        public int version(int key) {
            return versions.get(key);
        }
    }

    @EnableCaching
    @Import(Prices.class)
    @ImportAutoConfiguration({RedisAutoConfiguration.class, CacheAutoConfiguration.class})
    static class Bare {}

    @Import(Bare.class)
    static class Peer implements CachingConfigurer {
        @Override
        public CacheErrorHandler errorHandler() {
            return new LoggingCacheErrorHandler();
        }
    }

    private record Outcome(double percentSucceeded, double p99Millis, int staleReads) {}

    private Caches() {}

    static void run(Targets targets) throws Exception {
        for (int bytes : new int[] {20, 20_000}) {
            try (RedisServer redis = RedisServer.start();
                    var bare = start(Bare.class, redis);
                    var guarded = start(Bare.class, redis, GUARDED)) {
                targets.atLeast(
                        "Hits of " + bytes + " bytes, over bare",
                        Comparison.ofCalls(4, hit(guarded, bytes), hit(bare, bytes)),
                        0.95);
            }
        }
        Outcome none = freeze("No cache", Bare.class, "spring.cache.type=none");
        freeze("An error handler and a command timeout", Peer.class, "spring.data.redis.timeout=100ms");
        Outcome ours = freeze("Seawall", Bare.class, GUARDED);
        targets.atLeast("Calls that succeed, %", ours.percentSucceeded, 99.9);
        targets.atMost("p99 after the first second, ms more than with no cache", ours.p99Millis - none.p99Millis, 20);
        targets.atMost("Evicted values read afterwards", ours.staleReads, 0);
    }

    private static ConfigurableApplicationContext start(Class<?> beans, RedisServer redis, String... properties) {
        return Applications.of(org.springframework.boot.WebApplicationType.NONE, beans)
                .properties("spring.data.redis.url=" + redis.url())
                .properties(properties)
                .run();
    }

    private static Callable<Price> hit(ConfigurableApplicationContext application, int bytes) {
        Prices prices = application.getBean(Prices.class);
        return () -> prices.get(ThreadLocalRandom.current().nextInt(KEYS), bytes);
    }

    /** One call in fifty evicts, but only during the freeze: then no race between a load and an eviction is to blame for a stale read. */
    private static Outcome freeze(String name, Class<?> beans, String... properties) throws Exception {
        ExecutorService callers = Executors.newFixedThreadPool(200);
        Queue<Long> nanosWhileFrozen = new ConcurrentLinkedQueue<>();
        AtomicInteger failed = new AtomicInteger();
        AtomicInteger stale = new AtomicInteger();
        Random random = new Random(1);
        int calls = LAST_SECOND * CALLS_A_SECOND;
        try (RedisServer redis = RedisServer.start();
                var application = start(beans, redis, properties)) {
            Prices prices = application.getBean(Prices.class);
            long start = System.nanoTime();
            for (int call = 0; call < calls; call++) {
                int second = call / CALLS_A_SECOND;
                boolean isFrozen = second >= FROZEN_FROM_SECOND && second < FROZEN_UNTIL_SECOND;
                if (call == FROZEN_FROM_SECOND * CALLS_A_SECOND || call == FROZEN_UNTIL_SECOND * CALLS_A_SECOND) {
                    redis.setFrozen(isFrozen);
                }
                LockSupport.parkNanos(start + SECONDS.toNanos(call) / CALLS_A_SECOND - System.nanoTime());
                int key = random.nextInt(KEYS);
                boolean evicts = isFrozen && random.nextInt(50) == 0;
                long arrived = System.nanoTime();
                callers.execute(() -> {
                    try {
                        if (evicts) {
                            prices.change(key);
                        } else if (prices.version(key) > prices.get(key, 20).version()
                                && second >= FROZEN_UNTIL_SECOND) {
                            stale.incrementAndGet();
                        }
                    } catch (RuntimeException e) {
                        failed.incrementAndGet();
                    }
                    if (isFrozen && second > FROZEN_FROM_SECOND) {
                        nanosWhileFrozen.add(System.nanoTime() - arrived);
                    }
                });
            }
            callers.shutdown();
            callers.awaitTermination(2, MINUTES);
        }
        long p99 = nanosWhileFrozen.stream().sorted().toList().get(nanosWhileFrozen.size() * 99 / 100);
        Outcome outcome = new Outcome(100 - 100.0 * failed.get() / calls, p99 / 1e6, stale.get());
        System.out.printf(
                Locale.ROOT,
                "%s: %.2f%% succeed, p99 %.1f ms, %d stale reads%n",
                name,
                outcome.percentSucceeded,
                outcome.p99Millis,
                outcome.staleReads);
        return outcome;
    }
}
