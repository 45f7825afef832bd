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
 *
 * <p>A consumer meets these cases more rarely:
 *
 * <ul>
 *   <li><b>There is a large backlog:</b> the consumer holds about 32 MiB of records in all, and one poll more. Kafka's
 *       client has its fetches besides. Records larger than a share are held one to a partition, if handlers would
 *       otherwise be idle.
 *   <li><b>A stuck key has filled its partition, and its failure looks like an outage:</b> the consumer cannot tell
 *       that from a real outage if nothing else succeeds. It waits, and logs the record and the exception.
 *   <li><b>Kafka has confirmed no commit for 3 s:</b> the consumer starts no record, since the partition may be
 *       another's by now.
 *   <li><b>Kafka loses the end of a partition:</b> the consumer goes back to where the log was cut, and handles the
 *       records that have those offsets now.
 *   <li><b>The topic is deleted and made again:</b> the consumer reads the new one from its start.
 * </ul>
 *
 * <p>These client properties have other defaults than Kafka's:
 *
 * <ul>
 *   <li>{@code auto.offset.reset}: {@code earliest}. A new group misses nothing.
 *   <li>{@code isolation.level}: {@code read_committed}. Records of aborted transactions are not handled.
 *   <li>{@code allow.auto.create.topics}: {@code false}. A mistyped topic is reported, and not created. Seawall applies
 *       this to publishing too.
 *   <li>{@code max.poll.records}, {@code fetch.max.bytes}: 100, 8 MiB. The client's memory stays small on a large
 *       backlog.
 *   <li>{@code fetch.max.wait.ms}: 100. A partition that was paused for a slow handler waits this long at most behind
 *       the fetch for idle ones.
 *   <li>{@code linger.ms}: 0. The sender waits for each batch, so nothing more would come.
 * </ul>
 *
 * <p>Seawall adds a dot and the topic to a {@code group.instance.id}, so one name can consume several topics. A
 * consumer that is fenced by another with the same id goes on without one, and warns of that.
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
