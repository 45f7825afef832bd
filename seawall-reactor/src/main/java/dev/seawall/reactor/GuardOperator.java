package dev.seawall.reactor;

import static java.util.Objects.requireNonNull;

import dev.seawall.Guard;
import dev.seawall.Operation;
import dev.seawall.internal.Require;
import java.time.Duration;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.FluxOperator;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoOperator;

/**
 * Puts a {@code Mono} or a {@code Flux} behind a guard: {@code source.transform(GuardOperator.of(guard))}. It is immutable,
 * so build it once or for each call.
 *
 * <p>Each subscription is one guarded call, which begins at once. Each attempt
 * subscribes to the source again, and a timeout cancels it. A {@code Flux} that has emitted is not repeated and gets no
 * fallback. It holds its permit until it ends, and the guard's timeout covers all of it unless it has an
 * {@linkplain #withStreamIdleTimeout idle timeout}.
 *
 * <p>Each attempt is asked for all that the subscriber has asked for, and for at least one element. If that comes
 * before any demand, it waits for the subscriber. The operator passes the Reactive Streams TCK.
 *
 * <p>An element that the subscriber will not get, such as a late or a retried one, goes to the operation's discard
 * hook. If there is none, it goes to Reactor's, which {@code doOnDiscard} sets.
 *
 * <p>Reactor does not say when cancelled work has stopped. So the permit is given back as the source is cancelled,
 * unless the source is still holding the thread that subscribed to it. Blocking work behind a {@code subscribeOn} that
 * ignores its interrupt goes on without a permit; give that work a blocking guard.
 *
 * @param <T> the elements
 */
public final class GuardOperator<T> implements UnaryOperator<Publisher<T>> {
    private static final Operation<Object> PLAIN = Operation.builder().build();

    final Guard guard;
    final Operation<T> operation;
    final @Nullable Function<? super Exception, ? extends Publisher<? extends T>> fallback;
    final @Nullable Duration idleTimeout;

    private GuardOperator(
            Guard guard,
            Operation<T> operation,
            @Nullable Function<? super Exception, ? extends Publisher<? extends T>> fallback,
            @Nullable Duration idleTimeout) {
        this.guard = guard;
        this.operation = operation;
        this.fallback = fallback;
        this.idleTimeout = idleTimeout;
    }

    /** Returns an operator that guards each subscription. */
    @SuppressWarnings("unchecked") // the plain operation never looks at an element
    public static <T> GuardOperator<T> of(Guard guard) {
        return new GuardOperator<>(requireNonNull(guard, "guard"), (Operation<T>) PLAIN, null, null);
    }

    /**
     * Returns an operator for a kind of call that the operation describes. It judges a {@code Mono}'s value, or the first
     * element of a {@code Flux}. If it has a discard hook, that takes the place of Reactor's.
     */
    public GuardOperator<T> withOperation(Operation<T> kind) {
        return new GuardOperator<>(guard, requireNonNull(kind, "operation"), fallback, idleTimeout);
    }

    /**
     * Returns an operator with a plan B, for a call that fails, times out or is refused before its first element. The
     * caller's deadline bounds the plan too. A {@code Mono} takes its first element only.
     */
    public GuardOperator<T> withFallback(Function<? super Exception, ? extends Publisher<? extends T>> recovery) {
        return new GuardOperator<>(guard, operation, requireNonNull(recovery, "fallback"), idleTimeout);
    }

    /**
     * Returns an operator for a {@code Flux} that lives long. The guard's timeout then bounds only the wait for the first
     * element. After that the stream fails if no element comes for this long, or if the caller's deadline passes.
     */
    public GuardOperator<T> withStreamIdleTimeout(Duration timeout) {
        Require.positive(timeout, "The stream's idle timeout");
        return new GuardOperator<>(guard, operation, fallback, timeout);
    }

    /** Returns a guarded {@code Mono} for a {@code Mono}, and a guarded {@code Flux} for any other publisher. */
    @Override
    public Publisher<T> apply(Publisher<T> publisher) {
        if (publisher instanceof Mono<T> mono) {
            return new MonoOperator<T, T>(mono) {
                @Override
                public void subscribe(CoreSubscriber<? super T> downstream) {
                    GuardedSubscription.subscribe(GuardOperator.this, source, true, downstream);
                }
            };
        }
        return new FluxOperator<T, T>(Flux.from(publisher)) {
            @Override
            public void subscribe(CoreSubscriber<? super T> downstream) {
                GuardedSubscription.subscribe(GuardOperator.this, source, false, downstream);
            }
        };
    }
}
