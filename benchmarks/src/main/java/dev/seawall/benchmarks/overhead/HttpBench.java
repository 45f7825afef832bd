package dev.seawall.benchmarks.overhead;

import static java.time.Duration.ofSeconds;

import dev.seawall.Guard;
import dev.seawall.Hedge;
import dev.seawall.benchmarks.Comparison;
import dev.seawall.benchmarks.Targets;
import dev.seawall.http.GuardedHttpClient;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.HdrHistogram.ConcurrentHistogram;
import org.HdrHistogram.Histogram;
import org.eclipse.jetty.io.Content;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.util.Callback;

/** Each guarded client beside its bare one, on loopback: their throughput, and what hedging does to a slow tail. */
public final class HttpBench {
    private static final int CALLERS = 4;
    private static final String LARGE = "x".repeat(100_000);
    private static final int TAIL_REQUESTS = 4000;

    private final ExecutorService callers = Executors.newFixedThreadPool(CALLERS);
    private final AtomicLong served = new AtomicLong();
    private final HttpClient bare =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final Server server = new Server(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
    private final Targets targets = new Targets();

    private HttpBench() {}

    public static void main(String[] args) throws Exception {
        HttpBench bench = new HttpBench();
        bench.startServer();
        for (String part : Targets.parts(args, "clients", "grpc", "hedging")) {
            switch (part) {
                case "clients" -> bench.throughput();
                case "grpc" -> GrpcCalls.compare(bench.targets);
                default -> bench.hedging();
            }
        }
        bench.targets.exit();
    }

    private void startServer() throws Exception {
        Random random = new Random(1);
        server.setHandler(new Handler.Abstract() {
            @Override
            public boolean handle(Request request, Response response, Callback done) throws InterruptedException {
                served.incrementAndGet();
                if (request.getHttpURI().getPath().equals("/tail")) {
                    Thread.sleep(random.nextDouble() < 0.02 ? 200 : 5);
                }
                Content.Sink.write(
                        response, true, request.getHttpURI().getPath().equals("/large") ? LARGE : "ok", done);
                return true;
            }
        });
        server.start();
    }

    private void throughput() throws Exception {
        Guard guard = Guard.standard("bench").timeout(ofSeconds(10)).build();
        for (String size : List.of("small", "large")) {
            for (HttpContender client :
                    HttpContender.all(bare, guard, server.getURI().resolve("/" + size))) {
                if (client.name().contains(System.getProperty("only", ""))) {
                    targets.atLeast(
                            client.name() + ", " + size + ", over bare",
                            Comparison.ofCalls(CALLERS, client.guarded(), client.bare()),
                            0.96);
                }
            }
        }
    }

    private void hedging() throws Exception {
        URI tail = server.getURI().resolve("/tail");
        HttpClient hedged = GuardedHttpClient.wrap(
                bare,
                Guard.standard("bench")
                        .timeout(ofSeconds(10))
                        .hedge(Hedge.afterPercentile(0.95))
                        .build());
        load(HttpContender.get(hedged, tail), TAIL_REQUESTS / 4);
        double plainP99 = load(HttpContender.get(bare, tail), TAIL_REQUESTS).getValueAtPercentile(99) / 1e6;
        served.set(0);
        double hedgedP99 = load(HttpContender.get(hedged, tail), TAIL_REQUESTS).getValueAtPercentile(99) / 1e6;
        System.out.printf(
                Locale.ROOT,
                "p99 with 2%% of answers at 200 ms and the rest at 5 ms: bare %.1f ms, hedged %.1f ms%n",
                plainP99,
                hedgedP99);
        targets.atLeast("Hedged: times lower p99", plainP99 / hedgedP99, 5);
        targets.atMost("Hedged: percent more requests", 100.0 * served.get() / TAIL_REQUESTS - 100, 10);
    }

    private Histogram load(Callable<String> client, int requests) throws Exception {
        Histogram latencies = new ConcurrentHistogram(TimeUnit.MINUTES.toNanos(1), 2);
        Callable<Boolean> caller = () -> {
            for (int i = 0; i < requests / CALLERS; i++) {
                long start = System.nanoTime();
                if (!client.call().equals("ok")) {
                    throw new IllegalStateException("A request failed");
                }
                latencies.recordValue(System.nanoTime() - start);
            }
            return true;
        };
        for (Future<Boolean> done : callers.invokeAll(Collections.nCopies(CALLERS, caller))) {
            done.get();
        }
        return latencies;
    }
}
