package dev.seawall.test;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.BindException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class FaultProxyTest {
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final AtomicInteger openAtServer = new AtomicInteger();
    private ServerSocket echo;
    private FaultProxy proxy;

    @BeforeEach
    void start() throws IOException {
        echo = new ServerSocket(0, 500, InetAddress.getLoopbackAddress());
        threads.execute(() -> {
            try {
                while (true) {
                    Socket socket = echo.accept();
                    openAtServer.incrementAndGet();
                    threads.execute(() -> echo(socket));
                }
            } catch (IOException closed) {
                // the test is over
            }
        });
        proxy = FaultProxy.to(echo.getLocalPort());
    }

    private void echo(Socket socket) {
        try (socket) {
            socket.getInputStream().transferTo(socket.getOutputStream());
        } catch (IOException reset) {
            // counted below like any other end
        }
        openAtServer.decrementAndGet();
    }

    @AfterEach
    void stop() throws IOException {
        proxy.close();
        echo.close();
        threads.shutdownNow();
    }

    @Test
    void passesMegabytesUnchangedAndAnswersAClientThatHasFinishedSending() throws Exception {
        byte[] sent = new byte[8 << 20];
        new Random(1).nextBytes(sent);
        try (Socket client = connect()) {
            var writing = threads.submit(() -> {
                client.getOutputStream().write(sent);
                client.shutdownOutput();
                return null;
            });
            assertThat(client.getInputStream().readAllBytes()).isEqualTo(sent);
            writing.get();
        }
        assertThat(proxy.address().getAddress().isLoopbackAddress()).isTrue();
    }

    @Test
    void latencyDelaysEveryResponseOfAConnectionThatWasAlreadyOpen() throws IOException {
        try (Socket client = connect()) {
            roundTrip(client, "warm");
            proxy.inject(Fault.latency(ofMillis(150)));
            assertThat(roundTrip(client, "one")).isGreaterThanOrEqualTo(ofMillis(150));
            assertThat(roundTrip(client, "two")).isGreaterThanOrEqualTo(ofMillis(150));
        }
        assertThat(proxy.requests()).isEqualTo(3);
        assertThat(proxy.acceptedConnections()).isEqualTo(1);
    }

    @Test
    void jitterSpreadsDelaysOverItsRange() {
        Fault fault = Fault.latency(Duration.ofNanos(100), Duration.ofNanos(50));
        var delays = LongStream.generate(fault::drawPause).limit(10_000).summaryStatistics();
        assertThat(delays.getMin()).isEqualTo(100);
        assertThat(delays.getMax()).isEqualTo(149);
    }

    @Test
    void healingDeliversWhatWasHeld() throws IOException {
        proxy.inject(Fault.latency(Duration.ofSeconds(Long.MAX_VALUE)));
        try (Socket client = connect()) {
            send(client, "held");
            assertSilent(client);
            proxy.heal();
            assertThat(read(client, 4)).isEqualTo("held");
        }
    }

    @Test
    void blackHoleStrikesAClientThatOnlyWaitsForAGreeting() throws IOException {
        proxy.inject(Fault.blackHole());
        try (Socket waiting = connect()) {
            await().until(() -> proxy.strikes() == 1);
            proxy.heal();
            roundTrip(waiting, "late");

            proxy.inject(Fault.blackHole());
            send(waiting, "lost");
            await().until(() -> proxy.strikes() == 2);
        }
    }

    @Test
    void blackHoleSwallowsRequestsAndOnHealingResetsOnlyConnectionsThatLostBytes() throws IOException {
        try (Socket idle = connect();
                Socket busy = connect()) {
            roundTrip(idle, "a");
            roundTrip(busy, "b");
            proxy.inject(Fault.blackHole());
            send(busy, "lost");
            await().until(() -> proxy.requests() == 3);
            assertSilent(busy);
            proxy.heal();
            assertThatThrownBy(() -> read(busy, 1)).isInstanceOf(SocketException.class);
            roundTrip(idle, "still here");
        }
    }

    @Test
    void resetBreaksOpenAndNewConnections() throws IOException {
        try (Socket before = connect()) {
            roundTrip(before, "a");
            proxy.inject(Fault.reset());
            assertThatThrownBy(() -> read(before, 1)).hasMessageContaining("reset");
        }
        try (Socket after = connect()) {
            assertThatThrownBy(() -> roundTrip(after, "b")).hasMessageContaining("reset");
        }
        assertThat(proxy.requests()).isEqualTo(2);
    }

    @Test
    void refuseClosesThePortAndHealingOpensItAgain() throws IOException {
        for (int i = 0; i < 20; i++) {
            proxy.inject(Fault.refuse());
            assertThatThrownBy(this::connect).isInstanceOf(ConnectException.class);
            proxy.heal();
            try (Socket client = connect()) {
                roundTrip(client, "back");
            }
        }
    }

    @Test
    void refusesAndHealsWhileThisJvmStartsProcesses() throws Exception {
        var starting = threads.submit(() -> {
            for (int process = 0; process < 100; process++) {
                new ProcessBuilder("true").start().waitFor();
            }
            return true;
        });
        while (!starting.isDone()) {
            proxy.inject(Fault.refuse());
            proxy.heal();
        }
        assertThat(starting.get()).isTrue();
    }

    @Test
    void keepsItsPortWhileItRefuses() throws IOException {
        try (Socket before = connect()) {
            roundTrip(before, "hello");
            proxy.inject(Fault.refuse());
        }
        try (ServerSocket listening = new ServerSocket();
                Socket connecting = new Socket()) {
            assertThatThrownBy(() -> listening.bind(proxy.address())).isInstanceOf(BindException.class);
            assertThatThrownBy(() -> connecting.bind(proxy.address())).isInstanceOf(BindException.class);
        }
        proxy.heal();
        try (Socket after = connect()) {
            roundTrip(after, "back");
        }
    }

    @Test
    void stallCountsFromTheStartOfEachResponse() throws IOException {
        proxy.inject(Fault.stallAfter(4));
        try (Socket client = connect()) {
            roundTrip(client, "abc");
            send(client, "123456");
            assertThat(read(client, 4)).isEqualTo("1234");
            assertSilent(client);
            proxy.heal();
            assertThat(read(client, 2)).isEqualTo("56");
        }
    }

    @Test
    void stallBodyPassesExactlyTheHeaders() throws IOException {
        String head = "HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\n";
        proxy.inject(Fault.stallBody());
        try (Socket client = connect()) {
            send(client, head + "body");
            assertThat(read(client, head.length())).isEqualTo(head);
            assertSilent(client);
        }
    }

    @Test
    void dripPausesBeforeEachByteAfterTheFirstOnes() throws IOException {
        proxy.inject(Fault.dripAfter(2, ofMillis(40)));
        try (Socket client = connect()) {
            assertThat(roundTrip(client, "1234567")).isGreaterThanOrEqualTo(ofMillis(200));
        }
    }

    static Stream<Fault> hangingFaults() {
        return Stream.of(
                Fault.latency(ofMinutes(5)), Fault.blackHole(), Fault.stallAfter(1), Fault.dripAfter(1, ofMinutes(5)));
    }

    @ParameterizedTest
    @MethodSource("hangingFaults")
    void seesClientsLeaveWhileTheirAnswersAreHeld(Fault fault) throws IOException {
        proxy.inject(fault);
        List<Socket> clients = new ArrayList<>();
        for (int i = 0; i < 50; i++) {
            clients.add(connect());
            send(clients.get(i), "hello");
        }
        await().until(() -> proxy.requests() == 50);
        assertThat(proxy.openConnections()).isEqualTo(50);
        for (Socket client : clients) {
            client.close();
        }
        await().until(() -> proxy.openConnections() == 0 && openAtServer.get() == 0);
    }

    @Test
    void aDeadServerResetsTheClient() throws IOException {
        FaultProxy dead = FaultProxy.to(echo.getLocalPort());
        try (dead;
                FaultProxy front = FaultProxy.to(dead.port());
                Socket client = new Socket()) {
            dead.inject(Fault.refuse());
            assertThatThrownBy(() -> {
                        client.connect(front.address());
                        read(client, 1);
                    })
                    .isInstanceOf(SocketException.class);
        }
    }

    @Test
    void closingEndsConnectionsAndFreesThePort() throws IOException {
        try (Socket client = connect()) {
            roundTrip(client, "a");
            proxy.close();
            assertThat(proxy.openConnections()).isZero();
            assertThatThrownBy(this::connect).isInstanceOf(ConnectException.class);
            assertThatThrownBy(proxy::heal).hasMessage("The proxy is closed");
        }
    }

    @Test
    void namesWhatIsWrongWithAnAddress() {
        var server = (InetSocketAddress) echo.getLocalSocketAddress();
        assertThatThrownBy(() -> FaultProxy.between(proxy.address(), server))
                .hasMessageContaining("Cannot listen on")
                .hasMessageContaining(":" + proxy.port());
        assertThatThrownBy(() -> FaultProxy.between(server, server)).hasMessageContaining("forward to itself");
        assertThatThrownBy(() -> FaultProxy.to(InetSocketAddress.createUnresolved("pricing", 80)))
                .hasMessage("Unknown host pricing");
    }

    private Socket connect() throws IOException {
        Socket socket = new Socket(proxy.address().getAddress(), proxy.port());
        socket.setSoTimeout(20_000);
        return socket;
    }

    private static Duration roundTrip(Socket socket, String text) throws IOException {
        long start = System.nanoTime();
        send(socket, text);
        assertThat(read(socket, text.length())).isEqualTo(text);
        return Duration.ofNanos(System.nanoTime() - start);
    }

    private static void send(Socket socket, String text) throws IOException {
        socket.getOutputStream().write(text.getBytes(US_ASCII));
    }

    private static String read(Socket socket, int bytes) throws IOException {
        return new String(socket.getInputStream().readNBytes(bytes), US_ASCII);
    }

    private static void assertSilent(Socket socket) throws IOException {
        socket.setSoTimeout(200);
        assertThatThrownBy(() -> read(socket, 1)).isInstanceOf(SocketTimeoutException.class);
        socket.setSoTimeout(20_000);
    }
}
