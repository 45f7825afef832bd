package dev.seawall.benchmarks.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.seawall.testservers.KafkaServer;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** The records that wait in a topic. Each has one of the keys, at random. */
public record Backlog(int partitions, int keys, int bytes, int records) {
    /** Makes a topic with these records, and returns its name. */
    public String fill(KafkaServer server) throws Exception {
        String topic = UUID.randomUUID().toString();
        Map<String, Object> settings = Map.of(
                "bootstrap.servers",
                server.addresses(),
                "max.in.flight.requests.per.connection",
                1,
                "batch.size",
                1 << 16,
                "linger.ms",
                20);
        try (Admin admin = Admin.create(Map.of("bootstrap.servers", server.addresses()));
                var producer = new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer())) {
            admin.createTopics(List.of(new NewTopic(topic, partitions, (short) 1)))
                    .all()
                    .get();
            Random random = new Random(1);
            byte[] body = new byte[bytes];
            for (int i = 0; i < records; i++) {
                var unused = producer.send(
                        new ProducerRecord<>(topic, ("key-" + random.nextInt(keys)).getBytes(UTF_8), body));
            }
        }
        return topic;
    }

    @Override
    public String toString() {
        return partitions + " partitions, " + keys + " keys, " + bytes + " B";
    }
}
