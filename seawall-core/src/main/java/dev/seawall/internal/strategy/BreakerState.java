package dev.seawall.internal.strategy;

import dev.seawall.CircuitBreaker.State;
import dev.seawall.internal.Nanos;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A breaker's state machine. Each stay in a state is its own {@link Phase} object and each admission is a {@link Ticket}
 * that names one, so a result can count only toward the state that admitted it. It runs no user code.
 *
 * <p>The standard breaker opens only while nothing works. So there, any success that began during the outage closes it.
 */
@SuppressWarnings("ReferenceEquality")
public final class BreakerState {
    /** Proof of admission, to be handed back with the verdict. */
    public interface Ticket {}

    /** What a half-open breaker asks about a call that wants in. */
    public interface Applicant {
        /** Whether the work is the user's, which may reach the dependency only by way of another guarded call. */
        boolean runsUserCallback();

        /** Returns the innermost ticket that matches, among those of the attempts around the call. */
        @Nullable
        Ticket findEnclosingTicket(Predicate<Ticket> matching);
    }

    /** How long one key's breaker is kept for what it knows, once nobody calls it. */
    private static final long MEMORY_NANOS = TimeUnit.HOURS.toNanos(1);

    /** What a trial may take, so that a route still counts as failing from one trial to the next. */
    private static final long SLOW_TRIAL_NANOS = TimeUnit.SECONDS.toNanos(9);

    /** For an attempt that is let through although the breaker would not have admitted it. */
    private static final Ticket UNCOUNTED = new Ticket() {};

    /** For an attempt that has no admission of its own, and still counts: see {@link RouteBreakers#sharesTheOutage}. */
    public static final Ticket BYSTANDER = new Ticket() {};

    private interface Phase {
        State state();
    }

    private static final class Closed implements Phase, Ticket {
        final OutcomeWindow window = new OutcomeWindow();

        @Override
        public State state() {
            return State.CLOSED;
        }
    }

    private record Open(long until) implements Phase {
        @Override
        public State state() {
            return State.OPEN;
        }
    }

    private record HalfOpen(TrialPlaces trials) implements Phase {
        @Override
        public State state() {
            return State.HALF_OPEN;
        }
    }

    /** An operator holds the breaker in this state. */
    private record Forced(State state) implements Phase {}

    public final BreakerChanges changes;

    private final FailureRun run;

    /** Null in a route's own breaker. */
    private final @Nullable RouteBreakers routes;

    /** Why it last left the closed state, and when. */
    private Supplier<String> whyOpened = () -> "";

    private long openedAt;
    /** This breaker, or for one key's the guard's own, whose settings and operator it follows. */
    private final BreakerState source;

    private volatile Phase phase = new Closed();
    private volatile BreakerSettings settings;
    private volatile int resets;

    public BreakerState(BreakerSettings settings) {
        this(settings, null);
    }

    private BreakerState(BreakerSettings settings, @Nullable BreakerState source) {
        this.settings = settings;
        this.source = source == null ? this : source;
        this.resets = source == null ? 0 : source.resets;
        this.changes = new BreakerChanges();
        this.run = new FailureRun();
        this.routes = new RouteBreakers(this, source != null);
    }

    private BreakerState(BreakerState whole, String route, long now) {
        this.settings = whole.settings();
        this.source = whole.source;
        this.resets = source.resets;
        this.changes = whole.changes.forRoute(route, () -> whole.state() == State.CLOSED);
        this.run = new FailureRun(whole.run, now);
        this.routes = null;
    }

    BreakerState copyForRoute(String route, long now) {
        return new BreakerState(this, route, now);
    }

    /** Returns the routes' breakers, or null if it counts by explicit numbers or an operator has forced it. */
    public @Nullable RouteBreakers routes() {
        return settings().isStandard() && !(phase() instanceof Forced) ? routes : null;
    }

    /** A quicker test for the usual case, in which no route has failed. */
    public boolean hasRoutesInTrouble() {
        return routes != null && !routes.isEmpty();
    }

    public BreakerState copyForKey() {
        return new BreakerState(settings, this);
    }

    public BreakerState source() {
        return source;
    }

    public BreakerSettings settings() {
        return source.settings;
    }

    public void adopt(BreakerState other) {
        settings = other.settings();
    }

    private Phase phase() {
        return source == this ? phase : phaseOfKey();
    }

    private Phase phaseOfKey() {
        if (resets != source.resets) {
            followReset();
        }
        return source.phase instanceof Forced forced ? forced : phase;
    }

    private synchronized void followReset() {
        int latest = source.resets;
        if (resets != latest) {
            startAfresh();
            resets = latest;
        }
    }

    public State state() {
        return phase().state();
    }

    public boolean isForced(State state) {
        return phase() instanceof Forced forced && forced.state == state;
    }

    /** Returns whether an attempt at that time is certain to be refused. */
    public boolean isOpenAt(long time) {
        return phase() instanceof Open open ? time < open.until && !settings().watchOnly() : isForced(State.OPEN);
    }

    /** Returns whether {@link #admit} would refuse now. */
    public boolean refuses(long now, Applicant call) {
        return phase() instanceof HalfOpen halfOpen
                ? !settings().watchOnly() && hasNoPlace(halfOpen, now, call)
                : isOpenAt(now);
    }

    private synchronized boolean hasNoPlace(HalfOpen halfOpen, long now, Applicant call) {
        return halfOpen.trials.refuses(settings().trials(), now, call);
    }

    /** Returns null to refuse. */
    public @Nullable Ticket admit(long now, long attemptDeadline, Applicant call) {
        Phase seen = phase();
        if (seen instanceof Closed closed && !closed.window.isBehind(now)) {
            return closed;
        }
        if (seen instanceof Forced forced) {
            return forced.state == State.CLOSED ? UNCOUNTED : null;
        }
        Ticket ticket =
                seen instanceof Open open && now < open.until ? null : admitUnderLock(now, attemptDeadline, call);
        return ticket == null && settings().watchOnly() ? UNCOUNTED : ticket;
    }

    private synchronized @Nullable Ticket admitUnderLock(long now, long attemptDeadline, Applicant call) {
        if (phase instanceof Closed closed) {
            closed.window.slideTo(now, settings());
            return closed;
        }
        if (phase instanceof Open open && now >= open.until) {
            moveTo(new HalfOpen(new TrialPlaces()));
        }
        if (phase instanceof HalfOpen halfOpen && !hasNoPlace(halfOpen, now, call)) {
            return halfOpen.trials.admit(now, attemptDeadline, settings().breakFor(), call);
        }
        return isForced(State.CLOSED) ? UNCOUNTED : null;
    }

    /** Returns the ticket for more work under an earlier admission, which is never refused. */
    public @Nullable Ticket renew(@Nullable Ticket earlier, long now) {
        if (phase() instanceof Closed closed) {
            if (closed.window.isBehind(now)) {
                synchronized (this) {
                    closed.window.slideTo(now, settings());
                }
            }
            return closed;
        }
        return earlier;
    }

    /** The attempt succeeded, and was not slow. */
    public void succeeded(Ticket ticket, long start) {
        if (settings().isStandard()) {
            if ((run.noteSuccess(start) || !(ticket instanceof Closed)) && ticket != UNCOUNTED) {
                endRun(ticket, start);
            }
        } else if (ticket instanceof Closed closed) {
            closed.window.addGood();
        } else if (ticket != UNCOUNTED) {
            settleTrial(ticket, true, 0, () -> "");
        }
    }

    private synchronized void endRun(Ticket ticket, long start) {
        boolean isTrial = !(ticket instanceof Closed) && ticket != BYSTANDER;
        if (phase instanceof HalfOpen && isTrial) {
            settleTrial(ticket, true, 0, () -> "");
        } else if ((phase instanceof Open || phase instanceof HalfOpen) && !isTrial && start > run.since()) {
            moveTo(new Closed(), () -> ", because a call has succeeded");
        }
        if (phase instanceof Closed && run.isTroubled()) {
            run.addSuccess();
        }
    }

    /** Like {@link #wentBadly}, for the standard breaker. */
    public synchronized void failed(Ticket ticket, long start, long now, boolean isRepeat, Supplier<String> cause) {
        if (phase instanceof Closed && (ticket == phase || ticket == BYSTANDER)) {
            run.addFailure(start, now, isRepeat);
            if (run.showsAnOutage(now)) {
                open(now, run.length() + " calls in a row failed in " + Nanos.describe(now - run.since()), cause);
            }
        } else if (phase instanceof HalfOpen && !(ticket instanceof Closed) && ticket != UNCOUNTED) {
            run.addFailure(start, now, true);
            settleTrial(ticket, false, now, cause);
        }
    }

    /** The attempt failed, was slow, or both. The cause is asked for only if that opens the breaker, and outside the lock. */
    public synchronized void wentBadly(Ticket ticket, boolean failed, boolean slow, long now, Supplier<String> cause) {
        if (!(ticket instanceof Closed closed)) {
            settleTrial(ticket, false, now, cause);
        } else if (closed == phase) {
            BreakerSettings limits = settings();
            boolean slowCountsApart = limits.slowCallRatio() > 0;
            OutcomeCounts counts =
                    closed.window.addBad(failed || !slowCountsApart, slow && slowCountsApart, now, limits);
            double calls = (double) counts.calls();
            if (calls < limits.minimumCalls()) {
                return;
            }
            if (counts.failed() / calls >= limits.failureRatio()) {
                String did = slowCountsApart || limits.slowCall() == Nanos.NEVER ? "failed" : "failed or were slow";
                open(now, figures(counts.failed(), counts, did, limits.failureRatio()), cause);
            } else if (slowCountsApart && counts.slow() / calls >= limits.slowCallRatio()) {
                open(
                        now,
                        figures(
                                counts.slow(),
                                counts,
                                "took " + Nanos.describe(limits.slowCall()) + " or more",
                                limits.slowCallRatio()),
                        cause);
            }
        }
    }

    private String figures(long bad, OutcomeCounts counts, String did, double ratio) {
        String span = settings().lastCalls() > 0
                ? "the last " + counts.calls() + " attempts"
                : counts.calls() + " attempts in " + Nanos.describe(settings().window());
        return bad + " of " + span + " " + did + ", and it opens at " + Math.round(100 * ratio) + "%";
    }

    private synchronized void settleTrial(Ticket ticket, boolean passed, long now, Supplier<String> cause) {
        if (phase instanceof HalfOpen halfOpen && halfOpen.trials.settle(ticket, passed)) {
            BreakerSettings limits = settings();
            if (passed && halfOpen.trials.passed() >= limits.trials() - limits.trialFailures()) {
                moveTo(new Closed());
            } else if (!passed && halfOpen.trials.failed() > limits.trialFailures()) {
                open(
                        now,
                        limits.trials() == 1
                                ? "its trial failed"
                                : halfOpen.trials.failed() + " of its " + limits.trials() + " trials failed",
                        cause);
            }
        }
    }

    private void open(long now, String figures, Supplier<String> cause) {
        long breakFor = settings().breakFor();
        if (phase instanceof Closed) {
            openedAt = now;
            whyOpened = () -> figures + ". The last: " + cause.get();
        }
        moveTo(
                new Open(Nanos.plus(now, breakFor)),
                () -> ": " + figures + ". The last: " + cause.get() + ". The next trial is in "
                        + Nanos.describe(breakFor));
    }

    /** The attempt said nothing about the dependency. If it was a trial, the next call is one. */
    public void release(Ticket ticket) {
        if (TrialPlaces.isTrial(ticket)) {
            synchronized (this) {
                if (phase instanceof HalfOpen halfOpen) {
                    halfOpen.trials.release(ticket);
                }
            }
        }
    }

    public synchronized void force(State state) {
        phase(); // catches up with a reset, which must not undo this later
        moveTo(new Forced(state), () -> ", because an operator has forced it");
    }

    public synchronized void reset() {
        if (source == this) {
            resets = resets + 1;
        }
        startAfresh();
    }

    private void startAfresh() {
        run.forget();
        if (routes != null) {
            routes.clear();
        }
        moveTo(new Closed());
    }

    long lastFailure() {
        return run.lastFailure();
    }

    boolean hasJustFailed(long now) {
        return run.length() > 0
                && now - run.lastFailure() - SLOW_TRIAL_NANOS < settings().breakFor();
    }

    boolean isWell() {
        return !run.isTroubled() && phase instanceof Closed;
    }

    @Nullable
    PartReport reportIfOut(String route) {
        Supplier<String> why;
        long since;
        synchronized (this) {
            if (phase instanceof Closed) {
                return null;
            }
            why = whyOpened;
            since = openedAt;
        }
        return new PartReport(route, PartReport.OPEN, why.get(), since);
    }

    /** Whether a new breaker could take this one's place, when it has had no call for that long. */
    public synchronized boolean isIdle(long now, long unusedFor) {
        BreakerSettings limits = settings();
        phase();
        if (phase instanceof Closed && limits.lastCalls() == 0) { // the standard breaker has the default window
            return unusedFor >= limits.window();
        }
        if (phase instanceof Closed closed && !closed.window.remembersBadCalls()) {
            return true;
        }
        return unusedFor >= MEMORY_NANOS
                && !(phase instanceof Forced)
                && !(phase instanceof Open open && now < open.until);
    }

    private void moveTo(Phase next) {
        moveTo(next, () -> "");
    }

    private void moveTo(Phase next, Supplier<String> reason) {
        State before = phase.state();
        phase = next;
        if (next.state() != before) {
            changes.note(next.state(), settings().watchOnly() && !(next instanceof Forced), reason);
        }
    }

    @Override
    public String toString() {
        return settings().toString();
    }
}
