package dev.seawall.servlet;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.seawall.CallContext;
import dev.seawall.Guard;
import dev.seawall.OverloadedException;
import dev.seawall.Priority;
import dev.seawall.Registration;
import dev.seawall.TimeSource;
import dev.seawall.lifecycle.Health;
import dev.seawall.shed.LoadShedder;
import dev.seawall.spi.WorkScope;
import jakarta.servlet.AsyncContext;
import jakarta.servlet.AsyncEvent;
import jakarta.servlet.AsyncListener;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

@ParameterizedClass
@ValueSource(strings = {"Jetty", "Tomcat"})
class AdmissionFilterTest {
    private static final HttpClient CLIENT =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    /** Jetty drops a timeout that fires before it has stored the timer, so a very short one may never come. */
    private static final long CONTAINER_TIMEOUT_MILLIS = 1000;

    static {
        Awaitility.setDefaultPollInterval(ofMillis(5));
    }

    private final String container;
    private final CountDownLatch release = new CountDownLatch(1);
    private final Health health = Health.builder().noticeTime(Duration.ZERO).build();
    private LoadShedder shedder = LoadShedder.builder("api").build();
    private TestServer server;

    AdmissionFilterTest(String container) {
        this.container = container;
    }

    @AfterEach
    void everyPlaceIsGivenBack() throws Exception {
        release.countDown();
        try {
            await().until(() -> shedder.running() == 0 && shedder.queued() == 0 && health.inFlight() == 0);
        } finally {
            server.stop().close();
        }
    }

    private AdmissionFilter.Builder filter() {
        return AdmissionFilter.builder(shedder).health(health);
    }

    private void start(AdmissionFilter.Builder filter, TestServer.Handler handler) throws Exception {
        server = container.equals("Jetty")
                ? TestServer.jetty(filter.build(), health, handler)
                : TestServer.tomcat(filter.build(), health, handler);
    }

    private CompletableFuture<HttpResponse<String>> send(String path, String... headers) {
        HttpRequest.Builder request = HttpRequest.newBuilder(server.uri(path)).timeout(ofSeconds(20));
        return CLIENT.sendAsync(
                (headers.length == 0 ? request : request.headers(headers)).build(), BodyHandlers.ofString());
    }

    private HttpResponse<String> get(String path, String... headers) {
        return send(path, headers).join();
    }

    private static String header(HttpResponse<?> response, String name) {
        return String.join(",", response.headers().allValues(name));
    }

    /** The priority, and the minutes left rounded up. */
    private static String context() {
        CallContext context = CallContext.current();
        return context.priority() + " "
                + context.remaining().map(left -> left.toMinutes() + 1).orElse(-1L);
    }

    private static void print(HttpServletResponse response, String text) {
        try {
            response.getWriter().write(text);
        } catch (IOException unwritable) {
            throw new AssertionError(unwritable);
        }
    }

    private static void assertProblem(HttpResponse<String> response, int status, String refused) {
        assertThat(response.statusCode()).isEqualTo(status);
        assertThat(header(response, "Content-Type")).startsWith("application/problem+json");
        assertThat(header(response, "Seawall-Refused")).isEqualTo(refused);
        assertThat(header(response, "Retry-After")).matches(status == 503 ? "[123]" : "");
        assertThat(response.body()).matches("\\{\"type\":\"about:blank\",.*\"status\":" + status + ",.*}");
    }

    @Test
    void itAsksTheContainerForItsThreads() throws Exception {
        start(filter(), (request, response) -> response.getWriter().print(ContainerThreads.watch(request, shedder, 0)));

        assertThat(CLIENT.send(HttpRequest.newBuilder(server.uri("/")).build(), BodyHandlers.ofString())
                        .body())
                .isEqualTo(String.valueOf(TestServer.THREADS));
    }

    @Test
    void theRouteGoesByThePathAsTheContainerHasNormalizedIt() throws Exception {
        start(
                filter().route("GET /orders/{id}/pay", Priority.CRITICAL, ofMinutes(9))
                        .route("/reports/**", Priority.LOW),
                (request, response) -> print(response, context()));
        assertThat(get("/orders/7/pay/").body()).isEqualTo("CRITICAL 9");
        assertThat(get("/orders/7/pay/../../../reports").body()).isEqualTo("LOW -1");
    }

    @Test
    void aTrustedCallersTimeoutAboveADayIsIgnored() throws Exception {
        start(filter().trust(request -> true), (request, response) -> print(response, context()));
        assertThat(get("/", "grpc-timeout", "24H").body()).isEqualTo("NORMAL 1440");
        assertThat(get("/", "grpc-timeout", "25H").body()).isEqualTo("NORMAL -1");
    }

    @Test
    void aFullServiceStaysLiveAndReady() throws Exception {
        shedder = LoadShedder.builder("api").fixedLimit(1).maxQueued(0).build();
        start(filter(), (request, response) -> release.await());
        send("/");
        await().until(() -> shedder.running() == 1);
        assertProblem(get("/"), 503, "shed");
        assertThat(get("/health/live").statusCode()).isEqualTo(200);
        assertThat(get("/health/ready").body()).isEqualTo("ok\n");
        assertThat(get("/health/other").statusCode()).isEqualTo(404);
        health.failLiveness("<b>broken</b>");
        assertThat(get("/health/live").statusCode()).isEqualTo(503);
        assertThat(header(get("/health/live"), "Content-Type")).startsWith("text/plain");
    }

    @Test
    void stuckReportsLeaveThreadsForAPaymentAndAProbe() throws Exception {
        shedder = LoadShedder.builder("api").fixedLimit(1000).build();
        start(filter().route("/pay", Priority.CRITICAL), (request, response) -> {
            if (request.getRequestURI().equals("/report")) {
                release.await();
            }
        });
        int reports = 2 * TestServer.THREADS;
        for (int i = 0; i < reports; i++) {
            send("/report");
        }
        await().until(() -> shedder.running() + shedder.shedCount(Priority.NORMAL) == reports);
        await().until(() -> get("/pay").statusCode() == 200); // the last refusals may still hold their threads
        assertThat(get("/health/live").statusCode()).isEqualTo(200);
    }

    @Test
    void aHungPageLeavesThreadsForTheOthersWithNoRoutesDeclared() throws Exception {
        start(filter().defaultDeadline(ofMillis(600)), (request, response) -> {
            if (request.getRequestURI().startsWith("/orders/")) {
                release.await();
            }
        });
        int requests = 2 * TestServer.THREADS;
        for (int i = 0; i < requests; i++) {
            send("/orders/" + (1000 + i));
        }
        await().until(() ->
                shedder.running() + shedder.shedCount(Priority.NORMAL) + shedder.outOfDeadlineCount() == requests);
        for (int i = 0; i < 20; i++) {
            assertThat(get("/cart/" + (1000 + i)).statusCode()).isEqualTo(200);
        }
        assertThat(get("/health/live").statusCode()).isEqualTo(200);
        assertThat(shedder.running()).isLessThan(TestServer.THREADS);
    }

    @Test
    void aFunctionTellsKindsOfWorkApartThatShareAPath() throws Exception {
        start(
                filter().defaultDeadline(ofMillis(600)).routeBy(request -> request.getQueryString()),
                (request, response) -> {
                    if (request.getQueryString().equals("orders")) {
                        release.await();
                    }
                });
        int requests = 2 * TestServer.THREADS;
        for (int i = 0; i < requests; i++) {
            send("/graphql?orders");
        }
        await().until(() ->
                shedder.running() + shedder.shedCount(Priority.NORMAL) + shedder.outOfDeadlineCount() == requests);
        for (int i = 0; i < 20; i++) {
            assertThat(get("/graphql?cart").statusCode()).isEqualTo(200);
        }
    }

    @Test
    void asyncRequestsDoNotCountAsThreads() throws Exception {
        Queue<AsyncContext> waiting = new ConcurrentLinkedQueue<>();
        start(filter(), (request, response) -> waiting.add(request.startAsync()));
        List<CompletableFuture<HttpResponse<String>>> responses = Stream.generate(() -> send("/poll"))
                .limit(5 * TestServer.THREADS)
                .toList();
        await().until(() -> waiting.size() == responses.size());
        waiting.forEach(AsyncContext::complete);
        assertThat(responses)
                .allSatisfy(response -> assertThat(response.get().statusCode()).isEqualTo(200));
    }

    @Test
    void aGuardsExceptionReplacesWhatTheHandlerHadBegun() throws Exception {
        start(filter(), (request, response) -> {
            response.setHeader("Access-Control-Allow-Origin", "*");
            response.setHeader("Content-Encoding", "gzip");
            print(response, "half a page");
            throw new OverloadedException("secret");
        });
        HttpResponse<String> refused = get("/refused");
        assertProblem(refused, 503, "");
        assertThat(refused.body()).doesNotContain("secret");
        assertThat(header(refused, "Access-Control-Allow-Origin")).isEqualTo("*");
        assertThat(header(refused, "Content-Encoding")).isEmpty();
        assertThat(refused.headers().allValues("Date")).hasSize(1);
    }

    @Test
    void everyWayToFailSaysWhenItMustNotBeRetried() throws Exception {
        start(filter(), (request, response) -> {
            if (request.getParameter("unsafe") != null) {
                WorkScope.current().forbidRepeats();
            }
            switch (request.getRequestURI()) {
                case "/status" -> response.setStatus(502);
                case "/error" -> response.sendError(500);
                case "/flushed" -> {
                    response.setStatus(503);
                    response.getWriter().flush();
                }
                case "/async" -> {
                    AsyncContext async = request.startAsync();
                    async.start(() -> {
                        ((HttpServletResponse) async.getResponse()).setStatus(500);
                        print((HttpServletResponse) async.getResponse(), "x".repeat(100_000));
                        async.complete();
                    });
                }
                case "/guard" -> throw new OverloadedException("db");
                case "/bug" -> throw new IllegalStateException();
                default -> {}
            }
        });
        for (String path : List.of("/status", "/error", "/flushed", "/async", "/guard", "/bug")) {
            assertThat(header(get(path + "?unsafe"), "Seawall-Retry")).as(path).isEqualTo("no");
            assertThat(header(get(path), "Seawall-Retry")).as(path).isEmpty();
        }
        assertThat(header(get("/fine?unsafe"), "Seawall-Retry")).isEmpty();
    }

    @Test
    void anAsyncRequestKeepsItsPlaceAndItsContextThroughEveryCycle() throws Exception {
        CompletableFuture<AsyncContext> lastCycle = new CompletableFuture<>();
        List<String> seen = new ArrayList<>();
        start(filter().route("/**", Priority.HIGH, ofMinutes(2)), (request, response) -> {
            seen.add(context());
            AsyncContext async = request.startAsync();
            async.start(() -> {
                if (seen.size() < 3) {
                    async.dispatch();
                } else {
                    seen.add(context());
                    lastCycle.complete(async);
                }
            });
        });
        CompletableFuture<HttpResponse<String>> response = send("/");
        lastCycle.get();
        assertThat(seen).hasSize(4).containsOnly("HIGH 2");
        assertThat(shedder.running()).isEqualTo(1);
        assertThat(shedder.admittedCount(Priority.HIGH)).isEqualTo(1);
        lastCycle.get().complete();
        assertThat(response.get().statusCode()).isEqualTo(200);
    }

    @Test
    void anAsyncRequestEndsWellHoweverItsHandlerDoes() throws Exception {
        start(filter(), (request, response) -> {
            String path = request.getRequestURI();
            if (request.getDispatcherType() == DispatcherType.ASYNC) {
                throw path.equals("/dispatched") ? new OverloadedException("db") : new IllegalStateException();
            }
            AsyncContext async = request.startAsync(request, response);
            switch (path) {
                case "/at-once" -> request.getAsyncContext().complete();
                case "/dispatched", "/dispatched-bug" -> async.dispatch();
                case "/task" ->
                    async.start(() -> {
                        throw new OverloadedException("db");
                    });
                case "/task-bug" -> {
                    async.setTimeout(CONTAINER_TIMEOUT_MILLIS);
                    async.start(() -> {
                        throw new IllegalStateException();
                    });
                }
                case "/thrown" -> throw new OverloadedException("db");
                default -> throw new IllegalStateException();
            }
        });
        assertThat(get("/at-once").statusCode()).isEqualTo(200);
        for (String path : List.of("/dispatched", "/task", "/thrown")) {
            assertProblem(get(path), 503, "");
        }
        for (String path : List.of("/bug", "/dispatched-bug", "/task-bug")) {
            send(path).handle((response, closed) -> response).join(); // Tomcat may just close the connection
            await(path).until(() -> shedder.running() == 0);
        }
    }

    @Test
    void anAsyncRequestGets504AtItsDeadlineUnlessItsOwnListenerAnswers() throws Exception {
        start(filter().defaultDeadline(ofMillis(400)), (request, response) -> {
            AsyncContext async = request.startAsync();
            async.setTimeout(0);
            if (request.getRequestURI().equals("/second-cycle")
                    && request.getDispatcherType() != DispatcherType.ASYNC) {
                async.dispatch();
            } else if (request.getRequestURI().equals("/own")) {
                async.addListener(new AnswersTimeouts());
            }
        });
        CompletableFuture<HttpResponse<String>> own = send("/own");
        CompletableFuture<HttpResponse<String>> second = send("/second-cycle");
        assertProblem(get("/"), 504, "deadline");
        assertProblem(second.get(), 504, "deadline");
        assertThat(own.get().body()).isEqualTo("nothing new");
    }

    @Test
    void aListenerInALaterCycleStillAnswersItsTimeout() throws Exception {
        start(filter(), (request, response) -> {
            AsyncContext async = request.startAsync();
            if (request.getDispatcherType() == DispatcherType.ASYNC) {
                async.setTimeout(CONTAINER_TIMEOUT_MILLIS);
                async.addListener(new AnswersTimeouts());
            } else {
                async.dispatch();
            }
        });
        assertThat(get("/").body()).isEqualTo("nothing new");
    }

    @Test
    void aDrainFinishesWhatIsInFlightAndStartsNothingMore() throws Exception {
        AtomicInteger started = new AtomicInteger();
        start(filter(), (request, response) -> {
            started.incrementAndGet();
            release.await();
        });
        CompletableFuture<HttpResponse<String>> inFlight = send("/");
        await().until(() -> started.get() == 1);
        Thread.currentThread().interrupt(); // so that this call only begins the drain
        assertThat(health.drain()).isFalse();
        assertThat(Thread.interrupted()).isTrue();

        assertThat(get("/health/ready").statusCode()).isEqualTo(503);
        assertThat(get("/health/live").statusCode()).isEqualTo(200);
        HttpResponse<String> late = get("/");
        assertProblem(late, 503, "shed");
        assertThat(header(late, "Connection")).isEqualTo("close");
        release.countDown();
        assertThat(health.drain()).isTrue();
        assertThat(inFlight.get().statusCode()).isEqualTo(200);
        assertThat(started).hasValue(1);
    }

    @Test
    void aResponseThatHasBegunIsBrokenOffRatherThanPassedAsWhole() throws Exception {
        start(filter(), (request, response) -> {
            print(response, "half a page");
            response.flushBuffer();
            throw new OverloadedException("db");
        });
        assertThatThrownBy(() -> get("/")).hasCauseInstanceOf(IOException.class);
    }

    @Test
    void aStreamOutlivesTheDeadlineOnceItHasBegunAndHoldsNoPlace() throws Exception {
        CompletableFuture<AsyncContext> stream = new CompletableFuture<>();
        start(filter().defaultDeadline(ofMillis(300)), (request, response) -> {
            AsyncContext async = request.startAsync();
            if (request.getRequestURI().equals("/events")) {
                print(response, "first ");
                response.getWriter().flush();
                stream.complete(async);
            }
        });
        CompletableFuture<HttpResponse<String>> events = send("/events");
        AsyncContext async = stream.get();

        for (int i = 0; i < 5; i++) { // Tomcat looks for timeouts once a second
            assertProblem(get("/silent"), 504, "deadline");
        }

        await().until(() -> shedder.running() == 0);
        assertThat(health.inFlight()).isPositive();
        async.start(() -> {
            print((HttpServletResponse) async.getResponse(), context());
            async.complete();
        });
        assertThat(events.get().body()).isEqualTo("first NORMAL -1");
    }

    @Test
    void aDownloadsGuardedCallsGoOnPastTheDeadline_butNotThoseOfAPageThatIsStillInItsBuffer() throws Exception {
        Guard rows = Guard.builder("rows").timeout(ofMinutes(1)).build();
        start(filter().defaultDeadline(ofMillis(200)), (request, response) -> {
            long late = System.nanoTime() + ofMillis(200).toNanos();
            response.getOutputStream().write(new byte[Integer.parseInt(request.getQueryString())]);
            await().until(() -> System.nanoTime() > late);
            response.getOutputStream().print(rows.call(() -> "the last row"));
        });

        assertThat(get("/?100000").body()).hasSize(100_012).endsWith("the last row");
        assertProblem(get("/?10"), 504, "deadline");
    }

    @Test
    void callersThatKeepEveryThreadBusyAreAllServed() throws Exception {
        start(filter().defaultDeadline(ofSeconds(10)), (request, response) -> Thread.sleep(100));
        List<CompletableFuture<HttpResponse<String>>> callers = Stream.generate(() -> {
                    CompletableFuture<HttpResponse<String>> last = send("/");
                    for (int i = 0; i < 5; i++) {
                        last = last.thenCompose(answer -> send("/"));
                    }
                    return last;
                })
                .limit(3 * TestServer.THREADS)
                .toList();

        callers.forEach(CompletableFuture::join);
        assertThat(shedder.admittedCount(Priority.NORMAL)).isEqualTo(6L * callers.size());
    }

    @Test
    void aRequestThatHasSpentItsDeadlineInTheContainersQueueIsShed() throws Exception {
        shedder = LoadShedder.builder("api")
                .timeSource(new RealTimeWithNoWaitForCores())
                .build();
        start(
                filter().route("/slow", Priority.NORMAL, ofMinutes(1)).defaultDeadline(ofMillis(200)),
                (request, response) -> Thread.sleep(request.getRequestURI().equals("/slow") ? 700 : 0));
        assertThat(get("/slow").statusCode()).isEqualTo(200);
        List<CompletableFuture<HttpResponse<String>>> hurried = new ArrayList<>();
        for (int i = 0; i < 4 * TestServer.THREADS; i++) {
            send("/slow");
            hurried.add(send("/hurried"));
        }

        assertThat(hurried.stream().map(CompletableFuture::join))
                .anySatisfy(answer -> assertProblem(answer, 503, "shed"));
        assertThat(shedder.lastReason()).get().asString().contains("for a server thread");
    }

    @Test
    void aClientThatLeavesInMidStreamGivesItsPlaceBack() throws Exception {
        start(filter(), (request, response) -> {
            AsyncContext async = request.startAsync();
            async.setTimeout(CONTAINER_TIMEOUT_MILLIS);
            response.flushBuffer();
        });
        CLIENT.send(HttpRequest.newBuilder(server.uri("/")).build(), BodyHandlers.ofInputStream())
                .body()
                .close();
        assertThat(shedder.admittedCount(Priority.NORMAL)).isEqualTo(1);
        await().until(() -> shedder.running() == 0);
    }

    /** A shedder watches the cores only on the system's own clock, and busy ones would be a second reason to shed. */
    private static final class RealTimeWithNoWaitForCores extends TimeSource {
        @Override
        public long nanoTime() {
            return system().nanoTime();
        }

        @Override
        public Registration runAt(long time, Runnable task) {
            return system().runAt(time, task);
        }

        @Override
        public void parkUntil(long time) {
            system().parkUntil(time);
        }

        @Override
        public void execute(Runnable task) {
            system().execute(task);
        }
    }

    private static final class AnswersTimeouts implements AsyncListener {
        @Override
        public void onTimeout(AsyncEvent event) {
            print((HttpServletResponse) event.getAsyncContext().getResponse(), "nothing new");
            event.getAsyncContext().complete();
        }

        @Override
        public void onComplete(AsyncEvent event) {}

        @Override
        public void onError(AsyncEvent event) {}

        @Override
        public void onStartAsync(AsyncEvent event) {}
    }
}
