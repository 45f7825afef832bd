package dev.seawall.testadmission;

import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/**
 * Adds what only an HTTP server has. A route is a path, and the action is in the header {@code action}. The header
 * {@code batch} also sets a deadline of 10 minutes, and {@code kind} names the route. The handler first sets {@link #HANDLERS_HEADERS}.
 */
public abstract class HttpAdmissionSuite extends AdmissionSuite {
    public static final Map<String, String> HANDLERS_HEADERS =
            Map.of("Access-Control-Allow-Origin", "*", "Content-Language", "de", "ETag", "\"1\"", "Location", "/old");

    private static final HttpClient CLIENT =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    /** Returns the server's port on the loopback address. */
    protected abstract int port();

    @Override
    protected final CompletableFuture<Reply> send(String route, String action, String... headers) {
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port() + "/" + route))
                .header("action", action)
                .timeout(ofMinutes(1));
        return CLIENT.sendAsync(
                        (headers.length == 0 ? request : request.headers(headers)).build(), BodyHandlers.ofString())
                .thenApply(response -> new Reply(
                        response.statusCode(),
                        response.body(),
                        name -> String.join(",", response.headers().allValues(name))));
    }

    @Override
    protected final Duration retryAfter(Reply shed) {
        return ofSeconds(Long.parseLong(shed.header("Retry-After")));
    }

    @Test
    protected void aFunctionCanOnlyShortenTheDeadline() {
        assertThat(contextOf("page", "batch", "yes")).isEqualTo("LOW 10 min");
        assertThat(contextOf("pay", "batch", "yes")).isEqualTo("LOW 5 min");
    }

    @Test
    protected void aRouteIsNamedByAFunctionOrItsPatternOrItsPathWithoutIds() {
        assertThat(get("pay", "route", "kind", "refund").body()).isEqualTo("refund");
        assertThat(get("pay", "route").body()).isEqualTo("/pay");
        assertThat(get("orders/1234", "route").body()).isEqualTo("GET /orders/*");
    }

    @Test
    protected void anotherSpellingOfAPathIsTheSameRoute() {
        assertThat(contextOf("%70ay;a=b/")).isEqualTo("HIGH 5 min");
    }

    @Test
    protected void theShortestTimeoutHeaderCountsIfItMakesSense() {
        assertThat(contextOf("page", "inside", "yes", "grpc-timeout", "3M", "Seawall-Timeout-Ms", "600000"))
                .isEqualTo("NORMAL 3 min");
        assertThat(contextOf("page", "inside", "yes", "x-envoy-expected-rq-timeout-ms", "120000"))
                .isEqualTo("NORMAL 2 min");
        assertThat(contextOf("page", "inside", "yes", "x-envoy-expected-rq-timeout-ms", "0"))
                .isEqualTo("NORMAL 30 min");
        for (String bad : List.of("", "-1", "1.5", "1e3", "soon", "9".repeat(30), "99999999999", "99999999H", "5 S")) {
            assertThat(contextOf(
                            "page",
                            "inside",
                            "yes",
                            "Seawall-Timeout-Ms",
                            bad,
                            "grpc-timeout",
                            bad,
                            "Seawall-Priority",
                            bad))
                    .as(bad)
                    .isEqualTo("NORMAL 30 min");
        }
    }

    @Test
    protected void aRequestWithNoTimeLeftIsNotStarted() {
        Reply reply = get("page", "bug", "inside", "yes", "Seawall-Timeout-Ms", "0");

        assertThat(reply.status()).isEqualTo(504);
        assertThat(reply.header("Seawall-Refused")).isEqualTo("deadline");
    }

    @Test
    protected void aRefusalIsAProblemWithoutTheHeadersOfTheBodyThatItReplaces() {
        Reply reply = get("page", "refused");

        assertThat(reply.header("Content-Type")).startsWith("application/problem+json");
        assertThat(reply.body()).startsWith("{\"type\":\"about:blank\",").contains("\"status\":503,");
        assertThat(reply.header("Retry-After")).matches("[123]");
        assertThat(reply.header("Access-Control-Allow-Origin")).isEqualTo("*");
        assertThat(List.of("Content-Language", "ETag", "Location"))
                .allSatisfy(name -> assertThat(reply.header(name)).as(name).isEmpty());
    }

    @Test
    protected void onlyARequestThatNoHandlerHasSeenIsNamedAsShed() {
        assertThat(get("page", "missing", "pass-on", "yes").header("Seawall-Refused-Method"))
                .isEqualTo("none");

        eventually(() -> shedder().running() == 0);
        CompletableFuture<Reply> holder = send("page", "hold");
        eventually(() -> shedder().running() == 1);
        assertThat(send("page", "context").join().header("Seawall-Refused-Method"))
                .isEqualTo("GET");
        held.complete("done");
        assertThat(holder.join().status()).isEqualTo(200);
    }
}
