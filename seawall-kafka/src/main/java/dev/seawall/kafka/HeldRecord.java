package dev.seawall.kafka;

import dev.seawall.Registration;
import dev.seawall.messaging.internal.Envelope;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/** A record that has been read and is unfinished. The {@link RecordScheduler}'s lock guards it. */
final class HeldRecord {
    /** About what the objects around its bytes take. */
    private static final int OVERHEAD = 600;

    enum State {
        /** An earlier record of its key is unfinished. */
        BEHIND_ITS_KEY,
        READY,
        HANDED_OUT,
        IN_BACKOFF,
        /** It was let go to make room, and will be read again. */
        FORGOTTEN
    }

    final Partition partition;
    final ConsumerRecord<byte[], byte[]> record;
    final @Nullable String key;
    final long bytes;

    // Copied, so that a worker's core need not fetch the client's record.
    private final long offset;
    final int epoch;

    /** The message, with the marks of its failures so far. */
    Envelope envelope;

    State state = State.READY;

    /** Its place in line among all partitions, from when it was read or came back from a backoff. */
    long sequence;

    /** Whether it is in the line of {@link ReadyRecords}. */
    boolean isInLine;

    /** Its index in {@link HandedOut}, or -1. */
    int handedOutAt = -1;

    int attempts;
    int crashes;

    /** The unfinished records before and after it in its partition. */
    @Nullable
    HeldRecord previous;

    @Nullable
    HeldRecord next;

    @Nullable
    HeldRecord nextOfKey;

    @Nullable
    Thread handler;

    @Nullable
    Registration backoff;

    HeldRecord(Partition partition, ConsumerRecord<byte[], byte[]> record, Envelope envelope) {
        this.partition = partition;
        this.record = record;
        this.offset = record.offset();
        this.epoch = record.leaderEpoch().orElse(-1);
        this.envelope = envelope;
        this.key = envelope.key();
        long size = OVERHEAD + envelope.body().length + 3L * Math.max(0, record.serializedKeySize());
        for (Header header : record.headers().toArray()) {
            size += OVERHEAD / 4 + 2L * (header.key().length() + (header.value() == null ? 0 : header.value().length));
        }
        this.bytes = size;
    }

    long offset() {
        return offset;
    }
}
