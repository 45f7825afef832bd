package dev.seawall.internal.call;

import dev.seawall.CircuitBreaker.State;
import dev.seawall.OverloadedException;
import dev.seawall.internal.Nanos;
import dev.seawall.internal.call.CallOutcome.Kind;
import dev.seawall.internal.strategy.BreakerState;
import dev.seawall.internal.strategy.PartReport;
import dev.seawall.internal.strategy.RateWindow;
import dev.seawall.spi.Verdict;
import org.jspecify.annotations.Nullable;

/** Connects a call to the two stages that follow what a server says of its load: back-pressure, and a learned rate limit. */
final class Pacing {
    private Pacing() {}

    /** Returns the refusal of an attempt whose server is shedding its route, or null. */
    static @Nullable CallOutcome holdBack(Call call, long now) {
        if (call.guard.backPressure.isIdle()
                || !listens(call)
                || call.guard.backPressure.admit(call.routeName(), call.parent.priority(), now)) {
            return null;
        }
        return CallOutcome.of(
                Kind.REJECTED, new OverloadedException(call.guard.name, PartReport.nameOfRoute(call.routeName())));
    }

    /** Holding back is the breaker's part, so what keeps that from refusing calls turns this off too. */
    private static boolean listens(Call call) {
        BreakerState breaker = call.settings.breaker();
        return breaker != null
                && !breaker.settings().watchOnly()
                && !breaker.isForced(State.CLOSED)
                && call.route() != null;
    }

    /** {@code toldInside} says that a request inside the attempt has reported the same answer already. */
    static void attemptEnded(Call call, CallOutcome outcome, long start, boolean toldInside) {
        Verdict verdict = outcome.verdict;
        if (verdict.is(Verdict.OVERLOADED) && !toldInside && listens(call)) {
            call.guard.backPressure.wasShed(call.routeName(), call.now());
        } else if (!call.guard.backPressure.isIdle() && !toldInside && listens(call)) {
            call.guard.backPressure.wasAccepted(call.routeName(), call.now());
        }
        RateWindow limit = call.settings.rateLimit() == null ? null : call.nearestRateLimit();
        if (limit == null || !limit.settings().learned() || toldInside || (call.isJoined() && !call.namesRoute())) {
            return;
        }
        boolean answered = outcome.kind == Kind.SUCCESS || outcome.isAnswer();
        if (answered && !verdict.isFailure()) {
            limit.accepted(start, call.cost(), call.now());
        }
        if (verdict.is(Verdict.OVER_QUOTA)
                || (!verdict.isFailure() && !verdict.retryAfter().isZero())) {
            limit.quotaSpent(start, call.cost(), Nanos.of(verdict.retryAfter()), call.now());
        }
    }
}
