package dev.seawall.micrometer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.seawall.CircuitBreaker;
import dev.seawall.Guard;
import dev.seawall.Priority;
import dev.seawall.Registration;
import dev.seawall.Replicas;
import dev.seawall.messaging.InMemoryBroker;
import dev.seawall.messaging.Message;
import dev.seawall.messaging.MessageConsumer;
import dev.seawall.messaging.MessageRejectedException;
import dev.seawall.messaging.Outbox;
import dev.seawall.shed.LoadShedder;
import dev.seawall.test.ManualTime;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.lang.ref.Reference;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.h2.jdbcx.JdbcDataSource;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class MetersTest {
    private final ManualTime time = ManualTime.autoAdvancing();
    private final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    private final SeawallMeters meters = SeawallMeters.in(registry);

    private Guard guard(String name) {
        return Guard.standard(name)
                .timeout(ofSeconds(1))
                .timeSource(time)
                .breaker(CircuitBreaker.builder().minimumCalls(2).build())
                .build();
    }

    static JdbcDataSource newDatabase() {
        JdbcDataSource database = new JdbcDataSource();
        database.setURL("jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1");
        return database;
    }

    @Test
    void aScrapeShowsOutcomesLatencyAndTheBreaker() {
        Guard guard = guard("pricing");
        try (Registration bound = meters.bind(guard)) {
            guard.run(() -> time.sleep(ofMillis(40)));
            for (int i = 0; i < 2; i++) {
                guard.call(
                        () -> {
                            time.sleep(ofHours(1));
                            return "late";
                        },
                        failure -> "no price");
            }
            assertThat(registry.scrape())
                    .contains(
                            "seawall_guard_calls_total{guard=\"pricing\",outcome=\"timeout\"} 1.0",
                            "seawall_guard_calls_total{guard=\"pricing\",outcome=\"rejected\"} 1.0",
                            "seawall_guard_fallbacks_total{guard=\"pricing\"} 2.0",
                            "seawall_guard_breaker_state{guard=\"pricing\",state=\"open\"} 1.0",
                            "seawall_guard_bulkhead_limit{guard=\"pricing\"} 100.0",
                            "seawall_guard_latency_seconds_sum{guard=\"pricing\",outcome=\"success\"} 0.04",
                            "seawall_guard_latency_seconds_bucket{guard=\"pricing\",outcome=\"timeout\",le=\"2.001\"} 1");
        }
        guard.breaker().orElseThrow().reset();
        guard.run(() -> {});
        assertThat(registry.getMeters()).isEmpty();
    }

    @Test
    void theBucketsFollowAChangedTimeout() {
        Guard guard = guard("pricing");
        meters.bind(guard);
        guard.run(() -> {});

        guard.reconfigure(guard.toBuilder().timeout(ofSeconds(10)));
        guard.run(() -> time.sleep(ofSeconds(8)));

        assertThat(registry.scrape())
                .contains(
                        "seawall_guard_timeout_seconds{guard=\"pricing\"} 10.0",
                        "seawall_guard_calls_total{guard=\"pricing\",outcome=\"success\"} 2.0",
                        "seawall_guard_latency_seconds_bucket{guard=\"pricing\",outcome=\"success\",le=\"20.001\"} 1");
        assertThat(guard.stats().calls()).isEqualTo(2);
    }

    @Test
    void aNewGuardOfTheSameNameTakesOverTheMetersForGood() {
        Registration old = meters.bind(guard("pricing"));
        Guard next = guard("pricing");
        meters.bind(next);
        old.close();
        next.run(() -> {});
        assertThat(registry.get("seawall.guard.calls")
                        .tag("outcome", "success")
                        .functionCounter()
                        .count())
                .isEqualTo((double) next.stats().calls());
    }

    @Test
    @Timeout(600) // the long round makes hundreds of full collections
    void theMetersOfDroppedGuardsGo() {
        MeterRegistry simple = new SimpleMeterRegistry();
        SeawallMeters binder = SeawallMeters.in(simple);
        int guards = Boolean.getBoolean("longRun") ? 100_000 : 2_000;
        for (int batch = 0; batch < guards / 250; batch++) {
            IntStream.range(batch * 250, (batch + 1) * 250)
                    .mapToObj(i -> guard("tenant-" + i))
                    .forEach(guard -> {
                        binder.bind(guard);
                        guard.run(() -> {});
                    });
            await().atMost(ofMinutes(1))
                    .pollDelay(Duration.ZERO)
                    .pollInterval(ofMillis(10))
                    .until(() -> {
                        System.gc();
                        return simple.getMeters().isEmpty();
                    });
        }
    }

    @Test
    void theShedderAConsumerAndAnOutboxReportEverySeriesThatTheAlertsUse() throws Exception {
        Guard guard = guard("pricing").toBuilder()
                .replicas(Replicas.of("http://a", "http://b"))
                .build();
        guard.takeOut("http://a");
        LoadShedder shedder =
                LoadShedder.builder("api").fixedLimit(1).maxQueued(0).build();
        shedder.callAsync(Priority.LOW, CompletableFuture::new);
        shedder.callAsync(Priority.LOW, CompletableFuture::new);
        JdbcDataSource database = newDatabase();
        Outbox outbox = Outbox.create(database);
        outbox.createSchema();
        try (Connection connection = database.getConnection();
                InMemoryBroker broker = InMemoryBroker.create();
                MessageConsumer consumer = MessageConsumer.builder("billing")
                        .from(broker, "orders")
                        .handle(message -> {
                            throw new MessageRejectedException("unreadable");
                        })
                        .start()) {
            connection.setAutoCommit(false);
            outbox.add(connection, Message.to("orders").body("1").build());
            connection.commit();
            broker.publish(Message.to("orders").body("2").build());
            await().until(() -> consumer.stats().deadLettered() == 1);

            meters.bind(guard);
            meters.bind(shedder);
            MessagingMeters.bind(meters, consumer);
            MessagingMeters.bind(meters, "orders", outbox);

            String alerts = Files.readString(Path.of("../docs/alerts.yaml"));
            await().until(() -> !registry.scrape().contains("outbox=\"orders\"} NaN"));
            assertThat(registry.scrape())
                    .contains(
                            "seawall_shedder_shed_total{priority=\"low\",shedder=\"api\"} 1.0",
                            "seawall_consumer_dead_lettered_total{consumer=\"billing\"} 1.0",
                            "seawall_outbox_backlog{outbox=\"orders\"} 1.0")
                    .contains(Pattern.compile("seawall_\\w+")
                            .matcher(alerts)
                            .results()
                            .map(MatchResult::group)
                            .map(name -> name + "{")
                            .toList());
            Stream.of(guard, shedder, outbox).forEach(Reference::reachabilityFence);
        }
    }

    @Test
    void aScrapeAnswersWhileTheOutboxsDatabaseHangs() throws Exception {
        JdbcDataSource database = newDatabase();
        AtomicInteger hangingBorrows = new AtomicInteger();
        CompletableFuture<Void> recovery = new CompletableFuture<>();
        Outbox.create(database).createSchema();
        Outbox outbox = Outbox.create((DataSource) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {DataSource.class}, (proxy, method, arguments) -> {
                    if (method.getName().equals("getConnection")) {
                        hangingBorrows.incrementAndGet();
                        recovery.join();
                    }
                    return method.invoke(database, arguments);
                }));
        try (Registration bound = MessagingMeters.bind(meters, "orders", outbox)) {
            for (int i = 0; i < 3; i++) {
                assertThat(registry.scrape()).contains("seawall_outbox_backlog{outbox=\"orders\"} NaN");
            }
            await().until(() -> hangingBorrows.get() == 1);

            recovery.complete(null);

            await().until(() -> registry.scrape().contains("seawall_outbox_backlog{outbox=\"orders\"} 0.0"));
        } finally {
            Reference.reachabilityFence(outbox);
        }
    }

    @Test
    @Tag("servers")
    void promtoolAcceptsTheAlertRules() throws Exception {
        for (List<String> command : List.of(
                List.of("promtool", "check", "rules", "../docs/alerts.yaml"),
                List.of("promtool", "test", "rules", "src/test/resources/alerts-test.yaml"))) {
            Process promtool =
                    new ProcessBuilder(command).redirectErrorStream(true).start();
            String output = new String(promtool.getInputStream().readAllBytes(), UTF_8);
            assertThat(promtool.waitFor()).as(output).isZero();
        }
    }

    @Test
    void aFewOfTheReplicasThatAreOutHaveAGaugeForAsLongAsTheyAre() {
        String[] addresses =
                IntStream.range(0, 30).mapToObj(index -> "http://r" + index).toArray(String[]::new);
        Guard guard = Guard.standard("pricing")
                .timeout(ofSeconds(1))
                .timeSource(time)
                .replicas(Replicas.of(addresses))
                .build();
        meters.bind(guard);
        Stream.of(addresses).limit(25).forEach(guard::takeOut);
        time.advance(ofSeconds(7));
        registry.scrape();

        assertThat(registry.scrape())
                .contains(
                        "seawall_guard_replicas_out{guard=\"pricing\"} 25.0",
                        "seawall_guard_part_out_seconds{guard=\"pricing\",kind=\"replica\",part=\"http://r0\",state=\"taken-out\"} 7.0");
        assertThat(registry.find("seawall.guard.part.out.seconds").gauges()).hasSize(20);

        Stream.of(addresses).forEach(guard::putBack);
        registry.scrape();
        assertThat(registry.find("seawall.guard.part.out.seconds").gauges()).isEmpty();
    }
}
