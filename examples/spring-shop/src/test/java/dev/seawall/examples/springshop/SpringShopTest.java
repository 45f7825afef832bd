package dev.seawall.examples.springshop;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpServer;
import dev.seawall.Guard;
import dev.seawall.cli.Seawall;
import dev.seawall.config.Review;
import dev.seawall.config.SeawallConfig;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.Statement;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;

/** From Java 21 on, the shop runs on virtual threads. */
class SpringShopTest {
    private final List<Long> timeoutsSent = new CopyOnWriteArrayList<>();
    private final HttpClient http = HttpClient.newHttpClient();
    private HttpServer pricing;
    private ConfigurableApplicationContext shop;

    @BeforeEach
    void startPricing() throws IOException {
        pricing = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        pricing.createContext("/", exchange -> {
            timeoutsSent.add(Long.valueOf(exchange.getRequestHeaders().getFirst("Seawall-Timeout-Ms")));
            exchange.sendResponseHeaders(200, 5);
            exchange.getResponseBody().write("9 EUR".getBytes(UTF_8));
            exchange.close();
        });
        pricing.start();
    }

    private void startShop(int pricingPort, String... more) {
        Stream<String> common = Stream.of(
                "--server.address=127.0.0.1",
                "--server.port=0",
                "--PRICING_URL=http://127.0.0.1:" + pricingPort,
                "--spring.threads.virtual.enabled=" + (Runtime.version().feature() >= 21));
        shop = SpringApplication.run(
                SpringShop.class, Stream.concat(common, Stream.of(more)).toArray(String[]::new));
    }

    @AfterEach
    void stop() {
        pricing.stop(0);
        if (shop != null) {
            shop.close();
        }
    }

    private String url(String path) {
        return "http://127.0.0.1:" + shop.getEnvironment().getProperty("local.server.port") + path;
    }

    private HttpResponse<String> get(String path) throws Exception {
        return http.send(HttpRequest.newBuilder(URI.create(url(path))).build(), BodyHandlers.ofString());
    }

    @Test
    void itsSettingsRaiseNoFinding() {
        assertThat(Review.of(Path.of("src/main/resources/application.yaml"))).isEmpty();
    }

    @Test
    @Tag("alone")
    @Tag("long")
    void itPassesTheDrillAndItsScrapeShowsTheBreakerOpenAndClose(@TempDir Path folder) throws Exception {
        int proxyPort;
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            proxyPort = free.getLocalPort();
        }
        startShop(proxyPort);
        Path plan = Files.writeString(folder.resolve("drill.yaml"), """
                dependencies:
                  pricing: {listen: %d, target: %d}
                requests:
                  - {url: '%s', rate: 20, may-degrade: [pricing], expect: EUR}
                  - {url: '%s', rate: 20}
                faults: [latency 30s]
                warm-up: 5s
                healthy-for: 2s
                fault-for: 5s
                limit: 2s
                """.formatted(
                        proxyPort, pricing.getAddress().getPort(), url("/product"), url("/cart")));

        FutureTask<Integer> drill = new FutureTask<>(() -> Seawall.commandLine()
                .execute(
                        "drill",
                        plan.toString(),
                        "--json",
                        folder.resolve("drill.json").toString(),
                        "--html",
                        folder.resolve("drill.html").toString()));
        new Thread(drill).start();
        for (String state : List.of("open", "closed")) {
            await().atMost(ofMinutes(1))
                    .pollInterval(ofMillis(250))
                    .until(() -> get("/actuator/prometheus")
                            .body()
                            .contains("seawall_guard_breaker_state{guard=\"pricing\",state=\"" + state + "\"} 1.0"));
        }
        assertThat(drill.get()).isZero();
    }

    @Test
    @Tag("again")
    void aRequestsDeadlineReachesItsHttpCallAndItsQuery() throws Exception {
        startShop(
                pricing.getAddress().getPort(),
                "--seawall.default-deadline=200ms",
                "--seawall.routes[GET /product].waive.path-exceeds-deadline=a test",
                "--seawall.routes[POST /checkout].deadline=1s");
        await().atMost(ofMinutes(1))
                .until(() ->
                        get("/product").body().contains("EUR") && get("/cart").statusCode() == 200);
        assertThat(timeoutsSent).allSatisfy(millis -> assertThat(millis).isLessThan(200));

        try (Connection connection = shop.getBean(DataSource.class).getConnection();
                Statement sql = connection.createStatement()) {
            sql.execute(
                    "drop table orders; create view orders as select x from system_range(1, 9000000000000) where mod(x, 2) = 3");
        }
        Guard database = shop.getBean(SeawallConfig.class).guard("orders-db");
        long before = database.stats().outOfDeadline();
        assertThat(get("/cart").statusCode()).isEqualTo(504);
        assertThat(database.stats().outOfDeadline()).isEqualTo(before + 1);
    }
}
