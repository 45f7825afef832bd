package dev.seawall.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.seawall.kafka.KafkaBroker;
import dev.seawall.testservers.KafkaServer;
import java.net.ConnectException;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.kafka.annotation.EnableKafka;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.config.ConcurrentKafkaListenerContainerFactory;
import org.springframework.kafka.core.DefaultKafkaConsumerFactory;
import org.springframework.kafka.listener.KafkaListenerErrorHandler;
import org.springframework.kafka.support.Acknowledgment;
import org.springframework.kafka.support.KafkaHeaders;
import org.springframework.kafka.support.serializer.ErrorHandlingDeserializer;
import org.springframework.messaging.handler.annotation.Header;
import org.springframework.messaging.handler.annotation.Payload;

@Tag("servers")
@org.junit.jupiter.api.Timeout(180)
class MovedListenersTest {
    private final KafkaServer kafka = KafkaServer.shared();
    private final String topic = UUID.randomUUID().toString();

    public record Order(String what) {}

    @EnableKafka
    static class Containers {
        @Bean
        ConcurrentKafkaListenerContainerFactory<Object, Object> kafkaListenerContainerFactory(
                @Value("${kafka}") String addresses) {
            var factory = new ConcurrentKafkaListenerContainerFactory<Object, Object>();
            factory.setConsumerFactory(new DefaultKafkaConsumerFactory<>(Map.of(
                    "bootstrap.servers",
                    addresses,
                    "auto.offset.reset",
                    "earliest",
                    "key.deserializer",
                    StringDeserializer.class,
                    "value.deserializer",
                    ErrorHandlingDeserializer.class,
                    "spring.deserializer.value.delegate.class",
                    "org.springframework.kafka.support.serializer.JsonDeserializer",
                    "spring.json.trusted.packages",
                    Order.class.getPackageName())));
            return factory;
        }
    }

    static class Billing extends Containers {
        final Queue<String> seen = new ConcurrentLinkedQueue<>();
        final Set<String> failedOnce = ConcurrentHashMap.newKeySet();
        final CountDownLatch otherKey = new CountDownLatch(1);

        @KafkaListener(id = "billing", groupId = "${group}", topics = "${topic}", errorHandler = "swallowsBadOrders")
        void bill(
                @Payload(required = false) Order order,
                @Header(KafkaHeaders.RECEIVED_KEY) String key,
                @Header(KafkaHeaders.OFFSET) long offset,
                @Header(KafkaHeaders.RECEIVED_TOPIC) String from)
                throws Exception {
            String what = order == null ? "tombstone" : order.what();
            if (what.equals("bad") || what.equals("poison") || (what.equals("flaky") && failedOnce.add(what))) {
                throw new IllegalStateException(what);
            } else if (what.equals("outage") && failedOnce.add(what)) {
                throw new ConnectException("bad luck");
            } else if (what.equals("waits") && !otherKey.await(1, TimeUnit.MINUTES)) {
                return;
            } else if (what.equals("frees")) {
                otherKey.countDown();
            }
            seen.add(key + " " + what + " " + offset + " " + from.length());
        }

        @Bean
        static KafkaListenerErrorHandler swallowsBadOrders() {
            return (message, failure) -> {
                if (!failure.getCause().getMessage().startsWith("bad")) {
                    throw failure;
                }
                return null;
            };
        }
    }

    private void send(String... keysAndValues) throws Exception {
        Map<String, Object> address = Map.of("bootstrap.servers", kafka.addresses());
        try (Admin admin = Admin.create(address);
                var producer = new KafkaProducer<>(address, new StringSerializer(), new StringSerializer())) {
            admin.createTopics(List.of(new NewTopic(topic, 1, (short) 1))).all().get();
            for (String each : keysAndValues) {
                String what = each.substring(2);
                var record = new ProducerRecord<>(
                        topic,
                        each.substring(0, 1),
                        what.equals("tombstone")
                                ? null
                                : what.equals("garbage") ? "{" : "{\"what\": \"" + what + "\"}");
                record.headers().add("__TypeId__", Order.class.getName().getBytes(UTF_8));
                producer.send(record).get();
            }
        }
    }

    private ConfigurableApplicationContext start(Class<?> beans, String group, String setting) {
        return Apps.start(beans, "kafka=" + kafka.addresses(), "topic=" + topic, "group=" + group + topic, setting);
    }

    private List<String> seen(String group, String setting, int count) {
        try (var app = start(Billing.class, group, setting)) {
            Queue<String> seen = app.getBean(Billing.class).seen;
            await().atMost(ofMinutes(2)).until(() -> seen.size() >= count);
            return List.copyOf(seen);
        }
    }

    @Test
    void theListenerGetsWhatSpringsContainerGivesIt() throws Exception {
        send("a tea", "a bad", "a tombstone", "a flaky", "a milk");

        assertThat(seen("ours", "seawall.listeners.billing.concurrency=4", 4))
                .containsExactly("a tea 0 36", "a tombstone 2 36", "a flaky 3 36", "a milk 4 36")
                .isEqualTo(seen("springs", "unused=true", 4));
    }

    @Test
    void keysOfOnePartitionRunAtOnce_anOutageIsWaitedOut_andWhatCannotBeHandledIsADeadLetter() throws Exception {
        send("a waits", "b frees", "c poison", "c garbage", "c outage", "c tea");

        List<String> seen = seen("ours", "seawall.listeners.billing.attempts=1", 4);
        assertThat(seen)
                .contains("a waits 0 36", "b frees 1 36")
                .containsSubsequence("c outage 4 36", "c tea 5 36")
                .hasSize(4);
        try (KafkaBroker broker = KafkaBroker.of(Map.of("bootstrap.servers", kafka.addresses()))) {
            assertThat(broker.deadLetters(topic, 10))
                    .extracting(letter -> letter.message().text())
                    .containsExactlyInAnyOrder("{", "{\"what\": \"poison\"}");
        }
    }

    static class Unfit extends Containers {
        @KafkaListener(id = "batch", topics = "${topic}", batch = "true")
        void batch(List<String> orders) {}

        @KafkaListener(id = "manual", topics = "${topic}")
        void manual(String order, Acknowledgment done) {}

        @KafkaListener(id = "pattern", topicPattern = "${topic}.*")
        void pattern(String order) {}

        @KafkaListener(id = "consumer", topics = "${topic}")
        void consumer(String order, Consumer<?, ?> consumer) {}

        @KafkaListener(id = "async", topics = "${topic}")
        java.util.concurrent.CompletableFuture<Void> async(String order) {
            return new java.util.concurrent.CompletableFuture<>();
        }
    }

    @ParameterizedTest
    @CsvSource({
        "batch, takes batches",
        "manual, acknowledges by hand",
        "pattern, names a pattern",
        "consumer, takes Kafka's Consumer",
        "async, returns before",
        "manul, no @KafkaListener has the id 'manul'"
    })
    void whatCannotCarryOverStopsTheStart(String id, String reason) {
        assertThatThrownBy(() -> start(Unfit.class, "ours", "seawall.listeners." + id + ".concurrency=2"))
                .hasStackTraceContaining(reason);
    }
}
