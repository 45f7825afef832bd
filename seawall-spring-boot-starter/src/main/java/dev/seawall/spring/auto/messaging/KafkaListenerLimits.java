package dev.seawall.spring.auto.messaging;

import dev.seawall.spring.auto.common.Fields;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.Consumer;
import org.springframework.kafka.listener.ConsumerSeekAware;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.listener.MessageListenerContainer;
import org.springframework.kafka.listener.adapter.FilteringMessageListenerAdapter;
import org.springframework.kafka.listener.adapter.RecordMessagingMessageListenerAdapter;
import org.springframework.kafka.support.Acknowledgment;
import org.springframework.messaging.handler.HandlerMethod;

/** Finds what a listener does that only Spring's container can. Leaving any of it out in silence could lose or double records. */
final class KafkaListenerLimits {
    private KafkaListenerLimits() {}

    /** Throws an {@link IllegalArgumentException} with the reason. */
    @SuppressWarnings("removal")
    static void check(MessageListenerContainer container, Map<String, Object> properties) {
        ContainerProperties settings = container.getContainerProperties();
        refuseIf(
                settings.getTopics() == null || settings.getTopics().length == 0,
                "it names a pattern or partitions, and not topics");
        refuseIf(settings.getAckMode().name().startsWith("MANUAL"), "it acknowledges by hand");
        refuseIf(
                settings.getKafkaAwareTransactionManager() != null || settings.getTransactionManager() != null,
                "its container has a transaction manager");
        refuseIf(!container.isAutoStartup(), "it does not start with the application");
        refuseIf(settings.getAdviceChain().length > 0, "its container has an advice chain");
        refuseIf(settings.getConsumerRebalanceListener() != null, "its container has a rebalance listener");
        refuseIf(container.getListenerInfo() != null, "it has an 'info' attribute");
        refuseIf(
                Fields.valueOf(container, "recordInterceptor", Object.class) != null
                        || !String.valueOf(properties.getOrDefault("interceptor.classes", ""))
                                .matches("|\\[]"),
                "it has an interceptor, which expects one record at a time");
        Object listener = settings.getMessageListener() instanceof FilteringMessageListenerAdapter<?, ?> filter
                ? filter.getDelegate()
                : settings.getMessageListener();
        if (!(listener instanceof RecordMessagingMessageListenerAdapter<?, ?> adapter)) {
            throw new IllegalArgumentException("it takes batches, or has retry topics");
        }
        refuseIf(adapter.isAsyncReplies(), "it returns before its work is done");
        refuseIf(Fields.valueOf(adapter, "bean", ConsumerSeekAware.class) != null, "it seeks");
        List<Class<?>> parameters = methodsOf(adapter)
                .flatMap(method -> Stream.of(method.getMethod().getParameterTypes()))
                .toList();
        refuseIf(parameters.contains(Acknowledgment.class), "it acknowledges by hand");
        refuseIf(parameters.contains(Consumer.class), "it takes Kafka's Consumer");
    }

    private static Stream<HandlerMethod> methodsOf(Object adapter) {
        Object handler = Fields.valueOf(adapter, "handlerMethod", Object.class);
        Object several = handler == null ? null : Fields.valueOf(handler, "delegatingHandler", Object.class);
        List<?> all = several == null ? null : Fields.valueOf(several, "handlers", List.class);
        return all != null
                ? all.stream().map(HandlerMethod.class::cast)
                : Stream.ofNullable(
                        handler == null ? null : Fields.valueOf(handler, "invokerHandlerMethod", HandlerMethod.class));
    }

    private static void refuseIf(boolean applies, String reason) {
        if (applies) {
            throw new IllegalArgumentException(reason);
        }
    }
}
