package dev.seawall.rabbitmq;

import static java.util.Objects.requireNonNull;

import com.rabbitmq.client.Address;
import com.rabbitmq.client.ConnectionFactory;
import dev.seawall.internal.Require;
import dev.seawall.messaging.Broker;
import java.time.Duration;
import java.util.List;

/**
 * RabbitMQ 3.10 or later. A consumer of {@code q} declares it as a quorum queue, with {@code q.retry.<ms>},
 * {@code q.suspect} and {@code q.dead} beside it. If {@code q} exists with other arguments it is used as it is, and the
 * consumer warns of what is then missing. Streams and exclusive queues cannot be consumed.
 *
 * <p>To stay within {@code consumer_timeout}, a consumer sends back messages that have waited long for a thread, with
 * no attempt spent. It warns at the start if {@code attemptTimeout} does not fit. If the server's value is lower than
 * the one given, the consumer learns it the first time that it is cut off. A stuck message cannot be sent back, so
 * after that time it is delivered again.
 *
 * <h2>A queue that already exists</h2>
 *
 * <p>What the consumer does depends on what the queue has.
 *
 * <ul>
 *   <li><b>Auto-delete:</b> it never leaves it without a consumer while it is connected.
 *   <li>**Auto-delete, {@code x-expires}, or no durability:** it waits for the queue's owner to declare it again, once
 *       it has seen it and it is gone.
 *   <li><b>A TTL, a length limit or an overflow rule:</b> it gets what a plain consumer would.
 *   <li><b>Priorities:</b> it gets messages in their order, apart from those that it has read ahead; a retry keeps its
 *       priority.
 *   <li><b>A dead-letter exchange:</b> it sends what it gives up on there, as well as to {@code orders.dead}; retries
 *       do not go there, nor does anything if {@code orders.dead} is your own queue.
 *   <li><b>A single active consumer:</b> it stays the active one until it has finished, and reads ahead 16 at most.
 *   <li><b>A delivery limit:</b> it counts attempts itself, so retries use up none of it.
 *   <li>**The type {@code stream}, or is exclusive:** it refuses it: it logs why, puts that in
 *       {@code stats().warnings()}, and consumes nothing.
 * </ul>
 *
 * <p>The consumer learns the arguments by declaring the queue and reading RabbitMQ's refusals, which the server logs as
 * errors. It cannot learn a setting made by policy, nor any if its user may not configure the queue or a very long name
 * cuts the refusal short. Then a retry starts the queue's TTL afresh, stopping costs each message that was read ahead
 * one delivery, and a message that was retried reaches the dead-letter exchange with the queue's name as its routing
 * key.
 */
public final class RabbitBroker extends Broker {
    private RabbitBroker(Builder builder) {
        super(new RabbitTransport(
                new ConnectionOpener(builder.factory, builder.addresses, builder.timeout),
                builder.exchange,
                builder.consumerTimeout));
    }

    /** Returns a broker with the default settings. It does not connect yet. */
    public static RabbitBroker of(ConnectionFactory factory) {
        return builder(factory).build();
    }

    /**
     * Starts the settings. The broker works on a copy of the factory, in which it sets the timeouts, uses blocking
     * sockets, and recovers connections itself.
     */
    public static Builder builder(ConnectionFactory factory) {
        return new Builder(requireNonNull(factory, "factory"));
    }

    /** The settings of a {@link RabbitBroker}. */
    public static final class Builder {
        private final ConnectionFactory factory;
        private Duration timeout = Duration.ofSeconds(10);
        private String exchange = "";
        private List<Address> addresses = List.of();
        private long consumerTimeout = Duration.ofMinutes(30).toNanos();

        private Builder(ConnectionFactory factory) {
            this.factory = factory;
        }

        /**
         * Sets the nodes of a cluster, in place of the factory's host and port. A connection tries each in turn, for up
         * to the timeout, starting with the last one that worked.
         */
        public Builder addresses(List<Address> nodes) {
            if (nodes.isEmpty()) {
                throw new IllegalArgumentException("The broker's list of addresses is empty");
            }
            addresses = List.copyOf(nodes);
            return this;
        }

        /**
         * Tells the server's {@code consumer_timeout}, which a client cannot ask for; by default 30 min, as RabbitMQ's
         * is. Consumers send back messages that have waited too long for a thread, and warn if a handling may not fit.
         */
        public Builder consumerTimeout(Duration timeout) {
            consumerTimeout = Require.positive(timeout, "The broker's consumer timeout");
            return this;
        }

        /** Limits each call to the broker, the wait for a batch's confirms included; by default 10 s. */
        public Builder timeout(Duration timeout) {
            Require.positive(timeout, "The broker's timeout");
            this.timeout = timeout;
            return this;
        }

        /**
         * Publishes to this exchange, which must exist, with each message's destination as its routing key. By default
         * a destination is the name of a queue.
         */
        public Builder exchange(String name) {
            exchange = requireNonNull(name, "name");
            return this;
        }

        /** Returns the broker. It does not connect yet. */
        public RabbitBroker build() {
            return new RabbitBroker(this);
        }
    }
}
