package dev.seawall;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import dev.seawall.test.ManualTime;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReference;
import java.util.logging.Logger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A timeout that cannot stop its call says so. */
class OverrunsTest {
    private final Logger logger = Logger.getLogger("dev.seawall");
    private final List<String> lines = new CopyOnWriteArrayList<>();
    private final ManualTime time = ManualTime.create();
    private final Guard.Builder builder =
            Guard.builder("rates").timeout(ofSeconds(1)).timeSource(time);
    private final AtomicReference<Socket> reading = new AtomicReference<>();

    @BeforeEach
    void listen() {
        logger.setFilter(line -> !line.getMessage().startsWith("Guard 'rates'") || !lines.add(line.getMessage()));
    }

    @AfterEach
    void stopListening() {
        logger.setFilter(null);
    }

    private void fetchRates(ServerSocket server) throws IOException {
        Socket socket = new Socket(server.getInetAddress(), server.getLocalPort());
        reading.set(socket);
        socket.getInputStream().read();
    }

    private void fetchTaxes(ServerSocket server) throws IOException {
        Socket socket = new Socket(server.getInetAddress(), server.getLocalPort());
        reading.set(socket);
        socket.getInputStream().readAllBytes();
    }

    private void overrun(Guard guard, Task<Exception> work, int linesAfterwards) throws Exception {
        long before = guard.stats().overruns();
        reading.set(null);
        CompletableFuture<Throwable> ending = CompletableFuture.supplyAsync(
                () -> catchThrowable(() -> guard.run(work)), task -> new Thread(task).start());
        await().until(() -> reading.get() != null);
        time.advance(ofSeconds(1));
        await().until(() -> guard.stats().overruns() == before + 1 && lines.size() == linesAfterwards);
        reading.get().close();
        assertThat(ending).succeedsWithin(ofSeconds(30)).isInstanceOf(CallTimeoutException.class);
    }

    @Test
    void eachPlaceIsLoggedOnceWithItsLineAndTheMendsAndEveryCallIsCounted() throws Exception {
        Guard guard = builder.build();
        try (ServerSocket server = new ServerSocket(0, 5, InetAddress.getLoopbackAddress())) {
            overrun(guard, () -> fetchRates(server), 1);
            overrun(guard, () -> fetchRates(server), 1);
            overrun(guard, () -> fetchTaxes(server), 2);
        }

        assertThat(lines.get(0))
                .containsPattern("stuck at dev.seawall.OverrunsTest.fetchRates\\(OverrunsTest.java:\\d+\\), in sun.nio")
                .contains("adapter", "-javaagent:seawall-agent.jar", "Bulkhead.ofThreads");
        assertThat(lines.get(1)).contains("fetchTaxes");
    }

    @Test
    void aSlowLoadOfAClassIsCountedAndNotBlamedOnTheClient() throws Exception {
        Guard guard = builder.build();
        try (ServerSocket server = new ServerSocket(0, 5, InetAddress.getLoopbackAddress())) {
            ClassLoader slow = new ClassLoader(null) {
                @Override
                protected Class<?> findClass(String name) {
                    assertThatThrownBy(() -> fetchTaxes(server)).isInstanceOf(IOException.class);
                    return Object.class;
                }
            };
            overrun(guard, () -> slow.loadClass("shop.Cold"), 0);
            overrun(guard, () -> fetchRates(server), 1);
        }

        assertThat(lines).singleElement().asString().contains("fetchRates");
    }

    @Test
    void workThatMayNotBeInterruptedIsNotToldToUseTheAgent() throws Exception {
        try (ServerSocket server = new ServerSocket(0, 5, InetAddress.getLoopbackAddress())) {
            overrun(builder.withoutInterrupts().build(), () -> fetchRates(server), 1);
        }

        assertThat(lines.get(0)).contains("onCancel").doesNotContain("agent");
    }

    @Test
    void aCallThatStopsIsNotTakenForTheNextOneOnItsThread() throws Exception {
        Guard guard = builder.build();
        assertThatThrownBy(() -> guard.run(() -> time.advance(ofSeconds(1)))).isInstanceOf(CallTimeoutException.class);

        guard.run(() -> await().during(ofMillis(500)).until(() -> guard.stats().overruns() == 0));

        assertThat(lines).isEmpty();
    }
}
