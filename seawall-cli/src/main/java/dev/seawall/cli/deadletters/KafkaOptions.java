package dev.seawall.cli.deadletters;

import dev.seawall.config.internal.tree.FileText;
import dev.seawall.config.internal.tree.UnusableInput;
import dev.seawall.kafka.KafkaBroker;
import dev.seawall.messaging.Broker;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Properties;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that choose Kafka. They have the names that Kafka's own tools give them. */
final class KafkaOptions {
    /** More than a settings file may have, so that a larger one is refused. */
    private static final int MOST_BYTES = 16 << 20;

    @Option(
            names = "--bootstrap-server",
            paramLabel = "HOST:PORT",
            description = "Kafka's brokers, with commas between them.")
    @Nullable
    String servers;

    @Option(
            names = "--command-config",
            paramLabel = "FILE",
            description = "Kafka's client properties, such as for TLS or SASL.")
    @Nullable
    Path file;

    @Option(
            names = "--group",
            paramLabel = "NAME",
            description = "On Kafka, only this consumer's dead letters. A replay needs it if several have some.")
    @Nullable
    String group;

    boolean isChosen() {
        return servers != null || file != null || group != null;
    }

    Broker broker() throws IOException {
        Properties properties = new Properties();
        if (file != null) {
            if (!Files.isReadable(file) || Files.isDirectory(file)) {
                throw new IOException(file + ": there is no such file, or it cannot be read");
            }
            try (InputStream in = Files.newInputStream(file)) {
                properties.load(new StringReader(FileText.of(file.toString(), in.readNBytes(MOST_BYTES))));
            } catch (UnusableInput e) {
                throw new IOException(e.getMessage(), e);
            }
        }
        // A service's own file may have these, and they are not about this command.
        List.of("group.id", "enable.auto.commit", "acks", "transactional.id").forEach(properties::remove);
        if (servers != null) {
            properties.put("bootstrap.servers", servers);
        } else if (!properties.containsKey("bootstrap.servers")) {
            throw new IOException("Name Kafka's brokers with --bootstrap-server, such as localhost:9092");
        }
        if (group != null) {
            properties.put("group.id", group);
        }
        return KafkaBroker.of(properties);
    }
}
