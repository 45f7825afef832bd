package dev.seawall.benchmarks.database;

import static java.time.Duration.ofSeconds;

import com.gruelbox.transactionoutbox.Dialect;
import com.gruelbox.transactionoutbox.Instantiator;
import com.gruelbox.transactionoutbox.Persistor;
import com.gruelbox.transactionoutbox.Submitter;
import com.gruelbox.transactionoutbox.TransactionManager;
import com.gruelbox.transactionoutbox.TransactionOutbox;
import dev.seawall.Guard;
import dev.seawall.benchmarks.Comparison;
import dev.seawall.benchmarks.Targets;
import dev.seawall.jdbc.GuardedDataSource;
import dev.seawall.jdbc.Transactions;
import dev.seawall.messaging.Broker;
import dev.seawall.messaging.Message;
import dev.seawall.messaging.Outbox;
import dev.seawall.messaging.OutboxRelay;
import dev.seawall.messaging.internal.Delivery;
import dev.seawall.messaging.internal.Envelope;
import dev.seawall.messaging.internal.PublishResult;
import dev.seawall.messaging.internal.Subscription;
import dev.seawall.messaging.internal.SubscriptionRequest;
import dev.seawall.messaging.internal.Transport;
import dev.seawall.testservers.PostgresServer;
import dev.seawall.testservers.TestDatabase;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** Times the emptying of a backlog into a sink that only counts, so that the database is what is measured. */
public final class Drains {
    private static final String BODY = "x".repeat(200);
    private static final int ROUNDS = 3;
    private static final int PEER_ROWS = 20_000;
    private static final int PEER_THREADS = 8;

    /** What gruelbox calls for each row. */
    public interface Sink {
        void accept(String body);
    }

    private Drains() {}

    static void besideGruelbox(PostgresServer server, Targets targets) throws Exception {
        targets.atLeast(
                "One relay, over gruelbox on " + PEER_THREADS + " threads",
                Comparison.of(0, ROUNDS, () -> seawall(server, PEER_ROWS, PEER_ROWS), () -> gruelbox(server)),
                5);
    }

    static void asTheBacklogGrows(PostgresServer server, Targets targets) throws Exception {
        seawall(server, 100_000, 100); // warms the JVM
        for (int keys : new int[] {1, 10_000}) {
            targets.atLeast(
                    "500,000 rows of " + keys + " keys, over 50,000",
                    Comparison.of(0, ROUNDS, () -> seawall(server, 500_000, keys), () -> seawall(server, 50_000, keys)),
                    0.85);
        }
    }

    /** Adds one message for each key, and has the server copy those up to the backlog's size. */
    private static double seawall(PostgresServer server, int rows, int keys) throws Exception {
        try (TestDatabase database = TestDatabase.on(server)) {
            Outbox outbox = Outbox.create(GuardedDataSource.wrap(
                    database.pool, Guard.standard("db").timeout(ofSeconds(30)).build()));
            outbox.createSchema();
            Transactions.on(database.pool).run(connection -> {
                for (int key = 0; key < keys; key++) {
                    outbox.add(
                            connection,
                            Message.to("orders").key("order-" + key).body(BODY).build());
                }
            });
            String columns = "lane, message_key, destination, headers, body, bytes, added_at";
            database.execute(
                    "INSERT INTO seawall_outbox (message_id, %s) SELECT gen_random_uuid(), %<s FROM generate_series(2, %s) n, seawall_outbox ORDER BY n"
                            .formatted(columns, rows / keys));
            database.execute("CHECKPOINT");
            OutboxRelay relay =
                    OutboxRelay.builder(outbox, new Broker(new Confirming()) {}).build();
            long start = System.nanoTime();
            long sent = relay.drain();
            double rate = rate(rows, start);
            requireAll(rows, sent, outbox.status().backlog());
            database.execute("DROP TABLE seawall_outbox");
            return rate;
        }
    }

    /** Flushes batches of 4,096, its default, to a pool of threads, and waits for each batch before the next. */
    private static double gruelbox(PostgresServer server) throws Exception {
        ExecutorService threads = Executors.newFixedThreadPool(PEER_THREADS);
        try (TestDatabase database = TestDatabase.on(server)) {
            var received = new LongAdder();
            var flushing = new AtomicBoolean();
            Queue<Future<?>> running = new ConcurrentLinkedQueue<>();
            var manager = TransactionManager.fromDataSource(database.pool);
            TransactionOutbox outbox = TransactionOutbox.builder()
                    .transactionManager(manager)
                    .persistor(Persistor.forDialect(Dialect.POSTGRESQL_9))
                    .instantiator(Instantiator.using(type -> (Sink) body -> received.increment()))
                    .serializeMdc(false)
                    .submitter(Submitter.withExecutor(task -> {
                        if (flushing.get()) {
                            running.add(threads.submit(task));
                        }
                    }))
                    .build();
            manager.inTransaction(() -> {
                for (int row = 0; row < PEER_ROWS; row++) {
                    outbox.schedule(Sink.class).accept(BODY);
                }
            });
            database.execute("UPDATE txno_outbox SET nextAttemptTime = nextAttemptTime - interval '1 day'");
            database.execute("VACUUM FULL ANALYZE txno_outbox");
            database.execute("CHECKPOINT");
            flushing.set(true);
            long start = System.nanoTime();
            while (outbox.flush()) {
                for (Future<?> task = running.poll(); task != null; task = running.poll()) {
                    task.get();
                }
            }
            double rate = rate(PEER_ROWS, start);
            requireAll(PEER_ROWS, received.sum(), database.number("SELECT COUNT(*) FROM txno_outbox"));
            return rate;
        } finally {
            threads.shutdownNow();
        }
    }

    private static double rate(int rows, long start) {
        return rows * 1e9 / (System.nanoTime() - start);
    }

    private static void requireAll(int rows, long sent, long left) {
        if (sent != rows || left != 0) {
            throw new IllegalStateException("Of " + rows + " rows, " + sent + " were sent and " + left + " are left");
        }
    }

    private static final class Confirming implements Transport {
        @Override
        public List<PublishResult> publish(List<Envelope> batch) {
            return Collections.nCopies(batch.size(), PublishResult.SENT);
        }

        @Override
        public Subscription subscribe(SubscriptionRequest request, Consumer<Delivery> receiver) {
            throw new UnsupportedOperationException();
        }

        @Override
        public List<Envelope> deadLetters(String queue, int limit) {
            throw new UnsupportedOperationException();
        }

        @Override
        public int replay(String queue, Predicate<Envelope> chosen) {
            throw new UnsupportedOperationException();
        }

        @Override
        public void close() {}
    }
}
