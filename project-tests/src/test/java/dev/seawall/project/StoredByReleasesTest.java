package dev.seawall.project;

import static java.time.Duration.ofMinutes;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.seawall.jdbc.IdempotencyKeys;
import dev.seawall.messaging.Broker;
import dev.seawall.messaging.InMemoryBroker;
import dev.seawall.messaging.Inbox;
import dev.seawall.messaging.Message;
import dev.seawall.messaging.MessageConsumer;
import dev.seawall.messaging.Outbox;
import dev.seawall.messaging.OutboxRelay;
import dev.seawall.testservers.Databases;
import dev.seawall.testservers.RabbitServer;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What each release has stored, in a JVM of its own, opens whole today. */
@Tag("servers")
@ParameterizedClass
@MethodSource("releases")
class StoredByReleasesTest {
    @Parameter
    Path release;

    @TempDir
    Path folder;

    static Stream<Path> releases() throws Exception {
        return run(List.of(Project.ROOT.resolve("scripts/release-jars").toString()))
                .lines()
                .map(Path::of);
    }

    private static String run(List<String> command) throws Exception {
        Path output = Files.createTempFile("seawall-release-", ".txt");
        Path errors = Files.createTempFile("seawall-release-", ".log");
        Process process = new ProcessBuilder(command)
                .redirectOutput(output.toFile())
                .redirectError(errors.toFile())
                .start();
        try {
            assertThat(process.waitFor(5, MINUTES)).isTrue();
            assertThat(process.exitValue()).as(Files.readString(errors)).isZero();
            return Files.readString(output);
        } finally {
            process.destroyForcibly();
            Files.delete(output);
            Files.delete(errors);
        }
    }

    private String runTheRelease(String... arguments) throws Exception {
        String libraries = Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
                .filter(entry -> !entry.matches(".*/seawall-[a-z]+/(target|[0-9][^/]*)/.*"))
                .collect(joining(File.pathSeparator));
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-cp",
                release + "/*" + File.pathSeparator + libraries,
                ReleaseProgram.class.getName()));
        command.addAll(List.of(arguments));
        String[] output = run(command).split("\n", 2);
        assertThat(output[0]).contains(release.getFileName().toString());
        return output[1];
    }

    private static String contents(Message message) {
        return List.of(message.id(), message.key(), message.headers().get("note"), message.text())
                .toString();
    }

    private static List<String> expected(String... ids) {
        return Stream.of(ids)
                .map(id -> contents(ReleaseProgram.message("any", id)))
                .toList();
    }

    @ParameterizedTest
    @ValueSource(strings = {"h2", "postgresql", "mariadb"})
    void tables(String database) throws Exception {
        String url = switch (database) {
            case "h2" -> "jdbc:h2:" + folder.resolve("shop");
            case "postgresql" -> Databases.postgres().newDatabase();
            default -> Databases.mariaDb().newDatabase();
        };
        try (RabbitServer rabbit = RabbitServer.shared()) {
            runTheRelease("tables", url, rabbit.uri());
        }

        List<Message> sent = new CopyOnWriteArrayList<>();
        try (var pool = Databases.pool(url, 3);
                Broker broker = InMemoryBroker.create();
                MessageConsumer consumer = MessageConsumer.builder("billing")
                        .from(broker, "release-orders")
                        .concurrency(1)
                        .handle(sent::add)
                        .start()) {
            assertThat(Inbox.create(pool).handleOnce("billing", "seen", connection -> {}))
                    .isFalse();
            assertThat(IdempotencyKeys.create(pool).once("ann", "k1", new byte[] {1}, connection -> new byte[0]))
                    .containsExactly(42);
            Outbox outbox = Outbox.create(pool);
            outbox.createSchema();
            assertThat(outbox.parked(10)).hasSize(1);
            await().until(() -> consumer.stats().isConnected());
            OutboxRelay relay = OutboxRelay.builder(outbox, broker).build();
            assertThat(relay.drain()).isOne();
            assertThat(outbox.release("parked")).isTrue();
            await().until(() -> relay.drain() >= 0 && sent.size() == 3);
        }

        assertThat(sent.get(0).id()).contains("free");
        assertThat(sent.subList(1, 3)).map(StoredByReleasesTest::contents).isEqualTo(expected("parked", "behind"));
    }

    @Test
    void queuedMessages() throws Exception {
        String queue = "q" + UUID.randomUUID();
        List<String> handled = new CopyOnWriteArrayList<>();
        try (RabbitServer server = RabbitServer.shared();
                Broker broker = ReleaseProgram.rabbit(server.uri())) {
            runTheRelease("queues", server.uri(), queue);

            assertThat(broker.deadLetters(queue, 10))
                    .singleElement()
                    .satisfies(letter -> assertThat(letter.reason()).contains("no such account"));
            assertThat(broker.replayDeadLetters(queue, letter -> true)).isOne();
            try (MessageConsumer consumer = MessageConsumer.builder("billing")
                    .from(broker, queue)
                    .handle(message -> handled.add(contents(message)))
                    .start()) {
                await().atMost(ofMinutes(1)).until(() -> Set.copyOf(handled).size() == 3);
                assertThat(consumer.stats().warnings()).isEmpty();
            }
        }

        assertThat(handled).hasSameElementsAs(expected("dead", "retried", "waiting"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"shop.yaml", "checkout.yaml"})
    void settings(String name) throws Exception {
        Path file = release.resolve(name);

        String today = ReleaseProgram.describe(file);
        if (release.getFileName().toString().matches("release-0\\.[12]\\..*")) {
            // What a file does not say is the standard guard's, whose breaker and bulkhead changed in 0.3.0.
            today = today.replace(" and 50 spare", "")
                    .replace("1 s when a route, or everything, only fails", "5 s at 50% of at least 10 calls in 10 s");
        }

        assertThat(today).isNotBlank().isEqualTo(runTheRelease("settings", file.toString()));
    }
}
