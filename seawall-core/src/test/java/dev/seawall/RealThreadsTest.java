package dev.seawall;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofNanos;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import dev.seawall.test.ManualTime;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What only real threads, sockets and the real clock can show. Nothing here asserts on speed. */
@Tag("again")
class RealThreadsTest {
    private static final ThreadLocal<String> CARRIED = new ThreadLocal<>();
    private static final ThreadLocal<String> TRANSACTION = new ThreadLocal<>();

    @AfterEach
    void noInterruptIsLeft() {
        CARRIED.remove();
        TRANSACTION.remove();
        assertThat(Thread.interrupted()).isFalse();
    }

    private static ServerSocket silentServer() throws IOException {
        return new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    }

    private static Socket connect(ServerSocket server) throws IOException {
        return new Socket(server.getInetAddress(), server.getLocalPort());
    }

    private static String spinUntilInterrupted() {
        while (!Thread.currentThread().isInterrupted()) {
            Thread.onSpinWait();
        }
        return "late";
    }

    @Test
    void aBodyThatSpinsPastItsTimeoutIsATimeoutThatShowsWhereAndLeavesNoInterrupt() throws Exception {
        Guard guard = Guard.builder("busy").timeout(ofMillis(200)).build();
        List<String> discarded = new ArrayList<>();
        Throwable timeout = catchThrowable(() -> guard.call(
                Operation.<String>builder().onDiscard(discarded::add).build(), RealThreadsTest::spinUntilInterrupted));
        Thread.sleep(20);
        assertThat(timeout).isInstanceOf(CallTimeoutException.class);
        assertThat(timeout.getCause()).hasStackTraceContaining("spinUntilInterrupted");
        assertThat(discarded).containsExactly("late");
    }

    @Test
    @SuppressWarnings("ThreadPriorityCheck") // the timer needs a core too
    void timeoutsThatRaceTheEndOfTheWorkNeverLeaveAnInterruptOrAPermit() {
        Bulkhead bulkhead = Bulkhead.of(1);
        Guard guard = Guard.builder("racy")
                .timeout(ofNanos(200_000))
                .bulkhead(bulkhead)
                .build();
        SplittableRandom random = new SplittableRandom(1);
        for (int i = 0; i < 2000; i++) {
            long until = System.nanoTime() + random.nextLong(800_000);
            guard.call(
                    () -> {
                        while (System.nanoTime() < until) {
                            Thread.yield();
                        }
                        return true;
                    },
                    failure -> false);
            assertThat(Thread.interrupted()).isFalse();
        }
        assertThat(bulkhead.inUse()).isZero();
        assertThat(guard.stats().calls(Outcome.SUCCESS) + guard.stats().calls(Outcome.TIMEOUT))
                .isEqualTo(2000);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void anInterruptFromOutsideCancelsTheCallAndIsKept(boolean threads) {
        Guard guard = Guard.builder("patient")
                .timeout(ofMinutes(5))
                .bulkhead(threads ? Bulkhead.ofThreads(1) : Bulkhead.of(1))
                .build();
        Thread caller = Thread.currentThread();
        assertThatThrownBy(() -> guard.run(() -> {
                    caller.interrupt();
                    new CountDownLatch(1).await();
                }))
                .isInstanceOf(CancellationException.class);
        assertThat(caller.isInterrupted()).isTrue();

        AtomicInteger started = new AtomicInteger();
        assertThatThrownBy(() -> guard.call(started::incrementAndGet)).isInstanceOf(CancellationException.class);
        assertThat(Thread.interrupted()).isTrue();
        assertThat(started).hasValue(0);
    }

    @Test
    void anInterruptFromOutsideSurvivesATimeoutThatFollowsIt() {
        ManualTime time = ManualTime.create();
        Guard guard =
                Guard.builder("both").timeout(ofMillis(1)).timeSource(time).build();
        assertThatThrownBy(() -> guard.run(() -> {
                    Thread.currentThread().interrupt();
                    time.advance(ofMillis(1));
                }))
                .isInstanceOf(CallTimeoutException.class);
        assertThat(Thread.interrupted()).isTrue();
    }

    @Test
    void aThreadBulkheadFreesTheCallerAndNeverRunsMoreThanItsLimit() throws Exception {
        Bulkhead bulkhead = Bulkhead.ofThreads(2);
        Guard guard = Guard.builder("stubborn")
                .timeout(ofMillis(300))
                .bulkhead(bulkhead)
                .build();
        List<Socket> reading = new CopyOnWriteArrayList<>();
        try (ServerSocket server = silentServer()) {
            List<Throwable> outcomes = new ArrayList<>();
            for (int i = 0; i < 12; i++) {
                outcomes.add(catchThrowable(() -> guard.call(() -> {
                    Socket socket = connect(server);
                    reading.add(socket);
                    return socket.getInputStream().read();
                })));
            }
            assertThat(outcomes.subList(0, 2)).hasOnlyElementsOfType(CallTimeoutException.class);
            assertThat(outcomes.subList(2, 12)).hasOnlyElementsOfType(BulkheadFullException.class);
            assertThat(outcomes.get(1).getCause()).hasStackTraceContaining("RealThreadsTest");
            assertThat(reading).hasSize(2);
            assertThat(guard.stats().abandoned()).isEqualTo(2);
        } finally {
            for (Socket socket : reading) {
                socket.close();
            }
        }
        await().until(() -> bulkhead.inUse() == 0 && guard.stats().abandoned() == 0);
    }

    @Test
    void hooksCloseTheSocketOfEveryAttemptAgainstASilentServer() throws Exception {
        Guard guard = Guard.builder("silent")
                .timeout(ofMillis(500))
                .attemptTimeout(ofMillis(300))
                .retry(Retry.attempts(5))
                .build();
        List<Socket> sockets = new ArrayList<>();
        try (ServerSocket server = silentServer()) {
            assertThatThrownBy(() -> guard.call(() -> {
                        Socket socket = connect(server);
                        sockets.add(socket);
                        Attempt.current().onCancel(socket);
                        return socket.getInputStream().read();
                    }))
                    .isInstanceOf(CallTimeoutException.class)
                    .hasCauseInstanceOf(SocketException.class);
        }
        assertThat(sockets).hasSizeBetween(1, 2).allMatch(Socket::isClosed);
    }

    @Test
    void aStuckHookOrContinuationDelaysNoOtherCallsTimeout() {
        Guard guard = Guard.builder("shared").timeout(ofMillis(50)).build();
        CountDownLatch release = new CountDownLatch(1);
        try {
            for (int i = 0; i < 10; i++) {
                guard.callAsync(() -> {
                            Attempt.current().onCancel(release::await);
                            return new CompletableFuture<>();
                        })
                        .whenComplete((result, failure) ->
                                assertThat(catchThrowable(release::await)).isNull());
            }
            assertThatThrownBy(() -> guard.run(() -> {
                        Attempt.current().onCancel(release::await);
                        release.await();
                    }))
                    .isInstanceOf(CallTimeoutException.class);
            await().until(() -> guard.stats().calls(Outcome.TIMEOUT) == 11);
        } finally {
            release.countDown();
        }
    }

    @Test
    void registeredContextReachesOtherThreadsAndATransactionDoesNot() {
        Guard.Builder builder = Guard.builder("context").timeout(ofMinutes(1)).propagate(ContextCarrier.of(CARRIED));
        Supplier<String> seen = () -> CARRIED.get() + " " + TRANSACTION.get() + " "
                + CallContext.current().priority();
        Work<String, IOException> secondAttempt = () -> {
            if (Attempt.current().number() == 1) {
                throw new IOException();
            }
            return seen.get();
        };
        Guard retrying = builder.retry(Retry.attempts(2).backoff(ofMillis(1), ofMillis(1)))
                .build();
        Guard hedged = builder.withoutRetry()
                .hedge(Hedge.after(ofMillis(1)))
                .bulkhead(Bulkhead.ofThreads(2))
                .build();
        CARRIED.set("trace");
        TRANSACTION.set("tx");
        try (Registration scope =
                CallContext.current().withPriority(Priority.HIGH).attach()) {
            assertThat(retrying.call(secondAttempt)).isEqualTo("trace tx HIGH");
            // The first attempt fails once this thread has left the call, or it might be the one to start the second.
            CompletableFuture<String> first = new CompletableFuture<>();
            CompletableFuture<String> retried = retrying.callAsync(
                    () -> Attempt.current().number() == 1 ? first : CompletableFuture.completedFuture(seen.get()));
            new Thread(() -> first.completeExceptionally(new IOException())).start();
            assertThat(retried.join()).isEqualTo("trace null HIGH");
            assertThat(hedged.call(secondAttempt, failure -> "failed")).isEqualTo("trace null HIGH");
        } catch (IOException e) {
            throw new AssertionError(e);
        }
    }

    @Test
    void aManualClockThatMovesJustAsTheCallbackReturnsStillTimesTheStageOut() {
        ManualTime time = ManualTime.create();
        Registration afterTheCallback = () -> time.advance(ofSeconds(1));
        Guard guard = Guard.builder("context")
                .timeout(ofSeconds(1))
                .propagate(() -> () -> afterTheCallback)
                .timeSource(time)
                .build();
        assertThat(guard.callAsync(CompletableFuture::new)).isCompletedExceptionally();
        assertThat(guard.stats().calls(Outcome.TIMEOUT)).isEqualTo(1);
    }

    @Test
    void carriedContextReachesTheFallbackAndIsCleanedAfter() {
        ManualTime time = ManualTime.create();
        Guard guard = Guard.builder("context")
                .timeout(ofSeconds(1))
                .propagate(ContextCarrier.of(CARRIED))
                .timeSource(time)
                .build();
        CARRIED.set("trace");
        CompletableFuture<String> call = guard.callAsync(CompletableFuture::new, failure -> CARRIED.get());
        assertThat(CARRIED.get()).isEqualTo("trace");
        CARRIED.remove();
        time.advanceUntilDone(call);
        assertThat(call).isCompletedWithValue("trace");
        assertThat(CARRIED.get()).isNull();
    }

    @Test
    void threadsThatHaveEndedLeaveNoSlots() throws Exception {
        TimeSource time = ManualTime.create();
        Guard guard =
                Guard.builder("churn").timeout(ofHours(1)).timeSource(time).build();
        for (int i = 0; i < 500; i++) {
            Thread thread = new Thread(() -> guard.run(() -> {}));
            thread.start();
            thread.join();
        }
        assertThat(time.watchdog.slotCount()).isBetween(1, 64);
    }

    @Test
    @EnabledForJreRange(min = JRE.JAVA_21)
    void thousandsOfVirtualThreadsWaitForPermitsWithoutPinningOrLeavingSlots() throws Exception {
        ExecutorService virtual = (ExecutorService)
                Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        TimeSource time = ManualTime.create();
        Bulkhead bulkhead = Bulkhead.of(10).withQueue(2000, ofMinutes(1));
        Guard guard = Guard.builder("virtual")
                .timeout(ofMinutes(1))
                .bulkhead(bulkhead)
                .timeSource(time)
                .build();
        CountDownLatch release = new CountDownLatch(1);
        List<Future<?>> calls = new ArrayList<>();
        for (int i = 0; i < 2000; i++) {
            calls.add(virtual.submit(() -> guard.run(release::await)));
        }
        await().atMost(ofMinutes(1)).until(() -> bulkhead.queued() == 1990);
        virtual.submit(release::countDown).get();
        for (Future<?> call : calls) {
            call.get();
        }
        assertThat(time.watchdog.slotCount()).isZero();

        Guard quick = Guard.builder("virtual").timeout(ofMillis(20)).build();
        assertThatThrownBy(virtual.submit(() -> quick.run(new CountDownLatch(1)::await))::get)
                .hasCauseInstanceOf(CallTimeoutException.class);
        virtual.shutdown();
    }
}
