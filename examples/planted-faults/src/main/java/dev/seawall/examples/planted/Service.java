package dev.seawall.examples.planted;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMillis;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.seawall.Guard;
import dev.seawall.Replicas;
import dev.seawall.http.GuardedHttpClient;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntUnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A shop and its back end, on the ports of {@code drill.yaml}. Its arguments are the {@link Flaw}s to plant. */
public final class Service implements AutoCloseable {
    private static final int THREADS = 12;

    private final IntUnaryOperator ports;
    private final ExecutorService threads = Executors.newFixedThreadPool(THREADS + 1);
    private final Set<String> booked = ConcurrentHashMap.newKeySet();
    private final HttpServer backEnd;
    private final HttpServer shop;

    Service(Set<Flaw> flaws, IntUnaryOperator ports) throws IOException {
        this.ports = ports;
        backEnd = listen(9310);
        page(backEnd, "/prices", () -> "EUR 12");
        page(backEnd, "/ratings", () -> "four stars");
        page(backEnd, "/stock", () -> "7 left");
        page(backEnd, "/charges", () -> "charged");
        backEnd.createContext("/entries", exchange -> {
            booked.add(new String(exchange.getRequestBody().readAllBytes(), UTF_8));
            answer(exchange, 200, "booked");
        });
        backEnd.start();

        HttpClient bare =
                HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
        Pricing pricing = new Pricing(flaws, bare, url(9311));
        Orders orders = new Orders(flaws, bare, url(9331), url(9341));
        shop = listen(9300);
        page(shop, "/price", () -> pricing.ask("/prices"));
        page(shop, "/rating", () -> pricing.ask("/ratings"));
        page(shop, "/stock", stock(flaws, bare));
        page(shop, "/order", orders::place);
        page(shop, "/cart", () -> "empty");
        shop.createContext(
                "/settled",
                exchange -> answer(
                        exchange,
                        booked.size() == orders.placed() ? 200 : 409,
                        booked.size() + " of " + orders.placed() + " are booked"));
        shop.setExecutor(threads);
        shop.start();
        var unused = threads.submit(() -> {
            orders.bookUntilInterrupted();
            return true;
        });
    }

    public static void main(String[] flaws) throws IOException {
        new Service(
                Stream.of(flaws)
                        .map(name -> Flaw.valueOf(name.toUpperCase(Locale.ROOT).replace('-', '_')))
                        .collect(Collectors.toSet()),
                port -> port);
    }

    private Callable<String> stock(Set<Flaw> flaws, HttpClient bare) {
        List<URI> replicas = List.of(url(9321), url(9322), url(9323));
        if (flaws.contains(Flaw.BLIND_ROUND_ROBIN)) {
            AtomicInteger turn = new AtomicInteger();
            return () -> send(
                    bare,
                    HttpRequest.newBuilder(replicas.get(turn.getAndIncrement() % replicas.size())
                            .resolve("/stock")));
        }
        HttpClient client = GuardedHttpClient.wrap(
                bare,
                Guard.standard("stock")
                        .timeout(ofMillis(700))
                        .replicas(
                                Replicas.of(replicas.stream().map(URI::toString).toArray(String[]::new)))
                        .build());
        return () -> send(client, HttpRequest.newBuilder(replicas.get(0).resolve("/stock")));
    }

    static String send(HttpClient client, HttpRequest.Builder request) throws IOException, InterruptedException {
        HttpResponse<String> response = client.send(request.build(), HttpResponse.BodyHandlers.ofString());
        if (response.statusCode() != 200) {
            throw new IOException("Status " + response.statusCode());
        }
        return response.body();
    }

    private URI url(int port) {
        return URI.create("http://127.0.0.1:" + ports.applyAsInt(port));
    }

    private HttpServer listen(int port) throws IOException {
        System.setProperty("sun.net.httpserver.nodelay", "true");
        return HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), ports.applyAsInt(port)), 500);
    }

    private static void page(HttpServer server, String path, Callable<String> content) {
        server.createContext(path, exchange -> {
            try {
                answer(exchange, 200, content.call());
            } catch (Exception e) {
                answer(exchange, 502, "failed");
            }
        });
    }

    private static void answer(HttpExchange exchange, int status, String text) throws IOException {
        try (exchange) {
            byte[] body = text.getBytes(UTF_8);
            exchange.sendResponseHeaders(status, body.length);
            exchange.getResponseBody().write(body);
        }
    }

    @Override
    public void close() {
        shop.stop(0);
        backEnd.stop(0);
        threads.shutdownNow();
    }
}
