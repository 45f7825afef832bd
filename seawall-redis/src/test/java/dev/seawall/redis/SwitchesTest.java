package dev.seawall.redis;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.seawall.CircuitBreaker;
import dev.seawall.CircuitOpenException;
import dev.seawall.Guard;
import dev.seawall.SwitchedOffException;
import dev.seawall.redis.RedisFleet.Switch;
import dev.seawall.test.Fault;
import dev.seawall.test.FaultProxy;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SwitchesTest extends FleetFixture {
    @Test
    void eachSwitchReachesTheOtherInstance_andIsTakenBack() throws Exception {
        RedisFleet here = join();
        Guard there = join().follow(standard());
        CircuitBreaker breaker = there.breaker().get();

        here.setSwitch("partner", Switch.OFF);
        await().until(() -> !there.isEnabled());
        assertThatThrownBy(() -> there.call(() -> 1)).isInstanceOf(SwitchedOffException.class);

        here.setSwitch("partner", Switch.FORCED_OPEN);
        await().until(breaker::isForcedOpen);
        assertThatThrownBy(() -> there.call(() -> 1)).isInstanceOf(CircuitOpenException.class);

        here.setSwitch("partner", Switch.FORCED_CLOSED);
        await().until(breaker::isForcedClosed);

        here.setSwitch("partner", Switch.NONE);
        await().until(() -> !breaker.isForcedClosed());
        assertThat(admitted(there, 1)).isOne();
    }

    @Test
    void aSwitchTypedByHandHoldsFromANewInstancesFirstCall_andForItsServiceAlone() {
        asOperator(commands -> commands.hset(SWITCHES, "partner", " OFF"));

        assertThat(join().follow(standard()).isEnabled()).isFalse();
        try (RedisFleet other = RedisFleet.join(redis.url(), "other")) {
            assertThat(other.follow(standard()).isEnabled()).isTrue();
        }
    }

    @Test
    void aSwitchOutlivesARedisThatRestartsEmpty_butNotAnOperatorsRemoval() throws Exception {
        RedisFleet fleet = join();
        Guard guard = fleet.follow(standard());
        fleet.setSwitch("partner", Switch.OFF);

        redis.kill();
        assertThatThrownBy(() -> fleet.setSwitch("partner", Switch.NONE)).hasMessageContaining("did not confirm");
        redis.launch();

        await().pollInterval(ofMillis(200))
                .until(() -> "off".equals(asOperator(commands -> commands.hget(SWITCHES, "partner"))));
        assertThat(guard.isEnabled()).isFalse();
        asOperator(commands -> commands.hdel(SWITCHES, "partner"));
        await().until(guard::isEnabled);
    }

    @Test
    void theManualsExample() throws Exception {
        String url = redis.url();
        RedisFleet fleet = RedisFleet.join(url, "checkout");
        Guard partner = fleet.follow(Guard.standard("partner")
                .timeout(ofSeconds(1))
                .rateLimit(fleet.rateLimit("partner", 100, ofSeconds(1)))
                .build());
        toClose.add(fleet);
        assertThat(admitted(partner, 1)).isOne();

        fleet.setSwitch("partner", RedisFleet.Switch.OFF);

        assertThat(admitted(partner, 1)).isZero();
    }

    @Test
    void aRedisThatGoesBackToASnapshotGetsTheNewerSwitches() throws Exception {
        RedisFleet fleet = join();
        fleet.setSwitch("since-removed", Switch.OFF);
        asOperator(commands -> commands.save());
        fleet.setSwitch("since-removed", Switch.NONE);
        fleet.setSwitch("partner", Switch.OFF);

        redis.kill();
        redis.launch();

        await().ignoreExceptions().until(() -> asOperator(commands -> commands.hexists(SWITCHES, "partner")));
        assertThat(join().switchOf("since-removed")).isEqualTo(Switch.NONE);
    }

    @ParameterizedTest
    @CsvSource({"OFF, NONE, false", "OFF, NONE, true", "NONE, OFF, false", "NONE, OFF, true", "OFF, FORCED_OPEN, false"
    })
    void theLatestWordWinsOverAnInstanceThatWasCutOffWhileRedisLostItsData(Switch first, Switch latest, boolean byHand)
            throws Exception {
        FaultProxy network = FaultProxy.to(redis.port());
        toClose.add(network);
        RedisFleet cutOff = join("redis://127.0.0.1:" + network.port());
        RedisFleet other = join();
        asOperator(commands -> commands.save()); // the mirror case needs a snapshot that is older than what it knows
        other.setSwitch("partner", first);
        awaitRead(cutOff, other);
        network.inject(Fault.reset());
        redis.kill();
        await().until(() -> !cutOff.isConnected() && !other.isConnected());
        if (first == Switch.OFF) {
            redis.deleteSnapshot();
        }
        redis.launch();
        awaitRead(other);

        if (!byHand) {
            other.setSwitch("partner", latest);
        } else if (latest == Switch.OFF) {
            asOperator(commands -> commands.hset(SWITCHES, "partner", "off"));
        } else {
            asOperator(commands -> commands.hdel(SWITCHES, "partner"));
        }
        network.heal();
        awaitRead(cutOff);
        awaitRead(cutOff, other);

        assertThat(List.of(cutOff.switchOf("partner"), other.switchOf("partner")))
                .containsOnly(latest);
    }

    @Test
    void aRedisThatTakesNoWritesStillGivesItsSwitches() throws Exception {
        join().setSwitch("partner", Switch.OFF);
        asOperator(commands -> commands.configSet("min-replicas-to-write", "1"));

        RedisFleet fleet = join();

        await().until(() -> fleet.switchOf("partner") == Switch.OFF);
        assertThatThrownBy(() -> fleet.setSwitch("partner", Switch.NONE)).hasMessageContaining("did not confirm");
        assertThat(fleet.switchOf("partner")).isEqualTo(Switch.OFF);
    }

    @Test
    void aListenerThatBlocksHoldsUpNoSwitch() throws Exception {
        Guard guard = join().follow(standard());
        CompletableFuture<Void> released = new CompletableFuture<>();
        toClose.add(0, () -> released.complete(null));
        guard.breaker().get().onStateChange(state -> released.join());

        asOperator(commands -> commands.hset(SWITCHES, "partner", "forced-open"));
        await().until(guard.breaker().get()::isForcedOpen);
        asOperator(commands -> commands.hset(SWITCHES, "partner", "off"));

        await().until(() -> !guard.isEnabled());
    }
}
