package dev.seawall.servicebus;

import dev.seawall.messaging.internal.Delivery;
import dev.seawall.messaging.internal.Envelope;
import dev.seawall.messaging.internal.PublishResult;
import dev.seawall.messaging.internal.Subscription;
import dev.seawall.messaging.internal.SubscriptionRequest;
import dev.seawall.messaging.internal.Transport;
import java.io.IOException;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** Sends, subscribes, and reads a queue's own dead-letter queue. */
final class ServiceBusTransport implements Transport {
    private final Clients clients;

    ServiceBusTransport(Clients clients) {
        this.clients = clients;
    }

    @Override
    public List<PublishResult> publish(List<Envelope> batch) throws InterruptedException {
        return clients.senders.send(batch.stream()
                .map(envelope -> new Senders.Outgoing(envelope.destination(), () -> Messages.outgoing(envelope)))
                .toList());
    }

    @Override
    public Subscription subscribe(SubscriptionRequest request, Consumer<Delivery> receiver) throws IOException {
        return new QueueReceiver(clients, request.queue(), receiver);
    }

    @Override
    public List<Envelope> deadLetters(String queue, int limit) throws IOException {
        try (var dead = new DeadLetterQueue(clients, queue)) {
            return dead.list(limit);
        }
    }

    @Override
    public int replay(String queue, Predicate<Envelope> chosen) throws IOException, InterruptedException {
        try (var dead = new DeadLetterQueue(clients, queue)) {
            return dead.replay(chosen);
        }
    }

    @Override
    public void close() {
        clients.close();
    }
}
