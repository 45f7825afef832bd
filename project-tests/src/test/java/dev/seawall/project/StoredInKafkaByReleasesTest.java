package dev.seawall.project;

import static java.time.Duration.ofMinutes;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.seawall.Retry;
import dev.seawall.kafka.KafkaBroker;
import dev.seawall.messaging.Broker;
import dev.seawall.messaging.Inbox;
import dev.seawall.messaging.Message;
import dev.seawall.messaging.MessageConsumer;
import dev.seawall.messaging.Outbox;
import dev.seawall.messaging.OutboxRelay;
import dev.seawall.testservers.Databases;
import dev.seawall.testservers.KafkaServer;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A group goes on today from the offsets, dead letters, replays and outbox rows that each release has left. */
@Tag("servers")
class StoredInKafkaByReleasesTest {
    @TempDir
    Path folder;

    static Stream<Path> releasesWithKafka() throws Exception {
        return StoredByReleasesTest.releases()
                .filter(release -> !release.toString().contains("release-0.1.0-"));
    }

    private void runTheRelease(Path release, String... arguments) throws Exception {
        Path output = folder.resolve("output");
        // The release's classes come first, and the program prints where it found them.
        ProcessBuilder command = new ProcessBuilder(
                ProcessHandle.current().info().command().orElseThrow(),
                "-cp",
                release + "/*" + File.pathSeparator + System.getProperty("java.class.path"),
                KafkaReleaseProgram.class.getName());
        command.command().addAll(List.of(arguments));
        Process process = command.redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        try {
            assertThat(process.waitFor(150, SECONDS) && process.exitValue() == 0)
                    .as(Files.readString(output))
                    .isTrue();
            assertThat(Files.readString(output)).contains(release.getFileName().toString());
        } finally {
            process.destroyForcibly();
        }
    }

    private static List<Object> contents(Message message) {
        return List.of(message.id(), message.key(), message.headers(), message.contentType(), message.text());
    }

    @ParameterizedTest
    @MethodSource("releasesWithKafka")
    void aGroupGoesOn(Path release) throws Exception {
        String topic = "t" + UUID.randomUUID();
        String url = "jdbc:h2:" + folder.resolve("shop");
        Map<String, Object> properties =
                Map.of("bootstrap.servers", KafkaServer.shared().addresses());
        try (Admin admin = Admin.create(properties)) {
            admin.createTopics(List.of(new NewTopic(topic, 1, (short) 1))).all().get();
        }
        runTheRelease(release, (String) properties.get("bootstrap.servers"), topic, url);

        List<Message> seen = new CopyOnWriteArrayList<>();
        try (var pool = Databases.pool(url, 3);
                Broker broker = KafkaBroker.of(properties)) {
            assertThat(broker.deadLetters(topic, 10))
                    .hasSize(2)
                    .allSatisfy(letter -> assertThat(letter.reason()).contains("no such account"));
            assertThat(broker.replayDeadLetters(topic, any -> true)).isEqualTo(2);
            assertThat(OutboxRelay.builder(Outbox.create(pool), broker).build().drain())
                    .isEqualTo(2);
            try (MessageConsumer consumer = MessageConsumer.builder("billing" + topic)
                    .from(broker, topic)
                    .retry(Retry.attempts(2))
                    .handleOnce(Inbox.create(pool), (message, connection) -> {
                        seen.add(message);
                        if (message.text().equals("stuck")) {
                            throw new IllegalStateException("the second attempt, after the release's first");
                        }
                    })
                    .start()) {
                // Three replays and both of the outbox's messages, of which the inbox knows one.
                await().atMost(ofMinutes(1))
                        .until(() -> consumer.stats().handled() >= 5
                                && consumer.stats().deadLettered() == 1);
                assertThat(consumer.stats().handled()).isEqualTo(5);
                assertThat(consumer.stats().retried()).isZero();
                assertThat(consumer.stats().warnings()).isEmpty();
            }
        }

        assertThat(seen)
                .filteredOn(message -> message.text().equals("binary"))
                .singleElement()
                .satisfies(binary -> {
                    assertThat(binary.keyBytes().get()).isEqualTo(KafkaReleaseProgram.NO_TEXT);
                    assertThat(binary.headerBytes("note").get()).isEqualTo(KafkaReleaseProgram.NO_TEXT);
                });
        assertThat(seen)
                .filteredOn(message -> !message.text().equals("binary"))
                .map(StoredInKafkaByReleasesTest::contents)
                .containsExactlyInAnyOrderElementsOf(Stream.of("stuck", "dead", "replayed", "in the outbox")
                        .map(id -> contents(KafkaReleaseProgram.message(topic, id)))
                        .toList());
    }
}
