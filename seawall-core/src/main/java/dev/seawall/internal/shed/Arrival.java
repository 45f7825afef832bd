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
 * @param leastPatience the least time that its caller is taken to wait, if it has no deadline
 * @param coreWait how long work that is ready to run waits for a core just now
 */
record Arrival(String route, Priority priority, long remaining, int serverThreads, long leastPatience, long coreWait) {
    /** Few people wait longer for a page, and few clients for an answer. */
    private static final long PATIENCE_AT_A_SERVER_NANOS = 5_000_000_000L;

    /** A call is one step of a request, so it has much less. */
    private static final long PATIENCE_OF_A_CALL_NANOS = 200_000_000L;

    static Arrival ofCall(CallContext context) {
        return new Arrival("calls", context.priority(), remainingOf(context), 0, PATIENCE_OF_A_CALL_NANOS, 0);
    }

    static Arrival atServer(CallContext context, String route, int serverThreads, long coreWait) {
        Require.atLeast(0, serverThreads, "serverThreads");
        return new Arrival(
                requireNonNull(route, "route"),
                context.priority(),
                remainingOf(context),
                serverThreads,
                PATIENCE_AT_A_SERVER_NANOS,
                coreWait);
    }

    private static long remainingOf(CallContext context) {
        return context.remaining().map(Nanos::of).orElse(Nanos.NEVER);
    }
}
