package dev.seawall.jdbc.internal;

import dev.seawall.CallRejectedException;
import dev.seawall.CallTimeoutException;
import dev.seawall.GuardException;
import dev.seawall.internal.Causes;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.function.Predicate;

/**
 * Tells a dependency's outage from a message's own fault, for Seawall's consumer and for Spring's listeners. It is in this
 * module because it needs to know SQL errors, and both of them depend on it.
 */
public final class Outages {

    /** How long a message may go on failing while the dependency serves others, before it is itself to blame. */
    public static final Duration PATIENCE = Duration.ofMinutes(15);

    /** Why a handler failed. */
    public enum Reason {
        /** A guard did not let a call start. That is never the message's fault. */
        REFUSED,
        /** A dependency is down, or has passed its own timeout. */
        OUTAGE,
        /** Anything else. */
        MESSAGE
    }

    private Outages() {}

    /** {@code metOutage} says whether a guarded call in the handler met one, which it may have got as a response. */
    public static Reason reasonFor(List<Throwable> causes, boolean metOutage, Predicate<Throwable> isOutage) {
        if (causes.stream().anyMatch(CallRejectedException.class::isInstance)) {
            return Reason.REFUSED;
        }
        return metOutage || causes.stream().anyMatch(isOutage) ? Reason.OUTAGE : Reason.MESSAGE;
    }

    /** Whether the exception says that a dependency is down, rather than that a message is bad. */
    public static boolean isKnown(Throwable thrown) {
        return isOfAGuardOrDatabase(thrown) || Causes.isNetworkFailure(thrown) || isHttpTimeout(thrown.getClass());
    }

    /** The same without the failed sockets, whose address may have come from the message. */
    public static boolean isOfAGuardOrDatabase(Throwable thrown) {
        return thrown instanceof GuardException || (thrown instanceof SQLException sql && SqlStates.isOutage(sql));
    }

    /** By name, so that this module does not need the JDK's HTTP client. */
    private static boolean isHttpTimeout(Class<?> type) {
        return type.getPackageName().equals("java.net.http") && type.getName().endsWith("TimeoutException");
    }

    /** A database that acts on a cancel is alive. An interrupted wait for a connection says nothing of it. */
    public static boolean databaseAnswered(CallTimeoutException timeout) {
        SQLException fromDriver = Causes.find(timeout, SQLException.class);
        return fromDriver != null
                && SqlStates.isCancel(fromDriver)
                && Causes.find(fromDriver, InterruptedException.class) == null;
    }
}
