package dev.seawall.kafka;

import static dev.seawall.messaging.BrokerFixture.await;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import dev.seawall.messaging.Broker;
import dev.seawall.messaging.MessageConsumer;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.ResourceLock;

/** Kafka has lost the end of a log, as after an unclean election, and has given its offsets to other records. */
@Tag("servers")
@ResourceLock("OwnKafka")
class LostRecordsTest {
    private final String topic = "t" + UUID.randomUUID();
    private final List<AutoCloseable> toClose = new ArrayList<>();

    @AfterEach
    void closeAll() throws Exception {
        for (AutoCloseable each : toClose) {
            each.close();
        }
    }

    private MessageConsumer start(String group, Map<String, ?> properties, List<String> handled) {
        Map<String, Object> all = new HashMap<>(OwnKafka.PROPERTIES);
        all.putAll(properties);
        Broker broker = KafkaBroker.of(all);
        MessageConsumer consumer = MessageConsumer.builder(group + topic)
                .from(broker, topic)
                .handle(message -> handled.add(message.text()))
                .start();
        toClose.addAll(List.of(consumer, broker));
        return consumer;
    }

    private List<String> readPlainly(int count) {
        List<String> read = new ArrayList<>();
        Map<String, Object> properties = new HashMap<>(OwnKafka.PROPERTIES);
        properties.putAll(Map.of("group.id", "plain" + topic, "auto.offset.reset", "earliest"));
        try (var plain = new KafkaConsumer<>(properties, new StringDeserializer(), new StringDeserializer())) {
            plain.subscribe(List.of(topic));
            await().pollInSameThread().until(() -> {
                plain.poll(ofMillis(100)).forEach(record -> read.add(record.value()));
                return read.size() >= count;
            });
            plain.commitSync();
        }
        return read;
    }

    private void commit(String group, OffsetAndMetadata offset) throws Exception {
        OwnKafka.ADMIN
                .alterConsumerGroupOffsets(group + topic, Map.of(new TopicPartition(topic, 0), offset))
                .all()
                .get();
    }

    /** One test, since the broker's restart is slow. */
    @Test
    void newRecordsAtOldOffsetsAreHandled_asAPlainConsumerGetsThem() throws Exception {
        List<String> old = SharedKafka.numbered("old", 10);
        List<String> fresh = SharedKafka.numbered("new", 10);
        OwnKafka.create(topic);
        OwnKafka.put(topic, old.subList(0, 5));
        long bytesOfFive = Files.size(OwnKafka.SERVER.firstSegment(topic, 0));
        OwnKafka.put(topic, old.subList(5, 10));
        Map<String, Map<String, ?>> stopped = Map.of(
                "classic", Map.of(),
                "consumer", Map.of("group.protocol", "consumer"));
        stopped.forEach((group, properties) -> {
            List<String> before = new CopyOnWriteArrayList<>();
            try (MessageConsumer consumer = start(group, properties, before)) {
                await().until(() -> consumer.stats().handled() == 10);
            }
        });
        assertThat(readPlainly(10)).isEqualTo(old);
        commit("stuck", new OffsetAndMetadata(0, "seawall1 at=0 epoch=0 unfinished=0 end=10"));
        List<String> ofRunning = new CopyOnWriteArrayList<>();
        start("running", Map.of(), ofRunning);
        await().until(() -> ofRunning.size() == 10);

        OwnKafka.cut(topic, bytesOfFive);
        OwnKafka.put(topic, fresh);

        assertThat(readPlainly(10)).isEqualTo(fresh);
        stopped.forEach((group, properties) -> {
            List<String> after = new CopyOnWriteArrayList<>();
            start(group, properties, after);
            await().until(() -> after.contains("new9"));
            assertThat(after).as(group).isEqualTo(fresh);
        });
        List<String> ofStuck = new CopyOnWriteArrayList<>();
        start("stuck", Map.of(), ofStuck);
        await().until(() -> ofStuck.contains("new9") && ofRunning.contains("new9"));
        assertThat(ofStuck).contains("old0").containsAll(fresh);
        assertThat(ofRunning).containsAll(fresh);
    }
}
