package dev.seawall.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.seawall.messaging.internal.ByteText;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.concurrent.ThreadLocalRandom;
import java.util.zip.CRC32C;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/**
 * Ties a message's id to the record that Seawall sent. Kafka Streams and other programs copy a record's headers onto the
 * records that they make from it, and those are not repeats of it. The header is a stored format: the topic, a checksum
 * of the id, one of the key and the value, and a random number for this sending.
 */
final class SentHeader {
    static final String NAME = "seawall-sent";

    private SentHeader() {}

    static String of(ProducerRecord<byte[], byte[]> record, String id) {
        return record.topic() + " " + checksum(ByteText.toBytes(id), null) + " "
                + checksum(record.key(), record.value()) + " "
                + Long.toHexString(ThreadLocalRandom.current().nextLong());
    }

    /** Returns the value of {@code seawall-copy-of} if the id was written for another record, and otherwise null. */
    static @Nullable String copyOf(String header, String id, String topic, ConsumerRecord<byte[], byte[]> record) {
        String[] fields = header.split(" ", -1);
        byte[] idBytes = ByteText.toBytes(id);
        if (fields.length < 4 || fields[3].length() > 16 || !fields[1].equals(checksum(idBytes, null))) {
            return null; // whoever copied the headers has given this record an id of its own
        }
        // MirrorMaker puts a cluster's name before the topic's, and its records are the same messages.
        boolean sameTopic = topic.equals(fields[0]) || topic.endsWith("." + fields[0]);
        if (sameTopic && fields[2].equals(checksum(record.key(), record.value()))) {
            return null;
        }
        try {
            MessageDigest digest = MessageDigest.getInstance("SHA-256");
            for (byte[] part : Arrays.asList(idBytes, topic.getBytes(UTF_8), record.key(), record.value())) {
                digest.update(lengthOf(part));
                if (part != null) {
                    digest.update(part);
                }
            }
            return HexFormat.of().formatHex(digest.digest(), 0, 16) + "/" + fields[3];
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("Every JDK has SHA-256", e);
        }
    }

    private static String checksum(byte @Nullable [] first, byte @Nullable [] second) {
        CRC32C sum = new CRC32C();
        for (byte[] part : Arrays.asList(first, second)) {
            sum.update(lengthOf(part));
            if (part != null) {
                sum.update(part);
            }
        }
        return Long.toHexString(sum.getValue());
    }

    private static byte[] lengthOf(byte @Nullable [] part) {
        return ByteBuffer.allocate(Integer.BYTES)
                .putInt(part == null ? -1 : part.length)
                .array();
    }
}
