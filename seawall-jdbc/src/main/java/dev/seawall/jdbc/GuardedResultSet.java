package dev.seawall.jdbc;

import dev.seawall.jdbc.DriverCalls.Step;
import dev.seawall.jdbc.internal.SqlEffect;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Types;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** Times the calls on a result that may wait for the server. */
final class GuardedResultSet extends GuardedObject<ResultSet> {
    final ResultSet proxy = as(ResultSet.class);
    private final Connection connection;
    /** Null for metadata, and for a cursor that came as a value. */
    private final @Nullable GuardedStatement statement;

    private final BitSet plainColumns = new BitSet(0);
    private volatile boolean closed;

    GuardedResultSet(
            BorrowSession session, Connection connection, ResultSet real, @Nullable GuardedStatement statement) {
        super(session, real);
        this.connection = connection;
        this.statement = statement;
    }

    @Override
    Connection connection() {
        return connection;
    }

    @Override
    boolean isTargetClosed() throws SQLException {
        return target.isClosed() || (statement != null && statement.isTargetClosed());
    }

    @Override
    @Nullable
    Object route(Method method, Object[] arguments, Step step) throws SQLException {
        return switch (method.getName()) {
            case "next", "previous", "first", "last", "absolute", "relative", "afterLast", "isLast" -> fetch(step);
            case "insertRow", "updateRow", "deleteRow" -> session.execute(null, null, SqlEffect.WRITE, step);
            case "refreshRow", "moveToInsertRow" -> session.consult(null, step);
            case "getObject" -> isCursor(arguments[0]) ? session.consult(null, step) : step.run();
            case "close" -> close(step);
            case "isClosed" -> closed || target.isClosed();
            default -> step.run();
        };
    }

    @Override
    Object guard(Object result, Object[] arguments) {
        return statement != null && statement.wraps(result) ? statement.proxy : super.guard(result, arguments);
    }

    private @Nullable Object fetch(Step step) throws SQLException {
        if (statement != null) {
            return statement.fetch(step);
        }
        return session.connection.driver().kind() == KnownDriver.Kind.OTHER ? session.consult(null, step) : step.run();
    }

    /** PostgreSQL's driver runs a cursor's whole query when it is read as a value. */
    private boolean isCursor(@Nullable Object column) {
        if (session.connection.driver().kind() != KnownDriver.Kind.POSTGRESQL) {
            return false;
        }
        try {
            int index = column instanceof Integer given ? given : target.findColumn((String) column);
            if (plainColumns.get(index)) {
                return false;
            }
            boolean cursor = target.getMetaData().getColumnType(index) == Types.REF_CURSOR;
            plainColumns.set(index, !cursor);
            return cursor;
        } catch (SQLException | RuntimeException noSuchColumn) { // which the call itself will say
            return false;
        }
    }

    private @Nullable Object close(Step step) throws SQLException {
        if (statement != null) {
            statement.closeResults(step);
        } else if (!session.connection.isClosed() || session.connection.isReturned()) {
            step.run();
        }
        closed = true;
        return null;
    }
}
