package dev.seawall.servlet;

import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.seawall.CallContext;
import dev.seawall.CircuitBreaker;
import dev.seawall.Guard;
import dev.seawall.Priority;
import dev.seawall.Registration;
import dev.seawall.TimeSource;
import dev.seawall.http.GuardedHttpClient;
import dev.seawall.lifecycle.Health;
import dev.seawall.shed.LoadShedder;
import dev.seawall.test.ManualTime;
import jakarta.servlet.Filter;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The filter and the guarded client together, on real servers that trust their callers. */
class ServiceChainTest {
    private final HttpClient plain =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final Health health = Health.builder().build();
    private final List<TestServer> servers = new ArrayList<>();
    private final List<String> stopped = new CopyOnWriteArrayList<>();
    private volatile TimeSource time = TimeSource.system();

    @AfterEach
    void stopServers() throws Exception {
        for (TestServer server : servers) {
            server.stop().close();
        }
    }

    private URI serve(String name, LoadShedder shedder, TestServer.Handler handler) throws Exception {
        return serve(name, AdmissionFilter.builder(shedder).trust(request -> true), handler);
    }

    private URI serve(String name, AdmissionFilter.Builder admission, TestServer.Handler handler) throws Exception {
        AdmissionFilter filter = admission.build();
        Filter onTheTestsClock = (request, response, chain) -> {
            try (Registration attached =
                    CallContext.empty().withTimeout(ofDays(1), time).attach()) {
                filter.doFilter(request, response, chain);
            }
        };
        TestServer server = TestServer.jetty(onTheTestsClock, health, (request, response) -> {
            try {
                handler.handle(request, response);
            } finally {
                stopped.add(name);
            }
        });
        servers.add(server);
        return server.uri("/");
    }

    private URI serve(String name, TestServer.Handler handler) throws Exception {
        return serve(name, LoadShedder.builder(name).build(), handler);
    }

    private Guard.Builder standard(String name) {
        return Guard.standard(name).timeout(ofSeconds(60)).timeSource(time);
    }

    private Callable<Integer> clientOf(URI service, Guard guard) {
        HttpClient client = GuardedHttpClient.wrap(plain, guard);
        return () -> client.send(HttpRequest.newBuilder(service).build(), BodyHandlers.discarding())
                .statusCode();
    }

    /** Returns a caller of front, which calls middle, which calls back. Breakers are off, so that none hides a retry. */
    private Callable<Integer> chainTo(UnaryOperator<Guard.Builder> settings, TestServer.Handler back) throws Exception {
        Callable<Integer> next = clientOf(
                serve("back", back),
                settings.apply(standard("back")).withoutBreaker().build());
        for (String name : List.of("middle", "front")) {
            Callable<Integer> below = next;
            URI service = serve(name, (request, response) -> response.setStatus(below.call()));
            next = clientOf(
                    service, settings.apply(standard(name)).withoutBreaker().build());
        }
        return next;
    }

    @Test
    void retriesDoNotMultiplyAlongTheChain() throws Exception {
        AtomicInteger reached = new AtomicInteger();
        Callable<Integer> caller = chainTo(standard -> standard, (request, response) -> {
            reached.incrementAndGet();
            response.setStatus(500);
        });
        assertThat(caller.call()).isEqualTo(500);
        assertThat(reached.getAndSet(0)).isEqualTo(3);

        ExecutorService callers = Executors.newFixedThreadPool(4);
        try {
            for (Future<Integer> status : callers.invokeAll(Collections.nCopies(1000, caller))) {
                assertThat(status.get()).isGreaterThanOrEqualTo(500);
            }
        } finally {
            callers.shutdownNow();
        }
        assertThat(reached.get()).isBetween(1000, 1200);
    }

    @Test
    void theFirstCallersDeadlineStopsAllThreeTheInnermostFirst() throws Exception {
        ManualTime manual = ManualTime.create();
        time = manual;
        Guard database = standard("database").build();
        Callable<Integer> caller = chainTo(
                Guard.Builder::withoutRetry, (request, response) -> database.run(() -> manual.sleep(ofHours(1))));
        FutureTask<Integer> call = new FutureTask<>(() -> {
            try (Registration attached =
                    CallContext.current().withTimeout(ofSeconds(1), manual).attach()) {
                return caller.call();
            }
        });
        new Thread(call).start();
        manual.awaitSleepers(1);

        // Each of the three hops takes a margin of 50 ms off the deadline.
        manual.advance(ofMillis(849));
        manual.awaitSleepers(1);
        assertThat(stopped).isEmpty();
        manual.advance(ofMillis(1));

        assertThat(call.get(30, SECONDS)).isEqualTo(504);
        assertThat(stopped).containsExactly("back", "middle", "front");
    }

    @ParameterizedTest
    @CsvSource({"the route, OPEN", "the default, OPEN", "a function, OPEN", "the client, CLOSED"})
    void aShortDeadlineOpensTheBreakerUnlessTheClientChoseIt(String setBy, CircuitBreaker.State expected)
            throws Exception {
        ManualTime manual = ManualTime.autoAdvancing();
        time = manual;
        Guard pricing = standard("pricing").timeout(ofSeconds(3)).build();
        AdmissionFilter.Builder filter =
                AdmissionFilter.builder(LoadShedder.builder("shop").build());
        switch (setBy) {
            case "the route" -> filter.route("/**", Priority.NORMAL, ofMillis(800));
            case "the default" -> filter.defaultDeadline(ofMillis(800));
            case "a function" -> filter.deadlineBy(request -> ofMillis(800));
            default -> filter.trust(request -> true).defaultDeadline(ofSeconds(2));
        }
        URI shop = serve("shop", filter, (request, response) -> pricing.run(() -> manual.sleep(ofHours(1))));

        for (int i = 0; i < 10; i++) {
            HttpRequest request = HttpRequest.newBuilder(shop)
                    .header("Seawall-Timeout-Ms", "800")
                    .build();
            assertThat(plain.send(request, BodyHandlers.discarding()).statusCode())
                    .isEqualTo(504);
        }

        assertThat(pricing.breaker().orElseThrow().state()).isEqualTo(expected);
    }

    @Test
    void shedReportsDoNotOpenTheBreakerOnPayments() throws Exception {
        time = ManualTime.create(); // after half a second, the guard would hold reports back itself
        LoadShedder shedder =
                LoadShedder.builder("api").fixedLimit(1).maxQueued(0).build();
        Guard guard = standard("api").withoutRetry().build();
        Callable<Integer> client = clientOf(serve("api", shedder, (request, response) -> {}), guard);
        CompletableFuture<Void> busy = new CompletableFuture<>();
        shedder.callAsync(Priority.NORMAL, () -> busy);
        try (Registration attached =
                CallContext.current().withPriority(Priority.LOW).attach()) {
            for (int i = 0; i < 30; i++) {
                assertThat(client.call()).isEqualTo(503);
            }
        }
        busy.complete(null);
        assertThat(shedder.shedCount(Priority.LOW)).isEqualTo(30);
        assertThat(guard.breaker().orElseThrow().state()).isEqualTo(CircuitBreaker.State.CLOSED);
        try (Registration attached =
                CallContext.current().withPriority(Priority.CRITICAL).attach()) {
            assertThat(client.call()).isEqualTo(200);
        }
    }

    @Test
    void anOpenBreakerLeavesTheServiceLiveAndReady() throws Exception {
        Guard optional = standard("recommendations")
                .breaker(CircuitBreaker.builder().minimumCalls(10).build())
                .build();
        URI service = serve(
                "shop",
                (request, response) -> optional.run(() -> {
                    throw new IOException("down");
                }));
        for (int i = 0; i < 10; i++) {
            statusOf(service);
        }
        assertThat(optional.breaker().orElseThrow().state()).isEqualTo(CircuitBreaker.State.OPEN);
        assertThat(statusOf(service)).isEqualTo(503);
        assertThat(statusOf(service.resolve("/health/live"))).isEqualTo(200);
        assertThat(statusOf(service.resolve("/health/ready"))).isEqualTo(200);
    }

    private int statusOf(URI uri) throws Exception {
        return plain.send(HttpRequest.newBuilder(uri).build(), BodyHandlers.discarding())
                .statusCode();
    }
}
