package dev.seawall.spring.auto.messaging;

import static java.util.Objects.requireNonNull;

import dev.seawall.internal.Causes;
import dev.seawall.kafka.KafkaBroker;
import dev.seawall.messaging.Message;
import dev.seawall.messaging.MessageHandler;
import dev.seawall.messaging.MessageRejectedException;
import dev.seawall.spring.auto.common.Fields;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;
import org.springframework.core.log.LogAccessor;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.listener.AcknowledgingConsumerAwareMessageListener;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.support.KafkaUtils;
import org.springframework.kafka.support.serializer.DeserializationException;
import org.springframework.kafka.support.serializer.SerializationUtils;

/** Gives a message to a {@code @KafkaListener} as its container would, through the application's deserializers and Spring's converters. */
final class KafkaListenerHandler implements MessageHandler, AutoCloseable {
    private static final LogAccessor LOG = new LogAccessor(KafkaListenerHandler.class);

    private final AcknowledgingConsumerAwareMessageListener<Object, Object> listener;
    private final Deserializer<?> keys;
    private final Deserializer<?> values;
    private final String group;

    /** Kafka calls a deserializer on one thread, so it need not be safe for several. */
    private final ReentrantLock deserializing = new ReentrantLock();

    @SuppressWarnings("unchecked")
    KafkaListenerHandler(
            ContainerProperties settings, ConsumerFactory<?, ?> factory, Map<String, Object> properties, String group) {
        this.listener = (AcknowledgingConsumerAwareMessageListener<Object, Object>)
                requireNonNull(settings.getMessageListener());
        this.group = group;
        boolean configuresItsOwn =
                !Boolean.FALSE.equals(Fields.valueOf(factory, "configureDeserializers", Boolean.class));
        this.keys = deserializer(factory.getKeyDeserializer(), configuresItsOwn, properties, true);
        this.values = deserializer(factory.getValueDeserializer(), configuresItsOwn, properties, false);
    }

    private static Deserializer<?> deserializer(
            @Nullable Deserializer<?> own, boolean configuresItsOwn, Map<String, Object> properties, boolean isKey) {
        String name =
                isKey ? ConsumerConfig.KEY_DESERIALIZER_CLASS_CONFIG : ConsumerConfig.VALUE_DESERIALIZER_CLASS_CONFIG;
        if (own == null && properties.get(name) == null) {
            throw new IllegalArgumentException("it has no " + name);
        }
        Deserializer<?> deserializer = own != null
                ? own
                : (Deserializer<?>) Utils.newInstance(
                        (Class<?>) ConfigDef.parseType(name, properties.get(name), ConfigDef.Type.CLASS));
        if (own == null || configuresItsOwn) {
            deserializer.configure(new HashMap<>(properties), isKey);
        }
        return deserializer;
    }

    @Override
    @SuppressWarnings("NullAway") // the listener takes neither an acknowledgment nor the consumer
    public void handle(Message message) throws InterruptedException {
        ConsumerRecord<Object, Object> record = typed(message.destination(), KafkaBroker.recordOf(message));
        ListenerHost.ON_SEAWALLS_CONSUMER.set(true);
        KafkaUtils.setConsumerGroupId(group);
        try {
            listener.onMessage(record, null, null);
        } finally {
            KafkaUtils.clearConsumerGroupId();
            ListenerHost.ON_SEAWALLS_CONSUMER.remove();
        }
    }

    private ConsumerRecord<Object, Object> typed(String topic, ConsumerRecord<byte[], byte[]> raw)
            throws InterruptedException {
        Headers headers =
                new RecordHeaders(raw.headers().toArray()); // a deserializer may remove some, and a retry needs them
        ConsumerRecord<Object, Object> record;
        deserializing.lockInterruptibly();
        try {
            record = new ConsumerRecord<>(
                    topic,
                    raw.partition(),
                    raw.offset(),
                    raw.timestamp(),
                    raw.timestampType(),
                    raw.serializedKeySize(),
                    raw.serializedValueSize(),
                    raw.key() == null ? null : keys.deserialize(topic, headers, raw.key()),
                    raw.value() == null ? null : values.deserialize(topic, headers, raw.value()),
                    headers,
                    raw.leaderEpoch());
        } finally {
            deserializing.unlock();
        }
        rethrowNoted(record, record.key(), SerializationUtils.KEY_DESERIALIZER_EXCEPTION_HEADER);
        rethrowNoted(record, record.value(), SerializationUtils.VALUE_DESERIALIZER_EXCEPTION_HEADER);
        return record;
    }

    /** An {@code ErrorHandlingDeserializer} returns null and notes its failure, which the listener must not take for a tombstone. */
    private static void rethrowNoted(ConsumerRecord<Object, Object> record, @Nullable Object read, String header) {
        DeserializationException noted =
                read == null ? SerializationUtils.getExceptionFromHeader(record, header, LOG) : null;
        if (noted != null) {
            // A schema registry that is down is no fault of the record's.
            throw Causes.of(noted).anyMatch(Causes::isNetworkFailure)
                    ? noted
                    : new MessageRejectedException("The record cannot be read", noted);
        }
    }

    @Override
    public void close() {
        keys.close();
        values.close();
    }
}
