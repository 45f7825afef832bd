package dev.seawall.spring.auto.messaging;

import com.rabbitmq.client.Channel;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.amqp.ImmediateRequeueAmqpException;
import org.springframework.amqp.core.Message;
import org.springframework.amqp.core.MessageListener;
import org.springframework.amqp.rabbit.listener.AbstractMessageListenerContainer;
import org.springframework.amqp.rabbit.listener.RabbitListenerEndpointRegistry;
import org.springframework.beans.factory.ListableBeanFactory;

/** Holds a RabbitMQ listener's message through an outage, inside any retry advice that the application has. */
final class RabbitListeners extends ListenerHost {
    /** Above the time that a stopping container gives its listeners by default, before it closes their channels. */
    private static final long CLOSING_NANOS = 10_000_000_000L;

    RabbitListeners(ListableBeanFactory beans) {
        super(beans);
    }

    @Override
    void adaptContainers() {
        Stream.concat(
                        beansOf(RabbitListenerEndpointRegistry.class)
                                .flatMap(registry -> registry.getListenerContainers().stream()),
                        beansOf(AbstractMessageListenerContainer.class))
                .distinct()
                .forEach(each -> {
                    if (each instanceof AbstractMessageListenerContainer container
                            && container.getMessageListener() != null) {
                        container.setMessageListener(
                                (MessageListener) proxy(container.getMessageListener(), new Held(container)));
                    }
                });
    }

    private final class Held extends HeldMessages {
        private final AbstractMessageListenerContainer container;

        Held(AbstractMessageListenerContainer container) {
            super(pauseFor(String.join(", ", container.getQueueNames())));
            this.container = container;
        }

        @Override
        Object identityOf(Object delivered) {
            Message message = (Message) (delivered instanceof List<?> batch ? batch.get(0) : delivered);
            return message.getMessageProperties().getMessageId() + "/" + Arrays.hashCode(message.getBody());
        }

        @Override
        boolean isStillOurs(Object[] arguments) {
            return container.isRunning() && !hasClosedChannel(arguments);
        }

        private static boolean hasClosedChannel(Object[] arguments) {
            return arguments[arguments.length - 1] instanceof Channel channel && !channel.isOpen();
        }

        @Override
        boolean needsRollback() {
            return container.isChannelTransacted();
        }

        /** An exception would reach the application's recoverer. A closed channel returns the message without one. */
        @Override
        void giveBack(Object[] arguments, Exception outage) {
            if (!container.isRunning() && arguments[arguments.length - 1] instanceof Channel) {
                ListenerPause.sleepWhile(() -> !hasClosedChannel(arguments), CLOSING_NANOS);
            }
            if (!hasClosedChannel(arguments)) {
                throw new ImmediateRequeueAmqpException(outage);
            }
        }
    }
}
