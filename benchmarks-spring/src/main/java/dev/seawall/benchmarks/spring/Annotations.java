package dev.seawall.benchmarks.spring;

import dev.seawall.benchmarks.Comparison;
import dev.seawall.benchmarks.Rate;
import dev.seawall.benchmarks.Targets;
import dev.seawall.spring.Guarded;
import io.github.resilience4j.bulkhead.annotation.Bulkhead;
import io.github.resilience4j.circuitbreaker.annotation.CircuitBreaker;
import io.github.resilience4j.retry.annotation.Retry;
import io.github.resilience4j.springboot3.bulkhead.autoconfigure.BulkheadAutoConfiguration;
import io.github.resilience4j.springboot3.circuitbreaker.autoconfigure.CircuitBreakerAutoConfiguration;
import io.github.resilience4j.springboot3.retry.autoconfigure.RetryAutoConfiguration;
import java.util.concurrent.Callable;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.context.annotation.Import;
import reactor.core.publisher.Mono;

/** {@code @Guarded} beside Resilience4j's three annotations, on methods that return at once. */
final class Annotations {
    /** So many calls go between two readings of the clock, which would otherwise be a fifth of the quicker one's time. */
    private static final int CALLS_A_STEP = 100;

    static class Ours {
        @Guarded(value = "pricing", fallback = "none", idempotent = true)
        public String price(String item) {
            return item;
        }

        @Guarded(value = "pricing", idempotent = true)
        public Mono<String> later(String item) {
            return Mono.just(item);
        }

        public String none(String item, Exception failure) {
            throw new IllegalStateException(item, failure);
        }
    }

    static class Theirs {
        @Retry(name = "pricing", fallbackMethod = "none")
        @CircuitBreaker(name = "pricing")
        @Bulkhead(name = "pricing")
        public String price(String item) {
            return item;
        }

        @Retry(name = "pricing")
        @CircuitBreaker(name = "pricing")
        @Bulkhead(name = "pricing")
        public Mono<String> later(String item) {
            return Mono.just(item);
        }

        public String none(String item, Exception failure) {
            throw new IllegalStateException(item, failure);
        }
    }

    @Import(Theirs.class)
    @ImportAutoConfiguration({
        BulkheadAutoConfiguration.class,
        CircuitBreakerAutoConfiguration.class,
        RetryAutoConfiguration.class
    })
    static class Resilience4j {}

    private Annotations() {}

    static void run(Targets targets) throws Exception {
        try (var seawall = Applications.start(Ours.class, "seawall.dependencies.pricing.timeout=1s");
                var resilience4j = Applications.start(Resilience4j.class)) {
            Ours ours = seawall.getBean(Ours.class);
            Theirs theirs = resilience4j.getBean(Theirs.class);
            targets.atLeast(
                    "@Guarded, over three annotations",
                    Comparison.of(30, 31, rate(() -> ours.price("tea")), rate(() -> theirs.price("tea"))),
                    20);
            targets.atLeast(
                    "The same on a Mono",
                    Comparison.of(
                            30,
                            31,
                            rate(() -> ours.later("tea").block()),
                            rate(() -> theirs.later("tea").block())),
                    2);
        }
    }

    private static Callable<Double> rate(Callable<?> call) {
        return () -> CALLS_A_STEP
                * Rate.of(1, 100, () -> {
                    for (int each = 1; each < CALLS_A_STEP; each++) {
                        call.call();
                    }
                    return call.call();
                });
    }
}
