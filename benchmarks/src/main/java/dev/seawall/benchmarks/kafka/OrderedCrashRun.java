package dev.seawall.benchmarks.kafka;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.seawall.benchmarks.ChildJvm;
import dev.seawall.kafka.KafkaBroker;
import dev.seawall.messaging.Broker;
import dev.seawall.messaging.Inbox;
import dev.seawall.messaging.Message;
import dev.seawall.messaging.Outbox;
import dev.seawall.testservers.Databases;
import dev.seawall.testservers.KafkaServer;
import dev.seawall.testservers.PostgresServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;

/** Sends keyed orders from an outbox to invoices while it kills consumers, relays and brokers, and then checks the books. */
public final class OrderedCrashRun {
    private static final int KEYS = 60;
    private static final int ORDERS_A_KILL = 150;

    /** Consumer, broker and relay, in turn. */
    private static final String VICTIMS = "crbccrcccr";

    private final Class<?> consumer;
    private final List<KafkaServer> nodes;
    private final DataSource database;
    private final String url;
    private final Outbox outbox;
    private final Path log = Files.createTempFile("seawall-kafka-crash-run-", ".log");
    private final List<ChildJvm> consumers = new ArrayList<>();
    private final List<ChildJvm> relays = new ArrayList<>();
    private final Random random = new Random(1);
    private int placed;

    private OrderedCrashRun(Class<?> consumer, List<KafkaServer> nodes, DataSource database, String url)
            throws Exception {
        this.consumer = consumer;
        this.nodes = nodes;
        this.database = database;
        this.url = url;
        outbox = Outbox.create(database);
        outbox.createSchema();
        Inbox.create(database).createSchema();
        try (var connection = database.getConnection();
                var statement = connection.createStatement();
                Admin admin =
                        Admin.create(Map.of("bootstrap.servers", nodes.get(0).addresses()))) {
            statement.execute("CREATE TABLE invoices (place bigserial, customer text, order_id int, process bigint)");
            if (consumer != OrderedWorker.class) { // only that has an inbox
                statement.execute("CREATE UNIQUE INDEX ON invoices (order_id)");
            }
            await("all brokers", () -> admin.describeCluster().nodes().get().size() == nodes.size());
            admin.createTopics(List.of(new NewTopic(OrderedWorker.TOPIC, 6, (short) nodes.size())))
                    .all()
                    .get();
        }
    }

    /** Returns what went wrong. The consumers change from the classic group protocol to the new one half way. */
    public static List<String> run(Class<?> consumer, int brokers, int kills) throws Exception {
        List<KafkaServer> nodes = KafkaServer.cluster(brokers, Map.of("group.consumer.session.timeout.ms", "2500"));
        try (PostgresServer postgres = PostgresServer.start()) {
            String url = postgres.newDatabase();
            try (var pool = Databases.pool(url, 2)) {
                OrderedCrashRun run = new OrderedCrashRun(consumer, nodes, pool, url);
                try {
                    run.batter(kills);
                    return run.audit();
                } finally {
                    for (ChildJvm each : run.all()) {
                        each.kill();
                    }
                }
            }
        } finally {
            nodes.forEach(KafkaServer::close);
        }
    }

    private List<ChildJvm> all() {
        return Stream.concat(consumers.stream(), relays.stream()).toList();
    }

    private ChildJvm start(String role) throws IOException {
        return new ChildJvm(
                role.equals("relay") ? OrderedWorker.class : consumer,
                log,
                role,
                url,
                nodes.get(0).addresses());
    }

    private void batter(int kills) throws Exception {
        relays.add(start("relay"));
        consumers.addAll(List.of(start("classic"), start("classic")));
        for (int kill = 0; kill < kills; kill++) {
            if (kill == kills / 2) {
                for (int each = 0; each < consumers.size(); each++) {
                    consumers.get(each).stop();
                    consumers.set(each, start("consumer"));
                }
            }
            getBusy();
            switch (VICTIMS.charAt(kill % VICTIMS.length())) {
                case 'c' -> consumers.get(random.nextInt(consumers.size())).kill();
                case 'r' -> {
                    place(ORDERS_A_KILL / 3);
                    relays.get(0).kill();
                }
                default -> {
                    KafkaServer node = nodes.get(random.nextInt(nodes.size()));
                    node.kill();
                    place(ORDERS_A_KILL / 3);
                    node.launch();
                }
            }
            if (kill % 20 == 19) {
                System.out.printf("%d kills, %,d invoices%n", kill + 1, number("SELECT count(*) FROM invoices"));
            }
        }
    }

    /** Returns when the earlier orders are nearly all invoiced, and new ones are under way. */
    private void getBusy() throws Exception {
        int earlier = placed - ORDERS_A_KILL / 2;
        await("invoices", () -> keepRunning() && number("SELECT count(*) FROM invoices") >= earlier);
        long target = number("SELECT count(*) FROM invoices") + 1 + random.nextInt(ORDERS_A_KILL / 5);
        place(ORDERS_A_KILL);
        await("invoices", () -> keepRunning() && number("SELECT count(*) FROM invoices") >= target);
    }

    private boolean keepRunning() throws IOException {
        for (ChildJvm each : all()) {
            each.restartIfDead();
        }
        return true;
    }

    private void place(int count) throws SQLException {
        try (var connection = database.getConnection()) {
            connection.setAutoCommit(false);
            for (int end = placed + count; placed < end; placed++) {
                outbox.add(
                        connection,
                        Message.to(OrderedWorker.TOPIC)
                                .key("customer-" + random.nextInt(KEYS))
                                .body(Integer.toString(placed))
                                .build());
                connection.commit();
            }
        }
    }

    private List<String> audit() throws Exception {
        Map<String, Object> properties =
                Map.of("bootstrap.servers", nodes.get(0).addresses());
        List<String> misses = new ArrayList<>();
        try (Admin admin = Admin.create(properties);
                Broker broker = KafkaBroker.of(properties)) {
            await("the end of the topic", () -> keepRunning() && outbox.status().backlog() == 0 && hasCaughtUp(admin));
            Map<String, Long> faults = new LinkedHashMap<>();
            faults.put("lost", placed - number("SELECT count(DISTINCT order_id) FROM invoices"));
            faults.put("doubled", number("SELECT count(*) - count(DISTINCT order_id) FROM invoices"));
            faults.put(
                    "out of order",
                    number(
                            "SELECT count(*) FROM (SELECT order_id, lag(order_id) OVER (PARTITION BY customer ORDER BY place) AS earlier FROM invoices) pairs WHERE order_id < earlier"));
            faults.put("dead-lettered", (long)
                    broker.deadLetters(OrderedWorker.TOPIC, 10_000).size());
            System.out.printf(
                    "%,d orders, invoiced by %d processes: %s%n",
                    placed, number("SELECT count(DISTINCT process) FROM invoices"), faults);
            faults.forEach((kind, count) -> {
                if (count != 0) {
                    misses.add(count + " orders are " + kind + "; see " + log);
                }
            });
        }
        if (misses.isEmpty()) {
            Files.delete(log);
        }
        return misses;
    }

    private static boolean hasCaughtUp(Admin admin) throws Exception {
        var committed = admin.listConsumerGroupOffsets("billing")
                .partitionsToOffsetAndMetadata()
                .get();
        var ends = admin.listOffsets(committed.keySet().stream()
                        .collect(Collectors.toMap(each -> each, each -> OffsetSpec.latest())))
                .all()
                .get();
        return committed.entrySet().stream()
                .allMatch(each -> each.getValue().offset()
                        == requireNonNull(ends.get(each.getKey())).offset());
    }

    private long number(String query) throws SQLException {
        try (var connection = database.getConnection();
                var statement = connection.createStatement();
                var rows = statement.executeQuery(query)) {
            rows.next();
            return rows.getLong(1);
        }
    }

    private void await(String what, Callable<Boolean> condition) throws Exception {
        for (long until = System.nanoTime() + SECONDS.toNanos(150); !condition.call(); Thread.sleep(30)) {
            if (System.nanoTime() > until) {
                throw new IllegalStateException("Waited 150 s for " + what + "; see " + log);
            }
        }
    }
}
