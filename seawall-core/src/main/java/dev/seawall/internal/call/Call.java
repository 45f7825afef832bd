package dev.seawall.internal.call;

import dev.seawall.BulkheadFullException;
import dev.seawall.CallTimeoutException;
import dev.seawall.FailedResultException;
import dev.seawall.RateLimitedException;
import dev.seawall.SwitchedOffException;
import dev.seawall.internal.CallSites;
import dev.seawall.internal.Logs;
import dev.seawall.internal.Nanos;
import dev.seawall.internal.call.CallOutcome.Kind;
import dev.seawall.internal.replica.ReplicaUse;
import dev.seawall.internal.strategy.BreakerState;
import dev.seawall.internal.strategy.HedgePolicy;
import dev.seawall.internal.strategy.PermitPool;
import dev.seawall.internal.strategy.RateWindow;
import dev.seawall.internal.strategy.SharedQuota;
import dev.seawall.spi.CallAdapter;
import dev.seawall.spi.CallTrait;
import dev.seawall.spi.Lease;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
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

    /** How many of them a replica did not take, so that the call went on to another. Those do not count either. */
    int moves;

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
    /** What the route is worked out from: the adapter, or else the callback's class if that counts. */
    private CallAdapter<?> routeAdapter;

    private @Nullable Class<?> callback;
    private @Nullable String route;

    /** Its route's count of a crowded bulkhead's permits, while this call is in it. */
    private @Nullable AtomicInteger routeCount;

    /** The replicas that its attempts have gone to, and those of the calls that have joined it. */
    private ReplicaUse.@Nullable Trail trail;

    private boolean hasSparePermit;
    private boolean blocksParent;
    private boolean finished;

    public void begin(
            GuardState guard,
            @Nullable String key,
            CallAdapter<@Nullable Object> adapter,
            Class<?> callback,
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
        Class<?> ownCallback = needsAdmission() ? callback : null;
        if (this.callback != ownCallback) {
            this.callback = ownCallback;
        }
        attempts = 0;
        moves = 0;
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
        routeAdapter = newAdapter;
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
        leaveRouteCount();
        if (route != null || trail != null) {
            route = null;
            trail = null;
        }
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
        routeAdapter = null;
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
        copy.routeAdapter = routeAdapter;
        copy.callback = callback;
        copy.route = route;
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

    /** Returns the kind of call, or null if it has none. */
    @Nullable
    String route() {
        String name = routeName();
        return name.isEmpty() ? null : name;
    }

    /** Whether a joined call has a route of its own. An adapter is taken to name one, which spares working it out. */
    boolean namesRoute() {
        return !runsUserCallback() || (adapter != PLAIN && route() != null);
    }

    String routeName() {
        String known = route;
        if (known == null) {
            known = CallRoutes.of(routeAdapter, callback, guard);
            route = known;
        }
        return known;
    }

    /** A job has a longer time than the requests that have failed on its route, so its statements are let through. */
    boolean mayBeRefusedForRoute() {
        return admittedBy == null || !adapter.has(CallTrait.BACKGROUND);
    }

    @Nullable
    CallLease lease() {
        return admittedBy;
    }

    /** Hedges may race to make it, and then only know less of each other. */
    ReplicaUse.Trail trail() {
        if (trail == null) {
            trail = enclosingAttempt == null ? new ReplicaUse.Trail() : enclosingAttempt.call.trail();
        }
        return trail;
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
            if (bulkhead.isCrowded() && route() != null) {
                enterCrowded(bulkhead);
            }
            return hasSparePermit;
        }
        return true;
    }

    private void enterCrowded(PermitPool crowded) {
        hasSparePermit = hasSparePermit || crowded.tryAcquireSpare(routeName(), parent.priority(), start);
        if (hasSparePermit && routeCount == null) {
            routeCount = crowded.routes().add(routeName(), start);
        }
    }

    void leaveRouteCount() {
        AtomicInteger count = routeCount;
        if (count != null) {
            routeCount = null;
            count.decrementAndGet();
        }
    }

    void handRouteCountTo(Call lease) {
        lease.routeCount = routeCount;
        routeCount = null;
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
        return now < deadline && BreakerPass.refuses(this, breaker, now) ? breakerIsOpen() : null;
    }

    boolean isBreakerOpenAt(long time) {
        return BreakerPass.isOpenAt(this, time);
    }

    CallOutcome breakerIsOpen() {
        return BreakerPass.refusal(this);
    }

    /**
     * Books the next attempt's turn at the rate limit: {@code now} if there is no limit, NEVER if it refuses, or
     * {@link SharedQuota#UNDECIDED}.
     *
     * @param firstAsked when this attempt first asked
     */
    public long reserveTurn(long now, long firstAsked) {
        // A joined call's first attempt uses the turn of the call around it. Each further one needs its own.
        RateWindow limit = attempts == 0 ? rateLimit : nearestRateLimit();
        return limit == null ? now : limit.reserve(guard.time, deadline, now - firstAsked, cost());
    }

    @Nullable
    RateWindow nearestRateLimit() {
        return rateLimit != null || enclosingAttempt == null ? rateLimit : enclosingAttempt.call.nearestRateLimit();
    }

    /** A joined call costs what the call around it does, which is how a request is given a cost. */
    int cost() {
        return Math.max(adapter.cost(), enclosingAttempt == null ? 1 : enclosingAttempt.call.cost());
    }

    public CallOutcome noTurn() {
        if (now() >= deadline) {
            return outOfTime(null);
        }
        String detail = rateLimit == null ? null : rateLimit.explainRefusal(cost(), now());
        return CallOutcome.of(
                Kind.REJECTED,
                detail == null ? new RateLimitedException(guard.name) : new RateLimitedException(guard.name, detail));
    }

    /** The breaker that hears of this call's attempts. */
    @Nullable
    public BreakerState breaker() {
        return breaker;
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
        if (settings.replicas() != null && outcome.kind == Kind.SUCCESS && needsAdmission()) {
            warnIfReplicasWereIgnored();
        }
        if (outcome == CallOutcome.SUCCESS && plain && attempts == 1 && listeners == null) {
            releaseSparePermit();
            guard.counters.successes.increment();
        } else {
            finishInFull(outcome, result, last);
        }
        leaveRouteCount();
    }

    private void warnIfReplicasWereIgnored() {
        if ((trail == null || !trail.wasAsked()) && guard.replicas.isFirstUnusedCall()) {
            Logs.named("dev.seawall")
                    .log(
                            System.Logger.Level.WARNING,
                            "Guard '" + guard.name + "' has replicas, but a call"
                                    + CallSites.callerOfGuard(new Throwable().getStackTrace())
                                            .map(line -> " at " + line)
                                            .orElse("")
                                    + " went to none of them. Send it with a guarded HTTP client, or to the address that guard.replica() gives.");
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
