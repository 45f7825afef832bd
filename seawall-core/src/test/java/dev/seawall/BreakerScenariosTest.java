package dev.seawall;

import static dev.seawall.CircuitBreaker.State.CLOSED;
import static dev.seawall.CircuitBreaker.State.HALF_OPEN;
import static dev.seawall.CircuitBreaker.State.OPEN;
import static dev.seawall.Rig.throughBothDrivers;
import static dev.seawall.Step.fails;
import static dev.seawall.Step.hangs;
import static dev.seawall.Step.succeeds;
import static dev.seawall.Step.throwing;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.seawall.test.ManualTime;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class BreakerScenariosTest {
    private static CircuitBreaker.Builder halfOfFour() {
        return CircuitBreaker.builder()
                .failureRatio(0.5)
                .minimumCalls(4)
                .window(ofSeconds(10))
                .breakFor(ofSeconds(30));
    }

    private static Guard.Builder guarded(CircuitBreaker breaker) {
        return Guard.builder("pricing")
                .timeout(ofMillis(200))
                .bulkhead(Bulkhead.of(20))
                .breaker(breaker)
                .ignore(IllegalArgumentException.class);
    }

    private static void openAndWaitOutTheBreak(Rig rig, Guard guard) {
        for (int i = 0; i < 4; i++) {
            rig.call(guard, fails());
        }
        assertThat(guard.breaker().orElseThrow().state()).isEqualTo(OPEN);
        rig.advanceMillis(30_000);
    }

    @Test
    void aHangingDependencyCostsFourTimeoutsThenNothingUntilATrialClosesTheBreaker() {
        throughBothDrivers(rig -> {
            CircuitBreaker breaker = halfOfFour().build();
            Guard guard = rig.build(guarded(breaker));
            for (int call = 1; call <= 6; call++) {
                Rig.Run run =
                        rig.plan(guard, hangs()).orElse("no price").start().finish();
                assertThat(run.result()).isEqualTo("no price");
                assertThat(run.tookMillis).isEqualTo(call <= 4 ? 200 : 0);
                assertThat(run.invocations).hasValue(call <= 4 ? 1 : 0);
                assertThat(run.fellBackFrom)
                        .isInstanceOf(call <= 4 ? CallTimeoutException.class : CircuitOpenException.class);
            }
            rig.advanceMillis(29_999);
            assertThat(rig.call(guard, succeeds()).result()).isInstanceOf(CircuitOpenException.class);
            rig.advanceMillis(1);
            assertThat(rig.call(guard, succeeds()).result()).isEqualTo("ok");
            assertThat(breaker.state()).isEqualTo(CLOSED);
            assertThat(guard.stats().calls(Outcome.TIMEOUT)).isEqualTo(4);
            assertThat(guard.stats().calls(Outcome.REJECTED)).isEqualTo(3);
            assertThat(guard.stats().fallbacks()).isEqualTo(6);
        });
    }

    @Test
    @Tag("stress")
    void manyAnswersOpenNothingAndGetNoRetryOrFallback() {
        throughBothDrivers(rig -> {
            CircuitBreaker breaker = halfOfFour().build();
            Guard guard = rig.build(guarded(breaker).retry(Retry.attempts(3)));
            Exception answer = new IllegalArgumentException("400");
            for (int i = 0; i < Rig.MANY_CALLS; i++) {
                Rig.Run run =
                        rig.plan(guard, throwing(answer)).orElse("no price").start();
                assertThat(run.result()).isSameAs(answer);
                assertThat(run.invocations).hasValue(1);
            }
            assertThat(breaker.state()).isEqualTo(CLOSED);
            assertThat(guard.stats().calls(Outcome.IGNORED)).isEqualTo(Rig.MANY_CALLS);
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"ignored", "error", "cancelled", "refused further in"})
    void aTrialThatSaysNothingLeavesTheNextCallAsTheTrial(String how) {
        throughBothDrivers(rig -> {
            CircuitBreaker breaker = halfOfFour().build();
            Guard guard = rig.build(guarded(breaker));
            openAndWaitOutTheBreak(rig, guard);
            switch (how) {
                case "ignored" -> rig.call(guard, throwing(new IllegalArgumentException()));
                case "error" -> rig.call(guard, throwing(new StackOverflowError()));
                case "cancelled" -> rig.start(guard, hangs()).cancel();
                default -> rig.call(guard, throwing(new IOException(new BulkheadFullException("inner"))));
            }
            assertThat(breaker.state()).isEqualTo(HALF_OPEN);
            assertThat(rig.call(guard, succeeds()).result()).isEqualTo("ok");
            assertThat(breaker.state()).isEqualTo(CLOSED);
        });
    }

    @Test
    void aTrialThatHangsIsFollowedByAnotherInBoundedTime() {
        throughBothDrivers(rig -> {
            CircuitBreaker breaker = halfOfFour().build();
            Guard guard = rig.build(guarded(breaker));
            openAndWaitOutTheBreak(rig, guard);
            rig.start(guard, hangs());
            assertThat(rig.call(guard, succeeds()).result()).isInstanceOf(CircuitOpenException.class);
            rig.advanceMillis(200 + 30_000);
            assertThat(rig.call(guard, succeeds()).result()).isEqualTo("ok");
            assertThat(breaker.state()).isEqualTo(CLOSED);
        });
    }

    @Test
    void theLateResultOfAHungTrialChangesNothing() {
        ManualTime time = ManualTime.create();
        CircuitBreaker breaker = halfOfFour().minimumCalls(1).build();
        Guard guard = guarded(breaker).timeSource(time).build();
        guard.callAsync(() -> CompletableFuture.failedFuture(new IOException()));
        time.advance(ofSeconds(30));
        CompletableFuture<String> trial = new CompletableFuture<>();
        guard.callAsync(() -> trial);
        time.advance(ofSeconds(1));
        trial.complete("late");
        assertThat(breaker.state()).isEqualTo(OPEN);
    }

    @Test
    void resultsCountOnlyTowardTheStateThatAdmittedThem() {
        throughBothDrivers(rig -> {
            CircuitBreaker breaker = halfOfFour().build();
            List<String> changes = new CopyOnWriteArrayList<>();
            breaker.onStateChange(state -> changes.add(rig.millis() + " " + state));
            Guard guard = rig.build(guarded(breaker).timeout(ofMinutes(5)));
            for (int i = 0; i < 20; i++) {
                rig.start(
                        guard,
                        i < 4
                                ? fails().afterMillis(10)
                                : i < 12
                                        ? fails().afterMillis(20_000)
                                        : succeeds().afterMillis(31_000));
            }
            rig.advanceMillis(30_010);
            rig.call(guard, fails().afterMillis(5_000));
            assertThat(changes).containsExactly("10 OPEN", "30010 HALF_OPEN", "35010 OPEN");
        });
    }

    @Test
    void severalTrialsMustAllPass() {
        throughBothDrivers(rig -> {
            CircuitBreaker breaker = halfOfFour().trials(2).build();
            Guard guard = rig.build(guarded(breaker));
            openAndWaitOutTheBreak(rig, guard);
            rig.start(guard, succeeds().afterMillis(10));
            rig.start(guard, succeeds().afterMillis(20));
            assertThat(rig.call(guard, succeeds()).result()).isInstanceOf(CircuitOpenException.class);
            rig.advanceMillis(10);
            assertThat(breaker.state()).isEqualTo(HALF_OPEN);
            assertThat(rig.call(guard, succeeds()).result()).isInstanceOf(CircuitOpenException.class);
            rig.advanceMillis(10);
            assertThat(breaker.state()).isEqualTo(CLOSED);
        });
    }

    @ParameterizedTest
    @CsvSource({"99, CLOSED", "100, OPEN"})
    void anImpatientCallerCannotOpenTheBreaker(long deadlineMillis, CircuitBreaker.State expected) {
        throughBothDrivers(rig -> {
            CircuitBreaker breaker = halfOfFour().build();
            Guard guard = rig.build(guarded(breaker));
            for (int i = 0; i < 4; i++) {
                rig.plan(guard, hangs()).withinMillis(deadlineMillis).start().finish();
            }
            assertThat(breaker.state()).isEqualTo(expected);
            assertThat(guard.stats().outOfDeadline()).isEqualTo(4);
        });
    }

    @ParameterizedTest
    @CsvSource({"41, CLOSED", "40, OPEN"})
    void aShortGuardAroundItCannotKeepTheBreakerShut(long spentMillis, CircuitBreaker.State expected) {
        ManualTime time = ManualTime.autoAdvancing();
        CircuitBreaker breaker = halfOfFour().build();
        Guard guard = guarded(breaker).timeSource(time).build();
        Guard page =
                Guard.builder("page").timeout(ofMillis(80)).timeSource(time).build();

        for (int i = 0; i < 4; i++) {
            assertThatThrownBy(() -> page.run(() -> {
                        time.sleep(ofMillis(spentMillis));
                        guard.run(() -> time.sleep(ofDays(1)));
                    }))
                    .isInstanceOf(CallTimeoutException.class);
        }

        assertThat(breaker.state()).isEqualTo(expected);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aCallThatTheBreakerWillRefuseNeitherWaitsForATurnNorSpendsOne(boolean duringATrial) {
        throughBothDrivers(rig -> {
            CircuitBreaker breaker = halfOfFour().minimumCalls(1).build();
            Guard guard = rig.build(guarded(breaker)
                    .timeout(ofMinutes(5))
                    .rateLimit(RateLimit.of(3, ofMinutes(4)).withMaxWait(ofMinutes(4))));
            rig.call(guard, fails());
            if (duringATrial) {
                rig.advanceMillis(30_000);
                rig.start(guard, succeeds().afterMillis(10));
            }

            for (int i = 0; i < 5; i++) {
                assertThat(rig.start(guard, succeeds()).result()).isInstanceOf(CircuitOpenException.class);
            }

            rig.advanceMillis(30_000);
            assertThat(rig.start(guard, succeeds()).result()).isEqualTo("ok");
        });
    }

    @Test
    void aCallThatTheBreakerWillRefuseDoesNotQueueForAPermit() {
        throughBothDrivers(rig -> {
            CircuitBreaker breaker = halfOfFour().build();
            Guard guard = rig.build(guarded(breaker).bulkhead(Bulkhead.of(1).withQueue(5, ofSeconds(1))));
            rig.start(guard, hangs());
            breaker.forceOpen();

            assertThat(rig.start(guard, succeeds()).result()).isInstanceOf(CircuitOpenException.class);
        });
    }

    @ParameterizedTest
    @CsvSource({"49, CLOSED", "50, OPEN"})
    void slowSuccessesCountAsFailuresAndStillAnswer(long millis, CircuitBreaker.State expected) {
        throughBothDrivers(rig -> {
            CircuitBreaker breaker = halfOfFour().slowCall(ofMillis(50)).build();
            Guard guard = rig.build(guarded(breaker));
            for (int i = 0; i < 4; i++) {
                assertThat(rig.call(guard, succeeds().afterMillis(millis)).result())
                        .isEqualTo("ok");
            }
            assertThat(breaker.state()).isEqualTo(expected);
        });
    }

    @Test
    void successesDiluteFailuresUntilTheyLeaveTheWindow() {
        throughBothDrivers(rig -> {
            CircuitBreaker breaker = halfOfFour().build();
            Guard guard = rig.build(guarded(breaker));
            IntStream.range(0, 5).forEach(i -> rig.call(guard, succeeds()));
            rig.advanceMillis(9_000);
            IntStream.range(0, 4).forEach(i -> rig.call(guard, fails()));
            assertThat(breaker.state()).isEqualTo(CLOSED);
            rig.advanceMillis(1_000);
            rig.call(guard, succeeds());
            rig.call(guard, succeeds());
            rig.call(guard, fails());
            assertThat(breaker.state()).isEqualTo(OPEN);
        });
    }

    @Test
    void aForcedBreakerStaysOpenForEveryGuardThatSharesItUntilReset() {
        throughBothDrivers(rig -> {
            CircuitBreaker breaker = halfOfFour().build();
            List<CircuitBreaker.State> changes = new ArrayList<>();
            Registration listening = breaker.onStateChange(changes::add);
            Guard first = rig.build(guarded(breaker));
            Guard second = rig.build(guarded(breaker));
            breaker.forceOpen();
            assertThat(changes).containsExactly(OPEN);
            rig.time.advance(ofDays(100));
            assertThat(breaker.isForcedOpen()).isTrue();
            assertThat(rig.call(first, succeeds()).result()).isInstanceOf(CircuitOpenException.class);
            assertThat(rig.call(second, succeeds()).result()).isInstanceOf(CircuitOpenException.class);
            breaker.reset();
            assertThat(breaker.isForcedOpen()).isFalse();
            assertThat(rig.call(second, succeeds()).result()).isEqualTo("ok");
            listening.close();
            breaker.forceOpen();
            assertThat(changes).containsExactly(OPEN, CLOSED);
        });
    }

    @Test
    void onlyANumberToCountByMakesABreakerLeaveTheStandardRule() {
        assertThat(Stream.of(
                        CircuitBreaker.builder(),
                        CircuitBreaker.builder()
                                .trials(2)
                                .breakFor(ofSeconds(9))
                                .watchOnly()))
                .allMatch(breaker -> breaker.build().toString().contains("only fails"));
        assertThat(Stream.of(
                        CircuitBreaker.builder().failureRatio(0.5),
                        CircuitBreaker.builder().window(ofSeconds(10)),
                        CircuitBreaker.builder().lastCalls(10),
                        CircuitBreaker.builder().minimumCalls(10),
                        CircuitBreaker.builder().slowCall(ofSeconds(1))))
                .allMatch(
                        breaker -> breaker.build().toString().startsWith("opens for 5 s at 50% of at least 10 calls"));
    }
}
