package dev.seawall.benchmarks;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;

import java.util.Collections;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/** Measures how often something happens in a second. */
public final class Rate {
    private static final ExecutorService THREADS = Executors.newCachedThreadPool();

    /** Starts to consume, and calls the handler for each message. */
    public interface Consumer {
        AutoCloseable start(Runnable handler) throws Exception;
    }

    private Rate() {}

    public static double of(int threads, long millis, Callable<?> work) throws Exception {
        long start = System.nanoTime();
        Callable<Long> caller = () -> {
            long count = 0;
            for (; System.nanoTime() - start < MILLISECONDS.toNanos(millis); count++) {
                work.call();
            }
            return count;
        };
        long total = 0;
        for (Future<Long> count : THREADS.invokeAll(Collections.nCopies(threads, caller))) {
            total += count.get();
        }
        return total * 1e9 / (System.nanoTime() - start);
    }

    /** Counts between a tenth and nine tenths of the messages, so that neither connecting nor the last stragglers count. */
    @SuppressWarnings("try")
    public static double ofConsuming(int messages, Runnable work, Consumer consumer) throws Exception {
        AtomicInteger done = new AtomicInteger();
        AtomicLong began = new AtomicLong();
        CompletableFuture<Long> took = new CompletableFuture<>();
        try (AutoCloseable running = consumer.start(() -> {
            work.run();
            int count = done.incrementAndGet();
            if (count == messages / 10) {
                began.set(System.nanoTime());
            } else if (count == messages / 10 * 9) {
                took.complete(System.nanoTime() - began.get());
            }
        })) {
            return messages * 0.8e9 / took.get(5, MINUTES);
        }
    }
}
