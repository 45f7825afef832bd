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

    /** For an attempt that is let through although the breaker would not have admitted it. */
    private static final Ticket UNCOUNTED = new Ticket() {};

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

    public final BreakerChanges changes = new BreakerChanges();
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
            moveTo(new Closed());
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
    public void succeeded(Ticket ticket) {
        if (ticket instanceof Closed closed) {
            closed.window.addGood();
        } else if (ticket != UNCOUNTED) {
            settleTrial(ticket, true, 0, () -> "");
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
        moveTo(new Closed());
    }

    /** Whether a new breaker could take this one's place, when it has had no call for that long. */
    public synchronized boolean isIdle(long now, long unusedFor) {
        BreakerSettings limits = settings();
        phase();
        if (phase instanceof Closed && limits.lastCalls() == 0) {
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
