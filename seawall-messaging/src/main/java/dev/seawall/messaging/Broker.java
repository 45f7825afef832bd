package dev.seawall.messaging;

import static java.util.Objects.requireNonNull;

import dev.seawall.internal.Require;
import dev.seawall.messaging.internal.PublishResult;
import dev.seawall.messaging.internal.Transport;
import java.io.IOException;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A message broker, for consumers and outboxes to share. It is thread-safe, connects when it is first used and again
 * after a failure, and bounds every call. Only Seawall's own modules extend it.
 */
public abstract class Broker implements AutoCloseable {
    final Transport transport;

    /**
     * For Seawall's own modules.
     *
     * @hidden
     */
    @SuppressWarnings({"exports", "InvalidBlockTag"})
    protected Broker(Transport transport) {
        this.transport = transport;
    }

    /**
     * For Seawall's own modules.
     *
     * @hidden
     */
    @SuppressWarnings("InvalidBlockTag")
    protected static @Nullable Object sourceOf(Message message) {
        return message.envelope.source();
    }

    /**
     * Sends a message, and returns once the broker has stored it. To send as part of a transaction, use an outbox.
     *
     * @throws IOException if the broker did not confirm; it may have stored the message all the same
     */
    public final void publish(Message message) throws IOException, InterruptedException {
        PublishResult receipt = transport.publish(List.of(message.envelope)).get(0);
        if (!receipt.isSent()) {
            throw new IOException(message + " was not confirmed: " + receipt.reason());
        }
    }

    /** Returns the first dead letters of a queue, up to a limit of at most 10,000. They stay where they are. */
    public final List<DeadLetter> deadLetters(String queue, int limit) throws IOException, InterruptedException {
        Require.between(1, 10_000, limit, "The limit on dead letters");
        return transport.deadLetters(requireNonNull(queue, "queue"), limit).stream()
                .map(DeadLetter::new)
                .toList();
    }

    /**
     * Moves the chosen dead letters back to their queue, with their ids and a fresh count of attempts, and returns how
     * many. A failure on the way may leave one in both places, and never in neither.
     */
    public final int replayDeadLetters(String queue, Predicate<? super DeadLetter> chosen)
            throws IOException, InterruptedException {
        requireNonNull(chosen, "chosen");
        return transport.replay(requireNonNull(queue, "queue"), envelope -> chosen.test(new DeadLetter(envelope)));
    }

    /** Closes the connections for good. Close the consumers and relays first, so that they can drain. */
    @Override
    public final void close() {
        transport.close();
    }
}
