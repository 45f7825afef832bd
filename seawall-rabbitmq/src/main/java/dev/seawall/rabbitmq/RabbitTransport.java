package dev.seawall.rabbitmq;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.seawall.messaging.internal.Delivery;
import dev.seawall.messaging.internal.Envelope;
import dev.seawall.messaging.internal.PublishResult;
import dev.seawall.messaging.internal.Subscription;
import dev.seawall.messaging.internal.SubscriptionRequest;
import dev.seawall.messaging.internal.Transport;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** Gives each subscription and each pass over dead letters a connection, and shares one for publishing. */
final class RabbitTransport implements Transport {
    private static final int MOST_REMEMBERED = 10_000;

    private final ConnectionOpener connections;
    private final String exchange;
    private final Publisher publisher;
    private final long consumerTimeout;

    @GuardedBy("this")
    private final Map<String, Consumed> consumed = new LinkedHashMap<>(16, 0.75f, true);

    /** What has been learned of a queue, which outlasts its subscriptions. */
    private record Consumed(QueueTopology topology, ConsumerTimeout timeout) {}

    RabbitTransport(ConnectionOpener connections, String exchange, long consumerTimeout) {
        this.consumerTimeout = consumerTimeout;
        this.connections = connections;
        this.exchange = exchange;
        this.publisher = new Publisher(connections);
    }

    @Override
    public List<PublishResult> publish(List<Envelope> batch) throws InterruptedException {
        return publisher.publish(batch.stream()
                .map(envelope -> AmqpMessage.of(exchange, envelope))
                .toList());
    }

    @Override
    public Subscription subscribe(SubscriptionRequest request, Consumer<Delivery> receiver) throws IOException {
        TimedConnection link = connections.open("consumer of " + request.queue());
        try {
            Consumed known = remember(request.queue());
            return new RabbitSubscription(link, publisher, known.topology(), known.timeout(), request, receiver);
        } catch (IOException | RuntimeException e) {
            link.close();
            throw e;
        }
    }

    private synchronized Consumed remember(String queue) {
        Consumed known = consumed.computeIfAbsent(
                queue, name -> new Consumed(new QueueTopology(name), new ConsumerTimeout(consumerTimeout)));
        if (consumed.size() > MOST_REMEMBERED) {
            consumed.remove(consumed.keySet().iterator().next());
        }
        return known;
    }

    @Override
    public List<Envelope> deadLetters(String queue, int limit) throws IOException {
        try (TimedConnection link = connections.open("dead letters of " + queue)) {
            return new DeadLetterQueue(link, new QueueTopology(queue)).list(limit);
        }
    }

    @Override
    public int replay(String queue, Predicate<Envelope> chosen) throws IOException, InterruptedException {
        try (TimedConnection link = connections.open("replay of " + queue)) {
            return new DeadLetterQueue(link, new QueueTopology(queue)).replay(chosen, publisher);
        }
    }

    @Override
    public void close() {
        connections.close();
    }
}
