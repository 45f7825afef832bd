package dev.seawall.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import dev.seawall.messaging.Broker;
import dev.seawall.messaging.MessageConsumer;
import dev.seawall.messaging.MessageHandler;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.admin.RemoveMembersFromConsumerGroupOptions;
import org.junit.jupiter.api.Test;

class StaticMemberTest extends KafkaFixture {
    private static final Map<String, String> STATIC =
            Map.of("group.instance.id", "pod-0", "heartbeat.interval.ms", "100");

    @Test
    void oneNameOnTwoTopicsHandlesEachRecordOnce() throws Exception {
        String second = queue + "-second";
        createTopic(1);
        SharedKafka.create(second, 1, Map.of());
        SharedKafka.put(queue, "a1");
        SharedKafka.put(second, "b1");
        Broker shared = brokerWith(STATIC);
        CountDownLatch bothRun = new CountDownLatch(2);
        MessageHandler handler = message -> {
            handled.add(message.text());
            bothRun.countDown();
            bothRun.await();
        };

        start(consumer(group, shared).handle(handler));
        await().until(() -> handled.contains("a1"));
        start(consumer(group, shared).from(shared, second).handle(handler));

        await().until(() -> SharedKafka.committed(group, queue) == 1 && SharedKafka.committed(group, second) == 1);
        assertThat(handled).containsExactly("a1", "b1");
        assertThat(SharedKafka.members(group)).hasSize(2);
    }

    @Test
    void twoInstancesWithOneIdStopFencingEachOther_andSaySo() throws Exception {
        createTopic(2);
        MessageConsumer first = start(consumer(group, brokerWith(STATIC)));
        start(consumer(group, brokerWith(STATIC)));

        await().until(() ->
                SharedKafka.members(group).size() == 2 && first.stats().isConnected());
        SharedKafka.fill(queue, 20, 20);

        await().until(() -> Set.copyOf(handled).size() == 20);
        assertThat(first.stats().warnings()).singleElement().asString().contains("group.instance.id");
    }

    @Test
    void aRecordIsNotBlamedForTheTimesThatItsLivingProcessWasDroppedFromTheGroup() throws Exception {
        createTopic(1);
        SharedKafka.put(queue, "a1");
        AtomicInteger calls = new AtomicInteger();
        start(consumer(group, brokerWith(protocol("classic"))).handle(message -> {
            if (calls.incrementAndGet() <= 6) {
                SharedKafka.ADMIN.removeMembersFromConsumerGroup(group, new RemoveMembersFromConsumerGroupOptions());
                new CountDownLatch(1).await();
            }
            handled.add(message.text());
        }));

        await().until(() -> SharedKafka.committed(group, queue) == 1);
        assertThat(handled).containsExactly("a1");
    }
}
