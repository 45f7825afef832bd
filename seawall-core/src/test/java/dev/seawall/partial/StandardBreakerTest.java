package dev.seawall.partial;

import static dev.seawall.partial.SimulatedClient.standard;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.seawall.CircuitBreaker;
import dev.seawall.CircuitBreaker.State;
import dev.seawall.CircuitOpenException;
import dev.seawall.Guard;
import dev.seawall.Operation;
import dev.seawall.Outcome;
import dev.seawall.PartState;
import dev.seawall.Registration;
import dev.seawall.partial.SimulatedClient.Reply;
import dev.seawall.partial.SimulatedClient.Request;
import dev.seawall.test.ManualTime;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.IntFunction;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@SuppressWarnings("FutureReturnValueIgnored")
class StandardBreakerTest {
    private static final Reply OK = Reply.of(200, 5);
    private static final Reply ERROR = Reply.of(500, 1);

    private final Registration quiet = SimulatedClient.quietly();
    private Function<Request, Reply> server = request -> OK;
    private SimulatedClient client = new SimulatedClient(standard(), request -> server.apply(request));

    @AfterEach
    void logAgain() {
        quiet.close();
    }

    private List<CompletableFuture<Integer>> call(int perSecond, double seconds, IntFunction<String> paths) {
        List<CompletableFuture<Integer>> answers = new ArrayList<>();
        double start = client.seconds();
        for (int call = 0; call < perSecond * seconds; call++) {
            answers.add(client.send("GET", paths.apply(call)));
            client.advanceTo(start + (call + 1.0) / perSecond);
        }
        return answers;
    }

    private State state() {
        return client.guard.breaker().orElseThrow().state();
    }

    private long refused() {
        return client.guard.stats().calls(Outcome.REJECTED);
    }

    /** Returns how long after the outage began nine in ten of a second's calls are first refused. */
    private double secondsUntilRefused(Guard.Builder guard, int healthySeconds, int perSecond, int routes) {
        client = new SimulatedClient(guard, request -> client.seconds() < healthySeconds ? OK : Reply.NEVER);
        IntFunction<String> paths = call -> "/" + (char) ('a' + call % routes) + "/" + (1000 + call);
        call(perSecond, healthySeconds, paths);
        for (int halves = 0; halves < 40; halves++) {
            long before = refused();
            int calls = call(perSecond, 0.5, paths).size();
            if (refused() - before >= 0.9 * calls) {
                return halves / 2.0;
            }
        }
        return Double.POSITIVE_INFINITY;
    }

    @ParameterizedTest
    @CsvSource({"0, 10, 1", "0, 50, 1", "0, 50, 12", "20, 10, 1", "20, 50, 1", "20, 50, 12"})
    void whenEverythingHangsCallersAreRefusedAtMostASecondLaterThanByARatio(
            int healthySeconds, int perSecond, int routes) {
        double byRatio = secondsUntilRefused(
                standard().breaker(CircuitBreaker.builder().failureRatio(0.5).build()),
                healthySeconds,
                perSecond,
                routes);

        assertThat(secondsUntilRefused(standard(), healthySeconds, perSecond, routes))
                .isLessThanOrEqualTo(byRatio + 1);
        assertThat(state()).isNotEqualTo(State.CLOSED);
    }

    @ParameterizedTest
    @CsvSource({"2, 1", "6, 1", "60, 1", "2, 12", "60, 12"})
    void anOutageOfAnyLengthEndsWithinASecondAndFewCallsGetThroughMeanwhile(int outage, int routes) {
        IntFunction<String> paths = call -> "/" + (char) ('a' + call % routes);
        server = request -> ERROR;
        call(100, outage, paths);
        assertThat(client.requests).isLessThan(140 + (long) routes * outage);

        server = request -> OK;
        call(100, 1.2, paths);

        assertThat(call(100, 1, paths)).allMatch(answer -> answer.getNow(0) == 200);
        assertThat(state()).isEqualTo(State.CLOSED);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aBusyRouteIsShutOutAloneEvenFromOneThatHasNeverBeenCalled(boolean hangs) {
        server = request -> request.path().startsWith("/search") ? (hangs ? Reply.NEVER : ERROR) : OK;
        List<CompletableFuture<Integer>> quietOnes = new ArrayList<>();

        for (int round = 0; round < 10; round++) {
            call(400, round == 0 ? 0.6 : 3, call -> "/search/" + (1000 + call));
            quietOnes.addAll(List.of(client.send("POST", "/pay" + round), client.send("POST", "/pay" + round)));
        }
        client.advanceTo(client.seconds() + 0.01);

        assertThat(quietOnes).allMatch(answer -> answer.getNow(0) == 200);
        assertThat(client.requests).isLessThan(520);
        assertThat(state()).isEqualTo(State.CLOSED);
        assertThat(client.guard.routesOut()).singleElement().satisfies(route -> {
            assertThat(route.name()).isEqualTo("GET /search/* at pricing:80");
            assertThat(route.reason()).contains("calls in a row failed", hangs ? "a timeout" : "status 500");
            assertThat(route.age()).isGreaterThan(ofSeconds(25));
        });
    }

    @Test
    void oneRouteCannotPassTheStandardBulkhead_andTheOthersOnlyByHalf() {
        server = request -> Reply.NEVER;

        call(1000, 0.2, call -> "/search");
        assertThat(client.guard.bulkhead().orElseThrow().inUse()).isEqualTo(100);

        call(1000, 0.2, call -> "/" + (char) ('a' + call % 10));
        assertThat(client.guard.bulkhead().orElseThrow().inUse()).isEqualTo(150);
    }

    @Test
    void callersThatWaitForTheirAnswersAreNotRefusedWhenAllOfThemHappenToHang() {
        SplittableRandom random = new SplittableRandom(1);
        server = request -> random.nextInt(3) == 0 ? Reply.NEVER : OK;
        for (int caller = 0; caller < 32; caller++) {
            callAgainAndAgain();
        }

        client.advanceTo(120);

        assertThat(client.guard.stats().calls(Outcome.TIMEOUT)).isGreaterThan(3000);
        assertThat(refused()).isZero();
    }

    private void callAgainAndAgain() {
        client.send("GET", "/prices")
                .thenRun(() -> client.time.after(ofMillis(1)).thenRun(this::callAgainAndAgain));
    }

    @Test
    void noBreakerCountsA429() {
        client = new SimulatedClient(
                standard().breaker(CircuitBreaker.builder().minimumCalls(1).build()), request -> Reply.of(429, 1));

        call(100, 3, call -> "/prices");

        assertThat(refused()).isZero();
    }

    @Test
    void aFloodOfRoutesIsBoundedAndForgottenAndAResetBringsEveryRouteBack() {
        ManualTime time = ManualTime.create();
        Guard guard = standard().timeSource(time).build();
        for (int round = 0; round < 52; round++) {
            for (int route = 0; route < 1500; route++) {
                guard.call(
                        Operation.<String>builder().route("route " + route).build(),
                        StandardBreakerTest::broken,
                        failure -> "");
                guard.call(() -> "ok");
            }
            time.advance(ofSeconds(1));
        }
        assertThat(guard.routesOut()).hasSize(1000);

        time.advance(ofSeconds(70));
        assertThat(guard.routesOut()).isEmpty();

        for (int second = 0; second < 3; second++) {
            guard.run(() -> {});
            failFor(guard, time, 1);
        }
        assertThat(guard.routesOut()).isNotEmpty();
        guard.breaker().orElseThrow().reset();
        assertThat(guard.routesOut()).isEmpty();
    }

    private static String broken() {
        throw new UncheckedIOException(new IOException("down"));
    }

    private static Exception failFor(Guard guard, ManualTime time, int seconds) {
        Exception last = null;
        for (int call = 0; call < 20 * seconds; call++) {
            try {
                guard.run(StandardBreakerTest::broken);
            } catch (RuntimeException thrown) {
                last = thrown;
            }
            time.advance(ofMillis(50));
        }
        return last;
    }

    @Test
    void eachCallbackIsARoute_andAnOperatorCanStillStopThemAll() {
        ManualTime time = ManualTime.create();
        Guard guard = standard().timeSource(time).build();

        assertThat(failFor(guard, time, 2)).hasMessage("'pricing' refused the call: its circuit breaker is open");
        guard.run(() -> {});

        assertThat(failFor(guard, time, 2))
                .hasMessageEndingWith("is open for 'a callback in " + getClass().getName() + "'");
        guard.breaker().orElseThrow().forceOpen();
        assertThatThrownBy(() -> guard.run(() -> {})).isInstanceOf(CircuitOpenException.class);
    }

    @Test
    void aCallInsideACallbackIsBlamedByItsOwnRoute() {
        ManualTime time = ManualTime.create();
        Guard guard = standard().timeSource(time).build();
        Function<String, String> fetch = route -> guard.call(
                () -> guard.call(
                        Operation.<String>builder().route(route).build(),
                        () -> route.equals("stock") ? "ok" : broken()),
                failure -> failure.getClass().getSimpleName());

        for (int call = 0; call < 39; call++) {
            assertThat(fetch.apply("search")).endsWith("Exception");
            time.advance(ofMillis(50));
        }

        assertThat(fetch.apply("search")).isEqualTo("CircuitOpenException");
        assertThat(fetch.apply("stock")).isEqualTo("ok");
        for (int call = 0; call < 32; call++) {
            assertThat(fetch.apply("search")).endsWith("Exception");
        }
        assertThat(guard.routesOut()).extracting(PartState::name).containsExactly("search");
    }
}
