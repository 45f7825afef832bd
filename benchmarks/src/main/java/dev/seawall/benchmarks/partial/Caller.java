package dev.seawall.benchmarks.partial;

import dev.seawall.CallContext;
import dev.seawall.Guard;
import dev.seawall.Priority;
import dev.seawall.Registration;
import dev.seawall.Replicas;
import dev.seawall.http.GuardedHttpClient;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;

/** One way to call a dependency. All of them use the JDK's client, and give up after a second. */
interface Caller extends AutoCloseable {
    Duration TIMEOUT = Duration.ofSeconds(1);

    /** {@code part} is what its outcome is counted under. */
    record Call(String part, String method, String path, Priority priority) {
        static Call of(String part, String method, String path) {
            return new Call(part, method, path, Priority.NORMAL);
        }

        HttpRequest.Builder to(URI address) {
            return HttpRequest.newBuilder(address.resolve(path))
                    .method(
                            method,
                            method.equals("GET")
                                    ? HttpRequest.BodyPublishers.noBody()
                                    : HttpRequest.BodyPublishers.ofString("order"));
        }
    }

    /** The future gives the status, or fails. */
    CompletableFuture<Integer> send(Call call);

    @Override
    default void close() {}

    static HttpClient newClient() {
        return HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    }

    static CompletableFuture<Integer> send(HttpClient client, HttpRequest.Builder request) {
        return client.sendAsync(request.build(), HttpResponse.BodyHandlers.discarding())
                .thenApply(HttpResponse::statusCode);
    }

    /** A round robin. It passes the priority on, so that a server can shed by it. */
    static Caller unprotected(List<URI> replicas) {
        HttpClient client = newClient();
        AtomicInteger turn = new AtomicInteger();
        return call -> send(
                client,
                call.to(replicas.get(turn.getAndIncrement() % replicas.size()))
                        .header("Seawall-Priority", call.priority.name())
                        .timeout(TIMEOUT));
    }

    static Guard.Builder standard() {
        return Guard.standard("pricing").timeout(TIMEOUT);
    }

    static Caller seawall(Guard.Builder guard, List<URI> replicas) {
        if (replicas.size() > 1) {
            guard.replicas(Replicas.of(replicas.stream().map(URI::toString).toArray(String[]::new)));
        }
        HttpClient client = GuardedHttpClient.wrap(newClient(), guard.build());
        return call -> {
            try (Registration attached =
                    CallContext.current().withPriority(call.priority).attach()) {
                return send(client, call.to(replicas.get(0)));
            }
        };
    }
}
