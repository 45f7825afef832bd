package dev.seawall.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.seawall.messaging.Inbox;
import dev.seawall.messaging.Message;
import dev.seawall.messaging.MessageConsumer;
import dev.seawall.messaging.MessageRejectedException;
import dev.seawall.testservers.TestDatabase;
import java.util.Map;
import java.util.UUID;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Other programs, such as Kafka Streams, make new records from Seawall's and copy their headers. */
class CopiedRecordsTest extends KafkaFixture {
    private final String source = "source" + UUID.randomUUID();
    private final TestDatabase database = TestDatabase.h2();
    private final Inbox inbox = Inbox.create(database.pool);

    @BeforeEach
    void createTopics() throws Exception {
        inbox.createSchema();
        createTopic(1);
        SharedKafka.create(source, 1, Map.of());
    }

    @AfterEach
    @Override
    protected void closeAll() throws Exception {
        super.closeAll();
        database.close();
    }

    /** Publishes the order twice, as a relay may, and turns each of the two records into these. */
    private void publishTwiceAndSplit(String from, String... parts) throws Exception {
        Message order = Message.to(from).id("order-1").key("k").body("order").build();
        broker.publish(order);
        broker.publish(order);
        for (var record : SharedKafka.read(from, 2)) {
            for (String part : parts) {
                SharedKafka.PRODUCER
                        .send(new ProducerRecord<>(queue, null, record.key(), part.getBytes(UTF_8), record.headers()))
                        .get();
            }
        }
    }

    private MessageConsumer.Builder once() {
        return consumer().handleOnce(inbox, (message, connection) -> handled.add(message.text()));
    }

    @ParameterizedTest
    @ValueSource(strings = {"tea cake milk", "tea cake tea", "order order order"})
    void eachPartOfASplitTakesEffect_andThePartsOfARepeatDoNot(String list) throws Exception {
        String[] parts = list.split(" ", -1);
        publishTwiceAndSplit(source, parts);

        MessageConsumer consumer = start(once());

        await().until(() -> consumer.stats().handled() == 6);
        assertThat(handled).containsExactly(parts);
    }

    @Test
    void partsThatGoBackToTheSameTopicAreNoRepeatsOfTheWhole() throws Exception {
        publishTwiceAndSplit(queue, "tea", "cake");

        MessageConsumer consumer = start(once());

        await().until(() -> consumer.stats().handled() == 6);
        assertThat(handled).containsExactly("order", "tea", "cake");
    }

    @Test
    void aPartAndItsRepeatTakeEffectOnceWhenBothAreReplayed() throws Exception {
        publishTwiceAndSplit(source, "tea", "cake");
        try (MessageConsumer refusing = start(consumer().handle(message -> {
            throw new MessageRejectedException("not yet");
        }))) {
            await().until(() -> refusing.stats().deadLettered() == 4);
        }

        broker.replayDeadLetters(queue, any -> true);
        MessageConsumer consumer = start(once());

        await().until(() -> consumer.stats().handled() == 4);
        assertThat(handled).containsExactly("tea", "cake");
    }

    @Test
    void aMirroredRecordKeepsItsId() throws Exception {
        queue = "east." + source;
        createTopic(1);
        publishTwiceAndSplit(source, "order");

        MessageConsumer consumer = start(consumer()
                .handleOnce(
                        inbox, (message, connection) -> handled.add(message.id().get())));

        await().until(() -> consumer.stats().handled() == 2);
        assertThat(handled).containsExactly("order-1");
    }
}
