package dev.seawall.spring.auto.method;

import dev.seawall.Guard;
import dev.seawall.Operation;
import dev.seawall.Registration;
import dev.seawall.reactor.GuardOperator;
import dev.seawall.reactor.ReactorCallContext;
import java.lang.reflect.Method;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ReactiveAdapter;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.core.ResolvableType;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * A result that Spring can turn into a {@code Publisher}, or that of a suspending function, which Spring's proxies pass on
 * as one. The method is called when the result is subscribed to, and again for each attempt.
 */
final class ReactiveResult implements ResultKind {
    /** Null for a suspending function. */
    private final @Nullable ReactiveAdapter adapter;

    private final boolean multiValue;

    private ReactiveResult(@Nullable ReactiveAdapter adapter, boolean multiValue) {
        this.adapter = adapter;
        this.multiValue = multiValue;
    }

    static @Nullable ResultKind of(Method method) {
        Class<?> type = ResolvableType.forMethodReturnType(method).toClass();
        if (KotlinDetector.isSuspendingFunction(method)) {
            return new ReactiveResult(null, type.getName().equals("kotlinx.coroutines.flow.Flow"));
        }
        ReactiveAdapter adapter = ReactiveAdapterRegistry.getSharedInstance().getAdapter(type);
        // A subtype, such as a ConnectableFlux, is not what the adapter would give back.
        return adapter == null || !type.isAssignableFrom(adapter.getReactiveType())
                ? null
                : new ReactiveResult(adapter, adapter.isMultiValue());
    }

    @Override
    public Object guard(
            Guard guard,
            Operation<Object> operation,
            Supplier<Object> attempt,
            @Nullable Function<Exception, Object> fallback) {
        GuardOperator<Object> operator = GuardOperator.of(guard).withOperation(operation);
        if (fallback != null) {
            operator = operator.withFallback(failure -> deferred(() -> fallback.apply(failure)));
        }
        return asDeclared(operator.apply(deferred(attempt)));
    }

    @Override
    public Object recover(Supplier<Object> call, Function<Throwable, Object> instead) {
        Publisher<Object> first = asPublisher(call.get());
        return asDeclared(
                multiValue
                        ? Flux.from(first).onErrorResume(failure -> asPublisher(instead.apply(failure)))
                        : Mono.from(first).onErrorResume(failure -> Mono.from(asPublisher(instead.apply(failure)))));
    }

    private Publisher<Object> deferred(Supplier<Object> method) {
        Function<reactor.util.context.ContextView, Publisher<Object>> inContext = view -> {
            try (Registration attached = ReactorCallContext.from(view).attach()) {
                return asPublisher(method.get());
            }
        };
        return multiValue ? Flux.deferContextual(inContext) : Mono.deferContextual(inContext.andThen(Mono::from));
    }

    @SuppressWarnings("unchecked")
    private Publisher<Object> asPublisher(@Nullable Object result) {
        if (adapter != null) {
            return adapter.toPublisher(result);
        }
        return result instanceof Publisher<?> publisher ? (Publisher<Object>) publisher : Mono.justOrEmpty(result);
    }

    private Object asDeclared(Publisher<Object> publisher) {
        return adapter == null ? publisher : adapter.fromPublisher(publisher);
    }
}
