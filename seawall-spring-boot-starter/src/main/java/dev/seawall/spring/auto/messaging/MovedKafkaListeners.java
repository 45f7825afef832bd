package dev.seawall.spring.auto.messaging;

import static java.util.Objects.requireNonNull;

import dev.seawall.Retry;
import dev.seawall.config.ConfigException;
import dev.seawall.config.internal.model.Keys;
import dev.seawall.config.internal.model.Values;
import dev.seawall.config.internal.tree.Spelling;
import dev.seawall.kafka.KafkaBroker;
import dev.seawall.messaging.MessageConsumer;
import dev.seawall.micrometer.MessageTracing;
import dev.seawall.micrometer.MessagingMeters;
import dev.seawall.micrometer.SeawallMeters;
import dev.seawall.spring.auto.common.Dependencies;
import dev.seawall.spring.auto.common.Fields;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.kafka.config.KafkaListenerEndpointRegistry;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.listener.MessageListenerContainer;
import org.springframework.kafka.support.converter.ConversionException;
import org.springframework.messaging.converter.MessageConversionException;
import org.springframework.messaging.handler.invocation.MethodArgumentResolutionException;

/** Takes each {@code @KafkaListener} under {@code seawall.listeners} from its container, and gives each of its topics a consumer bean. */
final class MovedKafkaListeners implements DisposableBean {
    private static final int CONCURRENCY = 16;

    /** As long as Kafka lets a listener take between two polls. */
    private static final Duration TIMEOUT = Duration.ofMinutes(5);

    private final ConfigurableListableBeanFactory beans;
    private final List<AutoCloseable> opened = new ArrayList<>();

    MovedKafkaListeners(ConfigurableListableBeanFactory beans) {
        this.beans = beans;
    }

    /** Runs once the containers exist, and before they or the consumers start. */
    void move() {
        Optional<KafkaListenerEndpointRegistry> registry =
                beans.getBeanProvider(KafkaListenerEndpointRegistry.class).stream()
                        .findFirst();
        beans.getBean(Dependencies.class).started.listeners().forEach((given, values) -> {
            Set<String> ids = registry.map(KafkaListenerEndpointRegistry::getListenerContainerIds)
                    .orElse(Set.of());
            String id = ids.contains(given)
                    ? given
                    : ids.stream()
                            .filter(each -> Spelling.plain(each).equals(Spelling.plain(given)))
                            .findFirst()
                            .orElseThrow(() -> new ConfigException("seawall.listeners: no @KafkaListener has the id '"
                                    + given + "'" + Spelling.suggestion(given, List.copyOf(ids))));
            try {
                move(id, requireNonNull(registry.orElseThrow().unregisterListenerContainer(id)), values);
            } catch (IllegalArgumentException cannot) {
                throw new ConfigException(
                        "seawall.listeners: '" + id + "' cannot run on Seawall's consumer: " + cannot.getMessage());
            }
        });
    }

    private void move(String id, MessageListenerContainer container, Values values) {
        ConsumerFactory<?, ?> factory = Fields.valueOf(container, "consumerFactory", ConsumerFactory.class);
        if (factory == null) {
            throw new IllegalArgumentException("Seawall does not know its container, a "
                    + container.getClass().getName());
        }
        ContainerProperties settings = container.getContainerProperties();
        Map<String, Object> properties = new HashMap<>(factory.getConfigurationProperties());
        settings.getKafkaConsumerProperties().forEach((name, value) -> properties.put(name.toString(), value));
        KafkaListenerLimits.check(container, properties);
        String group = Optional.ofNullable(container.getGroupId())
                .orElseThrow(() -> new IllegalArgumentException("it has no group"));
        properties.put("group.id", group);
        KafkaListenerHandler handler = new KafkaListenerHandler(settings, factory, properties, group);
        opened.add(handler);
        KafkaBroker broker = brokerFor(properties);
        opened.add(broker);
        for (String topic : requireNonNull(settings.getTopics())) {
            MessageConsumer.Builder builder = MessageConsumer.builder(group)
                    .from(broker, topic)
                    .concurrency(values.find(Keys.LISTENER_CONCURRENCY).orElse(CONCURRENCY))
                    .attemptTimeout(values.find(Keys.LISTENER_TIMEOUT).orElse(TIMEOUT))
                    .rejectOn(ConversionException.class)
                    .rejectOn(MessageConversionException.class)
                    .rejectOn(MethodArgumentResolutionException.class)
                    .handle(handler);
            values.find(Keys.LISTENER_ATTEMPTS)
                    .ifPresent(attempts -> builder.retry(
                            Retry.attempts(attempts).backoff(Duration.ofSeconds(1), Duration.ofSeconds(30))));
            beans.getBean(Dependencies.class)
                    .started
                    .values()
                    .find(Keys.OUTAGE_PATIENCE)
                    .ifPresent(builder::outagePatience);
            if (settings.isObservationEnabled()) {
                builder.intercept(beans.getBean(MessageTracing.class));
            }
            MessageConsumer consumer = builder.build();
            beans.registerSingleton("seawall.listener." + id + "." + topic, consumer);
            beans.getBeanProvider(SeawallMeters.class).ifAvailable(meters -> MessagingMeters.bind(meters, consumer));
            Dependencies.LOG.log(
                    Level.INFO,
                    "listener '" + id + "' reads " + topic + " on Seawall's consumer. What keeps failing goes to "
                            + topic + ".seawall-dead, and not to the container's error handler");
        }
    }

    /** Where Seawall's defaults differ from Kafka's, the listener keeps Kafka's. */
    private static KafkaBroker brokerFor(Map<String, Object> properties) {
        Map<String, Object> common = new HashMap<>(properties);
        common.values().removeIf(java.util.Objects::isNull);
        common.keySet().removeAll(Set.of("enable.auto.commit", "key.deserializer", "value.deserializer"));
        return KafkaBroker.builder(common)
                .consumerProperties(Map.of(
                        "auto.offset.reset", common.getOrDefault("auto.offset.reset", "latest"),
                        "allow.auto.create.topics", common.getOrDefault("allow.auto.create.topics", true)))
                .build();
    }

    @Override
    public void destroy() throws Exception {
        for (AutoCloseable each : opened) {
            each.close();
        }
    }
}
