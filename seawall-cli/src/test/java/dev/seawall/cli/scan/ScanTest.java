package dev.seawall.cli.scan;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.Gson;
import com.sun.net.httpserver.HttpServer;
import dev.seawall.Guard;
import dev.seawall.cli.Run;
import dev.seawall.cli.Seawall;
import dev.seawall.cli.scan.ScanReport.Found;
import dev.seawall.config.Review;
import dev.seawall.config.SeawallConfig;
import dev.seawall.testservers.RedisServer;
import io.lettuce.core.RedisClient;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import jdk.jfr.FlightRecorder;
import jdk.jfr.Recording;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Isolated;

/** This JVM is both ends of each connection, so a recording of it has a server's sockets in it too. */
@Isolated
@Tag("again")
class ScanTest {
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
    private static final long SELF = ProcessHandle.current().pid();

    private final Deque<AutoCloseable> open = new ArrayDeque<>();

    @TempDir
    Path folder;

    @BeforeAll
    static void becomeAJvmThatHasRecordedBefore() {
        try (Recording recording = new Recording()) {
            recording.start();
        }
    }

    @AfterEach
    void closeAll() throws Exception {
        for (AutoCloseable each : open) {
            each.close();
        }
    }

    /** A server of the user's own making, which no frame gives away. */
    private int server(boolean speaksFirst) throws IOException {
        ServerSocket server = new ServerSocket(0, 50, LOOPBACK);
        open.add(server);
        new Thread(new FutureTask<>(() -> {
                    while (true) {
                        try (Socket client = server.accept()) {
                            client.getOutputStream()
                                    .write(
                                            speaksFirst
                                                    ? 1
                                                    : client.getInputStream().read());
                        }
                    }
                }))
                .start();
        return server.getLocalPort();
    }

    private static int ask(int port, int timeoutMillis) throws IOException {
        try (Socket socket = new Socket(LOOPBACK, port)) {
            socket.setSoTimeout(timeoutMillis);
            socket.getOutputStream().write(1);
            return socket.getInputStream().read();
        }
    }

    private Path record(Duration threshold, dev.seawall.Task<Exception> calls) throws Exception {
        Path file = folder.resolve("calls.jfr");
        try (Recording recording = new Recording()) {
            for (String event : List.of("jdk.SocketRead", "jdk.SocketWrite")) {
                recording
                        .enable(event)
                        .withThreshold(threshold)
                        .withStackTrace()
                        .with("throttle", "off");
            }
            recording.enable("jdk.ActiveSetting");
            recording.start();
            calls.run();
            recording.stop();
            recording.dump(file);
        }
        return file;
    }

    private static List<Found> dependenciesIn(Path file) {
        return new Gson()
                .fromJson(Run.of("scan", file, "--format", "json").out(), ScanReport.class)
                .dependencies();
    }

    @Test
    void inboundSocketsAndBackgroundReadersAreNoFindingsAndThoseWithNoTimeoutComeFirst() throws Exception {
        int timed = server(false);
        int mixed = server(false);
        int feed = server(true);
        Path file = record(Duration.ZERO, () -> {
            ask(timed, 2000);
            ask(mixed, 3000);
            ask(mixed, 0);
            try (Socket listener = new Socket(LOOPBACK, feed)) {
                listener.getInputStream().readAllBytes();
            }
        });

        List<Found> found = dependenciesIn(file);

        assertThat(found)
                .map(each -> each.port() + " " + each.timeoutMs())
                .containsExactly(mixed + " 0", timed + " 2000");
        assertThat(found.get(0).callers())
                .singleElement()
                .asString()
                .startsWith("dev.seawall.cli.scan.ScanTest.ask(ScanTest.java:");
        assertThat(found.get(0).reads().count()).isEqualTo(2);
        assertThat(Run.of("scan", file).exit()).isEqualTo(1);
    }

    @Test
    void whatCannotBeSeenIsSaidAndIsOnlyAWarning() throws Exception {
        HttpServer web = HttpServer.create(new InetSocketAddress(LOOPBACK, 0), 0);
        web.createContext("/", exchange -> {
            exchange.sendResponseHeaders(204, -1);
            exchange.close();
        });
        web.start();
        open.add(() -> web.stop(0));
        int guarded = server(false);
        Path file = record(Duration.ZERO, () -> {
            HttpClient.newHttpClient()
                    .send(
                            HttpRequest.newBuilder(URI.create("http://localhost:"
                                            + web.getAddress().getPort()))
                                    .build(),
                            BodyHandlers.discarding());
            Guard.builder("echo").timeout(ofMinutes(1)).build().run(() -> ask(guarded, 0));
        });

        Run run = Run.of("scan", file);

        assertThat(run.out())
                .contains(
                        "localhost:" + web.getAddress().getPort() + "  timeout cannot be seen",
                        "the JDK's HttpClient",
                        "needs the agent",
                        "2 dependencies, 0 with");
        assertThat(dependenciesIn(file)).map(Found::timeoutMs).containsExactly(0L, null);
        assertThat(run.exit()).isZero();
        assertThat(Run.of("scan", "--strict", file).exit()).isEqualTo(1);
    }

    @Test
    @Tag("servers")
    void lettucesOwnTimeoutIsNotCalledNone_withOrWithoutStacks() throws Exception {
        try (RedisServer redis = RedisServer.start();
                RedisClient client = RedisClient.create(redis.url() + "?timeout=10s");
                var connection = client.connect();
                Recording withoutStacks = new Recording()) {
            Path file = record(Duration.ZERO, () -> connection.sync().get("a"));
            assertThat(Run.of("scan", file).out())
                    .contains("timeout cannot be seen", "Lettuce", "1 whose limit cannot be seen");

            for (String event : List.of("jdk.SocketRead", "jdk.SocketWrite")) {
                withoutStacks.enable(event).withoutThreshold().withoutStackTrace();
            }
            withoutStacks.start();
            connection.sync().get("a");
            withoutStacks.dump(file);
            assertThat(Run.of("scan", file).out())
                    .contains("timeout cannot be seen")
                    .doesNotContain("NO TIMEOUT");
        }
    }

    @Test
    void aSpringServiceGetsSettingsThatItCanPaste() throws Exception {
        int port = server(false);
        Path file = record(
                Duration.ZERO,
                () -> org.springframework.util.function.ThrowingSupplier.of(() -> ask(port, 0))
                        .get());

        Run.of("scan", file, "--write", folder);

        assertThat(Files.readString(folder.resolve("seawall.yaml"))).contains("\nseawall:\n  dependencies:");
        assertThat(Files.readString(folder.resolve("seawall.properties")))
                .contains("\nseawall.dependencies.port-" + port + ".timeout=");
        for (String name : List.of("seawall.yaml", "seawall.properties")) {
            assertThat(SeawallConfig.load(folder.resolve(name)).dependencies()).containsExactly("port-" + port);
        }
    }

    @Test
    void aSlowResolverIsFoundBeforeTheServiceMeetsIt() throws Exception {
        assertThat(ReverseLookups.areSlow(List.of("127.0.0.2"), address -> LockSupport.parkNanos(60_000_000_000L)))
                .isTrue();
        assertThat(ReverseLookups.areSlow(List.of(), ReverseLookups::lookUp)).isFalse();
    }

    /** Opens one connection after another to itself, by address. */
    public static final class Dialler {
        public static void main(String[] arguments) throws Exception {
            InetAddress address = InetAddress.getByAddress(new byte[] {127, 0, 0, 1});
            try (ServerSocket server = new ServerSocket(0, 50, address)) {
                System.out.println("ready");
                for (int call = 0; call < 6000; call++, Thread.sleep(10)) {
                    try (Socket client =
                                    new Socket(InetAddress.getByAddress(address.getAddress()), server.getLocalPort());
                            Socket accepted = server.accept()) {
                        client.getOutputStream().write(accepted.getPort());
                    }
                }
            }
        }
    }

    /** The service's hosts file is a pipe that nobody writes to. */
    @Test
    @EnabledOnOs(OS.LINUX)
    @EnabledForJreRange(max = JRE.JAVA_21)
    void aScanStopsOnceTheServiceWaitsForAReverseLookup() throws Exception {
        Path hosts = folder.resolve("hosts");
        assertThat(new ProcessBuilder("mkfifo", hosts.toString()).start().waitFor())
                .isZero();
        Process service = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Djdk.net.hosts.file=" + hosts,
                        "-cp",
                        System.getProperty("java.class.path"),
                        Dialler.class.getName())
                .start();
        open.add(service::destroyForcibly);
        assertThat(service.inputReader(UTF_8).readLine()).isEqualTo("ready");

        assertThat(refusalOf(service.pid(), "--for", "2m")).contains("stopped at once", "reverse lookup");
        assertThat(dev.seawall.cli.jvm.TargetJvm.of(service.pid()).run("JFR.check"))
                .contains("No available recordings");
    }

    @Test
    void aFileThatHoldsTheEnvironmentIsCalledOut() throws Exception {
        try (Recording other = new Recording()) {
            other.enable("jdk.InitialEnvironmentVariable").with("period", "beginChunk");
            other.start();
            assertThat(Run.of("scan", record(Duration.ZERO, () -> {})).out()).contains("holds the JVM's environment");
        }
    }

    @Test
    void aRecordingThatLeftQuickReadsOutSaysSo() throws Exception {
        assertThat(Run.of("scan", record(ofMillis(20), () -> {})).out())
                .contains("threshold for reads was", "No calls to other services were seen");
    }

    @Test
    void itsFilesLoadAndNeverReplaceAFile() throws Exception {
        int port = server(false);
        Path file = record(Duration.ZERO, () -> ask(port, 0));
        Path into = folder.resolve("new folder");

        Run.of("scan", file, "--write", into, "--url", "http://127.0.0.1:8080/a?b='c'");

        assertThat(Review.of(into.resolve("seawall.yaml"))).noneMatch(dev.seawall.config.Finding::isError);
        assertThat(Files.readString(into.resolve("seawall.yaml"))).contains("ms  # proposed");
        assertThat(SeawallConfig.load(into.resolve("seawall.yaml")).dependencies())
                .containsExactly("port-" + port);
        assertThat(Run.of("drill", "--dry-run", into.resolve("drill.yaml")).out())
                .contains("-> 127.0.0.1:" + port, "8080/a at");
        assertThat(Files.readString(into.resolve("drill.yaml"))).contains("/a?b=''c''");
        Files.delete(into.resolve("seawall.yaml"));
        assertThat(Run.of("scan", file, "--write", into).err()).contains("drill.yaml exists, and is never overwritten");
        assertThat(into.resolve("seawall.yaml")).doesNotExist();
    }

    @Test
    void aBusyServiceIsSparedAndTheReportSaysSo() throws Exception {
        ServerSocket server = new ServerSocket(0, 1, LOOPBACK);
        Socket client = new Socket(LOOPBACK, server.getLocalPort());
        Socket accepted = server.accept();
        open.addAll(List.of(server, client, accepted));
        new Thread(new FutureTask<>(() -> {
                    while (true) { // until the sockets are closed
                        client.getOutputStream().write(1);
                        accepted.getOutputStream()
                                .write(accepted.getInputStream().read());
                        client.getInputStream().read();
                    }
                }))
                .start();

        assertThat(Run.of("scan", SELF, "--for", "6s").out())
                .contains(":" + server.getLocalPort() + "  NO TIMEOUT", "The service is busy", "1 dependency,");
    }

    private static String refusalOf(Object... arguments) {
        Run run = Run.of(Stream.concat(Stream.of("scan"), Stream.of(arguments)).toArray());
        assertThat(run.exit()).isEqualTo(2);
        return run.err();
    }

    @Test
    void whatCannotBeScannedGetsItsCauseAndIsLeftAlone() throws Exception {
        Process other = new ProcessBuilder("sleep", "60").start();
        open.add(other::destroy);
        assertThat(refusalOf(other.pid())).contains("is no JVM");
        assertThat(other.isAlive()).isTrue();
        assertThat(refusalOf(0) + refusalOf(99_999_999_999L))
                .contains("No process has the id 0", "No process has the id 99999999999");
        assertThat(refusalOf(SELF, "--for", "30")).contains("--for");
        assertThat(refusalOf("missing.jfr")).contains("no such file");
        assertThat(refusalOf(Files.writeString(folder.resolve("text.jfr"), "text ".repeat(50))))
                .contains("no flight recording");

        byte[] whole = Files.readAllBytes(record(Duration.ZERO, () -> {}));
        byte[] unfinished = whole.clone();
        unfinished[64] = -1;
        byte[] scrambled = whole.clone();
        Arrays.fill(scrambled, 68, scrambled.length, (byte) 7);
        for (byte[] damaged : List.of(Arrays.copyOf(whole, whole.length / 2), unfinished, scrambled)) {
            assertThat(refusalOf(Files.write(folder.resolve("damaged.jfr"), damaged)))
                    .contains("the recording is damaged");
        }
    }

    @Test
    void aRecordingHasOnlySocketsInItAndIsGoneAfterAnInterruption() throws Exception {
        Path temporary = Files.createDirectory(folder.resolve("with space"));
        Process scan = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-Djava.io.tmpdir=" + temporary,
                        "-cp",
                        System.getProperty("java.class.path"),
                        Seawall.class.getName(),
                        "scan",
                        String.valueOf(SELF),
                        "--for",
                        "2m")
                .redirectErrorStream(true)
                .start();
        open.add(scan::destroy);
        assertThat(scan.inputReader(UTF_8).readLine()).startsWith("Watching process");
        assertThat(FlightRecorder.getFlightRecorder().getRecordings())
                .singleElement()
                .satisfies(recording -> {
                    assertThat(recording.getSettings().keySet())
                            .isNotEmpty()
                            .allMatch(key -> key.startsWith("jdk.Socket"));
                    assertThat(recording.getMaxSize()).isEqualTo(200 << 20);
                    assertThat(recording.getDestination())
                            .as("what a killed scan would leave")
                            .isEqualTo(Path.of("/dev/null"));
                });

        assertThat(dev.seawall.cli.jvm.TargetJvm.of(SELF).run("JFR.configure"))
                .as("a JVM that has recorded before")
                .contains("Stack depth: 64");

        scan.toHandle().destroy();
        scan.waitFor();

        assertThat(FlightRecorder.getFlightRecorder().getRecordings()).isEmpty();
        assertThat(temporary).isEmptyDirectory();
    }
}
