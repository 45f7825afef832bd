package dev.seawall.kafka;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.seawall.TimeSource;
import dev.seawall.internal.Logs;
import dev.seawall.internal.Nanos;
import dev.seawall.messaging.internal.PublishResult;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.RetriableException;
import org.jspecify.annotations.Nullable;

/** Sends batches of records through one producer, and tells what became of each. */
final class RecordSender {
    /** A producer keeps asking for a topic that it used this lately, so a look before each batch would prevent nothing. */
    private static final long KNOWN_FOR = SECONDS.toNanos(60);

    private static final int MOST_KNOWN_TOPICS = 10_000;

    /** After this many timeouts with no word on any record, the producer's own thread is taken for dead. */
    private static final int SILENT_TIMEOUTS = 3;

    private final LazyClient<KafkaProducer<byte[], byte[]>> producer;
    private final Topics topics;
    private final boolean mayCreateTopics;
    private final long timeout;
    private final Map<String, Long> lastStoredIn = new ConcurrentHashMap<>();
    private final AtomicLong silentSince = new AtomicLong(Nanos.NEVER);

    RecordSender(ClientSettings settings, Map<String, Object> properties, Topics topics, boolean mayCreateTopics) {
        this.producer = new LazyClient<>(
                () -> settings.make(() -> new KafkaProducer<>(properties)), client -> client.close(Duration.ZERO));
        this.topics = topics;
        this.mayCreateTopics = mayCreateTopics;
        this.timeout = settings.timeout.toNanos();
    }

    List<PublishResult> send(List<ProducerRecord<byte[], byte[]>> batch) throws InterruptedException {
        KafkaProducer<byte[], byte[]> client;
        try {
            client = producer.get();
        } catch (IOException e) {
            return Collections.nCopies(batch.size(), PublishResult.unreachable(String.valueOf(e.getMessage())));
        }
        try {
            return sendWith(client, batch);
        } catch (InterruptException e) {
            throw Failures.interrupted();
        }
    }

    void close() {
        producer.close();
    }

    private List<PublishResult> sendWith(
            KafkaProducer<byte[], byte[]> client, List<ProducerRecord<byte[], byte[]>> batch)
            throws InterruptedException {
        long until = System.nanoTime() + timeout;
        // Looked for first and once each, or every record to a missing topic would block in its turn.
        Map<String, Optional<PublishResult>> obstacles = new HashMap<>();
        for (ProducerRecord<byte[], byte[]> record : batch) {
            if (!obstacles.containsKey(record.topic())) {
                obstacles.put(record.topic(), Optional.ofNullable(obstacleTo(client, record.topic(), until)));
            }
        }
        until = System.nanoTime() + timeout;
        List<CompletableFuture<PublishResult>> pending = new ArrayList<>();
        for (ProducerRecord<byte[], byte[]> record : batch) {
            Optional<PublishResult> obstacle = requireNonNull(obstacles.get(record.topic()));
            pending.add(
                    obstacle.isPresent()
                            ? CompletableFuture.completedFuture(obstacle.get())
                            : start(client, record, until));
        }
        List<PublishResult> results = new ArrayList<>();
        for (int i = 0; i < batch.size(); i++) {
            try {
                results.add(pending.get(i).get(until - System.nanoTime(), NANOSECONDS));
            } catch (TimeoutException | ExecutionException e) {
                results.add(late(batch.get(i).topic()));
                noteSilence(client);
            }
        }
        noteTopics(batch, results);
        if (results.stream().anyMatch(PublishResult::isSent)) { // so it is only some partitions that are away
            results.replaceAll(result -> result.isOutage() ? PublishResult.busy(result.reason()) : result);
        }
        return results;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // the callback has the result
    private CompletableFuture<PublishResult> start(
            KafkaProducer<byte[], byte[]> client, ProducerRecord<byte[], byte[]> record, long until) {
        CompletableFuture<PublishResult> result = new CompletableFuture<>();
        try {
            if (System.nanoTime() - until >= 0) { // each send may block while the buffer is full
                result.complete(late(record.topic()));
            } else {
                client.send(record, (stored, failure) -> {
                    silentSince.lazySet(Nanos.NEVER);
                    result.complete(failure == null ? PublishResult.SENT : Failures.ofSend(record.topic(), failure));
                });
            }
        } catch (InterruptException e) {
            throw e;
        } catch (KafkaException | IllegalStateException fatal) { // others come through the callback
            producer.discard(client);
            result.complete(Failures.ofSend(record.topic(), fatal));
        }
        return result;
    }

    /** The admin client looks first, since a producer's look makes a broker that creates topics on demand do so. */
    private @Nullable PublishResult obstacleTo(KafkaProducer<byte[], byte[]> client, String topic, long until)
            throws InterruptedException {
        Long stored = lastStoredIn.get(topic);
        boolean known = mayCreateTopics || (stored != null && System.nanoTime() - stored < KNOWN_FOR);
        try {
            while (!(known && hasPartitions(client, topic))) {
                if (System.nanoTime() - until >= 0) {
                    return late(topic);
                }
                topics.describeNew(topic); // and the producer does not tell a missing topic from a missing broker
                known = true;
            }
            return null;
        } catch (InterruptException e) {
            throw e;
        } catch (KafkaException | IllegalStateException | IOException refused) {
            return Failures.ofSend(topic, refused);
        }
    }

    private boolean hasPartitions(KafkaProducer<byte[], byte[]> client, String topic) {
        try {
            client.partitionsFor(topic);
            return true;
        } catch (RetriableException unknown) {
            noteSilence(client);
            return false;
        }
    }

    private void noteTopics(List<ProducerRecord<byte[], byte[]>> batch, List<PublishResult> results) {
        if (lastStoredIn.size() >= MOST_KNOWN_TOPICS) {
            lastStoredIn.clear();
        }
        Long now = System.nanoTime();
        for (int i = 0; i < batch.size(); i++) {
            if (results.get(i).isSent()) {
                lastStoredIn.put(batch.get(i).topic(), now);
            }
        }
    }

    private void noteSilence(KafkaProducer<byte[], byte[]> client) {
        long now = TimeSource.system().nanoTime();
        if (now - silentSince.accumulateAndGet(now, Math::min) >= SILENT_TIMEOUTS * timeout) {
            silentSince.set(Nanos.NEVER);
            producer.discard(client);
        }
    }

    private PublishResult late(String topic) {
        return PublishResult.unreachable(
                "Kafka did not confirm a write to topic " + Logs.quote(topic) + " in " + Nanos.describe(timeout));
    }
}
