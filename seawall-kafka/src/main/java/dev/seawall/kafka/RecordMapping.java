package dev.seawall.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.seawall.messaging.internal.ArrivalHeaders;
import dev.seawall.messaging.internal.ByteText;
import dev.seawall.messaging.internal.Envelope;
import dev.seawall.messaging.internal.HistoryHeaders;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.jspecify.annotations.Nullable;

/** How a message looks as a record, as a dead letter and as a replay. The headers are a stored format. */
final class RecordMapping {
    static final String ID = "seawall-id";
    static final String TOMBSTONE = "seawall-tombstone";

    /** Leaves an id within the 255 characters that an inbox stores. */
    private static final int LONGEST_TOPIC_IN_ID = 190;

    private static final byte[] EMPTY = {};

    /** The record that a message was read from. Its place is the message's id, unless that has one of its own. */
    record Source(ConsumerRecord<byte[], byte[]> record) implements Envelope.IdSource {
        @Override
        public String id() {
            return positionOf(record);
        }
    }

    private RecordMapping() {}

    static ProducerRecord<byte[], byte[]> toRecord(Envelope message) {
        Headers headers = new RecordHeaders();
        message.headers().forEach((name, value) -> {
            if (!name.equals(SentHeader.NAME) && !ArrivalHeaders.ALL.contains(name)) {
                headers.add(name, ByteText.toBytes(value));
            }
        });
        byte[] key = message.key() == null ? null : ByteText.toBytes(message.key());
        ProducerRecord<byte[], byte[]> record = withRealValue(message.destination(), key, message.body(), headers);
        if (message.id() != null) {
            set(record.headers(), ID, message.id());
            set(record.headers(), SentHeader.NAME, SentHeader.of(record, message.id()));
        }
        return record;
    }

    /** Reads a record of the topic, or a replay. Whatever history a sender has put on it is not this group's. */
    static Envelope toMessage(String topic, ConsumerRecord<byte[], byte[]> record) {
        Map<String, String> headers = headersOf(record);
        String id = null;
        if (!headers.isEmpty()) {
            id = headers.remove(ID);
            headers.keySet().removeAll(HistoryHeaders.ALL);
            if (record.topic().equals(topic)) {
                headers.keySet().removeAll(ArrivalHeaders.ALL);
            } else {
                headers.put(ArrivalHeaders.REPLAYED, "true");
            }
            String sent = headers.remove(SentHeader.NAME);
            String copyOf = id == null || sent == null ? null : SentHeader.copyOf(sent, id, topic, record);
            if (copyOf != null) {
                headers.put(ArrivalHeaders.COPY_OF, copyOf);
                id = null;
            }
        }
        byte[] body = record.value() == null ? EMPTY : record.value();
        return new Envelope(
                id == null || id.isEmpty() ? null : id, text(record.key()), topic, headers, body, new Source(record));
    }

    /**
     * Copies a record for the compacted topic of dead letters. Its key there names the group and the record, so that a
     * second copy replaces the first, and a replay can delete it.
     */
    static ProducerRecord<byte[], byte[]> toDeadLetter(
            String topic, String group, ConsumerRecord<byte[], byte[]> record, Map<String, String> marks) {
        Headers headers = withoutHistory(record);
        Envelope message = toMessage(topic, record);
        set(headers, ID, requireNonNull(message.id()));
        headers.remove(SentHeader.NAME).remove(ArrivalHeaders.COPY_OF); // its id is settled now
        String copyOf = message.headers().get(ArrivalHeaders.COPY_OF);
        if (copyOf != null) {
            set(headers, ArrivalHeaders.COPY_OF, copyOf);
        }
        headers.remove(HistoryHeaders.KEY);
        if (record.key() != null) {
            headers.add(HistoryHeaders.KEY, record.key());
        }
        headers.remove(TOMBSTONE);
        if (record.value() == null) {
            set(headers, TOMBSTONE, "true");
        }
        marks.forEach((name, value) -> set(headers, name, value));
        set(headers, HistoryHeaders.CONSUMER, group);
        byte[] key = (group + "/" + positionOf(record)).getBytes(UTF_8);
        return new ProducerRecord<>(
                Topics.deadLettersOf(topic), null, key, record.value() == null ? EMPTY : record.value(), headers);
    }

    static Envelope fromDeadLetter(String topic, ConsumerRecord<byte[], byte[]> letter) {
        Map<String, String> headers = headersOf(letter);
        String id = headers.remove(ID);
        String key = headers.remove(HistoryHeaders.KEY);
        return new Envelope(id, key, topic, headers, letter.value());
    }

    static ProducerRecord<byte[], byte[]> toReplay(String topic, ConsumerRecord<byte[], byte[]> letter) {
        Headers headers = withoutHistory(letter);
        Header key = headers.lastHeader(HistoryHeaders.KEY);
        headers.remove(HistoryHeaders.KEY);
        set(headers, HistoryHeaders.CONSUMER, requireNonNull(groupOf(letter)));
        return withRealValue(Topics.replaysOf(topic), key == null ? null : key.value(), letter.value(), headers);
    }

    /** The group that a dead letter or a replay belongs to. */
    static @Nullable String groupOf(ConsumerRecord<byte[], byte[]> record) {
        Header group = record.headers().lastHeader(HistoryHeaders.CONSUMER);
        return group == null ? null : text(group.value());
    }

    /** The timestamp is there because a topic that is created again reuses offsets, and an inbox would skip those. */
    private static String positionOf(ConsumerRecord<byte[], byte[]> record) {
        String topic = record.topic();
        if (topic.length() > LONGEST_TOPIC_IN_ID) {
            topic = UUID.nameUUIDFromBytes(topic.getBytes(UTF_8)).toString();
        }
        return topic + "-" + record.partition() + "@" + record.offset() + "/" + record.timestamp();
    }

    private static ProducerRecord<byte[], byte[]> withRealValue(
            String topic, byte @Nullable [] key, byte[] body, Headers headers) {
        boolean tombstone = body.length == 0 && headers.lastHeader(TOMBSTONE) != null;
        headers.remove(TOMBSTONE);
        return new ProducerRecord<>(topic, null, key, tombstone ? null : body, headers);
    }

    private static Map<String, String> headersOf(ConsumerRecord<byte[], byte[]> record) {
        Header[] all = record.headers().toArray();
        if (all.length == 0 && record.value() != null) {
            return Map.of();
        }
        Map<String, String> headers = new LinkedHashMap<>();
        for (Header header : all) {
            headers.put(header.key(), Objects.requireNonNullElse(text(header.value()), ""));
        }
        if (record.value() == null) {
            headers.put(TOMBSTONE, "true");
        }
        return headers;
    }

    private static Headers withoutHistory(ConsumerRecord<byte[], byte[]> record) {
        Headers headers = new RecordHeaders(record.headers().toArray());
        HistoryHeaders.ALL.forEach(headers::remove);
        return headers;
    }

    private static void set(Headers headers, String name, String value) {
        headers.remove(name).add(name, ByteText.toBytes(value));
    }

    private static @Nullable String text(byte @Nullable [] bytes) {
        return bytes == null ? null : ByteText.of(bytes);
    }
}
