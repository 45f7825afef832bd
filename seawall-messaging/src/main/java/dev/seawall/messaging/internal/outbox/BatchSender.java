package dev.seawall.messaging.internal.outbox;

import org.jspecify.annotations.Nullable;

/** Where one run of a relay sends its batches: to a broker, or to a handler, whose calls may outlast their batch. */
public interface BatchSender {
    /** Notes in the batch what became of its rows, and takes about this long at most. */
    void send(OutboxBatch batch, long nanos) throws InterruptedException;

    /** Whether a call that has outlasted its batch has still to be taken with {@link #nextLate}. */
    default boolean hasLate() {
        return false;
    }

    /** Returns the batch of one such call that has ended. */
    default @Nullable OutboxBatch nextLate() {
        return null;
    }

    /** Waits for that long, or until there is a late call to take. */
    default void awaitLate(long nanos) throws InterruptedException {}

    /** Waits a little for the calls that run, and interrupts the rest. */
    default void stop() {}
}
