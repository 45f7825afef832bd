package dev.seawall.spring.auto.messaging;

import dev.seawall.spring.auto.common.Fields;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.springframework.kafka.listener.AbstractMessageListenerContainer;
import org.springframework.kafka.listener.BatchInterceptor;
import org.springframework.kafka.listener.CompositeBatchInterceptor;
import org.springframework.kafka.listener.CompositeRecordInterceptor;
import org.springframework.kafka.listener.RecordInterceptor;
import org.springframework.util.ReflectionUtils;

/** Tells a {@link ListenerPause} where each run of a Kafka listener begins and ends. */
final class KafkaTries implements RecordInterceptor<Object, Object>, BatchInterceptor<Object, Object> {
    private final ListenerPause pause;

    private KafkaTries(ListenerPause pause) {
        this.pause = pause;
    }

    /** Returns false if the application's own interceptors are out of reach, since setting ours would then drop them. */
    @SuppressWarnings("unchecked")
    static boolean watch(AbstractMessageListenerContainer<Object, Object> container, ListenerPause pause) {
        if (Stream.of("recordInterceptor", "batchInterceptor")
                .anyMatch(name -> ReflectionUtils.findField(container.getClass(), name) == null)) {
            return false;
        }
        KafkaTries ours = new KafkaTries(pause);
        RecordInterceptor<Object, Object> ofRecords =
                Fields.valueOf(container, "recordInterceptor", RecordInterceptor.class);
        BatchInterceptor<Object, Object> ofBatches =
                Fields.valueOf(container, "batchInterceptor", BatchInterceptor.class);
        container.setRecordInterceptor(ofRecords == null ? ours : new CompositeRecordInterceptor<>(ofRecords, ours));
        container.setBatchInterceptor(ofBatches == null ? ours : new CompositeBatchInterceptor<>(ofBatches, ours));
        return true;
    }

    @Override
    public ConsumerRecord<Object, Object> intercept(
            ConsumerRecord<Object, Object> record, Consumer<Object, Object> consumer) {
        pause.begin(() -> List.of(record.topic(), record.partition(), record.offset()));
        return record;
    }

    @Override
    public ConsumerRecords<Object, Object> intercept(
            ConsumerRecords<Object, Object> records, Consumer<Object, Object> consumer) {
        if (!records.isEmpty()) {
            intercept(records.iterator().next(), consumer);
        }
        return records;
    }

    @Override
    public void success(ConsumerRecord<Object, Object> record, Consumer<Object, Object> consumer) {
        ListenerPause.currentTry().ifPresent(ListenerPause.Try::succeeded);
    }

    @Override
    public void success(ConsumerRecords<Object, Object> records, Consumer<Object, Object> consumer) {
        ListenerPause.currentTry().ifPresent(ListenerPause.Try::succeeded);
    }

    /** The try lasts until here, since a transaction's commit can still fail after the listener's success. */
    @Override
    public void clearThreadState(Consumer<?, ?> consumer) {
        ListenerPause.forgetTry();
    }
}
