package dev.seawall.testhttp;

import static dev.seawall.testhttp.ScriptedServer.status;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.seawall.CircuitOpenException;
import dev.seawall.Guard;
import dev.seawall.PartState;
import dev.seawall.Replicas;
import dev.seawall.internal.Causes;
import dev.seawall.spi.http.HttpGuard;
import dev.seawall.testhttp.ScriptedServer.Reply;
import dev.seawall.testhttp.ScriptedServer.Seen;
import dev.seawall.testhttp.ScriptedServer.Wire;
import java.net.URI;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Replicas, and a breaker for each route. The first attempt is steered by listing the good server as a standby. */
public abstract class ReplicaTests extends GuardContractTests {
    private static final Reply SHED =
            status(503, "no room").with("Seawall-Refused", "shed").with("Retry-After", "2");

    private TestClient clientOf(Replicas replicas, ClientSetup setup) throws Exception {
        return newClient(
                setup,
                HttpGuard.of(Guard.builder("pricing")
                        .timeout(ofMinutes(1))
                        .bulkhead(bulkhead)
                        .replicas(replicas)
                        .build()));
    }

    private TestClient clientOf(Replicas replicas) throws Exception {
        return clientOf(replicas, ClientSetup.on(Wire.HTTP_1));
    }

    private Replicas standingInFor(URI first) {
        return Replicas.of(first.toString()).withStandby(server.uri().toString());
    }

    @Test
    void requestsAreSpreadOverTheReplicasUnchanged_andOtherHostsAreLeftAlone() throws Exception {
        ScriptedServer second = closeLater(new ScriptedServer(Wire.HTTP_1));
        ScriptedServer stranger = closeLater(new ScriptedServer(Wire.HTTP_1));
        URI called = nobodyListening();
        TestClient client = clientOf(
                Replicas.of(server.uri().toString(), second.uri().toString()).forUrl(called.toString()));

        try (LoggedWarnings warnings = new LoggedWarnings()) {
            assertThat(client.send(TestRequest.of("GET", stranger.uri())).text())
                    .isEqualTo("ok");
            eventually(() -> client.send(TestRequest.of("PUT", called.resolve("/a%20b/c?q=1%262")))
                            .text()
                            .equals("ok")
                    && !server.seen.isEmpty()
                    && !second.seen.isEmpty());
            assertThat(warnings.messages).isEmpty();
        }

        assertThat(stranger.seen).hasSize(1);
        for (ScriptedServer replica : List.of(server, second)) {
            assertThat(replica.seen)
                    .extracting(seen -> seen.target() + " " + seen.body() + " "
                            + seen.headers().get("Host"))
                    .containsOnly("/a%20b/c?q=1%262 pay 127.0.0.1:" + replica.port());
        }
    }

    @Test
    void aGetGoesOnFromADeadReplicaWithNoRetry() throws Exception {
        ClientSetup following = new ClientSetup(Wire.HTTP_1, true, null, false);

        assertThat(clientOf(standingInFor(nobodyListening()), following)
                        .send(TestRequest.of("GET", nobodyListening()))
                        .text())
                .isEqualTo("ok");
    }

    @Test
    void aPostGoesOnFromADeadReplica() throws Exception {
        clientOf(standingInFor(nobodyListening()))
                .send(TestRequest.of("POST", nobodyListening()).withStreamedBody("pay"))
                .text();

        assertThat(server.seen).extracting(Seen::body).containsExactly("pay");
    }

    @Test
    void aPostGoesOnWithItsBodyFromAReplicaThatShedsIt() throws Exception {
        ScriptedServer full = closeLater(new ScriptedServer(Wire.HTTP_1));
        full.replies(has(ClientFeature.UNCHECKED_EXCEPTIONS) ? SHED.with("Seawall-Refused-Method", "POST") : SHED);

        assertThat(clientOf(standingInFor(full.uri()))
                        .send(TestRequest.of("POST", nobodyListening()).withStreamedBody("pay"))
                        .text())
                .isEqualTo("ok");

        assertThat(full.seen).hasSize(1);
        assertThat(server.seen).extracting(Seen::body).containsExactly("pay");
    }

    @ParameterizedTest
    @CsvSource({"fails", "drops", "passes a refusal on", "redirects to a refusal", "redirects to an older refusal"})
    void aPostThatAReplicaMayHaveDoneGoesToNoOther(String how) throws Exception {
        ScriptedServer first = closeLater(new ScriptedServer(Wire.HTTP_1));
        Reply redirect = status(303, "").with("Location", "/receipt");
        first.replies(
                switch (how) {
                    case "fails" -> new Reply[] {status(503, "down")};
                    case "drops" ->
                        new Reply[] {
                            (response, done) -> response.getRequest()
                                    .getConnectionMetaData()
                                    .getConnection()
                                    .getEndPoint()
                                    .close()
                        };
                    case "passes a refusal on" -> new Reply[] {SHED.with("Seawall-Refused-Method", "none")};
                    case "redirects to a refusal" -> new Reply[] {redirect, SHED.with("Seawall-Refused-Method", "GET")};
                    default -> new Reply[] {redirect, SHED};
                });
        TestClient client = newClient(
                new ClientSetup(Wire.HTTP_1, true, null, false),
                HttpGuard.of(retrying().replicas(standingInFor(first.uri())).build()));

        try (TestResponse response = client.send(TestRequest.of("POST", nobodyListening()))) {
            assertThat(response.status()).isIn(303, 503);
        } catch (Exception thrown) {
            assertThat(how).as("%s", thrown).matches("drops|redirects.*");
        }

        assertThat(first.seen)
                .filteredOn(
                        seen -> seen.method().equals("POST") && seen.target().equals("/"))
                .hasSize(1);
        assertThat(server.seen).isEmpty();
    }

    @Test
    void aReplicaAtAnIpAddressGetsTheNameAsItsHost_orTheLogSaysHowToAllowThat() throws Exception {
        String name = "localhost:" + nobodyListening().getPort();
        try (LoggedWarnings warnings = new LoggedWarnings()) {
            clientOf(Replicas.of(server.uri().toString()))
                    .send(TestRequest.of("GET", URI.create("http://" + name + "/")))
                    .text();

            if (warnings.messages.isEmpty() || has(ClientFeature.NAME_IN_TLS)) {
                assertThat(lastHeader("Host")).isEqualTo(name);
            } else {
                assertThat(warnings.messages)
                        .singleElement()
                        .asString()
                        .contains("Host header", "allowRestrictedHeaders");
            }
        }
    }

    /** The certificate is for 127.0.0.1 and pricing.localhost, and not for localhost. */
    @Test
    void tlsChecksTheNameThatWasCalled_orTheAddressWhereTheClientCannot() throws Exception {
        ClientSetup setup = switchTo(Wire.HTTP_1_TLS);
        TestClient listed = clientOf(Replicas.of(server.uri().toString()), setup);
        TestRequest wrongName = TestRequest.of("GET", URI.create("https://localhost:" + server.port() + "/"));

        if (has(ClientFeature.NAME_IN_TLS)) {
            assertThat(listed.send(TestRequest.of("GET", URI.create("https://pricing.localhost/")))
                            .text())
                    .isEqualTo("ok");
            assertThat(lastHeader("Host")).isEqualTo("pricing.localhost");
            assertThatThrownBy(() -> listed.send(wrongName)).hasStackTraceContaining("SSL");
        }
        TestClient byDns = clientOf(Replicas.dns(wrongName.uri().toString()), setup);
        for (int call = 0; call < 2; call++) {
            assertThatThrownBy(() -> byDns.send(wrongName)).hasStackTraceContaining("SSL");
        }
    }

    @Test
    void aRequestIsNeverSentWithoutTlsInPlaceOfWithIt_norWithNoReplica() throws Exception {
        TestClient plain = clientOf(Replicas.of(server.uri().toString()));
        assertThatThrownBy(
                        () -> plain.send(TestRequest.of("GET", URI.create("https://127.0.0.1:" + server.port() + "/"))))
                .hasMessageContaining("cannot take a request for https");
        assertThatThrownBy(() -> clientOf(Replicas.from(List::of)).send(get()))
                .hasMessageContaining("has no replica to call");

        assertThat(server.seen).isEmpty();
    }

    @Test
    void aRouteThatOnlyFailsIsShutOutAlone() throws Exception {
        server.replies((response, done) -> status(
                        response.getRequest().getHttpURI().getPath().startsWith("/search") ? 500 : 200, "ok")
                .send(response, done));
        Guard guard = Guard.standard("pricing")
                .timeout(timeout)
                .withoutRetry()
                .timeSource(time)
                .build();
        TestClient client = client(HttpGuard.of(guard));
        TestRequest stock = TestRequest.of("GET", server.uri().resolve("/stock"));
        for (int id = 1000; id < 1050; id++) {
            client.send(TestRequest.of("GET", server.uri().resolve("/search/" + id)))
                    .text();
            client.send(stock).text();
            eventually(() -> guard.bulkhead().orElseThrow().inUse() == 0);
            time.advance(ofMillis(40));
        }

        Throwable refusal = catchThrowable(
                () -> client.send(TestRequest.of("GET", server.uri().resolve("/search/77777"))));

        assertThat(Causes.find(refusal, CircuitOpenException.class))
                .hasMessageContaining("open for 'GET /search/* at 127.0.0.1:");
        assertThat(client.send(stock).text()).isEqualTo("ok");
        assertThat(guard.routesOut()).extracting(PartState::state).containsExactly("open");
    }
}
