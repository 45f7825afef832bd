package dev.seawall.spring.auto.cloud;

import dev.seawall.CallTimeoutException;
import dev.seawall.Guard;
import dev.seawall.Operation;
import dev.seawall.spring.auto.common.Dependencies;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.client.circuitbreaker.CircuitBreaker;
import org.springframework.cloud.client.circuitbreaker.CircuitBreakerFactory;
import org.springframework.cloud.client.circuitbreaker.ConfigBuilder;

/** Runs each call on its caller's thread. As that API promises, the fallback gets every exception, answers included. */
public final class BlockingBreakers extends CircuitBreakerFactory<Object, ConfigBuilder<Object>> {
    private static final Operation<Object> PLAIN = Operation.builder().build();

    private final Dependencies dependencies;

    public BlockingBreakers(Dependencies dependencies) {
        this.dependencies = dependencies;
    }

    @Override
    public CircuitBreaker create(String id) {
        return create(id, id);
    }

    @Override
    public CircuitBreaker create(String id, String group) {
        return new CircuitBreaker() {
            @Override
            public <T> T run(Supplier<T> work, Function<Throwable, T> fallback) {
                return call(BreakerIds.guardOf(dependencies, id, group), work, fallback);
            }
        };
    }

    @SuppressWarnings("unchecked") // no operation here looks at a result
    private static <T> T call(@Nullable Guard guard, Supplier<T> work, Function<Throwable, T> fallback) {
        boolean isGateway = fallback.getClass().getName().startsWith("org.springframework.cloud.gateway.");
        AtomicBoolean fellBack = new AtomicBoolean();
        Function<Exception, T> once = failure -> {
            fellBack.set(true);
            // The servlet gateway answers 504 for this type alone.
            return fallback.apply(
                    isGateway && failure instanceof CallTimeoutException
                            ? new TimeoutException(failure.getMessage()).initCause(failure)
                            : failure);
        };
        try {
            if (guard != null && work.getClass().getName().startsWith("org.springframework.cloud.openfeign.")) {
                FeignBreakerCall feign = new FeignBreakerCall(guard.name());
                return guard.call((Operation<T>) Operation.of(feign), () -> feign.attempt(work), once::apply);
            }
            return guard == null
                    ? work.get()
                    : guard.call((Operation<T>) (isGateway ? BreakerIds.ONCE : PLAIN), work::get, once::apply);
        } catch (Exception answer) {
            if (fellBack.get()) {
                throw answer;
            }
            return once.apply(answer);
        }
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
