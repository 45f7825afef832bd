package dev.seawall.rabbitmq;

import static dev.seawall.rabbitmq.SharedRabbit.factory;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.seawall.TimeSource;
import dev.seawall.messaging.internal.Delivery;
import dev.seawall.messaging.internal.Subscription;
import dev.seawall.messaging.internal.SubscriptionRequest;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

/** What has been acknowledged stays so, though the subscription closes while a quorum queue is slow to store it. */
class LastAcknowledgementsTest extends RabbitFixture {
    private static final int COUNT = 200;

    private final List<Delivery> deliveries = new CopyOnWriteArrayList<>();

    @Test
    void thoseOfTheDrain() throws Exception {
        try (Subscription subscription = holdingAll()) {
            subscription.window(0, 0);
            stallTheQueue();
            acknowledgeAllButTheFirst();
        }
        assertOnlyTheFirstComesBack();
    }

    @Test
    void thoseBeforeAStopBetweenTwoConsumers() throws Exception {
        try (Subscription subscription = holdingAll()) {
            subscription.window(1, 0);
            acknowledgeAndThenStop(subscription);
        }
        assertOnlyTheFirstComesBack();
    }

    @Test
    void thoseBeforeTheStopOfASingleActiveConsumer() throws Exception {
        channel.queueDeclare(
                queue, true, false, false, Map.of("x-queue-type", "quorum", "x-single-active-consumer", true));
        try (Subscription subscription = holdingAll()) {
            acknowledgeAndThenStop(subscription);
        }
        assertOnlyTheFirstComesBack();
    }

    private Subscription holdingAll() throws Exception {
        var transport = new RabbitTransport(
                new ConnectionOpener(factory(port()), List.of(), ofSeconds(30)), "", Long.MAX_VALUE);
        toClose.add(transport);
        Subscription subscription = transport.subscribe(
                new SubscriptionRequest("test", queue, COUNT, 0, ofSeconds(1), ofMillis(250), TimeSource.system()),
                deliveries::add);
        subscription.window(COUNT, 0);
        send(COUNT);
        await().until(() -> deliveries.size() == COUNT);
        return subscription;
    }

    private void acknowledgeAndThenStop(Subscription subscription) throws Exception {
        stallTheQueue();
        acknowledgeAllButTheFirst();
        subscription.backlog(); // while the broker waits for the queue's answer, the frames go out
        subscription.window(0, 0);
    }

    /** Behind an unfinished one, each needs a frame of its own. */
    private void acknowledgeAllButTheFirst() {
        deliveries.subList(1, COUNT).forEach(Delivery::acknowledge);
    }

    private void stallTheQueue() throws IOException {
        SharedRabbit.evaluate("Q = '%2F_" + queue + "', sys:suspend(Q), timer:apply_after(2000, sys, resume, [Q])");
    }

    private void assertOnlyTheFirstComesBack() {
        // The queue takes back all that was held in one step.
        assertThat(await().until(() -> channel.messageCount(queue), count -> count > 0))
                .isEqualTo(1);
    }
}
