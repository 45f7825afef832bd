package dev.seawall.partial;

import static dev.seawall.partial.SimulatedClient.standard;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.seawall.Bulkhead;
import dev.seawall.Guard;
import dev.seawall.Hedge;
import dev.seawall.PartState;
import dev.seawall.Registration;
import dev.seawall.Replicas;
import dev.seawall.partial.SimulatedClient.Reply;
import dev.seawall.partial.SimulatedClient.Request;
import java.net.ConnectException;
import java.net.URI;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@SuppressWarnings("FutureReturnValueIgnored")
class ReplicasTest {
    private static final Reply OK = Reply.of(200, 10);

    private final Registration quiet = SimulatedClient.quietly();
    private final SplittableRandom random = new SplittableRandom(1);
    private final Map<String, Reply> ill = new HashMap<>();
    private final Map<String, Integer> attempts = new HashMap<>();
    private final Set<Long> postsBegun = new HashSet<>();
    private Function<Request, Reply> healthy = request -> OK;
    private SimulatedClient client;
    private int calls;
    private int failed;

    @AfterEach
    void logAgain() {
        quiet.close();
    }

    private static Replicas replicas(int count) {
        return Replicas.of(
                IntStream.range(0, count).mapToObj(index -> "http://r" + index).toArray(String[]::new));
    }

    private void serve(Guard.Builder guard) {
        client = new SimulatedClient(guard, request -> {
            attempts.merge(request.replica(), 1, Integer::sum);
            Reply reply = ill.containsKey(request.replica()) ? ill.get(request.replica()) : healthy.apply(request);
            if (request.method().equals("POST") && !reply.equals(Reply.REFUSED) && !reply.equals(Reply.SHED)) {
                assertThat(postsBegun.add(request.number()))
                        .as("a POST is begun once")
                        .isTrue();
            }
            return reply;
        });
    }

    /** Half of the calls are POSTs. */
    private void call(double perSecond, double seconds) {
        attempts.clear();
        double end = client.seconds() + seconds;
        for (double at = client.seconds(); at < end; at += random.nextExponential() / perSecond) {
            client.advanceTo(at);
            client.send(calls++ % 2 == 0 ? "GET" : "POST", "/prices")
                    .thenAccept(status -> failed += status == 200 ? 0 : 1);
        }
        client.advanceTo(end);
    }

    private List<String> states() {
        return client.guard.replicas().stream().map(PartState::state).toList();
    }

    private static Reply fault(String how) {
        return switch (how) {
            case "dies" -> Reply.REFUSED;
            case "hangs" -> Reply.NEVER;
            case "fails" -> Reply.of(500, 1);
            case "sheds" -> Reply.SHED;
            default -> Reply.of(200, 800);
        };
    }

    @ParameterizedTest
    @CsvSource({
        "dies, 3, 0",
        "dies, 500, 0",
        "sheds, 3, 0",
        "sheds, 500, 0",
        "hangs, 30, 9",
        "hangs, 500, 15",
        "fails, 30, 6",
        "fails, 500, 6",
        "slows, 30, 0"
    })
    void oneIllReplicaOfThreeCostsFewCallsAndGetsItsShareAgainOnceItIsWell(String how, int perSecond, int mostFailed) {
        serve(standard().replicas(replicas(3)));
        call(perSecond, 5);

        ill.put("r1", fault(how));
        call(perSecond, 60);
        assertThat(failed).as("%s at %d a second", how, perSecond).isLessThanOrEqualTo(mostFailed);
        assertThat(attempts.get("r1")).isLessThan(75);

        ill.clear();
        call(perSecond, 36);
        call(perSecond, 60);
        assertThat(attempts.get("r1")).isGreaterThan((int) (0.8 * perSecond * 60 / 3));
        assertThat(states()).containsOnly("serving");
    }

    @Test
    void withThreeOfFourDeadEveryCallSucceedsAndSpendsNoBudget() {
        serve(standard().withoutRetry().replicas(replicas(4)));
        List.of("r0", "r1", "r3").forEach(name -> ill.put(name, Reply.REFUSED));

        call(100, 10);

        assertThat(failed).isZero();
        assertThat(client.guard.stats().deniedByBudget()).isZero();
        assertThat(states()).containsExactly("ejected", "ejected", "serving", "ejected");
        assertThat(client.guard.replicas().get(0).reason()).contains("3 attempts in a row failed", "ConnectException");
    }

    @Test
    void aRollingRestartFailsNothing() {
        serve(standard().replicas(replicas(3)));
        for (String name : List.of("r0", "r1", "r2")) {
            ill.put(name, Reply.REFUSED);
            call(200, 8);
            ill.clear();
        }

        assertThat(failed).isZero();
    }

    @Test
    void oneOfElevenThatTakesTwiceTheTimeoutFailsUnderOneCallInAThousand() {
        serve(standard().withoutRetry().bulkhead(Bulkhead.of(1000)).replicas(replicas(11)));
        healthy = request -> Reply.of(200, 167);
        call(1000, 15);
        ill.put("r5", Reply.of(200, 2000));
        call(1000, 30);

        assertThat(failed).isLessThan(40);
    }

    @ParameterizedTest
    @CsvSource({"2, 20", "3, 20", "3, 500", "11, 1000"})
    void healthyReplicasShareEvenlyDespiteSlowAnswersAndOddErrors(int count, int perSecond) {
        serve(standard().replicas(replicas(count)));
        healthy = request -> request.number() == 0
                ? Reply.of(200, 600)
                : Reply.of(
                        random.nextInt(200) == 0 ? 500 : 200,
                        random.nextInt(50) == 0 ? 700 : 1 + (long) (10 * random.nextExponential()));

        call(perSecond, perSecond < 100 ? 120 : 20);

        assertThat(attempts.values()).hasSize(count).allMatch(got -> got > 0.8 * calls / count);
    }

    @Test
    void aFaultThatAllShareEjectsNoneForLong() {
        serve(standard().replicas(replicas(4)));
        healthy = request -> random.nextBoolean() ? Reply.of(500, 1) : OK;
        call(200, 5);

        call(200, 20);

        assertThat(attempts.values()).hasSize(4).allMatch(got -> got > 700);
    }

    @Test
    void aReplicaThatIsEjectedIsTakenBackWhenTheLastGoodOneFailsToo() {
        serve(standard().withoutBreaker().replicas(replicas(2)));
        ill.put("r0", Reply.of(500, 1));
        call(100, 15);
        ill.clear();
        ill.put("r1", Reply.of(500, 1));
        failed = 0;

        call(100, 5);

        assertThat(failed).isLessThan(25);
        assertThat(states()).containsExactly("serving", "ejected");
    }

    @ParameterizedTest
    @ValueSource(strings = {"dies", "hangs", "fails"})
    void aStandbyServesOnlyWhileTheReplicasCannot(String how) {
        serve(standard().replicas(replicas(2).withStandby("http://spare")));
        healthy = request -> random.nextInt(20) == 0 && !request.replica().equals("spare") ? Reply.of(500, 1) : OK;
        call(50, 20);
        assertThat(attempts).doesNotContainKey("spare");

        List.of("r0", "r1").forEach(name -> ill.put(name, fault(how)));
        call(50, 3);
        failed = 0;
        call(50, 20);
        assertThat(failed).isLessThan(7);
        assertThat(states()).containsExactly("ejected", "ejected", "standby");

        ill.clear();
        call(50, 31);
        call(50, 5);
        assertThat(attempts).doesNotContainKey("spare");
    }

    @Test
    void whenTheStandbyFailsTooTheReplicasAreTriedAgainAsSoonAsWithNone() {
        serve(standard().replicas(replicas(2).withStandby("http://spare")));
        List.of("r0", "r1", "spare").forEach(name -> ill.put(name, Reply.of(500, 1)));
        call(50, 40);
        ill.keySet().retainAll(Set.of("spare"));

        call(50, 6);
        failed = 0;
        call(50, 5);

        assertThat(failed).isZero();
    }

    @Test
    void aHedgeTakesAnotherReplicaAndItsLoserIsNotEjected() {
        serve(standard().hedge(Hedge.after(ofMillis(20))).replicas(replicas(2)));
        Map<Long, String> first = new HashMap<>();
        healthy = request -> request.replica().equals(first.putIfAbsent(request.number(), request.replica()))
                        || request.attempt() == 1
                ? Reply.NEVER
                : OK;

        List<CompletableFuture<Integer>> answers = new ArrayList<>();
        for (int second = 1; second <= 10; second++) {
            answers.add(client.send("GET", "/prices"));
            client.advanceTo(second);
        }

        assertThat(answers).allMatch(answer -> answer.getNow(0) == 200);
        assertThat(states()).containsOnly("serving");
    }

    @Test
    void aNewListKeepsWhatIsKnown_aNewReplicaStartsSlowly_andAFailedRefreshKeepsTheList() {
        AtomicReference<Supplier<List<URI>>> list = new AtomicReference<>(() -> addresses("r0", "r1"));
        serve(standard().replicas(Replicas.from(() -> list.get().get())));
        ill.put("r0", Reply.NEVER);
        call(200, 9.9);

        list.set(() -> addresses("r0", "r1", "r2"));
        call(200, 1.1);
        assertThat(states()).containsExactly("ejected", "serving", "serving");
        assertThat(attempts.get("r2")).isBetween(1, attempts.get("r1") / 2);

        for (Supplier<List<URI>> broken :
                List.<Supplier<List<URI>>>of(List::of, () -> null, () -> List.of(URI.create("/path")), () -> {
                    throw new IllegalStateException("The registry is down");
                })) {
            list.set(broken);
            call(200, 6);
            assertThat(attempts.get("r2")).isGreaterThan(400);
        }
    }

    private static List<URI> addresses(String... hosts) {
        return Arrays.stream(hosts).map(host -> URI.create("http://" + host)).toList();
    }

    @Test
    void anOperatorCanTakeOutAnyReplicaButTheLast_andThatOutlastsNewSettings() {
        serve(standard().replicas(replicas(2)));
        client.guard.takeOut("R0:80");
        client.guard.reconfigure(standard().replicas(replicas(2).forUrl("http://pricing/any")));
        ill.put("r1", Reply.REFUSED);

        call(50, 0.5);

        assertThat(attempts).containsOnlyKeys("r1");
        assertThatThrownBy(() -> client.guard.takeOut("http://r1/")).hasMessageContaining("is the last replica");
        assertThatThrownBy(() -> client.guard.takeOut("r7:80"))
                .hasMessageContaining("has no replica 'r7:80'; it has [http://r0");
        client.guard.putBack("http://r0");
        call(50, 5);
        assertThat(attempts).containsKey("r0");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "10.0.0.1:8080",
                "http://",
                "http://a/prices",
                "http://a:0",
                "http://a:99999",
                "http://a b",
                "http://ann:secret@a",
                "http://a?key=secret"
            })
    void aBadAddressIsRefusedWithoutShowingASecret(String address) {
        assertThatThrownBy(() -> Replicas.of("http://good", address))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("is no replica's address")
                .hasMessageNotContaining("secret");
    }

    @Test
    void listsThatCannotWorkAreRefused() {
        assertThatThrownBy(Replicas::of).hasMessageContaining("empty");
        assertThatThrownBy(() -> replicas(2).withStandby("HTTP://r1/"))
                .hasMessageContaining("both a replica and a standby");
        assertThatThrownBy(() -> replicas(2).forUrl("https://pricing")).hasMessageContaining("without TLS");
        Guard empty = standard().replicas(Replicas.from(List::of)).build();
        assertThatThrownBy(() -> empty.call(empty::replica)).hasMessageContainingAll("has no replica to call", "empty");
        assertThatThrownBy(empty::replica).hasMessageContaining("only for the work inside its calls");
        Guard none = standard().build();
        assertThatThrownBy(() -> none.call(none::replica)).hasMessageContaining("has no replicas");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void plainWorkMovesOnFromAReplicaThatRefusesOnlyIfItIsIdempotent(boolean idempotent) {
        Guard guard = standard()
                .idempotent(idempotent)
                .replicas(Replicas.of("redis://r0:6379", "redis://[::1]:6379"))
                .build();
        List<String> answers = new ArrayList<>();

        for (int call = 0; call < 200; call++) {
            answers.add(guard.call(
                    () -> {
                        URI replica = guard.replica();
                        if (replica.getHost().equals("r0")) {
                            throw new IllegalStateException(new ConnectException());
                        }
                        return guard.replica().toString();
                    },
                    failure -> "failed"));
        }

        assertThat(answers.stream().filter("failed"::equals).count())
                .isBetween(idempotent ? 0L : 1L, idempotent ? 0L : 10L);
        assertThat(answers).contains("redis://[::1]:6379");
    }

    @Test
    void dnsGivesEveryAddressOfTheHost() {
        serve(standard().replicas(Replicas.dns("http://localhost:8080/prices")));

        assertThat(client.guard.call(client.guard::replica).getHost()).isIn("127.0.0.1", "[0:0:0:0:0:0:0:1]");
        assertThat(client.guard.replicas()).extracting(PartState::name).contains("http://127.0.0.1:8080");
    }
}
