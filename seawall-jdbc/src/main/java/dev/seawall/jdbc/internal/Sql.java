package dev.seawall.jdbc.internal;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** Runs one of Seawall's own statements. Each has a time limit, on a pool with no guard too. */
public final class Sql {
    /** Reads what it needs from a JDBC object. */
    public interface Reader<S, T> {
        T read(S source) throws SQLException;
    }

    public static final int LIMIT_SECONDS = 30;

    /** How much longer the socket waits, so that a server that is alive can cancel the statement first. */
    private static final int NETWORK_GRACE_SECONDS = 5;

    private Sql() {}

    /** Prepares a statement, and hands it to the work that executes it. */
    public static <T> T run(
            Connection connection, String sql, Reader<PreparedStatement, T> work, @Nullable Object... values)
            throws SQLException {
        return runWithin(LIMIT_SECONDS, connection, sql, work, values);
    }

    static <T> T runWithin(
            int seconds,
            Connection connection,
            String sql,
            Reader<PreparedStatement, T> work,
            @Nullable Object... values)
            throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            bind(statement, values);
            return limited(seconds, connection, statement, work);
        }
    }

    static <S extends Statement, T> T limited(int seconds, Connection connection, S statement, Reader<S, T> work)
            throws SQLException {
        // H2 would keep a statement's timeout for its whole session. It ends a wait for a lock by itself.
        if (connection.getMetaData().getDatabaseProductName().equals(Dialect.H2.name())) {
            return work.read(statement);
        }
        int own = statement.getQueryTimeout();
        statement.setQueryTimeout(own == 0 ? seconds : Math.min(own, seconds));
        int before = connection.getNetworkTimeout();
        int limit = 1000 * (seconds + NETWORK_GRACE_SECONDS);
        connection.setNetworkTimeout(Runnable::run, before == 0 ? limit : Math.min(before, limit));
        try {
            return work.read(statement);
        } finally {
            if (!connection.isClosed()) {
                connection.setNetworkTimeout(Runnable::run, before);
            }
        }
    }

    public static int update(Connection connection, String sql, @Nullable Object... values) throws SQLException {
        return run(connection, sql, PreparedStatement::executeUpdate, values);
    }

    public static <T> List<T> list(Connection connection, String sql, Reader<ResultSet, T> reader, Object... values)
            throws SQLException {
        return run(connection, sql, statement -> readAll(statement, reader), values);
    }

    private static <T> List<T> readAll(PreparedStatement statement, Reader<ResultSet, T> reader) throws SQLException {
        try (ResultSet rows = statement.executeQuery()) {
            List<T> all = new ArrayList<>();
            while (rows.next()) {
                all.add(reader.read(rows));
            }
            return all;
        }
    }

    /** Returns the first value of the first row, or 0 if there is none. */
    public static long number(Connection connection, String sql, Object... values) throws SQLException {
        List<Long> all = list(connection, sql, row -> row.getLong(1), values);
        return all.isEmpty() ? 0 : all.get(0);
    }

    /** Runs statements that each stand alone, in autocommit whatever the pool's default is. */
    public static <T> T briefly(DataSource source, Reader<Connection, T> work) throws SQLException {
        try (Connection connection = source.getConnection()) {
            if (connection.getAutoCommit()) {
                return work.read(connection);
            }
            connection.setAutoCommit(true);
            try {
                return work.read(connection);
            } finally {
                if (!connection.isClosed()) {
                    connection.setAutoCommit(false);
                }
            }
        }
    }

    public static void requireTransaction(Connection connection, String method) throws SQLException {
        if (connection.getAutoCommit()) {
            throw new IllegalStateException(
                    method + " joins the caller's transaction, but the connection is in autocommit");
        }
    }

    public static void bind(PreparedStatement statement, @Nullable Object... values) throws SQLException {
        for (int i = 0; i < values.length; i++) {
            statement.setObject(i + 1, values[i]);
        }
    }
}
