package dev.seawall.benchmarks.spring;

import dev.seawall.testservers.Databases;
import java.io.IOException;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.kafka.KafkaAutoConfiguration;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.kafka.annotation.KafkaListener;

/** A consumer of the crash run that is a plain {@code @KafkaListener}. It ignores an order that it has invoiced. */
@ImportAutoConfiguration(KafkaAutoConfiguration.class)
public class ListenerWorker {
    private final JdbcTemplate jdbc;

    ListenerWorker(@Value("${database}") String url) {
        jdbc = new JdbcTemplate(Databases.pool(url, 4));
    }

    public static void main(String[] args) throws IOException {
        Applications.start(
                        ListenerWorker.class,
                        "database=" + args[1],
                        "spring.kafka.bootstrap-servers=" + args[2],
                        "spring.kafka.consumer.auto-offset-reset=earliest",
                        "spring.kafka.consumer.heartbeat-interval=200ms",
                        "spring.kafka.consumer.properties.session.timeout.ms=2500",
                        "seawall.listeners.billing.concurrency=8",
                        "seawall.listeners.billing.attempts=100")
                .registerShutdownHook();
        System.in.readAllBytes(); // ends with the run's process, however that ends
        System.exit(0);
    }

    @KafkaListener(id = "billing", topics = "orders")
    public void invoice(ConsumerRecord<String, String> order) throws InterruptedException {
        Thread.sleep(10);
        if (ThreadLocalRandom.current().nextInt(20) == 0) {
            throw new IllegalStateException("One try in twenty fails");
        }
        jdbc.update(
                "INSERT INTO invoices (customer, order_id, process) VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
                order.key(),
                Integer.parseInt(order.value()),
                ProcessHandle.current().pid());
    }
}
