package dev.seawall.benchmarks.spring;

import dev.seawall.benchmarks.Comparison;
import dev.seawall.benchmarks.Rate;
import dev.seawall.benchmarks.Targets;
import dev.seawall.benchmarks.kafka.Backlog;
import dev.seawall.testservers.KafkaServer;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.locks.LockSupport;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.kafka.KafkaAutoConfiguration;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.kafka.annotation.KafkaListener;

/** One {@code @KafkaListener} on 4 partitions, in Spring's container and on Seawall's consumer. */
final class Listeners {
    @ImportAutoConfiguration(KafkaAutoConfiguration.class)
    static class Billing {
        private final Runnable handler;

        Billing(Runnable handler) {
            this.handler = handler;
        }

        @KafkaListener(id = "billing", groupId = "${group}", topics = "${topic}")
        public void bill(String order) {
            handler.run();
        }
    }

    private Listeners() {}

    static void run(Targets targets) throws Exception {
        try (KafkaServer server = KafkaServer.cluster(1, Map.of()).get(0)) {
            String topic = new Backlog(4, 1000, 100, 60_000).fill(server);
            // Small polls and quick heartbeats let all four of Spring's threads join before the timing begins.
            String[] spring = {
                "spring.kafka.listener.concurrency=4",
                "spring.kafka.listener.immediate-stop=true",
                "spring.kafka.consumer.max-poll-records=20",
                "spring.kafka.consumer.heartbeat-interval=100ms"
            };
            targets.atLeast(
                    "A listener of 10 ms, 200 at once, over Spring's container",
                    Comparison.of(
                            0,
                            3,
                            () -> rate(server, topic, 10, 60_000, "seawall.listeners.billing.concurrency=200"),
                            () -> rate(server, topic, 10, 1000, spring)),
                    20);
            String large = new Backlog(4, 1000, 100, 1_000_000).fill(server);
            targets.atLeast(
                    "An empty listener, over Spring's container",
                    Comparison.of(
                            1,
                            3,
                            () -> rate(server, large, 0, 1_000_000, "seawall.listeners.billing.concurrency=16"),
                            () -> rate(server, large, 0, 1_000_000)),
                    0.5);
        }
    }

    private static double rate(KafkaServer server, String topic, int millis, int records, String... properties)
            throws Exception {
        return Rate.ofConsuming(
                records,
                millis == 0 ? () -> {} : () -> LockSupport.parkNanos(millis * 1_000_000L),
                handler -> Applications.of(WebApplicationType.NONE, Billing.class)
                        .initializers(
                                (GenericApplicationContext beans) -> beans.registerBean(Runnable.class, () -> handler))
                        .properties(
                                "group=" + UUID.randomUUID(),
                                "topic=" + topic,
                                "spring.kafka.bootstrap-servers=" + server.addresses(),
                                "spring.kafka.consumer.auto-offset-reset=earliest")
                        .properties(properties)
                        .run());
    }
}
