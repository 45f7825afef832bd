package dev.seawall.benchmarks.messaging;

import dev.seawall.benchmarks.Comparison;
import dev.seawall.benchmarks.Rate;
import dev.seawall.benchmarks.Targets;
import dev.seawall.messaging.Broker;
import dev.seawall.messaging.MessageConsumer;
import dev.seawall.testservers.RabbitServer;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.springframework.amqp.core.AcknowledgeMode;
import org.springframework.amqp.rabbit.connection.CachingConnectionFactory;
import org.springframework.amqp.rabbit.listener.AbstractMessageListenerContainer;
import org.springframework.amqp.rabbit.listener.DirectMessageListenerContainer;

/**
 * Empties one quorum queue with each contender in turn: 8 at once, an empty handler, and an acknowledgement only after
 * it returns. Spring's container keeps its default prefetch of 250 for each consumer.
 */
final class ThroughputRun {
    private static final String QUEUE = "throughput";
    private static final int MESSAGES = Integer.getInteger("messages", 60_000);
    private static final int ROUNDS = Integer.getInteger("rounds", 5);
    private static final int CONCURRENCY = 8;

    private ThroughputRun() {}

    static void run(RabbitServer rabbit, Targets targets) throws Exception {
        var connections = new CachingConnectionFactory(Rabbits.factory(rabbit.port()));
        try (Broker broker = Rabbits.broker(rabbit.port())) {
            Rabbits.declare(broker, QUEUE);
            Rate.Consumer seawall = handler -> MessageConsumer.builder(QUEUE)
                    .from(broker, QUEUE)
                    .concurrency(CONCURRENCY)
                    .handle(message -> handler.run())
                    .start();
            Rate.Consumer direct = handler -> {
                var container = new DirectMessageListenerContainer(connections);
                container.setConsumersPerQueue(CONCURRENCY);
                return start(container, handler);
            };
            for (int bytes : new int[] {256, 10_000}) {
                int count = bytes < 1000 ? MESSAGES : MESSAGES / 4;
                targets.atLeast(
                        "Messages of " + bytes + " B, over Spring's direct container",
                        Comparison.of(
                                1,
                                ROUNDS,
                                () -> rate(rabbit, seawall, count, bytes),
                                () -> rate(rabbit, direct, count, bytes)),
                        1);
            }
        } finally {
            connections.destroy();
        }
    }

    private static AutoCloseable start(AbstractMessageListenerContainer container, Runnable handler) {
        container.setQueueNames(QUEUE);
        container.setAcknowledgeMode(AcknowledgeMode.AUTO);
        container.setMessageListener(message -> handler.run());
        container.start();
        return container::destroy;
    }

    /** From the first handling to the last, so connecting is left out and Seawall's growing of its read-ahead is not. */
    private static double rate(RabbitServer rabbit, Rate.Consumer contender, int count, int bytes) throws Exception {
        Rabbits.fill(rabbit.port(), QUEUE, count, bytes);
        CountDownLatch left = new CountDownLatch(count);
        AtomicLong first = new AtomicLong();
        try (AutoCloseable running = contender.start(() -> {
            first.compareAndSet(0, System.nanoTime());
            left.countDown();
        })) {
            if (!left.await(5, TimeUnit.MINUTES)) {
                throw new IllegalStateException(left.getCount() + " messages were never handled");
            }
            return count * 1e9 / (System.nanoTime() - first.get());
        }
    }
}
