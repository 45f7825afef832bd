package dev.seawall.jdbc;

import static java.time.Duration.ofMillis;
import static java.util.Objects.requireNonNull;

import dev.seawall.CallContext;
import dev.seawall.Registration;
import dev.seawall.Retry;
import dev.seawall.TimeSource;
import dev.seawall.internal.Causes;
import dev.seawall.internal.Logs;
import dev.seawall.internal.Nanos;
import dev.seawall.internal.Waits;
import dev.seawall.jdbc.internal.SqlStates;
import dev.seawall.jdbc.internal.WorkConnection;
import dev.seawall.spi.WorkScope;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTransactionRollbackException;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * Runs work in a transaction, and runs all of it again if the database picks it as a deadlock's victim or cannot
 * serialize it. Nothing else is retried, least of all a commit whose outcome is unknown. Immutable and safe to share.
 */
public final class Transactions {
    private static final System.Logger LOG = Logs.named(Transactions.class.getName());

    private final DataSource source;
    private final Retry retry;
    private final @Nullable Integer isolation;

    private Transactions(DataSource source, Retry retry, @Nullable Integer isolation) {
        this.source = source;
        this.retry = retry;
        this.isolation = isolation;
    }

    /** Returns transactions at the source's own isolation level, with 5 attempts and a backoff of 10 to 200 ms. */
    public static Transactions on(DataSource source) {
        return new Transactions(
                requireNonNull(source, "source"), Retry.attempts(5).backoff(ofMillis(10), ofMillis(200)), null);
    }

    /** Returns a copy with these attempts and this backoff. Its lists of exceptions can only narrow what is retried. Conflicts draw on no retry budget. */
    public Transactions withRetry(Retry newRetry) {
        return new Transactions(source, requireNonNull(newRetry, "retry"), isolation);
    }

    /** Returns a copy that runs at a level such as {@link Connection#TRANSACTION_SERIALIZABLE}. */
    public Transactions withIsolation(int level) {
        return new Transactions(source, retry, level);
    }

    /** As {@link #call}, for work without a result. */
    public <X extends Exception> void run(SqlTask<X> task) throws SQLException, X {
        requireNonNull(task, "task");
        this.<Boolean, X>call(connection -> {
            task.run(connection);
            return true;
        });
    }

    /**
     * Commits the work and returns its result, or rolls it back and throws what it threw. The work cannot commit or
     * roll back by itself. If it catches a statement's error, it must roll back to a savepoint, or the transaction
     * fails. It is not run again once it has done something that must not be repeated, such as {@link
     * dev.seawall.Attempt#doNotRepeat()}.
     *
     * @throws SQLException with the state {@code 08007} if the commit may or may not have happened
     */
    public <T extends @Nullable Object, X extends Exception> T call(SqlWork<T, X> work) throws SQLException, X {
        requireNonNull(work, "work");
        CallContext context = CallContext.current();
        WorkScope outer = WorkScope.current();
        for (int attempt = 1; ; attempt++) {
            WorkScope scope = outer.openAttempt(attempt);
            try (scope;
                    Registration attached = scope.attach()) {
                return once(work, scope);
            } catch (Exception thrown) {
                SQLException cause = Causes.find(thrown, SQLException.class);
                if (cause == null || !SqlStates.isConflict(cause)) {
                    throw thrown;
                }
                if (!scope.mayRepeat()
                        || attempt >= retry.maxAttempts()
                        || !retry.retries(thrown)
                        || !backOff(attempt, context)) {
                    if (attempt > 1) {
                        scope.forbidRepeats(); // retry happens at one level
                    }
                    throw thrown;
                }
            }
        }
    }

    private <T extends @Nullable Object, X extends Exception> T once(SqlWork<T, X> work, WorkScope scope)
            throws SQLException, X {
        Connection connection = source.getConnection();
        boolean autoCommit = false;
        Integer levelBefore = null;
        boolean ended = false;
        try {
            autoCommit = connection.getAutoCommit();
            if (isolation != null) {
                levelBefore = connection.getTransactionIsolation();
                connection.setTransactionIsolation(isolation);
            }
            connection.setAutoCommit(false);
            var forWork = new WorkConnection(connection);
            T result;
            try (forWork) {
                result = work.call(forWork.connection());
            }
            forWork.requireIntact();
            commit(connection, forWork.mayHaveWritten() ? scope : null);
            ended = true;
            return result;
        } catch (Throwable thrown) {
            try {
                connection.rollback();
                ended = true;
            } catch (SQLException | RuntimeException alsoFailed) {
                thrown.addSuppressed(alsoFailed);
            }
            throw thrown;
        } finally {
            // Turning autocommit back on would commit a transaction that has not ended.
            giveBack(connection, ended && autoCommit, ended ? levelBefore : null);
        }
    }

    /** {@code scope} is null for a transaction that has only read, which is safe to repeat. */
    private static void commit(Connection connection, @Nullable WorkScope scope) throws SQLException {
        if (scope != null && !scope.beginUnsafeWork()) {
            throw new SQLTransactionRollbackException(
                    "Rolled back: the attempt around it was given up", SqlStates.ROLLED_BACK);
        }
        try {
            connection.commit();
        } catch (SQLException e) {
            if (scope == null) {
                throw e;
            }
            if (SqlStates.hadNoEffect(e)) {
                scope.unsafeWorkHadNoEffect();
                throw e;
            }
            throw SqlStates.COMMIT_UNKNOWN.equals(e.getSQLState()) ? e : BorrowSession.commitUnknown(e);
        }
    }

    /** Never throws: the caller must not take a committed transaction for a failed one. */
    private static void giveBack(Connection connection, boolean autoCommit, @Nullable Integer level) {
        try (connection) {
            if (autoCommit) {
                connection.setAutoCommit(true);
            }
            if (level != null) {
                connection.setTransactionIsolation(level);
            }
        } catch (SQLException | RuntimeException e) {
            LOG.log(System.Logger.Level.DEBUG, "A connection broke after its transaction had ended", e);
        }
    }

    /** Returns false if the deadline leaves no time for another attempt, or the thread is interrupted. */
    private boolean backOff(int failedAttempts, CallContext context) {
        TimeSource time =
                source instanceof GuardedDataSource guarded ? guarded.guard().timeSource() : TimeSource.system();
        long pause = Nanos.of(retry.backoffAfter(failedAttempts, time));
        if (context.remaining().filter(left -> Nanos.of(left) <= pause).isPresent()) {
            return false;
        }
        try {
            Waits.sleep(time, pause);
            return true;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }
}
