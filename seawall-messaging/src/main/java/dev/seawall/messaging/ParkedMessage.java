package dev.seawall.messaging;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A message that the relay has given up on. It and the rest of its key wait until it is released or discarded. */
public final class ParkedMessage {
    private final String id;
    private final @Nullable String key;
    private final String destination;
    private final int attempts;
    private final String reason;

    ParkedMessage(String id, @Nullable String key, String destination, int attempts, String reason) {
        this.id = id;
        this.key = key;
        this.destination = destination;
        this.attempts = attempts;
        this.reason = reason;
    }

    /** Returns the id to pass to {@link Outbox#release} or {@link Outbox#discard}. */
    public String id() {
        return id;
    }

    /** Returns the key that waits for it. One that is not text is given in hexadecimal, or as a digest if it is long. */
    public Optional<String> key() {
        return Optional.ofNullable(key);
    }

    /** Returns where it was going. */
    public String destination() {
        return destination;
    }

    /** Returns how many times the broker has turned it away. */
    public int attempts() {
        return attempts;
    }

    /** Returns the broker's last reason, cut to 1,000 characters. */
    public String reason() {
        return reason;
    }

    /** Describes the message for people, on one line. */
    @Override
    public String toString() {
        return ("ParkedMessage[" + id + ", " + destination + ": " + reason + "]").replaceAll("\\p{Cc}", " ");
    }
}
