package dev.seawall.grpc;

import dev.seawall.CallContext;
import dev.seawall.spi.WorkScope;
import io.grpc.Context;
import org.jspecify.annotations.Nullable;

/**
 * The contexts that an outgoing call runs in.
 *
 * @param asked gRPC's context as the stub was called in it, whose cancellation ends the call
 * @param leftBehind the served request whose end must not end the call, though it cancels {@code asked}
 * @param forkedFrom the scope that a forked call has left, which must still hear of unsafe work
 */
record CallerContexts(
        Context grpc,
        CallContext seawall,
        Context asked,
        @Nullable ServedRequest leftBehind,
        @Nullable WorkScope forkedFrom) {
    static CallerContexts current() {
        Context grpc = Context.current();
        ServedRequest served = ServedRequest.current();
        boolean detached = served != null && served.isDetachedHere();
        if (served == null || detached == served.isForkedHere()) {
            return new CallerContexts(grpc, CallContext.current(), grpc, null, null);
        }
        return detached
                ? new CallerContexts(grpc.fork(), CallContext.current(), grpc, served, null)
                : new CallerContexts(grpc, served.detachedContext(), grpc, null, WorkScope.current());
    }

    boolean outlivesCancellation() {
        return leftBehind != null && leftBehind.hasEnded();
    }
}
