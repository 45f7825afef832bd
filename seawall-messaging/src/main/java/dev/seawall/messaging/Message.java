package dev.seawall.messaging;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.seawall.messaging.internal.ArrivalHeaders;
import dev.seawall.messaging.internal.ByteText;
import dev.seawall.messaging.internal.Envelope;
import dev.seawall.messaging.internal.HistoryHeaders;
import dev.seawall.messaging.internal.PropertyHeaders;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A message, to send or as received. It is immutable. */
public final class Message {
    final Envelope envelope;

    /** See {@link ArrivalHeaders#COPY_OF}. */
    final @Nullable String copyOf;

    private final boolean replay;

    Message(Envelope envelope) {
        this(envelope, null, false);
    }

    private Message(Envelope envelope, @Nullable String copyOf, boolean replay) {
        this.envelope = envelope;
        this.copyOf = copyOf;
        this.replay = replay;
    }

    /** Drops the marks, so that a handler which passes its headers on does not pass its failures on with them. */
    static Message received(Envelope envelope) {
        Map<String, String> all = envelope.headers();
        if (all.isEmpty()
                || (Collections.disjoint(HistoryHeaders.ALL, all.keySet())
                        && Collections.disjoint(ArrivalHeaders.ALL, all.keySet()))) {
            return new Message(envelope);
        }
        Map<String, String> own = new LinkedHashMap<>(all);
        own.keySet().removeAll(HistoryHeaders.ALL);
        own.keySet().removeAll(ArrivalHeaders.ALL);
        return new Message(
                new Envelope(
                        envelope.id(), envelope.key(), envelope.destination(), own, envelope.body(), envelope.source()),
                all.get(ArrivalHeaders.COPY_OF),
                all.containsKey(ArrivalHeaders.REPLAYED));
    }

    /** Starts a message for the queue of this name. */
    public static Builder to(String destination) {
        return new Builder(notEmpty(destination, "destination"));
    }

    /** Returns the id, which is the same in every delivery of the message. Not every sender sets one. */
    public Optional<String> id() {
        return Optional.ofNullable(envelope.id());
    }

    /**
     * Returns the key, read as UTF-8. An outbox sends the messages of one key in the order of their commits. A byte that
     * is not UTF-8 reads as a character from U+DC80 to U+DCFF, so different keys differ, and a builder restores them.
     */
    public Optional<String> key() {
        return Optional.ofNullable(envelope.key());
    }

    /** Returns a copy of the key's bytes. */
    public Optional<byte[]> keyBytes() {
        return key().map(ByteText::toBytes);
    }

    /** Returns where the message is going, or the queue that it came from. */
    public String destination() {
        return envelope.destination();
    }

    /** Returns the media type of the body, such as {@code application/json}. */
    public Optional<String> contentType() {
        return Optional.ofNullable(envelope.headers().get(PropertyHeaders.CONTENT_TYPE));
    }

    /** Returns the id that ties a reply to its request. */
    public Optional<String> correlationId() {
        return Optional.ofNullable(envelope.headers().get(PropertyHeaders.CORRELATION_ID));
    }

    /** Returns the destination to which the sender wants a reply. */
    public Optional<String> replyTo() {
        return Optional.ofNullable(envelope.headers().get(PropertyHeaders.REPLY_TO));
    }

    /** Returns the headers, which cannot be changed. Bytes read as in {@link #key()}, and other types appear as text. */
    public Map<String, String> headers() {
        Map<String, String> headers = envelope.headers();
        if (PropertyHeaders.ALL.stream().anyMatch(headers::containsKey)) {
            headers = new LinkedHashMap<>(headers);
            headers.keySet().removeAll(PropertyHeaders.ALL);
        }
        return Collections.unmodifiableMap(headers);
    }

    /** Returns a copy of a header's bytes. */
    public Optional<byte[]> headerBytes(String name) {
        return Optional.ofNullable(headers().get(name)).map(ByteText::toBytes);
    }

    /** Returns whether it is a dead letter that was replayed on Kafka, and so may come after later records of its key. */
    public boolean isReplay() {
        return replay;
    }

    /** Returns a copy of the body. */
    public byte[] body() {
        return envelope.body().clone();
    }

    /** Returns the body, read as UTF-8. */
    public String text() {
        return new String(envelope.body(), UTF_8);
    }

    /** Returns a builder that holds all of this message. */
    public Builder toBuilder() {
        Builder builder = new Builder(envelope.destination());
        builder.id = envelope.id();
        builder.key = envelope.key();
        builder.headers.putAll(envelope.headers());
        builder.body = envelope.body();
        return builder;
    }

    /** Describes the message for people, without its headers or body. */
    @Override
    public String toString() {
        return "Message[" + id().orElse("no id") + ", " + destination() + ", " + envelope.body().length + " bytes]";
    }

    private static String notEmpty(String value, String what) {
        if (requireNonNull(value, what).isEmpty()) {
            throw new IllegalArgumentException("The " + what + " of a message is empty");
        }
        return value;
    }

    /** Builds a {@link Message}. Everything but the destination is optional. */
    public static final class Builder {
        private final String destination;
        private final Map<String, String> headers = new LinkedHashMap<>();
        private @Nullable String id;
        private @Nullable String key;
        private byte[] body = {};

        private Builder(String destination) {
            this.destination = destination;
        }

        /** Sets the id, by which an inbox knows a repeat. */
        public Builder id(String id) {
            this.id = notEmpty(id, "id");
            return this;
        }

        /** Sets the key, such as the id of the order that the message is about. */
        public Builder key(String key) {
            this.key = notEmpty(key, "key");
            return this;
        }

        /** Sets the key to a copy of these bytes. */
        public Builder key(byte[] key) {
            this.key = ByteText.of(requireNonNull(key, "key"));
            return this;
        }

        /** Sets the media type of the body, such as {@code application/json}, in the broker's own field for it. */
        public Builder contentType(String contentType) {
            return header(PropertyHeaders.CONTENT_TYPE, notEmpty(contentType, "content type"));
        }

        /** Sets the id that ties a reply to its request, in the broker's own field for it. */
        public Builder correlationId(String correlationId) {
            return header(PropertyHeaders.CORRELATION_ID, notEmpty(correlationId, "correlation id"));
        }

        /** Sets the destination for a reply, in the broker's own field for it. */
        public Builder replyTo(String destination) {
            return header(PropertyHeaders.REPLY_TO, notEmpty(destination, "reply-to"));
        }

        /** Sets a header. Names that begin with {@code seawall-} are reserved. */
        public Builder header(String name, String value) {
            headers.put(notEmpty(name, "header name"), requireNonNull(value, "value"));
            return this;
        }

        /** Sets a header to a copy of these bytes. */
        public Builder header(String name, byte[] value) {
            return header(name, ByteText.of(requireNonNull(value, "value")));
        }

        /** Sets the body to a copy of these bytes. */
        public Builder body(byte[] bytes) {
            body = bytes.clone();
            return this;
        }

        /** Sets the body to this text in UTF-8. */
        public Builder body(String text) {
            body = text.getBytes(UTF_8);
            return this;
        }

        /** Returns the message. */
        public Message build() {
            return new Message(new Envelope(id, key, destination, new LinkedHashMap<>(headers), body));
        }
    }
}
