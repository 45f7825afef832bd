package dev.seawall.testadmission;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.seawall.CallContext;
import dev.seawall.CallTimeoutException;
import dev.seawall.CircuitOpenException;
import dev.seawall.internal.driver.ThreadState;
import dev.seawall.shed.LoadShedder;
import dev.seawall.spi.WorkScope;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * The tests that every server's admission must pass. The server under test is set up like this:
 *
 * <ul>
 *   <li>Its shedder has a fixed limit of 1 and no queue.
 *   <li>The route {@code pay} is {@code HIGH} with 5 minutes, {@code metrics} is exempt, and the default deadline is 30 minutes.
 *   <li>It trusts a request with the header {@code inside}, and one with the header {@code batch} is {@code LOW}.
 *   <li>Every route, {@code page} included, answers with {@link #handle}.
 * </ul>
 */
public abstract class AdmissionSuite {
    protected static final Duration PAY_DEADLINE = ofMinutes(5);
    protected static final Duration DEFAULT_DEADLINE = ofMinutes(30);

    /** The handler's result that the server must turn into its own "not found". */
    public static final String NOT_FOUND = "not found";

    static volatile CompletableFuture<String> held = new CompletableFuture<>();

    /** A response in HTTP's terms. A header that is absent reads as the empty string. */
    public record Reply(int status, String body, UnaryOperator<String> headers) {
        public String header(String name) {
            return headers.apply(name);
        }
    }

    protected abstract LoadShedder shedder();

    /** Sends a request that has the handler do {@code action}, with these pairs of header names and values. */
    protected abstract CompletableFuture<Reply> send(String route, String action, String... headers);

    /** Returns the wait that a shed response asks for. */
    protected abstract Duration retryAfter(Reply shed);

    /** Does what a test has asked for. After the prefix {@code unsafe-}, it first does work that must not be repeated. */
    public static CompletableFuture<String> handle(String action) {
        if (action.startsWith("unsafe-")) {
            WorkScope.current().forbidRepeats();
        }
        CallContext context = CallContext.current();
        return switch (action.replace("unsafe-", "")) {
            case "context" ->
                completedFuture(context.priority() + " "
                        + context.remaining()
                                .map(left -> left.toMinutes() + 1 + " min")
                                .orElse("untimed"));
            case "route" -> completedFuture(String.valueOf(ThreadState.current().context().route));
            case "hold" -> held;
            case "missing" -> completedFuture(NOT_FOUND);
            case "refused" -> throw new IllegalStateException(new CircuitOpenException("secret"));
            case "slow" -> throw new CallTimeoutException("secret", CallTimeoutException.TIMEOUT, ofSeconds(1), null);
            case "late" -> throw new CallTimeoutException("secret", CallTimeoutException.DEADLINE, ofSeconds(1), null);
            default -> throw new IllegalStateException("A bug that the test has asked for");
        };
    }

    /** A place may be given back just after its response has arrived, so this first waits for the one place to be free. */
    protected final Reply get(String route, String action, String... headers) {
        eventually(() -> shedder().running() == 0);
        return send(route, action, headers).join();
    }

    protected final String contextOf(String route, String... headers) {
        return get(route, "context", headers).body();
    }

    static void eventually(Callable<Boolean> condition) {
        await().pollDelay(Duration.ZERO)
                .pollInterval(ofMillis(2))
                .atMost(ofSeconds(30))
                .until(condition);
    }

    @AfterEach
    protected void everyPlaceIsGivenBack() {
        held.complete("released");
        eventually(() -> shedder().running() + shedder().queued() == 0);
        held = new CompletableFuture<>();
    }

    @Test
    protected void routesAndAFunctionGiveThePriorityAndTheDeadline() {
        assertThat(contextOf("pay")).isEqualTo("HIGH 5 min");
        assertThat(contextOf("page")).isEqualTo("NORMAL 30 min");
        assertThat(contextOf("pay", "batch", "yes")).isEqualTo("LOW 5 min");
        assertThat(contextOf("metrics", "batch", "yes")).isEqualTo("NORMAL untimed");
    }

    @Test
    protected void aStrangersPriorityAndTimeoutAreIgnored() {
        assertThat(contextOf("page", "Seawall-Priority", "critical", "Seawall-Timeout-Ms", "120000"))
                .isEqualTo("NORMAL 30 min");
    }

    @Test
    protected void aTrustedCallerReplacesThePriorityAndCanOnlyShortenTheDeadline() {
        assertThat(contextOf("pay", "inside", "yes", "batch", "yes", "Seawall-Priority", "critical"))
                .isEqualTo("CRITICAL 5 min");
        assertThat(contextOf("pay", "inside", "yes", "Seawall-Priority", "urgent"))
                .isEqualTo("HIGH 5 min");
        assertThat(contextOf("pay", "inside", "yes", "Seawall-Timeout-Ms", "120000"))
                .isEqualTo("HIGH 2 min");
        assertThat(contextOf("pay", "inside", "yes", "Seawall-Timeout-Ms", "600000"))
                .isEqualTo("HIGH 5 min");
    }

    @Test
    protected void aFullServerShedsWithJitterAllButExemptRoutes() {
        CompletableFuture<Reply> holder = send("page", "hold");
        eventually(() -> shedder().running() == 1);

        Set<Duration> waits = new HashSet<>();
        for (int i = 0; i < 30; i++) {
            Reply shed = send("page", "context").join();
            assertThat(shed.status()).isEqualTo(503);
            assertThat(shed.header("Seawall-Refused")).isEqualTo("shed");
            waits.add(retryAfter(shed));
        }
        assertThat(waits)
                .hasSizeGreaterThan(1)
                .allSatisfy(wait -> assertThat(wait).isBetween(ofSeconds(1), ofSeconds(3)));
        assertThat(send("metrics", "context").join().status()).isEqualTo(200);

        held.complete("released");
        assertThat(holder.join().body()).isEqualTo("released");
        assertThat(get("page", "context").status()).isEqualTo(200);
    }

    @ParameterizedTest
    @CsvSource({
        "refused, 503, '', is unavailable",
        "slow, 504, '', did not answer in time",
        "late, 504, deadline, deadline passed"
    })
    protected void aGuardsExceptionBecomesAnAnswerThatNamesNothingInside(
            String action, int status, String refused, String text) {
        Reply reply = get("page", action);

        assertThat(reply.status()).isEqualTo(status);
        assertThat(reply.header("Seawall-Refused")).isEqualTo(refused);
        assertThat(reply.body()).contains(text).doesNotContain("secret");
    }

    @Test
    protected void anyOtherExceptionIsLeftToTheServer() {
        assertThat(get("page", "bug").status()).isEqualTo(500);
    }

    @Test
    protected void everyFailureAfterUnsafeWorkSaysNotToRetry() {
        for (String action : List.of("refused", "slow", "late", "bug", "missing")) {
            assertThat(get("page", "unsafe-" + action).header("Seawall-Retry"))
                    .as(action)
                    .isEqualTo("no");
            assertThat(get("page", action).header("Seawall-Retry")).as(action).isEmpty();
        }
        assertThat(get("page", "unsafe-context").header("Seawall-Retry")).isEmpty();
    }
}
