package dev.seawall.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.seawall.CallTimeoutException;
import dev.seawall.spring.auto.SeawallAutoConfiguration;
import dev.seawall.test.Fault;
import dev.seawall.test.FaultProxy;
import dev.seawall.testservers.Databases;
import dev.seawall.testservers.KafkaServer;
import dev.seawall.testservers.RabbitServer;
import dev.seawall.testservers.TestDatabase;
import java.sql.Connection;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.amqp.rabbit.core.RabbitTemplate;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.kafka.core.KafkaTemplate;

/** Plain listeners, with error handlers that give up after a few tries, on real brokers and a real database. */
@Tag("servers")
@Timeout(value = 6, unit = TimeUnit.MINUTES)
class ListenersTest {
    private static final List<String> ALL = Stream.of(Billing.KAFKA, Billing.RABBIT, Billing.JMS)
            .flatMap(List::stream)
            .toList();

    private final KafkaServer kafka = KafkaServer.shared();
    private final RabbitServer rabbit = RabbitServer.shared();
    private final TestDatabase database = TestDatabase.on(Databases.postgres());
    private final FaultProxy network;
    private final String run = UUID.randomUUID() + "-";
    private ConfigurableApplicationContext app;
    private Billing.Records records;

    ListenersTest() throws Exception {
        network = FaultProxy.to(database.server().port());
        database.execute("CREATE INDEX ON effects (name)");
        try (Admin admin = Admin.create(Map.of("bootstrap.servers", kafka.addresses()))) {
            admin.createTopics(Billing.KAFKA.stream()
                            .map(name -> new NewTopic(run + name, 2, (short) 1))
                            .toList())
                    .all()
                    .get();
        }
        var connections = new com.rabbitmq.client.ConnectionFactory();
        connections.setUri(rabbit.uri());
        try (var connection = connections.newConnection()) {
            for (String name : Billing.RABBIT) {
                connection.createChannel().queueDeclare(run + name, true, false, false, Map.of());
            }
        }
    }

    @AfterEach
    void stop() {
        try (database;
                network) {
            network.heal();
            app.close();
        }
    }

    private void start(String... properties) {
        app = new SpringApplicationBuilder(Billing.class)
                .web(WebApplicationType.NONE)
                .properties(
                        "run=" + run,
                        "spring.main.banner-mode=off",
                        "logging.level.org.apache=warn",
                        "spring.datasource.url=" + database.urlThrough(network.port()),
                        "spring.kafka.bootstrap-servers=" + kafka.addresses(),
                        "spring.kafka.consumer.auto-offset-reset=earliest",
                        "spring.rabbitmq.addresses=" + rabbit.uri(),
                        "spring.rabbitmq.listener.simple.retry.enabled=true",
                        "spring.rabbitmq.listener.simple.retry.initial-interval=1ms",
                        "spring.artemis.mode=embedded",
                        "spring.jms.cache.enabled=false", // so that a template joins the listener's session
                        "seawall.dependencies.tax.timeout=1s",
                        "seawall.dependencies.db.data-source=dataSource",
                        "seawall.dependencies.db.timeout=1s",
                        "seawall.dependencies.db.bulkhead=10")
                .properties(properties)
                .run();
        records = app.getBean(Billing.Records.class);
    }

    @SuppressWarnings("unchecked")
    private List<String> send(List<String> listeners, List<String> words) {
        List<String> sent = new ArrayList<>();
        for (String word : words) {
            for (String listener : listeners) {
                String message = listener + " " + word;
                sent.add(message);
                if (Billing.KAFKA.contains(listener)) {
                    app.getBean(KafkaTemplate.class)
                            .send(run + listener, word.matches("\\d+") ? word : "in order", message)
                            .join();
                } else if (Billing.RABBIT.contains(listener)) {
                    app.getBean(RabbitTemplate.class).convertAndSend(run + listener, message);
                } else {
                    app.getBean(JmsTemplate.class)
                            .convertAndSend(listener, listener.endsWith("bytes") ? message.getBytes(UTF_8) : message);
                }
            }
        }
        return sent;
    }

    private static List<String> numbers(int from, int to) {
        return IntStream.range(from, to).mapToObj(Integer::toString).toList();
    }

    private void awaitBilled(int count) {
        await().atMost(ofMinutes(3)).untilAsserted(() -> {
            assertThat(database.number("SELECT COUNT(*) FROM effects"))
                    .as("given up: %s", records.givenUp)
                    .isEqualTo(count);
        });
    }

    private void holdsFor(Duration time) {
        await().during(time)
                .atMost(time.plusMinutes(1))
                .failFast(() -> assertThat(records.givenUp).isEmpty())
                .until(() -> true);
    }

    private void keepsAllThroughAnOutage(int each, Duration outage, Fault fault) {
        List<String> sent = new ArrayList<>(send(ALL, numbers(0, 10)));
        awaitBilled(sent.size());
        network.inject(fault);
        sent.addAll(send(ALL, numbers(10, each)));
        holdsFor(outage);
        network.heal();

        awaitBilled(sent.size());
        System.out.println("Runs of each listener, for " + each + " messages: " + records.runs);
        assertThat(database.effects()).containsExactlyInAnyOrderElementsOf(sent);
        assertThat(records.givenUp).isEmpty();
        assertThat(records.runs)
                .allSatisfy(
                        (listener, runs) -> assertThat(runs).hasValueLessThan(each + 20 + (int) outage.toSeconds()));
        await().until(() -> records.forwarded.size() >= each);
        assertThat(records.forwarded).doesNotHaveDuplicates();
        assertThat(records.rollbacks).hasValue(1);
    }

    @Test
    void everyListenerKeepsItsMessagesThroughAnOutageOfTheDatabase() {
        start("seawall.dependencies.db.background-timeout=2s");
        keepsAllThroughAnOutage(100, ofSeconds(12), Fault.blackHole());
    }

    @Test
    @Tag("long")
    @Timeout(value = 16, unit = TimeUnit.MINUTES)
    void andThroughOneOfTenMinutesWithDefaultSettings() {
        start();
        keepsAllThroughAnOutage(1000, ofMinutes(10), Fault.blackHole());
    }

    @Test
    void stoppingDuringAnotherDependencysOutageGivesNothingUp() {
        List<String> durable =
                Stream.concat(Billing.KAFKA.stream(), Billing.RABBIT.stream()).toList();
        start();
        records.taxIsDown.set(true);
        List<String> sent = send(durable, numbers(0, 5));
        await().atMost(ofMinutes(2))
                .until(() -> durable.stream()
                        .allMatch(name -> records.runs.containsKey(name)
                                && records.runs.get(name).get() > 3));
        app.close();
        assertThat(records.givenUp).isEmpty();

        start();
        awaitBilled(sent.size());
    }

    private List<String> givenUpAmongHealthyOnes(int billedBefore, String... properties) {
        start(properties);
        String round = Integer.toString(billedBefore);
        send(ALL, List.of("before" + round, "poison", "nowhere", "after" + round));
        awaitBilled(billedBefore + 2 * ALL.size());
        int artemisDeliveries = 10;
        int expected = 2 * (Billing.KAFKA.size() + Billing.RABBIT.size() + artemisDeliveries * Billing.JMS.size());
        await().atMost(ofMinutes(1))
                .untilAsserted(() -> assertThat(records.givenUp).hasSize(expected));
        app.close();
        return records.givenUp.stream().sorted().toList();
    }

    @Test
    void aMessageThatIsItselfAtFaultReachesTheErrorHandlerAsItDoesWithoutSeawall() {
        List<String> guarded = givenUpAmongHealthyOnes(0);
        List<String> bare = givenUpAmongHealthyOnes(
                2 * ALL.size(), "spring.autoconfigure.exclude=" + SeawallAutoConfiguration.class.getName());
        assertThat(guarded).isEqualTo(bare);
    }

    @Test
    void soDoesOneWhoseQueryNeverEndsOnALiveDatabase_onceThePatienceIsSpent() {
        start(
                "seawall.dependencies.db.background-timeout=1s",
                "seawall.dependencies.db.breaker=none",
                "seawall.outage-patience=2s");
        List<String> two = List.of("kafka", "rabbit");
        send(two, List.of("slow", "1"));
        await().atMost(ofMinutes(2)).until(() -> records.givenUp.size() == 2);
        awaitBilled(2);
    }

    @Test
    void aJobRidesOutAStallThatARequestDoesNot() throws Exception {
        start();
        try (Connection stall = database.pool.getConnection()) {
            stall.setAutoCommit(false);
            TestDatabase.execute(stall, "LOCK TABLE effects");
            records.jobIsDue.set(true);
            await().until(() -> records.job.contains("started"));
            for (int request = 0; request < 3; request++) {
                assertThatThrownBy(() -> app.getBean(Billing.Books.class).enter("request"))
                        .hasStackTraceContaining(CallTimeoutException.class.getName());
            }
            stall.rollback();
        }
        await().atMost(ofMinutes(1)).until(() -> records.job.contains("finished"));
    }
}
