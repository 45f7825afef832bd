package dev.seawall.shed;

import static dev.seawall.Priority.CRITICAL;
import static dev.seawall.Priority.HIGH;
import static dev.seawall.Priority.LOW;
import static dev.seawall.Priority.NORMAL;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.seawall.CallContext;
import dev.seawall.CallTimeoutException;
import dev.seawall.OverloadedException;
import dev.seawall.Priority;
import dev.seawall.Registration;
import dev.seawall.test.ManualTime;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class LoadShedderTest {
    private final ManualTime time = ManualTime.create();
    private final LoadShedder.Builder builder = LoadShedder.builder("api").timeSource(time);
    private final CompletableFuture<Void> held = new CompletableFuture<>();
    private final List<String> started = new ArrayList<>();
    private final ExecutorService threads = Executors.newCachedThreadPool();

    @AfterEach
    void stopThreads() {
        threads.shutdownNow();
    }

    private LoadShedder full() {
        LoadShedder shedder = builder.fixedLimit(1).build();
        shedder.callAsync(NORMAL, () -> held);
        return shedder;
    }

    private CompletableFuture<Boolean> submit(LoadShedder shedder, Priority priority, String name) {
        return shedder.callAsync(priority, () -> CompletableFuture.completedFuture(started.add(name)));
    }

    private Registration within(Duration timeout) {
        return CallContext.current().withTimeout(timeout, time).attach();
    }

    @Test
    void theWorkSeesItsPriorityAndItsFailureComesBackAsItIs() {
        LoadShedder shedder = builder.build();
        assertThat(shedder.call(HIGH, () -> CallContext.current().priority())).isEqualTo(HIGH);
        for (Throwable failure : List.of(new IOException(), new StackOverflowError())) {
            assertThatThrownBy(() -> shedder.run(LOW, () -> {
                        if (failure instanceof Error error) {
                            throw error;
                        }
                        throw (IOException) failure;
                    }))
                    .isSameAs(failure);
        }
        assertThat(shedder.callAsync(LOW, () -> null)).isCompletedExceptionally();
        assertThat(shedder.running()).isZero();
        assertThat(CallContext.current().hasPriority()).isFalse();
    }

    @Test
    void aFreedPlaceGoesToTheMostImportantWaiterAndABurstIsServedInOrder() {
        LoadShedder shedder = full();
        submit(shedder, LOW, "report");
        submit(shedder, NORMAL, "first");
        submit(shedder, NORMAL, "second");
        submit(shedder, CRITICAL, "payment");
        held.complete(null);
        assertThat(started).containsExactly("payment", "first", "second", "report");
    }

    @Test
    void aStandingQueueServesItsNewestAndLesserCallsAreRefusedAtOnce() {
        LoadShedder shedder = full();
        CompletableFuture<Boolean> oldest = submit(shedder, NORMAL, "oldest");
        time.advance(ofMillis(160));
        submit(shedder, NORMAL, "older");
        submit(shedder, NORMAL, "newest");
        time.advance(ofMillis(40));
        assertThatThrownBy(oldest::join).hasCauseInstanceOf(OverloadedException.class);
        assertThatThrownBy(() -> shedder.run(LOW, () -> started.add("report"))).isInstanceOf(OverloadedException.class);
        held.complete(null);
        assertThat(started).containsExactly("newest", "older");
        assertThat(shedder.shedCount(LOW)).isEqualTo(1);
        assertThat(shedder.shedCount(NORMAL)).isEqualTo(1);
    }

    @Test
    void aFullQueueDropsItsLeastImportantWaiter() {
        builder.maxQueued(1);
        LoadShedder shedder = full();
        CompletableFuture<Boolean> report = submit(shedder, LOW, "report");
        submit(shedder, CRITICAL, "payment");
        assertThat(report).isCompletedExceptionally();
        assertThat(submit(shedder, HIGH, "search")).isCompletedExceptionally();
        held.complete(null);
        assertThat(started).containsExactly("payment");
    }

    @Test
    void aCallWhoseDeadlineHasPassedNeverStarts() {
        builder.maxWait(ofSeconds(1));
        LoadShedder shedder = full();
        try (Registration attached = within(ofMillis(20))) {
            CompletableFuture<Boolean> waiter = submit(shedder, CRITICAL, "waiter");
            time.advance(ofMillis(20));
            held.complete(null);
            assertThatThrownBy(waiter::join).hasCauseInstanceOf(CallTimeoutException.class);
            assertThatThrownBy(() -> shedder.run(CRITICAL, () -> started.add("late")))
                    .isInstanceOf(CallTimeoutException.class);
        }
        assertThat(started).isEmpty();
        assertThat(shedder.outOfDeadlineCount()).isEqualTo(2);
    }

    @Test
    void aWaiterThatIsCancelledOrInterruptedLeavesNothingBehind() throws Exception {
        LoadShedder shedder = full();
        submit(shedder, NORMAL, "cancelled").cancel(false);
        Future<Boolean> keptItsFlag = threads.submit(() -> {
            assertThatThrownBy(() -> shedder.run(NORMAL, () -> started.add("interrupted")))
                    .isInstanceOf(CancellationException.class);
            return Thread.interrupted();
        });
        time.awaitSleepers(1);
        threads.shutdownNow();
        assertThat(keptItsFlag.get()).isTrue();
        assertThat(shedder.queued()).isZero();
        held.complete(null);
        assertThat(started).isEmpty();
        assertThat(shedder.running()).isZero();
    }

    @Test
    void aPlaceLastsAsLongAsTheWorkButNotForEver() {
        LoadShedder shedder = builder.build();
        shedder.callAsync(NORMAL, () -> held).cancel(true);
        time.advance(ofMinutes(9));
        assertThat(shedder.running()).isEqualTo(1);
        time.advance(ofMinutes(1));
        assertThat(shedder.running()).isZero();
        held.complete(null);
        assertThat(shedder.running()).isZero();
    }

    @Test
    void oneFreePlaceAdmitsOneOfThirtyTwoCallersAtOnce() {
        LoadShedder shedder = builder.fixedLimit(10).build();
        IntStream.range(0, 9).forEach(i -> shedder.callAsync(NORMAL, () -> held));
        CyclicBarrier together = new CyclicBarrier(32);
        AtomicInteger admitted = new AtomicInteger();
        for (int i = 0; i < 32; i++) {
            Priority priority = List.of(CRITICAL, NORMAL, LOW).get(i % 3);
            threads.submit(() -> {
                together.await();
                shedder.run(priority, () -> {
                    admitted.incrementAndGet();
                    new CountDownLatch(1).await();
                });
                return null;
            });
        }
        await().until(() -> shedder.queued() + admitted.get() == 32);
        assertThat(admitted).hasValue(1);
        assertThat(shedder.running()).isEqualTo(10);
    }

    @Test
    void racingGrantsTimeoutsAndCancelsNeitherPassTheLimitNorLeakAPlace() throws Exception {
        LoadShedder shedder = LoadShedder.builder("api")
                .fixedLimit(2)
                .maxQueued(4)
                .maxWait(Duration.ofNanos(50_000))
                .build();
        AtomicInteger inside = new AtomicInteger();
        AtomicInteger most = new AtomicInteger();
        Runnable work = () -> {
            most.accumulateAndGet(inside.incrementAndGet(), Math::max);
            LockSupport.parkNanos(1000);
            inside.decrementAndGet();
        };
        List<Callable<Void>> callers = IntStream.range(0, 8)
                .<Callable<Void>>mapToObj(seed -> () -> race(shedder, work, new SplittableRandom(seed)))
                .toList();
        for (Future<Void> caller : threads.invokeAll(callers)) {
            caller.get();
        }
        await().until(() -> shedder.running() == 0 && shedder.queued() == 0);
        assertThat(most.get()).isBetween(1, 2);
    }

    private static Void race(LoadShedder shedder, Runnable work, SplittableRandom random) {
        for (int i = 0; i < 1000; i++) {
            Priority priority = List.of(Priority.values()).get(random.nextInt(4));
            try {
                if (random.nextBoolean()) {
                    shedder.callAsync(priority, () -> runNow(work)).cancel(false);
                } else {
                    if (random.nextInt(4) == 0) {
                        Thread.currentThread().interrupt();
                    }
                    shedder.run(priority, work::run);
                }
            } catch (OverloadedException | CancellationException expected) {
                // Either is a fair end of the race.
            }
            Thread.interrupted();
        }
        return null;
    }

    private static CompletableFuture<Void> runNow(Runnable work) {
        work.run();
        return CompletableFuture.completedFuture(null);
    }

    @Test
    void saturationAndPressureFollowTheDemandUpAndDown() {
        LoadShedder shedder = builder.fixedLimit(10).build();
        offer(shedder, ofMillis(4));
        assertThat(shedder.saturation()).isBetween(0.45, 0.55);
        assertThat(shedder.isUnderPressure()).isFalse();
        offer(shedder, Duration.ofNanos(666_667));
        assertThat(shedder.saturation()).isBetween(2.8, 3.2);
        assertThat(shedder.isUnderPressure()).isTrue();
        time.advance(ofSeconds(4));
        assertThat(shedder.saturation()).isZero();
        assertThat(shedder.isUnderPressure()).isFalse();
    }

    private void offer(LoadShedder shedder, Duration gap) {
        for (long i = ofSeconds(3).dividedBy(gap); i > 0; i--) {
            shedder.callAsync(NORMAL, () -> time.after(ofMillis(20)));
            time.advance(gap);
        }
    }

    @Test
    void burstsThatFitAreNotShed() {
        LoadShedder shedder = builder.build();
        for (int burst = 0; burst < 4; burst++) {
            IntStream.range(0, 60).forEach(i -> shedder.callAsync(NORMAL, () -> time.after(ofSeconds(1))));
            assertThat(shedder.running()).isEqualTo(60);
            time.advance(ofSeconds(10));
        }
    }

    @Test
    void theHighestLimitHoldsWithNoEvidence() {
        LoadShedder shedder = builder.limitBetween(2, 5).build();
        IntStream.range(0, 9).forEach(i -> shedder.callAsync(NORMAL, () -> held));
        assertThat(List.of(shedder.limit(), shedder.running(), shedder.queued()))
                .containsExactly(5, 5, 4);
    }

    @Test
    void theLimitFallsWhenEveryAdmittedCallTimesOut() {
        LoadShedder shedder = builder.build();

        for (int i = 0; i < 2000; i++) {
            try (Registration attached = within(ofMillis(100))) {
                shedder.callAsync(
                        NORMAL,
                        () -> time.after(ofMillis(100)).thenRun(() -> {
                            throw new CallTimeoutException("db", CallTimeoutException.TIMEOUT, ofMillis(100), null);
                        }));
            }
            time.advance(ofMillis(5));
        }
        assertThat(shedder.limit()).isLessThan(4);
    }

    @Test
    void instantErrorsAndRefusalsAreNotLatencySamples() {
        LoadShedder shedder = builder.build();
        for (int i = 0; i < 4000; i++) {
            shedder.callAsync(NORMAL, () -> time.after(ofMillis(50)));
            if (i >= 1000 && i < 2000) {
                RuntimeException failure = i % 2 == 0 ? new IllegalStateException() : new OverloadedException("db");
                shedder.callAsync(NORMAL, () -> CompletableFuture.failedFuture(failure));
            }
            time.advance(ofMillis(2));
            if (i >= 1000) {
                assertThat(shedder.limit()).isGreaterThan(30);
            }
        }
    }

    @Test
    void whatAnAsyncCallbackThrowsArrivesThroughTheFutureAndFreesItsPlace() {
        LoadShedder shedder = builder.fixedLimit(1).build();
        IOException checked = new IOException();
        assertThat(shedder.<String>callAsync(NORMAL, () -> {
                    throw checked;
                }))
                .failsWithin(Duration.ZERO)
                .withThrowableThat()
                .havingCause()
                .isSameAs(checked);

        CompletableFuture<String> interrupted = shedder.callAsync(NORMAL, () -> {
            throw new InterruptedException();
        });
        assertThat(Thread.interrupted()).isTrue();
        assertThat(interrupted).isCancelled();
        assertThat(shedder.running()).isZero();
    }

    @Test
    void settingsThatCannotWorkAreRefused() {
        assertThatThrownBy(() -> builder.fixedLimit(0)).hasMessageContaining("fixedLimit is 0");
        assertThatThrownBy(() -> builder.limitBetween(5, 4)).hasMessageContaining("The highest limit is 4");
        assertThatThrownBy(() -> builder.maxQueued(Integer.MAX_VALUE)).hasMessageContaining("maxQueued");
    }

    @Test
    void theManualsExampleRuns() {
        String order = "order";
        LoadShedder api = LoadShedder.builder("api").build();
        String receipt = api.call(Priority.CRITICAL, () -> pay(order));
        boolean withRecommendations = !api.isUnderPressure();
        assertThat(receipt).isEqualTo("paid order");
        assertThat(withRecommendations).isTrue();
    }

    private static String pay(String order) {
        return "paid " + order;
    }
}
