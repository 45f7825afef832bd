package dev.seawall.project;

import static java.time.Duration.ofMinutes;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.seawall.Guard;
import dev.seawall.redis.RedisFleet;
import dev.seawall.redis.RedisFleet.Switch;
import dev.seawall.testservers.RedisServer;
import io.lettuce.core.RedisClient;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The switches and the turns that a release has stored in Redis hold today, and the two can run side by side. */
@Tag("servers")
class RedisStoredByReleasesTest {
    private static final String PREFIX = "seawall:{Zo%C3%AB%27s+shop}:";

    static Stream<Path> releases() throws Exception {
        return StoredByReleasesTest.releases()
                .filter(release -> !release.getFileName().toString().contains("-0.1.0-")); // it had no Redis
    }

    private static Process start(Path release, String url, Path output) throws Exception {
        String libraries = Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
                .filter(entry -> !entry.matches(".*/seawall-[a-z]+/(target|[0-9][^/]*)/.*"))
                .collect(joining(File.pathSeparator));
        return new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        release + "/*" + File.pathSeparator + libraries,
                        RedisReleaseProgram.class.getName(),
                        url)
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
    }

    private static int turnsIn(Map<String, String> log) {
        return log.entrySet().stream()
                .filter(field -> field.getKey().matches("[0-9]+"))
                .mapToInt(field -> Integer.parseInt(field.getValue()))
                .sum();
    }

    @ParameterizedTest(allowZeroInvocations = true)
    @MethodSource("releases")
    void switchesAndTurns(Path release, @TempDir Path folder) throws Exception {
        Path output = folder.resolve("output.txt");
        try (RedisServer redis = RedisServer.start();
                RedisClient client = RedisClient.create(redis.url())) {
            var commands = client.connect().sync();
            Process old = start(release, redis.url(), output);
            try {
                await().atMost(ofMinutes(2))
                        .until(() -> !old.isAlive() || commands.hexists(PREFIX + "switches", "written"));
                assertThat(old.isAlive()).as(Files.readString(output)).isTrue();
                await().atMost(ofMinutes(1))
                        .until(() -> turnsIn(commands.hgetall(PREFIX + "rate:partner:3600000")) >= 6
                                && turnsIn(commands.hgetall(PREFIX + "rate:partner:3600000:ann")) >= 7);

                try (RedisFleet fleet = RedisFleet.join(redis.url(), RedisReleaseProgram.SERVICE)) {
                    await().atMost(ofMinutes(1)).until(fleet::isConnected);
                    for (Switch each : Switch.values()) {
                        assertThat(fleet.switchOf(each.name())).isEqualTo(each);
                    }
                    Guard guard = RedisReleaseProgram.limited(fleet);
                    RedisReleaseProgram.use(guard, guard, 1);
                    RedisReleaseProgram.use(guard, guard.forKey("ann"), 2);
                    // Each has its own turn on top of the release's.
                    await().atMost(ofMinutes(1))
                            .until(() -> turnsIn(commands.hgetall(PREFIX + "rate:partner:3600000")) >= 7
                                    && turnsIn(commands.hgetall(PREFIX + "rate:partner:3600000:ann")) >= 8);

                    await().atMost(ofMinutes(1)).ignoreExceptions().untilAsserted(() -> {
                        fleet.setSwitch("OFF", Switch.NONE);
                        fleet.setSwitch("leave", Switch.OFF);
                    });
                    assertThat(old.waitFor(2, MINUTES)).isTrue();
                }
                assertThat(old.exitValue()).as(Files.readString(output)).isZero();
                assertThat(Files.readString(output))
                        .contains(release.getFileName().toString());
            } finally {
                old.destroyForcibly();
            }
        }
    }
}
