package dev.seawall.jdbc.internal;

import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.sql.Statement;
import java.sql.Wrapper;
import org.jspecify.annotations.Nullable;

/**
 * A transaction's connection as the work inside it sees it. The work cannot end the transaction, and an error that it
 * swallows is remembered: PostgreSQL would turn the commit into a silent rollback, and after a deadlock MariaDB would
 * commit only what came later.
 */
public final class WorkConnection extends JdbcProxy<Connection> implements AutoCloseable {
    private final Connection connection = as(Connection.class);
    private final UncommittedWrites uncommitted = new UncommittedWrites();
    private @Nullable SQLException swallowed;
    private boolean mayHaveWritten;

    public WorkConnection(Connection real) {
        super(real);
    }

    public Connection connection() {
        return connection;
    }

    /** Returns the connection behind the one that work sees, for a write of ours that is expected to fail. */
    static Connection unwatched(Connection connection) {
        if (Proxy.isProxyClass(connection.getClass())
                && Proxy.getInvocationHandler(connection) instanceof WorkConnection forWork) {
            forWork.noteWrite(true);
            return unwatched(forWork.target);
        }
        return connection;
    }

    /** Whether the work has done anything that is not known to be a read. */
    public boolean mayHaveWritten() {
        return mayHaveWritten;
    }

    @Override
    protected void unwrapped() {
        noteWrite(true);
    }

    private void noteWrite(boolean mayWrite) {
        if (mayWrite) {
            mayHaveWritten = true;
            uncommitted.wrote();
        }
    }

    /** The work has ended, and so have the attempts inside it. For those around it, the commit decides. */
    @Override
    public void close() {
        uncommitted.release();
    }

    /** Throws if a statement has failed, and the work has not gone back to a savepoint since. */
    public void requireIntact() throws SQLException {
        if (swallowed != null) {
            throw new SQLException(
                    "A statement failed and the work went on, so none of it is committed. To recover from an error,"
                            + " roll back to a savepoint. The error was: " + swallowed.getMessage(),
                    swallowed.getSQLState(),
                    swallowed.getErrorCode(),
                    swallowed);
        }
    }

    @Override
    protected @Nullable Object handle(Object proxy, Method method, Object[] arguments) throws SQLException {
        String name = method.getName();
        if (name.equals("close")) {
            return null;
        }
        if (name.equals("commit")
                || (name.equals("rollback") && arguments.length == 0)
                || (name.equals("setAutoCommit") && (Boolean) arguments[0])) {
            swallowed = new SQLException(
                    name + "() is not allowed here: return to commit, or throw to roll back",
                    SqlStates.BAD_TRANSACTION_STATE);
            throw swallowed;
        }
        Object result = forward(method, arguments);
        if (name.equals("rollback")) {
            swallowed = null;
            uncommitted.rolledBackTo(arguments[0]);
        } else if (result instanceof Savepoint) {
            uncommitted.setSavepoint(result);
        } else if (name.startsWith("prepare") && result instanceof Statement statement) {
            Watched prepared = new Watched(statement, typeOf(statement), null);
            prepared.writes = SqlEffect.ofPrepared((String) arguments[0]).mayWrite();
            return prepared.proxy;
        }
        return watched(result, method, null);
    }

    private static boolean mayWrite(Object[] arguments) {
        return SqlEffect.of((String) arguments[0]).mayWrite();
    }

    private @Nullable Object watched(@Nullable Object result, Method from, @Nullable Watched parent) {
        noteWrite(touchesLargeObject(from, result));
        if (result instanceof Connection) {
            return connection;
        }
        if (result instanceof Statement statement) {
            return new Watched(statement, typeOf(statement), parent).proxy;
        }
        if (result instanceof DatabaseMetaData metaData) {
            return new Watched(metaData, DatabaseMetaData.class, parent).proxy;
        }
        return result instanceof ResultSet rows && from.getReturnType() == ResultSet.class
                ? new Watched(rows, ResultSet.class, parent).proxy
                : result;
    }

    private final class Watched extends JdbcProxy<Wrapper> {
        final Object proxy;

        /** Whether the text that it was prepared with may write. */
        boolean writes;

        private final @Nullable Watched parent;
        private @Nullable Object lastResult;
        private @Nullable Object lastWatched;

        Watched(Wrapper real, Class<?> type, @Nullable Watched parent) {
            super(real);
            this.parent = parent;
            proxy = as(type);
        }

        @Override
        protected void unwrapped() {
            noteWrite(true);
        }

        @Override
        @SuppressWarnings("ReferenceEquality")
        protected @Nullable Object handle(Object self, Method method, Object[] arguments) throws SQLException {
            String name = method.getName();
            boolean changesRow = name.equals("insertRow") || name.equals("updateRow") || name.equals("deleteRow");
            boolean sends = name.startsWith("execute") || name.equals("addBatch");
            noteWrite(changesRow || (sends && (arguments.length == 0 ? writes : mayWrite(arguments))));
            Object result;
            try {
                result = forward(method, arguments);
            } catch (SQLException e) {
                if (swallowed == null && (name.startsWith("execute") || name.equals("next") || changesRow)) {
                    swallowed = e;
                }
                throw e;
            }
            if (parent != null && result == parent.target) {
                return parent.proxy;
            }
            if (!(result instanceof Wrapper)) {
                return watched(result, method, this);
            }
            if (result != lastResult) { // one object of the driver's is one object here
                lastWatched = watched(result, method, this);
                lastResult = result;
            }
            return lastWatched;
        }
    }
}
