package dev.seawall.benchmarks.database;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.seawall.benchmarks.Comparison;
import dev.seawall.benchmarks.Median;
import dev.seawall.benchmarks.Targets;
import dev.seawall.jdbc.Transactions;
import dev.seawall.lifecycle.Supervisor;
import dev.seawall.messaging.Inbox;
import dev.seawall.messaging.Message;
import dev.seawall.messaging.Outbox;
import dev.seawall.messaging.OutboxRelay;
import dev.seawall.testservers.PostgresServer;
import dev.seawall.testservers.TestDatabase;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;

/** What one message costs in the outbox and in the inbox. */
final class SingleMessages {
    private SingleMessages() {}

    @SuppressWarnings("try")
    static void fromCommitToHandler(PostgresServer server, Targets targets) throws Exception {
        try (TestDatabase database = TestDatabase.on(server)) {
            Outbox outbox = Outbox.create(database.pool);
            outbox.createSchema();
            BlockingQueue<Long> handledAt = new ArrayBlockingQueue<>(10);
            OutboxRelay relay = OutboxRelay.builder(outbox, message -> handledAt.put(System.nanoTime()))
                    .build();
            try (Supervisor running =
                    Supervisor.builder("outbox").worker("relay", relay::run).start()) {
                Random random = new Random(1);
                for (int millisToCommit : new int[] {0, 30}) {
                    double[] millis = new double[41];
                    for (int each = 0; each < millis.length; each++) {
                        Thread.sleep(100 + random.nextInt(100));
                        Transactions.on(database.pool).run(connection -> {
                            outbox.add(
                                    connection,
                                    Message.to("receipts").key("a").body("paid").build());
                            TestDatabase.execute(connection, "SELECT pg_sleep(" + millisToCommit / 1e3 + ")");
                        });
                        long committed = System.nanoTime();
                        millis[each] = (requireNonNull(handledAt.poll(10, SECONDS)) - committed) / 1e6;
                    }
                    targets.atMost(
                            "From a commit, " + millisToCommit + " ms after its row, to the handler: ms",
                            Median.of(millis),
                            10);
                }
            }
        }
    }

    static void handleOnce(PostgresServer server, Targets targets) throws Exception {
        try (TestDatabase database = TestDatabase.on(server)) {
            Inbox inbox = Inbox.create(database.pool);
            inbox.createSchema();
            database.execute("CREATE TABLE seen (id text PRIMARY KEY)");
            targets.atLeast(
                    "handleOnce, over an insert into a table of ids",
                    Comparison.ofCalls(
                            4,
                            () -> inbox.handleOnce(
                                    "billing",
                                    UUID.randomUUID().toString(),
                                    connection -> TestDatabase.addEffect(connection, "paid")),
                            () -> byHand(database)),
                    0.9);
        }
    }

    private static boolean byHand(TestDatabase database) throws SQLException {
        try (Connection connection = database.pool.getConnection();
                PreparedStatement insert =
                        connection.prepareStatement("INSERT INTO seen VALUES (?) ON CONFLICT DO NOTHING")) {
            connection.setAutoCommit(false);
            insert.setString(1, UUID.randomUUID().toString());
            boolean isFirst = insert.executeUpdate() == 1;
            TestDatabase.addEffect(connection, "paid");
            connection.commit();
            return isFirst;
        }
    }
}
