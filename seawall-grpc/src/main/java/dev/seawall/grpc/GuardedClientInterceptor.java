package dev.seawall.grpc;

import static java.util.Objects.requireNonNull;

import dev.seawall.Guard;
import dev.seawall.internal.Require;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.ClientInterceptor;
import io.grpc.MethodDescriptor;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Puts a channel's calls behind a guard, for every kind of stub: {@code builder.intercept(GuardedClientInterceptor.of(guard))}.
 * It is immutable.
 *
 * <p>Each attempt carries the time that it has left as gRPC's own deadline, and the priority in a header. A call is
 * retried or hedged only if its method is idempotent, or if it was never sent. When the guard ends a call, its status is
 * {@code DEADLINE_EXCEEDED} for a timeout and {@code UNAVAILABLE} for a refusal, and the guard's exception is its cause.
 */
public final class GuardedClientInterceptor implements ClientInterceptor {
    final @Nullable Duration idleTimeout;
    final boolean sendsPriority;
    private final Guard guard;
    private final Set<String> idempotentMethods;

    private GuardedClientInterceptor(
            Guard guard, Set<String> idempotentMethods, @Nullable Duration idleTimeout, boolean sendsPriority) {
        this.guard = guard;
        this.idempotentMethods = idempotentMethods;
        this.idleTimeout = idleTimeout;
        this.sendsPriority = sendsPriority;
    }

    /** Returns an interceptor whose calls go through this guard. */
    public static GuardedClientInterceptor of(Guard guard) {
        return new GuardedClientInterceptor(requireNonNull(guard, "guard"), Set.of(), null, true);
    }

    /** Returns an interceptor whose calls go through a new {@link Guard#standard} with this name and timeout. */
    public static GuardedClientInterceptor standard(String name, Duration timeout) {
        return of(Guard.standard(name).timeout(timeout).build());
    }

    /** Returns an interceptor that also repeats these methods, though their descriptors do not say that they are idempotent. */
    public GuardedClientInterceptor withIdempotentMethods(MethodDescriptor<?, ?>... methods) {
        Set<String> more = new HashSet<>(idempotentMethods);
        for (MethodDescriptor<?, ?> method : methods) {
            more.add(method.getFullMethodName());
        }
        return new GuardedClientInterceptor(guard, Set.copyOf(more), idleTimeout, sendsPriority);
    }

    /**
     * Returns an interceptor for streams that live long. The guard's timeout then bounds only the opening of a stream.
     * After that the stream fails if no message passes in either direction for this long, or if the caller's deadline
     * passes. Unary calls are as before.
     */
    public GuardedClientInterceptor withStreamIdleTimeout(Duration timeout) {
        Require.positive(timeout, "The stream's idle timeout");
        return new GuardedClientInterceptor(guard, idempotentMethods, timeout, sendsPriority);
    }

    /** Returns an interceptor that keeps the priority from a third party's server. */
    public GuardedClientInterceptor withoutPriorityHeader() {
        return new GuardedClientInterceptor(guard, idempotentMethods, idleTimeout, false);
    }

    /** Returns the guard, for its counts and its breaker. */
    public Guard guard() {
        return guard;
    }

    boolean isIdempotent(MethodDescriptor<?, ?> method) {
        return method.isIdempotent() || method.isSafe() || idempotentMethods.contains(method.getFullMethodName());
    }

    @Override
    public <Q, R> ClientCall<Q, R> interceptCall(MethodDescriptor<Q, R> method, CallOptions options, Channel next) {
        return new GuardedClientCall<>(new OutgoingCall<>(this, method, options, next, CallerContexts.current()));
    }
}
