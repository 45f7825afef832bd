package dev.seawall.spring.auto.messaging;

import dev.seawall.config.internal.model.Keys;
import dev.seawall.lifecycle.Supervisor;
import dev.seawall.messaging.Inbox;
import dev.seawall.messaging.MessageConsumer;
import dev.seawall.messaging.Outbox;
import dev.seawall.messaging.OutboxRelay;
import dev.seawall.micrometer.MessageTracing;
import dev.seawall.micrometer.MessagingMeters;
import dev.seawall.micrometer.SeawallMeters;
import dev.seawall.spring.TransactionalMessages;
import dev.seawall.spring.auto.common.Dependencies;
import io.micrometer.observation.ObservationRegistry;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnSingleCandidate;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Supervises consumer and relay beans, and offers the inbox and the outbox on the application's DataSource. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(MessageConsumer.class)
public final class MessagingConfiguration {
    @Bean
    SupervisedWorkers seawallWorkers(
            ApplicationContext context, ObjectProvider<Consumer<Supervisor.Builder>> customizers) {
        return new SupervisedWorkers(context, customizers.orderedStream().toList());
    }

    @Bean
    MessageTracing seawallMessageTracing(ObjectProvider<ObservationRegistry> observations) {
        return MessageTracing.in(observations.getIfUnique(() -> ObservationRegistry.NOOP));
    }

    /** An outbox is measured where it is relayed; elsewhere its table may not exist. */
    @Bean
    SmartInitializingSingleton seawallMessagingMeters(ListableBeanFactory beans, ObjectProvider<SeawallMeters> binder) {
        return () -> binder.ifAvailable(meters -> {
            beans.getBeansOfType(MessageConsumer.class)
                    .values()
                    .forEach(consumer -> MessagingMeters.bind(meters, consumer));
            if (beans.getBeanNamesForType(OutboxRelay.class).length > 0) {
                beans.getBeansOfType(Outbox.class)
                        .forEach((name, outbox) -> MessagingMeters.bind(meters, name, outbox));
            }
        });
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.jdbc.core.JdbcTemplate")
    @ConditionalOnSingleCandidate(DataSource.class)
    static final class OnTheDataSource {
        @Bean
        @ConditionalOnMissingBean
        Inbox inbox(DataSource source, Dependencies dependencies) {
            Inbox inbox = Inbox.create(source);
            return dependencies
                    .started
                    .values()
                    .find(Keys.INBOX_RETENTION)
                    .map(inbox::withRetention)
                    .orElse(inbox);
        }

        @Bean
        @ConditionalOnMissingBean
        Outbox outbox(DataSource source) {
            return Outbox.create(source);
        }

        @Bean
        @ConditionalOnMissingBean
        TransactionalMessages transactionalMessages(
                DataSource source, Inbox inbox, Outbox outbox, MessageTracing tracing) {
            return new TransactionalMessages(source, inbox, outbox, tracing::traced);
        }
    }
}
