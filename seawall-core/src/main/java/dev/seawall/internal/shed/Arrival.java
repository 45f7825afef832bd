package dev.seawall.internal.shed;

import static java.util.Objects.requireNonNull;

import dev.seawall.CallContext;
import dev.seawall.Priority;
import dev.seawall.internal.Nanos;
import dev.seawall.internal.Require;

/**
 * A call that asks for a place. Times are in nanoseconds.
 *
 * @param serverThreads the size of the pool that its thread is from, or 0 if it holds no pooled thread
 * @param allowedWithNoDeadline the least time that its caller is taken to wait, if it has no deadline
 */
record Arrival(
        String route,
        Priority priority,
        long remaining,
        int serverThreads,
        long allowedWithNoDeadline,
        CoreWait coreWait) {
    /** A server's threads show when it is in trouble, so it can afford to wait for that. */
    private static final long ALLOWED_NANOS_AT_A_SERVER = 10_000_000_000L;

    private static final long ALLOWED_NANOS_FOR_A_CALL = 200_000_000L;

    static Arrival ofCall(CallContext context) {
        return new Arrival(
                "calls", context.priority(), remainingOf(context), 0, ALLOWED_NANOS_FOR_A_CALL, CoreWait.NONE);
    }

    static Arrival atServer(CallContext context, String route, int serverThreads, CoreWait coreWait) {
        Require.atLeast(0, serverThreads, "serverThreads");
        return new Arrival(
                requireNonNull(route, "route"),
                context.priority(),
                remainingOf(context),
                serverThreads,
                ALLOWED_NANOS_AT_A_SERVER,
                coreWait);
    }

    private static long remainingOf(CallContext context) {
        return context.remaining().map(Nanos::of).orElse(Nanos.NEVER);
    }
}
