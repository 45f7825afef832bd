package dev.seawall.internal.call;

import static dev.seawall.internal.Nanos.NEVER;

import dev.seawall.CallContext;
import dev.seawall.Priority;
import dev.seawall.TimeSource;
import dev.seawall.internal.Nanos;
import org.jspecify.annotations.Nullable;

/** What a {@code CallContext} holds, in the form that the engine reads. It is immutable, but a request can end its deadline. */
public final class ContextState {
    public static final ContextState NONE = new ContextState(TimeSource.system(), NEVER, NEVER, null, null, null);

    public final TimeSource time;
    public final long deadline;
    /** The length of the shortest limit that this service has set itself, as opposed to its caller. */
    public final long shortestOwnLimit;

    public final @Nullable Priority declaredPriority;
    public final @Nullable ScopeNode scope;
    /** The kind of request, for the log. */
    public final @Nullable String route;

    /** The public face of this object, made when it is first asked for. A race makes two that are alike. */
    public @Nullable CallContext view;

    public ContextState(
            TimeSource time,
            long deadline,
            long shortestOwnLimit,
            @Nullable Priority declaredPriority,
            @Nullable ScopeNode scope,
            @Nullable String route) {
        this.time = time;
        this.deadline = deadline;
        this.shortestOwnLimit = shortestOwnLimit;
        this.declaredPriority = declaredPriority;
        this.scope = scope;
        this.route = route;
    }

    /** Returns a context that holds nothing of the request but its route. */
    ContextState routeAlone() {
        return route == null ? NONE : new ContextState(time, NEVER, NEVER, null, null, route);
    }

    public ContextState withScope(@Nullable ScopeNode newScope) {
        return new ContextState(time, deadline, shortestOwnLimit, declaredPriority, newScope, route);
    }

    public ContextState withDeadline(TimeSource clock, long newDeadline) {
        return new ContextState(clock, newDeadline, shortestOwnLimit, declaredPriority, scope, route);
    }

    public Priority priority() {
        return declaredPriority == null ? Priority.NORMAL : declaredPriority;
    }

    /** Frees the request's later calls from this deadline. A shorter one that they have set still holds. */
    public void endDeadline() {
        if (scope != null) {
            scope.endDeadline(deadline);
        }
    }

    public boolean hasDeadline() {
        return deadline != NEVER && (scope == null || !scope.hasEnded(deadline));
    }

    public long remainingNanos() {
        return !hasDeadline() ? NEVER : Math.max(0, deadline - time.nanoTime());
    }

    /** The deadline as {@code clock} tells time, which reads {@code now}. */
    @SuppressWarnings("ReferenceEquality")
    public long deadlineOn(TimeSource clock, long now) {
        return !hasDeadline() ? NEVER : clock == time ? deadline : Nanos.plus(now, remainingNanos());
    }
}
