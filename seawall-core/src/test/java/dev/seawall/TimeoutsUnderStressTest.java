package dev.seawall;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.greaterThan;

import dev.seawall.lifecycle.Supervisor;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Timeouts go on firing whatever user code and the heap do. */
class TimeoutsUnderStressTest {
    private static final int MANY = Boolean.getBoolean("longRun") ? 10_000 : 1_100;

    @ParameterizedTest
    @ValueSource(strings = {"fallbacks", "continuations", "hooks", "listeners"})
    void timeoutsFireHoweverManyOfTheseBlock(String blocking) {
        CompletableFuture<String> release = new CompletableFuture<>();
        AtomicInteger blocked = new AtomicInteger();
        Supplier<String> block = () -> {
            blocked.incrementAndGet();
            return release.join();
        };
        Thread caller = Thread.currentThread();
        Supplier<String> blockElsewhere = () -> {
            if (!caller.equals(Thread.currentThread())) {
                return block.get();
            }
            blocked.incrementAndGet(); // this thread was paused for the whole timeout
            return "";
        };
        Guard guard = Guard.builder("stuck")
                .timeout(ofMillis(100))
                .abandonGrace(Duration.ZERO)
                .build();
        Registration listening = guard.addListener(new GuardListener() {
            @Override
            public void onCallEnd(Outcome outcome, Duration took, Throwable failure) {
                if (blocking.equals("listeners")) {
                    var unused = blockElsewhere.get();
                }
            }
        });
        try {
            for (int i = 0; i < MANY; i++) {
                guard.<String>callAsync(
                                () -> {
                                    if (blocking.equals("hooks")) {
                                        Attempt.current()
                                                .onCancel(() -> assertThat(blockElsewhere.get())
                                                        .isEmpty());
                                    }
                                    return new CompletableFuture<>();
                                },
                                failure -> blocking.equals("fallbacks") ? blockElsewhere.get() : "")
                        .thenApply(value -> blocking.equals("continuations") ? blockElsewhere.get() : "");
            }
            // Each blocked call costs a new thread, which is slow on busy cores, so only a standstill fails.
            for (int seen = 0; seen < MANY; seen = blocked.get()) {
                await().atMost(ofSeconds(30)).untilAtomic(blocked, greaterThan(seen));
            }
            assertThat(blocked).hasValue(MANY);
            listening.close();

            assertTimeoutsFire(guard);
        } finally {
            release.complete("");
        }
    }

    private static void assertTimeoutsFire(Guard guard) {
        assertThatThrownBy(() -> guard.run(() -> Thread.sleep(30_000)))
                .isInstanceOf(CallTimeoutException.class)
                .hasCauseInstanceOf(InterruptedException.class);
        assertThat(guard.callAsync(CompletableFuture::new, failure -> "fell back"))
                .succeedsWithin(ofSeconds(30))
                .isEqualTo("fell back");
    }

    @Test
    void timeoutsThatFallDueWhileTheHeapIsFullFireOnceThereIsMemory() throws Exception {
        assertThat(inItsOwnJvm(FullHeap.class))
                .contains(
                        "blocking: CallTimeoutException",
                        "async: CallTimeoutException",
                        "later: CallTimeoutException",
                        "permits: 0",
                        "worker: restarted");
    }

    @Test
    void anUncaughtExceptionHandlerThatThrowsCostsNoWorker() throws Exception {
        assertThat(inItsOwnJvm(ThrowingHandler.class)).contains("one worker served both");
    }

    private static String inItsOwnJvm(Class<?> main) throws Exception {
        Process jvm = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Xmx24m",
                        "-XX:+UseSerialGC", // G1 may find a free region after it has said that there is none
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        System.getProperty("java.class.path"),
                        main.getName())
                .redirectErrorStream(true)
                .start();
        if (!jvm.waitFor(60, SECONDS)) {
            jvm.toHandle().destroyForcibly();
        }
        return new String(jvm.getInputStream().readAllBytes(), UTF_8);
    }

    static final class FullHeap {
        private static volatile Object[] ballast;

        @SuppressWarnings("UnusedVariable") // or the compiler would leave the allocation out
        private static volatile byte[] meal;

        public static void main(String[] arguments) throws Exception {
            Bulkhead bulkhead = Bulkhead.of(10);
            // Long enough to fill the heap on a busy machine. A timeout that fires meanwhile may itself run out of
            // memory.
            Guard guard = Guard.builder("full")
                    .timeout(ofSeconds(5))
                    .bulkhead(bulkhead)
                    .abandonGrace(Duration.ZERO)
                    .build();
            CountDownLatch starts = new CountDownLatch(2);
            Supervisor.builder("full")
                    .worker("hungry", () -> {
                        starts.countDown();
                        while (true) {
                            Thread.sleep(10);
                            meal = new byte[1 << 20]; // a full heap may still have room for something small
                        }
                    })
                    .start();
            Supplier<String> sleep = () -> guard.call(
                    () -> {
                        while (!Thread.currentThread().isInterrupted()) {
                            LockSupport.park();
                        }
                        return "woken";
                    },
                    FullHeap::nameOf);
            CompletableFuture<String> blocking = CompletableFuture.supplyAsync(sleep, task -> new Thread(task).start());
            CompletableFuture<String> async = guard.callAsync(CompletableFuture::new, FullHeap::nameOf);
            long overdue = System.nanoTime() + ofSeconds(5).plusMillis(400).toNanos();
            Thread.sleep(200);

            fillTheHeap();
            Thread.sleep(Math.max(400, (overdue - System.nanoTime()) / 1_000_000));
            ballast = null;

            System.out.println("blocking: "
                    + blocking.completeOnTimeout("stuck", 5, SECONDS).join());
            System.out.println(
                    "async: " + async.completeOnTimeout("stuck", 5, SECONDS).join());
            System.out.println("later: "
                    + CompletableFuture.supplyAsync(() -> {
                                try (Registration soon = CallContext.current()
                                        .withTimeout(ofMillis(200))
                                        .attach()) {
                                    return sleep.get();
                                }
                            })
                            .completeOnTimeout("stuck", 5, SECONDS)
                            .join());
            System.out.println("permits: " + bulkhead.inUse());
            System.out.println("worker: " + (starts.await(5, SECONDS) ? "restarted" : "dead"));
            Runtime.getRuntime().halt(0);
        }

        private static String nameOf(Exception failure) {
            return failure.getClass().getSimpleName();
        }

        private static void fillTheHeap() {
            for (int size = 1 << 16; size > 0; ) {
                try {
                    Object[] more = new Object[size];
                    more[0] = ballast;
                    ballast = more;
                } catch (OutOfMemoryError full) {
                    size /= 256; // each failure costs several full collections, which are slow on a busy machine
                }
            }
        }
    }

    static final class ThrowingHandler {
        public static void main(String[] arguments) throws Exception {
            Thread.setDefaultUncaughtExceptionHandler((thread, thrown) -> {
                throw new StackOverflowError();
            });
            CompletableFuture<Thread> first = new CompletableFuture<>();
            TimeSource.system().execute(() -> {
                first.complete(Thread.currentThread());
                throw new AssertionError();
            });
            while (first.join().getState() != Thread.State.TIMED_WAITING
                    && first.join().isAlive()) {
                Thread.sleep(10);
            }
            CompletableFuture<Thread> second = new CompletableFuture<>();
            TimeSource.system().execute(() -> second.complete(Thread.currentThread()));
            System.out.println(first.join().equals(second.join()) ? "one worker served both" : "the worker died");
        }
    }
}
