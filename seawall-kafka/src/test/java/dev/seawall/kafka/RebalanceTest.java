package dev.seawall.kafka;

import static dev.seawall.kafka.SharedKafka.committed;
import static dev.seawall.kafka.SharedKafka.put;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.seawall.Retry;
import dev.seawall.messaging.Broker;
import dev.seawall.messaging.MessageConsumer;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.apache.kafka.clients.admin.RemoveMembersFromConsumerGroupOptions;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RebalanceTest extends KafkaFixture {
    @ParameterizedTest
    @ValueSource(strings = {"classic", "cooperative", "consumer"})
    void instancesThatComeAndGoNeverShareAKey_andLoseAndRepeatNothing(String kind) throws Exception {
        createTopic(4);
        SharedKafka.fill(queue, 4000, 40);
        Map<String, Object> properties = protocol(kind.equals("consumer") ? kind : "classic");
        if (kind.equals("cooperative")) {
            properties.put(
                    "partition.assignment.strategy", "org.apache.kafka.clients.consumer.CooperativeStickyAssignor");
        }
        Broker shared = brokerWith(properties);
        Set<String> running = ConcurrentHashMap.newKeySet();
        Map<String, Queue<Integer>> byKey = new ConcurrentHashMap<>();
        AtomicInteger overlaps = new AtomicInteger();
        AtomicBoolean slow = new AtomicBoolean(true);
        Supplier<MessageConsumer> another =
                () -> start(consumer(group, shared).concurrency(4).handle(message -> {
                    String key = message.key().get();
                    overlaps.addAndGet(running.add(key) ? 0 : 1);
                    Thread.sleep(slow.get() ? 50 : 0); // so that each rebalance meets running handlers
                    byKey.computeIfAbsent(key, unused -> new ConcurrentLinkedQueue<>())
                            .add(Integer.valueOf(message.text()));
                    running.remove(key);
                }));

        MessageConsumer first = another.get();
        await().until(() -> first.stats().handled() > 0);
        MessageConsumer second = another.get();
        await().until(() -> second.stats().handled() > 0);
        first.close();
        slow.set(false);

        await().until(() -> first.stats().handled() + second.stats().handled() >= 4000);
        assertThat(overlaps).hasValue(0);
        assertThat(byKey.values())
                .allSatisfy(numbers ->
                        assertThat(List.copyOf(numbers)).hasSize(100).isSorted().doesNotHaveDuplicates());
    }

    /** At least one of the three slow partitions moves, and the default assignor takes all of them away first. */
    @ParameterizedTest
    @ValueSource(strings = {"classic", "cooperative", "consumer"})
    void aSlowHandlerHoldsUpOnlyItsOwnPartitionInARebalance(String kind) throws Exception {
        createTopic(4);
        Map<String, Object> properties = protocol(kind.equals("consumer") ? kind : "classic");
        if (kind.equals("cooperative")) {
            properties.put(
                    "partition.assignment.strategy", "org.apache.kafka.clients.consumer.CooperativeStickyAssignor");
        }
        Broker shared = brokerWith(properties);
        CountDownLatch release = new CountDownLatch(1);
        Runnable another = () -> start(consumer(group, shared)
                .concurrency(8)
                .attemptTimeout(ofMinutes(2))
                .handle(message -> {
                    handled.add(message.text());
                    if (message.text().startsWith("slow")) {
                        release.await();
                    }
                }));
        another.run();
        for (int partition : List.of(0, 1, 3)) {
            putInto(partition, "slow" + partition);
            putInto(partition, "behind" + partition);
        }
        await().until(() -> handled.size() == 3);

        another.run();
        await().until(() ->
                SharedKafka.ADMIN.describeConsumerGroups(List.of(group)).all().get().get(group).members().stream()
                                .filter(member -> member.assignment().topicPartitions().stream()
                                        .anyMatch(each -> each.topic().equals(queue)))
                                .count()
                        == 2);
        putInto(2, "beside");

        await().until(() -> handled.contains("beside"));
        assertThat(handled).containsExactlyInAnyOrder("slow0", "slow1", "slow3", "beside");
        release.countDown();
        await().untilAsserted(() -> assertThat(handled)
                .containsExactlyInAnyOrder("slow0", "slow1", "slow3", "beside", "behind0", "behind1", "behind3"));
    }

    @Test
    void aLastOwnerThatDiedWhileItHandedOverIsNotWaitedForForEver() throws Exception {
        createTopic(2);
        putInto(0, "waits");
        putInto(1, "free");
        OffsetAndMetadata last = new OffsetAndMetadata(0, "seawall1 at=0 open by=1 log=1/1 leaving=7");
        SharedKafka.ADMIN
                .alterConsumerGroupOffsets(group, Map.of(new TopicPartition(queue, 0), last))
                .all()
                .get();

        start(consumer());

        await().untilAsserted(() -> assertThat(handled).containsExactlyInAnyOrder("free", "waits"));
    }

    private void putInto(int partition, String text) throws Exception {
        SharedKafka.PRODUCER
                .send(new ProducerRecord<>(queue, partition, new byte[] {(byte) partition}, text.getBytes(UTF_8)))
                .get();
    }

    @ParameterizedTest
    @ValueSource(strings = {"classic", "consumer"})
    void aHandlerThatOutlastsThePollIntervalKeepsTheMembership(String kind) throws Exception {
        createTopic(1);
        SharedKafka.fill(queue, 3000, 1);
        Map<String, Object> properties = protocol(kind);
        properties.put("max.poll.interval.ms", 1500);
        CountDownLatch release = new CountDownLatch(1);
        MessageConsumer consumer = start(consumer(group, brokerWith(properties)).handle(message -> {
            handled.add(message.text());
            release.await();
        }));
        await().until(() -> handled.size() == 1);
        List<String> members = SharedKafka.members(group);

        await().during(ofSeconds(3))
                .pollInterval(ofMillis(200))
                .until(() -> SharedKafka.members(group).equals(members));
        release.countDown();

        await().until(() -> committed(group, queue) == 3000);
        assertThat(handled).hasSize(3000);
        assertThat(consumer.stats().warnings()).isEmpty();
    }

    @Test
    void aMemberThatTheGroupDropsInterruptsItsHandler_andItsLateEndCommitsNothing() throws Exception {
        createTopic(1);
        put(queue, "a1", "a2");
        Map<String, Object> properties = protocol("classic");
        AtomicInteger calls = new AtomicInteger();
        start(consumer(group, brokerWith(properties)).retry(Retry.attempts(1)).handle(message -> {
            if (calls.incrementAndGet() == 1) {
                assertThatThrownBy(new CountDownLatch(1)::await).isInstanceOf(InterruptedException.class);
                return;
            }
            handled.add(message.text());
        }));
        await().until(() -> calls.get() == 1);

        SharedKafka.ADMIN
                .removeMembersFromConsumerGroup(group, new RemoveMembersFromConsumerGroupOptions())
                .all()
                .get();

        await().atMost(ofSeconds(20)).until(() -> committed(group, queue) == 2);
        assertThat(handled).containsExactly("a1", "a2");
    }

    @Test
    void aGroupGoesOnWhereAPlainConsumerStopped_orFromTheEndIfTold() throws Exception {
        createTopic(1);
        put(queue, "a1", "a2");
        SharedKafka.ADMIN
                .alterConsumerGroupOffsets(
                        group, Map.of(new TopicPartition(queue, 0), new OffsetAndMetadata(1, "open end=9")))
                .all()
                .get();
        Queue<String> late = new ConcurrentLinkedQueue<>();
        start(consumer());
        start(consumer(group + "-late", brokerWith(Map.of("auto.offset.reset", "latest")))
                .handle(message -> late.add(message.text())));

        put(queue, "a3");

        await().until(() -> handled.contains("a3") && late.contains("a3"));
        assertThat(handled).containsExactly("a2", "a3");
        assertThat(late).containsExactly("a3");
    }

    @ParameterizedTest
    @ValueSource(strings = {"classic", "consumer"})
    void aGroupThatMustNotResetItsOffsetsStartsThoughItsReplayTopicIsNew(String protocol) throws Exception {
        createTopic(1);
        SharedKafka.put(queue, "a1", "a2");
        SharedKafka.ADMIN
                .alterConsumerGroupOffsets(group, Map.of(new TopicPartition(queue, 0), new OffsetAndMetadata(1)))
                .all()
                .get();

        try (var consumer = consumer(group, brokerWith(Map.of("auto.offset.reset", "none", "group.protocol", protocol)))
                .start()) {
            await().until(() -> handled.contains("a2"));
        }

        assertThat(handled).containsExactly("a2");
    }
}
