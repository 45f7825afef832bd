package dev.seawall.messaging.internal.outbox;

import dev.seawall.Retry;
import dev.seawall.TimeSource;
import dev.seawall.jdbc.SqlWork;
import dev.seawall.jdbc.Transactions;
import dev.seawall.jdbc.internal.Dialect;
import dev.seawall.jdbc.internal.Schema;
import dev.seawall.jdbc.internal.Sql;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import javax.sql.DataSource;

/**
 * The relay's transactions: one claims a lane and reads a batch, and one records what became of it. No connection is
 * held in between. Both lock the lane's row first.
 */
public final class OutboxLanes {
    private final Transactions transactions;
    private final Dialect dialect;
    private final long claimMillis;
    private final Retry retry;
    private final TimeSource time;

    public OutboxLanes(DataSource source, Schema schema, long claimMillis, Retry retry, TimeSource time)
            throws SQLException {
        transactions = Transactions.on(source);
        dialect = schema.check(source);
        this.time = time;
        this.claimMillis = claimMillis;
        this.retry = retry;
    }

    /** Returns the lanes that have work and no relay, the longest neglected first. */
    public List<Integer> withWork() throws SQLException {
        String sql = ("SELECT lane FROM seawall_outbox_lane l WHERE claimed_until <= %s AND ("
                        + "(SELECT 1 FROM seawall_outbox o WHERE o.lane = l.lane LIMIT 1) = 1 OR"
                        + " (SELECT 1 FROM seawall_outbox_hold h WHERE h.lane = l.lane AND h.due_at <= %<s LIMIT 1) = 1)"
                        + " ORDER BY claimed_until")
                .formatted(dialect.now);
        return transact(connection -> Sql.list(connection, sql, row -> row.getInt(1)));
    }

    /** Reads the lane's oldest rows and up to that many due holds. Returns nothing if another relay has the lane. */
    public Optional<OutboxBatch> claim(int lane, int mostHolds) throws SQLException {
        return transactWithLocks(connection -> {
            String free = "SELECT 1 FROM seawall_outbox_lane WHERE lane = ? AND claimed_until <= " + dialect.now;
            if (Sql.number(connection, free + " FOR UPDATE SKIP LOCKED", lane) == 0) {
                return Optional.empty();
            }
            var batch = new OutboxBatch(lane);
            setClaim(connection, lane, batch.claim, claimMillis);
            read(connection, batch, mostHolds);
            return Optional.of(batch);
        });
    }

    private void read(Connection connection, OutboxBatch batch, int mostHolds) throws SQLException {
        var reader = new OutboxReader(connection);
        List<OutboxRow> rows = reader.lane(batch.lane, OutboxBatch.MOST_ROWS);
        batch.laneRows = rows.size();
        batch.laneHasMore = rows.size() == OutboxBatch.MOST_ROWS || reader.isSpent();
        var holds = new OutboxHolds(connection, dialect, batch);
        if (!holds.anyExist()) {
            rows.forEach(batch::add);
            return;
        }
        Map<Boolean, List<OutboxRow>> byHeld = holds.setAsideHeld(rows);
        List<OutboxRow> held = byHeld.getOrDefault(true, List.of());
        boolean isCrowded = batch.laneHasMore && held.size() > rows.size() / 2;
        List<String> keys = held.stream()
                .map(OutboxRow::key)
                .filter(Objects::nonNull)
                .distinct()
                .toList();
        if (isCrowded && !keys.isEmpty() && keys.size() <= OutboxHolds.FEW) {
            // Moving a long key's rows takes many batches, and reading past them takes a moment.
            byHeld = holds.setAsideHeld(
                    new OutboxReader(connection).laneWithout(keys, batch.lane, OutboxBatch.MOST_ROWS));
        }
        byHeld.getOrDefault(false, List.of()).forEach(batch::add);
        holds.readDue(mostHolds);
    }

    private void setClaim(Connection connection, int lane, long claim, long millis) throws SQLException {
        String sql = "UPDATE seawall_outbox_lane SET claim = ?, claimed_until = " + dialect.now + " + ? WHERE lane = ?";
        Sql.update(connection, sql, claim, millis, lane);
    }

    /** Deletes what was sent, puts keys on hold, frees the lane, and returns what it has parked. */
    public List<ParkedRow> settle(OutboxBatch batch) throws SQLException {
        return transactWithLocks(connection -> {
            long claim = Sql.number(
                    connection, "SELECT claim FROM seawall_outbox_lane WHERE lane = ? FOR UPDATE", batch.lane);
            List<OutboxRow> sent = new ArrayList<>();
            batch.runs.values().forEach(run -> sent.addAll(run.rows.subList(0, run.sent)));
            new OutboxWriter(connection, dialect).delete(sent);
            if (claim != batch.claim) { // the holds are another relay's business by now
                return List.of();
            }
            List<ParkedRow> parked = new OutboxHolds(connection, dialect, batch).settle(retry, time);
            setClaim(connection, batch.lane, 0, 0);
            return parked;
        });
    }

    /** Records the end of a handler that outlasted its batch. The batch has that one row, and needs no claim. */
    public List<ParkedRow> settleLate(OutboxBatch late) throws SQLException {
        OutboxRow row = late.runs.values().iterator().next().rows.get(0);
        return transactWithLocks(connection -> {
            Sql.number(connection, "SELECT claim FROM seawall_outbox_lane WHERE lane = ? FOR UPDATE", late.lane);
            var holds = new OutboxHolds(connection, dialect, late);
            if (!holds.awaitsHandlerOf(row)) {
                return List.of();
            }
            new OutboxWriter(connection, dialect).delete(late.sent == 1 ? List.of(row) : List.of());
            return holds.settle(retry, time);
        });
    }

    /**
     * Has the server end the transaction if this relay freezes in it, or its lane would stay locked. MariaDB and MySQL have
     * that only as a setting of the session, which must hold through the commit and must not reach the next borrower.
     */
    private <T> T transactWithLocks(SqlWork<T, RuntimeException> work) throws SQLException {
        if (dialect != Dialect.MARIADB && dialect != Dialect.MYSQL) {
            return transact(work);
        }
        return transact(connection -> {
            execute(
                    connection,
                    "SET @seawall_wait = @@SESSION.wait_timeout, SESSION wait_timeout = " + (claimMillis + 999) / 1000);
            try (Restoring restoring = () -> execute(connection, "SET SESSION wait_timeout = @seawall_wait")) {
                T result = work.call(connection);
                execute(connection, "COMMIT");
                return result;
            }
        });
    }

    private static void execute(Connection connection, String sql) throws SQLException {
        Sql.run(connection, sql, PreparedStatement::execute);
    }

    private interface Restoring extends AutoCloseable {
        @Override
        void close() throws SQLException;
    }

    /** Runs at READ COMMITTED: above that, a relay would block MariaDB's writers and fail to serialize in PostgreSQL. */
    private <T> T transact(SqlWork<T, RuntimeException> work) throws SQLException {
        Transactions configured = dialect == Dialect.H2
                ? transactions.withIsolation(Connection.TRANSACTION_READ_COMMITTED)
                : transactions;
        return configured.call(connection -> {
            if (dialect != Dialect.H2) {
                execute(connection, "SET TRANSACTION ISOLATION LEVEL READ COMMITTED" + localSettings());
            }
            return work.call(connection);
        });
    }

    private String localSettings() {
        if (dialect != Dialect.POSTGRESQL) {
            return "";
        }
        // A queue's statistics are always stale, and a plan made for an empty table would read the whole backlog for
        // each batch. The last setting frees the lane of a relay that freezes inside a transaction.
        return "; SELECT set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true),"
                + " set_config('enable_sort', 'off', true), set_config('jit', 'off', true),"
                + " set_config('idle_in_transaction_session_timeout', '" + claimMillis + "', true)";
    }
}
