package dev.seawall.servicebus;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.azure.core.amqp.models.AmqpMessageBodyType;
import com.azure.messaging.servicebus.ServiceBusMessage;
import com.azure.messaging.servicebus.ServiceBusReceivedMessage;
import dev.seawall.messaging.internal.ByteText;
import dev.seawall.messaging.internal.Envelope;
import dev.seawall.messaging.internal.HistoryHeaders;
import dev.seawall.messaging.internal.PropertyHeaders;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import org.apache.qpid.proton.amqp.Binary;
import org.jspecify.annotations.Nullable;

/** Translates between envelopes and the SDK's messages. */
final class Messages {
    /** Holds a copy's real id, which is empty if the original had none. */
    private static final String ORIGINAL_ID = "seawall-id";

    private Messages() {}

    static ServiceBusMessage outgoing(Envelope envelope) {
        ServiceBusMessage message = new ServiceBusMessage(envelope.body());
        envelope.headers()
                .forEach((name, value) -> message.getApplicationProperties().put(name, toProperty(value)));
        message.getApplicationProperties().keySet().removeAll(PropertyHeaders.ALL);
        String contentType = envelope.headers().get(PropertyHeaders.CONTENT_TYPE);
        if (contentType != null && !US_ASCII.newEncoder().canEncode(contentType)) { // or it would arrive changed
            throw new IllegalArgumentException("its content type is not ASCII, as AMQP 1.0 requires");
        }
        message.setContentType(contentType)
                .setCorrelationId(envelope.headers().get(PropertyHeaders.CORRELATION_ID))
                .setReplyTo(envelope.headers().get(PropertyHeaders.REPLY_TO));
        if (envelope.id() != null) {
            message.setMessageId(envelope.id());
        }
        if (envelope.key() != null) {
            message.getApplicationProperties().put(HistoryHeaders.KEY, toProperty(envelope.key()));
        }
        return message;
    }

    /** Duplicate detection would accept a copy with the same MessageId and then drop it, so each gets a new one. */
    static ServiceBusMessage copy(ServiceBusReceivedMessage original, Map<String, String> marks) {
        ServiceBusMessage copy = new ServiceBusMessage(original);
        Map<String, Object> properties = copy.getApplicationProperties();
        properties.keySet().removeAll(HistoryHeaders.ALL);
        properties.putAll(marks);
        properties.putIfAbsent(ORIGINAL_ID, Objects.requireNonNullElse(original.getMessageId(), ""));
        return copy.setMessageId(UUID.randomUUID().toString());
    }

    private static Object toProperty(String text) {
        return ByteText.isUtf8(text) ? text : new Binary(ByteText.toBytes(text));
    }

    private static String toText(@Nullable Object property) {
        if (property instanceof Binary bytes) {
            return ByteText.of(Arrays.copyOfRange(
                    bytes.getArray(), bytes.getArrayOffset(), bytes.getArrayOffset() + bytes.getLength()));
        }
        return String.valueOf(property);
    }

    /** The SDK cannot give an AMQP value or sequence as bytes. */
    static boolean hasBytes(ServiceBusReceivedMessage message) {
        return message.getRawAmqpMessage().getBody().getBodyType() == AmqpMessageBodyType.DATA;
    }

    static Envelope envelope(String queue, ServiceBusReceivedMessage message) {
        Map<String, String> headers = new LinkedHashMap<>();
        message.getApplicationProperties().forEach((name, value) -> headers.put(name, toText(value)));
        PropertyHeaders.put(headers, message.getContentType(), message.getCorrelationId(), message.getReplyTo());
        String id = headers.containsKey(ORIGINAL_ID) ? headers.remove(ORIGINAL_ID) : message.getMessageId();
        String reason = headers.remove("DeadLetterReason");
        String description = headers.remove("DeadLetterErrorDescription");
        if (reason != null) {
            headers.put(HistoryHeaders.REASON, description == null ? reason : description);
        }
        byte[] body = hasBytes(message) ? message.getBody().toBytes() : new byte[0];
        return new Envelope(
                id == null || id.isEmpty() ? null : id, headers.remove(HistoryHeaders.KEY), queue, headers, body);
    }
}
