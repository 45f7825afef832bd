package dev.seawall.redis;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.seawall.Guard;
import dev.seawall.Outcome;
import dev.seawall.redis.RedisFleet.Switch;
import dev.seawall.testservers.PrivateServer;
import dev.seawall.testservers.RedisServer;
import io.lettuce.core.cluster.SlotHash;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.output.StatusOutput;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import java.util.List;
import java.util.stream.IntStream;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Sentinel and Cluster promote a replica, and the limit and the switches go on there. */
class FailoverTest extends FleetFixture {
    private static final String LOG = "seawall:{shop}:rate:partner:3600000";

    private interface Failure {
        void strike() throws Exception;
    }

    private static ConditionFactory patiently() {
        return await().atMost(ofMinutes(1)).pollInterval(ofMillis(100)).ignoreExceptions();
    }

    private RedisServer closedLater(RedisServer server) {
        toClose.add(server);
        return server;
    }

    private static void useUpTo(int total, Guard guard) {
        patiently().until(() -> {
            admitted(guard, total - (int) guard.stats().calls(Outcome.SUCCESS));
            return guard.stats().calls(Outcome.SUCCESS) == total;
        });
    }

    /** Two instances use 30 of 50 turns and set a switch. After the failure, 20 are left and the switch holds. */
    private void assertSurvives(String url, String primary, String replica, Failure failure) throws Exception {
        List<RedisFleet> fleets = List.of(join(url), join(url));
        patiently().until(() -> fleets.stream().allMatch(RedisFleet::isConnected));
        Guard first = limited(fleets.get(0).rateLimit("partner", 50, HOUR));
        Guard second = limited(fleets.get(1).rateLimit("partner", 50, HOUR));
        useUpTo(30, first);
        patiently().untilAsserted(() -> fleets.get(0).setSwitch("before", Switch.OFF));
        awaitShares(primary, 2);

        failure.strike();

        patiently()
                .until(() ->
                        on(replica, commands -> commands.info("replication")).contains("role:master"));
        patiently().until(() -> {
            on(replica, commands -> commands.hset(SWITCHES, "after", "off"));
            return fleets.stream().allMatch(fleet -> fleet.switchOf("after") == Switch.OFF && fleet.isConnected());
        });
        patiently().until(() -> counted(replica, LOG) >= 30);
        useUpTo(15, second);
        await().during(ofMillis(500)).until(() -> admitted(second, 50) >= 0);
        // A request that was cut off may have been counted.
        assertThat(second.stats().calls(Outcome.SUCCESS)).isBetween(15L, 20L);
        RedisFleet newcomer = join(url);
        patiently().until(() -> newcomer.switchOf("before") == Switch.OFF);
    }

    private void awaitReplicating(String replica) {
        patiently()
                .until(() ->
                        on(replica, commands -> commands.info("replication")).contains("master_link_status:up"));
    }

    @Test
    void sentinelsReplaceAPrimaryThatIsKilled() throws Exception {
        underSentinel("killed");
    }

    @Tag("long")
    @ParameterizedTest
    @ValueSource(strings = {"frozen", "replaced on purpose"})
    void sentinelsReplaceAPrimaryThatIs(String fate) throws Exception {
        underSentinel(fate);
    }

    private void underSentinel(String fate) throws Exception {
        RedisServer primary = closedLater(RedisServer.start("requirepass secret", "masterauth secret"));
        RedisServer replica = closedLater(
                RedisServer.start("requirepass secret", "masterauth secret", "replicaof 127.0.0.1 " + primary.port()));
        awaitReplicating(withPassword(replica));
        RedisServer sentinel =
                closedLater(RedisServer.startSentinel(primary, "sentinel auth-pass shop secret", "requirepass secret"));
        patiently()
                .until(() ->
                        on(withPassword(sentinel), commands -> commands.info()).contains("slaves=1"));
        redis.kill(); // it stands for a sentinel that is down
        String url = "redis-sentinel://:secret@127.0.0.1:" + redis.port() + ",127.0.0.1:" + sentinel.port() + "#shop";

        assertSurvives(url, withPassword(primary), withPassword(replica), () -> {
            switch (fate) {
                case "killed" -> primary.kill();
                case "frozen" -> primary.setFrozen(true);
                default ->
                    on(
                            withPassword(sentinel),
                            commands -> commands.dispatch(
                                    CommandType.SENTINEL,
                                    new StatusOutput<>(StringCodec.UTF8),
                                    new CommandArgs<>(StringCodec.UTF8).addValues("FAILOVER", "shop")));
            }
        });
    }

    private static String withPassword(RedisServer server) {
        return "redis://:secret@127.0.0.1:" + server.port();
    }

    @Test
    void aClusterReplacesAPrimaryThatIsKilled() throws Exception {
        inCluster("killed");
    }

    @Tag("long")
    @ParameterizedTest
    @ValueSource(strings = {"frozen", "replaced on purpose"})
    void aClusterReplacesAPrimaryThatIs(String fate) throws Exception {
        inCluster(fate);
    }

    private void inCluster(String fate) throws Exception {
        List<Integer> busPorts = IntStream.generate(PrivateServer::freePort)
                .distinct()
                .limit(4)
                .boxed()
                .toList();
        List<RedisServer> nodes = busPorts.stream()
                .map(port -> closedLater(RedisServer.start(
                        "cluster-enabled yes",
                        "cluster-node-timeout 2000",
                        "cluster-replica-validity-factor 0",
                        "cluster-port " + port)))
                .toList();
        int slot = SlotHash.getSlot(SWITCHES);
        for (int i = 0; i < 3; i++) { // the first has the service's keys
            int node = i;
            on(
                    nodes.get(i).url(),
                    commands -> commands.clusterAddSlots(IntStream.range(0, SlotHash.SLOT_COUNT)
                            .filter(each -> (each < slot ? 1 : each == slot ? 0 : 2) == node)
                            .toArray()));
        }
        RedisServer primary = nodes.get(0);
        RedisServer replica = nodes.get(3);
        nodes.subList(1, 4)
                .forEach(node -> on(
                        node.url(),
                        commands -> commands.dispatch(
                                CommandType.CLUSTER,
                                new StatusOutput<>(StringCodec.UTF8),
                                new CommandArgs<>(StringCodec.UTF8)
                                        .addValues("MEET", "127.0.0.1", "" + primary.port(), "" + busPorts.get(0)))));
        String primaryId = on(primary.url(), commands -> commands.clusterMyId());
        patiently().untilAsserted(() -> on(replica.url(), commands -> commands.clusterReplicate(primaryId)));
        awaitReplicating(replica.url());
        patiently()
                .until(() -> nodes.stream()
                        .allMatch(node -> on(
                                node.url(),
                                commands -> commands.clusterInfo().contains("cluster_state:ok")
                                        && commands.clusterNodes().contains("slave"))));

        assertSurvives(nodes.get(1).url(), primary.url(), replica.url(), () -> {
            switch (fate) {
                case "killed" -> primary.kill();
                case "frozen" -> primary.setFrozen(true);
                default -> on(replica.url(), commands -> commands.clusterFailover(false));
            }
        });
        RedisFleet withSeeds = join(primary.url() + ",127.0.0.1:" + nodes.get(2).port());
        patiently().until(() -> withSeeds.switchOf("after") == Switch.OFF);
    }

    @Test
    void turnsThatASnapshotOrAReplicaHasMissedAreCountedAgain() {
        RedisFleet fleet = join();
        Guard guard = limited(fleet.rateLimit("partner", 40, HOUR));
        useUpTo(5, guard);
        awaitShares(1);
        awaitShares(1); // the log is then too old to be taken for a new one
        asOperator(commands -> commands.save());
        useUpTo(30, guard);

        redis.kill();
        await().until(() -> !fleet.isConnected());
        redis.launch();

        patiently().until(() -> counted(LOG) == 30);
    }

    @Test
    void aSentinelsUrlMustNameThePrimary() {
        assertThatThrownBy(() -> RedisFleet.join("redis-sentinel://:secret@127.0.0.1:" + redis.port(), "shop"))
                .hasMessageContaining("#PRIMARY")
                .hasMessageNotContaining("secret");
    }
}
