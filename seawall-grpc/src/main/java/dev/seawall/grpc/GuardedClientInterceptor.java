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
 *
 * <p>Put the limit that you mean in the guard: the breaker does not count a timeout if a stub's deadline has left the
 * attempt less than half of the guard's.
 *
 * <p>When attempts run out, the stub gets the last attempt's status and trailers. The guard sees a failure as a
 * {@code StatusRuntimeException}, so its {@code ignoreWhen} can make an answer of one. A call that you cancel, or that
 * passes the stub's own deadline, is closed by the channel as it would be with no guard.
 *
 * <p>A blocking stub's unary call inside a call of the same guard joins it. The two count as one call, and the status
 * decides how, so an answer such as {@code NOT_FOUND} gets no fallback. An idempotent method is still retried. Streams,
 * and calls through future and asynchronous stubs, always take a permit of their own.
 *
 * <p>Once a method that is not idempotent has been sent, no guard further out repeats its attempt. That holds even if
 * the server says that it shed the call, because a service in between may have done its own work and then passed on
 * another server's trailers.
 *
 * <p>Retry happens at one level:
 *
 * <ul>
 *   <li>A server that has retried below, or has done something unsafe, sends {@code seawall-retry: no}. No guard here
 *       retries that.
 *   <li>{@code grpc-retry-pushback-ms} is a floor under the backoff. A negative or malformed value stops the retries,
 *       as it stops gRPC's own.
 *   <li>If the channel's own retry or hedging policy has repeated an attempt, the guard makes no further one, nor does
 *       any around it.
 * </ul>
 *
 * <p>A stream holds its permit until it ends, and the breaker's verdict follows its final status. The guard's timeout
 * covers the whole stream. A stream that you cancel, or that runs out of time because you have stopped asking for
 * messages, is not the server's failure.
 *
 * <p>For a stream that lives long, use {@code withStreamIdleTimeout}. The guard's timeout then bounds only the opening:
 * until the server's headers arrive, which is usually with its first message, or for a stream of requests until the
 * call is ready to send. The breaker gets its verdict at that point. After that the stream fails if no message passes
 * in either direction for the idle timeout. The deadlines of the request and the stub still hold, and are the only ones
 * sent to the server.
 *
 * <p>While a stream of requests waits for a permit, {@code isReady()} is false, and up to 1,024 messages wait with it.
 * One more ends the call with {@code RESOURCE_EXHAUSTED}.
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
