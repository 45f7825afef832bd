package dev.seawall.testhttp;

import static dev.seawall.testhttp.ScriptedServer.stall;
import static dev.seawall.testhttp.ScriptedServer.status;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.seawall.CallContext;
import dev.seawall.CallTimeoutException;
import dev.seawall.CircuitBreaker;
import dev.seawall.Guard;
import dev.seawall.Outcome;
import dev.seawall.Registration;
import dev.seawall.internal.Causes;
import dev.seawall.spi.StreamAttempt;
import dev.seawall.spi.http.HttpGuard;
import dev.seawall.test.FaultProxy;
import dev.seawall.testhttp.ScriptedServer.Reply;
import dev.seawall.testhttp.ScriptedServer.Wire;
import java.io.IOException;
import java.io.InputStream;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Every wait ends at the deadline, frees its connection, and gives its permit back. */
@SuppressWarnings("FutureReturnValueIgnored")
public abstract class DeadlineTests extends RetryTests {
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aSilentServerIsATimeoutWithOrWithoutInterrupts(boolean interrupts) throws Exception {
        RawServer silent = closeLater(new RawServer(false, (raw, socket) -> {
            raw.readRequest(socket);
            RawServer.awaitClose(socket);
        }));
        Guard.Builder guard = once().breaker(breaker);
        Future<?> call = start(
                client(interrupts ? guard : guard.withoutInterrupts()), TestRequest.of("GET", silent.uri("http")));
        eventually(() -> silent.requests.get() == 1);
        time.advance(timeout.minusMillis(1));
        assertThat(call).isNotDone();
        time.advance(ofMillis(1));
        assertTimedOut(call);
        eventually(() -> silent.ended.get() == 1);
        assertThat(silent.accepted).hasValue(1);
        assertThat(breaker.state()).isEqualTo(CircuitBreaker.State.OPEN);
    }

    @Test
    void aHangingConnectIsATimeout() throws Exception {
        URI uri = URI.create("http://127.0.0.1:" + portThatAcceptsNoMore() + "/");
        assertTimedOut(start(
                client(Guard.builder("pricing").timeout(ofMillis(150)).bulkhead(bulkhead)),
                TestRequest.of("GET", uri)));
    }

    /** Fills a listener's backlog, after which the kernel ignores attempts to connect. */
    protected final int portThatAcceptsNoMore() throws IOException {
        ServerSocket full = closeLater(new ServerSocket(0, 1, InetAddress.getLoopbackAddress()));
        for (int i = 0; i < 20; i++) {
            try {
                closeLater(new Socket()).connect(full.getLocalSocketAddress(), 50);
            } catch (SocketTimeoutException hangs) {
                return full.getLocalPort();
            } catch (ConnectException refused) {
                break;
            }
        }
        return Assumptions.abort("A full backlog does not make a connect hang on this system");
    }

    @Test
    void aHangingHandshakeIsATimeout() throws Exception {
        RawServer mute = closeLater(new RawServer(false, (raw, socket) -> {
            socket.getInputStream().read();
            raw.requests.incrementAndGet();
            RawServer.awaitClose(socket);
        }));
        TestClient client = newClient(ClientSetup.on(Wire.HTTP_1_TLS), HttpGuard.of(once().build()));
        Future<?> call = start(client, TestRequest.of("GET", mute.uri("https")));
        eventually(() -> mute.requests.get() == 1);
        time.advance(timeout);
        assertTimedOut(call);
        eventually(() -> mute.ended.get() == 1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anUploadThatNobodyReadsIsATimeout(boolean tls) throws Exception {
        CountDownLatch timedOut = new CountDownLatch(1);
        RawServer deaf = closeLater(new RawServer(tls, (raw, socket) -> {
            raw.readHead(socket);
            timedOut.await();
            RawServer.awaitClose(socket);
        }));
        TestClient client =
                newClient(ClientSetup.on(tls ? Wire.HTTP_1_TLS : Wire.HTTP_1), HttpGuard.of(once().build()));
        Future<?> call = start(
                client, TestRequest.of("POST", deaf.uri(tls ? "https" : "http")).withBody("x".repeat(12 << 20)));
        eventually(() -> deaf.requests.get() == 1);
        Thread.sleep(200); // for the buffers to fill; if they have not, the test is only easier
        time.advance(timeout);
        assertTimedOut(call);
        timedOut.countDown();
        eventually(() -> deaf.ended.get() == 1);
        assertThat(deaf.accepted).hasValue(1);
    }

    @Test
    void aWaitForThePoolIsATimeout() throws Exception {
        assumeTrue(has(ClientFeature.BOUNDED_POOL));
        CompletableFuture<String> rest = new CompletableFuture<>();
        server.replies(stall(200, rest), status(200, "ok"));
        Guard guard = once().withoutInterrupts().build();
        TestClient client = newClient(new ClientSetup(Wire.HTTP_1, false, null, true), HttpGuard.of(guard));
        TestResponse holder = client.send(get());
        CallContext brief = CallContext.current().withTimeout(ofSeconds(1), time);
        Future<?> waiter = callers.submit(() -> {
            try (Registration attached = brief.attach()) {
                return client.send(get());
            }
        });
        eventually(() -> bulkhead.inUse() == 2);
        Thread.sleep(20);
        time.advance(ofSeconds(1));
        assertTimedOut(waiter);
        rest.complete("");
        holder.text();
        assertThat(outcome(start(client, get())))
                .as("the pool has its connection back")
                .isEqualTo("ok");
        assertThat(server.seen).hasSize(2);
    }

    @ParameterizedTest
    @CsvSource({"HTTP_1, true", "HTTP_1, false", "HTTP_1_TLS, true", "HTTP_2_TLS, true", "HTTP_2_TLS, false"})
    void aBodyThatStallsOrDripsIsATimeoutThatFreesTheConnectionAndCountsAgainstTheBreaker(Wire wire, boolean stalls)
            throws Exception {
        ClientSetup setup = switchTo(wire);
        server.replies(stalls ? stall(200) : server.drip(200));
        FaultProxy proxy = closeLater(FaultProxy.to(server.port()));
        Guard guard = once().breaker(breaker).build();
        TestResponse response =
                newClient(setup, HttpGuard.of(guard)).send(TestRequest.of("GET", server.uriVia(proxy.port())));
        assertThat(bulkhead.inUse()).isEqualTo(1);
        time.advance(timeout.minusMillis(1));
        assertThat(response.body().read()).isPositive(); // so the reader is keeping up
        Future<?> reading = startReading(response);
        Thread.sleep(20);
        assertThat(reading).isNotDone();
        time.advance(ofMillis(1));

        assertTimedOut(reading);
        if (stalls || !has(ClientFeature.BODY_IS_A_STREAM)) {
            eventually(() -> guard.stats().calls(Outcome.TIMEOUT) == 1 && breaker.state() == CircuitBreaker.State.OPEN);
        }
        boolean staysOpen = wire == Wire.HTTP_2_TLS || (stalls && has(ClientFeature.CLOSES_STALLED_BODY_LATE));
        eventually(() -> server.endlessBodies.get() == 0 && (staysOpen || proxy.openConnections() == 0));
    }

    @Test
    void aStreamHoldsItsPermitAndItsVerdictUntilItEnds() throws Exception {
        CompletableFuture<String> rest = new CompletableFuture<>();
        server.replies(stall(200, rest));
        Guard guard = once().build();
        InputStream body = client(HttpGuard.of(guard)).send(get()).body();
        assertThat(guard.stats().calls()).isZero();
        assertThat(bulkhead.inUse()).isEqualTo(1);
        rest.complete(" and end");
        assertThat(body.readAllBytes()).asString(UTF_8).isEqualTo("start and end");
        assertThat(bulkhead.inUse()).isZero();
        assertThat(guard.stats().calls(Outcome.SUCCESS)).isEqualTo(1);
    }

    @Test
    void withNoTimeoutABodyThatNobodyReadsGivesItsPermitUpAndCanStillBeRead() throws Exception {
        CompletableFuture<String> rest = new CompletableFuture<>();
        server.replies(stall(200, rest));
        TestResponse response = client(once().withoutTimeout()).send(get());
        awaitReadAhead(response.body());
        assertThat(bulkhead.inUse()).isOne();

        time.advance(ofMinutes(2));

        assertThat(bulkhead.inUse()).isZero();
        rest.complete(" and end");
        assertThat(response.text()).isEqualTo("start and end");
    }

    @Test
    void aResponseWithNoBodyHoldsNoPermit() throws Exception {
        TestClient client = client(once());
        for (Reply empty : List.of(status(204, ""), status(200, ""), status(500, ""))) {
            server.replies(empty);
            client.send(get());
            eventually(() -> bulkhead.inUse() == 0);
        }
        assertThat(server.seen).hasSize(1);
    }

    @Test
    void aStreamThatBreaksIsAFailure() throws Exception {
        CompletableFuture<String> rest = new CompletableFuture<>();
        server.replies(stall(200, rest));
        TestResponse response = client(once().breaker(breaker)).send(get());
        rest.completeExceptionally(new IOException("crash"));
        Throwable thrown = catchThrowable(response::text);
        assertThat(has(ClientFeature.UNCHECKED_EXCEPTIONS) ? Causes.find(thrown, IOException.class) : thrown)
                .isInstanceOf(IOException.class);
        assertThat(breaker.state()).isEqualTo(CircuitBreaker.State.OPEN);
    }

    @Test
    void aStreamThatIsClosedEarlyOrNeverReadIsNotTheServersFailure() throws Exception {
        server.replies(server.drip(200));
        TestClient client = client(once().breaker(breaker));
        TestResponse closed = client.send(get());
        awaitReadAhead(closed.body());
        Future<?> closing = callers.submit(() -> {
            closed.close(); // some clients wait for the rest of the body here
            return null;
        });
        awaitReadAhead(client.send(get()).body());
        time.advance(timeout);
        outcome(closing);
        eventually(() -> server.endlessBodies.get() == 0);
        assertThat(breaker.state()).isEqualTo(CircuitBreaker.State.CLOSED);
    }

    @Test
    void aLongLivedStreamOutlivesTheDeadlineUntilItFallsIdle() throws Exception {
        server.replies(stall(200));
        Guard guard = once().build();
        TestResponse response =
                client(HttpGuard.of(guard).withStreamIdleTimeout(ofMinutes(30))).send(get());
        time.advance(ofMinutes(20));
        assertThat(response.body().readNBytes(new byte[5], 0, 5)).isEqualTo(5);
        time.advance(ofMinutes(9));
        assertThat(bulkhead.inUse()).isEqualTo(1);
        Future<?> reading = startReading(response);
        time.advance(ofMinutes(21));
        assertTimedOut(reading);
        assertThat(lastHeader("Seawall-Timeout-Ms")).isNull();
        eventually(() -> !guard.stats().recentFailures().isEmpty()); // the reader is woken before that is recorded
        assertThat(guard.stats().recentFailures()).singleElement().asString().contains("stream idle timeout");
    }

    @Test
    void theBodyOfTheLastFailureIsBoundedToo() throws Exception {
        server.replies(stall(503));
        TestResponse response = client(once()).send(get());
        Future<?> reading = callers.submit(response::text);
        time.advance(timeout);
        assertTimedOut(reading);
    }

    @Test
    void discardedBodiesAreReleasedAndTheCallerSeesOnlyTheLast() throws Exception {
        server.replies(server.drip(503), stall(503), status(200, "ok"));
        assertThat(outcome(start(client(retrying()), get()))).isEqualTo("ok");
        assertThat(server.seen).hasSize(3);
        eventually(() -> server.endlessBodies.get() == 0);
    }

    @Test
    void aBodyThatIsReadInsideAnotherGuardStopsAtThatGuardsTimeout() throws Exception {
        server.replies(stall(200));
        TestClient client = client(once());
        Guard outer =
                Guard.builder("page").timeout(ofMinutes(1)).timeSource(time).build();
        CountDownLatch reading = new CountDownLatch(1);
        Future<?> call = callers.submit(() -> outer.call(() -> {
            TestResponse response = client.send(get());
            reading.countDown();
            return response.text();
        }));
        reading.await();
        time.advance(ofMinutes(1));
        assertThatThrownBy(() -> outcome(call)).isInstanceOf(CallTimeoutException.class);
    }

    /** A stream blames a timeout on its reader, unless that has asked for more and the last item's delivery has ended. */
    private Future<?> startReading(TestResponse response) {
        CompletableFuture<Thread> reader = new CompletableFuture<>();
        Future<?> reading = callers.submit(() -> {
            reader.complete(Thread.currentThread());
            return response.text();
        });
        if (has(ClientFeature.BODY_IS_A_STREAM)) {
            eventually(() -> reader.join().getState() == Thread.State.WAITING
                    && Thread.getAllStackTraces().values().stream()
                            .flatMap(Arrays::stream)
                            .noneMatch(frame -> frame.getClassName().equals(StreamAttempt.class.getName())));
        }
        return reading;
    }
}
