package dev.seawall.grpc;

import static java.time.Duration.ofNanos;

import dev.seawall.CallContext;
import dev.seawall.Registration;
import dev.seawall.TimeSource;
import dev.seawall.internal.Nanos;
import dev.seawall.internal.Registrations;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.Context;
import io.grpc.Deadline;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import java.util.Locale;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** What a stub has asked for, and the two contexts that it has asked in. */
record OutgoingCall<Q, R>(
        GuardedClientInterceptor settings,
        MethodDescriptor<Q, R> method,
        CallOptions options,
        Channel channel,
        CallerContexts contexts) {
    Context grpcContext() {
        return contexts.grpc();
    }

    CallContext caller() {
        return contexts.seawall();
    }

    /** Returns the earlier of the stub's deadline and that of gRPC's context. */
    private @Nullable Deadline grpcDeadline() {
        Deadline ofStub = options.getDeadline();
        Deadline ofContext = grpcContext().getDeadline();
        return ofStub == null || (ofContext != null && ofContext.isBefore(ofStub)) ? ofContext : ofStub;
    }

    boolean isPastGrpcDeadline() {
        Deadline deadline = grpcDeadline();
        return deadline != null && deadline.isExpired();
    }

    Registration atGrpcDeadline(Runnable task) {
        Deadline deadline = grpcDeadline();
        if (deadline == null) {
            return Registrations.NONE;
        }
        long left = Math.max(0, deadline.timeRemaining(TimeUnit.NANOSECONDS));
        return TimeSource.system().runAt(Nanos.plus(TimeSource.system().nanoTime(), left), task);
    }

    TimeSource time() {
        return settings.guard().timeSource();
    }

    boolean isUnary() {
        return method.getType() == MethodDescriptor.MethodType.UNARY;
    }

    boolean sendsOneMessage() {
        return method.getType().clientSendsOneMessage();
    }

    boolean getsOneMessage() {
        return method.getType().serverSendsOneMessage();
    }

    /** gRPC has no public way to ask. If a later version renames the class, such a call takes a permit of its own. */
    boolean isBlockingAndUnary() {
        Executor executor = options.getExecutor();
        return isUnary()
                && executor != null
                && executor.getClass().getName().equals("io.grpc.stub.ClientCalls$ThreadlessExecutor");
    }

    boolean isIdempotent() {
        return settings.isIdempotent(method);
    }

    /** Returns the caller's context under gRPC's deadlines, so that the guard's queue and backoff obey those too. */
    CallContext underAllDeadlines() {
        Deadline deadline = grpcDeadline();
        return deadline == null
                ? caller()
                : caller().withTimeout(ofNanos(deadline.timeRemaining(TimeUnit.NANOSECONDS)), time());
    }

    /** Returns the options with the attempt's deadline, unless the stub's own is earlier. */
    CallOptions optionsFor(CallContext attempt) {
        long left = attempt.remaining().map(Nanos::of).orElse(Nanos.NEVER);
        Deadline own = options.getDeadline();
        return left < (own == null ? Nanos.NEVER : own.timeRemaining(TimeUnit.NANOSECONDS))
                ? options.withDeadlineAfter(left, TimeUnit.NANOSECONDS)
                : options;
    }

    Metadata headersFor(Metadata given) {
        Metadata headers = MetadataKeys.copyOf(given);
        if (settings.sendsPriority && caller().hasPriority()) {
            MetadataKeys.replace(
                    headers, MetadataKeys.PRIORITY, caller().priority().name().toLowerCase(Locale.ROOT));
        }
        return headers;
    }
}
