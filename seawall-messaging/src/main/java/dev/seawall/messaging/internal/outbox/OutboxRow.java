package dev.seawall.messaging.internal.outbox;

import dev.seawall.messaging.internal.Envelope;
import org.jspecify.annotations.Nullable;

/**
 * A stored message.
 *
 * @param lane its key's lane, or {@link #ASIDE}
 * @param key what its key's column holds
 */
public record OutboxRow(
        int lane, long id, String messageId, @Nullable String key, Envelope envelope) {
    /** The lane of rows whose key is on hold. No relay reads it, so they cost the other keys nothing. */
    public static final int ASIDE = -1;

    /** Names the rows that must keep their order with this one: its key, or itself alone. */
    String hold() {
        return key == null ? "#" + id : "=" + key;
    }
}
