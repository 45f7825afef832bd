package dev.seawall;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.seawall.test.ManualTime;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Logger;
import org.junit.jupiter.api.Test;

/** What a guard says of its failures, whoever catches them. */
class ExplanationsTest {
    private final ManualTime time = ManualTime.autoAdvancing();
    private final Guard.Builder builder =
            Guard.builder("explained").timeout(ofSeconds(10)).timeSource(time);

    private static String explain(Guard guard, Work<String, Exception> work) throws Exception {
        guard.call(work, failure -> "handled");
        return lastFailureOf(guard);
    }

    private static String lastFailureOf(Guard guard) {
        List<String> recent = guard.stats().recentFailures();
        return recent.get(recent.size() - 1);
    }

    private static String fail() throws IOException {
        throw new IOException(
                "POST /pay?card=4111 gave {\"name\": \"Ada\"}", new SocketTimeoutException("Read timed out"));
    }

    @Test
    void aFailureHasItsCauseItsRouteAndItsPlaceAndNoneOfTheRequestsData() throws Exception {
        try (Registration attached = CallContext.empty()
                .withRoute("POST /pay\nSEVERE")
                .withTimeout(ofHours(1))
                .attach()) {
            assertThat(explain(builder.build(), ExplanationsTest::fail))
                    .contains(
                            "java.io.IOException, caused by java.net.SocketTimeoutException (Read timed out)",
                            "on 'POST /pay?SEVERE'",
                            "at dev.seawall.ExplanationsTest.explain(ExplanationsTest.java:")
                    .doesNotContain("4111", "Ada");
        }
    }

    @Test
    void itSaysWhyThereWasNoRetry() throws Exception {
        Retry thrice = Retry.attempts(3);
        assertThat(explain(builder.build(), ExplanationsTest::fail))
                .endsWith("It was not retried, because the guard has no retry.");
        assertThat(explain(Guard.standard("explained").timeout(ofSeconds(9)).build(), ExplanationsTest::fail))
                .endsWith("it is not declared idempotent.");
        assertThat(explain(builder.retry(thrice.neverOn(IOException.class)).build(), ExplanationsTest::fail))
                .endsWith("leaves that exception out.");

        Guard retrying = builder.retry(thrice).build();
        assertThat(explain(retrying, ExplanationsTest::fail))
                .endsWith("after 3 attempts, because that is all that the guard allows.");
        assertThat(explain(retrying, () -> builder.build().call(ExplanationsTest::fail)))
                .endsWith("it has been retried further down.");
        assertThat(explain(retrying, () -> {
                    time.sleep(ofMinutes(1));
                    return "late";
                }))
                .contains("passed its timeout of 10 s")
                .endsWith("no time was left.");
        while (retrying.stats().deniedByBudget() == 0) {
            explain(retrying, ExplanationsTest::fail);
        }
        assertThat(lastFailureOf(retrying)).endsWith("the retry budget is spent.");
    }

    @Test
    void callsThatFailOnAnotherThreadGetTheirPlaceAfterTheFirst() {
        Guard guard = Guard.builder("explained").timeout(ofMinutes(1)).build();
        for (int i = 0; i < 2; i++) {
            CompletableFuture<String> answer = new CompletableFuture<>();
            CompletableFuture<String> call = guard.callAsync(() -> answer, failure -> "handled");
            answer.orTimeout(1, MILLISECONDS);
            call.join();
        }

        assertThat(lastFailureOf(guard)).contains("TimeoutException, at dev.seawall.ExplanationsTest.callsThatFail");
    }

    @Test
    void aBreakersLineHasTheFiguresThatOpenedIt() throws Exception {
        Guard guard = builder.breaker(CircuitBreaker.builder()
                        .minimumCalls(4)
                        .window(ofSeconds(30))
                        .build())
                .build();
        List<String> lines = new CopyOnWriteArrayList<>();

        Logger logger = Logger.getLogger("dev.seawall");
        logger.setFilter(line -> !lines.add(line.getMessage()));
        try {
            guard.run(() -> {});
            for (int i = 0; i < 3; i++) {
                explain(guard, ExplanationsTest::fail);
            }
            time.advance(ofSeconds(5));
            explain(guard, ExplanationsTest::fail);
        } finally {
            logger.setFilter(null);
        }

        String cause =
                ". The last: java.io.IOException, caused by java.net.SocketTimeoutException (Read timed out). The next trial is in 5 s";
        assertThat(lines)
                .filteredOn(line -> line.startsWith("The breaker of 'explained'"))
                .containsExactly(
                        "The breaker of 'explained' is open: 3 of 4 attempts in 30 s failed, and it opens at 50%"
                                + cause);
    }
}
