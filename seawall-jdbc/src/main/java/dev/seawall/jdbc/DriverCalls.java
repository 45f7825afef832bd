package dev.seawall.jdbc;

import dev.seawall.Attempt;
import dev.seawall.CallContext;
import dev.seawall.CallTimeoutException;
import dev.seawall.Guard;
import dev.seawall.GuardException;
import dev.seawall.Operation;
import dev.seawall.Registration;
import dev.seawall.TimeSource;
import dev.seawall.internal.Causes;
import dev.seawall.internal.Nanos;
import dev.seawall.jdbc.internal.SqlRoutes;
import dev.seawall.jdbc.internal.SqlStates;
import dev.seawall.spi.CallAdapter;
import dev.seawall.spi.CallTrait;
import dev.seawall.spi.Lease;
import dev.seawall.spi.Verdict;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.sql.SQLTransientConnectionException;
import java.sql.Statement;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import org.jspecify.annotations.Nullable;

/** Runs one borrow's calls into the driver against the clock, and judges their errors. The session lets one in at a time. */
final class DriverCalls {
    /** One call into the driver. */
    interface Step {
        @Nullable
        Object run() throws SQLException;
    }

    /** Whose time a call runs on, and what the breaker hears of it. */
    enum Limit {
        /** The request's deadline. The breaker gets a verdict. */
        STATEMENT,
        /** The request's deadline. The breaker hears only of a failure, or a long result would outvote all else. */
        FETCH,
        /** The guard's whole timeout, since cutting it short would hide its outcome. The breaker gets a verdict. */
        COMMIT,
        /** The guard's whole timeout. The breaker hears nothing. */
        CLEAN_UP
    }

    private final GuardedDataSource source;
    private final BorrowedConnection connection;
    private final Operation<@Nullable Object> uninterrupted;

    @Nullable
    Lease lease;

    long holdUntil = Nanos.NEVER;

    /** The text of the running statement, which is its route. A commit has none, so it is never refused. */
    @Nullable
    String sql;

    /** The borrower has asked the database to refuse writes, so that a refusal is no sign of a failover. */
    boolean readOnlyByChoice;

    private volatile @Nullable CallCanceller running;
    private volatile boolean stoppedByBorrower;

    private boolean inCall;
    private boolean reachedDriver;
    private boolean wasCutShort;
    private boolean metOutage;

    DriverCalls(GuardedDataSource source, BorrowedConnection connection) {
        this.source = source;
        this.connection = connection;
        uninterrupted = Operation.of(new Admitted(source, CallTrait.NOT_INTERRUPTED));
    }

    boolean isRunning() {
        return inCall;
    }

    /** Whether the last call got as far as the driver. */
    boolean reachedDriver() {
        return reachedDriver;
    }

    /** Whether the last call reached the driver and was then given up, so that nobody knows how much of it was done. */
    boolean wasCutShort() {
        return wasCutShort;
    }

    /** Notes, from any thread, that the borrower is stopping the running call, whose error is then no outage. */
    void expectCancel() {
        stoppedByBorrower = true;
    }

    /** Stops the running statement or fetch, from any thread, and does not wait for it. */
    void cancelRunning() {
        CallCanceller call = running;
        if (call != null) {
            call.close();
        }
    }

    @Nullable
    Object run(Limit limit, @Nullable Statement statement, Step step) throws SQLException {
        reachedDriver = false;
        wasCutShort = false;
        metOutage = false;
        if (limit != Limit.STATEMENT && limit != Limit.COMMIT) {
            connection.expectSlowReturn();
        }
        Guard guard = limit == Limit.STATEMENT || limit == Limit.COMMIT ? source.guard() : source.timer;
        boolean forRequest = limit == Limit.STATEMENT || limit == Limit.FETCH;
        try (Registration attached =
                forRequest ? withinHoldTime() : CallContext.detached().attach()) {
            return timed(guard, forRequest, statement, step);
        } catch (SQLException e) {
            if (limit == Limit.FETCH && (wasCutShort ? SqlStates.isOutage(e) : metOutage)) {
                tellBreaker(e);
            }
            throw e;
        }
    }

    private @Nullable Registration withinHoldTime() {
        if (holdUntil == Nanos.NEVER) {
            return null;
        }
        TimeSource time = source.guard().timeSource();
        Duration left = Duration.ofNanos(Math.max(0, holdUntil - time.nanoTime()));
        return CallContext.current().withTimeout(left, time).attach();
    }

    private void tellBreaker(SQLException failure) throws SQLException {
        metOutage = true;
        try (Registration detached = CallContext.detached().attach()) {
            source.guard().call(uninterrupted, () -> {
                throw failure;
            });
        } catch (GuardException | CancellationException overtaken) {
            failure.addSuppressed(overtaken);
        }
    }

    @SuppressWarnings("NullAway") // it cannot see that the operation's result is nullable
    private @Nullable Object timed(Guard guard, boolean forRequest, @Nullable Statement statement, Step step)
            throws SQLException {
        try {
            if (connection.isYetToBorrow()) { // so there is no query to cancel, but there may be a wait for a pool
                return guard.call(Operation.of(new Admitted(source, CallTrait.ON_CALLER_THREAD)), () -> {
                    reachedDriver = true;
                    metOutage = true; // if it fails
                    return step.run();
                });
            }
            return guard.call(uninterrupted, () -> stoppably(forRequest, statement, step));
        } catch (GuardException | CancellationException e) {
            wasCutShort = reachedDriver;
            throw translate(e);
        }
    }

    private @Nullable Object stoppably(boolean forRequest, @Nullable Statement statement, Step step)
            throws SQLException {
        Attempt attempt = Attempt.current();
        if (attempt.isCancelled()) {
            throw new CancellationException();
        }
        var canceller = new CallCanceller(connection, statement);
        int socketWait = -1;
        SQLException thrown = null;
        try {
            stoppedByBorrower = false;
            if (forRequest) {
                running = canceller;
                connection.requireOpen(); // a close that did not see this call has been seen here
            }
            socketWait = limitSocketWait(attempt);
            attempt.onCancel(canceller);
            reachedDriver = true;
            inCall = true;
            return step.run();
        } catch (SQLException e) {
            thrown = e;
            metOutage = reachedDriver && isOutage(e, statement);
            throw e;
        } finally {
            inCall = false;
            running = null;
            if (!canceller.finish(thrown)) {
                connection.discard("a call on it was stopped, and the server did not confirm the cancel");
            } else if (socketWait >= 0) {
                connection.restoreSocketWait(socketWait);
            }
        }
    }

    /** Returns the timeout to restore, or -1. */
    private int limitSocketWait(Attempt attempt) {
        try {
            return connection.needsSocketTimeout()
                    ? connection.limitSocketWait(attempt.remaining().plus(CallCanceller.GRACE))
                    : -1;
        } catch (SQLException closedAlready) { // which the call itself will say
            return -1;
        }
    }

    /** Asks the shared table, and then rules out what only this borrow knows to be its own doing. */
    private boolean isOutage(SQLException e, @Nullable Statement statement) {
        boolean closedBefore = connection.isBroken();
        try {
            connection.checkIfBroken();
            if (closedBefore || stoppedByBorrower || connection.isMarkedClosed()) {
                return false;
            }
            if (SqlStates.isCancel(e)) { // which is how some drivers carry out a query timeout
                return statement != null && statement.getQueryTimeout() > 0;
            }
            if (SqlStates.READ_ONLY.equals(e.getSQLState()) && (readOnlyByChoice || connection.pooled.isReadOnly())) {
                return false;
            }
        } catch (SQLException alsoFailed) {
            // The first error decides.
        }
        return SqlStates.isOutage(e);
    }

    static SQLException translate(RuntimeException fromGuard) {
        if (fromGuard instanceof CallTimeoutException) {
            return new SQLTimeoutException(fromGuard.getMessage(), SqlStates.TIMEOUT, fromGuard);
        }
        return fromGuard instanceof CancellationException
                ? new SQLException("The caller gave up", SqlStates.CANCELLED, fromGuard)
                : new SQLTransientConnectionException(fromGuard.getMessage(), SqlStates.CANNOT_CONNECT, fromGuard);
    }

    private final class Admitted extends CallAdapter<@Nullable Object> {
        Admitted(GuardedDataSource source, CallTrait interrupts) {
            super(source.traitsWith(
                    interrupts, CallTrait.NEVER_JOINS, CallTrait.ON_CALLER_THREAD, CallTrait.SINGLE_ATTEMPT));
        }

        @Override
        public @Nullable Lease admittedBy() {
            return lease;
        }

        @Override
        public @Nullable String route() {
            String text = sql;
            return text == null ? null : SqlRoutes.nameOf(text);
        }

        @Override
        public Verdict judgeException(Exception thrown) {
            return metOutage ? failure(thrown) : Verdict.ANSWER;
        }
    }

    /** A driver's message may quote a parameter, so the log gets only the code. */
    static Verdict failure(Exception thrown) {
        SQLException sql = Causes.find(thrown, SQLException.class);
        return sql == null || sql.getSQLState() == null
                ? Verdict.FAILURE
                : Verdict.FAILURE.withDetail("SQLState " + sql.getSQLState());
    }
}
