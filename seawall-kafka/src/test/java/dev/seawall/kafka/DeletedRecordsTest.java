package dev.seawall.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import dev.seawall.messaging.MessageConsumer;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Retention, or somebody who deletes a topic, takes records away under a group. */
class DeletedRecordsTest extends KafkaFixture {
    private void putAll(List<String> texts) throws Exception {
        SharedKafka.put(queue, texts.toArray(String[]::new));
    }

    private void createAgain() throws Exception {
        SharedKafka.ADMIN.deleteTopics(List.of(queue)).all().get();
        createTopic(1);
        try (var producer = SharedKafka.producer(Map.of("max.in.flight.requests.per.connection", 1))) {
            SharedKafka.numbered("new", 20).forEach(text -> producer.send(SharedKafka.record(queue, "k", text)));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"classic", "consumer"})
    void aTopicThatIsMadeAgainUnderARunningConsumerIsReadFromItsStart(String kind) throws Exception {
        createTopic(1);
        putAll(SharedKafka.numbered("old", 10));
        start(consumer(group, brokerWith(protocol(kind))));
        await().during(ofMillis(300)).until(() -> SharedKafka.committed(group, queue) == 10);

        createAgain();

        await().untilAsserted(() -> assertThat(handled).containsAll(SharedKafka.numbered("new", 20)));
        await().until(() -> SharedKafka.committed(group, queue) == 20);
        assertThat(handled)
                .filteredOn(text -> text.startsWith("new"))
                .containsExactlyElementsOf(SharedKafka.numbered("new", 20));
    }

    @ParameterizedTest
    @ValueSource(strings = {"classic", "consumer"})
    void aLateCommitForTheOldTopicIsNotTakenForTheNewOnes(String kind) throws Exception {
        createTopic(1);
        putAll(SharedKafka.numbered("old", 10));
        try (MessageConsumer first = start(consumer())) {
            await().until(() -> first.stats().handled() == 10);
        }
        TopicPartition partition = new TopicPartition(queue, 0);
        String metadata = SharedKafka.ADMIN
                .listConsumerGroupOffsets(group)
                .partitionsToOffsetAndMetadata()
                .get()
                .get(partition)
                .metadata();
        createAgain();
        await().until(() -> SharedKafka.committed(group, queue) == -1);
        // An old topic has had more leaders than the new one.
        SharedKafka.ADMIN
                .alterConsumerGroupOffsets(
                        group, Map.of(partition, new OffsetAndMetadata(10, Optional.of(7), metadata)))
                .all()
                .get();
        handled.clear();

        start(consumer(group, brokerWith(protocol(kind))));

        await().until(() -> handled.contains("new19"));
        assertThat(handled).containsExactlyElementsOf(SharedKafka.numbered("new", 20));
    }

    @ParameterizedTest
    @CsvSource({"earliest,classic", "latest,consumer"})
    void whatRetentionTookIsReportedAndCounted_andWhatItLeftIsHandled(String reset, String kind) throws Exception {
        createTopic(1);
        putAll(SharedKafka.numbered("m", 12));
        TopicPartition partition = new TopicPartition(queue, 0);
        SharedKafka.ADMIN
                .alterConsumerGroupOffsets(
                        group, Map.of(partition, new OffsetAndMetadata(1, "seawall1 at=1 unfinished=0 end=2")))
                .all()
                .get();
        SharedKafka.ADMIN
                .deleteRecords(Map.of(partition, RecordsToDelete.beforeOffset(10)))
                .all()
                .get();

        MessageConsumer consumer =
                start(consumer(group, brokerWith(Map.of("auto.offset.reset", reset, "group.protocol", kind))));

        await().untilAsserted(() -> {
            assertThat(handled).containsExactly("m10", "m11");
            assertThat(consumer.stats().warnings()).singleElement().asString().contains("offsets 1 to 9", queue + "-0");
            assertThat(consumer.stats().missed()).isEqualTo(8);
        });
    }

    @Test
    void aNewGroupStartsWhereItsPolicySays_andOneWithNoneIsRefused() throws Exception {
        createTopic(1);
        SharedKafka.PRODUCER
                .send(new ProducerRecord<>(
                        queue, 0, System.currentTimeMillis() - 7_200_000, null, "old".getBytes(UTF_8)))
                .get();
        SharedKafka.put(queue, "recent");

        start(consumer(group, brokerWith(Map.of("auto.offset.reset", "by_duration:PT1H"))));
        MessageConsumer refused = consumer(group + "-none", brokerWith(Map.of("auto.offset.reset", "none")))
                .start();
        toClose.add(refused);

        await().until(() -> handled.contains("recent")
                && refused.stats().warnings().toString().contains("no reset policy"));
        assertThat(handled).containsExactly("recent");
    }
}
