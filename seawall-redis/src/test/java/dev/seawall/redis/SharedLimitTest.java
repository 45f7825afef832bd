package dev.seawall.redis;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.seawall.Guard;
import dev.seawall.Operation;
import dev.seawall.Outcome;
import dev.seawall.PerKey;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class SharedLimitTest extends FleetFixture {

    @Test
    void instancesTogetherGetTheLimit_howeverItIsSpread() {
        Guard busy = limited(join().rateLimit("partner", 20, HOUR));
        Guard quiet = limited(join().rateLimit("partner", 20, HOUR));
        awaitShares(2);

        assertThat(admitted(quiet, 3)).isEqualTo(3);
        await().until(() -> admitted(busy, 30) >= 0 && busy.stats().calls(Outcome.SUCCESS) >= 17);

        await().until(() -> counted("seawall:{shop}:rate:partner:3600000") >= 20);
        assertThat(busy.stats().calls(Outcome.SUCCESS)).isEqualTo(17);
        assertThat(refusalOf(busy)).contains("20 per", "for all instances");
    }

    @Test
    void eachKeyHasOneLimitInAllInstances_forAsynchronousCallsToo() {
        Supplier<Guard> instance = () -> Guard.builder("partner")
                .timeout(ofSeconds(30))
                .rateLimit(join().rateLimit("partner", 4, HOUR))
                .perKey(PerKey.upTo(10).rateLimit())
                .build();
        List<Guard> guards = List.of(instance.get(), instance.get());
        awaitShares(2);

        for (String key : List.of("ann", "a:{b} é")) {
            int admitted = IntStream.range(0, 10)
                    .map(i -> guards.get(i % 2)
                            .forKey(key)
                            .callAsync(() -> CompletableFuture.completedFuture(1), refused -> 0)
                            .join())
                    .sum();
            assertThat(admitted).as(key).isEqualTo(4);
        }
    }

    @Test
    void mostCallsMakeNoRoundTrip_andTurnsThatAreLeftOverGoBack() {
        Guard guard = limited(join().rateLimit("partner", 1_000_000, HOUR));

        assertThat(admitted(guard, 20_000)).isEqualTo(20_000);

        String stats = asOperator(commands -> commands.info("commandstats"));
        assertThat(Integer.parseInt(stats.replaceFirst("(?s).*cmdstat_evalsha:calls=([0-9]+).*", "$1")))
                .isLessThan(500);
        await().pollInterval(ofMillis(200)).until(() -> counted("seawall:{shop}:rate:partner:3600000") == 20_000);
    }

    @Test
    void callsThatMayWaitAreGivenLaterTurns() {
        Supplier<Guard> instance =
                () -> limited(join().rateLimit("partner", 4, ofMillis(300)).withMaxWait(ofSeconds(10)));
        List<Guard> guards = List.of(instance.get(), instance.get());
        awaitShares(2);
        long start = System.nanoTime();

        List<CompletableFuture<Long>> turns = IntStream.range(0, 16)
                .mapToObj(i -> guards.get(i % 2).callAsync(() -> CompletableFuture.completedFuture(System.nanoTime())))
                .toList();

        List<Long> times = turns.stream().map(CompletableFuture::join).sorted().toList();
        IntStream.range(0, 16)
                .forEach(i ->
                        assertThat(times.get(i) - start).isGreaterThanOrEqualTo(MILLISECONDS.toNanos(300L * (i / 4))));
    }

    @Test
    void whileRedisHangsEachKeepsToItsShare_andRedisHearsOfThoseCallsAfterwards() throws Exception {
        List<RedisFleet> fleets = List.of(join(), join());
        List<Guard> guards = fleets.stream()
                .map(fleet -> limited(fleet.rateLimit("partner", 10, HOUR)))
                .toList();
        awaitShares(2);

        redis.setFrozen(true);
        try {
            assertThat(admitted(guards.get(0), 20)).isEqualTo(5);
            await().until(() -> fleets.stream().noneMatch(RedisFleet::isConnected));
            assertThat(admitted(guards.get(1), 3)).isEqualTo(3);
            assertThat(refusalOf(guards.get(0))).contains("this one has 5 while Redis does not answer");
        } finally {
            redis.setFrozen(false);
        }

        await().until(() -> fleets.stream().allMatch(RedisFleet::isConnected));
        assertThat(admitted(guards.get(0), 20) + admitted(guards.get(1), 20))
                .isBetween(1, 2); // one was asked for, and never heard of
    }

    @Test
    void aRedisThatRestartsEmptyIsToldWhatWasUsed() {
        List<RedisFleet> fleets = List.of(join(), join());
        List<Guard> guards = fleets.stream()
                .map(fleet -> limited(fleet.rateLimit("partner", 10, HOUR)))
                .toList();
        awaitShares(2);
        assertThat(admitted(guards.get(0), 5) + admitted(guards.get(1), 2)).isEqualTo(7);

        redis.kill();
        await().until(() -> fleets.stream().noneMatch(RedisFleet::isConnected));
        redis.launch();

        await().until(() -> fleets.stream().allMatch(RedisFleet::isConnected));
        assertThat(admitted(guards.get(1), 20)).isEqualTo(3);
    }

    @Test
    void withRedisDownAtTheStartItAssumesTenInstances_andCatchesUpLater() {
        redis.kill();
        RedisFleet fleet = join();
        Guard guard = limited(fleet.rateLimit("partner", 40, HOUR));
        assertThat(admitted(guard, 40)).isEqualTo(4);

        redis.launch();

        await().until(() -> admitted(guard, 50) >= 0 && guard.stats().calls(Outcome.SUCCESS) >= 40);
        assertThat(guard.stats().calls(Outcome.SUCCESS)).isEqualTo(40);
    }

    @Test
    void aUrlThatCannotBeReadIsRefusedWithoutItsPassword() {
        for (String password : List.of("se cret", "secret#x", "secret?x", "secret/x", "secret@x")) {
            assertThatThrownBy(() -> RedisFleet.join("redis://me:" + password + "@127.0.0.1", "shop"))
                    .hasMessageContaining("Percent-encode")
                    .hasMessageNotContaining("cret")
                    .hasNoCause();
        }
    }

    private static boolean takes(Guard guard, int turns) {
        return guard.call(Operation.<Boolean>builder().cost(turns).build(), () -> true, refused -> false);
    }

    @Test
    void aCallThatCostsSeveralTurnsGetsAllOfThemOrNone() {
        Guard first = limited(join().rateLimit("partner", 100, HOUR));
        Guard second = limited(join().rateLimit("partner", 100, HOUR));
        awaitShares(2);

        await().until(() -> takes(first, 70));
        await().until(() -> counted("seawall:{shop}:rate:partner:3600000") == 70);
        assertThat(takes(second, 31)).isFalse();
        assertThat(takes(second, 101)).isFalse();
        await().until(() -> takes(second, 30));

        await().until(() -> counted("seawall:{shop}:rate:partner:3600000") == 100);
        assertThat(takes(first, 1)).isFalse();
    }

    @Test
    void costlyCallsThatMayWaitAreGivenLaterTurns() {
        Guard guard = limited(join().rateLimit("partner", 10, ofMillis(300)).withMaxWait(ofSeconds(10)));
        awaitShares(1);
        long start = System.nanoTime();

        assertThat(IntStream.range(0, 4).allMatch(call -> takes(guard, 7))).isTrue();

        assertThat(System.nanoTime() - start).isGreaterThanOrEqualTo(MILLISECONDS.toNanos(900));
    }
}
