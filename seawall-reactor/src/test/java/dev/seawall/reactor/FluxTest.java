package dev.seawall.reactor;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.seawall.CallTimeoutException;
import dev.seawall.CircuitBreaker;
import dev.seawall.Guard;
import dev.seawall.Operation;
import dev.seawall.Outcome;
import dev.seawall.Registration;
import dev.seawall.test.Chaos;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.test.publisher.TestPublisher;
import reactor.test.subscriber.TestSubscriber;

class FluxTest extends ReactorFixture {
    private final TestPublisher<String> source = TestPublisher.create();
    private final CircuitBreaker breaker =
            CircuitBreaker.builder().minimumCalls(1).build();

    @Test
    void theSourceIsAskedForNoMoreThanTheSubscriberWants() {
        AtomicLong asked = new AtomicLong();
        Flux<Integer> numbers = Flux.range(1, 10).doOnRequest(asked::addAndGet);
        TestSubscriber<Integer> subscriber = subscribe(numbers.transform(GuardOperator.of(builder.build())), 1);
        assertThat(asked).hasValue(1);

        subscriber.request(3);
        assertThat(subscriber.getReceivedOnNext()).containsExactly(1, 2, 3, 4);
        assertThat(asked).hasValue(4);
        assertThat(bulkhead.inUse()).isOne();

        subscriber.request(6);
        assertThat(subscriber.isTerminatedComplete()).isTrue();
    }

    @Test
    void itIsRetriedUntilItHasEmittedAndThenGetsNeitherRetryNorFallback() {
        IOException broken = new IOException();
        Flux<String> flaky =
                Flux.defer(() -> (subscriptions.incrementAndGet() == 1 ? Flux.<String>empty() : Flux.just("a", "b"))
                        .concatWith(Mono.error(broken)));
        Guard guard = builder.retry(thrice()).build();
        TestSubscriber<String> subscriber = subscribe(
                flaky.transform(GuardOperator.<String>of(guard).withFallback(failure -> Flux.just("plan B"))));

        time.advance(ofSeconds(1));

        assertThat(subscriber.getReceivedOnNext()).containsExactly("a", "b");
        assertThat(subscriber.expectTerminalError()).isSameAs(broken);
        assertThat(subscriptions).hasValue(2);
        assertThat(guard.stats().calls(Outcome.FAILURE)).isOne();
    }

    @Test
    void aFallbackStreamsByDemandAndHoldsNoPermit() {
        GuardOperator<Integer> guarded =
                GuardOperator.<Integer>of(builder.build()).withFallback(failure -> Flux.range(1, 3));
        TestSubscriber<Integer> subscriber =
                subscribe(Flux.<Integer>error(new IOException()).transform(guarded), 2);

        assertThat(subscriber.getReceivedOnNext()).containsExactly(1, 2);
        assertThat(bulkhead.inUse()).isZero();
        subscriber.request(1);
        assertThat(subscriber.isTerminatedComplete()).isTrue();
    }

    @Test
    void theTimeoutCoversTheWholeStreamAndCountsAgainstTheBreaker() {
        TestSubscriber<String> subscriber = subscribe(source.flux()
                .transform(GuardOperator.of(builder.breaker(breaker).build())));
        source.next("a");
        time.advance(ofSeconds(9));
        source.next("b");

        time.advance(ofSeconds(1));

        source.assertCancelled();
        assertThat(subscriber.expectTerminalError()).hasMessage("'prices' passed its timeout of 10 s");
        assertThat(breaker.state()).isEqualTo(CircuitBreaker.State.OPEN);
    }

    @Test
    void aSubscriberThatStopsAskingLosesItsPermitButOpensNoBreaker() {
        TestSubscriber<Integer> subscriber = subscribe(
                Flux.range(1, 10)
                        .transform(GuardOperator.of(builder.breaker(breaker).build())),
                2);

        time.advance(ofSeconds(10));

        assertThat(subscriber.expectTerminalError()).isInstanceOf(CallTimeoutException.class);
        assertThat(breaker.state()).isEqualTo(CircuitBreaker.State.CLOSED);
    }

    @Test
    void withAnIdleTimeoutItAndTheCallsInsideItOutliveTheGuardsTimeout() {
        Guard inner =
                Guard.builder("inner").timeout(ofSeconds(1)).timeSource(time).build();
        TestSubscriber<String> subscriber = subscribe(source.flux()
                .concatMap(element -> Mono.just(element).transform(GuardOperator.of(inner)))
                .transform(GuardOperator.<String>of(builder.build()).withStreamIdleTimeout(ofSeconds(30))));

        for (int i = 0; i < 5; i++) {
            source.next("tick");
            time.advance(ofSeconds(29));
        }
        assertThat(subscriber.getReceivedOnNext()).hasSize(5);
        assertThat(bulkhead.inUse()).isOne();

        time.advance(ofSeconds(1));
        assertThat(subscriber.expectTerminalError()).hasMessage("'prices' passed its stream idle timeout of 30 s");
        source.assertCancelled();
    }

    @Test
    void thePermitIsFreeBeforeTheNextStreamSubscribes() {
        GuardOperator<Integer> guarded = GuardOperator.of(builder.build());
        Flux<Integer> ends = Flux.just(1, 2).transform(guarded);
        Flux<Integer> isCut = Flux.range(3, 100).transform(guarded).take(2, false);

        assertThat(Flux.concat(ends, isCut, Flux.<Integer>empty().transform(guarded), ends)
                        .collectList()
                        .block())
                .containsExactly(1, 2, 3, 4, 1, 2);
    }

    @Test
    void aSourceThatEmitsInALoopOfItsOwnIsStillStreamed() {
        AtomicInteger emitted = new AtomicInteger();
        Flux<Integer> loop = Flux.create(sink -> {
            while (!sink.isCancelled() && emitted.get() < 1000) {
                sink.next(emitted.incrementAndGet());
            }
        });

        assertThat(loop.transform(GuardOperator.of(builder.build()))
                        .take(3, false)
                        .collectList()
                        .block())
                .containsExactly(1, 2, 3);
        assertThat(emitted).hasValue(3);
    }

    @Test
    void anElementThatComesAfterACancelIsDiscarded() {
        TestPublisher<String> deaf = TestPublisher.createNoncompliant(TestPublisher.Violation.DEFER_CANCELLATION);
        TestSubscriber<String> subscriber = subscribe(
                deaf.flux().transform(GuardOperator.of(builder.build())).doOnDiscard(String.class, discarded::add));
        deaf.next("a");

        subscriber.cancel();
        deaf.next("late");

        assertThat(subscriber.getReceivedOnNext()).containsExactly("a");
        assertThat(discarded).containsExactly("late");
    }

    @Test
    void aSubscriberThatNeverAsksLosesItsPermitAndItsFirstElementButOpensNoBreaker() {
        TestSubscriber<Integer> subscriber = subscribe(
                Flux.range(1, 10)
                        .transform(GuardOperator.of(builder.breaker(breaker).build()))
                        .doOnDiscard(Integer.class, discarded::add),
                0);

        time.advance(ofSeconds(10));

        assertThat(subscriber.expectTerminalError()).isInstanceOf(CallTimeoutException.class);
        assertThat(discarded).containsExactly(1);
        assertThat(breaker.state()).isEqualTo(CircuitBreaker.State.CLOSED);
    }

    @Test
    void aRetriedFluxStartsUnderInjectedFaultsToo() {
        Guard guard = builder.retry(thrice()).build();
        Flux<Integer> flaky = Flux.defer(
                () -> subscriptions.incrementAndGet() == 1 ? Flux.error(new IOException()) : Flux.range(1, 3));
        try (Registration faults = Chaos.seeded(1).latency(1, ofSeconds(1)).injectInto(guard)) {
            TestSubscriber<Integer> subscriber = subscribe(flaky.transform(GuardOperator.of(guard)));

            time.advance(ofSeconds(5));

            assertThat(subscriber.getReceivedOnNext()).containsExactly(1, 2, 3);
        }
    }

    @Test
    void aFluxWhoseFirstElementIsAFailureGetsItsFallbackHoweverMuchFollows() {
        GuardOperator<Integer> guarded = GuardOperator.<Integer>of(builder.build())
                .withOperation(Operation.<Integer>builder()
                        .failWhen(first -> first == 1)
                        .build())
                .withFallback(failure -> source.flux().map(String::length));
        TestSubscriber<Integer> subscriber = subscribe(Flux.range(1, 1000).transform(guarded));

        source.emit("plan B");

        assertThat(subscriber.getReceivedOnNext()).containsExactly(6);
    }

    @Test
    void withNoTimeoutASubscriberThatStopsAskingLosesItsPermitButNotItsStream() {
        TestSubscriber<Integer> subscriber = subscribe(
                Flux.range(1, 3)
                        .transform(GuardOperator.of(builder.withoutTimeout().build())),
                0);
        assertThat(bulkhead.inUse()).isOne();

        time.advance(ofSeconds(60));

        assertThat(bulkhead.inUse()).isZero();
        subscriber.request(3);
        assertThat(subscriber.getReceivedOnNext()).containsExactly(1, 2, 3);
        assertThat(subscriber.isTerminatedComplete()).isTrue();
    }
}
