package dev.seawall.messaging;

import dev.seawall.messaging.internal.Delivery;
import dev.seawall.messaging.internal.Envelope;
import dev.seawall.messaging.internal.PublishResult;
import dev.seawall.messaging.internal.Subscription;
import dev.seawall.messaging.internal.SubscriptionRequest;
import dev.seawall.messaging.internal.Transport;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** A broker that records what it stores, and answers each message as the test says. */
final class ScriptedBroker implements Transport {
    interface Script {
        PublishResult answer(Envelope message) throws InterruptedException;
    }

    volatile Script script = message -> PublishResult.SENT;
    final Queue<Envelope> stored = new ConcurrentLinkedQueue<>();

    Broker broker() {
        return new Broker(this) {};
    }

    List<String> ids() {
        return stored.stream().map(Envelope::id).toList();
    }

    @Override
    public List<PublishResult> publish(List<Envelope> batch) throws InterruptedException {
        List<PublishResult> receipts = new ArrayList<>();
        for (Envelope message : batch) {
            PublishResult receipt = script.answer(message);
            if (receipt.isSent()) {
                stored.add(message);
            }
            receipts.add(receipt);
        }
        return receipts;
    }

    @Override
    public Subscription subscribe(SubscriptionRequest request, Consumer<Delivery> receiver) {
        throw new UnsupportedOperationException();
    }

    @Override
    public List<Envelope> deadLetters(String queue, int limit) {
        throw new UnsupportedOperationException();
    }

    @Override
    public int replay(String queue, Predicate<Envelope> chosen) {
        throw new UnsupportedOperationException();
    }

    @Override
    public void close() {}
}
