package dev.seawall.servlet;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.seawall.Guard;
import dev.seawall.jdbc.GuardedDataSource;
import dev.seawall.jdbc.IdempotencyKeys;
import dev.seawall.jdbc.Transactions;
import dev.seawall.lifecycle.Health;
import dev.seawall.testservers.TestDatabase;
import jakarta.servlet.Filter;
import java.io.IOException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

@ParameterizedClass
@ValueSource(strings = {"jetty", "tomcat"})
class IdempotencyFilterTest {
    private final TestDatabase database = TestDatabase.h2();
    private final Guard guard = Guard.builder("db")
            .timeout(ofSeconds(30))
            .enabledWhen(() -> this.databaseIsUp)
            .build();
    private final DataSource source = GuardedDataSource.wrap(database.pool, guard);
    private final HttpClient client =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final AtomicInteger runs = new AtomicInteger();
    private final String container;
    private volatile boolean databaseIsUp = true;
    private Duration retention = Duration.ofDays(1);
    private TestServer server;

    IdempotencyFilterTest(String container) {
        this.container = container;
    }

    private void serve(TestServer.Handler handler) throws Exception {
        IdempotencyKeys keys = IdempotencyKeys.create(source).withRetention(retention);
        keys.createSchema();
        Filter filter = IdempotencyFilter.builder(keys)
                .caller(request -> request.getHeader("User"))
                .maxBodyBytes(1000)
                .claimTime(ofSeconds(1))
                .build();
        TestServer.Handler counted = (request, response) -> {
            runs.incrementAndGet();
            handler.handle(request, response);
        };
        server = container.equals("jetty")
                ? TestServer.jetty(filter, Health.builder().build(), counted)
                : TestServer.tomcat(filter, Health.builder().build(), counted);
    }

    @AfterEach
    void stop() throws Exception {
        server.stop().close();
        database.close();
    }

    private CompletableFuture<HttpResponse<String>> send(String path, String body, String... headers) {
        HttpRequest request = HttpRequest.newBuilder(server.uri(path))
                .headers(headers)
                .POST(HttpRequest.BodyPublishers.ofString(body))
                .build();
        return client.sendAsync(request, HttpResponse.BodyHandlers.ofString());
    }

    private HttpResponse<String> post(String path, String key, String body) {
        return send(path, body, "User", "ann", "Idempotency-Key", key, "Content-Type", "text/plain;charset=utf-8")
                .join();
    }

    @Test
    void aRepeatGetsTheStoredResponseAndOnlyItsOwnCallerAndPayloadDo() throws Exception {
        serve((request, response) -> {
            response.setStatus(201);
            response.setContentType("text/plain;charset=utf-8");
            response.addHeader("Link", "a");
            response.addHeader("Link", "b");
            response.addHeader("Set-Cookie", "secret=1");
            response.getWriter().print(request.getReader().readLine() + runs);
            response.flushBuffer();
        });
        assertThat(post("/pay", "k", "€").body()).isEqualTo("€1");
        HttpResponse<String> repeat = post("/pay", "\"k\"", "€");
        assertThat(repeat.statusCode() + repeat.body()).isEqualTo("201€1");
        assertThat(repeat.headers().map())
                .containsEntry("link", List.of("a", "b"))
                .containsKey("idempotency-replayed")
                .doesNotContainKey("set-cookie");

        assertThat(List.of(post("/pay", "k", "$"), post("/refund", "k", "€"), post("/pay?twice", "k", "€")))
                .extracting(HttpResponse::statusCode)
                .containsOnly(422);
        assertThat(send("/pay", "x", "User", "bob", "Idempotency-Key", "k")
                        .join()
                        .body())
                .isEqualTo("x2");
        assertThat(send("/pay", "x", "User", "bob").join().body()).isEqualTo("x3");
    }

    @Test
    void eightAtOnceRunOnceAndTheClaimOutlastsItsTime() throws Exception {
        var finish = new CountDownLatch(1);
        serve((request, response) -> finish.await());
        var sent = IntStream.range(0, 8)
                .mapToObj(copy -> send("/", "", "User", "ann", "Idempotency-Key", "k"))
                .toList();
        await().until(() -> sent.stream().filter(Future::isDone).count() == 7);
        long firstExpiry = database.number("SELECT expires_at FROM seawall_idempotency");
        await().until(() -> System.currentTimeMillis() > firstExpiry
                && database.number("SELECT expires_at FROM seawall_idempotency") > System.currentTimeMillis() + 600);
        assertThat(post("/", "k", "").statusCode()).isEqualTo(409);
        finish.countDown();
        assertThat(sent.stream().map(response -> response.join().statusCode()))
                .containsOnly(200, 409)
                .containsOnlyOnce(200);
        assertThat(runs).hasValue(1);
    }

    @Test
    void aKeyThatACrashLeftInProgressIsNotRunAgain_untilItsRetentionHasPassed() throws Exception {
        serve((request, response) -> response.getWriter().print(runs));
        post("/", "k", "");
        database.execute("UPDATE seawall_idempotency SET answer = NULL"); // all that a crash leaves
        assertThat(post("/", "k", "").statusCode()).isEqualTo(409);
        database.execute("UPDATE seawall_idempotency SET expires_at = " + (System.currentTimeMillis() - 10));
        assertThat(IdempotencyKeys.create(source).purge()).isZero();
        HttpResponse<String> unknown = post("/", "k", "");
        assertThat(unknown.statusCode()).isEqualTo(500);
        assertThat(unknown.body()).contains("may have been carried out");
        database.execute("UPDATE seawall_idempotency SET expires_at = expires_at - " + retention.toMillis());
        assertThat(List.of(post("/", "k", ""), post("/", "k", "")))
                .extracting(HttpResponse::body)
                .containsOnly("2");
    }

    @Test
    void aResponseThatCouldNotBeStoredIsSentAndStoredLater() throws Exception {
        serve((request, response) -> {
            databaseIsUp = false;
            response.getWriter().print("paid");
        });
        assertThat(post("/", "k", "").body()).isEqualTo("paid");
        assertThat(post("/", "other", "").statusCode()).isEqualTo(503);
        databaseIsUp = true;
        await().until(() -> database.number("SELECT COUNT(answer) FROM seawall_idempotency") == 1);
        assertThat(post("/", "k", "").body()).isEqualTo("paid");
        assertThat(runs).hasValue(1);
    }

    @Test
    void onlyARefusalBeforeAnyEffectFreesTheKey() throws Exception {
        serve((request, response) -> {
            String path = request.getRequestURI();
            if (path.startsWith("/commit")) {
                Transactions.on(source).run(connection -> TestDatabase.addEffect(connection, path));
            }
            switch (path.substring(path.lastIndexOf('/'))) {
                case "/busy" -> response.setStatus(503);
                case "/refused" ->
                    Guard.builder("off")
                            .timeout(ofSeconds(1))
                            .enabledWhen(() -> false)
                            .build()
                            .run(() -> {});
                case "/missing" -> response.sendError(404, "No such kettle");
                case "/moved" -> response.sendRedirect("/receipt");
                case "/async" -> request.startAsync();
                default -> throw new IOException("broken");
            }
        });
        Map<String, Integer> runsOfTwo = Map.of(
                "/busy",
                2,
                "/refused",
                2,
                "/commit/busy",
                1,
                "/commit/refused",
                1,
                "/missing",
                1,
                "/moved",
                1,
                "/async",
                1,
                "/broken",
                1);
        runsOfTwo.forEach((path, expected) -> {
            runs.set(0);
            assertThat(post(path, path, "").statusCode())
                    .as(path)
                    .isGreaterThan(300)
                    .isEqualTo(post(path, path, "").statusCode());
            assertThat(runs).as(path).hasValue(expected);
        });
        assertThat(post("/missing", "/missing", "").body()).contains("No such kettle");
        assertThat(post("/moved", "/moved", "").headers().firstValue("Location"))
                .contains("/receipt");
    }

    @Test
    void formsKeepTheirParametersAndLimitsAreEnforced() throws Exception {
        serve((request, response) ->
                response.getWriter().print("x".repeat(Integer.parseInt(request.getParameter("size")))));
        String[] form = {"User", "ann", "Idempotency-Key", "form", "Content-Type", "application/x-www-form-urlencoded"};
        assertThat(send("/", "size=3", form).join().body()).isEqualTo("xxx");
        assertThat(send("/", "size=4", form).join().statusCode()).isEqualTo(422);
        assertThat(post("/?size=90000", "large", "").body()).hasSize(90_000);
        assertThat(Stream.of(
                                post("/?size=90000", "large", ""),
                                post("/", "k", "x".repeat(1001)),
                                post("/", "k".repeat(256), ""),
                                send("/", "", "User", "ann", "Idempotency-Key", "a", "Idempotency-Key", "b")
                                        .join(),
                                send("/", "", "Idempotency-Key", "k").join(),
                                send(
                                                "/",
                                                "",
                                                "User",
                                                "ann",
                                                "Idempotency-Key",
                                                "k",
                                                "Content-Type",
                                                "multipart/form-data")
                                        .join())
                        .map(HttpResponse::statusCode))
                .containsExactly(410, 413, 400, 400, 403, 415);
        assertThat(runs).hasValue(2);
    }

    @Test
    void aFormOfUnknownLengthHasTheSameLimit() throws Exception {
        serve((request, response) ->
                response.getWriter().print(request.getParameter("note").length()));
        assertThat(postChunkedForm(900).body()).isEqualTo("900");
        assertThat(postChunkedForm(1500).statusCode()).isEqualTo(413);
        assertThat(runs).hasValue(1);
    }

    private HttpResponse<String> postChunkedForm(int length) throws Exception {
        HttpRequest.BodyPublisher form = HttpRequest.BodyPublishers.ofString("note=" + "x".repeat(length));
        return client.send(
                HttpRequest.newBuilder(server.uri("/pay"))
                        .headers("User", "ann", "Idempotency-Key", "k" + length)
                        .header("Content-Type", "application/x-www-form-urlencoded")
                        .POST(HttpRequest.BodyPublishers.fromPublisher(form))
                        .build(),
                HttpResponse.BodyHandlers.ofString());
    }

    @Test
    void expiredKeysGoByThemselves() throws Exception {
        retention = ofSeconds(1);
        serve((request, response) -> {});
        assertThat(post("/pay", "k", "").statusCode()).isEqualTo(200);
        await().atMost(ofSeconds(30)).until(() -> database.number("SELECT COUNT(*) FROM seawall_idempotency") == 0);
    }
}
