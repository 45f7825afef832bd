package dev.seawall;

import static dev.seawall.Rig.asynchronously;
import static dev.seawall.Rig.throughBothDrivers;
import static dev.seawall.Step.fails;
import static dev.seawall.Step.hangs;
import static dev.seawall.Step.returns;
import static dev.seawall.Step.succeeds;
import static dev.seawall.Step.throwing;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.seawall.test.ManualTime;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class HedgeScenariosTest {
    private static Guard.Builder hedged(Hedge hedge) {
        return Guard.standard("search").timeout(ofSeconds(1)).idempotent(true).hedge(hedge);
    }

    @Test
    void theFirstAnswerWinsAndTheLoserIsCancelledWithoutCountingAgainstTheBreaker() {
        asynchronously(rig -> {
            CircuitBreaker breaker = CircuitBreaker.builder().minimumCalls(1).build();
            Guard guard = rig.build(hedged(Hedge.after(ofMillis(50))).breaker(breaker));
            Rig.Run run = rig.call(guard, hangs(), returns("second").afterMillis(10));
            assertThat(run.result()).isEqualTo("second");
            assertThat(run.tookMillis).isEqualTo(60);
            assertThat(run.hooksRun).hasValue(1);
            assertThat(guard.stats().hedges()).isEqualTo(1);
            assertThat(breaker.state()).isEqualTo(CircuitBreaker.State.CLOSED);
            assertThat(rig.call(guard, succeeds().afterMillis(49)).invocations).hasValue(1);
        });
    }

    @Test
    void hedgesFollowOneDelayApartUpToTheLimit() {
        asynchronously(rig -> {
            Rig.Run run = rig.call(rig.build(hedged(Hedge.after(ofMillis(50)).attempts(3))), hangs());
            assertThat(run.attemptsStartedAt).containsExactly(0L, 50L, 100L);
            assertThat(run.tookMillis).isEqualTo(1000);
            assertThat(run.hooksRun).hasValue(3);
        });
    }

    @Test
    void aHedgeThatFailsOrIsRefusedLeavesTheFirstAttemptRunning() {
        asynchronously(rig -> {
            Step slow = returns("first").afterMillis(200);
            Guard.Builder builder = hedged(Hedge.after(ofMillis(50)));
            assertThat(rig.call(rig.build(builder), slow, fails()).result()).isEqualTo("first");
            assertThat(rig.call(rig.build(builder), slow, throwing(new OverloadedException("inner")))
                            .result())
                    .isEqualTo("first");
            Rig.Run noPermit = rig.call(rig.build(builder.bulkhead(Bulkhead.of(1))), slow);
            assertThat(noPermit.result()).isEqualTo("first");
            assertThat(noPermit.invocations).hasValue(1);
            assertThat(rig.call(rig.build(builder.withoutBulkhead().rateLimit(RateLimit.of(1, ofHours(1)))), slow)
                            .result())
                    .isEqualTo("first");
        });
    }

    @Test
    void aFailureStartsTheNextAttemptAtOnceAndWithNoBudgetComesBackAtOnce() {
        throughBothDrivers(rig -> {
            Guard guard = rig.build(hedged(Hedge.after(ofMillis(50))).withoutBreaker());
            while (guard.stats().retryBudget() > 0) {
                assertThat(rig.call(guard, fails().afterMillis(4), succeeds()).tookMillis)
                        .isEqualTo(4);
            }
            Rig.Run run = rig.call(guard, fails().afterMillis(4), succeeds());
            assertThat(run.result()).isInstanceOf(IOException.class);
            assertThat(run.tookMillis).isEqualTo(4);
        });
    }

    @Test
    void workThatIsNotSafeToRepeatIsNotHedged() {
        asynchronously(rig -> {
            Guard.Builder builder = hedged(Hedge.after(ofMillis(50)));
            assertThat(rig.call(
                                    rig.build(builder),
                                    hangs().doing(() -> Attempt.current().doNotRepeat()))
                            .invocations)
                    .hasValue(1);
            assertThat(rig.call(rig.build(builder.idempotent(false)), hangs()).invocations)
                    .hasValue(1);
        });
    }

    @Test
    void aPercentileHedgeLearnsItsDelay() {
        asynchronously(rig -> {
            Guard guard = rig.build(hedged(Hedge.afterPercentile(0.75)));
            for (int millis = 1; millis <= 32; millis++) {
                assertThat(rig.call(guard, succeeds().afterMillis(millis)).invocations)
                        .hasValue(1);
            }
            assertThat(rig.call(guard, hangs(), succeeds()).tookMillis).isEqualTo(24);
        });
    }

    @Test
    void aBlockingCallIsHedgedOnAThreadBulkheadAndItsLoserIsInterrupted() throws Exception {
        Bulkhead bulkhead = Bulkhead.ofThreads(2);
        Guard guard = hedged(Hedge.after(ofMillis(1)))
                .timeout(ofMinutes(1))
                .bulkhead(bulkhead)
                .build();
        CountDownLatch firstIsRunning = new CountDownLatch(1);
        String result = guard.call(() -> {
            if (Attempt.current().number() == 1) {
                firstIsRunning.countDown();
                new CountDownLatch(1).await();
            }
            firstIsRunning.await();
            return "second";
        });
        assertThat(result).isEqualTo("second");
        await().until(() -> bulkhead.inUse() == 0);
    }

    @Test
    @Tag("stress")
    void twoHedgesFinishingAsAThirdStartsGiveOneWinnerAndDiscardTheRest() throws Exception {
        ManualTime time = ManualTime.create();
        Bulkhead bulkhead = Bulkhead.of(3);
        Guard.Builder builder = Guard.builder("search")
                .timeout(ofSeconds(1))
                .bulkhead(bulkhead)
                .hedge(Hedge.after(ofMillis(1)).attempts(3))
                .timeSource(time);
        ExecutorService racers = Executors.newFixedThreadPool(2);
        try {
            int rounds = Boolean.getBoolean("longRun") ? 100_000 : 5_000;
            for (int round = 0; round < rounds; round++) {
                List<Integer> discarded = new CopyOnWriteArrayList<>();
                List<CompletableFuture<Integer>> stages = new CopyOnWriteArrayList<>();
                CompletableFuture<Integer> call = builder.build()
                        .callAsync(
                                Operation.<Integer>builder()
                                        .onDiscard(discarded::add)
                                        .build(),
                                () -> {
                                    CompletableFuture<Integer> stage = stages.size() < 2
                                            ? new CompletableFuture<>()
                                            : CompletableFuture.completedFuture(2);
                                    stages.add(stage);
                                    return stage;
                                });
                time.advance(ofMillis(1));
                Future<?> first = racers.submit(() -> stages.get(0).complete(0));
                Future<?> second = racers.submit(() -> stages.get(1).complete(1));
                for (int spins = round % 200; spins > 0; spins--) {
                    Thread.onSpinWait();
                }
                time.advance(ofMillis(1));
                first.get();
                second.get();

                discarded.add(call.getNow(-1));
                assertThat(discarded.stream().sorted().toList())
                        .isEqualTo(List.of(0, 1, 2).subList(0, stages.size()));
                assertThat(bulkhead.inUse()).isZero();
            }
        } finally {
            racers.shutdown();
        }
    }
}
