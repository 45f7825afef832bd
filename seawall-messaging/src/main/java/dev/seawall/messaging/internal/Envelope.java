package dev.seawall.messaging.internal;

import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A message as adapters see it. Its key and headers are {@link ByteText}. Nobody changes its headers or body.
 *
 * @param source what the broker's client delivered, if its adapter offers that
 */
@SuppressWarnings("ArrayRecordComponent") // a copy at each layer would be paid for by every message
public record Envelope(
        @Nullable String id,
        @Nullable String key,
        String destination,
        Map<String, String> headers,
        byte[] body,
        @Nullable Object source) {
    public Envelope(
            @Nullable String id, @Nullable String key, String destination, Map<String, String> headers, byte[] body) {
        this(id, key, destination, headers, body, null);
    }

    /** A source that can work out the id of a message that has none. Most handlers never ask. */
    public interface IdSource {
        String id();
    }

    @Override
    public @Nullable String id() {
        return id == null && source instanceof IdSource known ? known.id() : id;
    }

    /** Returns a copy that carries these {@link HistoryHeaders} in place of its own. */
    public Envelope marked(Map<String, String> marks) {
        Map<String, String> next = new LinkedHashMap<>(headers);
        next.keySet().removeAll(HistoryHeaders.ALL);
        next.putAll(marks);
        return new Envelope(id, key, destination, next, body, source);
    }
}
