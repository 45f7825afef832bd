package dev.seawall.jdbc;

import dev.seawall.jdbc.DriverCalls.Step;
import dev.seawall.jdbc.internal.JdbcProxy;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Wrapper;
import org.jspecify.annotations.Nullable;

/**
 * One of a borrow's JDBC objects. Whatever leads from it back to a connection, a statement or a result is guarded too,
 * and is the same object whenever the driver's is.
 */
abstract class GuardedObject<T extends Wrapper> extends JdbcProxy<T> {
    private record Guarded(Object result, Object proxy) {}

    final BorrowSession session;
    private @Nullable Guarded last;

    GuardedObject(BorrowSession session, T target) {
        super(target);
        this.session = session;
    }

    /** Returns the guarded connection. */
    abstract Connection connection();

    /** Whether the target has been closed with its connection, and so refuses every call in its own words. */
    abstract boolean isTargetClosed() throws SQLException;

    /** Makes the call, within the limit that it is due. */
    abstract @Nullable Object route(Method method, Object[] arguments, Step step) throws SQLException;

    /** Returns the guarded form of a result, or the result itself. */
    Object guard(Object result, Object[] arguments) {
        if (result instanceof Statement statement) {
            return new GuardedStatement(session, connection(), statement, null).proxy;
        }
        return result instanceof ResultSet rows
                ? new GuardedResultSet(session, connection(), rows, null).proxy
                : result;
    }

    @Override
    @SuppressWarnings("ReferenceEquality")
    protected final @Nullable Object handle(Object proxy, Method method, Object[] arguments) throws SQLException {
        Step step = () -> forward(method, arguments);
        Object result =
                session.connection.isReturned() && isTargetClosed() ? step.run() : route(method, arguments, step);
        // Asking a value for an interface that it lacks is slow, and most results are a column's plain value.
        Class<?> type = method.getReturnType();
        if (result != null && !type.isInterface() && type != Object.class) {
            return result;
        }
        if (touchesLargeObject(method, result)) {
            session.handedOutLargeObject();
            if (result != null && keepsLargeObjectsOnServer() && !asksForDriversClass(arguments)) {
                return GuardedLargeObject.of(session, result);
            }
        }
        if (result == null || !leadsToConnection(result) || asksForDriversType(method, arguments)) {
            return result;
        }
        if (result instanceof Connection) {
            return connection();
        }
        Guarded known = last;
        // A pool that caches statements hands the same one out again, but each use of it is a new statement.
        if (known == null
                || known.result != result
                || (this instanceof GuardedConnection && result instanceof Statement)) {
            known = new Guarded(result, guard(result, arguments));
            last = known;
        }
        return known.proxy;
    }

    final boolean keepsLargeObjectsOnServer() {
        return session.connection.driver().kind() == KnownDriver.Kind.POSTGRESQL;
    }

    private static boolean asksForDriversClass(Object[] arguments) {
        return arguments.length == 2 && arguments[1] instanceof Class<?> type && !type.isInterface();
    }

    private static boolean leadsToConnection(Object result) {
        return result instanceof ResultSet
                || result instanceof Statement
                || result instanceof Connection
                || result instanceof DatabaseMetaData;
    }

    private boolean asksForDriversType(Method method, Object[] arguments) {
        boolean asks = method.getName().equals("getObject")
                && arguments.length == 2
                && arguments[1] instanceof Class<?> type
                && !type.isAssignableFrom(ResultSet.class);
        if (asks) {
            unwrapped();
        }
        return asks;
    }

    @Override
    protected final void unwrapped() {
        session.unwrapped();
    }

    /** MariaDB and MySQL keep warnings on the server. Frameworks read them while they clean up. */
    final @Nullable Object warnings(Step step) throws SQLException {
        return session.connection.driver().isMySqlFamily() ? session.cleanUp(null, step) : step.run();
    }
}
