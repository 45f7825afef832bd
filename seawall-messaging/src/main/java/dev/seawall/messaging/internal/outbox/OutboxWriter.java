package dev.seawall.messaging.internal.outbox;

import dev.seawall.jdbc.internal.Dialect;
import dev.seawall.jdbc.internal.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Deletes and moves many of the outbox's rows, in few round trips, within one of the relay's transactions. */
final class OutboxWriter {
    /** Below the length at which MariaDB turns a list into a join. */
    private static final int LONGEST_LIST = 500;

    private final Connection connection;
    private final Dialect dialect;

    OutboxWriter(Connection connection, Dialect dialect) {
        this.connection = connection;
        this.dialect = dialect;
    }

    void delete(List<OutboxRow> rows) throws SQLException {
        change("DELETE FROM seawall_outbox WHERE %s", "DELETE o FROM %s", rows);
    }

    /** Takes rows out of their lane, to be read through their holds. */
    void setAside(List<OutboxRow> rows) throws SQLException {
        String set = " SET lane = " + OutboxRow.ASIDE
                + ", hold = CASE WHEN message_key IS NULL THEN CONCAT('#', id) ELSE CONCAT('=', message_key) END";
        change("UPDATE seawall_outbox" + set + " WHERE %s", "UPDATE %s" + set, rows);
    }

    private void change(String withCondition, String withJoin, List<OutboxRow> rows) throws SQLException {
        // Never a list of ids in InnoDB, which may scan for it, and wait for the rows of open transactions.
        if (dialect == Dialect.H2 || dialect == Dialect.MARIADB) {
            each(withCondition.formatted("lane = ? AND id = ?"), rows, row -> new Object[] {row.lane(), row.id()});
            return;
        }
        var byLane = rows.stream()
                .collect(
                        Collectors.groupingBy(OutboxRow::lane, Collectors.mapping(OutboxRow::id, Collectors.toList())));
        for (Map.Entry<Integer, List<Long>> lane : byLane.entrySet()) {
            if (dialect == Dialect.POSTGRESQL) {
                long[] ids = lane.getValue().stream().mapToLong(Long::longValue).toArray();
                Sql.update(connection, withCondition.formatted("lane = ? AND id = ANY(?)"), lane.getKey(), ids);
                continue;
            }
            // Connector/J makes a round trip for each statement of a batch, so a join looks up the rows.
            for (List<Long> ids : parts(lane.getValue())) {
                String join = "(SELECT ? AS n" + " UNION ALL SELECT ?".repeat(ids.size() - 1) + ") listed STRAIGHT_JOIN"
                        + " seawall_outbox o FORCE INDEX (PRIMARY) ON o.lane = " + lane.getKey()
                        + " AND o.id = listed.n";
                Sql.update(connection, withJoin.formatted(join), ids.toArray());
            }
        }
    }

    <T> void each(String sql, List<T> items, Function<T, Object[]> values) throws SQLException {
        if (items.isEmpty()) {
            return;
        }
        Sql.run(connection, sql, statement -> {
            for (T item : items) {
                Sql.bind(statement, values.apply(item));
                statement.addBatch();
            }
            return statement.executeBatch();
        });
    }

    /** Cuts a list into parts that each fit one statement. */
    static <T> List<List<T>> parts(List<T> all) {
        List<List<T>> parts = new ArrayList<>();
        for (int from = 0; from < all.size(); from += LONGEST_LIST) {
            parts.add(all.subList(from, Math.min(all.size(), from + LONGEST_LIST)));
        }
        return parts;
    }

    static String in(List<?> values) {
        return " IN (?" + ", ?".repeat(values.size() - 1) + ")";
    }
}
