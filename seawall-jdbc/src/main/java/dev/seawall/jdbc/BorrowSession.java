package dev.seawall.jdbc;

import dev.seawall.CallContext;
import dev.seawall.CallTimeoutException;
import dev.seawall.GuardException;
import dev.seawall.Registration;
import dev.seawall.TimeSource;
import dev.seawall.internal.Logs;
import dev.seawall.internal.Nanos;
import dev.seawall.jdbc.DriverCalls.Limit;
import dev.seawall.jdbc.DriverCalls.Step;
import dev.seawall.jdbc.internal.SqlEffect;
import dev.seawall.jdbc.internal.SqlStates;
import dev.seawall.jdbc.internal.UncommittedWrites;
import dev.seawall.spi.Lease;
import dev.seawall.spi.WorkScope;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.sql.SQLTransactionRollbackException;
import java.sql.Statement;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** One borrow: it keeps the rules of its transaction, and closes it once no call is running. */
final class BorrowSession {
    private static final System.Logger LOG = Logs.named(BorrowSession.class.getName());

    final BorrowedConnection connection;
    final DriverCalls calls;
    private final Connection pooled;
    private final GuardedDataSource source;
    /** Held for each call, so that the pool never gets the connection back in the middle of one. */
    private final ReentrantLock busy = new ReentrantLock();

    private final UncommittedWrites uncommitted = new UncommittedWrites();

    private @Nullable Registration holdTimer;
    private boolean released;

    @Nullable
    Statement lastStreaming;

    private volatile boolean inTransaction;
    private volatile boolean wrote;
    /** The borrower holds one of the driver's own objects, and may write through it at any time. */
    private volatile boolean exposed;
    /** A call in this transaction was cut short, so nobody knows how much of it was done. */
    private boolean mustRollBack;
    /** The transaction went with the connection, and its borrower still takes it to be open. */
    private volatile boolean transactionLost;

    BorrowSession(GuardedDataSource source, Connection pooled) {
        this.source = source;
        this.pooled = pooled;
        connection = new BorrowedConnection(source, pooled);
        calls = new DriverCalls(source, connection);
    }

    void hold(Lease admission) {
        calls.lease = admission;
        Duration holdTime = source.holdTime;
        if (holdTime != null) {
            TimeSource time = source.guard().timeSource();
            calls.holdUntil = Nanos.plus(time.nanoTime(), Nanos.of(holdTime));
            holdTimer = time.runAt(calls.holdUntil, () -> time.execute(this::reclaim));
        }
    }

    private void reclaim() {
        if (!connection.isMarkedClosed()) {
            String reason = "it was held for longer than its hold time";
            LOG.log(
                    System.Logger.Level.WARNING,
                    "Guard ''{0}'' took a connection back: {1}",
                    source.guard().name(),
                    reason);
            connection.markClosed(reason);
            releaseIfIdle(); // a running statement ends at the hold time by itself
        }
    }

    private @Nullable Object exclusively(Step step) throws SQLException {
        busy.lock();
        try {
            return step.run();
        } finally {
            busy.unlock();
            if (connection.isMarkedClosed()) { // a close that found the lock taken has left the rest to this thread
                releaseIfIdle();
            }
        }
    }

    boolean isInCallOnAnotherThread() {
        return busy.isLocked() && !busy.isHeldByCurrentThread();
    }

    private @Nullable Object run(Limit limit, @Nullable Statement statement, Step step) throws SQLException {
        if (calls.isRunning()) { // the driver is reading a guarded object that it was given, within its own call's time
            return step.run();
        }
        try {
            return calls.run(limit, statement, step);
        } finally {
            mustRollBack |= inTransaction && calls.wasCutShort();
        }
    }

    /** Runs a statement. */
    @Nullable
    Object execute(@Nullable Statement statement, @Nullable String sql, SqlEffect effect, Step step)
            throws SQLException {
        return exclusively(() -> {
            requireFit();
            boolean autoCommit = isAutoCommit();
            inTransaction |= !autoCommit;
            calls.readOnlyByChoice |= effect == SqlEffect.READ_ONLY_MODE;
            boolean commits = effect == SqlEffect.COMMIT
                    || (effect == SqlEffect.IMPLICIT_COMMIT
                            && connection.driver().kind() != KnownDriver.Kind.POSTGRESQL);
            if (!autoCommit && effect.mayWrite()) {
                noteWrite();
            }
            WorkScope scope = effect.mayWrite() && (autoCommit || commits) ? WorkScope.current() : null;
            if (scope != null && !scope.beginUnsafeWork()) {
                throw DriverCalls.translate(new CancellationException());
            }
            if (commits) {
                uncommitted.committed();
            }
            try {
                calls.sql = commits ? null : sql;
                return run(Limit.STATEMENT, statement, step);
            } catch (SQLException e) {
                // A procedure, a script or a batch keeps what it did before the step that failed.
                if (scope != null
                        && (!calls.reachedDriver() || (effect == SqlEffect.WRITE && SqlStates.hadNoEffect(e)))) {
                    scope.unsafeWorkHadNoEffect();
                }
                throw e;
            } finally {
                calls.sql = null;
            }
        });
    }

    private void noteWrite() {
        wrote = true;
        inTransaction = true;
        uncommitted.wrote();
    }

    /** A closed connection is taken to be in autocommit, and the call that follows says what is wrong with it. */
    private boolean isAutoCommit() {
        try {
            return pooled.getAutoCommit();
        } catch (SQLException closed) {
            return true;
        }
    }

    /** A large object can be written with no statement, but only in a transaction. */
    void handedOutLargeObject() {
        if (!connection.isMarkedClosed() && !isAutoCommit()) {
            noteWrite();
        }
    }

    void unwrapped() {
        exposed = true;
        // Another thread unwraps to cancel the running call, and asking the driver anything would wait for that call.
        if (connection.isMarkedClosed() || isInCallOnAnotherThread()) {
            return;
        }

        if (!isAutoCommit()) {
            noteWrite();
        } else {
            WorkScope.current().forbidRepeats();
        }
    }

    /** Runs a fetch, or another call that does the request's work and may wait for the server. */
    @Nullable
    Object consult(@Nullable Statement statement, Step step) throws SQLException {
        return exclusively(() -> {
            requireFit();
            return run(Limit.FETCH, statement, step);
        });
    }

    /** As {@link #consult}, for a call that {@code finally} blocks make too: it also runs after a timeout. */
    @Nullable
    Object consultOrCleanUp(Step step) throws SQLException {
        return exclusively(() -> {
            connection.requireOpen();
            return run(mustRollBack || CallContext.current().isExpired() ? Limit.CLEAN_UP : Limit.FETCH, null, step);
        });
    }

    /** Cleans up, whatever the request's deadline. A connection that is gone has nothing left to clean. */
    @Nullable
    Object cleanUp(@Nullable Statement statement, Step step) throws SQLException {
        return exclusively(() -> {
            if (connection.isGone()) {
                return null;
            }
            connection.requireOpen();
            return run(Limit.CLEAN_UP, statement, step);
        });
    }

    /** Runs a call that commits. */
    void commit(Step step) throws SQLException {
        exclusively(() -> {
            connection.requireOpen();
            inTransaction |= exposed && !isAutoCommit();
            CallContext context = CallContext.current();
            WorkScope scope = wrote || (exposed && inTransaction) ? WorkScope.current() : null;
            if (mustRollBack || context.isExpired() || (scope != null && !scope.beginUnsafeWork())) {
                throw refuseCommit(context);
            }
            boolean neverSent = connection.isBroken();
            try {
                calls.run(Limit.COMMIT, null, step);
            } catch (SQLException e) {
                if (inTransaction && !neverSent && !SqlStates.hadNoEffect(e)) {
                    uncommitted.committed();
                    connection.discard("the outcome of its commit is unknown");
                    throw commitUnknown(e);
                }
                if (scope != null) {
                    scope.unsafeWorkHadNoEffect();
                }
                throw e;
            }
            uncommitted.committed();
            endTransaction();
            return null;
        });
    }

    private void endTransaction() {
        uncommitted.release();
        inTransaction = false;
        wrote = false;
        mustRollBack = false;
    }

    /** Rolls back at once, since frameworks follow a failed commit with setAutoCommit(true), which would commit. */
    private SQLException refuseCommit(CallContext context) {
        SQLException refusal = context.isExpired()
                ? new SQLTimeoutException(
                        "Rolled back: the deadline passed before the commit",
                        SqlStates.ROLLED_BACK,
                        new CallTimeoutException(
                                source.guard().name(), CallTimeoutException.DEADLINE, Duration.ZERO, null))
                : new SQLTransactionRollbackException(
                        "Rolled back: the transaction was cut short before the commit", SqlStates.ROLLED_BACK);
        try {
            sendRollback();
        } catch (SQLException e) {
            refusal.addSuppressed(e);
        }
        return refusal;
    }

    static SQLException commitUnknown(SQLException e) {
        String message = "The commit may or may not have happened: " + e.getMessage();
        return e instanceof SQLTimeoutException
                ? new SQLTimeoutException(
                        message, SqlStates.COMMIT_UNKNOWN, e.getCause() instanceof GuardException cause ? cause : e)
                : new SQLException(message, SqlStates.COMMIT_UNKNOWN, e);
    }

    void rollBack() throws SQLException {
        exclusively(() -> {
            if (!connection.isGone()) {
                connection.requireOpen();
            }
            if (released || connection.isDiscarded()) {
                transactionLost = false;
                endTransaction();
            } else {
                sendRollback();
            }
            return null;
        });
    }

    private void sendRollback() throws SQLException {
        boolean neverSent = connection.isBroken();
        try {
            calls.run(Limit.CLEAN_UP, null, () -> {
                pooled.rollback();
                return null;
            });
        } catch (SQLException e) {
            if (!SqlStates.hadNoEffect(e)) { // or it was turned down, and the transaction is as it was
                if (inTransaction && !neverSent) {
                    connection.discard("its rollback failed");
                }
                endTransaction();
            }
            throw e;
        }
        endTransaction();
    }

    @Nullable
    Object setSavepoint(Step step) throws SQLException {
        return consult(null, () -> {
            Object savepoint = step.run();
            if (savepoint != null) {
                uncommitted.setSavepoint(savepoint);
            }
            return savepoint;
        });
    }

    void rollBackToSavepoint(Object savepoint, Step step) throws SQLException {
        exclusively(() -> {
            connection.requireOpen();
            run(Limit.CLEAN_UP, null, step);
            uncommitted.rolledBackTo(savepoint);
            mustRollBack = false;
            return null;
        });
    }

    /** Whether the borrower has a transaction to end, even one that can no longer commit. */
    boolean isInTransaction() {
        return inTransaction || transactionLost;
    }

    private void requireFit() throws SQLException {
        connection.requireOpen();
        if (mustRollBack) {
            throw new SQLException(
                    "A call in this transaction was cut short; roll it back", SqlStates.BAD_TRANSACTION_STATE);
        }
    }

    /**
     * Rolls back what is uncommitted, and gives the connection and the permit back. If a call is running on another
     * thread, it is cancelled, unless it is a commit, and that thread does the rest.
     */
    void close() {
        connection.markClosed();
        if (!releaseIfIdle()) {
            calls.cancelRunning();
        }
    }

    private boolean releaseIfIdle() {
        if (busy.isHeldByCurrentThread() || !busy.tryLock()) {
            return false;
        }
        try {
            if (!released) {
                released = true;
                release();
            }
            return true;
        } finally {
            busy.unlock();
        }
    }

    /** A rollback would first read the rest of an open result into memory, or be refused because of it. */
    private void closeStream() throws SQLException {
        Statement open = lastStreaming;
        if (open != null && connection.driver().isMySqlFamily()) {
            calls.run(Limit.CLEAN_UP, open, () -> {
                open.close();
                return null;
            });
        }
    }

    private void release() {
        try {
            inTransaction |= exposed && !connection.isDiscarded() && !isAutoCommit();
            transactionLost = inTransaction && connection.isGone();
            if (inTransaction && !connection.isDiscarded()) {
                closeStream();
                sendRollback();
            }
        } catch (SQLException | RuntimeException e) {
            connection.discard("it could not be closed");
        } finally {
            uncommitted.release();
            try {
                connection.giveBack();
            } finally {
                if (holdTimer != null) {
                    holdTimer.close();
                }
                if (calls.lease != null) {
                    calls.lease.release();
                }
            }
        }
    }
}
