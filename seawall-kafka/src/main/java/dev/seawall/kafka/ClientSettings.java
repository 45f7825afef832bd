package dev.seawall.kafka;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.seawall.internal.Logs;
import dev.seawall.messaging.internal.SubscriptionRequest;
import java.time.Duration;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.jspecify.annotations.Nullable;

/** The properties of each of Kafka's clients: the user's own, over Seawall's defaults, under those that it depends on. */
final class ClientSettings {
    static final int POLL_RECORDS = 100;

    private static final long KAFKAS_POLL_INTERVAL_MS = 300_000;
    private static final long KAFKAS_SESSION_MS = 45_000;
    private static final int LARGEST_COPY = 64 << 20;

    final Duration timeout;

    /** The one group that this broker is for, if the properties name it. */
    final @Nullable String group;

    /** That of the code which made the broker. Kafka loads login modules and plug-ins through a thread's loader. */
    final ClassLoader loader = Objects.requireNonNullElse(
            Thread.currentThread().getContextClassLoader(), ClientSettings.class.getClassLoader());

    final StartPolicy startPolicy;
    final InstanceIds instanceIds;

    /** Whether the user wants a broker that creates topics on demand to do so for what is published. */
    final boolean mayCreateTopics;

    private final Map<String, Object> common;
    private final Map<String, Object> consumer;
    private final Map<String, Object> producer;
    private final Map<String, Object> forPublishing;

    ClientSettings(
            Map<String, Object> common,
            Map<String, Object> forConsumers,
            Map<String, Object> forProducers,
            Duration timeout) {
        this.timeout = timeout;
        this.common = common;
        this.consumer = new HashMap<>(common);
        this.producer = new HashMap<>(common);
        consumer.putAll(forConsumers);
        producer.putAll(forProducers);
        forPublishing = Map.copyOf(producer);
        group = text(consumer, "group.id");
        if (text(common, "bootstrap.servers") == null) {
            throw new IllegalArgumentException("Kafka's properties have no bootstrap.servers, such as kafka:9092");
        }
        refuseUnless(consumer, "enable.auto.commit", Set.of("false"), "it would commit records that are unfinished");
        refuseUnless(producer, "acks", Set.of("all", "-1"), "a message would count as sent while it can still be lost");
        refuseUnless(producer, "transactional.id", Set.of(), "Seawall sends outside Kafka's transactions");
        consumer.put("key.deserializer", ByteArrayDeserializer.class);
        consumer.put("value.deserializer", ByteArrayDeserializer.class);
        consumer.put("enable.auto.commit", false);
        startPolicy = new StartPolicy(Objects.requireNonNullElse(text(consumer, "auto.offset.reset"), "earliest"));
        instanceIds = new InstanceIds(text(consumer, "group.instance.id"));
        mayCreateTopics = Boolean.parseBoolean(text(producer, "allow.auto.create.topics"));
        consumer.putIfAbsent("isolation.level", "read_committed");
        consumer.putIfAbsent("allow.auto.create.topics", false);
        consumer.putIfAbsent("fetch.max.wait.ms", 100); // a resumed partition waits for the idle ones' fetch to end
        consumer.putIfAbsent("max.poll.records", POLL_RECORDS); // a poll can exceed the bound on memory by this many
        consumer.putIfAbsent("fetch.max.bytes", 8 << 20); // a paused partition keeps its whole fetch alive
        producer.put("key.serializer", ByteArraySerializer.class);
        producer.put("value.serializer", ByteArraySerializer.class);
        producer.putIfAbsent("linger.ms", 0); // the caller waits for each batch, so nothing more would come
        producer.putIfAbsent("max.block.ms", Math.min(1000, timeout.toMillis()));
        check(ConsumerConfig.configDef(), consumer);
        check(ProducerConfig.configDef(), producer);
        if (!producer.containsKey("request.timeout.ms") && !producer.containsKey("delivery.timeout.ms")) {
            producer.put("request.timeout.ms", (int) timeout.toMillis() / 2);
            producer.put("delivery.timeout.ms", (int) (timeout.toMillis() + millis(producer, "linger.ms", 0)));
        }
    }

    static Map<String, Object> copy(Map<?, ?> properties) {
        Map<String, Object> copy = new HashMap<>();
        requireNonNull(properties, "properties")
                .forEach((name, value) ->
                        copy.put(String.valueOf(name).strip(), requireNonNull(value, "Kafka's property " + name)));
        return copy;
    }

    /** Makes a client with the user's class loader, on whichever thread first needs it. Its own threads inherit that. */
    <C> C make(Supplier<C> client) {
        Thread thread = Thread.currentThread();
        ClassLoader before = thread.getContextClassLoader();
        thread.setContextClassLoader(loader);
        try {
            return client.get();
        } finally {
            thread.setContextClassLoader(before);
        }
    }

    Map<String, Object> admin() {
        return adminWith(common);
    }

    /** Looks for the topics that are published to, so it has the producer's address and credentials. */
    Map<String, Object> adminOfProducer() {
        return adminWith(forPublishing);
    }

    private Map<String, Object> adminWith(Map<String, Object> properties) {
        Map<String, Object> admin = new HashMap<>(properties);
        admin.put("default.api.timeout.ms", (int) timeout.toMillis());
        admin.put("request.timeout.ms", (int) timeout.toMillis() / 2);
        return admin;
    }

    Map<String, Object> producer() {
        return new HashMap<>(producer);
    }

    /** For copies of records that others wrote, which may have fitted their topic only because they were compressed. */
    Map<String, Object> producerOfCopies() {
        Map<String, Object> copies = producer();
        copies.put("max.request.size", LARGEST_COPY);
        copies.put("buffer.memory", 2L * LARGEST_COPY);
        copies.put("compression.type", "gzip");
        copies.remove("interceptor.classes");
        copies.remove("partitioner.class");
        copies.remove("partitioner.ignore.keys");
        return copies;
    }

    Map<String, Object> member(SubscriptionRequest request) {
        Map<String, Object> member = new HashMap<>(consumer);
        member.put("group.id", request.consumer());
        member.put("auto.offset.reset", "none"); // see StartPolicy
        member.compute("group.instance.id", (name, configured) -> instanceIds.of(request));
        return member;
    }

    Map<String, Object> reader() {
        Map<String, Object> reader = new HashMap<>(consumer);
        reader.keySet().removeIf(name -> name.startsWith("group.") || name.equals("interceptor.classes"));
        reader.put("auto.offset.reset", "earliest");
        reader.put("allow.auto.create.topics", false);
        return reader;
    }

    /** How long the group waits for a member, during a rebalance too. */
    long pollIntervalNanos() {
        return MILLISECONDS.toNanos(millis(consumer, "max.poll.interval.ms", KAFKAS_POLL_INTERVAL_MS));
    }

    /** How long after a confirmed commit the group cannot yet have given up on a member. */
    long surelyAMemberNanos() {
        return MILLISECONDS.toNanos(Math.min(3000, millis(consumer, "session.timeout.ms", KAFKAS_SESSION_MS) / 2));
    }

    private static long millis(Map<String, Object> properties, String name, long otherwise) {
        String value = text(properties, name);
        return value != null && value.matches("[0-9]{1,10}") ? Long.parseLong(value) : otherwise;
    }

    private static @Nullable String text(Map<String, Object> properties, String name) {
        String value = String.valueOf(properties.getOrDefault(name, "")).strip();
        return value.isEmpty() ? null : value;
    }

    private static void refuseUnless(Map<String, Object> properties, String name, Set<String> safe, String harm) {
        String value = text(properties, name);
        if (value != null && !safe.contains(value.toLowerCase(Locale.ROOT))) {
            throw new IllegalArgumentException(
                    "Kafka's property " + name + " is " + Logs.quote(value) + ", but " + harm + ". Leave it out");
        }
    }

    private static void check(ConfigDef known, Map<String, Object> properties) {
        try {
            if (!properties.containsKey("config.providers")) { // their placeholders are filled in only later
                known.parse(properties);
            }
        } catch (ConfigException invalid) {
            throw new IllegalArgumentException("Kafka does not accept a property: " + invalid.getMessage(), invalid);
        }
    }
}
