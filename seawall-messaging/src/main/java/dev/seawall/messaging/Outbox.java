package dev.seawall.messaging;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMillis;
import static java.util.Objects.requireNonNull;

import dev.seawall.internal.Require;
import dev.seawall.jdbc.Transactions;
import dev.seawall.jdbc.internal.Dialect;
import dev.seawall.jdbc.internal.Identifiers;
import dev.seawall.jdbc.internal.Schema;
import dev.seawall.jdbc.internal.Sql;
import dev.seawall.messaging.internal.Envelope;
import dev.seawall.messaging.internal.outbox.AddedRows;
import dev.seawall.messaging.internal.outbox.OutboxColumns;
import dev.seawall.messaging.internal.outbox.OutboxRow;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import javax.sql.DataSource;

/**
 * Sends a message if, and only if, a transaction commits. The message is a row of that transaction, and an {@link
 * OutboxRelay} publishes it afterwards. Safe to share.
 *
 * <p>These tables are a stored format:
 *
 * <ul>
 *   <li>{@code seawall_outbox} has a row for each message not yet confirmed. {@code headers} is URL-encoded as a form,
 *       and includes {@code seawall-content-type}, {@code seawall-correlation-id} and {@code seawall-reply-to}. A key
 *       that is not text is there too, as {@code seawall-key-bytes}, and {@code message_key} then has it in
 *       hexadecimal, or a digest if it is long. {@code lane} is the CRC-32 of {@code message_key} in UTF-8 modulo 8, or
 *       -1 while the key is on hold.
 *   <li>{@code seawall_outbox_hold} has a row for each key whose oldest message has failed, or that has a long backlog.
 *       {@code hold} is {@code =} and the key, or {@code #} and the row's id. It is parked if {@code due_at} is null.
 *   <li>{@code seawall_outbox_lane} has a row for each lane. who has claimed it, and until when.
 *   <li>{@code seawall_outbox_turn} has a row for each writers' lock used so far. {@code slot} is the CRC-32 modulo
 *       2&lt;sup&gt;20&lt;/sup&gt;, which bounds the table.
 * </ul>
 *
 * <p>Writers of one key take turns. Keys share about a million locks, so two keys occasionally take turns too.
 */
public final class Outbox {
    private static final int MOST_BYTES = 4 << 20;
    /** Keys share this many locks, which bounds their table. Part of the stored format, as is the count of lanes. */
    private static final int TURNS = 1 << 20;

    private static final int LANES = 8;

    final Schema schema = new Schema(Outbox.class, "outbox");
    final AddedRows added = new AddedRows();
    final DataSource source;

    private Outbox(DataSource source) {
        this.source = requireNonNull(source, "source");
    }

    /** Returns an outbox in a PostgreSQL, MariaDB, MySQL or H2 database. It does not connect yet. */
    public static Outbox create(DataSource source) {
        return new Outbox(source);
    }

    /** Creates the tables if they are missing. Several processes may call it at once. */
    public void createSchema() throws SQLException {
        schema.create(source);
    }

    /**
     * Adds a message in the caller's transaction. The first deliveries of one key are in the order of their commits, so
     * this waits until any other transaction that has added to the key has ended. A message without a key never waits.
     *
     * @return the message's id, which is a new UUID if it had none
     * @throws IllegalStateException if the connection is in autocommit
     * @throws IllegalArgumentException if the id, key or destination is over 255 characters, or the body and headers
     *     are over 4 MiB
     */
    public String add(Connection connection, Message message) throws SQLException {
        Envelope envelope = message.envelope;
        String id = Identifiers.require(
                message.id().orElseGet(() -> UUID.randomUUID().toString()), "message id");
        String key = OutboxColumns.key(envelope);
        if (key != null) {
            Identifiers.require(key, "message key");
        }
        Identifiers.require(envelope.destination(), "destination");
        byte[] headers = OutboxColumns.headers(envelope);
        long bytes = (long) headers.length + envelope.body().length;
        if (bytes > MOST_BYTES) {
            throw new IllegalArgumentException(
                    message + " has " + bytes + " bytes with its headers; an outbox takes 4 MiB");
        }
        Sql.requireTransaction(connection, "Outbox.add");
        Dialect dialect = schema.check(connection);
        int slot = slotOf(key == null ? id : key);
        if (key != null) {
            // Held to the commit and taken before the row's number, so one key's numbers are in commit order.
            Sql.update(connection, takeTurn(dialect), slot);
        }
        Sql.update(
                connection,
                "INSERT INTO seawall_outbox (lane, message_id, message_key, destination, headers, body, bytes, added_at)"
                        + " VALUES (?, ?, ?, ?, ?, ?, ?, " + dialect.now + ")",
                slot % LANES,
                id,
                key,
                envelope.destination(),
                headers,
                envelope.body(),
                (int) bytes);
        added.noteOne();
        return id;
    }

    private static int slotOf(String key) {
        var checksum = new java.util.zip.CRC32();
        checksum.update(key.getBytes(UTF_8));
        return (int) (checksum.getValue() % TURNS);
    }

    private static String takeTurn(Dialect dialect) {
        String insert = "INSERT INTO seawall_outbox_turn (slot) VALUES (?)";
        return switch (dialect) {
            case POSTGRESQL ->
                insert + " ON CONFLICT (slot) DO UPDATE SET slot = excluded.slot WHERE false"; // locks only
            case MARIADB, MYSQL -> insert + " ON DUPLICATE KEY UPDATE slot = slot";
            case H2 -> "MERGE INTO seawall_outbox_turn (slot) KEY (slot) VALUES (?)";
        };
    }

    /** Counts what is waiting. It reads the whole backlog, so call it every few seconds, not for every request. */
    public OutboxStatus status() throws SQLException {
        String sql = "SELECT COUNT(*), COALESCE(" + schema.check(source).now + " - MIN(added_at), 0),"
                + " (SELECT COUNT(*) FROM seawall_outbox_hold WHERE due_at IS NULL) FROM seawall_outbox";
        return Sql.briefly(
                source,
                connection -> Sql.list(
                                connection,
                                sql,
                                row -> new OutboxStatus(
                                        row.getLong(1), ofMillis(Math.max(0, row.getLong(2))), row.getLong(3)))
                        .get(0));
    }

    /** Returns the oldest parked messages, up to a limit of at most 10,000. */
    public List<ParkedMessage> parked(int limit) throws SQLException {
        Require.between(1, 10_000, limit, "The limit on parked messages");
        schema.check(source);
        String sql = "SELECT h.message_id, o.message_key, COALESCE(o.destination, ''), h.attempts, h.reason"
                + " FROM seawall_outbox_hold h LEFT JOIN seawall_outbox o ON o.lane = ? AND o.id = h.failed_id"
                + " WHERE h.due_at IS NULL ORDER BY h.failed_id LIMIT ?";
        return Sql.briefly(
                source,
                connection -> Sql.list(
                        connection,
                        sql,
                        row -> new ParkedMessage(
                                row.getString(1), row.getString(2), row.getString(3), row.getInt(4), row.getString(5)),
                        OutboxRow.ASIDE,
                        limit));
    }

    /** Gives a parked message a fresh set of attempts, and returns whether one with this id was parked. */
    public boolean release(String messageId) throws SQLException {
        return unpark(messageId, false);
    }

    /** Deletes a parked message unsent, so that its key goes on, and returns whether one with this id was parked. */
    public boolean discard(String messageId) throws SQLException {
        return unpark(messageId, true);
    }

    private boolean unpark(String messageId, boolean delete) throws SQLException {
        Identifiers.require(messageId, "message id");
        schema.check(source);
        return Transactions.on(source).call(connection -> {
            List<Map.Entry<String, Long>> holds = Sql.list(
                    connection,
                    "SELECT hold, failed_id FROM seawall_outbox_hold WHERE message_id = ? AND due_at IS NULL FOR UPDATE",
                    row -> Map.entry(row.getString(1), row.getLong(2)),
                    messageId);
            for (Map.Entry<String, Long> hold : holds) {
                if (delete) {
                    Sql.update(
                            connection,
                            "DELETE FROM seawall_outbox WHERE lane = ? AND id = ?",
                            OutboxRow.ASIDE,
                            hold.getValue());
                }
                Sql.update(
                        connection,
                        "UPDATE seawall_outbox_hold SET attempts = 0, due_at = 0 WHERE hold = ?",
                        hold.getKey());
            }
            return !holds.isEmpty();
        });
    }
}
