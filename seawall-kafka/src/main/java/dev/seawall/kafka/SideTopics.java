package dev.seawall.kafka;

import static org.apache.kafka.common.config.TopicConfig.CLEANUP_POLICY_COMPACT;
import static org.apache.kafka.common.config.TopicConfig.CLEANUP_POLICY_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.CLEANUP_POLICY_DELETE;
import static org.apache.kafka.common.config.TopicConfig.MAX_MESSAGE_BYTES_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.MIN_IN_SYNC_REPLICAS_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.RETENTION_BYTES_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.RETENTION_MS_CONFIG;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;

/**
 * Keeps the two topics beside a consumed one fit for their jobs: they exist, nothing in them expires, and each record of
 * the consumed topic fits. Others may delete or change any of the three at any time, so it looks again when asked.
 */
final class SideTopics {
    /** For a dead letter's own headers. */
    private static final int EXTRA_BYTES = 64 << 10;

    private static final Map<String, String> OF_DEAD_LETTERS = Map.of(CLEANUP_POLICY_CONFIG, CLEANUP_POLICY_COMPACT);
    private static final Map<String, String> OF_REPLAYS = Map.of(
            CLEANUP_POLICY_CONFIG, CLEANUP_POLICY_DELETE, RETENTION_BYTES_CONFIG, "-1", RETENTION_MS_CONFIG, "-1");

    /**
     * What a consumer of the topic finds.
     *
     * @param consumed the ids of the topic and, if they can be read, of its replays
     * @param all those, and that of the dead letters if they can be written
     */
    record Prepared(Map<String, Uuid> consumed, Map<String, Uuid> all, List<String> warnings) {}

    final String topic;

    private final Topics topics;
    private volatile Prepared last = new Prepared(Map.of(), Map.of(), List.of());
    private volatile long lookedAt;

    SideTopics(String topic, Topics topics) {
        Topics.checkName(topic);
        this.topic = topic;
        this.topics = topics;
    }

    Prepared last() {
        return last;
    }

    long nanosSinceLastLook() {
        return System.nanoTime() - lookedAt;
    }

    /** Creates and mends what it may, so that a record of that many bytes fits too, and says what a consumer then lacks. */
    Prepared prepare(long bytesToFit) throws IOException, InterruptedException {
        try {
            Look look = new Look(bytesToFit);
            if (Topics.forbids(look.source, AclOperation.READ)) {
                throw new TopicAuthorizationException(Set.of(topic));
            }
            Map<String, Uuid> ids = new HashMap<>(Map.of(topic, idOf(look.source)));
            look.provide(
                    Topics.replaysOf(topic), OF_REPLAYS, AclOperation.READ, "replayed dead letters do not arrive", ids);
            Map<String, Uuid> consumed = Map.copyOf(ids);
            look.provide(
                    Topics.deadLettersOf(topic),
                    OF_DEAD_LETTERS,
                    AclOperation.WRITE,
                    "a record that keeps failing holds up its key",
                    ids);
            Prepared found = new Prepared(consumed, Map.copyOf(ids), List.copyOf(look.warnings));
            last = found;
            return found;
        } catch (KafkaException e) {
            throw Failures.ofRead(topic, e);
        } finally {
            lookedAt = System.nanoTime();
        }
    }

    /** Does the same for one who replays, and who need not have any right to the consumed topic. */
    void prepareReplays(long bytesToFit) throws IOException, InterruptedException {
        try {
            new Look(bytesToFit).provide(Topics.replaysOf(topic), OF_REPLAYS, AclOperation.WRITE, "", new HashMap<>());
        } catch (AuthorizationException hidden) {
            // The replay goes to the topic as it is.
        } catch (KafkaException e) {
            throw Failures.ofRead(topic, e);
        }
    }

    private static Uuid idOf(TopicDescription topic) {
        return Objects.requireNonNullElse(topic.topicId(), Uuid.ZERO_UUID);
    }

    private static String value(Map<String, ConfigEntry> settings, String name, String otherwise) {
        ConfigEntry entry = settings.get(name);
        return entry == null ? otherwise : entry.value();
    }

    private static long limitOf(Map<String, ConfigEntry> settings) {
        return Long.parseLong(value(settings, MAX_MESSAGE_BYTES_CONFIG, "0"));
    }

    /** Replays keep their own keys, so compaction would drop some of them as well. */
    private static boolean dropsRecords(Map<String, ConfigEntry> settings, Map<String, String> wanted) {
        String policy = value(settings, CLEANUP_POLICY_CONFIG, "");
        boolean forEver = value(settings, RETENTION_MS_CONFIG, "-1").equals("-1")
                && value(settings, RETENTION_BYTES_CONFIG, "-1").equals("-1");
        return (policy.contains(CLEANUP_POLICY_DELETE) && !forEver)
                || (policy.contains(CLEANUP_POLICY_COMPACT) && wanted.equals(OF_REPLAYS));
    }

    /** A limit that somebody set on this very topic is a decision, and the broker's default is not. */
    private static boolean hasOwnRetention(Map<String, ConfigEntry> settings) {
        return Stream.of(RETENTION_MS_CONFIG, RETENTION_BYTES_CONFIG)
                .map(settings::get)
                .anyMatch(entry -> entry != null
                        && entry.source() == ConfigEntry.ConfigSource.DYNAMIC_TOPIC_CONFIG
                        && !entry.value().equals("-1"));
    }

    private final class Look {
        final TopicDescription source;
        final List<String> warnings = new ArrayList<>();

        private final Map<String, ConfigEntry> ofSource;
        private final long largest;
        private final long roomy;

        Look(long bytesToFit) throws IOException, InterruptedException {
            source = topics.describe(topic);
            ofSource = topics.settingsOf(topic);
            largest = Math.max(limitOf(ofSource), bytesToFit);
            roomy = largest == 0 ? 0 : Math.min(largest + EXTRA_BYTES, Integer.MAX_VALUE);
        }

        /** Adds its id if it can be used. */
        void provide(String name, Map<String, String> wanted, AclOperation use, String harm, Map<String, Uuid> ids)
                throws IOException, InterruptedException {
            String verb = use.name().toLowerCase(Locale.ROOT);
            String problem = "this user may not " + verb + " topic '" + name + "'";
            try {
                TopicDescription found = findOrCreate(name, wanted);
                if (!Topics.forbids(found, use)) {
                    ids.put(name, idOf(found));
                    mend(name, wanted);
                    return;
                }
            } catch (RetriableException passing) {
                throw passing;
            } catch (ApiException refused) {
                problem = "topic '" + name + "' cannot be seen or created (" + Failures.describe(refused) + ")";
            }
            warnings.add(problem + ", so " + harm + ". Create it with " + new TreeMap<>(wanted) + ", and let this user "
                    + verb + " it");
        }

        private TopicDescription findOrCreate(String name, Map<String, String> wanted)
                throws IOException, InterruptedException {
            try {
                return topics.describe(name);
            } catch (UnknownTopicOrPartitionException missing) {
                Map<String, String> settings = new HashMap<>(wanted);
                if (roomy > 0) {
                    settings.put(MAX_MESSAGE_BYTES_CONFIG, Long.toString(roomy));
                }
                if (ofSource.containsKey(MIN_IN_SYNC_REPLICAS_CONFIG)) {
                    settings.put(MIN_IN_SYNC_REPLICAS_CONFIG, value(ofSource, MIN_IN_SYNC_REPLICAS_CONFIG, ""));
                }
                try {
                    topics.create(new NewTopic(name, 1, (short)
                                    source.partitions().get(0).replicas().size())
                            .configs(settings));
                } catch (TopicExistsException byAnotherInstance) {
                    // It is mended like any that was there before.
                }
                return topics.describeNew(name);
            }
        }

        private void mend(String name, Map<String, String> wanted) throws IOException, InterruptedException {
            Map<String, ConfigEntry> settings = topics.settingsOf(name);
            boolean drops = dropsRecords(settings, wanted);
            Map<String, String> changes = new HashMap<>(drops && !hasOwnRetention(settings) ? wanted : Map.of());
            long limit = limitOf(settings);
            if (limit > 0 && limit < roomy) {
                changes.put(MAX_MESSAGE_BYTES_CONFIG, Long.toString(roomy));
            }
            boolean changed = !changes.isEmpty() && change(name, changes);
            if (drops && !(changed && changes.containsKey(CLEANUP_POLICY_CONFIG))) {
                warnings.add("topic '" + name + "' deletes records that nobody has handled. Give it "
                        + new TreeMap<>(wanted));
            }
            if (limit > 0 && limit < largest && !changed) {
                warnings.add("topic '" + name + "' is too small for the records of '" + topic
                        + "'. Set its max.message.bytes to " + roomy);
            }
        }

        private boolean change(String name, Map<String, String> changes) throws IOException, InterruptedException {
            try {
                topics.change(name, changes);
                return true;
            } catch (RetriableException passing) {
                throw passing;
            } catch (ApiException refused) {
                return false;
            }
        }
    }
}
