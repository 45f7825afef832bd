package dev.seawall;

import dev.seawall.internal.Defaults;
import dev.seawall.internal.Nanos;
import dev.seawall.internal.call.GuardSettings;
import dev.seawall.internal.call.KeySettings;
import java.time.Duration;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** What a {@link Guard.Builder} has been told. It checks that the parts fit, and turns them into {@link GuardSettings}. */
final class GuardSpec implements Cloneable {
    String name;
    TimeSource time = TimeSource.system();

    /** Whether it began as the standard guard, whose retry is there whatever the work is. Tuning that declares nothing. */
    boolean standard;

    long timeout;
    long backgroundTimeout = Nanos.of(Defaults.BACKGROUND_TIMEOUT);
    long attemptTimeout = Nanos.NEVER;

    @Nullable
    Bulkhead bulkhead;

    @Nullable
    Retry retry;

    boolean retryIsOwn;

    @Nullable
    Hedge hedge;

    @Nullable
    RateLimit rateLimit;

    @Nullable
    CircuitBreaker breaker;

    boolean standardBreaker;

    @Nullable
    PerKey perKey;

    @Nullable
    Replicas replicas;

    @Nullable
    Boolean idempotent;

    Predicate<Exception> ignored = thrown -> false;
    Predicate<Exception> fallsBackOn = thrown -> false;
    boolean fallsBackOnAnswers;

    @Nullable
    BooleanSupplier killSwitch;

    boolean interrupts = true;
    long abandonGrace = Nanos.of(Duration.ofSeconds(30));
    List<ContextCarrier> carriers = List.of();

    GuardSpec(String name) {
        this.name = name;
    }

    GuardSpec copy() {
        try {
            return (GuardSpec) clone();
        } catch (CloneNotSupportedException e) {
            throw new AssertionError(e);
        }
    }

    private void check() {
        refuseIf(timeout == 0, "has no timeout; call timeout(...) with the longest that its caller can wait");
        refuseIf(
                attemptTimeout != Nanos.NEVER && attemptTimeout > timeout,
                "has an attemptTimeout of " + Nanos.describe(attemptTimeout) + ", above its timeout of "
                        + Nanos.describe(timeout) + "; lower the first or raise the second");
        refuseIf(hedge != null && retryIsOwn, "has both a retry and a hedge; keep one, as a hedge retries too");
        refuseIf(
                hedge != null && hedge.policy.delay() >= Math.min(timeout, attemptTimeout),
                "would time out before it hedges; set the hedge's delay below the timeouts");
        if (perKey != null) {
            KeySettings keyed = perKey.settings;
            refuseIf(
                    !keyed.bulkhead() && !keyed.rateLimit() && !keyed.breaker(),
                    "has perKey with no stage; name its bulkhead, rate limit or breaker");
            refuseIf(
                    keyed.bulkhead() && bulkhead == null,
                    "is to have a bulkhead per key, but has no bulkhead; give it one");
            refuseIf(
                    keyed.rateLimit() && rateLimit == null,
                    "is to have a rate limit per key, but has no rate limit; give it one");
            refuseIf(
                    keyed.breaker() && breaker == null && !standardBreaker,
                    "is to have a breaker per key, but has no breaker; give it one");
        }
    }

    private void refuseIf(boolean wrong, String problem) {
        if (wrong) {
            throw new IllegalStateException("Guard '" + name + "' " + problem);
        }
    }

    /** Points this spec at the objects that will be in use, which are those of {@code before} where it has them. */
    GuardSettings toSettings(@Nullable GuardSpec before) {
        check();
        if (standardBreaker) {
            breaker = CircuitBreaker.builder().build();
        }
        if (before != null) {
            bulkhead = keeping(before.bulkhead, bulkhead, (kept, next) -> kept.permits.adopt(next.permits));
            rateLimit = keeping(before.rateLimit, rateLimit, (kept, next) -> kept.window.adopt(next.window));
            breaker = keeping(before.breaker, breaker, (kept, next) -> kept.state.adopt(next.state));
        }
        if (breaker != null) {
            breaker.state.changes.setOwner("'" + name + "'");
        }
        return new GuardSettings(
                timeout,
                attemptTimeout,
                Math.max(timeout, backgroundTimeout),
                bulkhead == null ? null : bulkhead.permits,
                retry == null || hedge != null ? null : retry.policy,
                hedge == null ? null : hedge.policy,
                rateLimit == null ? null : rateLimit.window,
                breaker == null ? null : breaker.state,
                perKey == null ? null : perKey.settings,
                replicas == null ? null : replicas.source,
                idempotent == null ? !standard && (retry != null || hedge != null) : idempotent,
                ignored,
                fallsBackOn,
                fallsBackOnAnswers,
                killSwitch,
                interrupts,
                abandonGrace,
                carriers);
    }

    private static <S> @Nullable S keeping(@Nullable S inUse, @Nullable S next, BiConsumer<S, S> adopt) {
        if (inUse == null || next == null) {
            return next;
        }
        adopt.accept(inUse, next);
        return inUse;
    }
}
