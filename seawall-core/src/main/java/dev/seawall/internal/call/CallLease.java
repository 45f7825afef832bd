package dev.seawall.internal.call;

import dev.seawall.internal.call.CallOutcome.Kind;
import dev.seawall.spi.Lease;
import dev.seawall.spi.Verdict;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;

/** The rest of a call whose result outlives it. */
final class CallLease implements Lease {
    private final AtomicBoolean ended = new AtomicBoolean();
    private final Call call;
    private final AttemptState attempt;
    private final boolean holdsPermit;

    CallLease(Call from, AttemptState producer) {
        call = from.copy();

        attempt = producer.copyFor(call);
        holdsPermit = from.takeSparePermit();
        from.handRouteCountTo(call);
    }

    BreakerPass pass() {
        return attempt.pass;
    }

    @Override
    public long deadline() {
        return attempt.deadline;
    }

    @Override
    public void release() {
        end(CallOutcome.SUCCESS);
    }

    @Override
    public void fail(Throwable failure) {
        end(new CallOutcome(Kind.FAILURE, failure, Verdict.FAILURE));
    }

    @Override
    public RuntimeException timeOut() {
        CallOutcome timeout = attempt.timeout(null);
        end(timeout);
        return (RuntimeException) Objects.requireNonNull(timeout.thrown);
    }

    private void end(CallOutcome outcome) {
        if (!ended.compareAndSet(false, true)) {
            return;
        }
        if (attempt.leaseTerms == Terms.CALL) {
            attempt.giveVerdict(outcome);
        } else if (attempt.leaseTerms == Terms.ADMISSION) {
            attempt.giveNoVerdict();
        }
        if (holdsPermit) {
            call.releasePermit();
        }
        call.leaveRouteCount();
        attempt.pass.tellChanges();
        if (attempt.leaseTerms == Terms.CALL && call.enclosingAttempt == null) {
            call.guard.count(call, outcome, call.now() - call.start);
        } else if (attempt.leaseTerms == Terms.PERMIT && !outcome.hasResult()) {
            call.guard.logFailure(call, outcome); // a stream was cut or broke, after its call was counted
        }
    }
}
