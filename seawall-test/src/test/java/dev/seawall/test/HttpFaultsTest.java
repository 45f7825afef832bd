package dev.seawall.test;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpServer;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class HttpFaultsTest {
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

    private final HttpServer server = HttpServer.create(new InetSocketAddress(LOOPBACK, 0), 50);
    private final FaultProxy proxy = FaultProxy.to(server.getAddress());
    private final HttpClient client =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final List<String> served = new CopyOnWriteArrayList<>();
    private final List<ProxiedRequest> seen = new CopyOnWriteArrayList<>();

    HttpFaultsTest() throws IOException {
        server.createContext("/", exchange -> {
            served.add(
                    exchange.getRequestURI() + " " + exchange.getRequestBody().readAllBytes().length);
            exchange.sendResponseHeaders(204, -1);
            exchange.close();
        });
        server.start();
        proxy.onRequest(seen::add);
    }

    @AfterEach
    void stop() {
        proxy.close();
        server.stop(0);
    }

    private HttpRequest.Builder to(String path) {
        return HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + proxy.port() + path))
                .timeout(ofSeconds(20));
    }

    private HttpRequest.Builder inChunks(String path, int bytes) {
        return to(path).POST(BodyPublishers.ofInputStream(() -> new ByteArrayInputStream(new byte[bytes])));
    }

    private int status(HttpRequest.Builder request) throws Exception {
        return client.send(request.build(), BodyHandlers.discarding()).statusCode();
    }

    private List<Integer> statuses(int requests) throws Exception {
        List<Integer> statuses = new ArrayList<>();
        while (statuses.size() < requests) {
            statuses.add(status(to("/")));
        }
        return statuses;
    }

    @Test
    void aLostResponseFollowsTheServersWork_onAConnectionThatWasOpen() throws Exception {
        status(to("/warm"));
        proxy.inject(Fault.lostResponse());

        assertThatThrownBy(() -> status(inChunks("/pay", 100_000).expectContinue(true)))
                .isInstanceOf(IOException.class);
        assertThat(served).containsExactly("/warm 0", "/pay 100000");
        assertThat(proxy.acceptedConnections()).isEqualTo(1);
        assertThat(proxy.strikes()).isEqualTo(1);
    }

    @Test
    void aStatusOnOnePathSparesTheServer_andTheConnectionGoesOn() throws Exception {
        proxy.inject(Fault.status(503).onPath("/prices"));

        assertThat(List.of(
                        status(inChunks("/prices/7?a=b", 100_000)),
                        status(inChunks("/prices-old", 100_000)),
                        status(to("/prices").POST(BodyPublishers.ofByteArray(new byte[100_000]))),
                        status(to("/stock"))))
                .containsExactly(503, 204, 503, 204);
        assertThat(served).containsExactly("/prices-old 100000", "/stock 0");
        assertThat(proxy.acceptedConnections()).isEqualTo(1);
        assertThat(proxy.requests()).isEqualTo(4);
        assertThat(seen).extracting(ProxiedRequest::injectedStatus).containsExactly(503, 0, 503, 0);
    }

    @Test
    void aRequestThatComesByteByByteAndAwaitsContinueIsAnswered() throws Exception {
        proxy.inject(Fault.status(500).onPath("/pay"));
        try (Socket socket = new Socket(LOOPBACK, proxy.port())) {
            socket.setSoTimeout(20_000);
            socket.setTcpNoDelay(true);
            long sent = 0;
            for (byte each :
                    "POST /pay HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 9\r\n\r\n".getBytes(UTF_8)) {
                socket.getOutputStream().write(each);
                long total = ++sent;
                await().pollInterval(ofMillis(1)).until(() -> proxy.bytes() == total);
            }
            assertThat(new String(socket.getInputStream().readNBytes(12), UTF_8))
                    .isEqualTo("HTTP/1.1 500");
        }
        assertThat(served).isEmpty();
    }

    @Test
    void aShareOfTheRequestsFails() throws Exception {
        proxy.inject(Fault.status(500).forShare(0.3));

        assertThat(Collections.frequency(statuses(200), 500)).isBetween(45, 75).isEqualTo(200 - served.size());
    }

    @Test
    void aQuotaStartsAfreshEachSecond() {
        InjectedFault quota = new InjectedFault(Fault.quota(2), 0);

        assertThat(List.of(0L, 1L, 999L, 1000L, 1001L, 1002L))
                .map(millis -> quota.forRequest("/", millis * 1_000_000).status)
                .containsExactly(0, 0, 429, 0, 0, 429);
    }

    @Test
    void aFlappingFaultComesAndGoes() {
        proxy.inject(Fault.status(429).flapping(ofMillis(100)));

        for (String wait : List.of("1", "none", "1", "none")) {
            await().pollInterval(ofMillis(7))
                    .until(() -> client.send(to("/").build(), BodyHandlers.discarding())
                            .headers()
                            .firstValue("Retry-After")
                            .orElse("none")
                            .equals(wait));
        }
    }

    @Test
    void aFingerprintFollowsTheQueryAndTheBody_howeverThatIsFramed() throws Exception {
        status(inChunks("/pay?a", 50_000).header("idempotency-key", "k1"));
        status(to("/pay?a").POST(BodyPublishers.ofByteArray(new byte[50_000])));
        status(inChunks("/pay?b", 50_000));
        status(inChunks("/pay?a", 50_001));

        assertThat(seen)
                .map(each -> each + " " + each.idempotencyKey().orElse("-"))
                .startsWith("POST /pay k1", "POST /pay -");
        assertThat(seen.stream().map(ProxiedRequest::fingerprint).distinct()).hasSize(3);
        assertThat(seen.get(0).fingerprint()).isEqualTo(seen.get(1).fingerprint());
    }

    @Test
    void anotherProtocolPassesHttpsFaults_countsWithoutAnswers_andHasItsPushesDelayed() throws Exception {
        try (ServerSocket broker = new ServerSocket(0, 1, LOOPBACK);
                FaultProxy front = FaultProxy.to(broker.getLocalPort());
                Socket publisher = new Socket(LOOPBACK, front.port());
                Socket accepted = broker.accept()) {
            front.inject(Fault.status(503));
            for (int message = 1; message <= 3; message++) {
                publisher.getOutputStream().write("AMQP\0".getBytes(UTF_8));
                assertThat(accepted.getInputStream().readNBytes(5)).hasSize(5);
                int count = message;
                await().until(() -> front.requests() == count);
            }
            accepted.getOutputStream().write(1);
            assertThat(publisher.getInputStream().read()).isEqualTo(1);
            assertThat(front.strikes()).isZero();

            front.inject(Fault.latency(ofSeconds(60)));
            accepted.getOutputStream().write(2);
            publisher.setSoTimeout(200);
            assertThatThrownBy(publisher.getInputStream()::read).isInstanceOf(SocketTimeoutException.class);
        }
    }
}
