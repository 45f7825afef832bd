package dev.seawall.grpc;

import static java.time.Duration.ofNanos;
import static java.util.Objects.requireNonNull;

import dev.seawall.Priority;
import dev.seawall.internal.Require;
import dev.seawall.lifecycle.Health;
import dev.seawall.shed.LoadShedder;
import dev.seawall.spi.server.AdmissionRules;
import dev.seawall.spi.server.IncomingRequest;
import io.grpc.Context;
import io.grpc.Deadline;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Gives each call to a server a priority and a deadline, admits or sheds it by its method, and attaches its
 * {@link dev.seawall.CallContext} to every callback: {@code builder.intercept(AdmissionInterceptor.of(shedder))}. It never blocks.
 *
 * <p>A shed call gets {@code UNAVAILABLE}, and one that is out of time {@code DEADLINE_EXCEEDED}. So does a call whose
 * handler throws a {@link dev.seawall.GuardException} or passes one to {@code onError}, wrapped or not. When a client goes,
 * the guarded calls of its request are cancelled. The standard health and reflection services pass untouched.
 *
 * <p>The server takes a tenth of a trusted caller's deadline off, or 50 ms if that is less, so that its own guards give
 * up first and its status still reaches the caller.
 *
 * <p>A call holds its place until it is closed or its stream has begun, and for a minute at most unless its handler is
 * holding a thread. A call that a full executor has dropped gives its place back within about 3 s.
 *
 * <p>A call that waits for a place holds no thread, so the interceptor is safe with {@code directExecutor()}. When the
 * place comes, the interceptors that you have added before this one and the handler's {@code startCall} run on one of
 * Seawall's threads, with gRPC's {@code Context}. For a method that takes a stream of requests, that includes the
 * method that returns its observer. Messages, and so all unary handlers, run on the server's executor as usual.
 *
 * <p>The descriptions of those statuses are fixed texts, which name no guard. A status that the handler has chosen
 * itself stays as it is. Any other exception is left to gRPC and your interceptors; {@code seawall-retry: no} then goes
 * in the response's headers.
 */
public final class AdmissionInterceptor implements ServerInterceptor {
    private static final Set<String> PROBES = Set.of(
            "grpc.health.v1.Health", "grpc.reflection.v1.ServerReflection", "grpc.reflection.v1alpha.ServerReflection");
    private static final long LONGEST_MARGIN_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

    private record CallWithHeaders(ServerCall<?, ?> call, Metadata headers) {}

    private final AdmissionRules<CallWithHeaders> rules;
    private final int serverThreads;

    private AdmissionInterceptor(Builder builder) {
        rules = builder.rules.build();
        serverThreads = builder.serverThreads;
    }

    /** Returns an interceptor that admits calls through {@code shedder}, sets no deadline, and trusts no caller. */
    public static AdmissionInterceptor of(LoadShedder shedder) {
        return builder(shedder).build();
    }

    /** Starts an interceptor that admits calls through {@code shedder}. */
    public static Builder builder(LoadShedder shedder) {
        return new Builder(shedder);
    }

    @Override
    public <Q, R> ServerCall.Listener<Q> interceptCall(
            ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
        MethodDescriptor<Q, R> method = call.getMethodDescriptor();
        String service = method.getServiceName();
        IncomingRequest incoming = service != null && PROBES.contains(service)
                ? null
                : rules.beginRpc(
                        new CallWithHeaders(call, headers),
                        method.getFullMethodName(),
                        method.getType() != MethodDescriptor.MethodType.UNARY,
                        headers.get(MetadataKeys.PRIORITY),
                        callersTimeout());
        if (incoming == null) {
            return next.startCall(call, headers);
        }
        AdmittedCall<Q, R> admitted = new AdmittedCall<>(call, incoming);
        try {
            return AdmittedListener.start(
                    admitted, incoming.admitAsync(serverThreads), () -> next.startCall(admitted, headers));
        } catch (RuntimeException | Error thrown) {
            admitted.finish(); // gRPC has no listener to tell of this call's end
            throw thrown;
        }
    }

    /** gRPC has one deadline for both ends. The server gives up a little earlier, so that its status arrives and says why. */
    private static @Nullable Duration callersTimeout() {
        Deadline callers = Context.current().getDeadline();
        if (callers == null) {
            return null;
        }
        long left = callers.timeRemaining(TimeUnit.NANOSECONDS);
        return ofNanos(left - Math.min(LONGEST_MARGIN_NANOS, left / 10));
    }

    /** The settings of an {@link AdmissionInterceptor}. None is required, and a method can be named once. */
    public static final class Builder {
        private final AdmissionRules.Builder<CallWithHeaders> rules;
        private int serverThreads;

        private Builder(LoadShedder shedder) {
            rules = AdmissionRules.builder(shedder);
        }

        /** Gives a method's calls this priority. */
        public Builder method(MethodDescriptor<?, ?> method, Priority priority) {
            rules.method(method.getFullMethodName(), priority, null);
            return this;
        }

        /** Gives a method's calls this priority, and this long from when they reach the interceptor. */
        public Builder method(MethodDescriptor<?, ?> method, Priority priority, Duration deadline) {
            rules.method(method.getFullMethodName(), priority, requireNonNull(deadline, "deadline"));
            return this;
        }

        /** Lets a method's calls pass untouched: never shed, timed or waited for. For endless streams. */
        public Builder exempt(MethodDescriptor<?, ?> method) {
            rules.exemptMethod(method.getFullMethodName());
            return this;
        }

        /** Sets the deadline of the unary methods that have none of their own. By default they have none. */
        public Builder defaultDeadline(Duration deadline) {
            rules.defaultDeadline(deadline);
            return this;
        }

        /** Lets a function replace the method's priority, or return null to keep it. */
        public Builder priorityBy(BiFunction<ServerCall<?, ?>, Metadata, @Nullable Priority> function) {
            requireNonNull(function, "priorityBy");
            rules.priorityBy(request -> function.apply(request.call(), request.headers()));
            return this;
        }

        /**
         * Says whose priority and deadline go into the call's context; by default nobody's. A trusted caller's priority
         * replaces any other, and its deadline can only shorten the method's.
         */
        public Builder trust(BiPredicate<ServerCall<?, ?>, Metadata> caller) {
            requireNonNull(caller, "trust");
            rules.trust(request -> caller.test(request.call(), request.headers()));
            return this;
        }

        /** Makes {@link Health#drain()} wait for this interceptor's calls. */
        public Builder health(Health processHealth) {
            rules.health(processHealth);
            return this;
        }

        /**
         * Tells the shedder the size of the server's executor, so that it can keep threads free for healthy methods. By
         * default it counts no threads, since gRPC's own executor has no limit.
         */
        public Builder serverThreads(int count) {
            serverThreads = Require.atLeast(1, count, "serverThreads");
            return this;
        }

        /** Returns a new interceptor with these settings. */
        public AdmissionInterceptor build() {
            return new AdmissionInterceptor(this);
        }
    }
}
