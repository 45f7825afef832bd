package dev.seawall.kafka;

import dev.seawall.internal.Require;
import dev.seawall.messaging.Broker;
import dev.seawall.messaging.Message;
import java.time.Duration;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/**
 * Kafka, for consumers and outboxes. A consumer's name is its group, and its queue is a topic. The records of one key
 * are handled in order, retries included, while different keys run in parallel. Beside a consumed topic {@code t} it
 * creates {@code t.seawall-dead} and {@code t.seawall-replay}.
 *
 * <p>A record with no value arrives with an empty body and the header {@code seawall-tombstone}. A message with both is
 * sent as such a record.
 */
public final class KafkaBroker extends Broker {
    private KafkaBroker(ClientSettings settings) {
        super(new KafkaTransport(settings));
    }

    /**
     * Returns a broker with the default settings. It does not connect yet.
     *
     * @param properties Kafka's own client properties, with {@code bootstrap.servers} at least
     * @throws IllegalArgumentException if Kafka would not accept one, or it could lose messages
     */
    public static KafkaBroker of(Map<?, ?> properties) {
        return builder(properties).build();
    }

    /** Starts the settings, with the properties that all of Kafka's clients get. */
    public static Builder builder(Map<?, ?> properties) {
        return new Builder(ClientSettings.copy(properties));
    }

    /**
     * Returns the record that a handler's message came from, for its partition, offset or time. Do not change it.
     *
     * @throws IllegalArgumentException if no consumer on Kafka has delivered the message
     */
    public static ConsumerRecord<byte[], byte[]> recordOf(Message message) {
        if (sourceOf(message) instanceof RecordMapping.Source source) {
            return source.record();
        }
        throw new IllegalArgumentException(message + " was not delivered by a consumer on Kafka");
    }

    /** The settings of a {@link KafkaBroker}. */
    public static final class Builder {
        private final Map<String, Object> common;
        private Map<String, Object> forConsumers = Map.of();
        private Map<String, Object> forProducers = Map.of();
        private Duration timeout = Duration.ofSeconds(10);

        private Builder(Map<String, Object> common) {
            this.common = common;
        }

        /** Sets properties for Kafka's consumers alone, such as {@code interceptor.classes}. */
        public Builder consumerProperties(Map<?, ?> properties) {
            forConsumers = ClientSettings.copy(properties);
            return this;
        }

        /** Sets properties for Kafka's producers alone. */
        public Builder producerProperties(Map<?, ?> properties) {
            forProducers = ClientSettings.copy(properties);
            return this;
        }

        /** Limits each call to the broker, the wait for a batch's confirms included; by default 10 s. */
        public Builder timeout(Duration timeout) {
            if (Require.positive(timeout, "The broker's timeout") < 100_000_000L || timeout.toHours() > 0) {
                throw new IllegalArgumentException(
                        "The broker's timeout is " + timeout + "; set it from 100 ms to under an hour");
            }
            this.timeout = timeout;
            return this;
        }

        /**
         * Returns the broker. It does not connect yet.
         *
         * @throws IllegalArgumentException if Kafka would not accept a property, or it could lose messages
         */
        public KafkaBroker build() {
            return new KafkaBroker(new ClientSettings(common, forConsumers, forProducers, timeout));
        }
    }
}
