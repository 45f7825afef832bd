package dev.seawall.micrometer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.gson.GsonBuilder;
import com.google.gson.JsonElement;
import com.google.gson.JsonParser;
import dev.seawall.Guard;
import dev.seawall.Replicas;
import dev.seawall.messaging.InMemoryBroker;
import dev.seawall.messaging.MessageConsumer;
import dev.seawall.messaging.Outbox;
import dev.seawall.shed.LoadShedder;
import dev.seawall.test.ManualTime;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.lang.ref.Reference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Has Prometheus run each of the dashboard's queries on what real meters export. */
@Tag("servers")
class DashboardTest {
    private static String scrape() throws Exception {
        PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
        SeawallMeters meters = SeawallMeters.in(registry);
        ManualTime time = ManualTime.autoAdvancing();
        Guard guard = Guard.standard("pricing")
                .timeout(ofSeconds(1))
                .timeSource(time)
                .replicas(Replicas.of("http://a", "http://b"))
                .build();
        guard.takeOut("http://a");
        LoadShedder shedder = LoadShedder.builder("api").build();
        Outbox outbox = Outbox.create(MetersTest.newDatabase());
        outbox.createSchema();
        try (InMemoryBroker broker = InMemoryBroker.create();
                MessageConsumer consumer = MessageConsumer.builder("billing")
                        .from(broker, "orders")
                        .handle(message -> {})
                        .start()) {
            meters.bind(guard);
            meters.bind(shedder);
            MessagingMeters.bind(meters, consumer);
            MessagingMeters.bind(meters, "orders", outbox);
            guard.run(() -> time.sleep(ofMillis(40)));
            registry.scrape();
            return await().until(registry::scrape, text -> !text.contains("outbox=\"orders\"} NaN"));
        } finally {
            Stream.of(guard, shedder, outbox).forEach(Reference::reachabilityFence);
        }
    }

    @Test
    void everyQueryGivesANumber(@TempDir Path folder) throws Exception {
        // Each minute adds as much again to every series.
        List<Map<String, String>> series = scrape().lines()
                .filter(line -> line.startsWith("seawall_") && !line.endsWith("NaN"))
                .map(line -> line.replace("{", "{job=\"shop\",").split(" ", 2))
                .map(parts -> Map.of(
                        "series", parts[0], "values", String.format(Locale.ROOT, "0+%fx5", Double.valueOf(parts[1]))))
                .toList();
        List<Map<String, Object>> queries = new ArrayList<>();
        for (JsonElement panel : JsonParser.parseString(Files.readString(Path.of("../docs/dashboard.json")))
                .getAsJsonObject()
                .getAsJsonArray("panels")) {
            for (JsonElement target : panel.getAsJsonObject().getAsJsonArray("targets")) {
                String query = target.getAsJsonObject()
                        .get("expr")
                        .getAsString()
                        .replace("$job", "shop")
                        .replace("$__rate_interval", "4m");
                queries.add(Map.of(
                        "expr",
                        "count((" + query + ") >= 0) > bool 0",
                        "eval_time",
                        "5m",
                        "exp_samples",
                        List.of(Map.of("labels", "{}", "value", 1))));
            }
        }
        Path test = Files.writeString(
                folder.resolve("test.yaml"),
                new GsonBuilder()
                        .disableHtmlEscaping()
                        .create()
                        .toJson(Map.of(
                                "tests",
                                List.of(Map.of(
                                        "interval", "1m", "input_series", series, "promql_expr_test", queries)))));

        Process promtool = new ProcessBuilder("promtool", "test", "rules", test.toString())
                .redirectErrorStream(true)
                .start();

        String output = new String(promtool.getInputStream().readAllBytes(), UTF_8);
        assertThat(promtool.waitFor()).as(output).isZero();
        assertThat(queries).hasSizeGreaterThan(10);
    }
}
