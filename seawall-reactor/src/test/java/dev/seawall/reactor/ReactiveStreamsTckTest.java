package dev.seawall.reactor;

import static java.time.Duration.ZERO;
import static java.time.Duration.ofMinutes;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import dev.seawall.Guard;
import dev.seawall.Retry;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Comparator;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.LongFunction;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.reactivestreams.Publisher;
import org.reactivestreams.tck.PublisherVerification;
import org.reactivestreams.tck.TestEnvironment;
import org.testng.SkipException;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The Reactive Streams TCK, for each way in which a guarded publisher gets its elements. It is written for TestNG, so its methods are called from here. */
class ReactiveStreamsTckTest {
    private static final long SIGNAL_DUE_MILLIS = 20_000;
    private static final long NO_SIGNAL_MILLIS = 20;

    private static Guard.Builder guard() {
        return Guard.builder("tck").timeout(ofMinutes(2)).idempotent(true);
    }

    private static Flux<Long> numbers(long count) {
        return Flux.fromIterable(() -> LongStream.range(0, count).iterator());
    }

    @TestFactory
    Stream<DynamicTest> aFlux() {
        GuardOperator<Long> guarded = GuardOperator.of(guard().build());
        return verify(
                count -> numbers(count).transform(guarded),
                Flux.<Long>error(new IOException()).transform(guarded),
                Long.MAX_VALUE - 1);
    }

    @TestFactory
    Stream<DynamicTest> aMono() {
        GuardOperator<Long> guarded = GuardOperator.of(guard().build());
        return verify(
                count -> (count == 0 ? Mono.<Long>empty() : Mono.just(0L)).transform(guarded),
                Mono.<Long>error(new IOException()).transform(guarded),
                1);
    }

    @TestFactory
    Stream<DynamicTest> aRetriedFlux() {
        GuardOperator<Long> guarded = GuardOperator.of(
                guard().retry(Retry.attempts(2).backoff(ZERO, ZERO).withoutBudget())
                        .build());
        return verify(
                count -> Flux.defer(() -> {
                    AtomicBoolean failed = new AtomicBoolean();
                    return Flux.defer(() -> failed.getAndSet(true) ? numbers(count) : Flux.error(new IOException()))
                            .transform(guarded);
                }),
                Flux.<Long>error(new IOException()).transform(guarded),
                Long.MAX_VALUE - 1);
    }

    @TestFactory
    Stream<DynamicTest> aFallback() {
        GuardOperator<Long> guarded = GuardOperator.of(guard().build());
        Flux<Long> failing = Flux.error(new IOException());
        return verify(
                count -> failing.transform(guarded.withFallback(failure -> numbers(count))),
                failing.transform(guarded.withFallback(Flux::error)),
                Long.MAX_VALUE - 1);
    }

    private static Stream<DynamicTest> verify(
            LongFunction<Publisher<Long>> publisher, Publisher<Long> failed, long mostElements) {
        return Stream.of(PublisherVerification.class.getMethods())
                .filter(method -> method.isAnnotationPresent(org.testng.annotations.Test.class))
                .filter(method -> !method.getName().startsWith("untested_")) // these only skip themselves
                .sorted(Comparator.comparing(Method::getName))
                .map(method ->
                        dynamicTest(method.getName(), () -> run(method, new Rules(publisher, failed, mostElements))));
    }

    private static void run(Method rule, Rules rules) throws Throwable {
        rules.setUp();
        try {
            rule.invoke(rules);
        } catch (InvocationTargetException ended) {
            if (ended.getCause() instanceof SkipException skipped) {
                Assumptions.abort(skipped.getMessage());
            }
            throw ended.getCause();
        }
    }

    private static final class Rules extends PublisherVerification<Long> {
        private final LongFunction<Publisher<Long>> publisher;
        private final Publisher<Long> failed;
        private final long mostElements;

        Rules(LongFunction<Publisher<Long>> publisher, Publisher<Long> failed, long mostElements) {
            super(new TestEnvironment(SIGNAL_DUE_MILLIS, NO_SIGNAL_MILLIS, NO_SIGNAL_MILLIS), 500);
            this.publisher = publisher;
            this.failed = failed;
            this.mostElements = mostElements;
        }

        @Override
        public Publisher<Long> createPublisher(long elements) {
            return publisher.apply(elements);
        }

        @Override
        public Publisher<Long> createFailedPublisher() {
            return failed;
        }

        @Override
        public long maxElementsFromPublisher() {
            return mostElements;
        }
    }
}
