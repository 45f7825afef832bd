package dev.seawall.spring.auto.cloud;

import dev.seawall.Guard;
import dev.seawall.Operation;
import dev.seawall.reactor.GuardOperator;
import dev.seawall.spring.auto.common.Dependencies;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.cloud.client.circuitbreaker.ConfigBuilder;
import org.springframework.cloud.client.circuitbreaker.ReactiveCircuitBreaker;
import org.springframework.cloud.client.circuitbreaker.ReactiveCircuitBreakerFactory;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Guards each subscription. As that API promises, the fallback gets every exception, also one in the middle of a Flux. */
public final class ReactiveBreakers extends ReactiveCircuitBreakerFactory<Object, ConfigBuilder<Object>> {
    private final Dependencies dependencies;
    private final Operation<Object> operation;

    public ReactiveBreakers(Dependencies dependencies, Operation<Object> operation) {
        this.dependencies = dependencies;
        this.operation = operation;
    }

    @Override
    public ReactiveCircuitBreaker create(String id) {
        return create(id, id);
    }

    @Override
    public ReactiveCircuitBreaker create(String id, String group) {
        return new ReactiveCircuitBreaker() {
            @Override
            public <T> Mono<T> run(Mono<T> work, Function<Throwable, Mono<T>> fallback) {
                return Mono.defer(
                        () -> Mono.from(guarded(BreakerIds.guardOf(dependencies, id, group), work, fallback)));
            }

            @Override
            public <T> Flux<T> run(Flux<T> work, Function<Throwable, Flux<T>> fallback) {
                return Flux.defer(() -> guarded(BreakerIds.guardOf(dependencies, id, group), work, fallback));
            }
        };
    }

    @SuppressWarnings("unchecked") // the operation never looks at an element
    private <T> Publisher<T> guarded(
            @Nullable Guard guard, Publisher<T> work, Function<Throwable, ? extends Publisher<T>> fallback) {
        AtomicBoolean fellBack = new AtomicBoolean();
        Function<Throwable, Publisher<T>> once =
                failure -> fellBack.getAndSet(true) ? Mono.error(failure) : fallback.apply(failure);
        Publisher<T> result = guard == null
                ? work
                : GuardOperator.<T>of(guard)
                        .withOperation((Operation<T>) operation)
                        .withFallback(once)
                        .apply(work);
        return result instanceof Mono<T> mono
                ? mono.onErrorResume(once.andThen(Mono::from))
                : Flux.from(result).onErrorResume(once);
    }

    @Override
    protected ConfigBuilder<Object> configBuilder(String id) {
        throw BreakerIds.notConfigurable();
    }

    @Override
    public void configureDefault(Function<String, Object> defaults) {
        throw BreakerIds.notConfigurable();
    }
}
