package dev.seawall.cli.drill;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.seawall.testservers.PrivateServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;

/** A shop of eight threads and its pricing service, with a choice of flaws. */
final class ToyService implements AutoCloseable {
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

    enum Key {
        NONE,
        NEW_EACH_TIME,
        ONE
    }

    final int proxyPort;
    volatile Key key = Key.NONE;
    private Socket broker;
    final Set<String> orders = ConcurrentHashMap.newKeySet();
    volatile int timeoutMillis = 500;
    volatile int attempts = 1;
    volatile boolean bypassesProxy;
    volatile boolean givesUpForGood;
    volatile boolean pricingSendsNoBody;
    private volatile boolean hasFailed;

    private final ExecutorService threads = Executors.newFixedThreadPool(8);
    private final HttpServer shop = HttpServer.create(new InetSocketAddress(LOOPBACK, 0), 500);
    private final HttpServer pricing = HttpServer.create(new InetSocketAddress(LOOPBACK, 0), 500);

    ToyService() throws IOException {
        proxyPort = PrivateServer.freePort();
        pricing.createContext("/", exchange -> {
            exchange.getResponseHeaders().add("Price", "EUR 12");
            answer(exchange, pricingSendsNoBody ? "" : "EUR 12");
        });
        AtomicInteger refusals = new AtomicInteger();
        shop.createContext("/busy", exchange -> {
            exchange.sendResponseHeaders(refusals.incrementAndGet() % 2 == 0 ? 503 : 504, -1);
            exchange.close();
        });
        shop.createContext("/product", exchange -> answer(exchange, price()));
        shop.createContext("/pay", exchange -> answer(exchange, pay()));
        shop.createContext("/publish", exchange -> {
            publish();
            answer(exchange, "sent");
        });
        shop.createContext("/cart", exchange -> answer(exchange, "empty"));
        shop.createContext("/order", exchange -> {
            orders.add(exchange.getRequestMethod() + " "
                    + exchange.getRequestHeaders().getFirst("Authorization") + " "
                    + new String(exchange.getRequestBody().readAllBytes(), UTF_8));
            answer(exchange, "taken");
        });
        shop.createContext("/report", exchange -> {
            try {
                Thread.sleep(300);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
            answer(exchange, "sales");
        });
        shop.setExecutor(threads);
        pricing.start();
        shop.start();
    }

    String url(String path) {
        return "http://127.0.0.1:" + shop.getAddress().getPort() + path;
    }

    int pricingPort() {
        return pricing.getAddress().getPort();
    }

    private String price() {
        for (int attempt = 0; attempt < attempts && !(givesUpForGood && hasFailed); attempt++) {
            boolean connected = false;
            try (Socket socket = new Socket(LOOPBACK, bypassesProxy ? pricingPort() : proxyPort)) {
                connected = true;
                socket.setSoTimeout(timeoutMillis);
                socket.getOutputStream().write("GET / HTTP/1.0\r\n\r\n".getBytes(UTF_8));
                return new String(socket.getInputStream().readAllBytes(), UTF_8);
            } catch (IOException e) {
                hasFailed = connected;
            }
        }
        return "no price";
    }

    /** Every payment has the same body, so only counting can tell a repeat. */
    private String pay() throws IOException {
        UUID one = UUID.randomUUID();
        for (int attempt = 0; attempt < 2; attempt++) {
            try (Socket socket = new Socket(LOOPBACK, proxyPort)) {
                String header = key == Key.NONE
                        ? ""
                        : "Idempotency-Key: " + (key == Key.ONE ? one : UUID.randomUUID()) + "\r\n";
                socket.getOutputStream()
                        .write(("POST /charges/4111 HTTP/1.0\r\n" + header + "Content-Length: 9\r\n\r\ncard=4111")
                                .getBytes(UTF_8));
                if (socket.getInputStream().readAllBytes().length > 0) {
                    return "paid";
                }
            }
        }
        return "unknown";
    }

    private synchronized void publish() {
        try {
            broker = broker == null ? new Socket(LOOPBACK, proxyPort) : broker;
            broker.getOutputStream().write(1);
        } catch (IOException reset) {
            broker = null;
        }
    }

    private static void answer(HttpExchange exchange, String text) throws IOException {
        try (exchange) {
            byte[] body = text.getBytes(UTF_8);
            exchange.sendResponseHeaders(200, body.length == 0 ? -1 : body.length);
            exchange.getResponseBody().write(body);
        }
    }

    @Override
    public void close() {
        shop.stop(0);
        pricing.stop(0);
        threads.shutdownNow();
    }
}
