package dev.seawall.kafka;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;

/** Reads partitions from their starts to where they ended when it was made, outside any group. */
final class TopicReader implements AutoCloseable {
    interface Visitor {
        /** Returns whether to go on. */
        boolean visit(ConsumerRecord<byte[], byte[]> record) throws IOException, InterruptedException;
    }

    private final KafkaConsumer<byte[], byte[]> reader;
    private final Duration timeout;
    private final Map<TopicPartition, Long> ends;

    TopicReader(ClientSettings settings, List<TopicPartition> partitions) {
        reader = settings.make(() -> new KafkaConsumer<>(settings.reader()));
        timeout = settings.timeout;
        try {
            reader.assign(partitions);
            ends = reader.endOffsets(partitions, timeout);
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    void read(Visitor visitor) throws IOException, InterruptedException {
        for (Map.Entry<TopicPartition, Long> end : ends.entrySet()) {
            List<TopicPartition> only = List.of(end.getKey());
            reader.assign(only);
            reader.seekToBeginning(only);
            long lastHeard = System.nanoTime();
            for (long position = reader.position(end.getKey(), timeout); position < end.getValue(); ) {
                for (ConsumerRecord<byte[], byte[]> record : reader.poll(Duration.ofMillis(100))) {
                    if (record.offset() < end.getValue() && !visitor.visit(record)) {
                        return;
                    }
                }
                long before = position;
                position = reader.position(end.getKey(), timeout);
                if (position > before) {
                    lastHeard = System.nanoTime();
                } else if (System.nanoTime() - lastHeard > timeout.toNanos()) {
                    throw new IOException(
                            "Kafka stopped sending topic '" + end.getKey().topic() + "' before its end");
                }
            }
        }
    }

    @Override
    @SuppressWarnings("deprecation") // its successor is missing from the 3.x clients
    public void close() {
        reader.close(Duration.ofSeconds(1));
    }
}
