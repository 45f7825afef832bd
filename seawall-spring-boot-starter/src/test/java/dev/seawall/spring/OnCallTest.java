package dev.seawall.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.AppenderBase;
import dev.seawall.Guard;
import dev.seawall.Priority;
import dev.seawall.config.SeawallConfig;
import dev.seawall.shed.LoadShedder;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestClient;

/** What someone on call learns from the log and the endpoint. Each test has a dependency of its own. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class OnCallTest {
    @RestController
    static class Pages {
        @Autowired
        SeawallConfig config;

        @Autowired
        RestClient.Builder rest;

        @GetMapping("/call/{dependency}/{url}")
        public String call(@PathVariable String dependency, @PathVariable int url) {
            return config.guard(dependency)
                    .call(() -> rest.build()
                            .get()
                            .uri("http://127.0.0.1:" + url + "/" + dependency + "?card=41112222")
                            .retrieve()
                            .body(String.class));
        }

        @GetMapping("/hang/{dependency}")
        public void hang(@PathVariable String dependency) throws InterruptedException {
            config.guard(dependency).run(() -> new CountDownLatch(1).await());
        }
    }

    @RestController
    static class PagesWithAHandler {
        @GetMapping("/orders/{id}")
        @Guarded("handled")
        public String order(@PathVariable String id) {
            return "order";
        }

        @ExceptionHandler(Exception.class)
        public ResponseEntity<String> anything() {
            return ResponseEntity.internalServerError().build();
        }
    }

    private final List<String> log = new CopyOnWriteArrayList<>();
    private final AppenderBase<ILoggingEvent> appender = new AppenderBase<>() {
        @Override
        protected void append(ILoggingEvent event) {
            log.add(event.getFormattedMessage());
        }
    };
    private com.sun.net.httpserver.HttpServer backend;
    private ConfigurableApplicationContext app;

    @BeforeAll
    void start() throws IOException {
        backend =
                com.sun.net.httpserver.HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        backend.createContext("/", exchange -> {
            exchange.sendResponseHeaders(503, 0);
            exchange.getResponseBody().write("no card 41112222".getBytes(UTF_8));
            exchange.close();
        });
        backend.start();
        app = Apps.with(Pages.class, PagesWithAHandler.class)
                .web(WebApplicationType.SERVLET)
                .properties(
                        "seawall.defaults.timeout=10s",
                        "seawall.dependencies.slow.timeout=100ms",
                        "seawall.dependencies.handled.enabled=false",
                        "seawall.dependencies.failing.url=http://127.0.0.1:"
                                + backend.getAddress().getPort() + "/failing",
                        "seawall.dependencies.failing.breaker.last-calls=2",
                        "seawall.dependencies.failing.breaker.break-for=1h",
                        "seawall.dependencies.quick.attempt-timeout=5s",
                        "seawall.dependencies.stray.retry=none",
                        "seawall.shedder.fixed-limit=2",
                        "seawall.shedder.max-queued=0",
                        "management.endpoints.web.exposure.include=seawall",
                        "management.endpoint.seawall.access=unrestricted")
                .run();
        appender.start();
        logger().addAppender(appender);
    }

    private static ch.qos.logback.classic.Logger logger() {
        return (ch.qos.logback.classic.Logger) LoggerFactory.getLogger("dev.seawall");
    }

    @AfterAll
    void stop() {
        logger().detachAppender(appender);
        app.close();
        backend.stop(0);
    }

    private HttpResponse<String> get(String path) throws Exception {
        return Apps.send(app, path, null);
    }

    private HttpResponse<String> act(String dependency, String json) throws Exception {
        return Apps.send(app, "/actuator/seawall/" + dependency, json.replace('\'', '"'));
    }

    private String lineWith(String start) {
        return await().until(
                        () -> log.stream()
                                .filter(line -> line.startsWith(start))
                                .findFirst(),
                        Optional::isPresent)
                .orElseThrow();
    }

    @Test
    void aTimeoutThatEscapesAControllerIsLoggedWithItsRouteAndLine() throws Exception {
        assertThat(get("/hang/slow").statusCode()).isEqualTo(504);

        assertThat(lineWith("A call to 'slow' timed out"))
                .contains(
                        "passed its timeout of 100 ms",
                        "on 'GET /hang/{dependency}'",
                        "OnCallTest$Pages.hang(OnCallTest.java:");
    }

    @Test
    void soIsARefusalThatAnExceptionHandlerSwallows() throws Exception {
        assertThat(get("/orders/ada").statusCode()).isEqualTo(500);

        assertThat(lineWith("A call to 'handled' was refused"))
                .contains("kill switch", "on 'GET /orders/{id}'")
                .doesNotContain("ada");
    }

    @Test
    void anOpenBreakerHasItsCountsAndItsCauseAndCanBeForcedClosed() throws Exception {
        String page = "/call/failing/" + backend.getAddress().getPort();
        assertThat(List.of(
                        get(page).statusCode(),
                        get(page).statusCode(),
                        get(page).statusCode()))
                .containsExactly(500, 500, 503);

        assertThat(lineWith("The breaker of 'failing' is open"))
                .contains("2 of the last 2 attempts failed", "status 503");
        assertThat(lineWith("A call to 'failing' failed")).contains("status 503", "not tried again after 3 attempts");
        assertThat(get("/actuator/seawall/failing").body())
                .contains("recentFailures", "status 503", "circuit breaker is open")
                .doesNotContain("41112222");
        assertThat(log).noneMatch(line -> line.contains("41112222"));

        act("failing", "{'action': 'disable'}");
        assertThat(lineWith("Through the actuator: disable")).contains("Every call is now refused", "force-closed");
        act("failing", "{'action': 'enable'}");
        act("failing", "{'action': 'force-closed'}");
        assertThat(List.of(
                        get(page).statusCode(),
                        get(page).statusCode(),
                        get(page).statusCode()))
                .containsOnly(500);
    }

    @Test
    void shedRequestsAreLoggedAndShown() throws Exception {
        LoadShedder shedder = app.getBean(LoadShedder.class);
        await().until(() -> shedder.running() == 0);
        CompletableFuture<Void> busy = new CompletableFuture<>();
        shedder.callAsync(Priority.NORMAL, () -> busy);
        shedder.callAsync(Priority.NORMAL, () -> busy);
        assertThat(get("/orders/1").statusCode()).isEqualTo(503);
        busy.complete(null);

        assertThat(lineWith("Load shedder 'server' started")).contains("limit");
        assertThat(get("/actuator/seawall").body()).contains("\"normal\":1", "\"lastReason\":");
    }

    @Test
    void theObservedLatencyIsCheckedAgainstATimeoutThatAnOperatorCanChange() throws Exception {
        Guard quick = app.getBean(SeawallConfig.class).guard("quick");
        for (int i = 0; i < 200; i++) {
            quick.run(() -> {});
        }
        assertThat(get("/actuator/seawall").body())
                .contains("\"answers\":200", "\"p99Ms\":", "[timeout-vs-p99] quick: an attempt gets 5 s");

        assertThat(act("quick", "{'action': 'timeout', 'timeout': '7s'}").body())
                .contains("\"timeoutMs\":7000", "an operator");
        assertThat(Stream.of(
                        "{'action': 'timeout', 'timeout': '1s'}",
                        "{'action': 'timeout', 'timeout': 'soon'}",
                        "{'action': 'timeout'}"))
                .allSatisfy(refused ->
                        assertThat(act("quick", refused).statusCode()).isEqualTo(400));
        assertThat(quick.timeout()).isEqualTo(ofSeconds(7));
        act("quick", "{'action': 'timeout', 'timeout': 'declared'}");
        assertThat(quick.timeout()).isEqualTo(ofSeconds(10));
    }

    @Test
    void whatIsNotGuardedIsListed() throws Exception {
        get("/call/stray/" + backend.getAddress().getPort());

        assertThat(get("/actuator/seawall").body())
                .contains("\"dataSources\":[\"dataSource\"]", "\"calls\":[\"A call to http://127.0.0.1:");
    }
}
