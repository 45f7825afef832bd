package dev.seawall.internal.call;

import dev.seawall.internal.call.CallOutcome.Kind;
import dev.seawall.spi.CallAdapter;
import dev.seawall.spi.Verdict;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The rules for a call that is made inside an attempt of the same guard, on the same thread. That is the usual shape of a
 * method with a fallback around a guarded HTTP client. The inner call joins the outer one:
 *
 * <ul>
 *   <li>It passes no stage that the outer call has passed. Otherwise a bulkhead of 10 would deadlock with 10 such methods.
 *       If it has a key, it passes the stages of that key.
 *   <li>Only the outer call is counted, but with the inner call's verdict, since the adapter knows a 404 from a 503.
 *   <li>If it names a route, it passes that route's breaker, and the outer call's route is not blamed.
 *   <li>The outermost call that may repeat its work does the retrying.
 * </ul>
 */
@SuppressWarnings("ReferenceEquality")
public final class JoinedCalls {
    /** How the last call that joined an attempt has ended. */
    record Ending(Verdict verdict, @Nullable Object result) {}

    private JoinedCalls() {}

    /** Returns the stage of the call's settings, or null if a call around it has passed that stage already. */
    static <S> @Nullable S stageToPass(Call call, Function<GuardSettings, @Nullable S> stageOf) {
        S stage = stageOf.apply(call.settings);
        for (AttemptState outer = call.enclosingAttempt; outer != null; outer = outer.call.enclosingAttempt) {
            if (!call.keyed || stageOf.apply(outer.call.settings) == stage) {
                return null;
            }
        }
        return stage;
    }

    /** Returns the stage that the call has passed, or else the one that the nearest call around it has. */
    static <S> @Nullable S nearestStage(Call call, Function<Call, @Nullable S> stageOf) {
        S own = stageOf.apply(call);
        return own != null || call.enclosingAttempt == null ? own : nearestStage(call.enclosingAttempt.call, stageOf);
    }

    /** Whether this attempt's call, or one around that, may repeat its work. A call inside then leaves retries to it. */
    static boolean retriesAt(@Nullable AttemptState enclosing) {
        for (AttemptState outer = enclosing; outer != null; outer = outer.call.enclosingAttempt) {
            if (RepeatDecisions.isOfRepeatableKind(outer.call.settings, outer.call.adapter)
                    && outer.call.scopeAllowsRepeat()) {
                return true;
            }
        }
        return false;
    }

    /** Whether a call that is about to join would do the retrying. The attempt timeout then belongs to its attempts. */
    public static boolean takesOverRetries(AttemptState enclosing, CallAdapter<?> joining) {
        return RepeatDecisions.isOfRepeatableKind(enclosing.call.settings, joining) && !retriesAt(enclosing);
    }

    /** The call is about to ask its own key's breaker. One bad key must not open the breakers around it. */
    static void asksOwnBreaker(Call call) {
        for (AttemptState outer = call.enclosingAttempt; outer != null; outer = outer.call.enclosingAttempt) {
            outer.pass.leftToKeysBreaker = true;
        }
    }

    /** The call names its route, as a request does. That is narrower than the callbacks around it. */
    static void namesOwnRoute(Call call) {
        for (AttemptState outer = call.enclosingAttempt; outer != null; outer = outer.call.enclosingAttempt) {
            outer.pass.leftToInnerRoute = true;
        }
    }

    static boolean isInRepeat(Call call) {
        AttemptState outer = call.enclosingAttempt;
        return outer != null && (outer.number > 1 || isInRepeat(outer.call));
    }

    /** Tells the enclosing attempt how the call has ended. */
    static void finish(Call call, AttemptState enclosing, CallOutcome outcome, @Nullable Object result) {
        if (outcome.kind == Kind.CANCELLED) {
            return;
        }
        if (outcome.kind != Kind.ERROR) {
            enclosing.joined = new Ending(outcome.verdict, outcome.hasResult() ? result : null);
            if (call.attempts > 1) {
                enclosing.call.retriesInside = outcome.isRetryable() ? RepeatDecisions.explain(call) : null;
            }
        }
        if (call.breaker() != null && !outcome.verdict.isFailure()) {
            // This call's key was not at fault, so a later failure in a call with another key is that key's.
            for (AttemptState outer = enclosing; outer != null; outer = outer.call.enclosingAttempt) {
                if (outer.call.keyed) {
                    outer.pass.leftToKeysBreaker = false;
                }
            }
        }
    }

    /**
     * Returns the outcome of an attempt that has returned although the call inside it failed, or null if that did not fail.
     * The breaker hears of the failure either way. The caller does only if the attempt hands the failed result on.
     */
    static @Nullable CallOutcome afterInnerFailure(@Nullable Ending inner, @Nullable Object result) {
        if (inner == null || !inner.verdict.isFailure()) {
            return null;
        }
        boolean handedOn = inner.result != null && inner.result == result;
        return new CallOutcome(handedOn ? Kind.FAILURE : Kind.SUCCESS, null, inner.verdict);
    }

    /** Returns the inner call's verdict if it explains why the attempt threw, as a 404 explains a client's exception. */
    static @Nullable Verdict explaining(@Nullable Ending inner) {
        return inner == null || inner.verdict.is(Verdict.SUCCESS) ? null : inner.verdict;
    }
}
