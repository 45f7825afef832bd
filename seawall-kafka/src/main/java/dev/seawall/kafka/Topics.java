package dev.seawall.kafka;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.seawall.internal.Logs;
import dev.seawall.internal.Nanos;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.DescribeTopicsOptions;
import org.apache.kafka.clients.admin.ListOffsetsResult;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;

/** The calls to Kafka's admin client, each within the broker's timeout. They throw Kafka's own exceptions. */
final class Topics {
    private static final String DEAD = ".seawall-dead";
    private static final String REPLAY = ".seawall-replay";
    private static final int LONGEST_NAME = 249 - REPLAY.length();
    private static final int LOOKS_FOR_A_NEW_TOPIC = 10;

    private final LazyClient<Admin> admin;
    private final Duration timeout;

    Topics(ClientSettings settings, Map<String, Object> properties) {
        this.admin = new LazyClient<>(
                () -> settings.make(() -> Admin.create(properties)), client -> client.close(Duration.ZERO));
        this.timeout = settings.timeout;
    }

    static String deadLettersOf(String topic) {
        return topic + DEAD;
    }

    static String replaysOf(String topic) {
        return topic + REPLAY;
    }

    static void checkName(String topic) {
        if (topic.length() > LONGEST_NAME || !topic.matches("[a-zA-Z0-9._-]+") || topic.matches("[.]{1,2}")) {
            throw new IllegalArgumentException(Logs.quote(topic) + " cannot be consumed. Name one topic, in at most "
                    + LONGEST_NAME + " letters, digits, dots, dashes and underscores");
        }
    }

    static boolean forbids(TopicDescription topic, AclOperation use) {
        Set<AclOperation> allowed = topic.authorizedOperations();
        return allowed != null && !allowed.isEmpty() && !allowed.contains(use); // some services tell nothing
    }

    /** Unlike a producer's look at a topic, this never makes the broker create it. */
    TopicDescription describe(String topic) throws IOException, InterruptedException {
        DescribeTopicsOptions options = new DescribeTopicsOptions().includeAuthorizedOperations(true);
        return ask(
                client -> requireNonNull(client.describeTopics(List.of(topic), options)
                        .topicNameValues()
                        .get(topic)),
                timeout);
    }

    /** Does the same for a topic that may have been created a moment ago, which not every broker knows at once. */
    TopicDescription describeNew(String topic) throws IOException, InterruptedException {
        for (int looks = 1; ; looks++) {
            try {
                return describe(topic);
            } catch (UnknownTopicOrPartitionException missing) {
                if (looks == LOOKS_FOR_A_NEW_TOPIC) {
                    throw missing;
                }
                MILLISECONDS.sleep(100);
            }
        }
    }

    String clusterId() throws IOException, InterruptedException {
        return Objects.toString(ask(client -> client.describeCluster().clusterId(), timeout));
    }

    /** Whether these topics still have these ids. One that was deleted and made again has another. */
    boolean stillHave(Map<String, Uuid> ids, Duration patience) throws IOException, InterruptedException {
        return ask(client -> stillHave(client, ids), patience);
    }

    /** Asks the same without waiting for the answer. */
    KafkaFuture<Boolean> stillHave(Map<String, Uuid> ids) throws IOException {
        return stillHave(admin.get(), ids);
    }

    /** Asks where these partitions end, without waiting for the answer. */
    KafkaFuture<Map<TopicPartition, ListOffsetsResult.ListOffsetsResultInfo>> ends(Set<TopicPartition> partitions)
            throws IOException {
        Map<TopicPartition, OffsetSpec> latest = new HashMap<>();
        partitions.forEach(partition -> latest.put(partition, OffsetSpec.latest()));
        return admin.get().listOffsets(latest).all();
    }

    void create(NewTopic topic) throws IOException, InterruptedException {
        ask(client -> client.createTopics(List.of(topic)).all(), timeout);
    }

    /** Empty if this user may not see them, or the topic is so new that the broker which was asked does not know it. */
    Map<String, ConfigEntry> settingsOf(String topic) throws IOException, InterruptedException {
        ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
        try {
            return ask(
                            client -> requireNonNull(client.describeConfigs(List.of(resource))
                                    .values()
                                    .get(resource)),
                            timeout)
                    .entries()
                    .stream()
                    .filter(entry -> entry.value() != null)
                    .collect(Collectors.toMap(ConfigEntry::name, entry -> entry));
        } catch (AuthorizationException | UnknownTopicOrPartitionException hidden) {
            return Map.of();
        }
    }

    void change(String topic, Map<String, String> settings) throws IOException, InterruptedException {
        List<AlterConfigOp> changes = settings.entrySet().stream()
                .map(each ->
                        new AlterConfigOp(new ConfigEntry(each.getKey(), each.getValue()), AlterConfigOp.OpType.SET))
                .toList();
        ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
        ask(client -> client.incrementalAlterConfigs(Map.of(resource, changes)).all(), timeout);
    }

    /** Zero if the group has committed nothing there, or this user may not see that. */
    long committed(String group, TopicPartition partition) throws IOException, InterruptedException {
        try {
            OffsetAndMetadata stored = ask(
                            client -> client.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata(), timeout)
                    .get(partition);
            return stored == null ? 0 : stored.offset();
        } catch (AuthorizationException hidden) {
            return 0;
        }
    }

    void deleteBefore(TopicPartition partition, long offset) throws IOException, InterruptedException {
        ask(
                client -> client.deleteRecords(Map.of(partition, RecordsToDelete.beforeOffset(offset)))
                        .all(),
                timeout);
    }

    void close() {
        admin.close();
    }

    private static KafkaFuture<Boolean> stillHave(Admin client, Map<String, Uuid> ids) {
        return client.describeTopics(ids.keySet())
                .allTopicNames()
                .thenApply(now -> now.values().stream()
                        .allMatch(topic -> Objects.equals(topic.topicId(), ids.get(topic.name()))));
    }

    private <T> T ask(Function<Admin, KafkaFuture<T>> call, Duration patience)
            throws IOException, InterruptedException {
        Admin client = admin.get();
        try {
            return call.apply(client).get(patience.toMillis(), MILLISECONDS);
        } catch (ExecutionException e) {
            if (e.getCause() instanceof org.apache.kafka.common.errors.TimeoutException) {
                admin.discard(client); // one whose thread has died fails every call like this
            }
            throw e.getCause() instanceof KafkaException failure ? failure : new KafkaException(e.getCause());
        } catch (TimeoutException e) {
            throw new org.apache.kafka.common.errors.TimeoutException(
                    "no answer in " + Nanos.describe(patience.toNanos()));
        }
    }
}
