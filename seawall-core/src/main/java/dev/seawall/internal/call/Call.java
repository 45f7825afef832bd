package dev.seawall.internal.call;

import dev.seawall.BulkheadFullException;
import dev.seawall.CallTimeoutException;
import dev.seawall.CircuitOpenException;
import dev.seawall.FailedResultException;
import dev.seawall.RateLimitedException;
import dev.seawall.SwitchedOffException;
import dev.seawall.internal.Nanos;
import dev.seawall.internal.call.CallOutcome.Kind;
import dev.seawall.internal.strategy.BreakerState;
import dev.seawall.internal.strategy.HedgePolicy;
import dev.seawall.internal.strategy.PermitPool;
import dev.seawall.internal.strategy.RateWindow;
import dev.seawall.internal.strategy.SharedQuota;
import dev.seawall.spi.CallAdapter;
import dev.seawall.spi.CallTrait;
import dev.seawall.spi.Lease;
import java.time.Duration;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The decisions about one call, written once for both drivers: admit it and finish it. {@link RepeatDecisions} allows another attempt. Nothing here
 * waits. The driver lets one thread in at a time, and the blocking driver uses the same object for call after call.
 *
 * <p>Permits: the call holds at most one spare, an attempt takes it, and gives it back when its work has really ended.
 */
@SuppressWarnings({"NullAway.Init", "ReferenceEquality"}) // begin() sets every field
public final class Call implements BreakerState.Applicant {
    public static final CallAdapter<@Nullable Object> PLAIN = new CallbackAdapter<>();

    public GuardState guard;
    public GuardSettings settings;
    public CallAdapter<@Nullable Object> adapter;
    public ContextState parent;
    /** The running attempt of the same guard that this call joins, as {@link JoinedCalls} explains. */
    @Nullable
    AttemptState enclosingAttempt;

    @Nullable
    public ListenerGroup listeners;

    public long start;
    /** When the guard's own timeout passes. */
    long ownDeadline;
    /** The earlier of that and the caller's deadline. */
    public long deadline;

    public int attempts;
    /** How many of them learned only that the answer is pending. Those do not count toward the limit. */
    int pendingAnswers;

    long lastAttemptStart;
    /** Why the last failed attempt was the last. It is set whenever one is. */
    @Nullable
    String whyNotRetried;
    /** What became of the retries of a failed call inside this one, if those were left to it. */
    @Nullable
    String retriesInside;

    /** Where a call that goes on elsewhere began, if the log wants to know. */
    public @Nullable Throwable origin;

    private @Nullable CallLease admittedBy;
    private @Nullable PermitPool bulkhead;
    private @Nullable RateWindow rateLimit;
    private @Nullable BreakerState breaker;
    boolean keyed;
    private boolean interrupts;
    /** A callback with no operation, that joins no call and is not hedged. */
    private boolean plain;

    private volatile @Nullable ScopeNode scope;
    private boolean hasSparePermit;
    private boolean blocksParent;
    private boolean finished;

    public void begin(
            GuardState guard,
            @Nullable String key,
            CallAdapter<@Nullable Object> adapter,
            ContextState parent,
            @Nullable AttemptState enclosingAttempt) {
        start = guard.time.nanoTime();
        GuardSettings settings = guard.settingsFor(key, start);
        if (adapter.has(CallTrait.BACKGROUND)) {
            settings = settings.forBackground();
        }
        keyed = key != null;
        // A reference store pays the collector's barrier, and most calls on a thread repeat the last one's.
        if (this.settings != settings || this.adapter != adapter || this.enclosingAttempt != enclosingAttempt) {
            plan(guard, settings, adapter, enclosingAttempt);
        }
        if (this.parent != parent) {
            this.parent = parent;
        }
        attempts = 0;
        pendingAnswers = 0;
        blocksParent = false;
        finished = false;
        ListenerGroup all = guard.listeners.current;
        if (all != null && enclosingAttempt == null) {
            listeners = all.callStarted();
        }
        ownDeadline = Nanos.plus(start, settings.timeout());
        deadline = Math.min(ownDeadline, parent.deadlineOn(guard.time, start));
    }

    private void plan(
            GuardState newGuard,
            GuardSettings newSettings,
            CallAdapter<@Nullable Object> newAdapter,
            @Nullable AttemptState newEnclosing) {
        guard = newGuard;
        settings = newSettings;
        adapter = newAdapter;
        enclosingAttempt = newEnclosing;
        admittedBy = (CallLease) adapter.admittedBy();
        bulkhead = admittedBy == null ? JoinedCalls.stageToPass(this, GuardSettings::bulkhead) : null;
        rateLimit = admittedBy == null ? JoinedCalls.stageToPass(this, GuardSettings::rateLimit) : null;
        breaker = JoinedCalls.stageToPass(this, GuardSettings::breaker);
        interrupts = settings.interrupts() && !adapter.has(CallTrait.NOT_INTERRUPTED);
        plain = adapter == PLAIN && enclosingAttempt == null && settings.hedge() == null;
    }

    /** Lets go of the request's objects, and of the permit if a fault in the driver has left it here. */
    public void clear() {
        releaseSparePermit();
        if (parent != ContextState.NONE) {
            parent = ContextState.NONE;
        }
        if (!plain || listeners != null) {
            forgetPlan(); // a guard's meters stay for as long as anything refers to it
        }
        if (scope != null) {
            scope = null;
            retriesInside = null;
        }
    }

    @SuppressWarnings("NullAway") // begin() sets them again
    private void forgetPlan() {
        guard = null;
        settings = null;
        adapter = null;
        enclosingAttempt = null;
        admittedBy = null;
        listeners = null;
    }

    /** Returns a copy that a lease can keep while this object goes on to other calls. */
    public Call copy() {
        return copyWith(PLAIN, parent.routeAlone());
    }

    private Call copyWith(CallAdapter<@Nullable Object> itsAdapter, ContextState itsParent) {
        Call copy = new Call();
        copy.keyed = keyed;
        copy.plan(guard, settings, itsAdapter, enclosingAttempt);
        copy.parent = itsParent;
        copy.listeners = listeners;
        copy.start = start;
        copy.ownDeadline = ownDeadline;
        copy.deadline = deadline;
        return copy;
    }

    /** Returns a copy of a call that has only begun, for the other driver to run. */
    public Call copyToRun() {
        Call copy = copyWith(adapter, parent);
        copy.origin = guard.failures.originIfWanted();
        return copy;
    }

    public long now() {
        return guard.time.nanoTime();
    }

    /** Whether the call passes the kill switch, bulkhead, rate limit and breaker itself. */
    boolean needsAdmission() {
        return enclosingAttempt == null && admittedBy == null;
    }

    /** Returns the refusal, or null to go on. */
    @Nullable
    public CallOutcome admit() {
        if ((settings.killSwitch() != null || guard.offForTheFleet) && needsAdmission() && !guard.isEnabled(settings)) {
            return CallOutcome.of(Kind.REJECTED, new SwitchedOffException(guard.name));
        }
        return stopAt(start);
    }

    /** Returns why no more work may start, or null. */
    @Nullable
    CallOutcome stopAt(long now) {
        if (now >= deadline) {
            return outOfTime(null);
        }
        return parent.scope != null && parent.scope.isCancelled() ? CallOutcome.cancelled(null) : null;
    }

    public CallOutcome outOfTime(@Nullable Throwable cause) {
        return deadline < ownDeadline
                ? timeout(CallTimeoutException.DEADLINE, Math.max(0, deadline - start), cause)
                : timeout(CallTimeoutException.TIMEOUT, settings.timeout(), cause);
    }

    public CallOutcome timeout(String limitName, long limit, @Nullable Throwable cause) {
        return CallOutcome.of(
                Kind.TIMEOUT, new CallTimeoutException(guard.name, limitName, Duration.ofNanos(limit), cause));
    }

    @Nullable
    public PermitPool bulkhead() {
        return bulkhead;
    }

    public boolean runsOffThread() {
        return adapter.has(CallTrait.OFF_CALLER_THREAD)
                || (adapter.has(CallTrait.NEEDS_INTERRUPT) && !settings.interrupts())
                || (bulkhead != null && bulkhead.usesThreads() && !adapter.has(CallTrait.ON_CALLER_THREAD));
    }

    /** Whether a blocking call could be made in a better way than on the caller's thread. */
    public boolean mayGoElsewhere() {
        return !plain || (bulkhead != null && bulkhead.usesThreads());
    }

    public boolean overlapsAttempts() {
        return settings.hedge() != null
                && admittedBy == null
                && !adapter.has(CallTrait.NOT_HEDGED)
                && !JoinedCalls.retriesAt(enclosingAttempt);
    }

    public boolean interrupts() {
        return interrupts;
    }

    /** Whether it runs inside an attempt of the same guard, which counts for both. */
    public boolean isJoined() {
        return enclosingAttempt != null;
    }

    /** Returns whether the next attempt has a permit, or needs none. */
    public boolean tryPermit() {
        if (bulkhead != null && !hasSparePermit) {
            hasSparePermit = bulkhead.tryAcquire();
            return hasSparePermit;
        }
        return true;
    }

    /** Joins the bulkhead's queue, or returns null if the call may not or it is full. */
    public PermitPool.@Nullable Waiter queueForPermit(PermitPool bulkhead, Runnable onGrant) {
        return mayQueue(bulkhead) && !isBreakerOpenAt(start) ? bulkhead.enqueue(parent.priority(), onGrant) : null;
    }

    /** Returns why the call has neither a permit nor a place in the queue. */
    public CallOutcome notQueued(@Nullable PermitPool bulkhead) {
        return bulkhead != null && mayQueue(bulkhead) && isBreakerOpenAt(start) ? breakerIsOpen() : noPermit(start);
    }

    private boolean mayQueue(PermitPool bulkhead) {
        return queueUntil(bulkhead) > start;
    }

    public long queueUntil(PermitPool bulkhead) {
        return Math.min(deadline, Nanos.plus(start, bulkhead.maxWait(adapter.has(CallTrait.WAITS_FOR_PERMIT))));
    }

    public CallOutcome noPermit(long now) {
        return now >= deadline ? outOfTime(null) : CallOutcome.of(Kind.REJECTED, new BulkheadFullException(guard.name));
    }

    /** Hands the spare permit on, and returns whether there was one. */
    boolean takeSparePermit() {
        boolean had = hasSparePermit;
        hasSparePermit = false;
        return had;
    }

    /** Takes a permit from the queue, or from an attempt that is done with it. */
    public void receivePermit() {
        if (finished || hasSparePermit) {
            releasePermit();
        } else {
            hasSparePermit = true;
        }
    }

    private void releaseSparePermit() {
        if (takeSparePermit()) {
            releasePermit();
        }
    }

    void releasePermit() {
        if (bulkhead != null) {
            bulkhead.release();
        }
    }

    /** Refuses an attempt now that the breaker would refuse, so that it neither waits for a turn nor spends one. */
    @Nullable
    public CallOutcome refusalBeforeTurn(long now) {
        if (rateLimit == null || breaker == null) {
            return null;
        }
        return now < deadline && breaker.refuses(now, this) ? breakerIsOpen() : null;
    }

    boolean isBreakerOpenAt(long time) {
        BreakerState inUse = JoinedCalls.nearestStage(this, call -> call.breaker);
        return inUse != null && inUse.isOpenAt(time);
    }

    CallOutcome breakerIsOpen() {
        return CallOutcome.of(Kind.REJECTED, new CircuitOpenException(guard.name));
    }

    /**
     * Books the next attempt's turn at the rate limit: {@code now} if there is no limit, NEVER if it refuses, or
     * {@link SharedQuota#UNDECIDED}.
     *
     * @param firstAsked when this attempt first asked
     */
    public long reserveTurn(long now, long firstAsked) {
        // A joined call's first attempt uses the turn of the call around it. Each further one needs its own.
        RateWindow limit = attempts == 0 ? rateLimit : JoinedCalls.nearestStage(this, call -> call.rateLimit);
        return limit == null ? now : limit.reserve(guard.time, deadline, now - firstAsked);
    }

    public CallOutcome noTurn() {
        if (now() >= deadline) {
            return outOfTime(null);
        }
        String shared = rateLimit == null ? null : rateLimit.explainSharedRefusal();
        return CallOutcome.of(
                Kind.REJECTED,
                shared == null ? new RateLimitedException(guard.name) : new RateLimitedException(guard.name, shared));
    }

    /** The breaker that hears of this call's attempts. */
    @Nullable
    public BreakerState breaker() {
        return breaker;
    }

    /** Returns null if the breaker refuses. */
    BreakerState.@Nullable Ticket admitTo(BreakerState breaker, long now, long attemptDeadline) {
        JoinedCalls.asksOwnBreaker(this);
        if (admittedBy != null) {
            return breaker.renew(admittedBy.ticket(), now);
        }
        // A background call's long wait must not keep the requests from trying the dependency.
        return breaker.admit(now, Math.min(attemptDeadline, Nanos.plus(now, guard.settings.timeout())), this);
    }

    @Override
    public boolean runsUserCallback() {
        return adapter instanceof CallbackAdapter;
    }

    @Override
    public BreakerState.@Nullable Ticket findEnclosingTicket(Predicate<BreakerState.Ticket> matching) {
        ScopeNode found = parent.scope == null
                ? null
                : parent.scope.find(each -> each.breakerTicket() != null && matching.test(each.breakerTicket()));
        return found == null ? null : found.breakerTicket();
    }

    /** The parent of the attempts' scopes, which collects their reasons not to be repeated. */
    public synchronized ScopeNode scope() { // hedges ask from their own threads
        ScopeNode made = scope;
        if (made == null) {
            made = new ScopeNode(parent.scope, 1, false, guard.callbackFailures);
            scope = made;
        }
        return made;
    }

    /** Whether nothing that its attempts have done forbids another. */
    boolean scopeAllowsRepeat() {
        ScopeNode made = scope;
        return made == null || made.mayRepeat();
    }

    /** Retry happens at one level, and this is it. */
    void blockParent() {
        if (!blocksParent && parent.scope != null) {
            blocksParent = true;
            parent.scope.blockRepeats();
        }
    }

    /** The call has an answer after all, so the guards around it are free to retry other failures. */
    private void unblockParent() {
        if (blocksParent && parent.scope != null) {
            blocksParent = false;
            parent.scope.unblockRepeats();
        }
    }

    /** A fallback has answered, so what fails from here on has another cause than this call. */
    public void recovered() {
        unblockParent();
        if (parent.scope != null) {
            parent.scope.forgetOutage();
        }
    }

    /** Releases a result that the caller will not get, and returns whether that has made it unusable. */
    public boolean discard(@Nullable Object result) {
        try {
            return result != null && adapter.discard(result);
        } catch (Throwable thrown) {
            guard.callbackFailures.accept(thrown);
            return true;
        }
    }

    /** Drops a failed attempt's result before the next, and returns what the caller gets if that is then refused. */
    public CallOutcome setAside(CallOutcome failed, @Nullable Object result) {
        return failed.hasResult() && discard(result)
                ? new CallOutcome(failed.kind, new FailedResultException(guard.name, result), failed.verdict)
                : failed;
    }

    /** Ends the call. {@code last} is the attempt that produced the result, if there is one. */
    public void finish(CallOutcome outcome, @Nullable Object result, @Nullable AttemptState last) {
        finished = true;
        if (outcome == CallOutcome.SUCCESS && plain && attempts == 1 && listeners == null) {
            releaseSparePermit();
            guard.counters.successes.increment();
        } else {
            finishInFull(outcome, result, last);
        }
    }

    @SuppressWarnings("NullAway") // the result is null only where T is nullable
    private void finishInFull(CallOutcome outcome, @Nullable Object result, @Nullable AttemptState last) {
        if (outcome.kind == Kind.SUCCESS || outcome.isAnswer()) {
            unblockParent();
        }
        if (enclosingAttempt != null) {
            JoinedCalls.finish(this, enclosingAttempt, outcome, result);
        }
        // A callback that only passes a failure on says nothing new of its dependency.
        if (parent.scope != null && (outcome.hasResult() || outcome.isOutage())) {
            parent.scope.noteOutage(guard.name, outcome.isOutage());
        }
        HedgePolicy hedge = settings.hedge();
        if (hedge != null && hedge.percentile() > 0 && outcome.kind == Kind.SUCCESS && enclosingAttempt == null) {
            guard.latencies.record(now() - start);
        }
        Lease.Terms terms = last != null && outcome.hasResult() ? last.leaseTerms : Lease.Terms.NONE;
        if (last != null && terms != Lease.Terms.NONE) {
            adapter.hold(result, new CallLease(this, last));
        }
        releaseSparePermit();
        if (enclosingAttempt == null && terms != Lease.Terms.CALL) {
            guard.count(this, outcome, listeners == null ? 0 : (last == null ? now() : last.end) - start);
        }
    }
}
