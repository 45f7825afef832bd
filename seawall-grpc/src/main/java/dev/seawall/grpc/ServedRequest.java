package dev.seawall.grpc;

import dev.seawall.CallContext;
import dev.seawall.Registration;
import dev.seawall.internal.Logs;
import dev.seawall.spi.WorkScope;
import io.grpc.Context;
import java.lang.System.Logger.Level;
import java.lang.reflect.Field;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The two contexts of a call that is being served. Each ends the handler's own calls when the client goes, so a handler
 * that leaves one, by {@code Context.fork()} or {@code CallContext.detached()}, must be taken out of the other too.
 */
final class ServedRequest {
    private static final Context.Key<ServedRequest> KEY = Context.key("seawall-served-request");

    /** gRPC has no public way to ask whether a context is a fork. */
    private static final @Nullable Field CANCELLABLE_ANCESTOR = findCancellableAncestor();

    private final Context grpcContext = Context.current();
    private final CallContext context;
    private final WorkScope scope;

    ServedRequest(CallContext context, WorkScope scope) {
        this.context = context;
        this.scope = scope;
    }

    private static @Nullable Field findCancellableAncestor() {
        try {
            Field field = Context.class.getDeclaredField("cancellableAncestor");
            field.setAccessible(true);
            return field;
        } catch (ReflectiveOperationException | RuntimeException unreachable) {
            Logs.named("dev.seawall")
                    .log(
                            Level.WARNING,
                            "Seawall cannot recognise Context.fork() in this version of gRPC, so a guarded call under one"
                                    + " is cancelled when the handler's client goes. Attach CallContext.detached() instead.",
                            unreachable);
            return null;
        }
    }

    static @Nullable ServedRequest current() {
        return KEY.get();
    }

    /** Puts both contexts on this thread. */
    Registration attach() {
        Context marked = Context.current().withValue(KEY, this);
        Context before = marked.attach();
        Registration attached = context.attach();
        return () -> {
            attached.close();
            marked.detach(before);
        };
    }

    boolean isDetachedHere() {
        return scope.isLeftByCurrentWork();
    }

    boolean isForkedHere() {
        if (CANCELLABLE_ANCESTOR == null) {
            return false;
        }
        Context served =
                grpcContext instanceof Context.CancellableContext ? grpcContext : cancellableAbove(grpcContext);
        Context each = Context.current();
        while (each != null && !each.equals(served)) {
            each = cancellableAbove(each);
        }
        return served != null && each == null;
    }

    private static @Nullable Context cancellableAbove(Context inner) {
        try {
            return CANCELLABLE_ANCESTOR == null ? null : (Context) CANCELLABLE_ANCESTOR.get(inner);
        } catch (IllegalAccessException impossible) {
            throw new IllegalStateException(impossible);
        }
    }

    /** Returns this thread's call context without the request's deadline and cancellation. A deadline of the handler's own stays. */
    CallContext detachedContext() {
        Optional<Duration> left = CallContext.current().remaining();
        Optional<Duration> ofRequest = context.remaining(); // second, so that the same deadline never looks later
        return left.filter(own -> ofRequest.isEmpty() || own.compareTo(ofRequest.get()) < 0)
                .map(CallContext.detached()::withTimeout)
                .orElseGet(CallContext::detached);
    }

    boolean hasEnded() {
        return grpcContext.isCancelled();
    }
}
