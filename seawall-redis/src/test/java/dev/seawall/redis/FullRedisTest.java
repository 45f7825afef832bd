package dev.seawall.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.seawall.Guard;
import dev.seawall.Outcome;
import dev.seawall.PerKey;
import dev.seawall.redis.RedisFleet.Switch;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A Redis at its {@code maxmemory} evicts keys, or refuses writes. */
class FullRedisTest extends FleetFixture {
    private static final String LOG = "seawall:{shop}:rate:partner:3600000";

    /** Fills it as a cache would, until this key has been evicted. */
    private void evict(String key) {
        asOperator(commands -> {
            // Any policy may choose it. This one does so for certain, and leaves the keys with no expiry alone.
            commands.configSet("maxmemory-policy", "volatile-ttl");
            commands.expire(key, HOUR);
            commands.configSet("maxmemory", "4mb");
            String page = "x".repeat(50_000);
            for (int i = 0; commands.exists(key) == 1; i++) {
                assertThat(i).isLessThan(100_000);
                commands.setex("page:" + i, 100_000, page);
            }
            return commands.configSet("maxmemory", "0");
        });
    }

    private void refuseWrites() {
        asOperator(commands -> commands.configSet("maxmemory", "1"));
    }

    @Test
    void anEvictedSwitchStaysOff_andIsStoredAgain() throws Exception {
        RedisFleet fleet = join();
        Guard guard = fleet.follow(standard());
        fleet.setSwitch("partner", Switch.OFF);

        evict(SWITCHES);
        awaitRead(fleet);

        assertThat(guard.isEnabled()).isFalse();

        assertThat(join().follow(standard()).isEnabled()).isFalse();
    }

    @Test
    void aLimitThatAnotherInstanceHasUsedUpHoldsFromTheMomentThatItsLogIsEvicted() {
        Guard first = limited(join().rateLimit("partner", 100, HOUR));
        Guard second = limited(join().rateLimit("partner", 100, HOUR));
        await().until(() -> admitted(first, 100) >= 0 && first.stats().calls(Outcome.SUCCESS) >= 100);
        awaitShares(2);

        evict(LOG);

        await().during(Duration.ofSeconds(2)).until(() -> admitted(second, 100) >= 0);
        assertThat(second.stats().calls(Outcome.SUCCESS)).isZero();
    }

    @Test
    void anIdleInstanceRefillsTheEvictedLogOfAKey() {
        Guard guard = Guard.builder("partner")
                .timeout(HOUR)
                .rateLimit(join().rateLimit("partner", 4, HOUR))
                .perKey(PerKey.upTo(10).rateLimit())
                .build();
        await().until(() ->
                admitted(guard.forKey("ann"), 4) >= 0 && guard.stats().calls(Outcome.SUCCESS) == 4);
        await().until(() -> counted(LOG + ":ann") >= 4);

        evict(LOG + ":ann");

        await().until(() -> counted(LOG + ":ann") == 4);
    }

    @Test
    void anInstanceThatStartsWhileRedisIsFullObeysTheSwitch_andCanChangeIt() throws Exception {
        RedisFleet running = join();
        running.setSwitch("partner", Switch.OFF);
        refuseWrites();

        RedisFleet starting = join();
        starting.rateLimit("partner", 100, HOUR);
        assertThat(starting.follow(standard()).isEnabled()).isFalse();
        await().until(() -> !starting.isConnected());

        await().ignoreExceptions().untilAsserted(() -> starting.setSwitch("partner", Switch.FORCED_OPEN));
        await().until(() -> running.switchOf("partner") == Switch.FORCED_OPEN);
    }

    @Test
    void whileRedisIsFullNoInstanceTakesAShareOfWhatTheOthersHaveUsedUp() {
        List<RedisFleet> fleets = List.of(join(), join());
        Guard first = limited(fleets.get(0).rateLimit("partner", 100, HOUR));
        Guard second = limited(fleets.get(1).rateLimit("partner", 100, HOUR));
        await().until(() -> admitted(first, 100) >= 0 && first.stats().calls(Outcome.SUCCESS) >= 100);
        awaitShares(2);

        refuseWrites();
        await().until(() -> fleets.stream().noneMatch(RedisFleet::isConnected));
        assertThat(admitted(second, 100)).isZero();

        asOperator(commands -> commands.configSet("maxmemory", "0"));
        await().until(() -> fleets.stream().allMatch(RedisFleet::isConnected));
    }
}
