package dev.seawall.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import dev.seawall.CallTimeoutException;
import dev.seawall.config.SeawallConfig;
import dev.seawall.internal.Causes;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.web.client.HttpClientErrorException;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestTemplate;
import org.springframework.web.client.support.RestClientAdapter;
import org.springframework.web.service.annotation.GetExchange;
import org.springframework.web.service.invoker.HttpServiceProxyFactory;

class HttpClientsTest {
    private final List<String> seen = new CopyOnWriteArrayList<>();
    private HttpServer server;
    private ConfigurableApplicationContext app;

    interface Prices {
        @GetExchange("/api/flaky")
        String price();
    }

    static class Payments {
        private final RestClient rest;

        Payments(RestClient.Builder builder) {
            rest = builder.build();
        }

        @Guarded("retries")
        public String pay(String url) {
            return rest.post().uri(url).body("pay").retrieve().body(String.class);
        }

        @Guarded(value = "pricing", fallback = "noPrice")
        public String price(String url) {
            return rest.get().uri(url).retrieve().body(String.class);
        }

        String noPrice(String url) {
            return "no price";
        }
    }

    private String start(HttpServer on, String... more) throws IOException {
        server = on;
        server.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", exchange -> {
            String path = exchange.getRequestURI().getPath();
            seen.add(path + " " + new String(exchange.getRequestBody().readAllBytes(), UTF_8)
                    + exchange.getRequestHeaders().containsKey("Seawall-Timeout-Ms"));
            int status = path.endsWith("missing")
                    ? 404
                    : path.endsWith("down") || (path.endsWith("flaky") && seen.size() % 2 == 1) ? 503 : 200;
            exchange.sendResponseHeaders(status, path.endsWith("stalls") ? 100 : 2);
            exchange.getResponseBody().write("ok".getBytes(UTF_8));
            exchange.getResponseBody().flush();
            if (!path.endsWith("stalls")) {
                exchange.close();
            }
        });
        server.start();
        String base = (on instanceof HttpsServer ? "https" : "http") + "://127.0.0.1:"
                + server.getAddress().getPort();
        app = Apps.with(Payments.class)
                .properties(
                        "seawall.dependencies.pricing.url=" + base + "/api",
                        "seawall.dependencies.pricing.timeout=1m",
                        "seawall.dependencies.pricing.bulkhead=1",
                        "seawall.dependencies.quick.url=" + base + "/api/quick/",
                        "seawall.dependencies.quick.timeout=500ms",
                        "seawall.dependencies.retries.timeout=1m",
                        "seawall.dependencies.retries.retry=3")
                .properties(more)
                .run();
        return base;
    }

    @AfterEach
    void stop() {
        server.stop(0);
        app.close();
    }

    private String get(String url) {
        return app.getBean(RestClient.Builder.class)
                .build()
                .get()
                .uri(url)
                .retrieve()
                .body(String.class);
    }

    @Test
    void allThreeKindsOfClientGetThePipeline() throws Exception {
        String base = start(HttpServer.create());
        Object templates = app.getBean("restTemplateBuilder"); // its package differs between Boot 3 and 4
        RestTemplate template =
                (RestTemplate) templates.getClass().getMethod("build").invoke(templates);
        Prices prices = HttpServiceProxyFactory.builderFor(RestClientAdapter.create(
                        app.getBean(RestClient.Builder.class).baseUrl(base).build()))
                .build()
                .createClient(Prices.class);

        assertThat(List.of(
                        get(base + "/api/flaky"),
                        template.getForObject(base + "/api/flaky", String.class),
                        prices.price()))
                .containsOnly("ok");
        assertThat(seen).hasSize(6).containsOnly("/api/flaky true");
    }

    @Test
    void theLongestUrlMatchesAndItsTimeoutCoversTheBody() throws Exception {
        String base = start(HttpServer.create());
        assertThat(Causes.find(catchThrowable(() -> get(base + "/api/quick/stalls")), CallTimeoutException.class))
                .hasMessageContaining("'quick'");
    }

    @Test
    void aPostWithoutAKeyIsSentOnceFromAMethodWithRetries() throws Exception {
        String base = start(HttpServer.create());
        assertThatThrownBy(() -> app.getBean(Payments.class).pay(base + "/api/down"))
                .hasMessageContaining("503");
        assertThat(seen).containsExactly("/api/down paytrue");
    }

    @Test
    void fallingBackOnAnswersCoversA404_whichIsStillNotRetriedOrCounted() throws Exception {
        String base = start(
                HttpServer.create(),
                "seawall.dependencies.pricing.fall-back-on=answers",
                "seawall.dependencies.pricing.idempotent=true");

        assertThat(app.getBean(Payments.class).price(base + "/api/missing")).isEqualTo("no price");
        assertThat(seen).hasSize(1);
        assertThat(app.getBean(SeawallConfig.class).guard("pricing").stats().calls(dev.seawall.Outcome.FAILURE))
                .isZero();
    }

    @Test
    void aRequestInsideItsOwnDependencysMethodJoinsThatCall() throws Exception {
        String base = start(HttpServer.create());
        Payments payments = app.getBean(Payments.class);
        assertThat(payments.price(base + "/api/tea")).isEqualTo("ok");
        assertThat(payments.price(base + "/api/down")).isEqualTo("no price");
        assertThatThrownBy(() -> payments.price(base + "/api/missing"))
                .isInstanceOf(HttpClientErrorException.NotFound.class);
        assertThat(app.getBean(SeawallConfig.class).guard("pricing").stats().calls())
                .isEqualTo(3);
    }

    @Test
    void anUndeclaredHostIsReportedOnce() throws Exception {
        String base = start(HttpServer.create());
        String log = Apps.logged(
                () -> assertThat(get(base + "/apiary") + get(base + "/other")).isEqualTo("okok"));
        assertThat(log).containsOnlyOnce("A call to " + base + " matches no url");
        assertThat(seen).containsExactly("/apiary false", "/other false");
    }

    @Test
    void theStrictSettingRefusesAnUndeclaredHost() throws Exception {
        String base = start(HttpServer.create(), "seawall.refuse-undeclared-hosts=true");
        assertThatThrownBy(() -> get(base + "/other")).hasMessageContaining("matches no url");
        assertThat(seen).isEmpty();
    }

    @Test
    void bootsSslBundleIsKept(@TempDir Path folder) throws Exception {
        Path keys = folder.resolve("keys.p12");
        new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "keytool")
                                .toString(),
                        "-genkeypair",
                        "-keyalg",
                        "EC",
                        "-dname",
                        "CN=test",
                        "-ext",
                        "san=ip:127.0.0.1",
                        "-storepass",
                        "password",
                        "-keystore",
                        keys.toString())
                .start()
                .waitFor();
        String bundle = "spring.ssl.bundle.jks.own.";
        String[] ssl = {
            bundle + "keystore.location=" + keys.toUri(),
            bundle + "keystore.password=password",
            bundle + "key.password=password",
            bundle + "truststore.location=" + keys.toUri(),
            bundle + "truststore.password=password",
            "spring.http.client.ssl.bundle=own",
            "spring.http.clients.ssl.bundle=own"
        };
        HttpsServer https = HttpsServer.create();
        try (ConfigurableApplicationContext bundles =
                Apps.with().properties(ssl).run()) {
            https.setHttpsConfigurator(new HttpsConfigurator(
                    bundles.getBean(SslBundles.class).getBundle("own").createSslContext()));
        }
        assertThat(get(start(https, ssl) + "/api/flaky")).isEqualTo("ok");
    }
}
