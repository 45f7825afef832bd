package dev.seawall.examples.demo;

import dev.seawall.Guard;
import dev.seawall.PartState;
import dev.seawall.Replicas;
import dev.seawall.examples.shop.Backends;
import dev.seawall.examples.shop.WebServer;
import dev.seawall.http.GuardedHttpClient;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;

/** How many of the same calls succeed by a round robin and through a guard, when one of three replicas dies. */
record DyingReplica(int calls, int bare, int guarded, List<PartState> replicas) {
    private static final int CALLS = 120;

    static DyingReplica run() throws IOException, InterruptedException {
        List<WebServer> servers = List.of(Backends.pricing(0), Backends.pricing(0), Backends.pricing(0));
        List<URI> urls = servers.stream().map(WebServer::url).toList();
        Guard pricing = Guard.standard("pricing")
                .timeout(Duration.ofSeconds(1))
                .replicas(Replicas.of(urls.stream().map(URI::toString).toArray(String[]::new)))
                .build();
        HttpClient bareClient = HttpClient.newHttpClient();
        HttpClient guardedClient = GuardedHttpClient.wrap(HttpClient.newHttpClient(), pricing);
        int bare = 0;
        int guarded = 0;
        for (int call = 0; call < CALLS; call++) {
            if (call == CALLS / 4) {
                servers.get(1).close();
            }
            bare += answers(bareClient, urls.get(call % urls.size()));
            guarded += answers(guardedClient, urls.get(0));
        }
        servers.get(0).close();
        servers.get(2).close();
        return new DyingReplica(CALLS, bare, guarded, pricing.replicas());
    }

    private static int answers(HttpClient client, URI server) throws InterruptedException {
        try {
            HttpRequest request =
                    HttpRequest.newBuilder(server.resolve("/prices/kettle")).build();
            return client.send(request, HttpResponse.BodyHandlers.discarding()).statusCode() == 200 ? 1 : 0;
        } catch (IOException failed) {
            return 0;
        }
    }
}
