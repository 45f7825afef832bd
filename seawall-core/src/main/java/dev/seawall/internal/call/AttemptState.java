package dev.seawall.internal.call;

import dev.seawall.CallTimeoutException;
import dev.seawall.internal.Causes;
import dev.seawall.internal.Nanos;
import dev.seawall.internal.call.CallOutcome.Kind;
import dev.seawall.internal.replica.ReplicaUse;
import dev.seawall.spi.CallTrait;
import dev.seawall.spi.Lease;
import dev.seawall.spi.Verdict;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The decisions about one attempt, written once for both drivers: admit it, then either settle it, or cut it short and
 * wait for its work to end. The driver makes sure that exactly one of the two happens.
 */
@SuppressWarnings("ReferenceEquality")
public final class AttemptState {
    public final Call call;
    private final boolean cancellable;
    public int number;
    public long start;
    /** Read from the clock only if there are listeners. */
    long end;

    public long deadline;
    /** The deadline as the guard's own limits alone would have it. */
    private long ownDeadline;

    /** The shortest limit that this service has set further out: that of the route, or of another guard. */
    private long limitAround;

    final BreakerPass pass;
    Lease.Terms leaseTerms = Lease.Terms.NONE;

    JoinedCalls.@Nullable Ending joined;

    /** Made on demand. As with the scope, a cut that comes meanwhile is seen by one side or the other. */
    private volatile @Nullable ReplicaUse replicaUse;

    /** The pool thread that the work is on, if it is on one. */
    public volatile @Nullable Thread poolThread;

    private boolean holdsPermit;
    private boolean abandoned;
    private @Nullable ContextState context;
    private @Nullable Throwable stuckAt;
    // Each side writes one of these and then reads the other, so a scope made during a cut is cancelled by one of them.
    private volatile @Nullable ScopeNode scope;
    private volatile boolean cutShort;
    private boolean timedOut;

    /** {@code cancellable} says whether it can be cut short before its deadline by other means than an interrupt. */
    public AttemptState(Call call, boolean cancellable) {
        this.call = call;
        this.cancellable = cancellable;
        this.pass = new BreakerPass(call);
    }

    /** Returns the refusal, or null if the attempt may start. The call has a permit for it, if it needs one. */
    @Nullable
    public CallOutcome admit(long now) {
        CallOutcome stop = call.stopAt(now);
        if (stop != null) {
            return stop;
        }
        start = now;
        ownDeadline = Math.min(call.ownDeadline, Nanos.plus(now, call.settings.attemptTimeout()));
        deadline = Math.min(ownDeadline, call.deadline);
        limitAround = call.parent.shortestOwnLimit;
        if (call.isJoined() && call.namesRoute()) {
            JoinedCalls.namesOwnRoute(call);
        }
        if (!pass.admit(now, deadline)) {
            return call.breakerIsOpen();
        }
        CallOutcome heldBack = Pacing.holdBack(call, now);
        if (heldBack != null) {
            return withdrawn(heldBack);
        }
        if (call.attempts > 0 && !call.scope().beginRepeat(call.attempts + 1)) {
            // The caller gets the last attempt's failure instead, unless that is a timeout whose hooks are still
            // running.
            return withdrawn(timeout(null));
        }
        if (call.adapter.has(CallTrait.UNSAFE) && !call.scope().beginUnsafeWork()) {
            return withdrawn(call.now() >= call.deadline ? call.outOfTime(null) : CallOutcome.cancelled(null));
        }
        number = ++call.attempts;
        call.lastAttemptStart = now;
        holdsPermit = call.takeSparePermit();
        return null;
    }

    /** Gives the breaker's admission back, since the attempt will not start after all. */
    private CallOutcome withdrawn(CallOutcome refusal) {
        giveNoVerdict();
        return refusal;
    }

    /** Readies the object for another attempt. */
    public void clear() {
        returnPermit();
        if (scope != null) {
            scope = null;
            context = null;
        }
        if (cutShort) {
            cutShort = false;
            stuckAt = null;
        }
        joined = null;
        pass.clear();
        if (replicaUse != null) {
            replicaUse = null;
        }
        if (leaseTerms != Lease.Terms.NONE) {
            leaseTerms = Lease.Terms.NONE;
        }
    }

    /** What the work sees. It is made on demand, since most work never looks. */
    public ContextState context() {
        if (context != null) {
            return context;
        }
        boolean watched = cancellable || (call.parent.scope != null && call.parent.scope.isCancellable());
        ScopeNode made = new ScopeNode(call.scope(), number, watched, call.guard.callbackFailures);
        made.setBreakerTicket(pass.ticket);
        made.replicaUse = replicaUse();
        scope = made;
        if (cutShort) {
            made.cancel().run();
        }
        return contextFor(made);
    }

    /** Gives the attempt all the time that its call has left. Nothing may be watching its deadline meanwhile. */
    public void dropAttemptTimeout() {
        ownDeadline = call.ownDeadline;
        deadline = call.deadline;
        ScopeNode own = scope;
        if (own != null) {
            contextFor(own);
        }
    }

    private ContextState contextFor(ScopeNode own) {
        long shortestOwnLimit =
                Math.min(limitAround, Math.min(call.settings.timeout(), call.settings.attemptTimeout()));
        context = new ContextState(
                call.guard.time, deadline, shortestOwnLimit, call.parent.declaredPriority, own, call.parent.route);
        return context;
    }

    /** The work returned before the attempt was cut short. */
    public CallOutcome settle(@Nullable Object result) {
        CallOutcome outcome = call.adapter == Call.PLAIN && joined == null ? CallOutcome.SUCCESS : judge(result);
        if (leaseTerms != Lease.Terms.CALL && leaseTerms != Lease.Terms.ADMISSION) {
            giveVerdict(outcome);
        }
        finishScope();
        return ended(outcome);
    }

    @SuppressWarnings("NullAway") // the result is null only where T is nullable
    private CallOutcome judge(@Nullable Object result) {
        CallOutcome outcome = OutcomeClassifier.result(call, result, joined);

        if (outcome.hasResult()) {
            Lease.Terms terms = call.adapter.leaseTerms(result);
            leaseTerms = terms == Lease.Terms.NONE || outcome.kind == Kind.SUCCESS ? terms : Lease.Terms.PERMIT;
        }
        return outcome;
    }

    /**
     * The work threw before the attempt was cut short.
     *
     * @param interrupted whether the caller's thread has been interrupted by someone else than a guard
     */
    public CallOutcome settle(Throwable thrown, boolean interrupted) {
        CallOutcome outcome = OutcomeClassifier.exception(call, thrown, joined);
        if (outcome.kind == Kind.FAILURE || outcome.kind == Kind.CANCELLED) {
            if (interrupted) {
                outcome = CallOutcome.cancelled(thrown);
            } else if (call.now() >= deadline) {
                outcome = timeout(thrown); // a limit inside the work, set from ours, beat our timer to it
            }
        }
        giveVerdict(outcome);
        ScopeNode own = scope;
        if (own != null && (outcome.kind == Kind.TIMEOUT || outcome.kind == Kind.CANCELLED)) {
            own.cancel().run();
        }
        finishScope();
        return ended(outcome);
    }

    private void finishScope() {
        ScopeNode own = scope;
        if (own != null) {
            own.finish();
        }
    }

    private CallOutcome ended(CallOutcome outcome) {
        if (outcome.isPending()) {
            call.pendingAnswers++;
        }
        Pacing.attemptEnded(call, outcome, start, pass.leftToInnerRoute);
        ReplicaUse use = replicaUse;
        if (outcome.kind == Kind.FAILURE && use != null && use.canMoveOn()) {
            outcome = outcome.leftTo(use.neverLeft() ? CallOutcome.Move.NEVER_LEFT : CallOutcome.Move.SHED);
        }
        returnPermit();
        return announce(outcome);
    }

    private CallOutcome announce(CallOutcome outcome) {
        pass.tellChanges();
        if (call.listeners != null) {
            end = call.now();
            call.listeners.attemptEnded(number, outcome, end - start);
        }
        return outcome;
    }

    /**
     * Stops waiting for the work: a timeout if the deadline has passed, and a cancellation if not. It runs no user code,
     * and may be called from another thread than the work's.
     *
     * @param runner the thread that the work is on, if any
     * @return the running of the cancel hooks
     */
    public Runnable cut(@Nullable Thread runner) {
        long now = call.now();
        timedOut = now >= deadline;
        if (timedOut && runner != null) {
            stuckAt = call.guard.stackSampler.sample(runner, now);
        }
        giveVerdict(timedOut ? Verdict.OUT_OF_TIME : Verdict.ANSWER, false, null);
        abandoned = call.enclosingAttempt == null;
        if (abandoned) {
            call.guard.counters.abandoned.incrementAndGet();
        }
        cutShort = true;
        ReplicaUse use = replicaUse; // read again, since the work may have made it meanwhile
        if (use != null) {
            use.endWithNoVerdict();
        }
        ScopeNode own = scope;
        return own == null ? ScopeNode.NO_HOOKS : own.cancel();
    }

    public boolean isCutShort() {
        return cutShort;
    }

    /** Returns how an attempt that was cut short has ended. {@code thrown} is the work's reaction, if it has come. */
    public CallOutcome outcomeAfterCut(@Nullable Throwable thrown) {
        if (thrown != null && !(thrown instanceof Exception)) {
            return announce(CallOutcome.of(Kind.ERROR, thrown));
        }
        return announce(timedOut ? timeout(thrown == null ? stuckAt : thrown) : CallOutcome.cancelled(thrown));
    }

    /** The work of an attempt that was cut short has ended, or has been given up on. Returns false the second time. */
    public boolean endAbandonedWork() {
        boolean first = abandoned;
        abandoned = false;
        if (first) {
            call.guard.counters.abandoned.decrementAndGet();
        }
        returnPermit();
        return first;
    }

    private void returnPermit() {
        if (holdsPermit) {
            holdsPermit = false;
            call.receivePermit();
        }
    }

    public CallOutcome timeout(@Nullable Throwable cause) {
        return deadline == call.deadline
                ? call.outOfTime(cause)
                : call.timeout(CallTimeoutException.ATTEMPT_TIMEOUT, call.settings.attemptTimeout(), cause);
    }

    void giveVerdict(CallOutcome outcome) {
        giveVerdict(outcome.verdict, outcome.kind == Kind.SUCCESS, outcome.thrown);
    }

    void giveNoVerdict() {
        giveVerdict(Verdict.ANSWER, false, null);
    }

    /** Tells the breakers and the replica. An answer counts for them if it came as a result; as an exception it is not counted. */
    private void giveVerdict(Verdict verdict, boolean returned, @Nullable Throwable thrown) {
        ReplicaUse use = replicaUse;
        if (!verdict.isFailure() && returned) {
            if (use != null) {
                use.succeeded();
            }
            pass.succeeded(start);
            return;
        }
        boolean counts = verdict.isFailure() && countsAgainst(verdict);
        Supplier<String> cause = () -> FailureCause.of(verdict, thrown);
        if (use != null && (counts || verdict.is(Verdict.OVERLOADED))) {
            boolean tooSlow = verdict.is(Verdict.OUT_OF_TIME);
            if (thrown != null && !tooSlow && Causes.isFailureToConnect(thrown)) {
                use.markNeverLeft(); // whether the work is safe to repeat is judged apart from this
            }
            use.failed(tooSlow, !tooSlow && use.neverLeft() && RepeatDecisions.isSafeToRepeat(call), cause);
        } else if (use != null) {
            use.endWithNoVerdict();
        }
        if (counts) {
            pass.failed(start, number > 1 || JoinedCalls.isInRepeat(call), cause);
        } else {
            pass.release();
        }
    }

    /** Returns the telling of the breakers' changes of state, which may run after this object has been used again. */
    public Runnable breakerChanges() {
        return pass.changesToTell();
    }

    /** Call it from the attempt's own work. */
    public ReplicaUse replicaUse() {
        ReplicaUse use = replicaUse;
        if (use == null) {
            use = new ReplicaUse(call.guard.replicas, call.trail(), start);
            replicaUse = use;
            if (cutShort) {
                use.endWithNoVerdict();
            }
        }
        return use;
    }

    private boolean countsAgainst(Verdict failure) {
        boolean callerWasImpatient = deadline - start < Math.min(ownDeadline - start, limitAround) / 2;
        return failure.is(Verdict.FAILURE) || (failure.is(Verdict.OUT_OF_TIME) && !callerWasImpatient);
    }

    /** Returns a copy that a lease can keep while this object goes on to other attempts. */
    AttemptState copyFor(Call callCopy) {
        AttemptState copy = new AttemptState(callCopy, false);
        copy.start = start;
        copy.deadline = deadline;
        copy.ownDeadline = ownDeadline;
        copy.limitAround = limitAround;
        copy.number = number;
        copy.replicaUse = replicaUse;
        pass.copyTo(copy.pass);
        copy.leaseTerms = leaseTerms;
        return copy;
    }
}
