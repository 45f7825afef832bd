package dev.seawall.kafka;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.seawall.internal.Logs;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.InterruptException;

/**
 * Deletes the replays that their groups have handled. They never expire, but a stopped group's offsets do, and it would
 * then handle all that were ever replayed to it again. The consumer's own thread uses it.
 */
final class HandledReplays {
    private static final System.Logger LOG = Logs.named("dev.seawall");
    private static final long LONGEST_READ = SECONDS.toNanos(1);
    private static final long TRY_AGAIN_AFTER = SECONDS.toNanos(60);
    private static final int MOST_GROUPS = 1000;

    private record Try(long committed, long at, boolean deletedAll) {}

    private final ClientSettings settings;
    private final Topics topics;
    private final Map<TopicPartition, Try> tries = new HashMap<>();

    HandledReplays(ClientSettings settings, Topics topics) {
        this.settings = settings;
        this.topics = topics;
    }

    /** Looks if this group has passed more of the partition since, or another group was behind a while ago. */
    void deleteIfDue(TopicPartition replays, long committed) throws InterruptedException {
        Try last = tries.getOrDefault(replays, new Try(0, 0, true));
        if (committed <= last.committed() && (last.deletedAll() || System.nanoTime() - last.at() < TRY_AGAIN_AFTER)) {
            return;
        }
        boolean deletedAll = false;
        try {
            deletedAll = !Topics.forbids(topics.describe(replays.topic()), AclOperation.DELETE)
                    && delete(replays, committed);
        } catch (InterruptException e) {
            throw Failures.interrupted();
        } catch (IOException | KafkaException e) {
            LOG.log(
                    Level.DEBUG,
                    () -> "could not delete the handled replays of " + replays + ": " + Failures.describe(e));
        }
        tries.put(replays, new Try(committed, System.nanoTime(), deletedAll));
    }

    /** Deletes up to the first that is not handled, and returns whether that is all before the offset. */
    private boolean delete(TopicPartition replays, long before) throws IOException, InterruptedException {
        Map<String, Long> committed = new HashMap<>();
        AtomicLong firstKept = new AtomicLong(before);
        try (TopicReader reader = new TopicReader(settings, List.of(replays))) {
            long until = System.nanoTime() + LONGEST_READ;
            reader.read(replay -> {
                String group = RecordMapping.groupOf(replay);
                if (group != null && !committed.containsKey(group) && committed.size() < MOST_GROUPS) {
                    committed.put(group, topics.committed(group, replays));
                }
                boolean handled = group == null || replay.offset() < committed.getOrDefault(group, 0L);
                if (handled && replay.offset() < before && System.nanoTime() - until < 0) {
                    return true;
                }
                firstKept.set(Math.min(before, handled ? replay.offset() + 1 : replay.offset()));
                return false;
            });
        }
        topics.deleteBefore(replays, firstKept.get());
        return firstKept.get() == before;
    }
}
