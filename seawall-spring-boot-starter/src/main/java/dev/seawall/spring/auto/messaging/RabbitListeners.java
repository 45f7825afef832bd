package dev.seawall.spring.auto.messaging;

import com.rabbitmq.client.Channel;
import dev.seawall.spring.auto.common.Fields;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.springframework.amqp.ImmediateRequeueAmqpException;
import org.springframework.amqp.core.Message;
import org.springframework.amqp.core.MessageListener;
import org.springframework.amqp.rabbit.connection.RabbitUtils;
import org.springframework.amqp.rabbit.listener.AbstractMessageListenerContainer;
import org.springframework.amqp.rabbit.listener.RabbitListenerEndpointRegistry;
import org.springframework.beans.factory.ListableBeanFactory;

/** Holds a RabbitMQ listener's message through an outage, inside any retry advice that the application has. */
final class RabbitListeners extends ListenerHost {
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
        private final boolean exposesChannel;

        Held(AbstractMessageListenerContainer container) {
            super(pauseFor(String.join(", ", container.getQueueNames())));
            this.container = container;
            exposesChannel = Boolean.TRUE.equals(
                    Fields.expected(
                            container,
                            "exposeListenerChannel",
                            Boolean.class,
                            "a message that waits through an outage goes to your error handling if its container stops. Upgrade Seawall."));
        }

        @Override
        Object identityOf(Object delivered) {
            Message message = (Message) (delivered instanceof List<?> batch ? batch.get(0) : delivered);
            return message.getMessageProperties().getMessageId() + "/" + Arrays.hashCode(message.getBody());
        }

        @Override
        boolean isStillOurs(Object[] arguments) {
            return container.isRunning()
                    && channelOf(arguments).map(Channel::isOpen).orElse(true);
        }

        /** Returns the channel that the message came on. A container can be told to hand its listener another one. */
        private Optional<Channel> channelOf(Object[] arguments) {
            return arguments[arguments.length - 1] instanceof Channel channel && exposesChannel
                    ? Optional.of(channel)
                    : Optional.empty();
        }

        @Override
        boolean needsRollback() {
            return container.isChannelTransacted();
        }

        /** An exception would reach the application's recoverer. A closed channel returns the message without one. */
        @Override
        void giveBack(Object[] arguments, Exception outage) {
            Optional<Channel> channel = channelOf(arguments);
            if (!container.isRunning()) {
                channel.ifPresent(own -> {
                    RabbitUtils.setPhysicalCloseRequired(own, true);
                    RabbitUtils.closeChannel(own);
                });
            }
            if (channel.map(Channel::isOpen).orElse(true)) {
                throw new ImmediateRequeueAmqpException(outage);
            }
        }
    }
}
