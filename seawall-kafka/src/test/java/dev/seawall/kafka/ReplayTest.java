package dev.seawall.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import dev.seawall.messaging.Message;
import dev.seawall.messaging.MessageConsumer;
import dev.seawall.messaging.MessageRejectedException;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ReplayTest extends KafkaFixture {
    private void deadLetterFor(String name, int count) {
        try (MessageConsumer refusing = start(consumer(name, broker).handle(message -> {
            throw new MessageRejectedException("not yet");
        }))) {
            await().until(() -> refusing.stats().deadLettered() == count);
        }
    }

    private long firstReplayKept() throws Exception {
        TopicPartition replays = new TopicPartition(Topics.replaysOf(queue), 0);
        return SharedKafka.ADMIN
                .listOffsets(Map.of(replays, OffsetSpec.earliest()))
                .partitionResult(replays)
                .get()
                .offset();
    }

    @Test
    void aReplayIsKeptUntilItsGroupHasHandledIt_andNoLonger() throws Exception {
        createTopic(1);
        SharedKafka.create(Topics.replaysOf(queue), 1, Map.of("cleanup.policy", "delete")); // as 0.2.0 made it
        SharedKafka.put(queue, "a1");
        String away = "away" + group;
        deadLetterFor(group, 1);
        deadLetterFor(away, 1);
        assertThat(broker.replayDeadLetters(queue, any -> true)).isEqualTo(2);

        await().until(() -> SharedKafka.setting(SharedKafka.ADMIN, Topics.replaysOf(queue), "retention.ms")
                .equals("-1"));
        start(consumer());
        await().until(() -> firstReplayKept() == 1);
        assertThat(handled).containsExactly("a1");

        MessageConsumer back = start(consumer(away, broker));
        await().until(() -> firstReplayKept() == 2);
        assertThat(handled).containsExactly("a1", "a1");
        assertThat(back.stats().warnings()).isEmpty();
    }

    @Test
    void aReplayWaitsForTheRunningRecordOfItsKey_andSaysThatItIsOne() throws Exception {
        createTopic(1);
        SharedKafka.put(queue, "a1", "b1");
        deadLetterFor(group, 2);
        SharedKafka.put(queue, "a2");
        CountDownLatch release = new CountDownLatch(1);
        Queue<String> replays = new ConcurrentLinkedQueue<>();
        MessageConsumer consumer = start(consumer().concurrency(4).handle(message -> {
            if (message.text().equals("a2")) {
                release.await();
            }
            if (message.isReplay()) replays.add(message.text());
            handled.add(message.text());
        }));
        await().until(() -> consumer.stats().running() == 1);

        broker.replayDeadLetters(queue, any -> true);

        await().until(() -> handled.contains("b1"));
        release.countDown();
        await().until(() -> handled.size() == 3);
        assertThat(handled).containsExactly("b1", "a2", "a1");
        assertThat(replays).containsExactly("b1", "a1");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aLargeRecordIsStoredAndReplayed_afterItsTopicsLimitWasRaised(boolean andLoweredAgain) throws Exception {
        SharedKafka.create(queue, 1, Map.of("max.message.bytes", "10000"));
        AtomicBoolean mended = new AtomicBoolean();
        CountDownLatch limitIsSet = new CountDownLatch(1);
        start(consumer().handle(message -> {
            limitIsSet.await();
            if (message.body().length > 2 && !mended.get()) {
                throw new MessageRejectedException("no");
            }
            handled.add(message.body().length + " bytes");
        }));
        byte[] noise = new byte[500_000];
        new Random(1).nextBytes(noise);
        SharedKafka.change(queue, "max.message.bytes", "900000");
        await().ignoreExceptions()
                .untilAsserted(() ->
                        broker.publish(Message.to(queue).key("a").body(noise).build()));
        if (andLoweredAgain) {
            SharedKafka.change(queue, "max.message.bytes", "10000");
        }
        SharedKafka.put(queue, "a2");
        limitIsSet.countDown();

        await().until(() -> handled.contains("2 bytes"));
        mended.set(true);
        assertThat(broker.replayDeadLetters(queue, any -> true)).isOne();
        await().until(() -> handled.contains("500000 bytes"));
    }
}
