package dev.seawall.spring.auto.messaging;

import org.springframework.amqp.rabbit.listener.api.RabbitListenerErrorHandler;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.kafka.listener.KafkaListenerErrorHandler;

/** Makes the application's listeners wait through an outage, so that quick failures use up none of their attempts. */
@Configuration(proxyBeanMethods = false)
public final class ListenersConfiguration {
    private ListenersConfiguration() {}

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.kafka.listener.CommonErrorHandler")
    static final class Kafka {
        @Bean
        KafkaListeners seawallKafkaListeners(ListableBeanFactory beans) {
            return new KafkaListeners(beans);
        }

        @Bean
        static BeanPostProcessor seawallKafkaErrorHandlers() {
            return ListenerHost.passingOutagesBy(KafkaListenerErrorHandler.class);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.amqp.rabbit.listener.RabbitListenerEndpointRegistry")
    static final class Rabbit {
        @Bean
        RabbitListeners seawallRabbitListeners(ListableBeanFactory beans) {
            return new RabbitListeners(beans);
        }

        @Bean
        static BeanPostProcessor seawallRabbitErrorHandlers() {
            return ListenerHost.passingOutagesBy(RabbitListenerErrorHandler.class);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = {"org.springframework.jms.config.JmsListenerEndpointRegistry", "jakarta.jms.Message"})
    static final class Jms {
        @Bean
        JmsListeners seawallJmsListeners(ListableBeanFactory beans) {
            return new JmsListeners(beans);
        }
    }
}
