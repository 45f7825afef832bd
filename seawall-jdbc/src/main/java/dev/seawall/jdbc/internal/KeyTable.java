package dev.seawall.jdbc.internal;

import dev.seawall.internal.Nanos;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** The rows of idempotency keys. A row without an answer is in progress until its claim lapses, and then abandoned for the
 * retention, since its work may have been done. After that, or once an answer has expired, the key is free to take. */
@SuppressWarnings("ArrayRecordComponent") // the records are never compared or shared
public record KeyTable(DataSource source, Schema schema, Duration retention, Purger purger) {
    private static final String ROW = " WHERE caller = ? AND request_key = ?";
    private static final int MOST_RACES = 3;

    public static KeyTable of(DataSource source, Duration retention) {
        Schema schema = new Schema(KeyTable.class, "idempotency");
        return new KeyTable(
                source,
                schema,
                retention,
                new Purger("idempotency keys", retention, () -> purge(source, schema, retention)));
    }

    public long purge() throws SQLException {
        return purge(source, schema, retention);
    }

    private static long purge(DataSource source, Schema schema, Duration retention) throws SQLException {
        return schema.check(source).purge(source, "seawall_idempotency", "expires_at", 0, "answer IS NOT NULL")
                + schema.check(source)
                        .purge(source, "seawall_idempotency", "expires_at", millis(retention), "answer IS NULL");
    }

    /** One arrival of a request. Its claim tells its row from that of any other arrival. */
    public record Request(String caller, String key, byte[] fingerprint, long claim) {
        public static Request of(String caller, String key, byte[] payload) {
            try {
                return new Request(
                        Identifiers.require(caller, "caller"),
                        Identifiers.require(key, "idempotency key"),
                        MessageDigest.getInstance("SHA-256").digest(payload),
                        ThreadLocalRandom.current().nextLong());
            } catch (NoSuchAlgorithmException e) {
                throw new AssertionError(e);
            }
        }
    }

    /** What an earlier arrival has left. */
    public record Earlier(boolean samePayload, byte @Nullable [] answer, boolean abandoned) {}

    private record Stored(Earlier earlier, boolean expired) {}

    /** Takes the key for a time and returns null, or returns what holds it. */
    public @Nullable Earlier claim(Connection connection, Request request, Duration time) throws SQLException {
        Dialect dialect = schema.check(connection);
        String insert = "INSERT INTO seawall_idempotency (fingerprint, claim, expires_at, caller, request_key)"
                + " VALUES (?, ?, " + dialect.now + " + ?, ?, ?)";
        String takeOver = "UPDATE seawall_idempotency SET fingerprint = ?, claim = ?, expires_at = " + dialect.now
                + " + ?, answer = NULL" + ROW + " AND expires_at <= " + dialect.now;
        // InnoDB's snapshot may be older than the row that the insert has just met.
        String select = "SELECT fingerprint, answer, " + dialect.now + " - expires_at FROM seawall_idempotency" + ROW
                + (dialect.usesInnoDb() ? " LOCK IN SHARE MODE" : "");
        Object[] values = {request.fingerprint, request.claim, millis(time), request.caller, request.key};
        for (int race = 0; race < MOST_RACES; race++) { // the row may be purged or taken over between two statements
            if (dialect.insertIfAbsent(connection, insert, values)) {
                return null;
            }
            for (Stored stored : Sql.list(connection, select, row -> read(row, request), request.caller, request.key)) {
                if (!stored.expired) {
                    return stored.earlier;
                }
                if (Sql.update(connection, takeOver, values) == 1) {
                    return null;
                }
            }
        }
        return new Earlier(true, null, false);
    }

    private Stored read(ResultSet row, Request request) throws SQLException {
        byte[] answer = row.getBytes(2);
        long overdue = row.getLong(3);
        return new Stored(
                new Earlier(
                        Arrays.equals(row.getBytes(1), request.fingerprint), answer, answer == null && overdue >= 0),
                overdue >= (answer == null ? millis(retention) : 0));
    }

    /** Stores the answer, and returns false if the claim has been lost. */
    public boolean complete(Connection connection, Request request, byte[] answer) throws SQLException {
        purger.noteUse();
        String sql = "UPDATE seawall_idempotency SET answer = ?, expires_at = " + schema.check(connection).now + " + ?"
                + ROW + " AND claim = ?";
        return Sql.update(connection, sql, answer, millis(retention), request.caller, request.key, request.claim) == 1;
    }

    /** Extends a claim. It never shortens the life of an answer that was stored meanwhile. */
    public boolean renew(Connection connection, Request request, Duration time) throws SQLException {
        String sql = "UPDATE seawall_idempotency SET expires_at = " + schema.check(connection).now + " + ?" + ROW
                + " AND claim = ? AND answer IS NULL";
        return Sql.update(connection, sql, millis(time), request.caller, request.key, request.claim) == 1;
    }

    public boolean free(Connection connection, Request request) throws SQLException {
        return Sql.update(
                        connection,
                        "DELETE FROM seawall_idempotency" + ROW + " AND claim = ?",
                        request.caller,
                        request.key,
                        request.claim)
                == 1;
    }

    private static long millis(Duration time) {
        return TimeUnit.NANOSECONDS.toMillis(Nanos.of(time));
    }
}
