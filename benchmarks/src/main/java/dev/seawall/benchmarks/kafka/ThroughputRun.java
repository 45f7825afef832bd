package dev.seawall.benchmarks.kafka;

import static java.time.Duration.ofMillis;

import dev.seawall.benchmarks.Comparison;
import dev.seawall.benchmarks.Rate;
import dev.seawall.benchmarks.Targets;
import dev.seawall.kafka.KafkaBroker;
import dev.seawall.messaging.Broker;
import dev.seawall.messaging.MessageConsumer;
import dev.seawall.testservers.KafkaServer;
import io.confluent.parallelconsumer.ParallelConsumerOptions;
import io.confluent.parallelconsumer.ParallelStreamProcessor;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** Consumers empty the same topic, each under a new group. */
final class ThroughputRun {
    private static final int ROUNDS = Integer.getInteger("rounds", 3);
    private static final List<Backlog> BACKLOGS = List.of(
            new Backlog(3, 1000, 150, 4_000_000),
            new Backlog(3, 12, 100, 4_000_000),
            new Backlog(48, 100_000, 100, 4_000_000),
            new Backlog(200, 12, 1000, 800_000),
            new Backlog(200, 100_000, 100, 4_000_000),
            new Backlog(12, 1000, 1000, 800_000),
            new Backlog(3, 1000, 10_000, 100_000),
            new Backlog(200, 100_000, 10_000, 100_000));

    private interface Contender {
        AutoCloseable start(String group, Runnable handler) throws Exception;
    }

    private final Map<String, Object> common;
    private final String topic;

    private ThroughputRun(KafkaServer server, Backlog backlog) throws Exception {
        common = Map.of("bootstrap.servers", server.addresses());
        topic = backlog.fill(server);
    }

    static void withEmptyHandler(KafkaServer server, Targets targets) throws Exception {
        for (Backlog backlog : BACKLOGS) {
            if (backlog.toString().contains(System.getProperty("only", ""))) {
                ThroughputRun run = new ThroughputRun(server, backlog);
                targets.atLeast(
                        backlog + ", over a plain loop",
                        Comparison.of(
                                1,
                                ROUNDS,
                                rate(run.seawall(1), 0, backlog.records()),
                                rate(run::plain, 0, backlog.records())),
                        0.5);
                run.deleteTopic();
            }
        }
    }

    /** A peer reads only a part of the topic where all of it would take minutes. */
    static void besidePeers(KafkaServer server, Targets targets) throws Exception {
        ThroughputRun run = new ThroughputRun(server, new Backlog(4, 1000, 100, 1_000_000));
        targets.atLeast(
                "An empty handler, over Parallel Consumer",
                Comparison.of(
                        1, ROUNDS, rate(run.seawall(1), 0, 1_000_000), rate(run.parallelConsumer(16), 0, 100_000)),
                2);
        targets.atLeast(
                "1 ms, 200 at once, over Parallel Consumer",
                Comparison.of(
                        1, ROUNDS, rate(run.seawall(200), 1, 400_000), rate(run.parallelConsumer(200), 1, 100_000)),
                2);
        targets.atLeast(
                "10 ms, 200 at once, over Parallel Consumer",
                Comparison.of(
                        0, ROUNDS, rate(run.seawall(200), 10, 50_000), rate(run.parallelConsumer(200), 10, 50_000)),
                1);
    }

    private static Callable<Double> rate(Contender contender, int handlerMillis, int records) {
        Runnable work = handlerMillis == 0 ? () -> {} : () -> LockSupport.parkNanos(handlerMillis * 1_000_000L);
        return () -> Rate.ofConsuming(records, work, handler -> contender.start("g" + UUID.randomUUID(), handler));
    }

    private void deleteTopic() throws Exception {
        try (Admin admin = Admin.create(common)) {
            admin.deleteTopics(List.of(topic)).all().get();
        }
    }

    private Contender seawall(int concurrency) {
        return (group, handler) -> {
            Broker broker = KafkaBroker.of(common);
            MessageConsumer consumer = MessageConsumer.builder(group)
                    .from(broker, topic)
                    .concurrency(concurrency)
                    .handle(message -> handler.run())
                    .start();
            return () -> {
                consumer.close();
                broker.close();
            };
        };
    }

    private Map<String, Object> properties(String group, boolean autoCommit) {
        Map<String, Object> all = new HashMap<>(common);
        all.put("group.id", group);
        all.put("auto.offset.reset", "earliest");
        all.put("enable.auto.commit", autoCommit);
        all.put("key.deserializer", "org.apache.kafka.common.serialization.StringDeserializer");
        all.put("value.deserializer", ByteArrayDeserializer.class);
        return all;
    }

    private AutoCloseable plain(String group, Runnable handler) {
        AtomicBoolean stop = new AtomicBoolean();
        Thread loop = new Thread(() -> {
            try (KafkaConsumer<String, byte[]> consumer = new KafkaConsumer<>(properties(group, true))) {
                consumer.subscribe(List.of(topic));
                while (!stop.get()) {
                    consumer.poll(ofMillis(100)).forEach(record -> handler.run());
                }
            }
        });
        loop.start();
        return () -> {
            stop.set(true);
            loop.join();
        };
    }

    private Contender parallelConsumer(int concurrency) {
        return (group, handler) -> {
            ParallelStreamProcessor<String, byte[]> processor =
                    ParallelStreamProcessor.createEosStreamProcessor(ParallelConsumerOptions.<String, byte[]>builder()
                            .ordering(ParallelConsumerOptions.ProcessingOrder.KEY)
                            .maxConcurrency(concurrency)
                            .ignoreReflectiveAccessExceptionsForAutoCommitDisabledCheck(true)
                            .consumer(new KafkaConsumer<>(properties(group, false)))
                            .build());
            processor.subscribe(List.of(topic));
            processor.poll(context -> handler.run());
            return processor;
        };
    }
}
