package dev.seawall.partial;

import dev.seawall.Attempt;
import dev.seawall.CallContext;
import dev.seawall.Guard;
import dev.seawall.Operation;
import dev.seawall.Priority;
import dev.seawall.Registration;
import dev.seawall.spi.CallAdapter;
import dev.seawall.spi.Verdict;
import dev.seawall.spi.http.HttpAttempt;
import dev.seawall.spi.http.HttpCall;
import dev.seawall.spi.http.HttpGuard;
import dev.seawall.test.ManualTime;
import java.io.IOException;
import java.net.ConnectException;
import java.net.URI;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.logging.Level;
import java.util.logging.Logger;

/** An HTTP client with no sockets. It is an adapter like the real ones, and its server answers on manual time. */
final class SimulatedClient {
    /** {@code number} tells a call from the others, and {@code attempt} starts at 1. */
    record Request(long number, String method, String path, Priority priority, int attempt, String replica) {}

    /** A status of zero refuses the connection. */
    record Reply(int status, long millis, Map<String, String> headers) {
        static final Reply REFUSED = of(0, 0);
        static final Reply NEVER = of(200, 1_000_000_000);
        static final Reply SHED = of(503, 1).with("Seawall-Refused", "shed").with("Retry-After", "2");

        static Reply of(int status, long millis) {
            return new Reply(status, millis, Map.of());
        }

        Reply with(String name, String value) {
            Map<String, String> more = new HashMap<>(headers);
            more.put(name, value);
            return new Reply(status, millis, more);
        }
    }

    interface Server {
        Reply answer(Request request);
    }

    private record Judged(int status, Verdict verdict) {}

    private static final Logger LOG = Logger.getLogger("dev.seawall");

    final ManualTime time = ManualTime.create();
    final Guard guard;
    private final HttpGuard http;
    private final Server server;
    private long calls;

    /** Those that reached a server. */
    long requests;

    SimulatedClient(Guard.Builder guard, Server server) {
        this.guard = guard.timeSource(time).build();
        this.http = HttpGuard.of(this.guard);
        this.server = server;
    }

    static Guard.Builder standard() {
        return Guard.standard("pricing").timeout(Duration.ofSeconds(1));
    }

    /** Silences the log until the result is closed. */
    static Registration quietly() {
        LOG.setLevel(Level.OFF);
        return () -> LOG.setLevel(null);
    }

    double seconds() {
        return time.nanoTime() / 1e9;
    }

    void advanceTo(double seconds) {
        time.advance(Duration.ofNanos(Math.max(0, (long) (seconds * 1e9) - time.nanoTime())));
    }

    CompletableFuture<Integer> send(String method, String path) {
        return send(method, path, Priority.NORMAL);
    }

    /** The future gives the status, or zero for any exception. */
    CompletableFuture<Integer> send(String method, String path, Priority priority) {
        long number = calls++;
        try (Registration attached =
                CallContext.current().withPriority(priority).attach()) {
            HttpCall call = http.begin(method, () -> URI.create("http://pricing" + path), name -> List.of());
            return guard.callAsync(Operation.of(adapterOf(call)), () -> attempt(call, number, method, path, priority))
                    .handle((judged, failure) -> failure == null ? judged.status : 0);
        }
    }

    private static CallAdapter<Judged> adapterOf(HttpCall call) {
        return new CallAdapter<>(call.traits()) {
            @Override
            public Verdict judgeResult(Judged result) {
                return result.verdict;
            }

            @Override
            public String route() {
                return call.route();
            }
        };
    }

    private CompletableFuture<Judged> attempt(HttpCall call, long number, String method, String path, Priority priority)
            throws IOException {
        HttpAttempt attempt = call.beginAttempt();
        String replica = attempt.replicaUrl(true).map(URI::getHost).orElse("pricing");
        Reply reply = server.answer(
                new Request(number, method, path, priority, Attempt.current().number(), replica));
        if (reply.status == 0) {
            attempt.wasNeverSent();
            throw new ConnectException("Connection refused");
        }
        requests++;
        attempt.wasAnsweredDirectly();
        CompletableFuture<Judged> answer = new CompletableFuture<>();
        Registration timer = time.runAt(
                time.nanoTime() + reply.millis * 1_000_000,
                () -> answer.complete(new Judged(
                        reply.status,
                        attempt.judge(
                                reply.status,
                                name -> reply.headers.containsKey(name)
                                        ? List.of(reply.headers.get(name))
                                        : List.of()))));
        Attempt.current().onCancel(() -> {
            timer.close();
            answer.cancel(false);
        });
        return answer;
    }
}
