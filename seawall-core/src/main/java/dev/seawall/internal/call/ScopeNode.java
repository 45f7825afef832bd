package dev.seawall.internal.call;

import dev.seawall.Registration;
import dev.seawall.internal.Nanos;
import dev.seawall.internal.Registrations;
import dev.seawall.internal.replica.ReplicaUse;
import dev.seawall.internal.strategy.BreakerState;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** One attempt, call or request in the tree of scopes: "do not repeat" travels up it, and cancellation travels down. */
public final class ScopeNode {
    /** What {@link #cancel()} returns when there is nothing to run. */
    public static final Runnable NO_HOOKS = () -> {};

    private static final AtomicIntegerFieldUpdater<ScopeNode> REPEAT_BLOCKS =
            AtomicIntegerFieldUpdater.newUpdater(ScopeNode.class, "repeatBlocks");

    private final @Nullable ScopeNode parent;
    private final ScopeNode root;
    /** A deadline that binds no more, since its request has begun to answer. Only the root's is set. */
    private volatile long endedDeadline = Nanos.NEVER;

    private final int attemptNumber;
    private final boolean cancellable;
    private final Consumer<Throwable> onHookFailure;
    private volatile int repeatBlocks;
    /** The number of the newest attempt directly inside this scope, once there has been more than one. */
    private volatile int newestAttempt;

    private volatile boolean cancelled;
    private volatile BreakerState.@Nullable Ticket breakerTicket;
    /** Set for a guard's attempt, before its work can see the scope. */
    public @Nullable ReplicaUse replicaUse;

    /** The name of the guard whose last call inside this scope met an outage. */
    private volatile @Nullable String outageOf;

    private boolean finished;
    private @Nullable Set<AutoCloseable> hooks;

    /**
     * Makes a scope.
     *
     * @param cancellable whether it can be cancelled before its deadline, so that calls inside it must watch for that
     */
    public ScopeNode(
            @Nullable ScopeNode parent, int attemptNumber, boolean cancellable, Consumer<Throwable> onHookFailure) {
        this.parent = parent;
        this.root = parent == null ? this : parent.root;
        this.attemptNumber = attemptNumber;
        this.cancellable = cancellable;
        this.onHookFailure = onHookFailure;
    }

    void endDeadline(long deadline) {
        root.endedDeadline = deadline;
    }

    boolean hasEnded(long deadline) {
        return root.endedDeadline == deadline;
    }

    public int attemptNumber() {
        return attemptNumber;
    }

    /** Returns the innermost of this scope and those around it that matches. */
    public @Nullable ScopeNode find(Predicate<ScopeNode> matching) {
        ScopeNode scope = this;
        while (scope != null && !matching.test(scope)) {
            scope = scope.parent;
        }
        return scope;
    }

    /** Has this scope cancelled with its parent, until the result is closed. */
    public Registration followParent() {
        ScopeNode outer = parent;
        if (outer == null) {
            return Registrations.NONE;
        }
        AutoCloseable cascade = () -> cancel().run();
        outer.onCancel(cascade);
        return () -> outer.removeHook(cascade);
    }

    /** Returns what a breaker admitted this attempt with, by which it knows the calls inside its own trial. */
    BreakerState.@Nullable Ticket breakerTicket() {
        return breakerTicket;
    }

    void setBreakerTicket(BreakerState.@Nullable Ticket ticket) {
        breakerTicket = ticket;
    }

    public boolean isCancellable() {
        return cancellable;
    }

    /** Says that repeating this scope, or any around it, would repeat unsafe work or multiply retries. */
    public void blockRepeats() {
        addBlocks(1);
    }

    /** Takes one {@link #blockRepeats()} back: the work provably did not happen, or the retried call recovered. */
    public void unblockRepeats() {
        addBlocks(-1);
    }

    private void addBlocks(int count) {
        for (ScopeNode scope = this; scope != null; scope = scope.parent) {
            REPEAT_BLOCKS.addAndGet(scope, count);
        }
    }

    /** Tells this scope and those around it how a call of that guard has ended. */
    void noteOutage(String guard, boolean met) {
        for (ScopeNode scope = this; scope != null; scope = scope.parent) {
            if (met || guard.equals(scope.outageOf)) {
                scope.outageOf = met ? guard : null;
            }
        }
    }

    void forgetOutage() {
        String guard = outageOf;
        if (guard != null) {
            noteOutage(guard, false);
        }
    }

    public @Nullable String outageOf() {
        return outageOf;
    }

    public boolean mayRepeat() {
        return repeatBlocks == 0;
    }

    /**
     * Blocks repeats for unsafe work that is about to start. Returns false if it must not start, because an attempt
     * around it has been cancelled, or followed by another that will do the same work.
     */
    public boolean beginUnsafeWork() {
        // This and beginRepeat each write and then read what the other writes, so they cannot both go ahead.
        blockRepeats();
        for (ScopeNode scope = this; scope != null; scope = scope.parent) {
            if (scope.cancelled || (scope.parent != null && scope.parent.newestAttempt > scope.attemptNumber)) {
                unblockRepeats();
                return false;
            }
        }
        return true;
    }

    /** Returns whether a retry or hedge may start inside this scope. If so, earlier attempts start no unsafe work. */
    public boolean beginRepeat(int number) {
        int before = newestAttempt;
        if (mayRepeat()) {
            newestAttempt = number;
            if (mayRepeat()) {
                return true;
            }
            newestAttempt = before;
        }
        return false;
    }

    /** Runs the hook on cancellation: at once if that has happened, and never if the scope has finished. */
    public void onCancel(AutoCloseable hook) {
        synchronized (this) {
            if (!cancelled) {
                if (!finished) {
                    if (hooks == null) {
                        hooks = new LinkedHashSet<>(4);
                    }
                    hooks.add(hook);
                }
                return;
            }
        }
        run(hook);
    }

    public synchronized void removeHook(AutoCloseable hook) {
        if (hooks != null) {
            hooks.remove(hook);
        }
    }

    public boolean isCancelled() {
        return cancelled;
    }

    /** Marks the scope cancelled, and returns the running of its hooks, which may block, for the caller to place. */
    public synchronized Runnable cancel() {
        cancelled = !finished;
        Set<AutoCloseable> due = hooks;
        hooks = null;
        return due == null || due.isEmpty() ? NO_HOOKS : () -> due.forEach(this::run);
    }

    /** The work ended by itself, so its hooks never run. */
    public synchronized void finish() {
        finished = !cancelled;
        hooks = null;
    }

    private void run(AutoCloseable hook) {
        try {
            hook.close();
        } catch (Throwable thrown) {
            onHookFailure.accept(thrown);
        }
    }
}
