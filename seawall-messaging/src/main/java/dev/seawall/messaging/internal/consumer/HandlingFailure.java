package dev.seawall.messaging.internal.consumer;

import dev.seawall.CallTimeoutException;
import dev.seawall.internal.Causes;
import dev.seawall.internal.Nanos;
import dev.seawall.jdbc.internal.Outages;
import java.util.List;

/**
 * What a handling threw, and whose fault that is.
 *
 * @param causes the exception and its causes, the outermost first
 * @param took how long the handling ran
 */
record HandlingFailure(Kind kind, List<Throwable> causes, long took) {

    enum Kind {
        /** The message can never be handled. */
        REJECTED,
        /** A guard did not let a call start. */
        REFUSED,
        /** Another copy of the message is being handled. */
        IN_PROGRESS,
        /** A dependency is down, or has passed its own timeout. */
        OUTAGE,
        /** The handler's deadline cut one long call short. The dependency may hang, or the call may just be long. */
        DEADLINE_IN_ONE_CALL,
        /** The handler failed, or had more to do than its deadline allows. */
        FAILED
    }

    static HandlingFailure of(ConsumerSettings settings, ConsumerSettings.Thrown thrown, long took) {
        List<Throwable> causes = Causes.of(thrown.exception()).toList();
        return new HandlingFailure(kindOf(settings, causes, thrown.metOutage(), took), causes, took);
    }

    private static Kind kindOf(ConsumerSettings settings, List<Throwable> causes, boolean metOutage, long took) {
        if (causes.stream().anyMatch(settings.rejects())) {
            return Kind.REJECTED;
        }
        if (causes.get(0) instanceof CopyInProgressException) {
            return Kind.IN_PROGRESS;
        }
        Outages.Reason reason = Outages.reasonFor(causes, metOutage, settings.outages());
        if (reason == Outages.Reason.REFUSED) {
            return Kind.REFUSED;
        }
        // The outermost one: a guard's own timeout reaches the guards inside it as a deadline.
        CallTimeoutException timeout = Causes.find(causes.get(0), CallTimeoutException.class);
        long allowed = Nanos.of(settings.deadline().timeout());
        if (timeout != null && timeout.limitName().equals(CallTimeoutException.DEADLINE) && took >= allowed) {
            boolean hadLittleTime = Nanos.of(timeout.limit()) < allowed / 2;
            return hadLittleTime || Outages.databaseAnswered(timeout) ? Kind.FAILED : Kind.DEADLINE_IN_ONE_CALL;
        }
        return reason == Outages.Reason.OUTAGE ? Kind.OUTAGE : Kind.FAILED;
    }
}
