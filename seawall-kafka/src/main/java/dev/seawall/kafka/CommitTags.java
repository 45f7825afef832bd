package dev.seawall.kafka;

import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.kafka.common.Uuid;

/**
 * The fields of a commit's metadata that say for which log and by whom its {@link Checkpoint} was written. They are a
 * stored format, and a commit may have none.
 */
final class CommitTags {
    private static final String LOG = " log=";
    private static final String THIS_PROCESS =
            " by=" + Long.toHexString(ThreadLocalRandom.current().nextLong() >>> 16 | 1L << 47) + " ";
    private static final String LEAVING = " leaving=";

    private final String cluster;
    private final Map<String, Uuid> topicIds;

    CommitTags(String clusterId, Map<String, Uuid> topicIds) {
        this.cluster = LOG + Integer.toHexString(clusterId.hashCode()) + "/";
        this.topicIds = topicIds;
    }

    /** {@code leaving} differs in each commit while handlers still run in a partition that was taken away, or is 0. */
    String write(String topic, long leaving) {
        return THIS_PROCESS.stripTrailing() + cluster + topicIds.get(topic) + (leaving == 0 ? "" : LEAVING + leaving);
    }

    /** Offsets that were brought from another cluster are somebody's decision, though the topic has another id there. */
    boolean isForAnEarlierTopic(String topic, String metadata) {
        return metadata.contains(cluster) && !metadata.contains(cluster + topicIds.get(topic));
    }

    static boolean isByThisProcess(String metadata) {
        return metadata.contains(THIS_PROCESS);
    }

    static boolean isLeaving(String metadata) {
        return metadata.contains(LOG) && metadata.contains(LEAVING);
    }
}
