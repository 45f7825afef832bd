package dev.seawall.kafka;

import dev.seawall.internal.Logs;
import java.lang.System.Logger.Level;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.common.TopicPartition;

/** Tells of the records that Kafka deleted before the group had handled them. */
final class MissedRecords {
    private static final System.Logger LOG = Logs.named("dev.seawall");

    private final String group;
    private final AtomicLong uncounted = new AtomicLong();
    private volatile List<String> warnings = List.of();

    MissedRecords(String group) {
        this.group = group;
    }

    void add(TopicPartition partition, long from, long before, long count) {
        String range = "offsets " + from + " to " + (before - 1) + " of " + partition;
        LOG.log(
                Level.WARNING,
                "consumer '" + group + "' has missed up to " + count + " records: Kafka deleted " + range
                        + " before they were handled");
        uncounted.addAndGet(count);
        if (warnings.isEmpty()) {
            warnings = List.of("Kafka deletes records before they are handled, at first among " + range
                    + ". Raise the topic's retention");
        }
    }

    long takeCount() {
        return uncounted.getAndSet(0);
    }

    List<String> warnings() {
        return warnings;
    }
}
