package dev.seawall.spi;

import static java.util.Objects.requireNonNull;

import dev.seawall.Registration;
import dev.seawall.internal.CallbackFailures;
import dev.seawall.internal.Registrations;
import dev.seawall.internal.call.ContextState;
import dev.seawall.internal.call.ScopeNode;
import dev.seawall.internal.driver.ThreadState;
import java.util.Optional;

/**
 * One attempt or one served request, as the work inside it sees it on any thread. Scopes form a tree that follows the
 * {@code CallContext}: "do not repeat" travels up it, and cancellation travels down.
 */
public final class WorkScope implements AutoCloseable {
    private static final CallbackFailures HOOK_FAILURES = new CallbackFailures("a request or a transaction");

    private final ScopeNode node;
    private final Registration cascade;
    private final boolean mayCancel;

    private WorkScope(ScopeNode node, Registration cascade, boolean mayCancel) {
        this.node = node;
        this.cascade = cascade;
        this.mayCancel = mayCancel;
    }

    /** Returns this thread's scope. Outside any request or guard it is a new one, which nothing repeats or cancels. */
    public static WorkScope current() {
        ScopeNode node = ThreadState.current().context().scope;
        return node == null ? forRequest() : new WorkScope(node, Registrations.NONE, false);
    }

    /** Returns a scope with nothing around it, for a server to {@link #attach()} while it serves a request. */
    public static WorkScope forRequest() {
        return new WorkScope(new ScopeNode(null, 1, false, HOOK_FAILURES), Registrations.NONE, false);
    }

    /**
     * Returns a scope inside this one, for an adapter that makes attempts of its own, numbered from 1. It is cancelled with
     * this one until it is closed.
     */
    public WorkScope openAttempt(int number) {
        ScopeNode inner = new ScopeNode(node, number, node.isCancellable(), HOOK_FAILURES);
        return new WorkScope(inner, inner.followParent(), false);
    }

    /** Returns a scope inside this one that is cancelled with it until it is closed, and that {@link #cancel()} can cancel too. */
    public WorkScope openCancellable() {
        ScopeNode inner = new ScopeNode(node, 1, true, HOOK_FAILURES);
        return new WorkScope(inner, inner.followParent(), true);
    }

    /**
     * Cancels the guarded calls in this scope, and runs their hooks on this thread.
     *
     * @throws IllegalStateException if the scope is not from {@link #openCancellable()}
     */
    public void cancel() {
        if (!mayCancel) {
            throw new IllegalStateException("Only a scope from openCancellable() can be cancelled");
        }
        node.cancel().run();
    }

    /** Makes this the scope of the current thread's context, until the same thread closes the result. */
    public Registration attach() {
        ThreadState thread = ThreadState.current();
        return thread.attach(thread.context().withScope(node));
    }

    /**
     * Call it before work that must not happen twice. Neither this scope nor any around it is repeated from then on.
     *
     * @return false if the work must not start, because an attempt around it has been given up or followed by another
     */
    public boolean beginUnsafeWork() {
        return node.beginUnsafeWork();
    }

    /** Takes one {@link #beginUnsafeWork()} back, because the work was never sent or certainly had no effect. */
    public void unsafeWorkHadNoEffect() {
        node.unblockRepeats();
    }

    /** Says that a failure has been retried already, so that neither this scope nor any around it is repeated. */
    public void forbidRepeats() {
        node.blockRepeats();
    }

    /** Returns whether nothing inside has forbidden a repeat. A server tells its caller so if something has. */
    public boolean mayRepeat() {
        return node.mayRepeat();
    }

    /**
     * Returns the name of a guard whose call inside this scope has ended in {@linkplain Verdict#asOutage() an outage} or a
     * failed socket, unless a fallback or a later call has made that good.
     */
    public Optional<String> outageOf() {
        return Optional.ofNullable(node.outageOf());
    }

    /** Returns whether this attempt, or one around it, is a retry or a hedge. */
    public boolean isRepeat() {
        return node.find(scope -> scope.attemptNumber() > 1) != null;
    }

    /** Returns whether this thread's work has left this scope, a request's, by way of {@code CallContext.detached()}. */
    public boolean isLeftByCurrentWork() {
        ContextState context = ThreadState.current().context();
        // A detached context keeps its request's route, which tells it from that of a thread outside any request.
        return context.route != null && (context.scope == null || context.scope.find(node::equals) == null);
    }

    /** Closes the hook if the scope is cancelled: at once if that has happened, and never if its work has ended. */
    public void onCancel(AutoCloseable hook) {
        node.onCancel(requireNonNull(hook, "hook"));
    }

    /** Ends a scope from {@link #openAttempt} or {@link #openCancellable()}. For any other it does nothing. */
    @Override
    public void close() {
        cascade.close();
    }
}
