package dev.seawall.kafka;

import static dev.seawall.kafka.SharedKafka.put;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.seawall.messaging.Broker;
import dev.seawall.messaging.DeadLetter;
import dev.seawall.messaging.Message;
import dev.seawall.messaging.MessageConsumer;
import dev.seawall.messaging.MessageRejectedException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.Header;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DeadLettersTest extends KafkaFixture {
    @Test
    void aDeadLetterFreesItsKey_belongsToItsGroup_andIsReplayedToThatAlone() throws Exception {
        createTopic(2);
        put(queue, "a1", "a2");
        AtomicBoolean mended = new AtomicBoolean();
        List<String> other = new CopyOnWriteArrayList<>();
        start(consumer("other" + group, broker).handle(message -> other.add(message.text())));
        start(consumer().handle(message -> {
            if (message.text().equals("a1") && !mended.get()) {
                throw new MessageRejectedException("no such account");
            }
            handled.add(message.text() + " " + message.id().get());
        }));
        DeadLetter dead = awaitDead(1).get(0);
        await().until(() -> handled.size() == 1);
        assertThat(dead.consumer()).contains(group);
        Broker ofTheOther = brokerWith(Map.of("group.id", "other" + group));
        assertThat(ofTheOther.deadLetters(queue, 10)).isEmpty();
        assertThat(ofTheOther.replayDeadLetters(queue, any -> true)).isZero();

        mended.set(true);
        assertThat(broker.replayDeadLetters(queue, any -> true)).isOne();

        await().until(() -> handled.contains("a1 " + dead.message().id().get()));
        await().until(() -> SharedKafka.committed("other" + group, Topics.replaysOf(queue)) == 1);
        assertThat(other).containsExactly("a1", "a2");
        assertThat(broker.deadLetters(queue, 10)).isEmpty();
    }

    @Test
    void bytesThatAreNoTextSurviveTheDeadLettersAndAReplay() throws Exception {
        createTopic(1);
        byte[] garbage = {(byte) 0xff, 0, (byte) 0xc3};
        ProducerRecord<byte[], byte[]> sent = new ProducerRecord<>(queue, garbage, null);
        sent.headers().add("h", garbage).add("h", null);
        SharedKafka.PRODUCER.send(sent).get();
        MessageConsumer.Builder refusing = consumer().handle(message -> {
            throw new MessageRejectedException("no");
        });
        try (MessageConsumer first = start(refusing)) {
            await().until(() -> first.stats().deadLettered() == 1);
        }

        broker.replayDeadLetters(queue, any -> true);

        ConsumerRecord<byte[], byte[]> replay =
                SharedKafka.read(Topics.replaysOf(queue), 1).get(0);
        assertThat(replay.key()).isEqualTo(garbage);
        assertThat(replay.value()).isNull();
        assertThat(replay.headers().headers("h")).extracting(Header::value).containsExactly(garbage, null);
        MessageConsumer second = start(refusing);
        await().until(() -> second.stats().deadLettered() == 1);
        assertThat(broker.deadLetters(queue, 10))
                .as("the replay's own failure is not deleted with the first")
                .hasSize(1);
    }

    @Test
    void aPlainProducersBinaryKeysAndHeadersStayDistinct_andCanBeSentOn() throws Exception {
        String next = queue + "-next";
        createTopic(1);
        SharedKafka.create(next, 1, Map.of());
        List<byte[]> keys = List.of(
                ByteBuffer.allocate(8).putLong(128).array(),
                ByteBuffer.allocate(8).putLong(200).array());
        for (byte[] key : keys) {
            ProducerRecord<byte[], byte[]> sent = new ProducerRecord<>(queue, key, key);
            sent.headers().add("h", key);
            SharedKafka.PRODUCER.send(sent).get();
        }

        start(consumer().handle(message -> {
            handled.add(message.key().get());
            broker.publish(Message.to(next)
                    .key(message.key().get())
                    .header("h", message.headers().get("h"))
                    .build());
        }));

        var sentOn = SharedKafka.read(next, 2);
        assertThat(handled).doesNotHaveDuplicates();
        assertThat(sentOn).extracting(ConsumerRecord::key).containsExactlyElementsOf(keys);
        assertThat(sentOn)
                .extracting(record -> record.headers().lastHeader("h").value())
                .containsExactlyElementsOf(keys);
    }

    @Test
    void recordsThatOnlyJustFittedTheirTopicBecomeDeadLettersToo() throws Exception {
        SharedKafka.create(queue, 1, Map.of("max.message.bytes", "2000000"));
        byte[] noise = new byte[1_999_900];
        new Random(1).nextBytes(noise);
        try (var plain = SharedKafka.producer(Map.of("max.request.size", 10 << 20));
                var compressing =
                        SharedKafka.producer(Map.of("max.request.size", 10 << 20, "compression.type", "lz4"))) {
            plain.send(new ProducerRecord<>(queue, noise)).get();
            compressing.send(new ProducerRecord<>(queue, new byte[8 << 20])).get();
        }

        start(consumer().handle(message -> {
            throw new MessageRejectedException("x".repeat(2000));
        }));

        assertThat(awaitDead(2))
                .extracting(dead -> dead.message().body().length)
                .containsExactly(noise.length, 8 << 20);
    }

    @Test
    void aRecordThatKillsTheProcessEndsThere_andItsNeighboursDoNot(@TempDir Path folder) throws Exception {
        createTopic(2);
        SharedKafka.fill(queue, 300, 30);
        Path output = folder.resolve("handled");
        ProcessBuilder command = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-XX:+UseSerialGC",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Halting.class.getName(),
                        SharedKafka.SERVER.addresses(),
                        queue,
                        group)
                .redirectOutput(ProcessBuilder.Redirect.appendTo(output.toFile()))
                .redirectError(ProcessBuilder.Redirect.DISCARD);
        int halts = 0;
        Process process = command.start();
        try {
            for (long until = System.nanoTime() + SECONDS.toNanos(150);
                    Set.copyOf(Files.readAllLines(output)).size() < 299; ) {
                assertThat(System.nanoTime()).isLessThan(until);
                if (process.waitFor(100, MILLISECONDS)) {
                    assertThat(++halts).isLessThan(8);
                    process = command.start();
                }
            }
            DeadLetter dead = awaitDead(1).get(0);
            assertThat(dead.message().text()).isEqualTo("100");
            assertThat(dead.reason()).contains("the process ended");
            assertThat(halts).isEqualTo(5);
        } finally {
            process.destroyForcibly();
        }
    }

    public static final class Halting {
        private Halting() {}

        public static void main(String[] args) throws IOException {
            // As a static member it gets its partitions back without waiting for its old session to end.
            Broker broker = KafkaBroker.of(Map.of("bootstrap.servers", args[0], "group.instance.id", "only"));
            MessageConsumer.builder(args[2])
                    .from(broker, args[1])
                    .concurrency(8)
                    .handle(message -> {
                        Thread.sleep(5);
                        if (message.text().equals("100")) {
                            Runtime.getRuntime().halt(1);
                        }
                        System.out.println(message.text());
                    })
                    .start();
            System.in.readAllBytes(); // ends with the test's process
            System.exit(0);
        }
    }
}
