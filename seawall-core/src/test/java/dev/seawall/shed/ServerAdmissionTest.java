package dev.seawall.shed;

import static dev.seawall.Priority.CRITICAL;
import static dev.seawall.Priority.LOW;
import static dev.seawall.Priority.NORMAL;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.seawall.CallContext;
import dev.seawall.Priority;
import dev.seawall.Registration;
import dev.seawall.internal.driver.ThreadState;
import dev.seawall.spi.Admission;
import dev.seawall.spi.server.AdmissionRules;
import dev.seawall.spi.server.IncomingRequest;
import dev.seawall.test.ManualTime;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The shedder as a server's adapter uses it, with routes and threads. */
@SuppressWarnings("FutureReturnValueIgnored")
class ServerAdmissionTest {
    private static final int THREADS = 100;
    private static final Duration FOR_EVER = Duration.ofDays(1);

    private final ManualTime time = ManualTime.create();
    private final LoadShedder shedder =
            LoadShedder.builder("shop").timeSource(time).build();
    private final Logger logger = Logger.getLogger(LoadShedder.class.getName());
    private final List<String> log = new CopyOnWriteArrayList<>();
    private final Map<String, Integer> shed = new HashMap<>();
    private final Handler handler = new Handler() {
        @Override
        public void publish(LogRecord line) {
            if (line.getMessage().contains("'shop'")) {
                log.add(line.getLevel() + " " + line.getMessage());
            }
        }

        @Override
        public void flush() {}

        @Override
        public void close() {}
    };

    private long workersFreeAt;

    @BeforeEach
    void listen() {
        logger.addHandler(handler);
    }

    @AfterEach
    void stopListening() {
        logger.removeHandler(handler);
    }

    private CompletableFuture<Admission> admit(String route, Priority priority) {
        return shedder.admitAsync(
                CallContext.detached().withPriority(priority).withTimeout(ofSeconds(1), time), route, THREADS);
    }

    private void send(String route, Priority priority, Supplier<Duration> takes) {
        admit(route, priority).whenComplete((admission, refusal) -> {
            if (refusal == null) {
                time.after(takes.get()).thenRun(admission::succeeded);
            } else {
                shed.merge(route, 1, Integer::sum);
            }
        });
    }

    /** One queue, which serves a request every 10 ms. */
    private Duration behindTheQueue() {
        workersFreeAt = Math.max(workersFreeAt, time.nanoTime()) + ofMillis(10).toNanos();
        return Duration.ofNanos(workersFreeAt - time.nanoTime()).plusMillis(30);
    }

    private void every(int millis, int forSeconds, Runnable requests) {
        for (int i = 0; i < 1000 * forSeconds / millis; i++) {
            requests.run();
            time.advance(ofMillis(millis));
        }
    }

    private void overload() {
        every(10, 10, () -> {
            send("GET /search", LOW, this::behindTheQueue);
            send("GET /orders/*", NORMAL, this::behindTheQueue);
            send("GET /cart", LOW, () -> ofMillis(2));
        });
    }

    @Test
    void oneLineSaysWhatIsShedAndWhy_andOneThatItHasStopped() {
        overload();
        assertThat(log)
                .singleElement()
                .asString()
                .startsWith(
                        "WARNING Load shedder 'shop' started shedding requests on 'GET /search', because they queue for something")
                .endsWith("their deadline is 1 s");
        assertThat(shed).containsKey("GET /search").doesNotContainKey("GET /cart");

        time.advance(ofSeconds(12));
        assertThat(log)
                .hasSize(2)
                .last()
                .asString()
                .startsWith("INFO Load shedder 'shop' has stopped shedding.")
                .contains(shed.get("GET /search") + " on 'GET /search'");
    }

    @Test
    void aCapacityIsRememberedForTheNextBurstAndForgottenAfterCalm() {
        overload();
        time.advance(ofSeconds(5));
        assertThat(shedder.limit()).isBetween(4, 30);
        time.advance(ofSeconds(7));
        assertThat(shedder.limit()).isEqualTo(10_000);
    }

    @Test
    void burstsThatFitDoNotKeepSheddingAliveAfterAnOverload() {
        overload();
        time.advance(ofSeconds(3));
        shed.clear();
        every(3000, 30, () -> IntStream.range(0, 50).forEach(i -> send("GET /search", LOW, this::behindTheQueue)));
        assertThat(shed).isEmpty();
    }

    @Test
    void whenThreadsAreShortPriorityHoldsAcrossRoutesThatShareNothingElse() {
        Runnable traffic = () -> {
            IntStream.range(0, 4).forEach(i -> send("report", LOW, () -> ofMillis(400)));
            send("pay", CRITICAL, () -> ofMillis(200));
        };
        every(10, 3, traffic);
        shed.clear();
        every(10, 20, traffic);
        assertThat(shed).containsOnlyKeys("report");
    }

    @Test
    void aRouteServesAgainThoughItsHungRequestsNeverEnd() {
        every(20, 6, () -> send("orders", NORMAL, () -> FOR_EVER));
        assertThat(shed).containsKey("orders");
        every(20, 10, () -> send("orders", NORMAL, () -> ofMillis(20)));
        shed.clear();
        every(20, 30, () -> send("orders", NORMAL, () -> ofMillis(20)));
        assertThat(shed).isEmpty();
        assertThat(shedder.running()).isBetween(85, 96);
    }

    @Test
    void aPageThatIsAlwaysLaterThanItsDeadlineIsNotShed() {
        SplittableRandom random = new SplittableRandom(1);
        every(100, 120, () -> send("export", NORMAL, () -> ofMillis(2000 + random.nextInt(3000))));
        assertThat(shed).isEmpty();
    }

    @Test
    void aRoutesNameCannotForgeALogLine() {
        every(20, 6, () -> send("a\nSEVERE " + "x".repeat(5000), NORMAL, () -> FOR_EVER));
        assertThat(log)
                .singleElement()
                .asString()
                .contains("'a?SEVERE x")
                .hasSizeLessThan(500)
                .hasLineCount(1);
    }

    @Test
    void aFloodOfRoutesMakesNoTwoShareTheirFate() {
        IntStream.range(0, 20_000)
                .forEach(i -> admit("route " + i, NORMAL).join().succeeded());
        every(20, 10, () -> {
            send("report", LOW, () -> FOR_EVER);
            send("pay", CRITICAL, () -> ofMillis(20));
        });
        assertThat(shed).containsOnlyKeys("report");
        assertThat(log).singleElement().asString().contains("on 'report', because they hang");
    }

    @Test
    void aDeclaredRouteKeepsItsOwnNameThroughAFloodOfPaths() {
        AdmissionRules.Builder<String> builder = AdmissionRules.builder(shedder);
        builder.route("/pay/**", CRITICAL, null);
        AdmissionRules<String> rules = builder.build();
        for (int i = 0; i < 3 * 200; i++) {
            begin(rules, "/" + (char) ('a' + i / 3 / 26) + (char) ('a' + i / 3 % 26))
                    .finish();
        }
        try (Registration attached = begin(rules, "/pay/now").context().attach()) {
            assertThat(ThreadState.current().context().route).isEqualTo("GET /pay/now");
        }
    }

    private static IncomingRequest begin(AdmissionRules<String> rules, String path) {
        return rules.beginHttp("", "GET", AdmissionRules.segmentsOf(path), name -> null, CallContext.empty());
    }

    @ParameterizedTest
    @ValueSource(ints = {200, 404, 500})
    void criticalRequestsAreServedThroughAnOverloadWhateverItsRequestsAnswer(int status) {
        AdmissionRules<String> rules = AdmissionRules.<String>builder(shedder).build();
        List<Long> payments = new ArrayList<>();
        every(20, 60, () -> {
            for (int i = 0; i < 5; i++) {
                IncomingRequest lookup = begin(rules, "/lookup");
                lookup.admitAsync(0)
                        .thenRun(() -> time.after(behindTheQueue()).thenRun(() -> lookup.releasePlace(status)));
            }
            long sent = time.nanoTime();
            shedder.admitAsync(CallContext.empty().withPriority(CRITICAL), "pay", 0)
                    .thenAccept(place -> time.after(behindTheQueue()).thenRun(() -> {
                        place.succeeded();
                        payments.add(time.nanoTime() - sent);
                    }));
        });
        assertThat(payments)
                .hasSizeGreaterThan(2900)
                .allMatch(took -> took < ofSeconds(5).toNanos());
    }

    @Test
    void aLessImportantRouteWithALongDeadlineLeavesTheQueueShortEnoughForAHurriedOne() {
        List<Long> payments = new ArrayList<>();
        every(20, 60, () -> {
            for (int i = 0; i < 5; i++) {
                shedder.admitAsync(CallContext.empty().withPriority(LOW).withTimeout(ofSeconds(30), time), "report", 0)
                        .thenAccept(place -> time.after(behindTheQueue()).thenRun(place::succeeded));
            }
            long sent = time.nanoTime();
            shedder.admitAsync(CallContext.empty().withPriority(CRITICAL).withTimeout(ofSeconds(1), time), "pay", 0)
                    .thenAccept(place -> time.after(behindTheQueue()).thenRun(() -> {
                        place.succeeded();
                        payments.add(time.nanoTime() - sent);
                    }));
        });
        assertThat(payments.stream().filter(took -> took < ofSeconds(1).toNanos()))
                .hasSizeGreaterThan(2800);
    }

    @Test
    void workThatHasBecomeSlowerIsNotThrottledForGoodByALimitFromBefore() {
        overload();
        every(10, 30, () -> send("GET /search", LOW, () -> ofMillis(500)));
        shed.clear();
        every(10, 10, () -> send("GET /search", LOW, () -> ofMillis(500)));
        assertThat(shed).isEmpty();
    }

    @Test
    void slowDownloadsAreNoSignOfLoad() {
        every(
                20,
                60,
                () -> shedder.admitAsync(CallContext.empty().withTimeout(ofSeconds(1), time), "file", 0)
                        .thenAccept(place -> {
                            time.after(ofMillis(20)).thenRun(place::responseBegan);
                            time.after(ofSeconds(time.nanoTime() < ofSeconds(5).toNanos() ? 0 : 7)
                                            .plusMillis(30))
                                    .thenRun(place::succeeded);
                        }));
        assertThat(shedder.admittedCount(NORMAL)).isEqualTo(3000);
        assertThat(shedder.limit()).isEqualTo(10_000);
    }

    @Test
    void aRouteOnWhichMostRequestsHangStillServesTheRest() {
        SplittableRandom random = new SplittableRandom(1);
        every(
                10,
                30,
                () -> shedder.admitAsync(CallContext.empty().withTimeout(ofSeconds(1), time), "shards", 0)
                        .thenAccept(place -> {
                            boolean hangs = random.nextInt(4) > 0;
                            time.after(ofMillis(hangs ? 1000 : 20)).thenRun(hangs ? place::timedOut : place::succeeded);
                        }));
        assertThat(shedder.admittedCount(NORMAL)).isEqualTo(3000);
    }

    @Test
    void theWaitForAThreadIsReadFromProbesInTheServersQueue() {
        Queue<Runnable> queue = new ArrayDeque<>();
        shedder.watchQueueOf(queue::add);
        IntStream.range(0, THREADS / 2 + 1).forEach(i -> admit("busy " + i, NORMAL));

        time.advance(ofMillis(800));
        assertThat(admit("cart", NORMAL)).isCompleted().isNotCompletedExceptionally();
        time.advance(ofMillis(100));
        assertThat(admit("search", NORMAL)).isCompletedExceptionally();
        assertThat(admit("pay", CRITICAL)).isCompleted().isNotCompletedExceptionally();
        assertThat(shedder.lastReason())
                .contains("on 'search', because requests wait 900 ms for a server thread, and their deadline is 1 s");

        time.advance(Duration.ofMinutes(10));
        assertThat(queue).hasSizeLessThan(200);
        queue.stream().reduce((earlier, later) -> later).orElseThrow().run();
        assertThat(admit("search", NORMAL)).isCompleted().isNotCompletedExceptionally();
    }

    @Test
    void aRequestThatIsWithdrawnWhileItWaitsHoldsNothing() {
        List<CompletableFuture<Admission>> all =
                Stream.generate(() -> admit("report", NORMAL)).limit(THREADS).toList();
        assertThat(List.of(shedder.running(), shedder.queued())).containsExactly(90, 10);
        all.forEach(request -> request.cancel(false));
        all.stream()
                .filter(request -> !request.isCancelled())
                .forEach(request -> request.join().ignore());
        time.advance(ofSeconds(3));
        assertThat(List.of(shedder.running(), shedder.queued())).containsOnly(0);
        assertThat(shedder.saturation()).isZero();
    }
}
