package dev.seawall.kafka;

import dev.seawall.messaging.BrokerFixture;
import dev.seawall.testservers.KafkaServer;
import java.nio.channels.FileChannel;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;

/** A broker that this module's tests may crash. It creates topics on demand, as Kafka does by default. */
final class OwnKafka {
    static final KafkaServer SERVER =
            KafkaServer.cluster(1, Map.of("auto.create.topics.enable", "true")).get(0);
    static final Map<String, Object> PROPERTIES = Map.of("bootstrap.servers", SERVER.addresses());
    static final Admin ADMIN = Admin.create(PROPERTIES);

    private OwnKafka() {}

    static void create(String topic) throws Exception {
        ADMIN.createTopics(List.of(new NewTopic(topic, 1, (short) 1))).all().get();
        BrokerFixture.await().until(() -> ADMIN.listTopics().names().get().contains(topic));
    }

    /** Sends the texts of one key, with a producer that is gone afterwards, since a living one re-creates its topics. */
    static void put(String topic, List<String> texts) throws Exception {
        try (var producer = SharedKafka.producer(PROPERTIES)) {
            for (String text : texts) {
                producer.send(SharedKafka.record(topic, "k", text)).get();
            }
        }
    }

    /** Crashes the broker, which loses all of the topic but that many bytes, and starts it again. */
    static void cut(String topic, long bytes) throws Exception {
        SERVER.kill();
        try (FileChannel log = FileChannel.open(SERVER.firstSegment(topic, 0), StandardOpenOption.WRITE)) {
            log.truncate(bytes);
        }
        SERVER.launch();
    }
}
