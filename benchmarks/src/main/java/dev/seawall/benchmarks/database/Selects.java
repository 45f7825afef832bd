package dev.seawall.benchmarks.database;

import static java.time.Duration.ofSeconds;

import dev.seawall.Guard;
import dev.seawall.benchmarks.Comparison;
import dev.seawall.benchmarks.Targets;
import dev.seawall.jdbc.GuardedDataSource;
import dev.seawall.testservers.PostgresServer;
import dev.seawall.testservers.TestDatabase;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.concurrent.ThreadLocalRandom;
import javax.sql.DataSource;

/** Borrows, selects and closes, on the bare pool and through a guard. */
final class Selects {
    private Selects() {}

    static void run(PostgresServer server, Targets targets) throws Exception {
        try (TestDatabase database = TestDatabase.on(server)) {
            database.execute(
                    "CREATE TABLE items AS SELECT n AS id, md5(n::text) AS name FROM generate_series(1, 1000) n");
            database.execute("ALTER TABLE items ADD PRIMARY KEY (id)");
            DataSource guarded = GuardedDataSource.wrap(
                    database.pool, Guard.standard("db").timeout(ofSeconds(5)).build());
            for (int threads : new int[] {1, 8}) {
                targets.atLeast(
                        "One row, back to back, on " + threads + " threads, over bare",
                        Comparison.ofCalls(threads, () -> select(guarded, 1), () -> select(database.pool, 1)),
                        0.95);
            }
            targets.atLeast(
                    "A thousand rows, over bare",
                    Comparison.ofCalls(1, () -> select(guarded, 1000), () -> select(database.pool, 1000)),
                    0.95);
            for (int millis : new int[] {2, 600}) {
                targets.atLeast(
                        "One row after a pause of " + millis + " ms, over bare",
                        Comparison.of(
                                0,
                                millis < 100 ? 1001 : 15,
                                () -> afterAPause(guarded, millis),
                                () -> afterAPause(database.pool, millis)),
                        0.9);
            }
        }
    }

    private static double afterAPause(DataSource source, int millis) throws Exception {
        Thread.sleep(millis);
        long start = System.nanoTime();
        select(source, 1);
        return 1e9 / (System.nanoTime() - start);
    }

    private static int select(DataSource source, int rows) throws SQLException {
        try (Connection connection = source.getConnection();
                PreparedStatement select = connection.prepareStatement(
                        rows == 1 ? "SELECT name FROM items WHERE id = ?" : "SELECT name FROM items WHERE id <= ?")) {
            select.setInt(1, rows == 1 ? 1 + ThreadLocalRandom.current().nextInt(1000) : rows);
            int characters = 0;
            try (ResultSet row = select.executeQuery()) {
                while (row.next()) {
                    characters += row.getString(1).length();
                }
            }
            if (characters != 32 * rows) {
                throw new IllegalStateException("A row is missing");
            }
            return characters;
        }
    }
}
