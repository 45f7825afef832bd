package dev.seawall.cli.deadletters;

import com.rabbitmq.client.Address;
import com.rabbitmq.client.ConnectionFactory;
import dev.seawall.messaging.Broker;
import dev.seawall.rabbitmq.RabbitBroker;
import java.io.IOException;
import java.io.PrintWriter;
import java.net.URI;
import java.net.URISyntaxException;
import java.security.GeneralSecurityException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.SSLContext;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** What both subcommands share: the queue, the broker, and exit code 2 when either cannot be used. */
@SuppressWarnings("NullAway.Init") // set by picocli
abstract class QueueCommand implements Callable<Integer> {
    /** What comes before the nodes, the nodes, and the rest, which holds no second URL. */
    private static final Pattern URL = Pattern.compile("([a-zA-Z]+://(?:[^/?#]*@)?)([^/?#@]+)(?!//)((?:[/?#].*)?)");

    @Parameters(paramLabel = "QUEUE", description = "The queue or topic that is consumed, such as orders.")
    String queue;

    @Option(
            names = "--url",
            paramLabel = "URL",
            description = "amqp[s]://USER:PASSWORD@HOST:PORT/VHOST, with commas between the HOST:PORT of a cluster's"
                    + " nodes. By default the variable RABBITMQ_URL.")
    String url = System.getenv().getOrDefault("RABBITMQ_URL", "");

    @Mixin
    KafkaOptions kafka;

    @Spec
    CommandSpec spec;

    abstract int run(Broker broker, PrintWriter out) throws IOException, InterruptedException;

    @Override
    public final Integer call() throws InterruptedException {
        try (Broker broker = broker()) {
            return run(broker, spec.commandLine().getOut());
        } catch (IOException | IllegalArgumentException e) {
            spec.commandLine().getErr().println(e.getMessage());
            return 2;
        }
    }

    /** A sender's text must not steer the terminal. */
    static String printable(String text) {
        return text.replaceAll("[\\p{Cc}\\p{Cf}]", "?");
    }

    private Broker broker() throws IOException {
        if (kafka.isChosen()) {
            if (spec.commandLine().getParseResult().hasMatchedOption("--url")) {
                throw new IOException("--url is for RabbitMQ, and the other options are for Kafka; give one kind");
            }
            return kafka.broker();
        }
        if (url.isBlank()) {
            throw new IOException(
                    "Name the broker with --url or RABBITMQ_URL, such as amqp://localhost, or for Kafka with --bootstrap-server");
        }
        try {
            Matcher parts = URL.matcher(url.strip().replaceFirst("/$", "")); // a last slash names the empty vhost
            if (!parts.matches()) {
                throw new URISyntaxException("", "no host");
            }
            List<ConnectionFactory> nodes = new ArrayList<>();
            for (String node : parts.group(2).split(",", -1)) {
                nodes.add(factory(new URI(parts.group(1) + node + parts.group(3))));
            }
            return RabbitBroker.builder(nodes.get(0))
                    .addresses(nodes.stream()
                            .map(node -> new Address(node.getHost(), node.getPort()))
                            .toList())
                    .build();
        } catch (URISyntaxException
                | GeneralSecurityException
                | RuntimeException e) { // their text may hold the password
            throw new IOException("The URL is not of the form amqp[s]://USER:PASSWORD@HOST:PORT/VHOST;"
                    + " put commas between several HOST:PORT, and percent-encode any special characters");
        }
    }

    private static ConnectionFactory factory(URI uri) throws URISyntaxException, GeneralSecurityException {
        if (uri.getHost() == null) { // the client would go to localhost instead
            throw new URISyntaxException("", "no host");
        }
        ConnectionFactory factory = new ConnectionFactory();
        if ("amqps".equalsIgnoreCase(uri.getScheme())) { // older clients would trust any certificate
            factory.useSslProtocol(SSLContext.getDefault());
            factory.enableHostnameVerification();
        }
        factory.setUri(uri);
        return factory;
    }
}
