package dev.seawall.jdbc;

import dev.seawall.jdbc.DriverCalls.Step;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLClientInfoException;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Map;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** Sorts a connection's methods by what they may wait for. One that is not known to be local is timed. */
final class GuardedConnection extends GuardedObject<Connection> {
    private static final String INVALID_ARGUMENT = "22023";

    final Connection proxy = as(Connection.class);

    GuardedConnection(BorrowSession session) {
        super(session, session.connection.pooled);
    }

    @Override
    Connection connection() {
        return proxy;
    }

    @Override
    boolean isTargetClosed() throws SQLException {
        return target.isClosed();
    }

    @Override
    @Nullable
    Object route(Method method, Object[] arguments, Step step) throws SQLException {
        switch (method.getName()) {
            case "close" -> session.close();
            case "commit" -> session.commit(step);
            case "rollback" -> {
                if (arguments.length == 0) {
                    session.rollBack();
                } else {
                    session.rollBackToSavepoint(arguments[0], step);
                }
            }
            case "setAutoCommit" -> setAutoCommit((Boolean) arguments[0], step);
            case "setTransactionIsolation" -> setIsolation(step);
            case "setClientInfo" -> setClientInfo(step);
            case "abort" -> abort((Executor) arguments[0], step);
            default -> {
                return answer(method, arguments, step);
            }
        }
        return null;
    }

    private @Nullable Object answer(Method method, Object[] arguments, Step step) throws SQLException {
        return switch (method.getName()) {
            case "isClosed" -> session.connection.isClosed();
            case "isValid" -> isValid((Integer) arguments[0], step);
            case "getAutoCommit", "clearWarnings", "getNetworkTimeout", "setNetworkTimeout", "getMetaData" ->
                step.run();
            case "getWarnings" -> warnings(step);
            // Frameworks undo this after a transaction, when the deadline may be about to pass.
            case "setReadOnly" -> {
                session.calls.readOnlyByChoice |= (Boolean) arguments[0];
                yield session.cleanUp(null, step);
            }
            case "createStatement", "prepareStatement", "prepareCall" -> newStatement(step);
            case "setSavepoint" -> session.setSavepoint(step);
            default -> session.consultOrCleanUp(step);
        };
    }

    private @Nullable Object newStatement(Step step) throws SQLException {
        session.connection.requireOpen();
        boolean local = session.connection.driver().kind() == KnownDriver.Kind.POSTGRESQL;
        return local ? step.run() : session.consult(null, step);
    }

    @Override
    Object guard(Object result, Object[] arguments) {
        if (result instanceof Statement statement) {
            String sql = arguments.length > 0 && arguments[0] instanceof String text ? text : null;
            return new GuardedStatement(session, proxy, statement, sql).proxy;
        }
        return result instanceof DatabaseMetaData real ? new MetaData(real).as(DatabaseMetaData.class) : result;
    }

    private void setAutoCommit(boolean on, Step step) throws SQLException {
        if (!on) {
            session.consultOrCleanUp(step);
        } else if (session.isInTransaction()) {
            session.commit(step); // as JDBC has it, so it has a commit's rules
        } else {
            session.cleanUp(null, step);
        }
    }

    private void setIsolation(Step step) throws SQLException {
        if (session.isInTransaction() && session.connection.driver().kind() == KnownDriver.Kind.H2) {
            proxy.commit(); // H2 would, even if it then refused the level
        }
        session.cleanUp(null, step);
    }

    private boolean isValid(int seconds, Step step) throws SQLException {
        if (seconds < 0) {
            step.run(); // so that the driver can refuse it in its own words
            throw new SQLException("The timeout of isValid is negative: " + seconds, INVALID_ARGUMENT);
        }
        try {
            return Boolean.TRUE.equals(session.consultOrCleanUp(step));
        } catch (SQLException e) {
            return false;
        }
    }

    private void setClientInfo(Step step) throws SQLClientInfoException {
        try {
            session.consultOrCleanUp(step);
        } catch (SQLClientInfoException e) {
            throw e;
        } catch (SQLException e) { // which this method cannot throw
            throw new SQLClientInfoException(e.getMessage(), e.getSQLState(), Map.of(), e.getCause());
        }
    }

    private void abort(@Nullable Executor executor, Step step) throws SQLException {
        if (executor == null) {
            if (session.connection.driver().kind() != KnownDriver.Kind.OTHER) {
                step.run(); // so that the driver can refuse it in its own words
            }
            throw new SQLException("The executor of abort is null", INVALID_ARGUMENT);
        }
        if (session.connection.isMarkedClosed()) {
            return;
        }
        session.calls.expectCancel();
        executor.execute(() -> {
            session.connection.discard("it was aborted");
            session.close();
        });
        session.connection.markClosed("it was aborted");
    }

    private final class MetaData extends GuardedObject<DatabaseMetaData> {
        MetaData(DatabaseMetaData real) {
            super(GuardedConnection.this.session, real);
        }

        @Override
        Connection connection() {
            return proxy;
        }

        /** A pool does not close it, so it would query a connection that is now another borrower's. */
        @Override
        boolean isTargetClosed() {
            return false;
        }

        @Override
        @Nullable
        Object route(Method method, Object[] arguments, Step step) throws SQLException {
            if (method.getReturnType() == ResultSet.class) {
                return session.consult(null, step);
            }
            // Most of the rest are constants, which frameworks read after a failure or a close, but some are queries.
            boolean local = method.getExceptionTypes().length == 0 || session.connection.isClosed();
            return local ? step.run() : session.consultOrCleanUp(step);
        }
    }
}
