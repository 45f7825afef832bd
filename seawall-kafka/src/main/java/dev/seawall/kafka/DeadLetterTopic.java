package dev.seawall.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.seawall.messaging.internal.Envelope;
import dev.seawall.messaging.internal.PublishResult;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/**
 * The dead letters of one topic, of all groups. They stand in a compacted topic, where a replay deletes them. It is read
 * twice: first for which letters are left, and then for those, so that no bodies pile up.
 */
final class DeadLetterTopic {
    private static final int MOST_LETTERS = 1_000_000;
    private static final int REPLAYS_AT_ONCE = 500;
    private static final int REPLAY_BYTES_AT_ONCE = 4 << 20;

    /** A dead letter after a longer pause has the topics looked at first, since anyone may have changed them. */
    private static final long TOPICS_TRUSTED_FOR = SECONDS.toNanos(1);

    private static final int TRIES_AFTER_MAKING_ROOM = 5;

    private interface Preparation {
        void fit(long bytes) throws IOException, InterruptedException;
    }

    final SideTopics sideTopics;

    private final String topic;
    private final ClientSettings settings;
    private final Topics topics;
    private final RecordSender sender;
    private volatile List<String> warnings = List.of();

    DeadLetterTopic(String topic, ClientSettings settings, Topics topics, RecordSender sender) {
        this.sideTopics = new SideTopics(topic, topics);
        this.topic = topic;
        this.settings = settings;
        this.topics = topics;
        this.sender = sender;
    }

    void add(String group, ConsumerRecord<byte[], byte[]> record, Map<String, String> marks)
            throws IOException, InterruptedException {
        if (sideTopics.nanosSinceLastLook() > TOPICS_TRUSTED_FOR) {
            sideTopics.prepare(0);
        }
        store(List.of(RecordMapping.toDeadLetter(topic, group, record, marks)), sideTopics::prepare);
    }

    /** Says why the last dead letter was refused, if it was. */
    List<String> warnings() {
        return warnings;
    }

    /** Stores all, or throws. A record can be larger than its own topic's limit, if that was lowered or it was compressed. */
    private void store(List<ProducerRecord<byte[], byte[]>> records, Preparation preparation)
            throws IOException, InterruptedException {
        List<ProducerRecord<byte[], byte[]>> left = records;
        for (int tries = 0; !left.isEmpty(); tries++) {
            List<PublishResult> results = sender.send(left);
            List<ProducerRecord<byte[], byte[]>> refused = new ArrayList<>();
            for (int i = 0; i < left.size(); i++) {
                PublishResult result = results.get(i);
                if (result.status() == PublishResult.Status.REFUSED && tries < TRIES_AFTER_MAKING_ROOM) {
                    refused.add(left.get(i));
                } else if (!result.isSent()) {
                    if (result.status() == PublishResult.Status.REFUSED) {
                        warnings = List.of("a dead letter holds up its key, because " + result.reason());
                    }
                    throw new IOException(result.reason());
                }
            }
            if (!refused.isEmpty() && tries == 0) {
                preparation.fit(refused.stream()
                        .mapToLong(DeadLetterTopic::bytesOf)
                        .max()
                        .orElse(0));
            } else if (!refused.isEmpty()) {
                MILLISECONDS.sleep(100); // the partition's leader hears of a new limit a moment later
            }
            left = refused;
        }
        warnings = List.of();
    }

    private static long bytesOf(ProducerRecord<byte[], byte[]> record) {
        long bytes = lengthOf(record.key()) + lengthOf(record.value());
        for (Header header : record.headers()) {
            bytes += header.key().getBytes(UTF_8).length + lengthOf(header.value()) + 2L * Integer.BYTES;
        }
        return bytes;
    }

    private static long lengthOf(byte @Nullable [] bytes) {
        return bytes == null ? 0 : bytes.length;
    }

    List<Envelope> first(int limit) throws IOException, InterruptedException {
        List<Envelope> letters = new ArrayList<>();
        forEachLetter(letter -> letters.add(RecordMapping.fromDeadLetter(topic, letter)) && letters.size() < limit);
        return letters;
    }

    int replay(Predicate<Envelope> chosen) throws IOException, InterruptedException {
        Replay replay = new Replay();
        forEachLetter(letter -> {
            if (chosen.test(RecordMapping.fromDeadLetter(topic, letter))) {
                replay.add(letter);
            }
            return true;
        });
        replay.flush();
        return replay.moved;
    }

    private final class Replay {
        private final List<ConsumerRecord<byte[], byte[]>> letters = new ArrayList<>();
        private long bytes;
        int moved;

        void add(ConsumerRecord<byte[], byte[]> letter) throws IOException, InterruptedException {
            letters.add(letter);
            bytes += letter.value().length;
            if (letters.size() == REPLAYS_AT_ONCE || bytes >= REPLAY_BYTES_AT_ONCE) {
                flush();
            }
        }

        /** Deletes only after the copies are stored, so a failure leaves a letter in both places and never in neither. */
        void flush() throws IOException, InterruptedException {
            if (moved == 0 && !letters.isEmpty()) {
                sideTopics.prepareReplays(0);
            }
            store(
                    letters.stream()
                            .map(letter -> RecordMapping.toReplay(topic, letter))
                            .toList(),
                    sideTopics::prepareReplays);
            store(
                    letters.stream()
                            .map(letter -> new ProducerRecord<byte[], byte[]>(
                                    letter.topic(), letter.partition(), letter.key(), null))
                            .toList(),
                    unused -> {});
            moved += letters.size();
            letters.clear();
            bytes = 0;
        }
    }

    private void forEachLetter(TopicReader.Visitor visitor) throws IOException, InterruptedException {
        List<TopicPartition> partitions = partitions();
        if (partitions.isEmpty()) {
            return;
        }
        try (TopicReader reader = new TopicReader(settings, partitions)) {
            Set<ByteBuffer> left = new HashSet<>();
            reader.read(record -> {
                if (record.key() != null && record.value() == null) {
                    left.remove(ByteBuffer.wrap(record.key()));
                } else if (isWanted(record) && left.size() < MOST_LETTERS) { // the rest show once these are replayed
                    left.add(ByteBuffer.wrap(record.key()));
                }
                return true;
            });
            reader.read(record ->
                    !isWanted(record) || !left.remove(ByteBuffer.wrap(record.key())) || visitor.visit(record));
        } catch (InterruptException e) {
            throw Failures.interrupted();
        } catch (KafkaException e) {
            throw Failures.ofRead(Topics.deadLettersOf(topic), e);
        }
    }

    private boolean isWanted(ConsumerRecord<byte[], byte[]> letter) {
        String group = RecordMapping.groupOf(letter);
        return letter.key() != null
                && letter.value() != null
                && group != null
                && (settings.group == null || settings.group.equals(group));
    }

    /** None if the topic has never had a consumer. */
    private List<TopicPartition> partitions() throws IOException, InterruptedException {
        String dead = Topics.deadLettersOf(topic);
        try {
            return topics.describe(dead).partitions().stream()
                    .map(each -> new TopicPartition(dead, each.partition()))
                    .toList();
        } catch (UnknownTopicOrPartitionException missing) {
            try {
                topics.describe(topic); // a misspelt name must not look like good news
                return List.of();
            } catch (KafkaException e) {
                throw Failures.ofRead(topic, e);
            }
        } catch (KafkaException e) {
            throw Failures.ofRead(dead, e);
        }
    }
}
