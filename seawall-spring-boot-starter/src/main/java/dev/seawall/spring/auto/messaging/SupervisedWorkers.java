package dev.seawall.spring.auto.messaging;

import dev.seawall.Task;
import dev.seawall.lifecycle.Supervisor;
import dev.seawall.messaging.MessageConsumer;
import dev.seawall.messaging.OutboxRelay;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.availability.AvailabilityChangeEvent;
import org.springframework.boot.availability.LivenessState;
import org.springframework.context.ApplicationContext;
import org.springframework.context.SmartLifecycle;

/**
 * Runs the consumer and relay beans under one supervisor, which breaks Boot's liveness if it gives up. They stop in the
 * first phase of the shutdown, and so drain while their DataSource is still open.
 */
final class SupervisedWorkers implements SmartLifecycle {
    private final ApplicationContext context;
    private final List<Consumer<Supervisor.Builder>> customizers;
    private volatile @Nullable Supervisor supervisor;

    SupervisedWorkers(ApplicationContext context, List<Consumer<Supervisor.Builder>> customizers) {
        this.customizers = customizers;
        this.context = context;
    }

    @Override
    public void start() {
        Map<String, Task<Exception>> workers = new LinkedHashMap<>();
        context.getBeansOfType(MessageConsumer.class).forEach((name, consumer) -> {
            if (!consumer.isStarted()) {
                workers.put(name, consumer::run);
            }
        });
        context.getBeansOfType(OutboxRelay.class).forEach((name, relay) -> workers.put(name, relay::run));
        if (!workers.isEmpty()) {
            Supervisor.Builder builder = Supervisor.builder("messaging")
                    .onGiveUp(reason -> AvailabilityChangeEvent.publish(context, reason, LivenessState.BROKEN));
            workers.forEach(builder::worker);
            customizers.forEach(customizer -> customizer.accept(builder));
            supervisor = builder.start();
        }
    }

    @Override
    public void stop() {
        Supervisor running = supervisor;
        supervisor = null;
        if (running != null) {
            running.close();
        }
    }

    @Override
    public boolean isRunning() {
        return supervisor != null;
    }
}
