package dev.seawall.testhttp;

import static dev.seawall.testhttp.ScriptedServer.stall;
import static dev.seawall.testhttp.ScriptedServer.status;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import dev.seawall.CircuitBreaker;
import dev.seawall.Guard;
import dev.seawall.spi.http.HttpGuard;
import dev.seawall.testhttp.ScriptedServer.Reply;
import dev.seawall.testhttp.ScriptedServer.Seen;
import dev.seawall.testhttp.ScriptedServer.Wire;
import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.zip.GZIPOutputStream;
import org.eclipse.jetty.http.HttpField;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The tests that every guarded HTTP client must pass. Its superclasses have the guard's rules. The tests here run one
 * scenario with the bare client and with the guarded one, and compare what the server saw and what the caller got.
 */
public abstract class HttpClientSuite extends ReplicaTests {
    private record Result(int status, Map<String, List<String>> headers, String body) {}

    private record Run(List<Result> results, List<String> wire) {}

    /** Returns the guarded client's results, once they are known to be the bare one's. */
    private List<Result> compare(ClientSetup setup, List<Reply> replies, TestRequest... requests) throws Exception {
        Run bare = run(newClient(setup, null), replies, requests);
        Guard guard = Guard.standard("pricing")
                .timeout(ofMinutes(1))
                .bulkhead(bulkhead)
                .build();
        Run guarded = run(newClient(setup, HttpGuard.of(guard)), replies, requests);
        assertThat(guarded.wire()).isEqualTo(bare.wire());
        assertThat(guarded.results()).isEqualTo(bare.results());
        eventually(() -> guard.stats().calls() == requests.length);
        return guarded.results();
    }

    private Run run(TestClient client, List<Reply> replies, TestRequest... requests) throws Exception {
        server.replies(replies.toArray(Reply[]::new));
        List<Result> results = new ArrayList<>();
        for (TestRequest request : requests) {
            TestResponse response = client.send(request);
            Map<String, List<String>> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
            response.headers().forEach((name, values) -> headers.put(name, List.copyOf(values)));
            headers.remove("Date");
            results.add(new Result(response.status(), headers, response.text()));
        }
        return new Run(results, server.seen.stream().map(this::describe).toList());
    }

    private String describe(Seen seen) {
        List<String> headers = seen.headers().stream()
                .map(HttpField::toString)
                .filter(header -> !header.toLowerCase(Locale.ROOT).startsWith("seawall-timeout-ms:"))
                // An unsafe request with no body may have to say so, to keep the client from sending it twice.
                .filter(header -> !(seen.method().equals("POST") && header.matches("Content-Length: 0|Content-Type: ")))
                .sorted()
                .toList();
        return String.join(" ", seen.method(), seen.target(), seen.protocol(), headers.toString(), seen.body());
    }

    @ParameterizedTest
    @EnumSource(Wire.class)
    void plainRequestsAreTheSame(Wire wire) throws Exception {
        List<Result> results = compare(
                switchTo(wire),
                List.of(status(200, "ok").with("X-Price", "3"), status(404, "none"), status(201, "made")),
                TestRequest.of("GET", server.uri().resolve("/a%20b/c?q=1%262&r"))
                        .withHeader("X-Tenant", "7"),
                post().withHeader("Content-Type", "application/json"),
                TestRequest.of("PUT", server.uri()),
                TestRequest.of("HEAD", server.uri()),
                TestRequest.of("DELETE", server.uri()),
                post().withBody(null));
        assertThat(results).extracting(Result::body).containsExactly("ok", "none", "made", "", "none", "made");
        assertThat(server.seen)
                .extracting(Seen::protocol)
                .containsOnly(wire == Wire.HTTP_2_TLS ? "HTTP/2.0" : "HTTP/1.1");
    }

    @ParameterizedTest
    @CsvSource({"GET, 302", "PUT, 307", "POST, 302", "POST, 303", "POST, 307"})
    void redirectsAreTheSame(String method, int status) throws Exception {
        List<Reply> replies = List.of(status(status, "moved").with("Location", "/there"), status(200, "here"));
        TestRequest request =
                TestRequest.of(method, server.uri()).withBody(null).withHeader("X-Tenant", "7");
        assertThat(compare(new ClientSetup(Wire.HTTP_1, true, null, false), replies, request))
                .extracting(Result::body)
                .containsExactly("here");
        assertThat(compare(ClientSetup.on(Wire.HTTP_1), replies, request))
                .extracting(Result::body)
                .containsExactly("moved");
    }

    @ParameterizedTest
    @ValueSource(strings = {"redirect loop", "bad redirect", "wrong password", "authenticator throws", "status 999"})
    void whatNoRepeatCanMendIsTriedOnceAndIsAnAnswer(String fault) throws Exception {
        AtomicInteger asked = new AtomicInteger();
        Supplier<String> password = () -> {
            asked.incrementAndGet();
            if (fault.equals("authenticator throws")) {
                throw new IllegalStateException("The vault is locked");
            }
            return "wrong";
        };
        Reply reply = switch (fault) {
            case "redirect loop" -> status(302, "").with("Location", "/");
            case "bad redirect" -> status(302, "").with("Location", "http://[no/");
            case "status 999" -> status(999, "denied");
            default -> status(401, "").with("WWW-Authenticate", "Basic realm=\"shop\"");
        };
        ClientSetup setup = new ClientSetup(Wire.HTTP_1, true, null, false, password);
        Guard guard = retrying().breaker(breaker).build();

        List<String> stories = new ArrayList<>();
        for (HttpGuard each : new HttpGuard[] {null, HttpGuard.of(guard)}) {
            server.replies(reply);
            asked.set(0);
            String ending;
            try (TestResponse response = newClient(setup, each).send(get())) {
                ending = "status " + response.status();
            } catch (Exception thrown) {
                ending = thrown.getClass().getName();
            }
            stories.add(ending + " after " + server.seen.size() + " requests and " + asked + " passwords");
        }

        assertThat(guard.stats().retries()).as(stories.toString()).isZero();
        assertThat(breaker.state()).isEqualTo(CircuitBreaker.State.CLOSED);
        assertThat(stories.get(1)).isEqualTo(stories.get(0));
    }

    @Test
    void gzipIsTheSame() throws Exception {
        ByteArrayOutputStream zipped = new ByteArrayOutputStream();
        try (OutputStream out = new GZIPOutputStream(zipped)) {
            out.write("price ".repeat(1000).getBytes(UTF_8));
        }
        Reply gzip = (response, done) -> response.write(true, ByteBuffer.wrap(zipped.toByteArray()), done);
        Reply gzippedError = (response, done) -> {
            response.setStatus(500);
            gzip.send(response, done);
        };
        List<Result> results = compare(
                ClientSetup.on(Wire.HTTP_1),
                List.of(gzip.with("Content-Encoding", "gzip"), gzippedError.with("Content-Encoding", "gzip")),
                get(),
                post());
        assertThat(results).extracting(Result::body).isSubsetOf("price ".repeat(1000), zipped.toString(UTF_8));
    }

    @Test
    void cookiesAreTheSame() throws Exception {
        compare(ClientSetup.on(Wire.HTTP_1), List.of(status(200, "ok").with("Set-Cookie", "session=7")), get(), post());
        assertThat(lastHeader("Cookie")).isEqualTo(has(ClientFeature.COOKIES) ? "session=7" : null);
    }

    @Test
    void aProxyIsUsedTheSame() throws Exception {
        URI behindProxy = nobodyListening();
        InetSocketAddress proxy = new InetSocketAddress(InetAddress.getLoopbackAddress(), server.port());
        compare(
                new ClientSetup(Wire.HTTP_1, false, proxy, false),
                List.of(status(200, "ok")),
                TestRequest.of("GET", behindProxy),
                TestRequest.of("POST", behindProxy));
        assertThat(lastHeader("Host")).isEqualTo(behindProxy.getAuthority());
    }

    @Test
    void largeAndStreamedBodiesAreTheSame() throws Exception {
        String large = IntStream.range(0, 50_000).mapToObj(Integer::toString).collect(Collectors.joining());
        List<Result> results = compare(
                ClientSetup.on(Wire.HTTP_1),
                List.of(stall(200, CompletableFuture.completedFuture(large)), status(200, large)),
                post().withStreamedBody(large),
                TestRequest.of("PUT", server.uri()).withStreamedBody(large));
        assertThat(results).extracting(Result::body).containsExactly("start" + large, large);
        assertThat(server.seen).extracting(Seen::body).containsOnly(large);
    }

    @Test
    void connectionsAreUsedAgain() throws Exception {
        TestClient client = client(retrying());
        for (int i = 0; i < 20; i++) {
            client.send(i % 2 == 0 ? get() : post()).text();
        }
        assertThat(server.seen.stream().map(Seen::clientPort).distinct()).hasSizeLessThan(10);
    }
}
