package dev.seawall.spring;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.seawall.internal.Causes;
import java.net.ConnectException;
import java.net.UnknownHostException;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.amqp.rabbit.annotation.RabbitListener;
import org.springframework.amqp.rabbit.listener.api.RabbitListenerErrorHandler;
import org.springframework.amqp.rabbit.retry.MessageRecoverer;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.config.DefaultJmsListenerContainerFactory;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.config.ConcurrentKafkaListenerContainerFactory;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.listener.BatchListenerFailedException;
import org.springframework.kafka.listener.ConsumerRecordRecoverer;
import org.springframework.kafka.listener.DefaultAfterRollbackProcessor;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.kafka.listener.KafkaListenerErrorHandler;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.util.backoff.FixedBackOff;

/** An application with a listener of each usual kind. A message is its listener's name, a space, and a number or a word. */
@EnableAutoConfiguration
@EnableScheduling
@Import({Billing.Listeners.class, Billing.Books.class, Billing.Records.class})
class Billing {
    static final List<String> KAFKA =
            List.of("kafka", "kafka-handler", "kafka-batch", "kafka-no-seek", "kafka-transaction");
    static final List<String> RABBIT = List.of("rabbit", "rabbit-handler");
    static final List<String> JMS = List.of("jms", "jms-bytes", "jms-forwards");

    /** What the test reads and sets. */
    static class Records {
        final Map<String, AtomicInteger> runs = new ConcurrentHashMap<>();
        final Queue<String> givenUp = new ConcurrentLinkedQueue<>();
        final Queue<String> forwarded = new ConcurrentLinkedQueue<>();
        final AtomicInteger rollbacks = new AtomicInteger();
        final AtomicBoolean taxIsDown = new AtomicBoolean();
        final AtomicBoolean jobIsDue = new AtomicBoolean();
        final Queue<String> job = new ConcurrentLinkedQueue<>();

        void giveUp(Throwable failure) {
            givenUp.add(String.valueOf(
                    NestedExceptionUtils.getMostSpecificCause(failure).getMessage()));
        }
    }

    static class Books {
        private final JdbcTemplate jdbc;
        private final Records records;

        Books(JdbcTemplate jdbc, Records records) {
            this.jdbc = jdbc;
            this.records = records;
        }

        @Transactional
        public void enter(String message) {
            if (message.endsWith("slow")) {
                jdbc.execute("SELECT pg_sleep(60)");
            }
            jdbc.update(
                    "INSERT INTO effects SELECT ? WHERE NOT EXISTS (SELECT 1 FROM effects WHERE name = ?)",
                    message,
                    message);
        }

        @Guarded("tax")
        public void addTax() throws ConnectException {
            if (records.taxIsDown.get()) {
                throw new ConnectException();
            }
        }
    }

    static class Listeners {
        private final Books books;
        private final Records records;
        private final JmsTemplate jms;

        Listeners(Books books, Records records, JmsTemplate jms) {
            this.books = books;
            this.records = records;
            this.jms = jms;
        }

        private void bill(String message) throws Exception {
            records.runs
                    .computeIfAbsent(message.replaceFirst(" .*", ""), name -> new AtomicInteger())
                    .incrementAndGet();
            if (message.endsWith("poison")) {
                throw new IllegalStateException(message);
            }
            if (message.endsWith("nowhere")) {
                throw new UnknownHostException(message);
            }
            books.addTax();
            books.enter(message);
        }

        @KafkaListener(id = "${run}kafka", topics = "${run}kafka")
        void kafka(String message) throws Exception {
            bill(message);
        }

        @KafkaListener(id = "${run}kafka-handler", topics = "${run}kafka-handler", errorHandler = "swallowsKafkas")
        void kafkaWithItsOwnHandler(String message) throws Exception {
            bill(message);
        }

        @KafkaListener(id = "${run}kafka-batch", topics = "${run}kafka-batch", batch = "true")
        void kafkaInBatches(List<String> messages) {
            for (int i = 0; i < messages.size(); i++) {
                try {
                    bill(messages.get(i));
                } catch (Exception e) {
                    throw new BatchListenerFailedException("not billed", e, i);
                }
            }
        }

        @KafkaListener(id = "${run}kafka-no-seek", topics = "${run}kafka-no-seek", containerFactory = "withoutSeeks")
        void kafkaWithoutSeeks(String message) throws Exception {
            bill(message);
        }

        @KafkaListener(
                id = "${run}kafka-transaction",
                topics = "${run}kafka-transaction",
                containerFactory = "inTransactions")
        void kafkaInTheContainersTransaction(String message) throws Exception {
            bill(message);
        }

        @RabbitListener(queues = "${run}rabbit")
        void rabbit(String message) throws Exception {
            bill(message);
        }

        @RabbitListener(queues = "${run}rabbit-handler", errorHandler = "swallowsRabbits")
        void rabbitWithItsOwnHandler(String message) throws Exception {
            bill(message);
        }

        @JmsListener(destination = "jms")
        void jms(String message) throws Exception {
            bill(message);
        }

        @JmsListener(destination = "jms-bytes")
        void jmsAsBytes(byte[] message) throws Exception {
            bill(new String(message, UTF_8));
        }

        @JmsListener(destination = "jms-forwards")
        void jmsThatSendsFirst(String message) throws Exception {
            jms.convertAndSend("forwarded", message);
            bill(message);
        }

        @JmsListener(destination = "forwarded")
        void forwarded(String message) {
            records.forwarded.add(message);
        }

        @Scheduled(fixedDelay = 50)
        void job() {
            if (records.jobIsDue.getAndSet(false)) {
                records.job.add("started");
                books.enter("job");
                records.job.add("finished");
            }
        }
    }

    private static ConsumerRecordRecoverer recoverer(Records records) {
        return (record, failure) -> records.giveUp(failure);
    }

    @Bean
    DefaultErrorHandler kafkasErrorHandler(Records records) {
        return new DefaultErrorHandler(recoverer(records), new FixedBackOff(0, 1));
    }

    @Bean
    ConcurrentKafkaListenerContainerFactory<Object, Object> withoutSeeks(
            ConsumerFactory<Object, Object> consumers, Records records) {
        DefaultErrorHandler handler = kafkasErrorHandler(records);
        handler.setSeekAfterError(false);
        var factory = new ConcurrentKafkaListenerContainerFactory<Object, Object>();
        factory.setConsumerFactory(consumers);
        factory.setCommonErrorHandler(handler);
        return factory;
    }

    @Bean
    @SuppressWarnings("removal")
    ConcurrentKafkaListenerContainerFactory<Object, Object> inTransactions(
            ConsumerFactory<Object, Object> consumers, DataSource source, Records records) {
        var factory = new ConcurrentKafkaListenerContainerFactory<Object, Object>();
        factory.setConsumerFactory(consumers);
        factory.getContainerProperties().setTransactionManager(new DataSourceTransactionManager(source));
        factory.setAfterRollbackProcessor(
                new DefaultAfterRollbackProcessor<>(recoverer(records), new FixedBackOff(0, 1)));
        return factory;
    }

    @Bean
    KafkaListenerErrorHandler swallowsKafkas(Records records) {
        return (message, failure) -> {
            records.giveUp(failure);
            return null;
        };
    }

    @Bean
    MessageRecoverer rabbitsRecoverer(Records records) {
        return (message, failure) -> records.giveUp(failure);
    }

    /** It is no lambda, because its exception is in another package on Boot 4. */
    @Bean
    RabbitListenerErrorHandler swallowsRabbits(Records records) {
        return ProxyFactory.getProxy(RabbitListenerErrorHandler.class, (MethodInterceptor) call -> {
            if (call.getMethod().getName().equals("handleError")) {
                records.giveUp((Throwable) call.getArguments()[3]);
            }
            return null;
        });
    }

    @Bean
    static BeanPostProcessor jmsErrorHandler(ObjectProvider<Records> records) {
        return new BeanPostProcessor() {
            @Override
            public Object postProcessAfterInitialization(Object bean, String name) {
                if (bean instanceof DefaultJmsListenerContainerFactory factory) {
                    factory.setErrorHandler(failure -> {
                        // A listener that has sent in its session must roll back once in an outage, which this hears
                        // of.
                        boolean ofOutage = Causes.find(failure, SQLException.class) != null;
                        if (!(ofOutage && failure.getMessage().contains("jmsThatSendsFirst"))) {
                            records.getObject().giveUp(failure);
                        } else {
                            records.getObject().rollbacks.incrementAndGet();
                        }
                    });
                }
                return bean;
            }
        };
    }
}
