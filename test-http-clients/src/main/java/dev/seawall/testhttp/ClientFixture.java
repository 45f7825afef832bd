package dev.seawall.testhttp;

import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import dev.seawall.CallTimeoutException;
import dev.seawall.CircuitBreaker;
import dev.seawall.Guard;
import dev.seawall.internal.Causes;
import dev.seawall.spi.http.HttpGuard;
import dev.seawall.testhttp.ScriptedServer.Wire;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Future;
import org.assertj.core.api.Assertions;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.TestInfo;

/** What the parts of {@link HttpClientSuite} share. The timeout is long, since some adapters set real ones from it. */
public abstract class ClientFixture extends ServerFixture {
    protected final CircuitBreaker breaker =
            CircuitBreaker.builder().minimumCalls(1).build();

    protected ClientFixture() {
        super(ofMinutes(2));
    }

    /** Builds the client under test: behind the guard, or bare if that is null. */
    protected abstract TestClient newClient(ClientSetup setup, HttpGuard guard) throws Exception;

    protected abstract Set<ClientFeature> features();

    /** Returns the exception by which the client reports a timeout. */
    protected Class<? extends IOException> timeoutType() {
        return SocketTimeoutException.class;
    }

    /** A client that asks for data before its reader does waits here until that has come. */
    protected void awaitReadAhead(InputStream body) {}

    /** Returns the tests that this client cannot pass, by the name of their method, each with the reason. */
    protected Map<String, String> exemptions() {
        return Map.of();
    }

    @BeforeEach
    protected final void startServer(TestInfo test) throws Exception {
        String reason = exemptions().get(test.getTestMethod().orElseThrow().getName());
        Assumptions.assumeTrue(reason == null, reason);
        serve(Wire.HTTP_1);
    }

    protected final boolean has(ClientFeature feature) {
        return features().contains(feature);
    }

    protected final TestClient client(Guard.Builder guard) throws Exception {
        return client(HttpGuard.of(guard.build()));
    }

    protected final TestClient client(HttpGuard guard) throws Exception {
        return newClient(ClientSetup.on(Wire.HTTP_1), guard);
    }

    /** Replaces the server, or skips the test if the client cannot talk to it. */
    protected final ClientSetup switchTo(Wire wire) throws Exception {
        Assumptions.assumeTrue(wire != Wire.HTTP_2_TLS || has(ClientFeature.HTTP_2));
        if (wire != Wire.HTTP_1) {
            serve(wire);
        }
        return ClientSetup.on(wire);
    }

    protected final TestRequest get() {
        return TestRequest.of("GET", server.uri());
    }

    protected final TestRequest post() {
        return TestRequest.of("POST", server.uri());
    }

    /** Sends the request and reads its body, on another thread. */
    protected final Future<String> start(TestClient client, TestRequest request) {
        return callers.submit(() -> client.send(request).text());
    }

    protected final String lastHeader(String name) {
        return server.seen.get(server.seen.size() - 1).headers().get(name);
    }

    protected final void assertTimedOut(Future<?> call) {
        Throwable thrown = Assertions.catchThrowable(() -> outcome(call));
        if (has(ClientFeature.UNCHECKED_EXCEPTIONS)) {
            assertThat(Causes.find(thrown, CallTimeoutException.class))
                    .as("in %s", thrown)
                    .isNotNull();
            return;
        }
        assertThat(Causes.find(thrown, timeoutType()))
                .as("in %s", thrown)
                .hasCauseInstanceOf(CallTimeoutException.class);
    }

    /** Returns a loopback address where connections are refused. */
    protected final URI nobodyListening() throws IOException {
        Socket notListening = closeLater(new Socket());
        notListening.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
        return URI.create("http://127.0.0.1:" + notListening.getLocalPort() + "/");
    }
}
