package dev.seawall.rabbitmq;

import com.rabbitmq.client.Channel;
import dev.seawall.Registration;
import dev.seawall.TimeSource;
import dev.seawall.internal.Nanos;
import dev.seawall.messaging.internal.Delivery;
import dev.seawall.messaging.internal.Envelope;
import dev.seawall.messaging.internal.PublishResult;
import dev.seawall.messaging.internal.Subscription;
import dev.seawall.messaging.internal.SubscriptionRequest;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Consumes a queue and fetches its suspects, on one connection, and settles what they deliver. */
final class RabbitSubscription implements Subscription {
    private static final TimeSource TIME = TimeSource.system();
    private static final int FIXED_READ_AHEAD = 16;
    private static final long DECLARE_EVERY = 10_000_000_000L;

    private final TimedConnection link;
    private final Publisher publisher;
    private final QueueTopology topology;
    private final ConsumerTimeout consumerTimeout;
    private final Duration longestDelay;
    private final QueueTopology.Found found;
    private final Channel counting;
    private final AckBatcher mainAcks;
    private final QueueConsumer consumer;
    private final SuspectQueue suspects;
    private final long messageTtl;
    private final @Nullable String exchangeByOwnKey;
    private final boolean hasDeliveryLimit;
    private final long attemptTimeout;
    private final int fixedPrefetch;
    private volatile boolean targetIsMissing;
    private volatile boolean closed;
    private long declaredAt;

    RabbitSubscription(
            TimedConnection link,
            Publisher publisher,
            QueueTopology topology,
            ConsumerTimeout consumerTimeout,
            SubscriptionRequest request,
            Consumer<Delivery> receiver)
            throws IOException {
        this.link = link;
        this.publisher = publisher;
        this.topology = topology;
        this.consumerTimeout = consumerTimeout;
        longestDelay = request.longestDelay();
        fixedPrefetch = request.maxConcurrency() + Math.min(request.maxReadAhead(), FIXED_READ_AHEAD);
        attemptTimeout = Nanos.of(request.attemptTimeout());
        found = topology.declare(link, longestDelay);
        ExistingQueue existing = found.existing();
        messageTtl = existing == null ? Nanos.NEVER : existing.messageTtl();
        exchangeByOwnKey = existing == null ? null : existing.exchangeByOwnKey();
        // A copy joins the end of the queue, and order is what a single active consumer is for.
        hasDeliveryLimit =
                existing != null && existing.deliveryLimit() != Nanos.NEVER && !existing.hasSingleActiveConsumer();
        counting = link.channel();
        AckBatcher acks = new AckBatcher(link.channel());
        mainAcks = acks;
        consumerTimeout.learnFrom(acks.channel);
        suspects = new SuspectQueue(link, topology, consumerTimeout, () -> targetIsMissing = true);
        consumer = new QueueConsumer(
                link,
                acks,
                topology.queue(),
                existing,
                (how, message) -> receiver.accept(
                        new Held(acks, how.getDeliveryTag(), how.getRoutingKey(), message, false, hasDeliveryLimit)));
    }

    @Override
    public void window(int needed, int readAhead) throws IOException {
        consumer.window(needed, readAhead, fixedPrefetch);
    }

    @Override
    public long backlog() throws IOException {
        consumer.requireAlive();
        long now = TIME.nanoTime();
        if (targetIsMissing && (declaredAt == 0 || now - declaredAt > DECLARE_EVERY)) {
            targetIsMissing = false;
            declaredAt = now;
            topology.declareTargets(link, longestDelay);
        }
        return link.call(() -> counting.messageCount(topology.queue()));
    }

    @Override
    public @Nullable Delivery takeSuspect() throws IOException {
        SuspectQueue.Suspect taken = found.hasSuspects() ? suspects.take() : null;
        return taken == null
                ? null
                : new Held(
                        taken.acks(),
                        taken.tag(),
                        topology.queue(),
                        taken.message().asSuspect(),
                        taken.wasDeliveredBefore(),
                        true);
    }

    @Override
    public List<String> warnings() {
        return Stream.concat(found.warnings().stream(), consumerTimeout.warnings(attemptTimeout).stream())
                .toList();
    }

    @Override
    public void close() {
        closed = true;
        try (link;
                Registration timer = TIME.runAt(TIME.nanoTime() + 1_000_000_000L, link::timeOut)) {
            mainAcks.flush();
            suspects.flush();
        }
    }

    private final class Held implements Delivery {
        private final AckBatcher acks;
        private final long tag;
        private final String arrivedUnder;
        private final AmqpMessage message;
        private final Envelope envelope;
        private final boolean needsIsolation;
        private final boolean hasLimitedDeliveries;
        private final long receivedAt = TIME.nanoTime();

        Held(
                AckBatcher acks,
                long tag,
                String arrivedUnder,
                AmqpMessage message,
                boolean needsIsolation,
                boolean hasLimitedDeliveries) {
            this.acks = acks;
            this.tag = tag;
            this.arrivedUnder = arrivedUnder;
            this.message = message;
            this.envelope = message.toEnvelope();
            this.needsIsolation = needsIsolation;
            this.hasLimitedDeliveries = hasLimitedDeliveries;
            acks.delivered(tag);
        }

        @Override
        public Envelope envelope() {
            return envelope;
        }

        @Override
        public boolean isHeld() {
            return !closed && acks.channel.isOpen();
        }

        @Override
        public boolean needsIsolation() {
            return needsIsolation;
        }

        /** RabbitMQ does not say how long a message has been queued, so this counts from its delivery. */
        @Override
        public long expiresAt() {
            long receivedAtMillis = System.currentTimeMillis() - (TIME.nanoTime() - receivedAt) / 1_000_000;
            return Nanos.plus(receivedAtMillis, Math.min(messageTtl, message.timeToLive()));
        }

        @Override
        public boolean isOverdue() {
            return TIME.nanoTime() - receivedAt > consumerTimeout.longestWait(attemptTimeout);
        }

        @Override
        public boolean hasLimitedDeliveries() {
            return hasLimitedDeliveries;
        }

        @Override
        public void acknowledge() {
            acks.acknowledge(tag);
        }

        @Override
        public void retry(Map<String, String> marks, Duration delay) throws IOException, InterruptedException {
            move(topology.retry(delay), marks, false);
        }

        @Override
        public void deadLetter(Map<String, String> marks) throws IOException, InterruptedException {
            // Only once, or an exchange that leads back to the queue would make dead letters without end.
            move(topology.dead(), marks, found.tellsItsExchange() && message.death() == null);
        }

        /** The copy is confirmed before the original goes, so a crash in between doubles and never loses. */
        private void move(String queue, Map<String, String> marks, boolean rejects)
                throws IOException, InterruptedException {
            if (!isHeld()) {
                return;
            }
            AmqpMessage original = exchangeByOwnKey == null ? message : message.remembering(arrivedUnder);
            PublishResult receipt = publisher.publish(original.copyTo(queue, marks));
            if (receipt.isSent() && (!rejects || reroute(marks))) {
                acknowledge();
            } else if (receipt.isSent()) {
                acks.reject(link, tag);
            } else if (receipt.status() == PublishResult.Status.REFUSED && found.isOurs()) {
                // Our marks made it too large. The broker can still move it: to the suspects, and on to the dead.
                acks.reject(link, tag);
            } else {
                if (receipt.status() == PublishResult.Status.UNROUTABLE) {
                    targetIsMissing = true;
                }
                throw new IOException("The copy for " + queue + " was not confirmed: " + receipt.reason());
            }
        }

        /** Rejecting a retry would route it by the queue's name, which the exchange may not know. */
        private boolean reroute(Map<String, String> marks) throws InterruptedException {
            AmqpMessage copy = exchangeByOwnKey != null && arrivedUnder.equals(topology.queue())
                    ? message.rerouted(exchangeByOwnKey, marks)
                    : null;
            return copy != null && publisher.publish(copy).isSent();
        }
    }
}
