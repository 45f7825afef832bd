package dev.seawall;

import static dev.seawall.CircuitBreaker.State.CLOSED;
import static dev.seawall.CircuitBreaker.State.HALF_OPEN;
import static dev.seawall.CircuitBreaker.State.OPEN;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.seawall.spi.CallAdapter;
import dev.seawall.spi.CallTrait;
import dev.seawall.spi.Lease;
import dev.seawall.test.ManualTime;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** However calls through one breaker nest, its trial reaches the dependency, and others stay out meanwhile. */
class HalfOpenNestingTest {
    private final ManualTime time = ManualTime.create();
    private final ExecutorService elsewhere = Executors.newCachedThreadPool();
    private final AtomicInteger reached = new AtomicInteger();
    private final Operation<String> adapter = Operation.of(new CallAdapter<>(CallTrait.NEVER_JOINS) {});
    private CircuitBreaker breaker;
    private Guard guard;

    @BeforeEach
    void openWithOneTrial() {
        openAndWaitOutTheBreak(1);
    }

    private void openAndWaitOutTheBreak(int trials) {
        breaker = CircuitBreaker.builder().minimumCalls(1).trials(trials).build();
        guard = guardOnTheBreaker("db");
        guard.callAsync(() -> failedFuture(new IOException()));
        time.advance(ofSeconds(5));
    }

    private Guard guardOnTheBreaker(String name) {
        return Guard.builder(name)
                .timeout(ofSeconds(1))
                .breaker(breaker)
                .timeSource(time)
                .build();
    }

    @AfterEach
    void stop() {
        elsewhere.shutdownNow();
    }

    private String query() {
        return "row " + reached.incrementAndGet();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "a borrow",
                "an async call",
                "a second guard",
                "a thread with the context",
                "an adapter on any thread"
            })
    void theFirstTrialClosesItThoughItContains(String inner) throws Exception {
        String result = guard.call(() -> {
            CallContext context = CallContext.current();
            return switch (inner) {
                case "a borrow" -> guard.call(adapter, this::query);
                case "an async call" ->
                    guard.callAsync(() -> completedFuture(query())).join();
                case "a second guard" -> guardOnTheBreaker("twin").call(this::query);
                case "a thread with the context" ->
                    elsewhere
                            .submit(() -> {
                                try (Registration attached = context.attach()) {
                                    return guard.call(this::query);
                                }
                            })
                            .get();
                default ->
                    elsewhere.submit(() -> guard.call(adapter, this::query)).get();
            };
        });

        assertThat(result).isEqualTo("row 1");
        assertThat(breaker.state()).isEqualTo(CLOSED);
    }

    private String nestOnOtherThreads(int depth) throws Exception {
        return guard.call(() -> depth == 0
                ? query()
                : elsewhere.submit(() -> nestOnOtherThreads(depth - 1)).get());
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void nestingThatCannotBeSeenCostsOneRefusedCallForEachLevelAtMost(int depth) {
        for (int call = 0; call <= depth; call++) {
            Throwable unused = catchThrowable(() -> nestOnOtherThreads(depth));
        }

        assertThat(reached).hasPositiveValue();
        assertThat(breaker.state()).isEqualTo(CLOSED);
    }

    @Test
    void anIdleConnectionThatHoldsTheTrialDoesNotKeepASecondOutForEver() {
        Deque<Lease> leases = new ArrayDeque<>();
        Operation<String> borrow = Operation.of(new CallAdapter<>(CallTrait.NEVER_JOINS) {
            @Override
            public Lease.Terms leaseTerms(String result) {
                return Lease.Terms.ADMISSION;
            }

            @Override
            public void hold(String result, Lease lease) {
                leases.push(lease);
            }
        });

        guard.call(borrow, () -> "outer transaction");
        assertThatThrownBy(() -> guard.call(borrow, () -> "inner transaction"))
                .isInstanceOf(CircuitOpenException.class);
        leases.pop().release();

        guard.call(borrow, () -> "outer transaction");
        assertThat(guard.call(borrow, () -> "inner transaction")).isEqualTo("inner transaction");
    }

    @Test
    void aFailureInsideTheTrialOpensItThoughTheOuterCallSwallowsIt() {
        guard.call(() -> guard.call(
                adapter,
                () -> {
                    throw new IllegalStateException("down");
                },
                failure -> "swallowed"));

        assertThat(breaker.state()).isEqualTo(OPEN);
    }

    @Test
    void aTrialWithCallsInsideItPassesOnce() {
        openAndWaitOutTheBreak(2);

        guard.call(() -> guard.call(adapter, this::query) + guard.call(adapter, this::query));
        assertThat(breaker.state()).isEqualTo(HALF_OPEN);

        guard.call(this::query);
        assertThat(breaker.state()).isEqualTo(CLOSED);
    }

    @Test
    void strangersStayOutAndSoDoesWorkThatAnEndedTrialLeftBehind() {
        CompletableFuture<CallContext> ofFirstTrial = new CompletableFuture<>();
        guard.callAsync(() -> {
            ofFirstTrial.complete(CallContext.current());
            return failedFuture(new CancellationException());
        });
        guard.callAsync(adapter, CompletableFuture::new);

        assertThatThrownBy(() -> guard.call(this::query)).isInstanceOf(CircuitOpenException.class);
        assertThatThrownBy(() -> guard.call(adapter, this::query)).isInstanceOf(CircuitOpenException.class);
        try (Registration attached = ofFirstTrial.join().attach()) {
            assertThat(catchThrowable(() -> guard.call(this::query))).isNotNull();
        }
        assertThat(reached).hasValue(0);
    }

    /** The page gives up all of its calls when one is refused, as {@code Mono.zip} does. */
    @ParameterizedTest
    @CsvSource({"3, 2", "500, 9"})
    void itClosesThoughRefusedSiblingsCancelItsTrials(int callsOfAPage, int mostPagesLost) {
        for (int page = 0; page <= mostPagesLost; page++) {
            List<CompletableFuture<String>> answers = new ArrayList<>();
            List<CompletableFuture<String>> calls = new ArrayList<>();
            for (int call = 0; call < callsOfAPage; call++) {
                CompletableFuture<String> answer = new CompletableFuture<>();
                answers.add(answer);
                calls.add(guard.callAsync(() -> answer));
            }
            if (calls.stream().anyMatch(CompletableFuture::isCompletedExceptionally)) {
                calls.forEach(call -> call.cancel(true));
            }
            answers.forEach(answer -> answer.complete("ok"));
        }
        assertThat(breaker.state()).isEqualTo(CLOSED);
    }
}
