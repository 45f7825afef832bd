package dev.seawall;

import static dev.seawall.internal.Nanos.NEVER;

import dev.seawall.internal.Nanos;
import dev.seawall.internal.call.ContextState;
import dev.seawall.internal.driver.ThreadState;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;

/**
 * The deadline and priority of the request that a thread is working on. Every guard obeys the current one, and narrows
 * it for the code inside an attempt. It is immutable; to carry it to another thread, {@link #attach()} it there, or {@link #wrap(Executor) wrap} the executor.
 *
 * <pre>{@code
 * try (var scope = CallContext.current().withTimeout(ofSeconds(3)).withPriority(Priority.HIGH).attach()) {
 *     ...
 * }
 * }</pre>
 */
public final class CallContext {
    private static final CallContext NONE = of(ContextState.NONE);

    private final ContextState state;

    private CallContext(ContextState state) {
        this.state = state;
    }

    private static CallContext of(ContextState state) {
        CallContext view = state.view;
        if (view == null) {
            view = new CallContext(state);
            state.view = view;
        }
        return view;
    }

    /** Returns this thread's context. Outside any request or guard it has no deadline and no priority. */
    public static CallContext current() {
        return of(ThreadState.current().context());
    }

    /** Returns the context of a thread outside any request: no deadline and no priority. */
    public static CallContext empty() {
        return NONE;
    }

    /**
     * Returns a context for background work that outlives its request. It keeps the priority, has no deadline, and is
     * not cancelled with the current attempt.
     */
    public static CallContext detached() {
        ContextState current = current().state;
        return of(new ContextState(current.time, NEVER, NEVER, current.declaredPriority, null, current.route));
    }

    /** Returns a context whose deadline is {@code timeout} from now, unless it is earlier already. */
    public CallContext withTimeout(Duration timeout) {
        return withTimeout(timeout, state.time);
    }

    /** Like {@link #withTimeout(Duration)}, measured on the given clock. */
    public CallContext withTimeout(Duration timeout, TimeSource clock) {
        long now = clock.nanoTime();
        long narrowed = Math.min(state.deadlineOn(clock, now), Nanos.plus(now, Nanos.of(timeout)));
        return of(state.withDeadline(clock, narrowed));
    }

    /**
     * Like {@link #withTimeout(Duration)}, for a limit that this service sets for a kind of request, and that no client
     * can choose. A breaker counts an attempt that had half of such a limit and was cut off by it, even if the guard's own
     * timeout is far longer.
     */
    public CallContext withRouteTimeout(Duration timeout) {
        long shortest = Math.min(state.shortestOwnLimit, Nanos.of(timeout));
        return of(new ContextState(
                state.time,
                withTimeout(timeout).state.deadline,
                shortest,
                state.declaredPriority,
                state.scope,
                state.route));
    }

    /** Returns a context with this priority. */
    public CallContext withPriority(Priority priority) {
        Objects.requireNonNull(priority, "priority");
        return of(new ContextState(
                state.time, state.deadline, state.shortestOwnLimit, priority, state.scope, state.route));
    }

    /** Returns a context whose failed calls are logged with this route, such as {@code GET /orders/{id}}. Put no ids in it. */
    public CallContext withRoute(String route) {
        Objects.requireNonNull(route, "route");
        return of(new ContextState(
                state.time, state.deadline, state.shortestOwnLimit, state.declaredPriority, state.scope, route));
    }

    /** Returns the time left, zero once the deadline has passed, or empty if there is no deadline. */
    public Optional<Duration> remaining() {
        return !state.hasDeadline() ? Optional.empty() : Optional.of(Duration.ofNanos(state.remainingNanos()));
    }

    /** Returns whether there is a deadline and it has passed. */
    public boolean isExpired() {
        return state.remainingNanos() == 0;
    }

    /** Returns the priority, which is {@link Priority#NORMAL} unless one was set. */
    public Priority priority() {
        return state.priority();
    }

    /** Returns whether a priority was set. */
    public boolean hasPriority() {
        return state.declaredPriority != null;
    }

    /** Makes this the current thread's context, until the same thread closes the result. */
    public Registration attach() {
        return ThreadState.current().attach(state);
    }

    /**
     * Returns an executor that runs each task in the context of the code that submits it. The deadline, the priority and
     * "do not repeat" then hold on its threads too.
     */
    public static Executor wrap(Executor executor) {
        Objects.requireNonNull(executor, "executor");
        return task -> executor.execute(current().bind(task));
    }

    /** Like {@link #wrap(Executor)}. Shutting the result down shuts the given service down. */
    public static ExecutorService wrap(ExecutorService executor) {
        return new ContextualExecutorService(Objects.requireNonNull(executor, "executor"));
    }

    Runnable bind(Runnable task) {
        Objects.requireNonNull(task, "task");
        return () -> {
            try (Registration attached = attach()) {
                task.run();
            }
        };
    }

    @Override
    public String toString() {
        String left = !state.hasDeadline() ? "no deadline" : Nanos.describe(state.remainingNanos()) + " left";
        return "CallContext[" + left + ", " + priority() + "]";
    }
}
