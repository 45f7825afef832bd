package dev.seawall.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.seawall.messaging.Broker;
import dev.seawall.messaging.MessageRejectedException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.ResourceLock;

/** On a broker that creates whatever topic a producer asks about. */
@ResourceLock("OwnKafka")
class TopicsOnDemandTest extends KafkaFixture {
    @Override
    protected Broker newBroker() {
        return KafkaBroker.of(OwnKafka.PROPERTIES);
    }

    @Test
    void aMistypedTopicIsReported_unlessTheUserAsksForItsCreation() throws Exception {
        assertThatThrownBy(() -> broker.publish(message("m"))).hasMessageContainingAll(queue, "does not exist");
        assertThat(OwnKafka.ADMIN.listTopics().names().get()).doesNotContain(queue);

        Broker creating =
                brokerWith(Map.of("bootstrap.servers", OwnKafka.SERVER.addresses(), "allow.auto.create.topics", true));
        await().ignoreExceptions().untilAsserted(() -> creating.publish(message("m")));
        assertThat(OwnKafka.ADMIN.listTopics().names().get()).contains(queue);
    }

    @Test
    void deadLettersNeverExpire_thoughTheirTopicWasDeletedAndTheBrokerMadeItAgain() throws Exception {
        OwnKafka.create(queue);
        String dead = Topics.deadLettersOf(queue);
        start(consumer().handle(message -> {
            throw new MessageRejectedException("no");
        }));
        broker.publish(message("first"));
        awaitDead(1);

        OwnKafka.ADMIN.deleteTopics(List.of(dead)).all().get();
        broker.publish(message("second"));

        await().ignoreExceptions().untilAsserted(() -> {
            assertThat(broker.deadLetters(queue, 10))
                    .extracting(letter -> letter.message().text())
                    .containsExactly("second");
            assertThat(SharedKafka.setting(OwnKafka.ADMIN, dead, "cleanup.policy"))
                    .isEqualTo("compact");
        });
    }
}
