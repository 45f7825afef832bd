package dev.seawall.kafka;

import java.time.Duration;
import java.util.Map;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.NoOffsetForPartitionException;
import org.apache.kafka.clients.consumer.OffsetAndTimestamp;
import org.apache.kafka.common.TopicPartition;

/**
 * The user's {@code auto.offset.reset}. Seawall applies it itself, because the client would also apply it in silence when
 * retention has taken unfinished records.
 */
record StartPolicy(String name) {
    static final StartPolicy EARLIEST = new StartPolicy("earliest");

    private static final String BY_DURATION = "by_duration:";

    boolean isNone() {
        return name.equals("none");
    }

    boolean isLatest() {
        return name.equals("latest");
    }

    boolean looksFromTheEnd() {
        return isLatest() || name.startsWith(BY_DURATION);
    }

    /** Returns where a group with no offset starts. The client is on its way to the partition's start or end. */
    long seekStart(KafkaConsumer<byte[], byte[]> consumer, TopicPartition partition, Duration patience) {
        if (isNone()) {
            throw new NoOffsetForPartitionException(partition);
        }
        long position = consumer.position(partition, patience);
        if (name.startsWith(BY_DURATION)) {
            long since = System.currentTimeMillis()
                    - Duration.parse(name.substring(BY_DURATION.length())).toMillis();
            OffsetAndTimestamp first = consumer.offsetsForTimes(
                            Map.of(partition, Math.max(0, since)), patience.plusMillis(100))
                    .get(partition);
            if (first != null) {
                position = first.offset();
                consumer.seek(partition, position);
            }
        }
        return position;
    }
}
