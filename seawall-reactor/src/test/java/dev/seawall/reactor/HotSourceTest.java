package dev.seawall.reactor;

import static java.time.Duration.ZERO;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import dev.seawall.Guard;
import dev.seawall.Retry;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.FluxSink;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;
import reactor.test.subscriber.TestSubscriber;

/** A source that drops what it has not been asked for loses no more behind a guard than behind Reactor's own operators. */
class HotSourceTest {
    private static final int ELEMENTS = 1000;
    private static final int STREAMS = 300;

    private final Guard.Builder builder =
            Guard.builder("ticks").timeout(ofMinutes(1)).idempotent(true);

    private static Flux<Integer> burst() {
        return Flux.create(
                sink -> {
                    for (int i = 0; i < ELEMENTS; i++) {
                        sink.next(i);
                    }
                    sink.complete();
                },
                FluxSink.OverflowStrategy.DROP);
    }

    @ParameterizedTest
    @CsvSource({"retry, false", "retry, true", "fallback, false", "fallback, true", "bare, false", "bare, true"})
    void aSecondSubscriptionLosesNothing(String recovery, boolean requestsElsewhere) {
        Flux<Integer> hot = requestsElsewhere
                ? Flux.<Integer>create(
                                sink -> sink.onRequest(new EmitsOnce(sink)::start), FluxSink.OverflowStrategy.DROP)
                        .subscribeOn(Schedulers.single())
                : burst();
        Guard retrying = builder.retry(Retry.attempts(2).backoff(ZERO, ZERO).withoutBudget())
                .build();
        Guard once = builder.withoutRetry().build();
        UnaryOperator<Flux<Integer>> recovering = flaky -> switch (recovery) {
            case "retry" -> flaky.transform(GuardOperator.of(retrying));
            case "fallback" -> flaky.transform(GuardOperator.<Integer>of(once).withFallback(failure -> hot));
            default -> flaky.retry(1);
        };

        for (int stream = 0; stream < STREAMS; stream++) {
            AtomicBoolean failed = new AtomicBoolean();
            Flux<Integer> flaky = Flux.defer(() -> failed.getAndSet(true) ? hot : Flux.error(new IOException()));
            assertThat(recovering.apply(flaky).count().block(ofMinutes(1))).isEqualTo(ELEMENTS);
        }
    }

    /** Emits from a thread of its own as soon as there is any demand. */
    private static final class EmitsOnce {
        private final AtomicBoolean started = new AtomicBoolean();
        private final FluxSink<Integer> sink;

        EmitsOnce(FluxSink<Integer> sink) {
            this.sink = sink;
        }

        void start(long unused) {
            if (!started.getAndSet(true)) {
                Schedulers.parallel().schedule(() -> burst().subscribe(sink::next, sink::error, sink::complete));
            }
        }
    }

    @Test
    void aFallbackHasSubscribedByTheTimeThatTheFailureHasBeenSignalled() {
        Sinks.Many<Integer> primary = Sinks.many().multicast().directBestEffort();
        Sinks.Many<Integer> standby = Sinks.many().multicast().directBestEffort();
        TestSubscriber<Integer> subscriber = TestSubscriber.create();
        primary.asFlux()
                .transform(GuardOperator.<Integer>of(builder.build()).withFallback(failure -> standby.asFlux()))
                .subscribe(subscriber);

        primary.emitError(new IOException(), Sinks.EmitFailureHandler.FAIL_FAST);
        standby.emitNext(1, Sinks.EmitFailureHandler.FAIL_FAST);
        standby.emitComplete(Sinks.EmitFailureHandler.FAIL_FAST);

        assertThat(subscriber.getReceivedOnNext()).containsExactly(1);
    }
}
