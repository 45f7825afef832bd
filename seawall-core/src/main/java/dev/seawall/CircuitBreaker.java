package dev.seawall;

import dev.seawall.internal.Defaults;
import dev.seawall.internal.Nanos;
import dev.seawall.internal.Require;
import dev.seawall.internal.strategy.BreakerSettings;
import dev.seawall.internal.strategy.BreakerState;
import java.time.Duration;
import java.util.Objects;
import java.util.function.Consumer;

/**
 * Stops calling a dependency that keeps failing, and tries it again after a break. It counts attempts: failures and
 * timeouts against it, successes for it, and nothing else. Guards that are given the same instance share its state.
 *
 * <p>The standard breaker shuts out only what does nothing but fail: one route, or the whole dependency. A breaker that is
 * given a ratio, a window, a count of calls or a slow-call limit goes by those numbers, for the whole dependency.
 *
 * <p>A trial is an ordinary call that is let through after a break. Other calls are refused while it runs.
 *
 * <ul>
 *   <li>If the trial is cancelled, or ends with an ignored exception, the breaker takes the next call as its trial.
 *   <li>If the trial is cancelled after another call was refused, as on a page that needs several calls at once, the
 *       breaker allows one more trial at a time, until the whole page gets through.
 *   <li>If the trial makes a second call through the same breaker, such as borrowing a connection, the breaker lets
 *       that through too. On a thread with no {@code CallContext}, a plain second call is refused once, and gets
 *       through with the next trial.
 * </ul>
 */
public final class CircuitBreaker {
    /** The three states of a breaker. */
    public enum State {
        /** Calls go through, and are counted. */
        CLOSED,
        /**
         * Calls are refused, and the first one after the break makes it half-open. The standard breaker still lets a route
         * through that has not failed.
         */
        OPEN,
        /** Trial calls go through, and decide between closed and open. */
        HALF_OPEN
    }

    final BreakerState state;

    CircuitBreaker(BreakerState state) {
        this.state = state;
    }

    /**
     * Starts from the standard breaker. Once it is given a number to count by, it opens for 5 s when 50% of at least 10 calls
     * in 10 s have failed, unless those are set too.
     */
    public static Builder builder() {
        return new Builder();
    }

    /** Returns the state now. */
    public State state() {
        return state.state();
    }

    /** Opens the breaker until {@link #reset()}. */
    public void forceOpen() {
        state.force(State.OPEN);
        state.changes.tell();
    }

    /** Returns whether {@link #forceOpen()} holds the breaker open. */
    public boolean isForcedOpen() {
        return state.isForced(State.OPEN);
    }

    /** Closes the breaker until {@link #reset()}: it lets every call through, and counts none. */
    public void forceClosed() {
        state.force(State.CLOSED);
        state.changes.tell();
    }

    /** Returns whether {@link #forceClosed()} holds the breaker closed. */
    public boolean isForcedClosed() {
        return state.isForced(State.CLOSED);
    }

    /** Closes the breaker, and forgets what it has counted. */
    public void reset() {
        state.reset();
        state.changes.tell();
    }

    /** Gives {@code listener} each new state, in order, on the thread of a call, until the result is closed. */
    public Registration onStateChange(Consumer<State> listener) {
        return state.changes.add(Objects.requireNonNull(listener, "listener"));
    }

    @Override
    public String toString() {
        return state.toString();
    }

    /** Builds a {@link CircuitBreaker}. Each method refuses a number that cannot work. */
    public static final class Builder {
        private static final int MAX_LAST_CALLS = 100_000;
        private static final int MAX_TRIALS = 1000;

        private double failureRatio = Defaults.FAILURE_RATIO;
        private long window = Nanos.of(Defaults.BREAKER_WINDOW);
        private int lastCalls;
        private int minimumCalls = Defaults.MINIMUM_CALLS;
        private long breakFor;
        private boolean hasNumbers;
        private int trials = 1;
        private double trialFailureRatio;
        private long slowCall = Nanos.NEVER;
        private double slowCallRatio;
        private boolean watchOnly;

        private Builder() {}

        /** Opens on a failure that leaves at least this share of the window's calls failed. */
        public Builder failureRatio(double ratio) {
            failureRatio = Require.share(ratio, "The breaker's failure ratio");
            hasNumbers = true;
            return this;
        }

        /** Counts the calls that ended this recently. The window slides a tenth of its length at a time. */
        public Builder window(Duration window) {
            this.window = Require.positive(window, "The breaker's window");
            lastCalls = 0;
            hasNumbers = true;
            return this;
        }

        /**
         * Counts the last so many calls, however old, in place of a {@link #window} of time, so that the breaker of a quiet
         * dependency can open. If {@link #minimumCalls} is higher, a full window is enough.
         */
        public Builder lastCalls(int calls) {
            lastCalls = Require.between(1, MAX_LAST_CALLS, calls, "The breaker's last calls");
            hasNumbers = true;
            return this;
        }

        /** Stays closed while the window holds fewer calls than this. */
        public Builder minimumCalls(int calls) {
            minimumCalls = Require.atLeast(1, calls, "The breaker's minimum calls");
            hasNumbers = true;
            return this;
        }

        /** Stays open this long before it admits a trial. The default is 1 s, or 5 s with your own numbers. */
        public Builder breakFor(Duration duration) {
            breakFor = Require.positive(duration, "The breaker's break");
            return this;
        }

        /** Closes after this many trials have succeeded, 1 by default. Any trial that fails opens it again, unless there is a {@link #trialFailureRatio}. */
        public Builder trials(int trials) {
            this.trials = Require.between(1, MAX_TRIALS, trials, "The breaker's trials");
            return this;
        }

        /** Opens again once this share of the {@link #trials} has failed, and closes as soon as that cannot happen. */
        public Builder trialFailureRatio(double ratio) {
            trialFailureRatio = Require.share(ratio, "The breaker's trial failure ratio");
            return this;
        }

        /** Counts a success that took this long or longer as a failure. The caller still gets its result. */
        public Builder slowCall(Duration threshold) {
            slowCall = Require.positive(threshold, "The breaker's slow-call threshold");
            hasNumbers = true;
            return this;
        }

        /** Counts {@link #slowCall slow calls} apart from failures, and opens when this share of the window is slow. */
        public Builder slowCallRatio(double ratio) {
            slowCallRatio = Require.share(ratio, "The breaker's slow-call ratio");
            return this;
        }

        /** Makes a breaker that changes its state and reports it as usual, but refuses no call unless it is forced open. */
        public Builder watchOnly() {
            watchOnly = true;
            return this;
        }

        /**
         * Returns a new, closed breaker.
         *
         * @throws IllegalArgumentException if it has a slow-call ratio, but no threshold for a slow call
         */
        public CircuitBreaker build() {
            if (slowCallRatio > 0 && slowCall == Nanos.NEVER) {
                throw new IllegalArgumentException(
                        "The breaker has a slow-call ratio, but nothing says how long a slow call takes; set that too");
            }
            int minimum = lastCalls == 0 ? minimumCalls : Math.min(minimumCalls, lastCalls);
            int trialFailures = 0;
            while ((trialFailures + 1.0) / trials < trialFailureRatio) {
                trialFailures++;
            }
            return new CircuitBreaker(new BreakerState(new BreakerSettings(
                    hasNumbers ? failureRatio : 0,
                    window,
                    lastCalls,
                    minimum,
                    breakFor != 0 ? breakFor : Nanos.of(hasNumbers ? Defaults.BREAK_FOR : Defaults.STANDARD_BREAK_FOR),
                    trials,
                    trialFailures,
                    slowCall,
                    slowCallRatio,
                    watchOnly)));
        }
    }
}
