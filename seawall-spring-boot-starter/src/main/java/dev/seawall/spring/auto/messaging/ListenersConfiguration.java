package dev.seawall.spring.auto.messaging;

import dev.seawall.config.ConfigException;
import dev.seawall.spring.auto.common.Dependencies;
import java.util.stream.Stream;
import org.springframework.amqp.rabbit.listener.api.RabbitListenerErrorHandler;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableBeanFactory;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.kafka.listener.KafkaListenerErrorHandler;
import org.springframework.util.ClassUtils;

/** Makes the application's listeners wait through an outage, so that quick failures use up none of their attempts. */
@Configuration(proxyBeanMethods = false)
public final class ListenersConfiguration {
    private static final String SPRING_KAFKA = "org.springframework.kafka.listener.CommonErrorHandler";
    private static final String SEAWALL_KAFKA = "dev.seawall.kafka.KafkaBroker";

    private ListenersConfiguration() {}

    @Bean
    static InitializingBean seawallListenersCheck(Dependencies dependencies, ConfigurableBeanFactory beans) {
        return () -> {
            if (!dependencies.started.listeners().isEmpty()
                    && !Stream.of(SPRING_KAFKA, SEAWALL_KAFKA)
                            .allMatch(name -> ClassUtils.isPresent(name, beans.getBeanClassLoader()))) {
                throw new ConfigException(
                        "seawall.listeners needs spring-kafka and dev.seawall:seawall-kafka; add them to the build");
            }
        };
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = {SPRING_KAFKA, SEAWALL_KAFKA})
    static final class KafkaOnSeawallsConsumer {
        @Bean
        MovedKafkaListeners seawallMovedKafkaListeners(ConfigurableListableBeanFactory beans) {
            return new MovedKafkaListeners(beans);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = SPRING_KAFKA)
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
