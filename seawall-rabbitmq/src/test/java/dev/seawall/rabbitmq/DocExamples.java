package dev.seawall.rabbitmq;

import static java.time.Duration.ofSeconds;

import com.rabbitmq.client.Address;
import com.rabbitmq.client.ConnectionFactory;
import dev.seawall.Retry;
import dev.seawall.messaging.Broker;
import dev.seawall.messaging.Inbox;
import dev.seawall.messaging.Message;
import dev.seawall.messaging.MessageConsumer;
import java.sql.Connection;
import java.util.List;

/** The examples of docs/messaging.md, here so that they compile. */
abstract class DocExamples {
    abstract void insertInvoice(Connection connection, String order);

    MessageConsumer consume(ConnectionFactory connectionFactory, Inbox inbox) {
        Broker broker = RabbitBroker.of(connectionFactory);
        MessageConsumer billing = MessageConsumer.builder("billing")
                .from(broker, "orders")
                .concurrency(2, 16)
                .attemptTimeout(ofSeconds(30))
                .retry(Retry.attempts(5).backoff(ofSeconds(1), ofSeconds(30)))
                .handleOnce(inbox, (message, connection) -> insertInvoice(connection, message.text()))
                .start();
        return billing;
    }

    void reply(Broker broker, Message request, String json) throws Exception {
        Message reply = Message.to(request.replyTo().orElseThrow())
                .correlationId(request.correlationId().orElseThrow())
                .contentType("application/json")
                .body(json)
                .build();
        broker.publish(reply);
    }

    Broker cluster(ConnectionFactory connectionFactory) {
        Broker cluster = RabbitBroker.builder(connectionFactory)
                .addresses(List.of(new Address("rabbit-1", 5672), new Address("rabbit-2", 5672)))
                .build();
        return cluster;
    }
}
