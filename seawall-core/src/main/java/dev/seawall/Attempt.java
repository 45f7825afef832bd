package dev.seawall;

import dev.seawall.internal.ClassLoaders;
import dev.seawall.internal.call.ContextState;
import dev.seawall.internal.call.ScopeNode;
import dev.seawall.internal.driver.ThreadState;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CancellationException;

/**
 * One try at a guarded call, for the code inside it. A handle stays tied to its own attempt, on any thread and after
 * the attempt has ended.
 */
public final class Attempt {
    private final ContextState context;

    private Attempt(ContextState context) {
        this.context = context;
    }

    /** Returns the attempt that this thread is in. Outside any guard, it is a first attempt that no guard cancels. */
    public static Attempt current() {
        return new Attempt(ThreadState.current().context());
    }

    /** Returns 1 for the first attempt, 2 for the first retry or hedge, and so on. */
    public int number() {
        return context.scope == null ? 1 : context.scope.attemptNumber();
    }

    /** Returns the time left: zero once it has run out, and about 292 years where nothing limits it. */
    public Duration remaining() {
        return Duration.ofNanos(context.remainingNanos());
    }

    /**
     * Closes {@code hook} if this attempt times out or is cancelled, usually on another thread; at once if that has
     * happened already. This is how to stop work that ignores interrupts, such as a socket read or a stage.
     */
    public void onCancel(AutoCloseable hook) {
        Objects.requireNonNull(hook, "hook");
        ScopeNode scope = context.scope;
        if (scope != null) {
            scope.onCancel(ClassLoaders.bind(hook));
        }
    }

    /** Returns whether this attempt has timed out or been cancelled, so that nobody wants its result. */
    public boolean isCancelled() {
        return context.scope != null && context.scope.isCancelled();
    }

    /**
     * Says that what follows must not happen twice. Neither this attempt nor any that encloses it is retried or hedged
     * from now on.
     *
     * @throws CancellationException if one of them has been cancelled or followed by another already, so that what
     *     follows must not start
     */
    public void doNotRepeat() {
        if (context.scope != null && !context.scope.beginUnsafeWork()) {
            throw new CancellationException("This attempt has been given up, and its work may be done by another");
        }
    }
}
