package dev.seawall;

import static dev.seawall.Step.fails;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.seawall.spi.CallAdapter;
import dev.seawall.spi.CallTrait;
import dev.seawall.test.ManualTime;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** Only a declaration makes work safe to repeat, and safe work is repeated wherever it stands. */
class WhatIsRepeatedTest {
    private static final Operation<String> GET = Operation.of(new CallAdapter<>(CallTrait.REPEATABLE) {});

    private final ManualTime time = ManualTime.autoAdvancing();
    private final AtomicInteger requests = new AtomicInteger();
    private final AtomicInteger outerRuns = new AtomicInteger();

    private static Guard.Builder standard() {
        return Guard.standard("pricing").timeout(ofSeconds(2));
    }

    private String failTwice() throws IOException {
        if (requests.incrementAndGet() < 3) {
            throw new IOException("503");
        }
        return "answer";
    }

    private String withFallback(Guard guard, Work<String, Exception> request) throws Exception {
        return guard.call(
                () -> {
                    outerRuns.incrementAndGet();
                    return guard.call(GET, request);
                },
                failure -> "plan B");
    }

    @Test
    void tuningAStandardGuardDeclaresNothing() {
        Rig.throughBothDrivers(rig -> {
            Guard retry = rig.build(standard().retry(Retry.attempts(2)));
            Guard hedge = rig.build(standard().hedge(Hedge.after(ofMillis(50))));
            Guard again = rig.build(retry.toBuilder().withoutRetry().retry(Retry.attempts(3)));
            for (Guard guard : new Guard[] {retry, hedge, again}) {
                assertThat(rig.call(guard, fails()).invocations).hasValue(1);
                assertThat(guard.stats().recentFailures())
                        .singleElement()
                        .asString()
                        .contains("not declared idempotent");
            }
            Guard declared = rig.build(standard().retry(Retry.attempts(2)).idempotent(true));
            assertThat(rig.call(declared, fails()).invocations).hasValue(2);
        });
    }

    @Test
    void aSafeCallRetriesInsideOneThatMayNot() throws Exception {
        Guard guard = standard().timeSource(time).build();
        assertThat(withFallback(guard, this::failTwice)).isEqualTo("answer");
        assertThat(requests).hasValue(3);
        assertThat(outerRuns).hasValue(1);
    }

    @Test
    void insideOneThatMayItIsLeftToThatOne() throws Exception {
        Guard guard = standard().idempotent(true).timeSource(time).build();
        assertThat(withFallback(guard, this::failTwice)).isEqualTo("answer");
        assertThat(requests).hasValue(3);
        assertThat(outerRuns).hasValue(3);
    }

    @Test
    void itAlsoRetriesOnceUnsafeWorkHasStoppedTheOuterCallFromRetrying() throws Exception {
        Guard guard = standard().idempotent(true).timeSource(time).build();
        String result = guard.call(() -> {
            outerRuns.incrementAndGet();
            Attempt.current().doNotRepeat();
            return guard.call(GET, this::failTwice);
        });
        assertThat(result).isEqualTo("answer");
        assertThat(outerRuns).hasValue(1);
    }

    @Test
    void eachOfItsAttemptsHasTheAttemptTimeout_andAllHaveTheTimeout() throws Exception {
        Guard guard = standard().attemptTimeout(ofMillis(200)).timeSource(time).build();
        String result = withFallback(guard, () -> {
            if (requests.incrementAndGet() < 3) {
                time.sleep(ofHours(1));
            }
            return "answer";
        });
        assertThat(result).isEqualTo("answer");

        long before = time.nanoTime();
        assertThatThrownBy(() -> guard.run(() -> {
                    guard.call(GET, () -> "quick");
                    time.sleep(ofHours(1));
                }))
                .isInstanceOf(CallTimeoutException.class);
        assertThat(time.nanoTime() - before).isEqualTo(ofSeconds(2).toNanos());
    }

    @Test
    void itsRetriesObeyTheRateLimit() throws Exception {
        Guard guard = standard()
                .rateLimit(RateLimit.of(2, ofHours(1)))
                .timeSource(time)
                .build();
        assertThat(withFallback(guard, this::failTwice)).isEqualTo("plan B");
        assertThat(requests).hasValue(2);
    }

    @Test
    void theLogTellsOfItsRetries() throws Exception {
        Guard guard = standard().retry(Retry.attempts(2)).timeSource(time).build();
        assertThat(withFallback(guard, this::failTwice)).isEqualTo("plan B");
        assertThat(guard.stats().recentFailures()).singleElement().asString().contains("after 2 attempts");
    }
}
