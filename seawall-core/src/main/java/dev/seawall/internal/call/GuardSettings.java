package dev.seawall.internal.call;

import dev.seawall.ContextCarrier;
import dev.seawall.internal.Nanos;
import dev.seawall.internal.replica.ReplicaSource;
import dev.seawall.internal.strategy.BreakerState;
import dev.seawall.internal.strategy.HedgePolicy;
import dev.seawall.internal.strategy.PermitPool;
import dev.seawall.internal.strategy.RateWindow;
import dev.seawall.internal.strategy.RetryPolicy;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A guard's settings at one moment, with the state of its stages. A call keeps those that it began with. Times are in
 * nanoseconds.
 *
 * @param ignored the exceptions that are answers
 * @param fallsBackOn the exceptions that are answers, but get the fallback
 * @param fallsBackOnAnswers whether those that an adapter judges to be answers get it too
 */
public record GuardSettings(
        long timeout,
        long attemptTimeout,
        long backgroundTimeout,
        @Nullable PermitPool bulkhead,
        @Nullable RetryPolicy retry,
        @Nullable HedgePolicy hedge,
        @Nullable RateWindow rateLimit,
        @Nullable BreakerState breaker,
        @Nullable KeySettings perKey,
        @Nullable ReplicaSource replicas,
        boolean idempotent,
        Predicate<? super Exception> ignored,
        Predicate<? super Exception> fallsBackOn,
        boolean fallsBackOnAnswers,
        @Nullable BooleanSupplier killSwitch,
        boolean interrupts,
        long abandonGrace,
        List<ContextCarrier> carriers) {

    int maxAttempts() {
        if (hedge != null) {
            return hedge.attempts();
        }
        return retry == null ? 1 : retry.attempts();
    }

    GuardSettings forBackground() {
        return with(backgroundTimeout, Nanos.NEVER, bulkhead, rateLimit, breaker);
    }

    GuardSettings withStages(
            @Nullable PermitPool ownBulkhead, @Nullable RateWindow ownRateLimit, @Nullable BreakerState ownBreaker) {
        return with(timeout, attemptTimeout, ownBulkhead, ownRateLimit, ownBreaker);
    }

    private GuardSettings with(
            long ownTimeout,
            long ownAttemptTimeout,
            @Nullable PermitPool ownBulkhead,
            @Nullable RateWindow ownRateLimit,
            @Nullable BreakerState ownBreaker) {
        return new GuardSettings(
                ownTimeout,
                ownAttemptTimeout,
                backgroundTimeout,
                ownBulkhead,
                retry,
                hedge,
                ownRateLimit,
                ownBreaker,
                perKey,
                replicas,
                idempotent,
                ignored,
                fallsBackOn,
                fallsBackOnAnswers,
                killSwitch,
                interrupts,
                abandonGrace,
                carriers);
    }

    @Override
    public String toString() {
        StringJoiner text = new StringJoiner("; ")
                .add(timeout == Nanos.NEVER ? "no timeout" : "timeout " + Nanos.describe(timeout));
        describe(text, "attempt timeout", attemptTimeout == Nanos.NEVER ? null : Nanos.describe(attemptTimeout));
        describe(text, "bulkhead", bulkhead);
        describe(text, idempotent ? "retry" : "retry if safe", retry);
        describe(text, "hedge", hedge);
        describe(text, "rate limit", rateLimit);
        describe(text, "breaker", breaker);
        describe(text, "per key", perKey);
        describe(text, "replicas", replicas);
        return text.toString();
    }

    private static void describe(StringJoiner text, String stage, @Nullable Object setting) {
        if (setting != null) {
            text.add(stage + " " + setting);
        }
    }
}
