package dev.seawall.partial;

import static dev.seawall.partial.SimulatedClient.standard;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.seawall.Attempt;
import dev.seawall.Guard;
import dev.seawall.Operation;
import dev.seawall.PartState;
import dev.seawall.Priority;
import dev.seawall.RateLimit;
import dev.seawall.RateLimitedException;
import dev.seawall.Registration;
import dev.seawall.partial.SimulatedClient.Reply;
import dev.seawall.partial.SimulatedClient.Request;
import dev.seawall.test.ManualTime;
import java.util.HashMap;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.Function;
import java.util.function.LongPredicate;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Back-pressure, and a rate limit that is learned. */
@SuppressWarnings("FutureReturnValueIgnored")
class SlowingDownTest {
    private final Registration quiet = SimulatedClient.quietly();
    private final SplittableRandom random = new SplittableRandom(1);
    private final Map<String, Integer> counts = new HashMap<>();
    private SimulatedClient client;
    private double tokens;
    private double filledAt;
    private double capacity;

    @AfterEach
    void logAgain() {
        quiet.close();
    }

    private int count(String what) {
        return counts.getOrDefault(what, 0);
    }

    private void serve(Guard.Builder guard, Function<Request, Reply> server) {
        client = new SimulatedClient(guard, request -> {
            Reply reply = server.apply(request);
            counts.merge("sent", 1, Integer::sum);
            counts.merge("sent " + reply.status(), 1, Integer::sum);
            return reply;
        });
    }

    /** A tenth is critical, and the rest is half normal and half low. */
    private void call(double perSecond, int seconds) {
        counts.clear();
        double end = client.seconds() + seconds;
        for (double at = client.seconds(); at < end; at += random.nextExponential() / perSecond) {
            client.advanceTo(at);
            double draw = random.nextDouble();
            Priority priority = draw < 0.1 ? Priority.CRITICAL : draw < 0.55 ? Priority.NORMAL : Priority.LOW;
            counts.merge(priority.name(), 1, Integer::sum);
            client.send("GET", "/prices", priority)
                    .thenAccept(status -> counts.merge(priority + " " + status, 1, Integer::sum));
        }
    }

    private boolean takeToken(double burst, double overdraft) {
        tokens = Math.min(burst, tokens + capacity * (client.seconds() - filledAt));
        filledAt = client.seconds();
        boolean taken = tokens + overdraft >= 1;
        tokens -= taken ? 1 : 0;
        return taken;
    }

    private Reply shedPastCapacity(Request request) {
        return takeToken(capacity / 5, request.priority() == Priority.CRITICAL ? capacity / 5 : 0)
                ? Reply.of(200, 20)
                : Reply.SHED;
    }

    @ParameterizedTest
    @ValueSource(ints = {40, 200, 1000})
    void aCallerAtFiveTimesTheCapacitySendsLittleMoreThanThatAndItsImportantCallsFirst(int perSecond) {
        capacity = perSecond;
        serve(standard(), this::shedPastCapacity);

        call(5 * capacity, 40);

        assertThat(count("sent")).isLessThan((int) (1.3 * capacity * 40));
        assertThat(count("sent 200")).isGreaterThan((int) (0.95 * capacity * 40));
        assertThat(count("CRITICAL 200")).isGreaterThan((int) (0.99 * count("CRITICAL")));
        assertThat(count("NORMAL 200")).isGreaterThan(10 * count("LOW 200"));
        assertThat(client.guard.routesOut()).singleElement().satisfies(route -> {
            assertThat(route.name()).isEqualTo("GET /prices at pricing:80");
            assertThat(route.state()).isEqualTo("held-back");
            assertThat(route.reason()).contains("its server shed");
        });
    }

    /** The server sheds nothing here, since the caller's own bulkhead keeps its queue short. */
    @Test
    void aFloodOfLesserCallsDoesNotKeepCriticalOnesOutOfTheStandardBulkhead() {
        serve(standard(), request -> {
            filledAt = Math.max(filledAt, client.seconds()) + 0.005;
            return Reply.of(200, (long) (1000 * (filledAt - client.seconds())));
        });

        call(1000, 20);

        assertThat(count("sent")).isBetween(3900, 4300);
        assertThat(count("CRITICAL 200")).isGreaterThan((int) (0.96 * count("CRITICAL")));
    }

    @Test
    void holdingBackEndsSoonAfterTheOverloadAndLeavesOtherRoutesAlone() {
        capacity = 100;
        serve(standard(), request -> request.path().equals("/stock") ? Reply.of(200, 1) : shedPastCapacity(request));
        call(500, 10);
        var other = client.send("GET", "/stock", Priority.LOW);

        capacity = 1000;
        call(500, 3);
        call(500, 1);

        assertThat(other).isCompletedWithValue(200);
        assertThat(count("LOW 0")).isZero();
        assertThat(client.guard.routesOut()).extracting(PartState::name).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(doubles = {0.1, 0.3, 0.5, 0.8})
    void aCallerThatIsNotTheCauseOfTheOverloadKeepsItsAnswers(double shareShed) {
        LongPredicate isShed = number -> new SplittableRandom(number).nextDouble() < shareShed;
        serve(standard(), request -> isShed.test(request.number()) ? Reply.SHED : Reply.of(200, 20));

        call(400, 60);

        long unguarded = LongStream.range(0, count("CRITICAL") + count("NORMAL") + count("LOW"))
                .filter(isShed.negate())
                .count();
        assertThat(count("sent 200")).isGreaterThan((int) (0.98 * unguarded));
    }

    @Test
    void aBreakerThatIsForcedClosedHoldsNothingBack() {
        serve(standard(), request -> Reply.SHED);
        client.guard.breaker().orElseThrow().forceClosed();

        call(100, 5);

        assertThat(count("LOW 0")).isZero();
    }

    @ParameterizedTest
    @CsvSource({
        "bucket, 50, 50, nothing",
        "bucket, 50, 5, nothing",
        "bucket, 50, 50, Retry-After",
        "bucket, 50, 5, Retry-After",
        "bucket, 5, 5, nothing",
        "bucket, 1000, 100, nothing",
        "bucket, 50, 50, RateLimit",
        "window, 50, 1, nothing",
        "window, 50, 1, Retry-After",
        "window, 50, 1, RateLimit",
        "window, 1000, 1, nothing",
        "window, 10, 60, nothing",
        "window, 10, 60, Retry-After",
        "window, 10, 60, X-RateLimit"
    })
    void aLearnedQuotaIsNearlyAllUsedWithFewRefusals(String kind, int perSecond, int size, String header) {
        capacity = perSecond;
        Map<Integer, Integer> used = new HashMap<>();
        serve(standard().rateLimit(RateLimit.learned()), request -> {
            boolean isBucket = kind.equals("bucket");
            int left = isBucket
                    ? (takeToken(size, 0) ? (int) tokens : -1)
                    : perSecond * size - used.merge((int) client.seconds() / size, 1, Integer::sum);
            String reset = String.valueOf(isBucket ? 1 : (int) Math.ceil(size - client.seconds() % size));
            Reply reply = Reply.of(left < 0 ? 429 : 200, 10);
            return switch (header) {
                case "Retry-After" -> left < 0 ? reply.with(header, reset) : reply;
                case "RateLimit" -> reply.with(header, "\"default\";r=" + Math.max(0, left) + ";t=" + reset);
                case "X-RateLimit" ->
                    reply.with(header + "-Remaining", "" + Math.max(0, left)).with(header + "-Reset", reset);
                default -> reply;
            };
        });
        int seconds = perSecond >= 1000 ? 30 : perSecond >= 50 ? 120 : 600;

        call(3 * perSecond, seconds);

        assertThat(count("sent 200"))
                .as("%s of %d, %d with %s: %s", kind, perSecond, size, header, count("sent 200"))
                .isGreaterThan((int) (0.9 * perSecond * seconds));
        assertThat(count("sent 429")).isLessThan((int) (0.05 * count("sent")));
    }

    @Test
    void aLearnedLimitFollowsAQuotaUpAndDownAndKeepsToItsMost() {
        capacity = 50;
        serve(
                standard().rateLimit(RateLimit.of(200, ofSeconds(1)).withLearning()),
                request -> Reply.of(takeToken(capacity, 0) ? 200 : 429, 10));
        call(400, 20);

        capacity = 1000;
        call(400, 40);
        call(400, 10);
        assertThat(count("sent 200")).isBetween(1900, 2001);

        capacity = 20;
        call(400, 10);
        call(400, 20);
        assertThat(count("sent 200")).isGreaterThan(360);
        assertThat(count("sent 429")).isLessThan(20);
    }

    @Test
    void aLearnedLimitRefusesNothingBeforeTheServerDoes() {
        serve(
                standard().rateLimit(RateLimit.learned()),
                request -> Reply.of(200, 1).with("X-RateLimit-Remaining", "7"));

        call(2000, 3);

        assertThat(count("sent")).isEqualTo(count("CRITICAL") + count("NORMAL") + count("LOW"));
    }

    @Test
    void aCallTakesItsCostInTurns_andSoDoesEachRetryOfACallInsideIt() {
        Guard guard = standard()
                .timeSource(ManualTime.autoAdvancing())
                .rateLimit(RateLimit.of(100, ofHours(1)))
                .build();
        Operation<String> thirty = Operation.<String>builder().cost(30).build();
        Operation<String> request = Operation.<String>builder()
                .idempotent(true)
                .failWhen("busy"::equals)
                .build();

        assertThat(guard.call(
                        thirty,
                        () -> guard.call(request, () -> Attempt.current().number() < 3 ? "busy" : "ok")))
                .isEqualTo("ok");

        assertThatThrownBy(() -> guard.call(thirty, () -> "ok")).isInstanceOf(RateLimitedException.class);
        assertThatThrownBy(
                        () -> guard.call(Operation.<String>builder().cost(101).build(), () -> "ok"))
                .hasMessageContaining("costs 101 turns, and a whole period has only 100");
        assertThat(guard.call(Operation.<String>builder().cost(10).build(), () -> "ok"))
                .isEqualTo("ok");
    }

    @Test
    void plainWorkTeachesALearnedLimitByItsExceptions() {
        Guard guard = standard()
                .timeSource(ManualTime.create())
                .rateLimit(RateLimit.learned())
                .build();
        Operation<String> partner = Operation.<String>builder()
                .overQuotaWhen(IllegalStateException.class::isInstance)
                .build();

        assertThatThrownBy(() -> guard.call(partner, () -> {
                    throw new IllegalStateException("Too many requests");
                }))
                .isInstanceOf(IllegalStateException.class);

        assertThatThrownBy(() -> guard.call(partner, () -> "ok")).hasMessageContaining("the server's quota is spent");
    }
}
