package dev.seawall.jdbc;

import dev.seawall.jdbc.DriverCalls.Step;
import dev.seawall.jdbc.internal.SqlEffect;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import org.jspecify.annotations.Nullable;

/** Times a statement's executions, and the fetches of its results where they may wait for the server. */
final class GuardedStatement extends GuardedObject<Statement> {
    final Statement proxy;
    private final Connection connection;
    private final SqlEffect prepared;
    private final @Nullable String preparedSql;
    private SqlEffect batch = SqlEffect.STEPS;
    private boolean streams;
    private volatile boolean running;
    private volatile boolean closed;

    GuardedStatement(BorrowSession session, Connection connection, Statement real, @Nullable String preparedSql) {
        super(session, real);
        this.connection = connection;
        prepared = SqlEffect.ofPrepared(preparedSql);
        this.preparedSql = preparedSql;
        proxy = as(typeOf(real));
    }

    @Override
    Connection connection() {
        return connection;
    }

    @Override
    boolean isTargetClosed() throws SQLException {
        return target.isClosed();
    }

    @SuppressWarnings("ReferenceEquality")
    boolean wraps(Object statement) {
        return statement == target;
    }

    @Override
    @Nullable
    Object route(Method method, Object[] arguments, Step step) throws SQLException {
        return switch (method.getName()) {
            case "execute", "executeQuery", "executeUpdate", "executeLargeUpdate" ->
                arguments.length > 0
                        ? execute((String) arguments[0], SqlEffect.of((String) arguments[0]), step)
                        : execute(preparedSql, prepared, step);
            case "addBatch" -> {
                batch = batch.and(arguments.length > 0 ? SqlEffect.of((String) arguments[0]) : prepared);
                yield step.run();
            }
            case "executeBatch", "executeLargeBatch" -> {
                SqlEffect all = batch;
                batch = SqlEffect.STEPS;
                yield execute(preparedSql, all, step);
            }
            case "getMetaData", "getParameterMetaData" -> session.consult(target, step);
            case "setBlob", "setClob" -> keepsLargeObjectsOnServer() ? session.consult(target, step) : step.run();
            case "getMoreResults" -> fetch(step);
            case "getWarnings" -> warnings(step);
            case "cancel" -> cancel(step);
            case "close" -> close(step);
            case "isClosed" -> closed || target.isClosed();
            default -> step.run();
        };
    }

    @Override
    Object guard(Object result, Object[] arguments) {
        return result instanceof ResultSet rows
                ? new GuardedResultSet(session, connection, rows, this).proxy
                : super.guard(result, arguments);
    }

    private @Nullable Object execute(@Nullable String sql, SqlEffect effect, Step step) throws SQLException {
        return session.execute(target, sql, effect, () -> {
            Object result = whileRunning(step);
            streams = !target.isClosed() && session.connection.driver().streams(target);
            if (streams) {
                session.lastStreaming = target;
            }
            return result;
        });
    }

    @Nullable
    Object fetch(Step step) throws SQLException {
        return streams ? session.consult(target, () -> whileRunning(step)) : step.run();
    }

    private @Nullable Object whileRunning(Step step) throws SQLException {
        running = true;
        try {
            return step.run();
        } finally {
            running = false;
        }
    }

    private @Nullable Object cancel(Step step) throws SQLException {
        if (running) {
            session.calls.expectCancel();
        }
        return step.run();
    }

    private @Nullable Object close(Step step) throws SQLException {
        if (running) { // on another thread, which some drivers take for a cancel
            return cancel(step);
        }
        closeResults(step);
        closed = true;
        return null;
    }

    /** Closing a result that is still streaming reads it to its end. */
    void closeResults(Step step) throws SQLException {
        boolean open = !session.connection.isClosed();
        if (open && streams) {
            session.cleanUp(target, step);
        } else if (open || session.connection.isReturned()) {
            step.run();
        }
    }
}
