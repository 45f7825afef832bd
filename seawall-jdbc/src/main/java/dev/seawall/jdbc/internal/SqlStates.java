package dev.seawall.jdbc.internal;

import dev.seawall.CallTimeoutException;
import java.sql.SQLException;

/** What a database's errors mean. The breaker, the commit, the consumer and the relay all ask here. */
public final class SqlStates {
    public static final String CANNOT_CONNECT = "08001";
    public static final String CONNECTION_GONE = "08003";
    public static final String COMMIT_UNKNOWN = "08007";
    public static final String BAD_TRANSACTION_STATE = "25000";
    public static final String READ_ONLY = "25006";
    public static final String ROLLED_BACK = "40000";
    public static final String TIMEOUT = "HYT00";
    public static final String CANCELLED = "HY008";

    private static final int MYSQL_DUPLICATE = 1062;

    private SqlStates() {}

    /**
     * Whether the database is in trouble, so that other work would fail too: it is unreachable, stopping, read-only,
     * out of resources or too slow. A refusal, a taken lock, a cancel and the caller's own deadline are not outages.
     */
    public static boolean isOutage(SQLException e) {
        return SqlErrorTable.kindOf(e).outage;
    }

    /** Whether waiting may mend it: an outage, a conflict, a taken lock, a cancel, or an error that does not say. */
    public static boolean mayPass(SQLException e) {
        return SqlErrorTable.kindOf(e).mayPass;
    }

    /** Whether the database turned a commit or a single statement down, so that it certainly changed nothing. */
    public static boolean hadNoEffect(SQLException e) {
        return SqlErrorTable.kindOf(e).hadNoEffect;
    }

    /** Whether the transaction lost a deadlock or could not be serialized, so that a new one may succeed. */
    public static boolean isConflict(SQLException e) {
        return SqlErrorTable.kindOf(e) == SqlErrorKind.CONFLICT;
    }

    /** Whether a database that is alive has ended a wait for a lock, or may have. */
    public static boolean gaveUpWaiting(SQLException e) {
        SqlErrorKind kind = SqlErrorTable.kindOf(e);
        return e.getCause() instanceof CallTimeoutException timeout
                ? Outages.databaseAnswered(timeout)
                : kind == SqlErrorKind.REFUSED_FOR_NOW || kind == SqlErrorKind.TIMED_OUT;
    }

    /** Whether somebody stopped the statement. */
    public static boolean isCancel(SQLException e) {
        return SqlErrorTable.kindOf(e) == SqlErrorKind.CANCELLED;
    }

    public static boolean isDuplicateKey(SQLException e) {
        return "23505".equals(e.getSQLState())
                || ("23000".equals(e.getSQLState()) && e.getErrorCode() == MYSQL_DUPLICATE);
    }
}
