package dev.seawall.kafka;

import dev.seawall.internal.Logs;
import dev.seawall.messaging.internal.Delivery;
import dev.seawall.messaging.internal.Envelope;
import dev.seawall.messaging.internal.PublishResult;
import dev.seawall.messaging.internal.Subscription;
import dev.seawall.messaging.internal.SubscriptionRequest;
import dev.seawall.messaging.internal.Transport;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** Kafka behind the interface that consumers and relays use. */
final class KafkaTransport implements Transport {
    private final ClientSettings settings;
    private final Topics topics;
    private final Topics destinations;
    private final RecordSender messages;
    private final RecordSender copies;
    private final Set<KafkaSubscription> subscriptions = ConcurrentHashMap.newKeySet();

    KafkaTransport(ClientSettings settings) {
        this.settings = settings;
        this.topics = new Topics(settings, settings.admin());
        this.destinations = settings.adminOfProducer().equals(settings.admin())
                ? topics
                : new Topics(settings, settings.adminOfProducer());
        this.messages = new RecordSender(settings, settings.producer(), destinations, settings.mayCreateTopics);
        this.copies = new RecordSender(settings, settings.producerOfCopies(), destinations, false);
    }

    @Override
    public List<PublishResult> publish(List<Envelope> batch) throws InterruptedException {
        return messages.send(batch.stream().map(RecordMapping::toRecord).toList());
    }

    @Override
    public void checkConsumer(String name, String topic) {
        Topics.checkName(topic);
        if (settings.group != null && !settings.group.equals(name)) {
            throw new IllegalArgumentException(
                    "A consumer's name is its group, but consumer '" + name
                            + "' has a broker whose group.id is " + Logs.quote(settings.group)
                            + ". To go on from that group's offsets, give the consumer that name. Otherwise leave group.id out");
        }
    }

    @Override
    public Subscription subscribe(SubscriptionRequest request, Consumer<Delivery> receiver)
            throws IOException, InterruptedException {
        KafkaSubscription subscription = new KafkaSubscription(
                request, receiver, settings, topics, deadLettersOf(request.queue()), subscriptions::remove);
        subscriptions.add(subscription);
        return subscription;
    }

    @Override
    public List<Envelope> deadLetters(String topic, int limit) throws IOException, InterruptedException {
        return deadLettersOf(topic).first(limit);
    }

    @Override
    public int replay(String topic, Predicate<Envelope> chosen) throws IOException, InterruptedException {
        return deadLettersOf(topic).replay(chosen);
    }

    @Override
    public void close() {
        topics.close();
        destinations.close();
        subscriptions.forEach(KafkaSubscription::close);
        messages.close();
        copies.close();
    }

    private DeadLetterTopic deadLettersOf(String topic) {
        return new DeadLetterTopic(topic, settings, topics, copies);
    }
}
