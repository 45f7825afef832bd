package dev.seawall.jdbc.internal;

import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import javax.sql.DataSource;

/** The SQL that differs between the databases that can hold Seawall's tables. */
public enum Dialect {
    POSTGRESQL("CAST(EXTRACT(EPOCH FROM statement_timestamp()) * 1000 AS BIGINT)"),
    MARIADB("(TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(3)) DIV 1000)"),
    MYSQL("(TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(3)) DIV 1000)"),
    H2("CAST(EXTRACT(EPOCH FROM CURRENT_TIMESTAMP) * 1000 AS BIGINT)");

    private static final int PURGE_BATCH = 1000;

    /** Shortens the wait for locks before the row is inserted and restores it afterwards, with no further round trip. */
    private static final String POSTGRESQL_BRIEF_WAIT =
            " FROM (SELECT set_config('seawall.lock_timeout', current_setting('lock_timeout'), true),"
                    + " set_config('lock_timeout', '100ms', true)) brief ON CONFLICT DO NOTHING"
                    + " RETURNING set_config('lock_timeout', current_setting('seawall.lock_timeout'), true)";

    /** Milliseconds since 1970 by the database's clock, which all processes share. */
    public final String now;

    Dialect(String now) {
        this.now = now;
    }

    static Dialect of(Connection connection) throws SQLException {
        DatabaseMetaData server = connection.getMetaData();
        String product = server.getDatabaseProductName();
        if (product.equalsIgnoreCase(MYSQL.name())) {
            if (server.getDatabaseProductVersion().contains("MariaDB")) { // Connector/J calls every server MySQL
                return MARIADB;
            }
            if (server.getDatabaseMajorVersion() < 8) {
                throw unsupported(product + " " + server.getDatabaseProductVersion());
            }
        }
        for (Dialect dialect : values()) {
            if (dialect.name().equalsIgnoreCase(product)) {
                return dialect;
            }
        }
        throw unsupported(product);
    }

    private static SQLException unsupported(String product) {
        return new SQLFeatureNotSupportedException(
                "Seawall's tables need PostgreSQL, MariaDB, MySQL 8 or later, or H2, but this is " + product, "0A000");
    }

    /** Whether it is MariaDB or MySQL, which share InnoDB's locks and snapshots. */
    public boolean usesInnoDb() {
        return this == MARIADB || this == MYSQL;
    }

    /** Inserts a row, or returns false if its key is taken. It waits for a transaction that is inserting the same key. */
    public boolean insertIfAbsent(Connection connection, String insert, Object... values) throws SQLException {
        if (this == POSTGRESQL) { // where an error would end the transaction
            return Sql.update(connection, insert + " ON CONFLICT DO NOTHING", values) == 1;
        }
        return insertUnlessDuplicate(Sql.LIMIT_SECONDS, connection, insert, values);
    }

    /** The same, but it soon fails rather than wait. The insert must take its values from a SELECT with no FROM. */
    public boolean insertIfAbsentWithoutWaiting(Connection connection, String insert, Object... values)
            throws SQLException {
        return switch (this) {
            case POSTGRESQL ->
                !Sql.list(connection, insert + POSTGRESQL_BRIEF_WAIT, row -> true, values)
                        .isEmpty();
            case MARIADB ->
                insertIfAbsent(connection, "SET STATEMENT innodb_lock_wait_timeout = 0 FOR " + insert, values);
            case MYSQL, H2 -> insertUnlessDuplicate(1, connection, insert, values);
        };
    }

    private static boolean insertUnlessDuplicate(int seconds, Connection connection, String insert, Object... values)
            throws SQLException {
        try { // MariaDB's INSERT IGNORE would hide other errors too
            Sql.runWithin(
                    seconds, WorkConnection.unwatched(connection), insert, PreparedStatement::executeUpdate, values);
            return true;
        } catch (SQLException e) {
            if (SqlStates.isDuplicateKey(e)) {
                return false;
            }
            throw e;
        }
    }

    /** Deletes the rows that meet the condition and whose time is more than {@code millis} ago, with a short transaction for each batch. */
    public long purge(DataSource source, String table, String timeColumn, long millis, String condition)
            throws SQLException {
        String old = table + " WHERE " + timeColumn + " < ? AND " + condition;
        String delete = switch (this) {
            case POSTGRESQL ->
                "DELETE FROM %s WHERE ctid = ANY(ARRAY(SELECT ctid FROM %s LIMIT %s FOR UPDATE SKIP LOCKED))"
                        .formatted(table, old, PURGE_BATCH);
            case MARIADB, MYSQL -> "DELETE FROM " + old + " ORDER BY " + timeColumn + " LIMIT " + PURGE_BATCH;
            case H2 -> "DELETE FROM " + old + " FETCH FIRST " + PURGE_BATCH + " ROWS ONLY";
        };
        long before = Sql.briefly(source, connection -> Sql.number(connection, "SELECT " + now)) - millis;
        long total = 0;
        int deleted;
        do {
            deleted = Sql.briefly(source, connection -> Sql.update(connection, delete, before));
            total += deleted;
        } while (deleted == PURGE_BATCH && !Thread.currentThread().isInterrupted());
        return total;
    }
}
