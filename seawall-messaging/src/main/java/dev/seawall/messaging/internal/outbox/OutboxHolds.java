package dev.seawall.messaging.internal.outbox;

import static dev.seawall.messaging.internal.outbox.OutboxBatch.MOST_ROWS;
import static dev.seawall.messaging.internal.outbox.OutboxWriter.in;
import static dev.seawall.messaging.internal.outbox.OutboxWriter.parts;

import dev.seawall.Retry;
import dev.seawall.TimeSource;
import dev.seawall.jdbc.internal.Dialect;
import dev.seawall.jdbc.internal.Sql;
import dev.seawall.messaging.internal.PublishResult;
import dev.seawall.messaging.internal.outbox.OutboxBatch.Run;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * One lane's holds, within a transaction that has the lane's lock.
 *
 * <p>A key goes on hold if its oldest row fails, or if it has so many rows that the relay cannot see past them. Its rows
 * leave the lane as the relay meets them, oldest first, and are read through the hold when that is due. The hold ends
 * when it has no rows left.
 */
public final class OutboxHolds {
    /** How many holds a batch tries while they mostly fail, and how many long ones at any time. */
    public static final int FEW = 100;

    private static final int SHORT_HOLD = MOST_ROWS / FEW;
    /** About what one key sends before a batch's time is up. */
    private static final int MOST_OF_ONE_HOLD = 500;

    private static final int LONGEST_REASON = 1000;
    private static final long OUTAGE_PAUSE_MILLIS = 1000;
    private static final long PARKED = -1;
    private static final String RUNNING = "its handler is running";

    private final Connection connection;
    private final Dialect dialect;
    private final OutboxWriter writer;
    private final OutboxBatch batch;

    private record Due(Run run, boolean isLong) {}

    private record Hold(Run run, int attempts, long pauseMillis, String reason) {
        OutboxRow oldest() {
            return run.rows.get(run.sent);
        }
    }

    OutboxHolds(Connection connection, Dialect dialect, OutboxBatch batch) {
        this.connection = connection;
        this.dialect = dialect;
        this.batch = batch;
        writer = new OutboxWriter(connection, dialect);
    }

    boolean anyExist() throws SQLException {
        return Sql.number(connection, "SELECT 1 FROM seawall_outbox_hold WHERE lane = ? LIMIT 1", batch.lane) == 1;
    }

    /** Whether the hold that was made for this row's running handler still stands, so that no relay has taken the row since. */
    boolean awaitsHandlerOf(OutboxRow row) throws SQLException {
        String sql = "SELECT 1 FROM seawall_outbox_hold WHERE hold = ? AND failed_id = ? AND reason = ? AND due_at > "
                + dialect.now;
        return Sql.number(connection, sql, row.hold(), row.id(), RUNNING) == 1;
    }

    /** Moves the rows whose keys are on hold out of the lane, and returns all by whether it did. */
    Map<Boolean, List<OutboxRow>> setAsideHeld(List<OutboxRow> rows) throws SQLException {
        Set<String> held =
                select("", rows.stream().map(OutboxRow::hold).distinct().toList());
        Map<Boolean, List<OutboxRow>> byHeld =
                rows.stream().collect(Collectors.partitioningBy(row -> held.contains(row.hold())));
        setAside(byHeld.getOrDefault(true, List.of()));
        return byHeld;
    }

    private void setAside(List<OutboxRow> rows) throws SQLException {
        writer.setAside(rows);
        batch.setAside += rows.size();
    }

    /** Adds up to that many due holds to the batch, the longest due first. */
    void readDue(int most) throws SQLException {
        Map<Boolean, List<Run>> due = Sql.list(
                        connection,
                        "SELECT hold, attempts, (SELECT 1 FROM seawall_outbox o WHERE o.hold = h.hold LIMIT 1 OFFSET "
                                + SHORT_HOLD + ") FROM seawall_outbox_hold h WHERE lane = ? AND due_at <= "
                                + dialect.now + " ORDER BY lane, due_at LIMIT ?",
                        row -> new Due(new Run(row.getString(1), true, row.getInt(2)), row.getInt(3) == 1),
                        batch.lane,
                        most)
                .stream()
                .collect(Collectors.partitioningBy(Due::isLong, Collectors.mapping(Due::run, Collectors.toList())));
        readShort(due.getOrDefault(false, List.of()));
        List<Run> longOnes =
                due.getOrDefault(true, List.of()).stream().limit(FEW).toList();
        var reader = new OutboxReader(connection);
        for (Run run : longOnes) {
            if (!reader.isSpent()) {
                int share = Math.min(MOST_OF_ONE_HOLD, MOST_ROWS / longOnes.size());
                run.rows.addAll(reader.held(List.of(run.hold), share));
                batch.runs.put(run.hold, run);
            }
        }
    }

    /** Reads them together. Those that find no room stay due, and so come first in the next batch. */
    private void readShort(List<Run> due) throws SQLException {
        var reader = new OutboxReader(connection);
        int room = MOST_ROWS;
        for (List<Run> part : parts(due)) {
            List<OutboxRow> rows =
                    reader.held(part.stream().map(run -> run.hold).toList(), room);
            room -= rows.size();
            boolean isWhole = room > 0 && !reader.isSpent();
            Map<String, List<OutboxRow>> byHold = rows.stream().collect(Collectors.groupingBy(OutboxRow::hold));
            for (Run run : part) {
                run.rows.addAll(byHold.getOrDefault(run.hold, List.of()));
                if (isWhole || !run.rows.isEmpty()) {
                    batch.runs.put(run.hold, run);
                }
            }
            if (!isWhole) {
                return;
            }
        }
    }

    /** Starts, renews and ends holds by what became of the batch, and returns what it has parked. */
    public List<ParkedRow> settle(Retry retry, TimeSource time) throws SQLException {
        List<String> resumed = new ArrayList<>();
        List<Hold> holds = new ArrayList<>();
        for (Run run : batch.runs.values()) {
            PublishResult failure = run.failure;
            if (run.wasPassedOver && run.onHold) {
                continue; // it stays due, with its attempts
            }
            if (run.isRunning) {
                holds.add(new Hold(run, run.sent == 0 ? run.attempts : 0, batch.runningMillis, RUNNING));
            } else if (failure != null && (run.onHold || batch.failsAlone(failure) || batch.isCrowdedBy(run))) {
                holds.add(afterFailure(run, failure, retry, time));
            } else if (run.onHold) {
                resumed.add(run.hold);
            } else if (batch.isCrowdedBy(run)) {
                holds.add(new Hold(run, 0, 0, "its key has many messages waiting"));
            }
        }
        resume(resumed);
        store(holds);
        return holds.stream()
                .filter(hold -> hold.pauseMillis() == PARKED)
                .map(hold -> new ParkedRow(
                        hold.oldest().messageId(),
                        hold.oldest().key(),
                        hold.oldest().envelope().destination(),
                        hold.attempts(),
                        hold.reason()))
                .toList();
    }

    private static Hold afterFailure(Run run, PublishResult failure, Retry retry, TimeSource time) {
        String why = failure.reason();
        String reason = why.substring(0, Math.min(why.length(), LONGEST_REASON)).replaceAll("[\\x00\\p{Cs}]", "?");
        int before = run.sent == 0 ? run.attempts : 0;
        if (failure.isOutage()) {
            return new Hold(run, before, OUTAGE_PAUSE_MILLIS, reason);
        }
        int attempts = before + 1;
        if (failure.status() == PublishResult.Status.REFUSED || attempts >= retry.maxAttempts()) {
            return new Hold(run, attempts, PARKED, reason);
        }
        return new Hold(run, attempts, retry.backoffAfter(attempts, time).toMillis(), reason);
    }

    private void resume(List<String> holds) throws SQLException {
        Set<String> empty =
                select(" AND (SELECT 1 FROM seawall_outbox o WHERE o.hold = h.hold LIMIT 1) IS NULL", holds);
        remove(List.copyOf(empty));
        writer.each(
                "UPDATE seawall_outbox_hold SET attempts = 0, due_at = " + dialect.now + " WHERE hold = ?",
                holds.stream().filter(hold -> !empty.contains(hold)).toList(),
                hold -> new Object[] {hold});
    }

    private void store(List<Hold> holds) throws SQLException {
        List<String> renewed = new ArrayList<>();
        List<OutboxRow> leaving = new ArrayList<>();
        for (Hold hold : holds) {
            Run run = hold.run();
            if (run.onHold) {
                renewed.add(run.hold);
            } else {
                leaving.addAll(run.rows.subList(run.sent, run.rows.size()));
            }
        }
        remove(renewed);
        setAside(leaving);
        writer.each(
                "INSERT INTO seawall_outbox_hold (hold, lane, failed_id, message_id, attempts, due_at, reason)"
                        + " VALUES (?, ?, ?, ?, ?, " + dialect.now + " + NULLIF(?, " + PARKED + "), ?)",
                holds,
                hold -> new Object[] {
                    hold.run().hold,
                    batch.lane,
                    hold.oldest().id(),
                    hold.oldest().messageId(),
                    hold.attempts(),
                    hold.pauseMillis(),
                    hold.reason()
                });
    }

    private void remove(List<String> holds) throws SQLException {
        writer.each("DELETE FROM seawall_outbox_hold WHERE hold = ?", holds, hold -> new Object[] {hold});
    }

    private Set<String> select(String condition, List<String> among) throws SQLException {
        Set<String> found = new HashSet<>();
        for (List<String> part : parts(among)) {
            String sql = "SELECT hold FROM seawall_outbox_hold h WHERE hold" + in(part) + condition;
            found.addAll(Sql.list(connection, sql, row -> row.getString(1), part.toArray()));
        }
        return found;
    }
}
