package dev.seawall.spring.auto.messaging;

import dev.seawall.internal.Causes;
import dev.seawall.spring.auto.common.Dependencies;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.kafka.KafkaException;
import org.springframework.kafka.config.KafkaListenerEndpointRegistry;
import org.springframework.kafka.listener.AbstractMessageListenerContainer;
import org.springframework.kafka.listener.BatchListenerFailedException;
import org.springframework.kafka.listener.CommonErrorHandler;
import org.springframework.kafka.listener.DefaultErrorHandler;

/**
 * Makes a Kafka listener fetch a record again after an outage and a pause, in place of its error handler. The container polls
 * between the tries, so it stays in its group however long the outage is.
 */
final class KafkaListeners extends ListenerHost {
    private static final Set<String> HANDLING_METHODS = Set.of(
            "handleOne", "handleRemaining", "handleBatch", "handleBatchAndReturnRemaining", "process", "processBatch");

    private final ListableBeanFactory beans;

    KafkaListeners(ListableBeanFactory beans) {
        super(beans);
        this.beans = beans;
    }

    @Override
    @SuppressWarnings("unchecked") // nothing here reads a key or a value
    void adaptContainers() {
        if (!beans.getBean(Dependencies.class).started.listeners().isEmpty()) {
            beans.getBean(MovedKafkaListeners.class).move();
        }
        Stream.concat(
                        beansOf(KafkaListenerEndpointRegistry.class)
                                .flatMap(registry -> registry.getListenerContainers().stream()),
                        beansOf(AbstractMessageListenerContainer.class))
                .distinct()
                .filter(AbstractMessageListenerContainer.class::isInstance)
                .forEach(container -> adapt((AbstractMessageListenerContainer<Object, Object>) container));
    }

    private void adapt(AbstractMessageListenerContainer<Object, Object> container) {
        if (!KafkaTries.watch(container, pauseFor(container.getListenerId()))) {
            Dependencies.LOG.log(
                    System.Logger.Level.WARNING,
                    "listener '" + container.getListenerId()
                            + "' will not pause in an outage, since Seawall does not know this"
                            + " version of Spring Kafka. Give its error handler a backoff with no limit");
            return;
        }
        @SuppressWarnings("removal")
        boolean transactional = container.getContainerProperties().getKafkaAwareTransactionManager() != null
                || container.getContainerProperties().getTransactionManager() != null;
        MethodInterceptor outages = call -> handle(call, container, transactional);
        CommonErrorHandler own = container.getCommonErrorHandler();
        if (own != null || !transactional) { // as the container itself chooses
            container.setCommonErrorHandler(intercepted(own == null ? new DefaultErrorHandler() : own, outages));
        }
        container.setAfterRollbackProcessor(intercepted(container.getAfterRollbackProcessor(), outages));
    }

    @SuppressWarnings("unchecked") // T is an interface
    private static <T> T intercepted(T handler, MethodInterceptor interceptor) {
        ProxyFactory proxy = new ProxyFactory(handler);
        proxy.addAdvice(interceptor);
        return (T) proxy.getProxy();
    }

    private static @Nullable Object handle(
            MethodInvocation call, AbstractMessageListenerContainer<?, ?> container, boolean transactional)
            throws Throwable {
        String method = call.getMethod().getName();
        ListenerPause.Try attempt = ListenerPause.currentTry().orElse(null);
        if (attempt == null
                || !HANDLING_METHODS.contains(method)
                || !attempt.waitsOut(argument(call, Exception.class))) {
            return call.proceed();
        }
        Exception outage = argument(call, Exception.class);
        ListenerPause.sleepWhile(container::isRunning, attempt.pause());
        if (method.equals("handleOne")) {
            return false; // the container keeps the record
        }
        List<ConsumerRecord<?, ?>> records = recordsOf(call);
        boolean partlyDone = method.startsWith("handleBatch") && !transactional;
        seekTo(
                argument(call, Consumer.class),
                records.subList(partlyDone ? firstUndone(records, outage) : 0, records.size()));
        if (method.startsWith("process")) {
            return null;
        }
        // Returning would tell the container to commit the record.
        throw new KafkaException("The listener waits for a dependency", KafkaException.Level.DEBUG, outage);
    }

    private static <T> T argument(MethodInvocation call, Class<T> type) {
        return Stream.of(call.getArguments())
                .filter(type::isInstance)
                .map(type::cast)
                .findFirst()
                .orElseThrow();
    }

    private static List<ConsumerRecord<?, ?>> recordsOf(MethodInvocation call) {
        List<ConsumerRecord<?, ?>> records = new ArrayList<>();
        Iterable<?> given = argument(call, Iterable.class);
        given.forEach(record -> records.add((ConsumerRecord<?, ?>) record));
        return records;
    }

    /** A batch listener can say how far it got. */
    private static int firstUndone(List<ConsumerRecord<?, ?>> records, Exception outage) {
        BatchListenerFailedException partly = Causes.find(outage, BatchListenerFailedException.class);
        if (partly == null) {
            return 0;
        }
        int index = partly.getRecord() == null ? partly.getIndex() : records.indexOf(partly.getRecord());
        return index < 0 || index >= records.size() ? 0 : index;
    }

    private static void seekTo(Consumer<?, ?> consumer, List<ConsumerRecord<?, ?>> records) {
        Set<TopicPartition> done = new HashSet<>();
        for (ConsumerRecord<?, ?> record : records) {
            TopicPartition partition = new TopicPartition(record.topic(), record.partition());
            if (done.add(partition) && consumer.assignment().contains(partition)) {
                consumer.seek(partition, record.offset());
            }
        }
    }
}
