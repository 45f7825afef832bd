package dev.seawall.redis;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.seawall.Guard;
import dev.seawall.RateLimit;
import dev.seawall.testservers.RedisServer;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.api.sync.RedisCommands;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;

/** A Redis for each test, and instances of one service on it. */
@Tag("servers")
abstract class FleetFixture {
    static final Duration HOUR = Duration.ofHours(1);
    static final String SWITCHES = "seawall:{shop}:switches";

    private final RedisClient operator = RedisClient.create();
    private int probes;

    final RedisServer redis = RedisServer.start();
    final List<AutoCloseable> toClose = new ArrayList<>();

    @AfterEach
    void closeAll() throws Exception {
        for (AutoCloseable each : toClose) {
            each.close();
        }
        operator.shutdown(Duration.ZERO, ofSeconds(10));
        redis.close();
    }

    RedisFleet join() {
        return join(redis.url());
    }

    RedisFleet join(String url) {
        RedisFleet fleet = RedisFleet.join(url, "shop");
        toClose.add(0, fleet);
        return fleet;
    }

    <T> T asOperator(Function<RedisCommands<String, String>, T> commands) {
        return on(redis.url(), commands);
    }

    <T> T on(String url, Function<RedisCommands<String, String>, T> commands) {
        try (var connection = operator.connect(RedisURI.create(url))) {
            return commands.apply(connection.sync());
        }
    }

    void awaitShares(int instances) {
        awaitShares(redis.url(), instances);
    }

    /** Until each instance has heard of the others, which takes a report from each after the last has joined. */
    void awaitShares(String url, int instances) {
        for (int round = 0; round < 3; round++) {
            List<String> before = on(url, commands -> commands.hvals("seawall:{shop}:shares:partner"));
            await().until(
                            () -> on(url, commands -> commands.hvals("seawall:{shop}:shares:partner")),
                            now -> now.size() == instances && Collections.disjoint(before, now));
        }
    }

    /** Returns once each has read the switches again, which a new switch of another name shows. */
    void awaitRead(RedisFleet... fleets) {
        String name = "probe-" + probes++;
        asOperator(commands -> commands.eval(
                "redis.call('HDEL', KEYS[1], '') return redis.call('HSET', KEYS[1], ARGV[1], 'off')", // also when it is
                // full
                ScriptOutputType.INTEGER,
                new String[] {SWITCHES},
                name));
        await().until(() -> Stream.of(fleets).allMatch(fleet -> fleet.switchOf(name) == RedisFleet.Switch.OFF));
    }

    long counted(String log) {
        return counted(redis.url(), log);
    }

    /** Returns the turns in a limit's log. */
    long counted(String url, String log) {
        return on(url, commands -> commands.hgetall(log)).entrySet().stream()
                .filter(field -> field.getKey().matches("[0-9]+"))
                .mapToLong(field -> Long.parseLong(field.getValue()))
                .sum();
    }

    static Guard standard() {
        return Guard.standard("partner").timeout(ofSeconds(30)).build();
    }

    static org.awaitility.core.ConditionFactory await() {
        return org.awaitility.Awaitility.await().pollInterval(ofMillis(20)).atMost(ofSeconds(30));
    }

    static Guard limited(RateLimit limit) {
        return Guard.builder("partner").timeout(ofSeconds(30)).rateLimit(limit).build();
    }

    /** How many of that many calls get through. */
    static int admitted(Guard guard, int calls) {
        return IntStream.range(0, calls)
                .map(i -> guard.call(() -> 1, refused -> 0))
                .sum();
    }

    static String refusalOf(Guard guard) {
        return catchThrowable(() -> guard.call(() -> 1)).getMessage();
    }
}
