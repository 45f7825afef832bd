package dev.seawall.rabbitmq;

import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.LongString;
import dev.seawall.internal.Nanos;
import dev.seawall.messaging.internal.ByteText;
import dev.seawall.messaging.internal.Envelope;
import dev.seawall.messaging.internal.HistoryHeaders;
import dev.seawall.messaging.internal.PropertyHeaders;
import java.util.Date;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A message in RabbitMQ's terms, with its address. */
@SuppressWarnings("ArrayRecordComponent") // nobody changes the body
record AmqpMessage(String exchange, String routingKey, BasicProperties properties, byte[] body) {
    private static final int PERSISTENT = 2;
    /** Holds the key that a message was published with, since a retry comes back under the queue's name. */
    private static final String FIRST_ROUTING_KEY = "seawall-routing-key";
    // On a copy, these would send it to more queues, or have the broker take it for a dead-letter cycle.
    private static final Set<String> BROKERS_OWN =
            Set.of("x-death", "x-delivery-count", "x-acquired-count", "CC", "BCC");

    static AmqpMessage of(String exchange, Envelope envelope) {
        Map<String, Object> headers = new LinkedHashMap<>();
        envelope.headers().forEach((name, value) -> headers.put(name, toField(value)));
        headers.keySet().removeIf(name -> isBrokersOwn(name) || PropertyHeaders.ALL.contains(name));
        if (envelope.key() != null) {
            headers.put(HistoryHeaders.KEY, toField(envelope.key()));
        }
        BasicProperties properties = new BasicProperties.Builder()
                .deliveryMode(PERSISTENT)
                .messageId(envelope.id())
                .contentType(envelope.headers().get(PropertyHeaders.CONTENT_TYPE))
                .correlationId(envelope.headers().get(PropertyHeaders.CORRELATION_ID))
                .replyTo(envelope.headers().get(PropertyHeaders.REPLY_TO))
                .headers(headers)
                .build();
        return new AmqpMessage(exchange, envelope.destination(), properties, envelope.body());
    }

    static AmqpMessage received(String queue, BasicProperties properties, byte[] body) {
        return new AmqpMessage("", queue, properties, body);
    }

    /** Returns a copy for that queue, which keeps the sender's properties and typed headers. */
    AmqpMessage copyTo(String queue, Map<String, String> marks) {
        Map<String, Object> headers = new LinkedHashMap<>(headers());
        headers.keySet().removeIf(name -> isBrokersOwn(name) || HistoryHeaders.ALL.contains(name));
        headers.putAll(marks);
        BasicProperties copy = properties
                .builder()
                .headers(headers)
                .deliveryMode(PERSISTENT)
                .expiration(null) // or a dead letter would expire; a retry has it as a mark
                .userId(null) // the broker refuses any but the publisher's own
                .build();
        return new AmqpMessage("", queue, copy, body);
    }

    /** Has its copies remember that it arrived under this routing key, unless that is the queue's name. */
    AmqpMessage remembering(String arrivedUnder) {
        if (arrivedUnder.equals(routingKey)) {
            return this;
        }
        Map<String, Object> headers = new LinkedHashMap<>(headers());
        headers.put(FIRST_ROUTING_KEY, arrivedUnder);
        return with(headers);
    }

    /** Returns a copy for that exchange under its first routing key, if it remembers one. */
    @Nullable
    AmqpMessage rerouted(String toExchange, Map<String, String> marks) {
        Object first = headers().get(FIRST_ROUTING_KEY);
        if (first == null) {
            return null;
        }
        AmqpMessage copy = copyTo(first.toString(), marks);
        Map<String, Object> headers = new LinkedHashMap<>(copy.headers());
        headers.remove(FIRST_ROUTING_KEY);
        return new AmqpMessage(toExchange, copy.routingKey, copy.with(headers).properties, body);
    }

    private AmqpMessage with(Map<String, Object> headers) {
        return new AmqpMessage(
                exchange, routingKey, properties.builder().headers(headers).build(), body);
    }

    Envelope toEnvelope() {
        Map<String, String> headers = new LinkedHashMap<>();
        headers().forEach((name, value) -> {
            if (value != null && !isBrokersOwn(name) && !name.equals(FIRST_ROUTING_KEY)) {
                headers.put(name, toText(value));
            }
        });
        PropertyHeaders.put(
                headers, properties.getContentType(), properties.getCorrelationId(), properties.getReplyTo());
        String id = properties.getMessageId();
        return new Envelope(
                id == null || id.isEmpty() ? null : id, headers.remove(HistoryHeaders.KEY), routingKey, headers, body);
    }

    /** A reply to RabbitMQ's direct reply-to has no queue, and would be returned although it arrives. */
    boolean needsQueue() {
        return !(exchange.isEmpty() && routingKey.startsWith("amq.rabbitmq.reply-to."));
    }

    /** Its own time to live in milliseconds, or NEVER. */
    long timeToLive() {
        return millis(properties.getExpiration());
    }

    /** Returns the broker's latest record of dead-lettering it out of the queue that it is addressed to. */
    @Nullable
    Map<?, ?> death() {
        if (headers().get("x-death") instanceof List<?> deaths) {
            for (Object each : deaths) {
                if (each instanceof Map<?, ?> death && routingKey.equals(String.valueOf(death.get("queue")))) {
                    return death;
                }
            }
        }
        return null;
    }

    /** Says why its queue let go of it, for people, unless that was a consumer's doing. */
    @Nullable
    String whyDropped() {
        Map<?, ?> death = death();
        if (death == null) {
            return null;
        }
        String reason = String.valueOf(death.get("reason"));
        return switch (reason) {
            case "delivery_limit", "rejected" -> null;
            case "expired" -> "expired in " + routingKey + " before it was handled";
            case "maxlen" -> "was pushed out of " + routingKey + " by its length limit";
            default -> "dead-lettered by RabbitMQ: " + reason;
        };
    }

    /** Dead-lettering takes a message's expiration away, so a suspect gets it back as a mark. */
    @SuppressWarnings("JavaUtilDate") // the client's type for a timestamp
    AmqpMessage asSuspect() {
        Map<?, ?> death = death();
        long timeToLive = death == null ? Nanos.NEVER : millis(death.get("original-expiration"));
        if (death == null || timeToLive == Nanos.NEVER || !(death.get("time") instanceof Date second)) {
            return this;
        }
        Map<String, Object> headers = new LinkedHashMap<>(headers());
        headers.putIfAbsent(HistoryHeaders.ATTEMPTS, "0");
        headers.put(HistoryHeaders.EXPIRES_AT, Long.toString(second.getTime() + 1000 + timeToLive));
        return with(headers);
    }

    private static Object toField(String text) {
        return ByteText.isUtf8(text) ? text : ByteText.toBytes(text);
    }

    private static String toText(Object field) {
        if (field instanceof LongString string) { // some clients put any bytes into one
            return ByteText.of(string.getBytes());
        }
        return field instanceof byte[] bytes ? ByteText.of(bytes) : field.toString();
    }

    private static long millis(@Nullable Object value) {
        String text = String.valueOf(value);
        return text.matches("[0-9]{1,15}") ? Long.parseLong(text) : Nanos.NEVER;
    }

    Map<String, Object> headers() {
        return properties.getHeaders() == null ? Map.of() : properties.getHeaders();
    }

    private static boolean isBrokersOwn(String header) {
        return BROKERS_OWN.contains(header)
                || header.startsWith("x-first-death-")
                || header.startsWith("x-last-death-");
    }
}
