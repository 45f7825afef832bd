package dev.seawall;

import static dev.seawall.Rig.throughBothDrivers;
import static dev.seawall.Step.fails;
import static dev.seawall.Step.succeeds;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.seawall.internal.Nanos;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RateLimitScenariosTest {
    private static Guard.Builder limited(RateLimit limit) {
        return Guard.builder("partner")
                .timeout(ofMinutes(1))
                .bulkhead(Bulkhead.of(20))
                .rateLimit(limit);
    }

    @Test
    void afterAnyIdleTimeTheLimitIsExactlyFull() {
        RateLimit limit = RateLimit.of(1_000_000, ofSeconds(1));
        for (Duration idleUntil : List.of(Duration.ZERO, ofHours(12), ofDays(3650))) {
            int granted = 0;
            while (granted <= 1_000_000 && limit.window.reserve(idleUntil.toNanos(), Nanos.NEVER, 1) != Nanos.NEVER) {
                granted++;
            }
            assertThat(granted).isEqualTo(1_000_000);
        }
    }

    @Test
    void nineCallersAtOnceWaitSoThatNoPeriodGetsAFourth() {
        throughBothDrivers(rig -> {
            Guard guard = rig.build(limited(RateLimit.of(3, ofSeconds(10)).withMaxWait(ofMinutes(1))));
            List<Rig.Run> runs = IntStream.range(0, 9)
                    .mapToObj(i -> rig.start(guard, succeeds()))
                    .toList();
            assertThat(runs)
                    .extracting(run -> run.finish().attemptsStartedAt.get(0) / 1000.0)
                    .containsExactly(0.0, 0.0, 0.0, 10.0, 10.0, 10.0, 20.0, 20.0, 20.0);
        });
    }

    @Test
    void aTurnPastTheDeadlineOrTheMaximumWaitIsRefusedAtOnceAndCostsNothing() {
        throughBothDrivers(rig -> {
            Guard guard = rig.build(limited(RateLimit.of(1, ofSeconds(10)).withMaxWait(ofSeconds(15))));
            rig.call(guard, succeeds());
            assertThat(rig.plan(guard, succeeds()).withinMillis(10_000).start().result())
                    .isInstanceOf(RateLimitedException.class);
            Rig.Run waiting = rig.start(guard, succeeds());
            assertThat(rig.start(guard, succeeds()).result()).isInstanceOf(RateLimitedException.class);
            assertThat(waiting.finish().tookMillis).isEqualTo(10_000);
        });
    }

    @Test
    void retriesCountAgainstTheLimitAndARefusedOneShowsTheRealFailure() {
        throughBothDrivers(rig -> {
            Guard guard = rig.build(limited(RateLimit.of(2, ofSeconds(10))).retry(Retry.attempts(5)));
            Rig.Run run = rig.call(guard, fails());
            assertThat(run.invocations).hasValue(2);
            assertThat(run.result()).isInstanceOf(IOException.class);
        });
    }

    @Test
    void aCallerThatGivesUpWhileWaitingNeverStarts() {
        throughBothDrivers(rig -> {
            Guard guard = rig.build(limited(RateLimit.of(1, ofSeconds(10)).withMaxWait(ofSeconds(15))));
            rig.call(guard, succeeds());
            Rig.Run run = rig.start(guard, succeeds()).cancel();
            rig.advanceMillis(60_000);
            assertThat(run.result()).isInstanceOf(CancellationException.class);
            assertThat(run.invocations).hasValue(0);
        });
    }

    @Test
    void reconfiguringRemembersWhatWasGranted() {
        throughBothDrivers(rig -> {
            Guard guard = rig.build(limited(RateLimit.of(1, ofSeconds(10))));
            rig.call(guard, succeeds());
            guard.reconfigure(limited(RateLimit.of(2, ofSeconds(10))));
            assertThat(rig.call(guard, succeeds()).result()).isEqualTo("ok");
            assertThat(rig.call(guard, succeeds()).result()).isInstanceOf(RateLimitedException.class);
        });
    }
}
