package dev.seawall.servlet;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.seawall.testservers.PrivateServer;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Two replicas behind HAProxy, which retries nothing, so that every dropped request shows. */
@Tag("servers")
class RollingRestartTest {
    private static final String CONFIG = """
            global
              maxconn 100
            defaults
              mode http
              retries 0
              timeout connect 10s
              timeout client 30s
              timeout server 30s
              timeout check 10s
            listen shop
              bind 127.0.0.1:%s
              balance roundrobin
              option httpchk GET /health/ready
              default-server check inter 200ms fall 2 rise 1
              server leaving 127.0.0.1:%s
              server staying 127.0.0.1:%s
            """;
    private static final int MOST_REQUESTS_PER_CLIENT = 2000;

    private final List<Process> processes = new ArrayList<>();
    private final ExecutorService clients = Executors.newCachedThreadPool();
    private final HttpClient client =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final Map<String, Integer> answers = new ConcurrentHashMap<>();
    private volatile boolean done;

    @AfterEach
    void stopAll() {
        done = true;
        clients.shutdownNow();
        processes.forEach(Process::destroyForcibly);
    }

    @Test
    void noRequestFailsWhenAReplicaGetsSigterm(@TempDir Path folder) throws Exception {
        Process leaving = startReplica();
        Process staying = startReplica();
        String leavingPort = leaving.inputReader().readLine();
        String stayingPort = staying.inputReader().readLine();
        int port = startBalancer(folder, leavingPort, stayingPort);
        for (int i = 0; i < 8; i++) {
            clients.execute(() -> keepAsking(port, 20));
        }
        await().atMost(ofSeconds(60))
                .until(() -> answers.getOrDefault(leavingPort, 0) > 50 && answers.containsKey(stayingPort));

        // Still running when the notice time ends, so that only the wait for work in flight saves it.
        int direct = Integer.parseInt(leavingPort);
        var slow = clients.submit(() -> ask(direct, 3500));
        leaving.toHandle().destroy(); // SIGTERM; Process.destroy would close its input too
        assertThat(leaving.waitFor(30, TimeUnit.SECONDS)).isTrue();
        int atExit = answers.get(stayingPort);
        await().atMost(ofSeconds(60)).until(() -> answers.get(stayingPort) > atExit + 50);
        done = true;
        clients.shutdown();

        assertThat(clients.awaitTermination(30, TimeUnit.SECONDS)).isTrue();
        assertThat(answers).containsOnlyKeys(leavingPort, stayingPort);
        assertThat(slow.get()).isEqualTo(leavingPort);
        assertThat(leaving.exitValue()).isEqualTo(128 + 15);
    }

    private Process startReplica() throws IOException {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        String classPath = System.getProperty("java.class.path");
        return start(java, "-XX:TieredStopAtLevel=1", "-cp", classPath, Replica.class.getName());
    }

    private int startBalancer(Path folder, String leavingPort, String stayingPort) throws IOException {
        InetAddress loopback = InetAddress.getByAddress(new byte[] {127, 0, 0, 1});
        int port = PrivateServer.freePort();
        Path config =
                Files.writeString(folder.resolve("haproxy.cfg"), CONFIG.formatted(port, leavingPort, stayingPort));
        start("/usr/sbin/haproxy", "-db", "-f", config.toString());
        await().ignoreExceptions().untilAsserted(() -> new Socket(loopback, port).close());
        return port;
    }

    private Process start(String... command) throws IOException {
        Process process =
                new ProcessBuilder(command).redirectError(Redirect.INHERIT).start();
        processes.add(process);
        return process;
    }

    private void keepAsking(int port, int millis) {
        for (int i = 0; i < MOST_REQUESTS_PER_CLIENT && !done; i++) {
            answers.merge(ask(port, millis), 1, Integer::sum);
        }
    }

    /** Returns the port of the replica that answered, or what went wrong. The JDK never resends a POST. */
    private String ask(int port, int millis) {
        HttpRequest request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + "/checkout?" + millis))
                .POST(HttpRequest.BodyPublishers.noBody())
                .timeout(ofSeconds(30))
                .build();
        try {
            HttpResponse<String> response = client.send(request, HttpResponse.BodyHandlers.ofString());
            return response.statusCode() == 200 ? response.body() : "status " + response.statusCode();
        } catch (IOException | InterruptedException failure) {
            return failure.toString();
        }
    }
}
