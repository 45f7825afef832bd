package dev.seawall.project;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpServer;
import dev.seawall.Attempt;
import dev.seawall.Bulkhead;
import dev.seawall.CallContext;
import dev.seawall.CallTimeoutException;
import dev.seawall.CircuitBreaker;
import dev.seawall.Guard;
import dev.seawall.Hedge;
import dev.seawall.Operation;
import dev.seawall.Outcome;
import dev.seawall.PerKey;
import dev.seawall.Priority;
import dev.seawall.RateLimit;
import dev.seawall.Replicas;
import dev.seawall.Retry;
import dev.seawall.cache.LastGood;
import dev.seawall.cache.Served;
import dev.seawall.config.SeawallConfig;
import dev.seawall.http.GuardedHttpClient;
import dev.seawall.micrometer.GuardTracing;
import dev.seawall.micrometer.SeawallMeters;
import dev.seawall.shed.LoadShedder;
import dev.seawall.test.Chaos;
import dev.seawall.test.Fault;
import dev.seawall.test.FaultProxy;
import dev.seawall.test.ManualTime;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.micrometer.observation.ObservationRegistry;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.net.http.HttpTimeoutException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The examples in the manual's pages on the guard, run for real. */
class ManualExamplesTest {
    @SuppressWarnings("serial")
    static final class InvalidSkuException extends RuntimeException {}

    record Reply(int status, AtomicBoolean closed) {
        void close() {
            closed.set(true);
        }
    }

    private final String sku = "kettle";
    private final Guard pricing =
            Guard.standard("pricing").timeout(ofSeconds(30)).build();
    private HttpServer server;

    @TempDir
    Path folder;

    @BeforeEach
    void startServer() throws IOException {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", exchange -> {
            exchange.sendResponseHeaders(204, -1);
            exchange.close();
        });
        server.start();
    }

    @AfterEach
    void stopServer() {
        server.stop(0);
    }

    private static String fetch(String sku) throws IOException {
        if (sku.isEmpty()) {
            throw new IOException();
        }
        return "9 EUR";
    }

    private static CompletableFuture<String> fetchAsync(String sku) throws IOException {
        return CompletableFuture.completedFuture(fetch(sku));
    }

    private static HttpRequest requestTo(int port) {
        return HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port)).build();
    }

    @Test
    void aGuardAndItsCalls() throws IOException {
        AtomicBoolean pricingIsOn = new AtomicBoolean(true);
        Guard pricing = Guard.builder("pricing")
                .timeout(ofSeconds(1))
                .attemptTimeout(ofMillis(200))
                .bulkhead(Bulkhead.of(20))
                .retry(Retry.attempts(3).backoff(ofMillis(100), ofSeconds(2)))
                .breaker(CircuitBreaker.builder().breakFor(ofSeconds(30)).build())
                .ignore(InvalidSkuException.class)
                .enabledWhen(pricingIsOn::get)
                .build();
        String price = pricing.call(() -> fetch(sku)); // throws what fetch throws
        String shown = pricing.call(() -> fetch(sku), failure -> "no price");
        CompletableFuture<String> later = pricing.callAsync(() -> fetchAsync(sku));
        assertThat(List.of(price, shown, later.join())).containsOnly("9 EUR");
    }

    private CompletableFuture<String> payAsync(String price) {
        return CompletableFuture.completedFuture("paid " + price);
    }

    @Test
    void aContinuation() {
        CompletableFuture<String> receipt =
                pricing.callAsync(() -> fetchAsync(sku)).thenCompose(this::payAsync);
        assertThat(receipt.join()).isEqualTo("paid 9 EUR");
    }

    @Test
    void aGuardForEachTenant() throws IOException {
        String tenantId = "ann";
        Guard pricing = Guard.standard("pricing")
                .timeout(ofSeconds(1))
                .rateLimit(RateLimit.of(50, ofSeconds(1)))
                .perKey(PerKey.upTo(10_000).breaker().rateLimit())
                .build();
        String price = pricing.forKey(tenantId).call(() -> fetch(sku));
        assertThat(price + pricing.stats().keys()).isEqualTo("9 EUR1");
    }

    @Test
    void anAsynchronousFallback() {
        CompletableFuture<String> price =
                pricing.callAsyncWithAsyncFallback(() -> fetchAsync(sku), failure -> fetchAsync("default"));
        assertThat(price.join()).isEqualTo("9 EUR");
    }

    @Test
    void aTimeout() throws IOException {
        Guard pricing = Guard.standard("pricing")
                .timeout(ofSeconds(1))
                .attemptTimeout(ofMillis(200))
                .build();
        String price = pricing.call(() -> fetch(sku));
        assertThat(price).isEqualTo("9 EUR");
        assertSameAsYaml("timeout", pricing);
    }

    @Test
    void aBulkhead() throws IOException {
        Guard pricing = Guard.standard("pricing")
                .timeout(ofSeconds(1))
                .bulkhead(Bulkhead.of(20).withQueue(10, ofMillis(100)))
                .build();
        assertSameAsYaml("bulkhead", pricing);
    }

    @Test
    void aRetry() throws IOException {
        Guard pricing = Guard.standard("pricing")
                .timeout(ofSeconds(1))
                .attemptTimeout(ofMillis(200))
                .idempotent(true)
                .retry(Retry.attempts(3).backoff(ofMillis(100), ofSeconds(2)))
                .build();
        assertSameAsYaml("retry", pricing);
    }

    @Test
    void aRateLimit() throws IOException {
        Guard partner = Guard.standard("partner")
                .timeout(ofSeconds(1))
                .rateLimit(RateLimit.of(100, ofSeconds(1)).withMaxWait(ofMillis(200)))
                .build();
        assertSameAsYaml("rate-limit", partner);
        int tokens = 60;
        String answer = partner.call(Operation.<String>builder().cost(tokens).build(), () -> fetch(sku));
        assertThat(answer).isEqualTo("9 EUR");
    }

    private static String fetchFrom(URI replica, String sku) {
        return replica + "/" + sku;
    }

    @Test
    void replicas() throws IOException {
        Guard pricing = Guard.standard("pricing")
                .timeout(ofSeconds(1))
                .replicas(Replicas.of("http://10.0.0.1:8080", "http://10.0.0.2:8080")
                        .withStandby("https://pricing.eu.example")
                        .forUrl("http://pricing:8080"))
                .build();
        String price = pricing.call(() -> fetchFrom(pricing.replica(), sku));

        assertThat(price).matches("http://10.0.0.[12]:8080/kettle");
        assertSameAsYaml("../replicas", pricing);
    }

    @Test
    void aBreaker() throws IOException {
        Guard pricing = Guard.standard("pricing")
                .timeout(ofSeconds(1))
                .breaker(CircuitBreaker.builder()
                        .lastCalls(20)
                        .failureRatio(0.5)
                        .breakFor(ofSeconds(30))
                        .build())
                .build();
        assertSameAsYaml("breaker", pricing);
    }

    private void assertSameAsYaml(String strategy, Guard fromJava) throws IOException {
        String yaml = ManualTest.Page.read(Project.ROOT.resolve("docs/strategies/" + strategy + ".md"))
                .examples("yaml")
                .get(0);
        Path file = Files.writeString(folder.resolve("seawall.yaml"), yaml);
        assertThat(SeawallConfig.load(file).guard(fromJava.name())).hasToString(fromJava.toString());
    }

    @Test
    void anOperation() {
        Operation<Reply> lookUp = Operation.<Reply>builder()
                .failWhen(reply -> reply.status() >= 500)
                .onDiscard(Reply::close)
                .idempotent(true)
                .build();
        AtomicBoolean closed = new AtomicBoolean();
        assertThat(pricing.call(lookUp, () -> new Reply(closed.get() ? 200 : 503, closed))
                        .status())
                .isEqualTo(200);
    }

    @Test
    void aContext() throws IOException {
        CallContext urgent = CallContext.current().withTimeout(ofSeconds(3)).withPriority(Priority.HIGH);
        try (var scope = urgent.attach()) {
            pricing.call(() -> fetch(sku));
        }
        assertThat(pricing.stats().calls(Outcome.SUCCESS)).isEqualTo(1);
    }

    private static int readWithAHook(Guard guard, InetSocketAddress address) throws IOException {
        return guard.call(() -> {
            try (Socket socket = new Socket()) {
                Attempt.current().onCancel(socket); // closes it on a timeout
                socket.connect(address);
                return socket.getInputStream().read();
            }
        });
    }

    @Test
    void aHook() {
        assertThatThrownBy(() -> readWithAHook(
                        Guard.builder("silent").timeout(ofMillis(50)).build(), server.getAddress()))
                .isInstanceOf(CallTimeoutException.class);
    }

    @Test
    void aHedge() throws IOException {
        Guard search = Guard.standard("search")
                .timeout(ofSeconds(1))
                .idempotent(true)
                .hedge(Hedge.afterPercentile(0.95))
                .build();
        assertSameAsYaml("hedge", search);
    }

    @Test
    void theLastGoodValue() throws IOException {
        LastGood<String, String> prices = LastGood.of(pricing, 10_000, ofMinutes(10));
        Served<String> price = prices.call(sku, () -> fetch(sku));
        String shown = price.isStale() ? price.value() + " as of " + price.age() + " ago" : price.value();
        assertThat(shown).isEqualTo("9 EUR");
    }

    @Test
    void theClient() throws Exception {
        HttpRequest request = requestTo(server.getAddress().getPort());
        HttpClient.newHttpClient().send(request, BodyHandlers.ofString()); // loads the classes
        HttpClient client = GuardedHttpClient.standard("pricing", ofSeconds(1));
        assertThat(client.send(request, BodyHandlers.ofString()).statusCode()).isEqualTo(204);
    }

    @Test
    void manualTime() {
        ManualTime time = ManualTime.autoAdvancing();
        Guard guard =
                Guard.standard("pricing").timeout(ofSeconds(1)).timeSource(time).build();

        assertThatThrownBy(() -> guard.run(() -> time.sleep(ofHours(1)))).isInstanceOf(CallTimeoutException.class);
        assertThat(time.elapsed()).isEqualTo(ofSeconds(1));
    }

    @Test
    void theProxy() throws Exception {
        int pricingPort = server.getAddress().getPort();
        HttpClient client = GuardedHttpClient.standard("pricing", ofMillis(500));
        try (FaultProxy proxy = FaultProxy.to(pricingPort)) {
            proxy.inject(Fault.latency(ofSeconds(20)));
            HttpRequest request = requestTo(proxy.port());
            assertThatThrownBy(() -> client.send(request, BodyHandlers.ofString()))
                    .isInstanceOf(HttpTimeoutException.class);
            await().until(() -> proxy.openConnections() == 0);
        }
    }

    @Test
    void chaos() throws IOException {
        try (var chaos = Chaos.seeded(1).exception(1.0, IOException::new).injectInto(pricing)) {
            String shown = pricing.call(() -> fetch(sku), failure -> "no price");
            assertThat(shown).isEqualTo("no price");
        }
    }

    @Test
    void metersAndTraces() throws IOException {
        MeterRegistry registry = new SimpleMeterRegistry();
        ObservationRegistry observations = ObservationRegistry.create();
        LoadShedder api = LoadShedder.builder("api").build();
        Guard pricing = Guard.standard("pricing")
                .timeout(ofSeconds(1))
                .propagate(GuardTracing.carrier())
                .build();
        pricing.addListener(GuardTracing.listener(observations, pricing));
        SeawallMeters meters = SeawallMeters.in(registry);
        meters.bind(pricing);
        meters.bind(api);
        pricing.call(() -> fetch(sku));
        assertThat(registry.get("seawall.guard.latency").timer().count())
                .isEqualTo(pricing.stats().calls());
    }
}
