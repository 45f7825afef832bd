package dev.seawall.benchmarks.spring;

import static java.util.concurrent.TimeUnit.MINUTES;

import dev.seawall.benchmarks.Comparison;
import dev.seawall.benchmarks.Targets;
import dev.seawall.messaging.Message;
import dev.seawall.messaging.Outbox;
import dev.seawall.messaging.OutboxRelay;
import dev.seawall.testservers.PostgresServer;
import dev.seawall.testservers.TestDatabase;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.jackson.JacksonAutoConfiguration;
import org.springframework.boot.autoconfigure.jdbc.DataSourceTransactionManagerAutoConfiguration;
import org.springframework.boot.autoconfigure.jdbc.JdbcTemplateAutoConfiguration;
import org.springframework.boot.autoconfigure.task.TaskExecutionAutoConfiguration;
import org.springframework.boot.autoconfigure.transaction.TransactionAutoConfiguration;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.modulith.events.IncompleteEventPublications;
import org.springframework.scheduling.annotation.Async;
import org.springframework.transaction.event.TransactionalEventListener;
import org.springframework.transaction.support.TransactionTemplate;

/** Empties a backlog into a handler that only counts, 8 at once, until the table says that all is done. */
final class OutboxToHandler {
    private static final int ROWS = 5000;
    private static final AtomicInteger HANDLED = new AtomicInteger();
    private static volatile boolean isDown;

    public record Receipt(int order, String text) {}

    @ImportAutoConfiguration({
        JacksonAutoConfiguration.class,
        JdbcTemplateAutoConfiguration.class,
        DataSourceTransactionManagerAutoConfiguration.class,
        TransactionAutoConfiguration.class,
        TaskExecutionAutoConfiguration.class
    })
    static class Modulith {
        @Async
        @TransactionalEventListener
        public void on(Receipt receipt) {
            HANDLED.incrementAndGet();
            if (isDown) {
                throw new IllegalStateException("This builds the backlog up");
            }
        }
    }

    private OutboxToHandler() {}

    static void run(Targets targets) throws Exception {
        try (PostgresServer server = PostgresServer.start(true)) {
            for (int keys : new int[] {10, ROWS}) {
                targets.atLeast(
                        "An outbox with " + keys + " keys, over Spring Modulith's registry",
                        Comparison.of(1, 5, () -> seawall(server, keys), () -> modulith(server)),
                        2);
            }
        }
    }

    private static double seawall(PostgresServer server, int keys) throws Exception {
        try (TestDatabase database = TestDatabase.on(server)) {
            Outbox outbox = Outbox.create(database.pool);
            outbox.createSchema();
            try (var connection = database.pool.getConnection()) {
                connection.setAutoCommit(false);
                for (int row = 0; row < ROWS; row++) {
                    outbox.add(
                            connection,
                            Message.to("receipts")
                                    .key("order-" + row % keys)
                                    .body("x".repeat(200))
                                    .build());
                }
                connection.commit();
            }
            OutboxRelay relay = OutboxRelay.builder(outbox, message -> HANDLED.incrementAndGet())
                    .concurrency(8)
                    .build();
            HANDLED.set(0);
            long start = System.nanoTime();
            relay.drain();
            return rateSince(start, database, "SELECT count(*) FROM seawall_outbox");
        }
    }

    private static double modulith(PostgresServer server) throws Exception {
        try (TestDatabase database = TestDatabase.on(server);
                var application = Applications.of(
                                WebApplicationType.NONE,
                                Modulith.class,
                                Class.forName(
                                        "org.springframework.modulith.events.jackson.JacksonEventSerializationConfiguration"),
                                Class.forName(
                                        "org.springframework.modulith.events.jdbc.JdbcEventPublicationAutoConfiguration"),
                                Class.forName(
                                        "org.springframework.modulith.events.config.EventPublicationAutoConfiguration"))
                        .initializers((GenericApplicationContext beans) ->
                                beans.registerBean(DataSource.class, () -> database.pool))
                        .properties(
                                "spring.modulith.events.jdbc.schema-initialization.enabled=true",
                                "spring.modulith.events.completion-mode=delete")
                        .run()) {
            isDown = true;
            HANDLED.set(0);
            application.getBean(TransactionTemplate.class).executeWithoutResult(status -> {
                for (int row = 0; row < ROWS; row++) {
                    application.publishEvent(new Receipt(row, "x".repeat(200)));
                }
            });
            rateSince(System.nanoTime(), database, "SELECT 0");
            database.execute("ANALYZE");
            isDown = false;
            HANDLED.set(0);
            long start = System.nanoTime();
            application.getBean(IncompleteEventPublications.class).resubmitIncompletePublications(any -> true);
            return rateSince(start, database, "SELECT count(*) FROM event_publication");
        }
    }

    private static double rateSince(long start, TestDatabase database, String rowsLeft) throws InterruptedException {
        while (HANDLED.get() < ROWS || database.number(rowsLeft) > 0) {
            if (System.nanoTime() - start > MINUTES.toNanos(3)) {
                throw new IllegalStateException("Only " + HANDLED + " rows were handled");
            }
            Thread.sleep(2);
        }
        return ROWS * 1e9 / (System.nanoTime() - start);
    }
}
