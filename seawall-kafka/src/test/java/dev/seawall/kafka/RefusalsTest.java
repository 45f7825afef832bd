package dev.seawall.kafka;

import static dev.seawall.kafka.SharedKafka.put;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.seawall.messaging.Message;
import dev.seawall.messaging.MessageConsumer;
import dev.seawall.messaging.MessageRejectedException;
import dev.seawall.messaging.internal.PublishResult;
import dev.seawall.testservers.PrivateServer;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RefusalsTest extends KafkaFixture {
    /** Where a resource has an ACL, all that is not allowed is denied. */
    private static AclBinding allowOnly(ResourceType type, String name, AclOperation operation) throws Exception {
        AclBinding binding = new AclBinding(
                new ResourcePattern(type, name, PatternType.LITERAL),
                new AccessControlEntry("User:*", "*", operation, AclPermissionType.ALLOW));
        SharedKafka.ADMIN.createAcls(List.of(binding)).all().get();
        await().until(() -> !SharedKafka.ADMIN
                .describeAcls(binding.toFilter())
                .values()
                .get()
                .isEmpty());
        return binding;
    }

    private static void lift(AclBinding binding) throws Exception {
        SharedKafka.ADMIN.deleteAcls(List.of(binding.toFilter())).all().get();
    }

    private MessageConsumer startAndAwaitWarning(MessageConsumer.Builder builder, String... words) {
        MessageConsumer consumer = builder.start();
        toClose.add(consumer);
        await().untilAsserted(
                        () -> assertThat(consumer.stats().warnings().toString()).contains(words));
        return consumer;
    }

    @Test
    void eachMessageOfABatchGetsItsOwnReason() throws Exception {
        SharedKafka.create(queue, 1, Map.of("max.message.bytes", "50000"));
        SharedKafka.create(queue + "-forbidden", 1, Map.of());
        SharedKafka.create(queue + "-compacted", 1, Map.of("cleanup.policy", "compact"));
        allowOnly(ResourceType.TOPIC, queue + "-forbidden", AclOperation.READ);

        List<PublishResult> results = publishBatch(List.of(
                message("before"),
                Message.to(queue).body(new byte[60_000]).build(),
                Message.to(queue + "-missing").build(),
                Message.to(queue + "-forbidden").build(),
                Message.to(queue + "-compacted").build(),
                Message.to("no topic").build(),
                message("after")));

        assertThat(results)
                .extracting(result -> result.status().name())
                .containsExactly("SENT", "REFUSED", "UNROUTABLE", "UNROUTABLE", "REFUSED", "REFUSED", "SENT");
        assertThat(results.get(1).reason()).contains("too large", "max.message.bytes");
        assertThat(results.get(2).reason()).contains("does not exist");
        assertThat(results.get(3).reason()).contains("not authorized");
    }

    @Test
    void aBrokerThatIsAwayIsAnOutage() throws Exception {
        Map<String, String> nobody = Map.of("bootstrap.servers", "127.0.0.1:" + PrivateServer.freePort());
        broker.close();
        broker = KafkaBroker.builder(nobody).timeout(ofMillis(300)).build();

        assertThat(publishBatch(Collections.nCopies(100, message("m")))).allMatch(PublishResult::isOutage);
        assertThatThrownBy(() -> broker.deadLetters(queue, 1)).hasMessageContaining("did not answer");
    }

    @Test
    void aConsumerSaysThatItsTopicIsMissing_andBeginsOnceItIsThere() throws Exception {
        MessageConsumer consumer = startAndAwaitWarning(consumer(), queue, "does not exist");
        assertThatThrownBy(() -> broker.deadLetters(queue, 1)).hasMessageContaining("does not exist");

        createTopic(1);
        put(queue, "a1");

        await().until(() -> handled.contains("a1"));
        assertThat(consumer.stats().warnings()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"TOPIC", "GROUP"})
    void aConsumerSaysWhatItMayNotRead_andBeginsOnceItMay(ResourceType type) throws Exception {
        createTopic(1);
        put(queue, "a1");
        String name = type == ResourceType.TOPIC ? queue : group;
        AclBinding binding = allowOnly(type, name, AclOperation.DESCRIBE);
        startAndAwaitWarning(consumer(), name, "uthoriz");

        lift(binding);

        await().until(() -> handled.contains("a1"));
    }

    @Test
    void aRecordThatCannotBeDeadLetteredStays_andHoldsOnlyItsKey() throws Exception {
        createTopic(1);
        put(queue, "a1", "a2", "b1");
        SharedKafka.create(Topics.deadLettersOf(queue), 1, Map.of("cleanup.policy", "compact"));
        AclBinding binding = allowOnly(ResourceType.TOPIC, Topics.deadLettersOf(queue), AclOperation.READ);
        MessageConsumer consumer = startAndAwaitWarning(
                consumer().handle(message -> {
                    if (message.text().equals("a1")) {
                        throw new MessageRejectedException("no");
                    }
                    handled.add(message.text());
                }),
                "may not write");
        await().until(() -> consumer.stats().stuck() == 1 && handled.contains("b1"));
        assertThat(handled).containsExactly("b1");
        assertThat(SharedKafka.committed(group, queue)).isZero();

        lift(binding);

        awaitDead(1);
        await().until(() -> handled.contains("a2"));
    }

    @Test
    void aDeadLetterThatDoesNotFitIsWarnedOf_ifTheConsumerMayNotMakeRoom() throws Exception {
        createTopic(1);
        String dead = Topics.deadLettersOf(queue);
        SharedKafka.create(dead, 1, Map.of("cleanup.policy", "compact", "max.message.bytes", "100"));
        AclBinding binding = allowOnly(ResourceType.TOPIC, dead, AclOperation.WRITE);
        put(queue, "a1");
        MessageConsumer consumer = startAndAwaitWarning(
                consumer().handle(message -> {
                    throw new MessageRejectedException("no");
                }),
                "holds up its key",
                "max.message.bytes",
                dead);

        lift(binding);

        await().until(() -> consumer.stats().deadLettered() == 1
                && consumer.stats().warnings().isEmpty());
    }

    @Test
    void aRetentionThatSomebodyChoseForTheDeadLettersIsKept_andWarnedOf() throws Exception {
        createTopic(1);
        SharedKafka.create(Topics.deadLettersOf(queue), 1, Map.of("retention.ms", "86400000"));

        assertThat(start(consumer()).stats().warnings())
                .singleElement()
                .asString()
                .contains("cleanup.policy");
    }

    @ParameterizedTest
    @CsvSource({
        "enable.auto.commit,True",
        "acks,1",
        "transactional.id,t",
        "max.poll.records,many",
        "bootstrap.servers,''"
    })
    void aPropertyThatCannotWorkIsNamed(String name, String value) {
        assertThatThrownBy(() -> brokerWith(Map.of(name, value)))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining(name);
    }

    @Test
    void aGroupIdThatIsNotTheConsumersNameIsRefused_andSoIsAListOfTopics() {
        assertThatThrownBy(() -> consumer("billing", brokerWith(Map.of("group.id", "old"))))
                .hasMessageContainingAll("billing", "old", "group.id");
        assertThatThrownBy(() -> consumer().from(broker, "a,b")).hasMessageContaining("one topic");
    }
}
