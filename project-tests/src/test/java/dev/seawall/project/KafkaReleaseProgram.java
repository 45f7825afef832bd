package dev.seawall.project;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMinutes;
import static org.awaitility.Awaitility.await;

import dev.seawall.Retry;
import dev.seawall.jdbc.Transactions;
import dev.seawall.kafka.KafkaBroker;
import dev.seawall.messaging.Broker;
import dev.seawall.messaging.Inbox;
import dev.seawall.messaging.Message;
import dev.seawall.messaging.MessageConsumer;
import dev.seawall.messaging.MessageRejectedException;
import dev.seawall.messaging.Outbox;
import dev.seawall.testservers.Databases;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** Runs on a release's own jars, and leaves in Kafka what a service would. So it may use only the API of 0.2.0. */
public final class KafkaReleaseProgram {
    static final byte[] NO_TEXT = {0, (byte) 0x80, (byte) 0xff};

    private KafkaReleaseProgram() {}

    public static void main(String[] args) throws Exception {
        System.out.println(
                KafkaBroker.class.getProtectionDomain().getCodeSource().getLocation());
        Map<String, Object> properties = Map.of("bootstrap.servers", args[0]);
        String topic = args[1];
        try (Broker broker = KafkaBroker.of(properties);
                var plain = new KafkaProducer<>(properties, new ByteArraySerializer(), new ByteArraySerializer());
                var pool = Databases.pool(args[2], 3)) {
            for (String id : List.of("stuck", "finished", "dead", "replayed")) {
                broker.publish(message(topic, id));
            }
            ProducerRecord<byte[], byte[]> binary = new ProducerRecord<>(topic, NO_TEXT, "binary".getBytes(UTF_8));
            binary.headers().add("note", NO_TEXT);
            plain.send(binary).get();
            Inbox inbox = Inbox.create(pool);
            inbox.createSchema();
            consume(broker, topic, inbox);
            broker.replayDeadLetters(topic, letter -> letter.message().text().equals("replayed"));
            Outbox outbox = Outbox.create(pool);
            outbox.createSchema();
            Transactions.on(pool).run(connection -> {
                outbox.add(connection, message(topic, "in the outbox"));
                outbox.add(connection, message(topic, "finished"));
            });
        }
        System.exit(0);
    }

    static Message message(String topic, String id) {
        return Message.to(topic)
                .id(id)
                .key("Zoë " + id)
                .header("note", "a=b & ü+😀")
                .contentType("text/plain")
                .body(id)
                .build();
    }

    private static void consume(Broker broker, String topic, Inbox inbox) {
        try (MessageConsumer consumer = MessageConsumer.builder("billing" + topic)
                .from(broker, topic)
                .retry(Retry.attempts(5).backoff(ofMinutes(10), ofMinutes(10)).withoutJitter())
                .handleOnce(inbox, (message, connection) -> {
                    if (!message.text().equals("finished")) {
                        throw message.text().equals("stuck")
                                ? new IllegalStateException()
                                : new MessageRejectedException("no such account");
                    }
                })
                .start()) {
            await().atMost(ofMinutes(2)).until(() -> consumer.stats().deadLettered() == 3);
        }
    }
}
