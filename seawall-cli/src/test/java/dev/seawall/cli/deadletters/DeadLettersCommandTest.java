package dev.seawall.cli.deadletters;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.rabbitmq.client.ConnectionFactory;
import dev.seawall.cli.Seawall;
import dev.seawall.kafka.KafkaBroker;
import dev.seawall.messaging.Message;
import dev.seawall.messaging.MessageConsumer;
import dev.seawall.messaging.MessageRejectedException;
import dev.seawall.rabbitmq.RabbitBroker;
import dev.seawall.testservers.KafkaServer;
import dev.seawall.testservers.RabbitServer;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DeadLettersCommandTest {
    private static String run(int exitCode, String arguments) {
        StringWriter text = new StringWriter();
        PrintWriter writer = new PrintWriter(text, true);
        int code = Seawall.commandLine()
                .setOut(writer)
                .setErr(writer)
                .execute(("dead-letters " + arguments).split(" ", -1));
        assertThat(code).as(text.toString()).isEqualTo(exitCode);
        return text.toString();
    }

    @Test
    void badInputIsNamed_andThePasswordIsNot() {
        assertThat(run(2, "list orders --url amqp://me:se^cret@127.0.0.1"))
                .contains("percent-encode")
                .doesNotContain("cret");
        for (String nodes : new String[] {"127.0.0.1:1,", "127.0.0.1:1,amqp://127.0.0.1:2"}) {
            assertThat(run(2, "list orders --url amqp://me:secret@" + nodes))
                    .contains("commas between")
                    .doesNotContain("cret");
        }
        assertThat(run(2, "list orders --url=")).contains("RABBITMQ_URL");
        assertThat(run(2, "replay orders --url amqp://127.0.0.1")).contains("--id or --all");
    }

    @Test
    @Tag("servers")
    void listsAndReplays() throws Exception {
        String queue = "q" + UUID.randomUUID();
        try (RabbitServer server = RabbitServer.shared()) {
            ConnectionFactory factory = new ConnectionFactory();
            factory.setUri(server.uri());
            try (var broker = RabbitBroker.of(factory);
                    var consumer = MessageConsumer.builder("billing")
                            .from(broker, queue)
                            .handle(message -> {
                                throw new MessageRejectedException("no such account");
                            })
                            .start()) {
                await().atMost(Duration.ofMinutes(1))
                        .until(() -> consumer.stats().isConnected());
                broker.publish(Message.to(queue).id("a").body("tea\n\033[2J").build());
                broker.publish(Message.to(queue)
                        .id("b")
                        .contentType("text/plain")
                        .body("kettle")
                        .build());
                await().atMost(Duration.ofMinutes(1))
                        .until(() -> consumer.stats().deadLettered() == 2);
            }
            String orders = queue + " --url " + server.uri() + "/";

            assertThat(run(0, "list " + orders)).contains("tea??[2J", "kettle", "no such account");
            String gone = "127.0.0.1:" + RabbitServer.freePort();
            String cluster = server.uri().replace("://", "://guest:guest@" + gone + ",") + "," + gone + "/%2f";
            assertThat(run(0, "list " + queue + " --url " + cluster)).contains("kettle");
            assertThat(run(1, "replay " + orders + " --id a --id z")).contains("Replayed 1", "the id z");
            assertThat(run(0, "list " + orders + " --format json"))
                    .contains("a2V0dGxl", "\"contentType\": \"text/plain\"")
                    .doesNotContain("\"a\"");
            assertThat(run(0, "replay " + orders + " --all")).contains("Replayed 1");
            assertThat(run(0, "list " + orders)).contains("No dead letters");
            assertThat(run(2, "list x" + orders)).contains("no queue x" + queue + ".dead");
        }
    }

    @Test
    @Tag("servers")
    void listsAndReplaysOnKafka_andAsksWhichGroupIfThereAreSeveral(@TempDir Path folder) throws Exception {
        String topic = "t" + UUID.randomUUID();
        String servers = KafkaServer.shared().addresses();
        Map<String, Object> properties = Map.of("bootstrap.servers", servers);
        try (Admin admin = Admin.create(properties);
                var broker = KafkaBroker.of(properties)) {
            admin.createTopics(List.of(new NewTopic(topic, 1, (short) 1))).all().get();
            broker.publish(Message.to(topic)
                    .id("a")
                    .key(new byte[] {-1})
                    .header("h", new byte[] {-128})
                    .body("kettle")
                    .build());
            for (String group : List.of("billing", "mailing")) {
                try (var consumer = MessageConsumer.builder(group + topic)
                        .from(broker, topic)
                        .handle(message -> {
                            throw new MessageRejectedException("refused by " + group);
                        })
                        .start()) {
                    await().atMost(Duration.ofMinutes(1))
                            .until(() -> consumer.stats().deadLettered() == 1);
                }
            }
        }
        Path file = Files.writeString(
                folder.resolve("client.properties"),
                "\uFEFFbootstrap.servers = " + servers + "\r\nenable.auto.commit=true\r\n");
        String orders = topic + " --bootstrap-server " + servers;

        assertThat(run(0, "list " + orders)).contains("kettle", "refused by billing", "refused by mailing");
        assertThat(run(0, "list " + orders + " --format json")).contains("\"keyBase64\": \"/w==\"", "\"h\": \"gA==\"");
        for (String which : List.of(" --all", " --id a")) {
            assertThat(run(2, "replay " + orders + which))
                    .contains("--group", "billing" + topic + " has 1", "mailing" + topic + " has 1");
        }
        assertThat(run(0, "replay " + orders + " --group billing" + topic + " --all"))
                .contains("Replayed 1");
        assertThat(run(0, "list " + topic + " --command-config " + file))
                .contains("refused by mailing")
                .doesNotContain("refused by billing");
        assertThat(run(0, "replay " + orders + " --all")).contains("Replayed 1");
        assertThat(run(2, "list x" + orders)).contains("x" + topic);
        assertThat(run(2, "list orders --group billing")).contains("--bootstrap-server");
        assertThat(run(2, "list " + orders + " --url amqp://127.0.0.1")).contains("give one kind");
    }
}
