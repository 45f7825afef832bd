package dev.seawall.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.seawall.messaging.Broker;
import dev.seawall.messaging.InMemoryBroker;
import dev.seawall.messaging.Inbox;
import dev.seawall.messaging.Message;
import dev.seawall.messaging.MessageConsumer;
import dev.seawall.messaging.Outbox;
import dev.seawall.messaging.OutboxRelay;
import dev.seawall.micrometer.MessageTracing;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

/** Runs the manual's examples. */
class MessagesExampleTest {
    private final Map<String, String> receipts = new ConcurrentHashMap<>();

    @Test
    void anOrderReachesItsInvoice() {
        try (var app = Apps.with(Orders.class, Background.class)
                .initializers((GenericApplicationContext beans) ->
                        beans.registerBean(Broker.class, () -> InMemoryBroker.create()))
                .properties("spring.datasource.url=jdbc:h2:mem:" + UUID.randomUUID())
                .run()) {
            JdbcTemplate jdbc = app.getBean(JdbcTemplate.class);
            jdbc.execute("CREATE TABLE orders (id VARCHAR(9)); CREATE TABLE invoices (id VARCHAR(9))");

            app.getBean(Orders.class).place("4711");

            await().until(() ->
                    jdbc.queryForList("SELECT id FROM invoices", String.class).equals(List.of("4711")));
        }
    }

    @Test
    void anOrderReachesAHandler() throws Exception {
        try (var app = Apps.start(Orders.class, "spring.datasource.url=jdbc:h2:mem:" + UUID.randomUUID())) {
            app.getBean(JdbcTemplate.class).execute("CREATE TABLE orders (id VARCHAR(9))");
            Outbox outbox = app.getBean(Outbox.class);
            outbox.createSchema();
            app.getBean(Orders.class).place("4711");

            OutboxRelay relay = OutboxRelay.builder(
                            outbox, message -> sendReceipt(message.id().orElseThrow(), message.text()))
                    .concurrency(4)
                    .build();

            relay.drain();

            assertThat(receipts.values()).containsExactly("4711");
        }
    }

    private void sendReceipt(String idempotencyKey, String order) {
        receipts.put(idempotencyKey, order);
    }
}

@Service
class Orders {
    private final JdbcTemplate jdbc;
    private final TransactionalMessages messages;

    Orders(JdbcTemplate jdbc, TransactionalMessages messages) {
        this.jdbc = jdbc;
        this.messages = messages;
    }

    @Transactional
    public void place(String orderId) {
        jdbc.update("INSERT INTO orders VALUES (?)", orderId);
        messages.send(Message.to("orders").key(orderId).body(orderId).build());
    }

    @Transactional
    public void invoice(Message order) {
        messages.handleOnce(
                "billing",
                order.id().orElseThrow(),
                () -> jdbc.update("INSERT INTO invoices VALUES (?)", order.text()));
    }
}

@Configuration
class Background {
    @Bean
    OutboxRelay relay(Outbox outbox, Broker broker) throws SQLException {
        outbox.createSchema();
        return OutboxRelay.builder(outbox, broker).build();
    }

    @Bean
    MessageConsumer billing(Inbox inbox, Broker broker, Orders orders, MessageTracing tracing) throws SQLException {
        inbox.createSchema();
        return MessageConsumer.builder("billing")
                .from(broker, "orders")
                .intercept(tracing)
                .handle(orders::invoice)
                .build();
    }
}
