package dev.seawall.reactor;

import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.seawall.Attempt;
import dev.seawall.Bulkhead;
import dev.seawall.CallContext;
import dev.seawall.CallTimeoutException;
import dev.seawall.FailedResultException;
import dev.seawall.Guard;
import dev.seawall.Hedge;
import dev.seawall.Operation;
import dev.seawall.Outcome;
import dev.seawall.Registration;
import dev.seawall.test.Chaos;
import java.io.IOException;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.test.publisher.TestPublisher;
import reactor.test.subscriber.TestSubscriber;

class MonoTest extends ReactorFixture {
    private Mono<String> silent() {
        return Mono.<String>never()
                .doOnSubscribe(subscription -> subscriptions.incrementAndGet())
                .doOnCancel(cancellations::incrementAndGet);
    }

    @Test
    void aValueAnEmptyMonoAndAnErrorArriveAsWithoutTheGuard() {
        GuardOperator<String> guarded = GuardOperator.<String>of(builder.build())
                .withOperation(
                        Operation.<String>builder().failWhen(String::isEmpty).build());
        Throwable[] errors = {
            new IOException(),
            new CompletionException(new IOException()),
            new CancellationException(),
            new AssertionError()
        };

        assertThat(Mono.just("a").transform(guarded).block()).isEqualTo("a");
        assertThat(Mono.<String>empty().transform(guarded).blockOptional()).isEmpty();
        for (Throwable error : errors) {
            assertThat(subscribe(Mono.<String>error(error).transform(guarded)).expectTerminalError())
                    .isSameAs(error);
        }
    }

    @Test
    void eachAttemptSubscribesAgainAndEachTimeoutCancels() {
        Guard guard = builder.attemptTimeout(ofSeconds(1)).retry(thrice()).build();
        TestSubscriber<String> subscriber = subscribe(silent().transform(GuardOperator.of(guard)));

        time.advance(ofSeconds(10));

        assertThat(subscriber.expectTerminalError()).isInstanceOf(CallTimeoutException.class);
        assertThat(subscriptions).hasValue(3);
        assertThat(cancellations).hasValue(3);
    }

    @Test
    void theStandardGuardRepeatsOnlyWhatIsDeclaredIdempotent() {
        GuardOperator<String> plain = GuardOperator.of(
                Guard.standard("pay").timeout(ofSeconds(30)).timeSource(time).build());
        Mono<String> failing = Mono.error(() -> new IOException("attempt " + subscriptions.incrementAndGet()));

        subscribe(failing.transform(plain));
        time.advance(ofMinutes(1));
        assertThat(subscriptions).hasValue(1);

        subscribe(failing.transform(
                plain.withOperation(Operation.<String>builder().idempotent(true).build())));
        time.advance(ofMinutes(1));
        assertThat(subscriptions).hasValue(4);
    }

    @Test
    void anEmptyMonoAndAnErrorNeedNoDemand() {
        GuardOperator<Integer> guarded = GuardOperator.of(builder.build());

        assertThat(subscribe(Flux.just(1).concatWith(Mono.<Integer>empty().transform(guarded)), 1)
                        .isTerminatedComplete())
                .isTrue();
        assertThat(subscribe(Mono.<Integer>error(new IOException()).transform(guarded), 0)
                        .isTerminatedError())
                .isTrue();
    }

    @Test
    void aValueWaitsForDemandWithNoPermitAndNoTimeout_andIsDiscardedAtACancel() {
        Mono<String> price =
                Mono.just("a").transform(GuardOperator.of(builder.build())).doOnDiscard(String.class, discarded::add);
        TestSubscriber<String> slow = subscribe(price, 0);
        TestSubscriber<String> leaving = subscribe(price, 0);
        time.advance(ofMinutes(1));
        assertThat(slow.getReceivedOnNext()).isEmpty();

        slow.request(1);
        leaving.cancel();

        assertThat(slow.getReceivedOnNext()).containsExactly("a");
        assertThat(slow.isTerminatedComplete()).isTrue();
        assertThat(discarded).containsExactly("a");
    }

    @Test
    void aCancelFreesThePermitAndBringsNeitherRetryNorFallback() {
        Guard guard = builder.retry(thrice()).build();
        Mono<String> call = silent().transform(GuardOperator.<String>of(guard).withFallback(failure -> silent()));

        for (int i = 0; i < 1000; i++) {
            subscribe(call).cancel();
        }
        time.advance(ofMinutes(1));

        assertThat(subscriptions).hasValue(1000);
        assertThat(cancellations).hasValue(1000);
        assertThat(guard.stats().calls(Outcome.CANCELLED)).isEqualTo(1000);
    }

    @Test
    void aRefusedCallNeverSubscribesAndGetsItsFallback() {
        GuardOperator<String> guarded = GuardOperator.<String>of(builder.build())
                .withFallback(failure -> Mono.just(failure.getClass().getSimpleName()));
        TestSubscriber<String> holder = subscribe(silent().transform(guarded));

        assertThat(silent().transform(guarded).block()).isEqualTo("BulkheadFullException");
        assertThat(subscriptions).hasValue(1);
        holder.cancel();
    }

    @Test
    void theCallersDeadlineAndACancelBothStopAFallback() {
        Mono<String> call = Mono.<String>error(new IOException())
                .transform(GuardOperator.<String>of(builder.build()).withFallback(failure -> silent()))
                .contextWrite(ReactorCallContext.of(CallContext.empty().withTimeout(ofSeconds(3), time)));

        subscribe(call).cancel();
        TestSubscriber<String> patient = subscribe(call);
        time.advance(ofSeconds(3));

        assertThat(patient.expectTerminalError()).isInstanceOf(CallTimeoutException.class);
        assertThat(cancellations).hasValue(2);
    }

    @Test
    void retriedAndLateValuesGoToReactorsDiscardHook() {
        TestPublisher<String> deaf = TestPublisher.createNoncompliant(TestPublisher.Violation.DEFER_CANCELLATION);
        Mono<String> source = Mono.defer(() -> subscriptions.incrementAndGet() < 3 ? Mono.just("busy") : deaf.mono());
        GuardOperator<String> guarded = GuardOperator.<String>of(
                        builder.retry(thrice()).build())
                .withOperation(
                        Operation.<String>builder().failWhen("busy"::equals).build());
        TestSubscriber<String> subscriber =
                subscribe(source.transform(guarded).doOnDiscard(String.class, discarded::add));

        time.advance(ofSeconds(10));
        deaf.next("late");

        assertThat(subscriber.getReceivedOnNext()).isEmpty();
        assertThat(discarded).containsExactly("busy", "busy", "late");
    }

    @Test
    void anOperationsDiscardHookTakesThePlaceOfReactors() {
        Operation<String> operation = Operation.<String>builder()
                .failWhen("busy"::equals)
                .onDiscard(value -> discarded.add("operation"))
                .build();

        String value = Mono.just("busy")
                .transform(GuardOperator.<String>of(builder.build())
                        .withOperation(operation)
                        .withFallback(failure -> Mono.just("instead of " + ((FailedResultException) failure).result())))
                .doOnDiscard(String.class, discarded::add)
                .block();

        assertThat(value).isEqualTo("instead of busy");
        assertThat(discarded).containsExactly("operation");
    }

    @Test
    void aHedgeWinsAndTheLoserIsCancelled() {
        Guard guard = builder.withoutBulkhead().hedge(Hedge.after(ofSeconds(1))).build();
        Mono<String> source = Mono.defer(() -> Attempt.current().number() == 1 ? silent() : Mono.just("second"));
        TestSubscriber<String> subscriber = subscribe(source.transform(GuardOperator.of(guard)));

        time.advance(ofSeconds(1));

        assertThat(subscriber.getReceivedOnNext()).containsExactly("second");
        assertThat(cancellations).hasValue(1);
    }

    @Test
    void aSourceThatBlocksItsSubscriberTimesOutOnTimeAndKeepsItsPermit() {
        CompletableFuture<String> reply = new CompletableFuture<>();
        Mono<String> blocking = Mono.fromCallable(() -> {
            subscriptions.incrementAndGet();
            return reply.join();
        });
        TestSubscriber<String> subscriber = subscribe(
                blocking.transform(GuardOperator.of(builder.build())).subscribeOn(Schedulers.boundedElastic()));
        await().until(() -> subscriptions.get() == 1);

        time.advance(ofSeconds(10));

        assertThat(subscriber.expectTerminalError()).isInstanceOf(CallTimeoutException.class);
        assertThat(bulkhead.inUse()).isOne();
        reply.complete("late");
        await().until(() -> bulkhead.inUse() == 0);
    }

    @Test
    void aThreadBulkheadRunsABlockingSourceAndInterruptsIt() {
        Bulkhead threads = Bulkhead.ofThreads(1);
        Mono<Boolean> blocking = Mono.fromCallable(() -> {
            subscriptions.incrementAndGet();
            return new CountDownLatch(1).await(1, TimeUnit.HOURS);
        });
        TestSubscriber<Boolean> subscriber = subscribe(blocking.onErrorComplete()
                .transform(GuardOperator.of(builder.bulkhead(threads).build())));
        await().until(() -> subscriptions.get() == 1);

        time.advance(ofSeconds(10));

        await().until(() -> subscriber.isTerminated() && threads.inUse() == 0);
        assertThat(subscriber.expectTerminalError()).isInstanceOf(CallTimeoutException.class);
    }

    @Test
    void injectedFaultsReachTheSubscriber() {
        Guard guard = builder.build();
        try (Registration faults = Chaos.seeded(1).result(1, () -> "injected").injectInto(guard)) {
            assertThat(silent().transform(GuardOperator.of(guard)).block()).isEqualTo("injected");
        }
    }
}
