package dev.seawall.spring;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.icegreen.greenmail.util.GreenMail;
import com.icegreen.greenmail.util.ServerSetup;
import dev.seawall.messaging.Outbox;
import dev.seawall.test.Fault;
import dev.seawall.test.FaultProxy;
import dev.seawall.testservers.Databases;
import dev.seawall.testservers.KafkaServer;
import dev.seawall.testservers.MongoServer;
import dev.seawall.testservers.PrivateServer;
import dev.seawall.testservers.RabbitServer;
import dev.seawall.testservers.RedisServer;
import dev.seawall.testservers.TestDatabase;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.Timeout;

/** Runs {@link store.Store} in a JVM of its own, under the agent. It judges real times, and so has the cores to itself. */
@Tag("servers")
@Tag("alone")
@Timeout(300)
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class WholeServiceTest {
    private static final Duration DEADLINE = ofMillis(1500);
    private static final List<String> PAGES = List.of("order", "price", "redis", "mongo", "kafka", "rabbit", "mail");

    private final MongoServer mongo = MongoServer.start();
    private final RedisServer redis = RedisServer.start();
    private final KafkaServer kafka = KafkaServer.shared();
    private final RabbitServer rabbit = RabbitServer.shared();
    private final TestDatabase database = TestDatabase.on(Databases.postgres());
    private final int mailPort = PrivateServer.freePort();
    private final GreenMail mail = new GreenMail(new ServerSetup(mailPort, "127.0.0.1", "smtp"));
    private final Issuer issuer = new Issuer();
    private final ServerSocket silent = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    private final FaultProxy toMail = FaultProxy.to(mailPort);
    private final Path log = Path.of("target/store.log");
    private final int port = PrivateServer.freePort();
    private final HttpClient client =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final AtomicInteger names = new AtomicInteger();
    private final Set<String> accepted = ConcurrentHashMap.newKeySet();
    private Process store;

    private record Answer(String page, int status, Duration took, String body) {}

    WholeServiceTest() throws Exception {}

    @BeforeAll
    void start() throws Exception {
        String run = UUID.randomUUID().toString();
        try (Admin admin = Admin.create(Map.of("bootstrap.servers", kafka.addresses()))) {
            admin.createTopics(List.of(new NewTopic(run, 2, (short) 1))).all().get();
        }
        Outbox.create(database.pool).createSchema();
        mail.start();
        List<String> command = new ArrayList<>(List.of(
                ProcessHandle.current().info().command().orElseThrow(),
                "-XX:TieredStopAtLevel=1",
                "-javaagent:../seawall-agent/target/seawall-agent.jar",
                "-cp",
                System.getProperty("java.class.path"),
                "store.Store"));
        """
        run=%s
        silent-port=%s
        server.address=127.0.0.1
        server.port=%s
        logging.level.org.apache.kafka=error
        management.endpoints.web.exposure.include=seawall
        spring.threads.virtual.enabled=%s
        spring.jpa.open-in-view=false
        spring.datasource.url=%s
        spring.data.redis.url=%s
        spring.data.mongodb.uri=%s
        spring.mongodb.uri=%<s
        spring.kafka.bootstrap-servers=%s
        spring.kafka.consumer.auto-offset-reset=earliest
        spring.rabbitmq.addresses=%s
        spring.rabbitmq.publisher-confirm-type=simple
        spring.mail.host=127.0.0.1
        spring.mail.port=%s
        spring.mail.properties.mail.smtp.localhost=store
        spring.mail.properties.mail.from=store@example.com
        spring.security.oauth2.resourceserver.jwt.issuer-uri=%s
        seawall.dependencies.issuer.url=%<s
        seawall.default-deadline=1500ms
        seawall.defaults.timeout=1s
        seawall.dependencies.db.data-source=dataSource
        seawall.dependencies.cache.cache-manager=cacheManager
        seawall.dependencies.cache.timeout=200ms
        seawall.dependencies.redis.bean=stringRedisTemplate
        seawall.dependencies.mongo.bean=mongoTemplate
        seawall.dependencies.kafka.bean=kafkaTemplate
        seawall.dependencies.rabbit.bean=rabbitTemplate
        seawall.dependencies.mail.bean=mailSender
        seawall.listeners.billing.concurrency=4
        """.formatted(
                        run,
                        silent.getLocalPort(),
                        port,
                        Runtime.version().feature() >= 21,
                        database.url,
                        redis.url(),
                        mongo.url(),
                        kafka.addresses(),
                        rabbit.uri(),
                        toMail.port(),
                        issuer.url())
                .lines()
                .forEach(setting -> command.add("--" + setting));
        store = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        await().atMost(ofMinutes(2))
                .until(() -> !store.isAlive() || Files.readString(log).contains("Started Store"));
        assertThat(store.isAlive()).as(Files.readString(log)).isTrue();
        awaitAllServed();
    }

    @AfterAll
    void stop() throws Exception {
        try (mongo;
                redis;
                database;
                issuer;
                silent;
                toMail) {
            store.destroyForcibly().waitFor();
            mail.stop();
        }
    }

    private Answer get(String page, String... headers) throws Exception {
        int name = names.incrementAndGet();
        var request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + "/" + page + "?n=" + name))
                .timeout(ofSeconds(20));
        long start = System.nanoTime();
        var response = client.send(
                (headers.length == 0 ? request : request.headers(headers)).build(),
                HttpResponse.BodyHandlers.ofString());
        if (response.statusCode() == 200) {
            accepted.add(page + " " + name);
        }
        return new Answer(page, response.statusCode(), Duration.ofNanos(System.nanoTime() - start), response.body());
    }

    private void awaitAllServed() {
        for (String page : PAGES) {
            await().atMost(ofMinutes(1))
                    .untilAsserted(() -> assertThat(get(page).status()).as(page).isEqualTo(200));
        }
    }

    private static void assertInTime(Answer answer) {
        assertThat(answer.took()).as("%s", answer).isLessThan(DEADLINE.plusMillis(500));
    }

    /** Three callers at once need more channels and connections than the quiet service has left in its pools. */
    private void assertOnlyTheseFail(String... pages) throws Exception {
        AtomicInteger next = new AtomicInteger();
        List<Answer> answers =
                TestDatabase.atOnce(3 * PAGES.size(), () -> get(PAGES.get(next.getAndIncrement() % PAGES.size())));
        System.out.println("The slowest while " + List.of(pages) + " hangs: "
                + answers.stream().map(Answer::took).max(Duration::compareTo).orElseThrow());
        assertThat(answers).allSatisfy(answer -> {
            assertInTime(answer);
            assertThat(answer.status())
                    .as("%s", answer)
                    .isIn(List.of(pages).contains(answer.page()) ? List.of(503, 504) : List.of(200));
        });
    }

    private void whileFrozen(PrivateServer server, String... failingPages) throws Exception {
        server.setFrozen(true);
        try {
            assertOnlyTheseFail(failingPages);
        } finally {
            server.setFrozen(false);
        }
        awaitAllServed();
    }

    @Test
    void eachDependencyHangsInTurn_noRequestOutlastsItsDeadline_andNothingIsLost() throws Exception {
        whileFrozen(redis, "redis");
        whileFrozen(mongo, "mongo");
        whileFrozen(rabbit, "rabbit");
        whileFrozen(kafka, "kafka");
        whileFrozen(database.server(), "order");
        toMail.inject(Fault.blackHole());
        assertOnlyTheseFail("mail");
        toMail.heal();
        awaitAllServed();

        List<String> expected = new ArrayList<>();
        for (String effect : accepted) {
            if (effect.matches("(order|kafka|rabbit|mail) .*")) {
                expected.add(effect);
            }
            if (effect.startsWith("order")) {
                expected.addAll(List.of(effect.replace("order", "receipt"), effect.replace("order", "shipped")));
            }
        }
        await().atMost(ofMinutes(1)).untilAsserted(() -> {
            List<String> effects = new ArrayList<>(database.effects());
            for (var received : mail.getReceivedMessages()) {
                effects.add(received.getSubject());
            }
            assertThat(effects).containsAll(expected);
            assertThat(effects.stream().filter(effect -> effect.startsWith("mail")))
                    .doesNotHaveDuplicates();
        });
    }

    @Test
    void theIssuersUrlCoversSpringSecuritysLookups() throws Exception {
        String[] token = {"Authorization", "Bearer " + issuer.token()};
        issuer.network.inject(Fault.blackHole());
        assertThat(TestDatabase.atOnce(4, () -> get("private", token))).allSatisfy(answer -> {
            assertInTime(answer);
            assertThat(answer.status()).isIn(503, 504);
        });
        assertThat(Files.readString(log)).contains("'issuer'");
        issuer.network.heal();
        await().atMost(ofMinutes(1)).until(() -> get("private", token).status() == 200);
    }

    @Test
    void theDeadlineEndsCallsThatNobodyDeclared_andEachIsReportedOnce() throws Exception {
        for (String page : List.of("undeclared-socket", "undeclared-wait")) {
            assertThat(TestDatabase.atOnce(2, () -> get(page))).allSatisfy(answer -> {
                assertInTime(answer);
                assertThat(answer.status()).isEqualTo(504);
            });
        }
        String socket = ":" + silent.getLocalPort() + " at store.Store$Pages.undeclaredSocket(Store.java:";
        String wait = "deadline at store.Store$Pages.undeclaredWait(Store.java:";
        await().untilAsserted(() ->
                assertThat(Files.readString(log)).containsOnlyOnce(socket).containsOnlyOnce(wait));
        assertThat(get("actuator/seawall").body()).contains(socket, wait);
        assertThat(get("price").status()).isEqualTo(200);
    }

    @Test
    void aCommitIsNeverCut() throws Exception {
        assertThat(get("slow-commit").body()).isEqualTo("committed");
    }
}
