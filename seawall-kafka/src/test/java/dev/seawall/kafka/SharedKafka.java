package dev.seawall.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMillis;

import dev.seawall.messaging.BrokerFixture;
import dev.seawall.testservers.KafkaServer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** The tests' broker, and plain clients for it. */
final class SharedKafka {
    static final KafkaServer SERVER = KafkaServer.shared();
    static final Map<String, Object> PROPERTIES = Map.of("bootstrap.servers", SERVER.addresses());
    static final Admin ADMIN = Admin.create(PROPERTIES);

    /** On a topic that is just starting, a second batch can overtake a refused first one, which is then lost. */
    static final KafkaProducer<byte[], byte[]> PRODUCER =
            producer(Map.of("linger.ms", 0, "max.in.flight.requests.per.connection", 1));

    private SharedKafka() {}

    static Map<String, Object> with(Map<String, ?> more) {
        Map<String, Object> all = new HashMap<>(PROPERTIES);
        all.putAll(more);
        return all;
    }

    static KafkaProducer<byte[], byte[]> producer(Map<String, ?> more) {
        return new KafkaProducer<>(with(more), new ByteArraySerializer(), new ByteArraySerializer());
    }

    static void create(String topic, int partitions, Map<String, String> config) throws Exception {
        ADMIN.createTopics(List.of(new NewTopic(topic, partitions, (short) 1).configs(config)))
                .all()
                .get();
        BrokerFixture.await()
                .ignoreExceptions()
                .until(() ->
                        ADMIN.describeTopics(List.of(topic)).allTopicNames().get() != null);
    }

    static ProducerRecord<byte[], byte[]> record(String topic, String key, String value) {
        return new ProducerRecord<>(
                topic, key == null ? null : key.getBytes(UTF_8), value == null ? null : value.getBytes(UTF_8));
    }

    /** Sends texts such as a1, whose first letter is the key, as a plain producer would. */
    static void put(String topic, String... texts) throws Exception {
        for (String text : texts) {
            PRODUCER.send(record(topic, text.substring(0, 1), text)).get();
        }
    }

    /** Sends that many records, numbered from zero, whose keys take turns. */
    static void fill(String topic, int count, int keys) throws Exception {
        var sent = IntStream.range(0, count)
                .mapToObj(i -> PRODUCER.send(record(topic, "k" + i % keys, Integer.toString(i))))
                .toList();
        for (var each : sent) {
            each.get();
        }
    }

    static List<String> numbered(String prefix, int count) {
        return IntStream.range(0, count).mapToObj(i -> prefix + i).toList();
    }

    /** Reads that many records from the start of the first partition, as a plain consumer gets them. */
    static List<ConsumerRecord<byte[], byte[]>> read(String topic, int count) {
        List<ConsumerRecord<byte[], byte[]>> records = new ArrayList<>();
        try (var reader = new KafkaConsumer<>(
                with(Map.of("auto.offset.reset", "earliest")),
                new ByteArrayDeserializer(),
                new ByteArrayDeserializer())) {
            reader.assign(List.of(new TopicPartition(topic, 0)));
            BrokerFixture.await().pollInSameThread().until(() -> {
                reader.poll(ofMillis(100)).forEach(records::add);
                return records.size() >= count;
            });
        }
        return records;
    }

    static String setting(Admin admin, String topic, String name) throws Exception {
        ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
        return admin.describeConfigs(List.of(resource))
                .all()
                .get()
                .get(resource)
                .get(name)
                .value();
    }

    static void change(String topic, String name, String value) throws Exception {
        AlterConfigOp set = new AlterConfigOp(new ConfigEntry(name, value), AlterConfigOp.OpType.SET);
        ADMIN.incrementalAlterConfigs(Map.of(new ConfigResource(ConfigResource.Type.TOPIC, topic), List.of(set)))
                .all()
                .get();
        BrokerFixture.await().until(() -> setting(ADMIN, topic, name).equals(value));
    }

    static long committed(String group, String topic) throws Exception {
        OffsetAndMetadata offset = ADMIN.listConsumerGroupOffsets(group)
                .partitionsToOffsetAndMetadata()
                .get()
                .get(new TopicPartition(topic, 0));
        return offset == null ? -1 : offset.offset();
    }

    static List<String> members(String group) throws Exception {
        return ADMIN.describeConsumerGroups(List.of(group)).all().get().get(group).members().stream()
                .map(member -> member.consumerId())
                .toList();
    }
}
