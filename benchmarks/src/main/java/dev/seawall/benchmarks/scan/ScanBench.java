package dev.seawall.benchmarks.scan;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.seawall.benchmarks.Median;
import dev.seawall.benchmarks.Targets;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import jdk.jfr.Recording;
import okhttp3.OkHttpClient;
import okhttp3.Request;
import org.eclipse.jetty.io.Content;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.util.Callback;

/**
 * Scans this JVM, which is a service that calls a dependency on each request and has more requests than its cores can serve.
 * The dependency and the load are in a second JVM, which is not recorded.
 */
public final class ScanBench {
    private static final int CALLERS = 8;
    private static final int ROUNDS = 3;
    private static final int SCAN_SECONDS = 30;
    private static final int BARE_SECONDS = 10;
    private static final int WARM_UP_SECONDS = 60;
    private static final int LONGEST_RUN_SECONDS = 600;
    private static final String JAVA =
            Path.of(System.getProperty("java.home"), "bin", "java").toString();
    private static final String CLI = "seawall-cli/target/seawall.jar";
    private static final OkHttpClient CLIENT = new OkHttpClient.Builder()
            .connectionPool(new okhttp3.ConnectionPool(CALLERS, 1, TimeUnit.MINUTES))
            .build();
    private static final LongAdder SERVED = new LongAdder();

    private ScanBench() {}

    public static void main(String[] arguments) throws Exception {
        boolean floor = List.of(arguments).equals(List.of("floor"));
        if (arguments.length > 0 && !floor) {
            playTheOutsideWorld(arguments[0]);
        }
        CompletableFuture<String> dependency = new CompletableFuture<>();
        String service = serve(() -> get(dependency.join()));
        Process outside = new ProcessBuilder(
                        JAVA, "-cp", System.getProperty("java.class.path"), ScanBench.class.getName(), service)
                .start();
        Targets targets = new Targets();
        try {
            dependency.complete(outside.inputReader(UTF_8).readLine());
            SECONDS.sleep(WARM_UP_SECONDS);
            if (floor) {
                measureAnEmptyRecording();
                outside.destroyForcibly();
                System.exit(0);
            }
            double[] shares = new double[ROUNDS];
            for (int round = 0; round < ROUNDS; round++) {
                shares[round] = shareWhileScanned();
            }
            targets.atLeast(
                    "Requests a second while scanned, % of those before and after",
                    100 * Median.of(shares.clone()), 95);
            targets.atLeast("The same in the first scan, which starts Flight Recorder", 100 * shares[0], 90);
        } finally {
            outside.destroyForcibly();
        }
        readALargeRecording(targets);
        targets.exit();
    }

    private static void playTheOutsideWorld(String service) throws Exception {
        System.out.println(serve(() -> "ok"));
        Callable<String> caller = () -> {
            while (true) {
                get(service);
            }
        };
        Executors.newFixedThreadPool(CALLERS)
                .invokeAll(Collections.nCopies(CALLERS, caller), LONGEST_RUN_SECONDS, SECONDS);
        System.exit(0);
    }

    private static String get(String url) throws IOException {
        return CLIENT.newCall(new Request.Builder().url(url).build())
                .execute()
                .body()
                .string();
    }

    private static String serve(Callable<String> page) throws Exception {
        Server server = new Server(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
        server.setHandler(new Handler.Abstract() {
            @Override
            public boolean handle(org.eclipse.jetty.server.Request request, Response response, Callback done)
                    throws Exception {
                Content.Sink.write(response, true, page.call(), done);
                SERVED.increment();
                return true;
            }
        });
        server.start();
        return server.getURI().toString();
    }

    private static double rate(int seconds) throws InterruptedException {
        long before = SERVED.sum();
        SECONDS.sleep(seconds);
        return (double) (SERVED.sum() - before) / seconds;
    }

    /** Starting Flight Recorder rewrites classes of the JDK, and the code that was compiled from them is compiled again. */
    private static void measureAnEmptyRecording() throws Exception {
        double before = rate(BARE_SECONDS);
        double recorded;
        try (Recording noEvents = new Recording()) {
            noEvents.start();
            recorded = rate(SCAN_SECONDS);
        }
        double bare = (before + rate(BARE_SECONDS)) / 2;
        System.out.printf(
                Locale.ROOT,
                "A first recording with no events: %.1f%% of %.0f a second%n",
                100 * recorded / bare,
                bare);
    }

    private static double shareWhileScanned() throws Exception {
        double before = rate(BARE_SECONDS);
        Process scan = new ProcessBuilder(
                        JAVA,
                        "-jar",
                        CLI,
                        "scan",
                        String.valueOf(ProcessHandle.current().pid()),
                        "--for",
                        SCAN_SECONDS + "s")
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .start();
        if (!String.valueOf(scan.errorReader(UTF_8).readLine()).startsWith("Watching")) {
            throw new IllegalStateException("The scan did not start");
        }
        double scanned = rate(SCAN_SECONDS);
        scan.waitFor();
        double bare = (before + rate(BARE_SECONDS)) / 2;
        System.out.printf(Locale.ROOT, "  %.1f%% of %.0f a second%n", 100 * scanned / bare, bare);
        return scanned / bare;
    }

    private static void readALargeRecording(Targets targets) throws Exception {
        Path part = Files.createTempFile("part", ".jfr");
        Path whole = Files.createTempFile("whole", ".jfr");
        try (Recording recording = new Recording()) {
            String url = serve(() -> "ok");
            List.of("jdk.SocketRead", "jdk.SocketWrite")
                    .forEach(event -> recording.enable(event).withoutThreshold().withStackTrace());
            recording.start();
            for (int i = 0; i < 100_000; i++) {
                get(url);
            }
            recording.stop();
            recording.dump(part);
            while (Files.size(whole) < 200 << 20) { // a recording is a row of chunks that each stand alone
                Files.write(whole, Files.readAllBytes(part), StandardOpenOption.APPEND);
            }
            long start = System.nanoTime();
            Process scan = new ProcessBuilder(JAVA, "-Xmx256m", "-jar", CLI, "scan", whole.toString())
                    .inheritIO()
                    .start();
            int exit = scan.waitFor();
            System.out.printf(
                    Locale.ROOT, "Read %d MB in %.1f s%n", Files.size(whole) >> 20, (System.nanoTime() - start) / 1e9);
            targets.atMost("Exit code of that scan, in 256 MB of heap", exit, 0);
        } finally {
            Files.delete(part);
            Files.delete(whole);
        }
    }
}
