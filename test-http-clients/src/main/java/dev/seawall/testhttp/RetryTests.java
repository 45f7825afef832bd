package dev.seawall.testhttp;

import static dev.seawall.testhttp.ScriptedServer.silence;
import static dev.seawall.testhttp.ScriptedServer.status;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.seawall.Guard;
import dev.seawall.Hedge;
import dev.seawall.Retry;
import dev.seawall.internal.Causes;
import dev.seawall.spi.http.HttpGuard;
import dev.seawall.spi.http.RecordedUpload;
import dev.seawall.testhttp.ScriptedServer.Seen;
import dev.seawall.testhttp.ScriptedServer.Wire;
import java.io.IOException;
import java.net.ConnectException;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What is sent again and what never is, by the guard or by the client itself. */
public abstract class RetryTests extends ClientFixture {
    @ParameterizedTest
    @ValueSource(ints = {500, 503, 408, 429, 400, 404, 302})
    void failuresAreRetriedAndTheLastResponseIsReturned(int status) throws Exception {
        server.replies(status(status, "first"), status(status, "second"), status(status, "third"));
        TestResponse response = client(retrying()).send(get());
        assertThat(response.status()).isEqualTo(status);
        assertThat(response.text()).isEqualTo(status > 404 ? "third" : "first");
        assertThat(server.seen).hasSize(status > 404 ? 3 : 1);
    }

    @Test
    void onlyWhatIsSafeIsRetried() throws Exception {
        HttpGuard guard = HttpGuard.of(retrying().idempotent(true).build());
        assertThat(retriedMethods(client(guard))).containsExactly("GET", "HEAD", "OPTIONS", "PUT", "DELETE");
        assertThat(retriedMethods(client(guard.withRetryForSafeMethodsOnly())))
                .containsExactly("GET", "HEAD", "OPTIONS");
    }

    private List<String> retriedMethods(TestClient client) throws Exception {
        List<String> retried = new ArrayList<>();
        for (String method : List.of("GET", "HEAD", "OPTIONS", "PUT", "DELETE", "POST")) {
            server.replies(status(503, "busy"));
            client.send(TestRequest.of(method, server.uri()).withHeader("Content-Type", "text/plain"))
                    .text();
            if (server.seen.size() > 1) {
                retried.add(method);
            }
        }
        return retried;
    }

    @ParameterizedTest
    @ValueSource(ints = {408, 429, 503})
    void theClientAddsNoAttemptsOfItsOwnAfterAResponseThatInvitesThem(int status) throws Exception {
        TestClient client = client(retrying());
        for (TestRequest request : List.of(get(), post(), post().withBody(null))) {
            server.replies(status(status, "again").with("Retry-After", "0"));
            try (TestResponse response = client.send(request)) {
                assertThat(response.headers().entrySet())
                        .filteredOn(header -> header.getKey().equalsIgnoreCase("Retry-After"))
                        .singleElement()
                        .satisfies(header -> assertThat(List.<String>copyOf(header.getValue()))
                                .containsExactly("0"));
            }
            assertThat(server.seen).hasSize(request.method().equals("GET") ? 3 : 1);
        }
    }

    @ParameterizedTest
    @CsvSource({"pay, 0", "pay, 1", ", 0", ", 1"})
    void aPostWhoseConnectionIsDroppedAfterItArrivedIsNotSentAgain(String body, int answeredBefore) throws Exception {
        RawServer dropping = closeLater(new RawServer(false, (raw, socket) -> {
            while (raw.requests.get() < answeredBefore) {
                raw.answer(socket);
            }
            raw.readRequest(socket);
        }));
        TestClient client = client(retrying());
        TestRequest payment = TestRequest.of("POST", dropping.uri("http")).withBody(body);
        for (int i = 0; i < answeredBefore; i++) {
            client.send(payment).text();
        }
        assertThatThrownBy(() -> client.send(payment))
                .satisfies(thrown ->
                        assertThat(Causes.find(thrown, IOException.class)).isNotNull());
        assertThat(dropping.requests).hasValue(answeredBefore + 1);
    }

    @Test
    void aGetWhoseConnectionsAreDroppedIsSentAsOftenAsTheGuardSays() throws Exception {
        RawServer dropping = closeLater(new RawServer(false, RawServer::readRequest));
        TestClient client = client(retrying());
        assertThatThrownBy(() -> client.send(TestRequest.of("GET", dropping.uri("http"))))
                .isInstanceOf(Exception.class);
        assertThat(dropping.requests).hasValue(has(ClientFeature.RESENDS_DROPPED_GET) ? 6 : 3);
    }

    @ParameterizedTest
    @CsvSource({"GET,", "POST, pay", "POST,"})
    void aStalePooledConnectionIsNoFailure(String method, String body) throws Exception {
        assumeTrue(method.equals("GET") || has(ClientFeature.SURVIVES_STALE_POST));
        RawServer closing = closeLater(new RawServer(false, RawServer::answer));
        TestClient client = client(once().breaker(breaker));
        for (int sent = 1; sent <= 3; sent++) {
            assertThat(client.send(TestRequest.of(method, closing.uri("http")).withBody(body))
                            .text())
                    .isEqualTo("ok");
            eventually(() -> closing.ended.get() == closing.accepted.get());
            Thread.sleep(25); // a connection that was in use a moment ago is trusted
            assertThat(closing.requests).hasValue(sent);
        }
    }

    @Test
    void aKeyMakesAPostSafeAndAnAddedOneStaysTheSameWithinOneRequest() throws Exception {
        server.replies(status(503, "busy"));
        HttpGuard guard = HttpGuard.of(retrying().build());
        client(guard).send(post().withHeader("Idempotency-Key", "mine")).text();
        TestClient adding = client(guard.withIdempotencyKeys());
        adding.send(post()).text();
        adding.send(post()).text();
        Map<String, Long> sends = server.seen.stream()
                .collect(Collectors.groupingBy(seen -> seen.headers().get("Idempotency-Key"), Collectors.counting()));
        assertThat(sends).hasSize(3).containsKey("mine");
        assertThat(sends.values()).containsOnly(3L);
        assertThat(server.seen).extracting(Seen::body).containsOnly("pay");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aPostWithoutAKeyThatTimesOutReachesTheServerOnce(boolean hedging) throws Exception {
        server.replies(silence());
        Guard.Builder builder = once().attemptTimeout(ofMinutes(1));
        Guard guard = (hedging ? builder.hedge(Hedge.after(ofMillis(10))) : builder.retry(Retry.attempts(3))).build();
        Future<?> call = start(client(HttpGuard.of(guard)), post());
        eventually(() -> server.seen.size() == 1);
        time.advance(ofMinutes(1));
        assertTimedOut(call);
        assertThat(guard.stats().retries() + guard.stats().hedges()).isZero();
        assertThat(server.seen).hasSize(1);
    }

    @ParameterizedTest
    @EnumSource(Wire.class)
    void aGetWhoseAttemptTimesOutIsSentAgain(Wire wire) throws Exception {
        ClientSetup setup = switchTo(wire);
        server.replies(silence(), status(200, "second"));
        Guard guard = retrying()
                .withoutTimeout()
                .attemptTimeout(ofMinutes(1))
                .timeSource(time)
                .build();
        Future<String> call = start(newClient(setup, HttpGuard.of(guard)), get());
        eventually(() -> server.seen.size() == 1);
        time.advance(ofMinutes(1));
        eventually(call::isDone);
        assertThat(outcome(call)).isEqualTo("second");
    }

    @Test
    void aPostIsRetriedIfNoConnectionWasMadeUnlessThatFollowedARedirect() throws Exception {
        URI closed = nobodyListening();
        HttpGuard guard = HttpGuard.of(retrying().build());
        TestClient client = client(guard);
        assertThatThrownBy(() -> client.send(TestRequest.of("POST", closed)))
                .satisfies(thrown ->
                        assertThat(Causes.find(thrown, ConnectException.class)).isNotNull());
        assertThat(guard.guard().stats().retries()).isEqualTo(2);

        server.replies(status(303, "paid").with("Location", closed.toString()));
        TestClient following = newClient(new ClientSetup(Wire.HTTP_1, true, null, false), guard);
        assertThatThrownBy(() -> following.send(post().withBody(null)))
                .satisfies(thrown ->
                        assertThat(Causes.find(thrown, ConnectException.class)).isNotNull());
        assertThat(server.seen).hasSize(1);
    }

    @ParameterizedTest
    @CsvSource({"false, false", "false, true", "true, false", "true, true"})
    void aPostStopsTheGuardsAroundItFromRetrying(boolean sameGuard, boolean addsKey) throws Exception {
        Guard outer = retrying().idempotent(true).build();
        HttpGuard guard = HttpGuard.of(sameGuard ? outer : retrying().build());
        TestClient client = client(addsKey ? guard.withIdempotencyKeys() : guard);
        assertThatThrownBy(() -> outer.run(() -> {
                    client.send(post()).text();
                    throw new IOException("after the payment");
                }))
                .hasMessage("after the payment");
        assertThat(server.seen).hasSize(1);
    }

    @Test
    void aRetrySendsTheSameBytesOrIsNotMade() throws Exception {
        assumeTrue(has(ClientFeature.STREAMED_UPLOADS));
        server.replies(status(503, "busy"));
        TestClient client = client(retrying());
        TestRequest put = TestRequest.of("PUT", server.uri());
        client.send(put.withStreamedBody("once")).text();
        assertThat(server.seen).extracting(Seen::body).containsExactly("once", "once", "once");

        String large = "x".repeat(RecordedUpload.MAX_BYTES + 1);
        for (TestRequest request : List.of(put.withBody(large), put.withStreamedBody(large))) {
            server.replies(status(503, "busy"));
            client.send(request).text();
            assertThat(server.seen).extracting(seen -> seen.body().length()).containsExactly(large.length());
        }
    }

    @ParameterizedTest
    @CsvSource({"soon, 3", "120, 1", "999999999999999999999999999999, 1"})
    void aRetryAfterPastTheDeadlineEndsTheCallAtOnce(String value, int requests) throws Exception {
        server.replies(status(503, "busy").with("Retry-After", value));
        assertThat(client(retrying()).send(get()).text()).isEqualTo("busy");
        assertThat(server.seen).hasSize(requests);
    }

    @Test
    void aServerThatHasRetriedAlreadyIsNotAskedAgainByAnyGuard() throws Exception {
        server.replies(status(502, "gave up").with("Seawall-Retry", "no"));
        TestClient client = client(retrying());
        assertThatThrownBy(() -> retrying().idempotent(true).build().run(() -> {
                    throw new IOException(client.send(get()).text());
                }))
                .hasMessage("gave up");
        assertThat(server.seen).hasSize(1);
    }

    @Test
    void aConflictThatNoRepeatHasCausedIsAnAnswer() throws Exception {
        TestClient client = client(HttpGuard.of(retrying().build()).withIdempotencyKeys());

        server.replies(status(409, "in use").with("Retry-After", "1").with("Idempotency-In-Progress", "true"));
        assertThat(client.send(post()).text()).isEqualTo("in use");
        assertThat(server.seen).hasSize(1);

        server.replies(status(503, "busy"), status(409, "sold out"));
        assertThat(client.send(post()).text()).isEqualTo("sold out");
        assertThat(server.seen).hasSize(2);
        assertThat(lastHeader("Idempotency-Key")).as("the key is sent bare").matches("[0-9a-f-]{36}");
    }

    @Test
    void aRequestThatTheServerIsStillWorkingOnEndsAsATimeoutAndNotAsAConflict() throws Exception {
        server.replies(status(503, "busy"), (response, done) -> {
            time.advance(timeout.minusMillis(1));
            status(409, "in use").with("Idempotency-In-Progress", "true").send(response, done);
        });
        Guard guard = retrying().timeout(timeout).timeSource(time).build();
        Future<?> call = start(client(HttpGuard.of(guard).withIdempotencyKeys()), post());
        eventually(call::isDone);
        assertTimedOut(call);
        assertThatThrownBy(() -> outcome(call)).hasMessageContaining("still working");
    }
}
