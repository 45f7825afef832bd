package dev.seawall.messaging.internal.outbox;

import dev.seawall.jdbc.internal.Sql;
import dev.seawall.messaging.internal.Envelope;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** Reads one batch's rows, within a bound on their memory. What it returns is always the start of what was asked for. */
final class OutboxReader {
    private static final int SMALL_BYTES = 16 << 10;
    private static final int BUDGET_BYTES = 16 << 20;
    private static final int LOOK_AHEAD = 100_000;
    private static final String SELECT = ("SELECT lane, id, message_id, message_key, destination, bytes,"
                    + " CASE WHEN bytes <= %s THEN headers END, CASE WHEN bytes <= %<s THEN body END FROM seawall_outbox")
            .formatted(SMALL_BYTES);

    private final Connection connection;
    private long budget = BUDGET_BYTES;

    OutboxReader(Connection connection) {
        this.connection = connection;
    }

    /** Always from the lane's start: numbers commit out of order, so a cursor would miss some. */
    List<OutboxRow> lane(int lane, int limit) throws SQLException {
        return read(" WHERE lane = ? ORDER BY lane, id LIMIT " + limit, lane);
    }

    /** The same without these keys. It looks through a bounded stretch of the lane, however long that is. */
    List<OutboxRow> laneWithout(List<String> keys, int lane, int limit) throws SQLException {
        long end = Sql.number(
                connection,
                "SELECT id FROM seawall_outbox WHERE lane = ? ORDER BY lane, id LIMIT 1 OFFSET " + LOOK_AHEAD,
                lane);
        return read(
                " WHERE lane = " + lane + " AND id <= " + (end == 0 ? Long.MAX_VALUE : end)
                        + " AND (message_key IS NULL OR message_key NOT" + OutboxWriter.in(keys)
                        + ") ORDER BY lane, id LIMIT " + limit,
                keys.toArray());
    }

    List<OutboxRow> held(List<String> holds, int limit) throws SQLException {
        return read(" WHERE hold" + OutboxWriter.in(holds) + " ORDER BY hold, id LIMIT " + limit, holds.toArray());
    }

    boolean isSpent() {
        return budget <= 0;
    }

    private List<OutboxRow> read(String where, Object... values) throws SQLException {
        return Sql.run(connection, SELECT + where, this::readWithinBudget, values);
    }

    private List<OutboxRow> readWithinBudget(PreparedStatement select) throws SQLException {
        List<OutboxRow> rows = new ArrayList<>();
        try (ResultSet row = select.executeQuery()) {
            while (!isSpent() && row.next()) {
                int bytes = row.getInt(6);
                budget -= bytes;
                if (bytes <= SMALL_BYTES) {
                    rows.add(toRow(row, row.getBytes(7), row.getBytes(8)));
                } else {
                    rows.addAll(Sql.list(
                            connection,
                            "SELECT headers, body FROM seawall_outbox WHERE lane = ? AND id = ?",
                            large -> toRow(row, large.getBytes(1), large.getBytes(2)),
                            row.getInt(1),
                            row.getLong(2)));
                }
            }
        }
        return rows;
    }

    private static OutboxRow toRow(ResultSet row, byte[] headers, byte[] body) throws SQLException {
        String messageId = row.getString(3);
        String key = row.getString(4);
        Envelope envelope = OutboxColumns.toMessage(messageId, key, row.getString(5), headers, body);
        return new OutboxRow(row.getInt(1), row.getLong(2), messageId, key, envelope);
    }
}
