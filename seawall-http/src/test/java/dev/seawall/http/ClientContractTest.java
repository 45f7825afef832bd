package dev.seawall.http;

import static dev.seawall.testhttp.ScriptedServer.silence;
import static dev.seawall.testhttp.ScriptedServer.status;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.seawall.CircuitBreaker;
import dev.seawall.CircuitOpenException;
import dev.seawall.Guard;
import dev.seawall.Outcome;
import dev.seawall.Work;
import java.io.IOException;
import java.net.http.HttpClient;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.CsvSource;

/** Headers, the breaker's verdicts, and being an HttpClient. */
@ParameterizedClass
@CsvSource({"HTTP_1, false", "HTTP_1, true"})
@Tag("again")
class ClientContractTest extends HttpFixture {
    private final CircuitBreaker breaker =
            CircuitBreaker.builder().minimumCalls(4).build();

    private String lastHeader(String name) {
        return server.seen.get(server.seen.size() - 1).headers().get(name);
    }

    @Test
    void aClientsOwnLongerTimeoutWinsOverTheSharedDefault() throws Exception {
        Guard shared = once().timeout(ofSeconds(10)).build();
        server.replies(silence());
        Future<?> call =
                start(client(shared.toBuilder().timeout(ofMinutes(2))), server.request(), BodyHandlers.ofString());
        eventually(() -> server.seen.size() == 1);
        assertThat(lastHeader("Seawall-Timeout-Ms")).isEqualTo("119950");
        time.advance(ofMinutes(2));
        assertThatThrownBy(() -> outcome(call)).hasMessage("'pricing' passed its timeout of 120 s");
    }

    @Test
    void aThousandBadRequestsOpenNothing() throws Exception {
        server.replies(status(400, "no"));
        HttpClient client = client(retrying().breaker(breaker));
        for (int i = 0; i < 1000; i++) {
            get(client);
        }
        assertThat(server.seen).hasSize(1000);
        assertThat(breaker.state()).isEqualTo(CircuitBreaker.State.CLOSED);
    }

    @Test
    void aRefusalIsAnIoExceptionAndSendsNothing() {
        HttpClient client = client(once().breaker(breaker));
        breaker.forceOpen();
        assertThatThrownBy(() -> get(client))
                .isExactlyInstanceOf(IOException.class)
                .hasCauseInstanceOf(CircuitOpenException.class);
        assertThat(server.seen).isEmpty();
    }

    @Test
    void aSendInsideItsOwnGuardIsCountedOnceWithTheResponsesVerdict() throws Exception {
        GuardedHttpClient client = client(once().breaker(breaker));
        Work<String, IOException> price = () -> {
            HttpResponse<String> response = client.send(server.request().build(), BodyHandlers.ofString());
            throw new IllegalStateException(response.body());
        };
        server.replies(status(404, "no such product"));
        assertThatThrownBy(() -> client.guard().call(price, failure -> "no price"))
                .hasMessage("no such product");
        server.replies(status(500, "down"));
        for (int i = 0; i < 4; i++) {
            assertThat(breaker.state()).isEqualTo(CircuitBreaker.State.CLOSED);
            assertThat(client.guard().call(price, failure -> "no price")).isEqualTo("no price");
        }
        assertThat(breaker.state()).isEqualTo(CircuitBreaker.State.OPEN);
        assertThat(client.guard().stats().calls()).isEqualTo(5);
    }

    @Test
    void givingUpFollowsTheJdksContract() throws Exception {
        server.replies(silence());
        GuardedHttpClient client = client(once());
        if (async) {
            client.sendAsync(server.request().build(), BodyHandlers.ofString())
                    .thenApply(HttpResponse::body)
                    .cancel(true);
        } else {
            Thread.currentThread().interrupt();
            assertThatThrownBy(() -> get(client)).isInstanceOf(InterruptedException.class);
            assertThat(Thread.interrupted()).isFalse();
        }
        assertThat(client.guard().stats().calls(Outcome.CANCELLED)).isEqualTo(1);
    }

    @Test
    void theStandardClientWorksAndForwardsItsLifecycle() throws Exception {
        GuardedHttpClient client = GuardedHttpClient.standard("pricing", ofMinutes(1));
        server.replies(status(503, "busy"), status(200, "ok"));
        assertThat(get(client).body()).isEqualTo("ok");
        assertThat(client.newWebSocketBuilder()).isNotNull();
        client.close();
        assertThat(client.awaitTermination(ofSeconds(10))).isTrue();
        assertThat(client.isTerminated()).isEqualTo(Runtime.version().feature() >= 21);
    }
}
