package dev.seawall.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMillis;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.seawall.Retry;
import dev.seawall.messaging.MessageConsumer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A backlog that is many times the heap, in a JVM of its own. */
class BacklogMemoryTest extends KafkaFixture {
    private static final int PARTITIONS = 60;
    private static final int EACH = 600;

    /** The first half of the partitions are stuck behind their first record, which must not starve the others. */
    @Test
    void aCompressedBacklogOnManyPartitionsFitsASmallHeap(@TempDir Path folder) throws Exception {
        createTopic(PARTITIONS);
        try (var producer = SharedKafka.producer(Map.of(
                "compression.type",
                "lz4",
                "linger.ms",
                50,
                "batch.size",
                200_000,
                "max.in.flight.requests.per.connection",
                1))) {
            for (int i = 0; i < PARTITIONS * EACH; i++) {
                int partition = i / EACH;
                String key = partition < PARTITIONS / 2 ? "stuck" + partition : "k" + i % 20;
                producer.send(new ProducerRecord<>(queue, partition, key.getBytes(UTF_8), new byte[10_000]));
            }
        }
        Path output = folder.resolve("output");
        Process process = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Xmx96m",
                        "-XX:+ExitOnOutOfMemoryError",
                        "-XX:TieredStopAtLevel=1",
                        "-XX:+UseSerialGC",
                        "-cp",
                        System.getProperty("java.class.path"),
                        SmallHeap.class.getName(),
                        SharedKafka.SERVER.addresses(),
                        queue,
                        group)
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        try {
            assertThat(process.waitFor(150, SECONDS)).isTrue();
            assertThat(process.exitValue()).as(Files.readString(output)).isZero();
            assertThat(Files.readString(output)).contains("handled " + PARTITIONS * EACH + " in order");
        } finally {
            process.destroyForcibly();
        }
    }

    public static final class SmallHeap {
        private SmallHeap() {}

        public static void main(String[] args) throws InterruptedException {
            CountDownLatch healthy = new CountDownLatch(PARTITIONS * EACH / 2);
            CountDownLatch all = new CountDownLatch(PARTITIONS * EACH);
            Map<String, Long> lastOffsets = new ConcurrentHashMap<>();
            AtomicBoolean inOrder = new AtomicBoolean(true);
            MessageConsumer.builder(args[2])
                    .from(KafkaBroker.of(Map.of("bootstrap.servers", args[0])), args[1])
                    .concurrency(8)
                    .retry(Retry.attempts(10_000).backoff(ofMillis(500), ofMillis(500)))
                    .handle(message -> {
                        String key = message.key().get();
                        if (key.startsWith("stuck") && healthy.getCount() > 0) {
                            throw new IllegalStateException("not yet");
                        }
                        String[] place = message.id().get().split("[@/]", -1);
                        long offset = Long.parseLong(place[1]);
                        Long before = lastOffsets.put(place[0] + key, offset);
                        if (before != null && before >= offset) {
                            inOrder.set(false);
                        }
                        healthy.countDown();
                        all.countDown();
                    })
                    .start();
            boolean done = all.await(140, SECONDS);
            System.out.println("handled " + (PARTITIONS * EACH - all.getCount())
                    + (inOrder.get() ? " in order" : " out of order"));
            System.exit(done ? 0 : 1);
        }
    }
}
