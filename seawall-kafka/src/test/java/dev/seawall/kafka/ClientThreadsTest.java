package dev.seawall.kafka;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.seawall.messaging.Broker;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.clients.producer.ProducerInterceptor;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.junit.jupiter.api.Test;

/** The threads that Kafka's producer starts, as a plug-in of the user's sees them. */
class ClientThreadsTest extends KafkaFixture {
    public static final class Plugin implements ProducerInterceptor<byte[], byte[]> {
        private Runnable onAnswer;

        @Override
        public void configure(Map<String, ?> properties) {
            onAnswer = (Runnable) properties.get("on.answer");
        }

        @Override
        public ProducerRecord<byte[], byte[]> onSend(ProducerRecord<byte[], byte[]> record) {
            return record;
        }

        @Override
        public void onAcknowledgement(RecordMetadata stored, Exception failure) {
            onAnswer.run();
        }

        @Override
        public void close() {}
    }

    private Broker brokerThatRuns(Runnable onAnswer) {
        Broker made = KafkaBroker.builder(SharedKafka.PROPERTIES)
                .producerProperties(Map.of("interceptor.classes", Plugin.class.getName(), "on.answer", onAnswer))
                .timeout(ofSeconds(2))
                .build();
        toClose.add(made);
        return made;
    }

    @Test
    void theyHaveTheClassLoaderOfTheCodeThatMadeTheBroker_whoeverPublishesFirst() throws Exception {
        createTopic(1);
        Queue<ClassLoader> seen = new ConcurrentLinkedQueue<>();
        try (URLClassLoader application =
                new URLClassLoader(new URL[0], getClass().getClassLoader())) {
            var making = new FutureTask<>(
                    () -> brokerThatRuns(() -> seen.add(Thread.currentThread().getContextClassLoader())));
            Thread maker = new Thread(making);
            maker.setContextClassLoader(application);
            maker.start();
            Broker made = making.get();

            await().ignoreExceptions().untilAsserted(() -> made.publish(message("m")));

            assertThat(seen).contains(application);
        }
    }

    @Test
    void aProducerWhoseThreadHasDiedIsReplaced() throws Exception {
        createTopic(1);
        AtomicBoolean died = new AtomicBoolean();
        Broker made = brokerThatRuns(() -> {
            if (!died.getAndSet(true)) {
                throw new OutOfMemoryError("as when the heap is full for a moment");
            }
        });

        await().dontCatchUncaughtExceptions().ignoreExceptions().untilAsserted(() -> made.publish(message("m")));

        assertThat(died).isTrue();
    }
}
