package dev.seawall.internal.call;

import static dev.seawall.internal.Nanos.NEVER;

import dev.seawall.internal.Nanos;
import dev.seawall.internal.replica.ReplicaUse;
import dev.seawall.internal.strategy.Backoff;
import dev.seawall.internal.strategy.HedgePolicy;
import dev.seawall.internal.strategy.RetryPolicy;
import dev.seawall.spi.CallAdapter;
import dev.seawall.spi.CallTrait;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Decides whether and when a call makes another attempt: a retry, a hedge, or a request for a pending answer. */
public final class RepeatDecisions {
    private static final Backoff POLLING = Backoff.forLoop(Duration.ofMillis(50), Duration.ofMillis(500));
    private static final long SHORTEST_POLL_NANOS = Nanos.of(Duration.ofMillis(10));

    private static final String LEFT_TO_OTHERS =
            "that is left to the code around it, such as a guard outside its transaction or a message's consumer";

    private RepeatDecisions() {}

    /** Decides whether to follow a failed attempt with another, and returns when, or NEVER. */
    public static long retryAt(Call call, CallOutcome failed, long now) {
        if (failed.isPending()) {
            call.whyNotRetried = "the server was still working on an earlier attempt";
            return pollAt(call, failed, now);
        }
        if (!failed.isRetryable()) {
            return NEVER;
        }
        if (failed.move != CallOutcome.Move.NONE && movesOn(call, failed.move, now)) {
            return now;
        }
        RetryPolicy retry = call.settings.retry();
        String obstacle = obstacleToRepeat(call);
        if (obstacle != null) {
            return never(call, obstacle);
        }
        if (retry != null && failed.thrown != null && !retry.retries(failed.thrown)) {
            return never(call, "only-on or never-on leaves that exception out");
        }
        if (failed.ranOutOfTimeBelow() && call.deadline - now < now - call.lastAttemptStart) {
            return never(call, "the next attempt would have had less time than this one, which had too little");
        }
        long floor = Nanos.of(failed.verdict.retryAfter());
        long backoff = Nanos.plus(
                floor, retry == null ? 0 : retry.backoff().waitAfter(call.attempts - call.moves, call.guard.time));
        long at = Nanos.plus(now, backoff);
        if (at >= call.deadline && floor > 0) {
            call.blockParent(); // its retry would come sooner than the dependency has asked
            return never(call, "the dependency asked for a wait that ends after the deadline");
        }
        if (at >= call.deadline) {
            return never(call, "no time was left");
        }
        return spendOnAttempt(call, now, backoff) ? at : NEVER;
    }

    /** No replica has begun the work, so this is no retry. One that never left has added no load, and needs no budget. */
    private static boolean movesOn(Call call, CallOutcome.Move move, long now) {
        if (call.moves >= ReplicaUse.MOST_MOVES || now >= call.deadline || !isSafeToRepeat(call)) {
            return false;
        }
        if (move == CallOutcome.Move.NEVER_LEFT) {
            call.whyNotRetried = "the next replica's attempt was refused, or had no time left";
            announce(call, 0);
        } else if (!spendOnAttempt(call, now, 0)) {
            return false;
        }
        call.moves++;
        return true;
    }

    private static long never(Call call, String reason) {
        call.whyNotRetried = reason;
        return NEVER;
    }

    /** Asking again for a pending answer repeats no work, so only the deadline limits it. */
    private static long pollAt(Call call, CallOutcome pending, long now) {
        // Half of what is left at most, so that an answer which is ready in time is fetched in time.
        long limit = Math.min(POLLING.limitAfter(call.pendingAnswers), (call.deadline - now) / 2);
        long wait = Math.max(Nanos.of(pending.verdict.retryAfter()), POLLING.waitOfAtMost(limit, call.guard.time));
        long at = Nanos.plus(now, wait);
        if (limit < SHORTEST_POLL_NANOS
                || at >= call.deadline
                || whyUnsafeToRepeat(call) != null
                || call.isBreakerOpenAt(at)) {
            return NEVER;
        }
        announce(call, wait);
        return at;
    }

    /** Returns when to hedge an attempt that starts now, or NEVER. */
    public static long hedgeAt(Call call, long now) {
        HedgePolicy hedge = call.settings.hedge();
        if (hedge == null || !call.overlapsAttempts() || call.attempts - call.moves >= hedge.attempts()) {
            return NEVER;
        }
        long at = Nanos.plus(
                now, hedge.percentile() == 0 ? hedge.delay() : call.guard.latencies.percentile(hedge.percentile()));
        return at < call.deadline ? at : NEVER;
    }

    /** Decides whether a hedge that is due starts, and takes its permit. */
    public static boolean mayHedge(Call call, long now) {
        return obstacleToRepeat(call) == null && call.tryPermit() && spendOnAttempt(call, now, 0);
    }

    /** Whether a guard with these settings would repeat such a call, if nothing unsafe happened in it. */
    static boolean isOfRepeatableKind(GuardSettings settings, CallAdapter<?> adapter) {
        return settings.maxAttempts() > 1
                && !adapter.has(CallTrait.SINGLE_ATTEMPT)
                && (settings.idempotent() || adapter.has(CallTrait.REPEATABLE));
    }

    /** Returns a sentence for the log that says why a failed call made no further attempt. */
    static String explain(Call call) {
        if (call.attempts == 1 && call.retriesInside != null) {
            return call.retriesInside;
        }
        return (call.attempts == 1
                        ? "It was not retried"
                        : "It was not tried again after " + call.attempts + " attempts")
                + ", because " + call.whyNotRetried + ".";
    }

    private static @Nullable String obstacleToRepeat(Call call) {
        if (call.adapter.has(CallTrait.SINGLE_ATTEMPT)
                || call.adapter.admittedBy() != null
                || JoinedCalls.retriesAt(call.enclosingAttempt)) {
            return LEFT_TO_OTHERS;
        }
        if (call.attempts - call.pendingAnswers - call.moves >= call.settings.maxAttempts()) {
            return call.settings.maxAttempts() == 1 ? "the guard has no retry" : "that is all that the guard allows";
        }
        return whyUnsafeToRepeat(call);
    }

    static boolean isSafeToRepeat(Call call) {
        return whyUnsafeToRepeat(call) == null;
    }

    private static @Nullable String whyUnsafeToRepeat(Call call) {
        if (call.adapter.has(CallTrait.SINGLE_ATTEMPT)) {
            return LEFT_TO_OTHERS;
        }
        if (!call.settings.idempotent() && !call.adapter.has(CallTrait.REPEATABLE)) {
            return "it is not declared idempotent";
        }
        if (!call.scopeAllowsRepeat()) {
            return "it may have taken effect, as a write or a POST with no key may, or it has been retried further down";
        }
        if (call.adapter.canRepeatNow()) {
            return null;
        }
        // A timeout cancels some clients' requests for good.
        return call.now() >= call.deadline
                ? "no time was left"
                : "its request cannot be sent again, or a part of its response has been read";
    }

    private static boolean spendOnAttempt(Call call, long now, long backoff) {
        if (call.isBreakerOpenAt(now + backoff)) {
            call.whyNotRetried = "the breaker is open";
            return false;
        }
        call.blockParent();
        GuardState guard = call.guard;
        RetryPolicy retry = call.settings.retry();
        if ((retry == null || retry.budgeted()) && !guard.budget.withdraw(now, guard.counters.callsMade())) {
            guard.counters.deniedByBudget.increment();
            call.whyNotRetried = "the retry budget is spent";
            return false;
        }
        call.whyNotRetried =
                "the next attempt was refused, or had no time left"; // if the call ends on this failure after all
        announce(call, backoff);
        return true;
    }

    private static void announce(Call call, long wait) {
        if (call.listeners != null) {
            call.listeners.retrying(call.attempts + 1, wait);
        }
    }
}
