package dev.seawall.internal.strategy;

import dev.seawall.internal.Nanos;
import java.util.function.Predicate;

/** Stages on their own, with no guard around them. */
final class Stages {
    /** A call with nothing around it. */
    static final BreakerState.Applicant STRANGER = new BreakerState.Applicant() {
        @Override
        public boolean runsUserCallback() {
            return true;
        }

        @Override
        public BreakerState.Ticket findEnclosingTicket(Predicate<BreakerState.Ticket> matching) {
            return null;
        }
    };

    private Stages() {}

    static PermitPool permits(int limit, int queue) {
        return new PermitPool(new PermitPool.Settings(limit, false, queue, queue == 0 ? 0 : 1_000_000_000, 0));
    }

    static BreakerState breaker(double ratio, long window, int minimumCalls, long breakFor, int trials) {
        return new BreakerState(
                new BreakerSettings(ratio, window, 0, minimumCalls, breakFor, trials, 0, Nanos.NEVER, 0, false));
    }
}
