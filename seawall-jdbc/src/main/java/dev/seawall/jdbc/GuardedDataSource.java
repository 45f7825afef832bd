package dev.seawall.jdbc;

import static java.util.Objects.requireNonNull;

import dev.seawall.Guard;
import dev.seawall.internal.Require;
import dev.seawall.jdbc.internal.JdbcProxy;
import dev.seawall.spi.CallTrait;
import java.io.PrintWriter;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.ConnectionBuilder;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.ShardingKeyBuilder;
import java.time.Duration;
import java.util.Arrays;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * A pool whose borrows, statements, fetches and commits end at the guard's timeout or the request's deadline, whichever
 * is earlier. A timeout cancels the query on the server and throws {@link java.sql.SQLTimeoutException}; if the server does not
 * answer within 250 ms more, the connection is aborted and never used again. A refusal throws {@link
 * java.sql.SQLTransientConnectionException}. Each has the {@link dev.seawall.GuardException} as its cause.
 *
 * <p>A connection holds one of the guard's permits until it is closed. Statements are never retried: see {@link
 * Transactions}. The data source is asked on the caller's thread, so it may route by that thread. Starting a pool
 * is bounded by the deadline, and not by the guard's timeout.
 *
 * <p>A pool that is starting gets 60 s in place of a shorter timeout, within the request's deadline. Unless it is a
 * HikariCP, the first borrow counts as the start. A pool behind a router that starts later can cost the breaker one
 * timeout, and the borrow is then made again.
 *
 * <p>It differs from the data source that it wraps in these ways:
 *
 * <ul>
 *   <li>With autocommit off, closing a connection rolls back all that it has not committed, even what was written
 *       through {@code unwrap}.
 *   <li>Closing it from another thread returns at once, and cancels a running query on every database. A running commit
 *       finishes.
 *   <li>{@code close} does not throw. A connection that cannot be reset is discarded.
 *   <li>{@code isValid(-1)} and {@code abort(null)} throw {@code SQLException}, as JDBC says, even where the driver
 *       lets them pass.
 *   <li>Its objects have only JDBC's interfaces. Use {@code unwrap}, not a cast, to reach the driver's own. What you do
 *       with those is not timed.
 * </ul>
 *
 * <ul>
 *   <li><b>PostgreSQL.</b> The catalogue queries behind {@code ResultSetMetaData} are not timed.
 *   <li><b>H2.</b> It cannot cancel a wait for a lock, so keep its {@code LOCK_TIMEOUT} short.
 *   <li><b>MariaDB.</b> Seawall closes the socket to end a write that a dead network blocks. This driver hides its
 *       socket on the module path and in its failover modes. Seawall then logs a warning, and the write lasts up to the
 *       driver's {@code connectTimeout}.
 *   <li><b>Any other driver.</b> It gets {@code Statement.cancel} and {@code Connection.abort}, and its large objects
 *       are not timed. None has been tested.
 * </ul>
 *
 * <p>Corrupt data is an outage too. A trigger's exception is none, and nor is PostgreSQL's {@code XX000} or
 * {@code 08P01} unless it is fatal. The breaker ignores a refused write on a connection that you made read-only
 * yourself.
 *
 * <ul>
 *   <li>A read is a query that uses only SQL's common built-in functions; {@code SET LOCAL}, {@code SET SESSION},
 *       {@code SET TRANSACTION}; savepoints.
 *   <li>A write is any other statement; a query with another function, a sequence, {@code INTO}, {@code FOR UPDATE} or
 *       a change inside it; any use of {@code unwrap}; a large object in a transaction.
 * </ul>
 */
public final class GuardedDataSource implements DataSource {
    private final DataSource pool;
    private final Guard guard;
    /** Keeps the guard's time for calls that its breaker and counts should not hear of. */
    final Guard timer;

    final @Nullable Duration holdTime;
    final ConnectionBorrower borrower;
    final TimeLimitWarnings warnings;
    private final boolean background;

    private GuardedDataSource(DataSource pool, Guard guard, @Nullable Duration holdTime, boolean background) {
        this.pool = requireNonNull(pool, "pool");
        this.guard = requireNonNull(guard, "guard");
        this.holdTime = holdTime;
        this.background = background;
        borrower = new ConnectionBorrower(this, pool);
        warnings = new TimeLimitWarnings(guard.name());
        timer = Guard.builder(guard.name())
                .timeout(timeout())
                .backgroundTimeout(timeout())
                .ignore(SQLException.class) // or the log would count an outage twice under one name
                .timeSource(guard.timeSource())
                .build();
    }

    /** Guards a pool. The pool stays the caller's to close, and may also be used bare or under other guards. */
    public static GuardedDataSource wrap(DataSource pool, Guard guard) {
        return new GuardedDataSource(pool, guard, null, false);
    }

    /**
     * Returns a copy that also bounds each borrow as a whole. A connection that is kept for longer is rolled back and
     * returned to the pool, and fails from then on. A commit that has started is not cut.
     */
    public GuardedDataSource withHoldTime(Duration limit) {
        Require.positive(limit, "The hold time of guard '" + guard.name() + "'");
        return new GuardedDataSource(pool, guard, limit, background);
    }

    /**
     * Returns a copy for work that nobody is waiting for, such as a job. It has the guard's {@linkplain
     * Guard#backgroundTimeout() background timeout}, and a borrow that the guard refuses waits that long to be let in.
     */
    public GuardedDataSource forBackground() {
        return new GuardedDataSource(pool, guard, holdTime, true);
    }

    Duration timeout() {
        return background ? guard.backgroundTimeout() : guard.timeout();
    }

    /** Returns these traits, and those that all of this data source's calls have. */
    CallTrait[] traitsWith(CallTrait... own) {
        CallTrait[] all = Arrays.copyOf(own, own.length + (background ? 1 : 0));
        Arrays.fill(all, own.length, all.length, CallTrait.BACKGROUND);
        return all;
    }

    /** Returns the guard. */
    public Guard guard() {
        return guard;
    }

    @Override
    public Connection getConnection() throws SQLException {
        return borrow(pool::getConnection);
    }

    @Override
    public Connection getConnection(String user, String password) throws SQLException {
        return borrow(() -> pool.getConnection(user, password));
    }

    @Override
    public ConnectionBuilder createConnectionBuilder() throws SQLException {
        ConnectionBuilder builder = pool.createConnectionBuilder();
        InvocationHandler handler = (self, method, arguments) -> {
            if (method.getName().equals("build")) {
                return borrow(builder::build);
            }
            Object result = JdbcProxy.call(builder, method, arguments == null ? new Object[0] : arguments);
            return result instanceof ConnectionBuilder ? self : result;
        };
        return (ConnectionBuilder)
                Proxy.newProxyInstance(getClass().getClassLoader(), new Class<?>[] {ConnectionBuilder.class}, handler);
    }

    @Override
    public ShardingKeyBuilder createShardingKeyBuilder() throws SQLException {
        return pool.createShardingKeyBuilder();
    }

    private Connection borrow(ConnectionBorrower.Source source) throws SQLException {
        Duration timeout = timeout();
        if (!timeout.equals(timer.timeout())) { // the guard has been reconfigured
            timer.reconfigure(timer.toBuilder().timeout(timeout).backgroundTimeout(timeout));
        }
        return new GuardedConnection(background ? borrower.takeWhenAdmitted(source) : borrower.take(source)).proxy;
    }

    @Override
    public <T> T unwrap(Class<T> type) throws SQLException {
        return type.isInstance(this) ? type.cast(this) : JdbcProxy.unwrap(pool, type);
    }

    @Override
    public boolean isWrapperFor(Class<?> type) throws SQLException {
        return type.isInstance(this) || JdbcProxy.wraps(pool, type);
    }

    @Override
    public PrintWriter getLogWriter() throws SQLException {
        return pool.getLogWriter();
    }

    @Override
    public void setLogWriter(PrintWriter writer) throws SQLException {
        pool.setLogWriter(writer);
    }

    @Override
    public int getLoginTimeout() throws SQLException {
        return pool.getLoginTimeout();
    }

    @Override
    public void setLoginTimeout(int seconds) throws SQLException {
        pool.setLoginTimeout(seconds);
    }

    @Override
    public java.util.logging.Logger getParentLogger() throws SQLFeatureNotSupportedException {
        return pool.getParentLogger();
    }

    @Override
    public String toString() {
        return "GuardedDataSource[" + guard.name() + "]";
    }
}
