package dev.seawall.testservers;

import static java.util.stream.Collectors.joining;

import java.io.File;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A private Kafka node, which is broker and controller. It runs from {@code kafka_2.13}, which must be on the class path. */
public final class KafkaServer extends PrivateServer {
    private static final String CLUSTER_ID = "c2Vhd2FsbC10ZXN0LWthZg";

    private final int id;
    private final int controllerPort = portNamed(directory, "controller");
    private List<KafkaServer> cluster = List.of(this);
    private Map<String, String> settings = Map.of();

    private KafkaServer(int id, boolean share) {
        super("kafka", share);
        this.id = id;
    }

    /** Finds or starts the node that tests share. It creates no topic on demand, and obeys ACLs where there are some. */
    public static KafkaServer shared() {
        return SharedServers.oneAtATime(() -> {
            KafkaServer server = new KafkaServer(1, true);
            server.settings = Map.of(
                    "authorizer.class.name", "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
                    "allow.everyone.if.no.acl.found", "true");
            server.launch();
            return server;
        });
    }

    /** Starts a cluster that keeps every record on all of its nodes, with further settings for each. */
    public static List<KafkaServer> cluster(int size, Map<String, String> settings) {
        List<KafkaServer> nodes = IntStream.rangeClosed(1, size)
                .mapToObj(id -> new KafkaServer(id, false))
                .toList();
        for (KafkaServer node : nodes) {
            node.cluster = nodes;
            node.settings = settings;
        }
        launchAll(nodes);
        return nodes;
    }

    /** Starts them side by side, since none is ready without a majority. */
    public static void launchAll(List<KafkaServer> nodes) {
        nodes.stream()
                .map(node -> CompletableFuture.runAsync(node::launch, task -> new Thread(task).start()))
                .toList()
                .forEach(CompletableFuture::join);
    }

    /** The value for {@code bootstrap.servers}. */
    public String addresses() {
        return cluster.stream().map(node -> "127.0.0.1:" + node.port()).collect(joining(","));
    }

    /** The file with a partition's first records. Cutting it while the node is down loses them, as a crash can. */
    public Path firstSegment(String topic, int partition) {
        return directory.resolve("data").resolve(topic + "-" + partition).resolve("0".repeat(20) + ".log");
    }

    @Override
    protected ProcessBuilder command() throws IOException {
        Path file = directory.resolve("server.properties");
        if (!Files.exists(file)) {
            try (Writer out = Files.newBufferedWriter(file)) {
                properties().store(out, null);
            }
            run(java("kafka.tools.StorageTool", "format", "--cluster-id", CLUSTER_ID, "--config", file.toString()));
        }
        return java("kafka.Kafka", file.toString());
    }

    @Override
    protected boolean ready() {
        return acceptsConnections();
    }

    private Properties properties() {
        String replicas = Integer.toString(cluster.size());
        String majority = Integer.toString(cluster.size() / 2 + 1);
        Properties all = new Properties();
        all.put("process.roles", "broker,controller");
        all.put("node.id", Integer.toString(id));
        all.put("listeners", "PLAINTEXT://127.0.0.1:" + port() + ",CONTROLLER://127.0.0.1:" + controllerPort);
        all.put("controller.listener.names", "CONTROLLER");
        all.put("listener.security.protocol.map", "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT");
        all.put(
                "controller.quorum.voters",
                cluster.stream()
                        .map(node -> node.id + "@127.0.0.1:" + node.controllerPort)
                        .collect(joining(",")));
        all.put("log.dirs", directory.resolve("data").toString());
        all.put("auto.create.topics.enable", "false");
        all.put("default.replication.factor", replicas);
        all.put("min.insync.replicas", majority);
        for (String internal : List.of("offsets.topic", "transaction.state.log", "share.coordinator.state.topic")) {
            all.put(internal + ".num.partitions", "1");
            all.put(internal + ".replication.factor", replicas);
        }
        all.put("transaction.state.log.min.isr", majority);
        all.put("share.coordinator.state.topic.min.isr", majority);
        // Kafka's own times would have every rebalance and every crash take most of a minute.
        all.put("group.initial.rebalance.delay.ms", "0");
        all.put("group.min.session.timeout.ms", "500");
        all.put("group.consumer.min.session.timeout.ms", "1000");
        all.put("group.consumer.session.timeout.ms", "6000");
        all.put("group.consumer.min.heartbeat.interval.ms", "100");
        all.put("group.consumer.heartbeat.interval.ms", "300");
        all.put("broker.session.timeout.ms", "4000");
        all.put("broker.heartbeat.interval.ms", "500");
        all.put("log.cleaner.backoff.ms", "200");
        all.put("log.cleaner.dedupe.buffer.size", "4194304");
        all.put("log.initial.task.delay.ms", "200");
        all.putAll(settings);
        return all;
    }

    private static ProcessBuilder java(String... arguments) {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx512m",
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-cp",
                Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
                        .map(entry -> Path.of(entry).toAbsolutePath().toString())
                        .collect(joining(File.pathSeparator))));
        command.addAll(List.of(arguments));
        return new ProcessBuilder(command);
    }
}
