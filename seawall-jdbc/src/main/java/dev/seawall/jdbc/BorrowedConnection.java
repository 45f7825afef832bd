package dev.seawall.jdbc;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.seawall.Registration;
import dev.seawall.TimeSource;
import dev.seawall.internal.Logs;
import dev.seawall.internal.Nanos;
import dev.seawall.jdbc.internal.JdbcProxy;
import dev.seawall.jdbc.internal.SqlStates;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.net.Socket;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.sql.Statement;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A connection that is out of its pool. It goes back within a bound, and is never used again if it is in doubt. */
final class BorrowedConnection {
    private static final System.Logger LOG = Logs.named(BorrowedConnection.class.getName());

    final Connection pooled;
    private final GuardedDataSource source;
    private volatile @Nullable KnownDriver driver;

    /** No new call may start. One may still be running, and the pool gets the connection after it. */
    private volatile boolean closed;

    private volatile boolean returned;
    private volatile boolean discarded;
    private volatile boolean broken;
    /** Why the connection has ended, unless its borrower simply closed it. */
    private volatile @Nullable String reason;

    private @Nullable Boolean needsSocketTimeout;

    @GuardedBy("this")
    private boolean returning;

    private boolean closeMayBlock;

    private final FreshConnections.@Nullable Use use;

    BorrowedConnection(GuardedDataSource source, Connection pooled) {
        use = source.borrower.lent(pooled);
        this.source = source;
        this.pooled = pooled;
    }

    /** Each borrow asks for itself, since a data source may route to databases of several kinds. */
    KnownDriver driver() {
        KnownDriver known = driver;
        if (known == null) {
            if (isYetToBorrow()) {
                return KnownDriver.UNKNOWN;
            }
            known = source.borrower.driverOf(pooled);
            driver = known;
        }
        return known;
    }

    /** Spring's lazy proxy borrows at its first statement, and picks the pool then. Asking it anything would too. */
    boolean isYetToBorrow() {
        return driver == null
                && pooled instanceof Proxy
                && String.valueOf(pooled).startsWith("Lazy Connection proxy");
    }

    /** Notes that the pool may talk to the server when it takes the connection back. */
    void expectSlowReturn() {
        closeMayBlock = true;
    }

    /** After an error, asks the driver whether that has closed it. A pool may not know, or may connect anew when asked. */
    void checkIfBroken() {
        try {
            broken = discarded || ((Connection) JdbcProxy.unwrap(pooled, driver().type())).isClosed();
        } catch (SQLException evicted) {
            broken = true;
        }
    }

    /** Whether the driver or the pool has closed the connection after an error. */
    boolean isBroken() {
        return broken;
    }

    void markClosed() {
        closed = true;
    }

    /** Closes it for a reason that its borrower does not know, and that later calls will give. */
    void markClosed(String why) {
        if (!closed && reason == null) {
            reason = why;
        }
        closed = true;
    }

    boolean isMarkedClosed() {
        return closed;
    }

    /** Whether its borrower has closed it and the pool has it back, so that the pool can answer late calls itself. */
    boolean isReturned() {
        return returned && reason == null;
    }

    /** Whether it was cut or taken away, so that there is nothing for its borrower to clean up. */
    boolean isGone() {
        return reason != null;
    }

    boolean isDiscarded() {
        return discarded;
    }

    void requireOpen() throws SQLException {
        String why = reason;
        if (why != null || closed) {
            throw new SQLNonTransientConnectionException(
                    "The connection is closed" + (why == null ? "" : ": " + why), SqlStates.CONNECTION_GONE);
        }
    }

    boolean isClosed() throws SQLException {
        return closed || discarded || broken || pooled.isClosed();
    }

    /** MariaDB's abort is slow on a dead network, so if its socket cannot be closed, only a socket timeout is prompt. */
    boolean needsSocketTimeout() {
        Boolean known = needsSocketTimeout;
        if (known != null || driver().kind() != KnownDriver.Kind.MARIADB) {
            return known != null && known;
        }
        try {
            known = driver().socketOf(pooled) == null;
        } catch (SQLException | ReflectiveOperationException outOfReach) {
            known = true;
        }
        needsSocketTimeout = known;
        return known;
    }

    /** Shortens the socket's timeout, and returns what it was. */
    int limitSocketWait(Duration limit) throws SQLException {
        int before = pooled.getNetworkTimeout();
        pooled.setNetworkTimeout(
                Runnable::run, (int) Math.min(before == 0 ? Integer.MAX_VALUE : before, limit.toMillis()));
        return before;
    }

    void restoreSocketWait(int millis) {
        try {
            pooled.setNetworkTimeout(Runnable::run, millis);
        } catch (SQLException closedMeanwhile) {
            LOG.log(System.Logger.Level.TRACE, "A closed connection keeps its short timeout", closedMeanwhile);
        }
    }

    /** Cuts the connection, from any thread. */
    void discard(String why) {
        synchronized (this) {
            if (discarded || returning) { // on its way back, it could be another borrower's before the cut lands
                return;
            }
            markDiscarded(why);
        }
        cut();
    }

    private void markDiscarded(String why) {
        if (reason == null) {
            reason = why;
        }
        discarded = true;
    }

    private synchronized boolean beginReturn() {
        returning = !discarded;
        return returning;
    }

    private void cut() {
        closeSocket();
        try {
            if (!isYetToBorrow()) {
                pooled.abort(Runnable::run);
            }
        } catch (SQLException | RuntimeException e) {
            LOG.log(System.Logger.Level.DEBUG, "An abort failed", e);
        }
    }

    /** An abort alone does not end a blocked write: closing a TLS socket waits for the writer, unless it may not linger. */
    private void closeSocket() {
        try (Socket socket = driver().socketOf(pooled)) {
            if (socket != null) {
                socket.setSoLinger(true, 0);
            }
        } catch (ReflectiveOperationException e) {
            source.warnings.socketOutOfReach(e);
        } catch (SQLException | IOException | RuntimeException closedAlready) {
            LOG.log(System.Logger.Level.TRACE, "A socket could not be closed", closedAlready);
        }
    }

    void giveBack() {
        try {
            if (beginReturn()) {
                if (broken) {
                    returnDead();
                } else {
                    returnToPool();
                }
                returned = true;
                source.borrower.returned(use);
                return;
            }
        } catch (SQLException | RuntimeException e) {
            markDiscarded("it could not be closed");
        }
        cut(); // another thread's abort may be only on its way
        returnDead();
    }

    /** A pool may replace a dead connection as it takes it back, as DBCP does, and on a dead network that never ends. */
    private void returnDead() {
        CountDownLatch done = new CountDownLatch(1);
        TimeSource.system().execute(() -> {
            showFailingAndClose();
            done.countDown();
        });
        boolean interrupted = Thread.interrupted();
        try {
            if (!done.await(CallCanceller.GRACE.toNanos(), TimeUnit.NANOSECONDS)) {
                LOG.log(System.Logger.Level.DEBUG, "A pool is slow to take a dead connection back");
            }
        } catch (InterruptedException e) {
            interrupted = true;
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    /** JDBC has no way to tell a pool that a connection is dead, but most evict one that they see fail. */
    private void showFailingAndClose() {
        try (pooled) {
            if (driver().kind() == KnownDriver.Kind.H2) { // which no abort has touched
                pooled.rollback();
            } else if (!isYetToBorrow()) {
                TomcatPool.evictIfClosed(pooled);
                probe();
            }
        } catch (SQLException | RuntimeException expected) {
            LOG.log(System.Logger.Level.TRACE, "The pool has seen a discarded connection fail", expected);
        }
    }

    private void probe() throws SQLException {
        try (Statement probe = pooled.createStatement()) {
            if (driver().kind() == KnownDriver.Kind.MARIADB) { // which notices no sooner
                probe.execute("DO 0");
            }
        }
    }

    /** No cancel is sent here, as it could follow the connection into the pool and hit the next borrower. */
    private void returnToPool() throws SQLException {
        if (!closeMayBlock || driver().kind() == KnownDriver.Kind.H2) {
            pooled.close();
            return;
        }
        // A pool undoes settings over the network, and may close results that are still streaming.
        Duration limit = source.timeout().plus(CallCanceller.GRACE);
        TimeSource time = TimeSource.system();
        if (needsSocketTimeout() && PlainHikari.forWork(pooled) && !pooled.isClosed()) {
            limitSocketWait(limit); // HikariCP undoes this too
        }
        try (Registration timer =
                time.runAt(Nanos.plus(time.nanoTime(), Nanos.of(limit)), () -> time.execute(this::cut))) {
            pooled.close();
        }
    }
}
