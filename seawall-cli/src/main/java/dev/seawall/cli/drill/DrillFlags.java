package dev.seawall.cli.drill;

import dev.seawall.config.internal.tree.Node;
import dev.seawall.config.internal.tree.Origin;
import dev.seawall.config.internal.tree.UnusableInput;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Option;

/** The flags that mirror the drill file's keys. */
final class DrillFlags {
    static final Origin WHERE = new Origin("command line", 0);

    @ArgGroup(exclusive = false, multiplicity = "0..*", heading = "%nFor each dependency:%n")
    List<DependencyFlags> dependencies = new ArrayList<>();

    @ArgGroup(exclusive = false, multiplicity = "0..*", heading = "%nFor each request, starting with --url:%n")
    List<RequestFlags> requests = new ArrayList<>();

    @Option(
            names = "--fault",
            split = ",",
            paramLabel = "FAULT",
            description =
                    "latency=30s, black-hole, reset, stalled-body (the default is these four), refuse, lost-response, status=503, errors=30%%, quota=20/s or flapping=2s. Add ' on /path' for one path.")
    List<String> faults = new ArrayList<>();

    @Option(
            names = "--overload",
            split = ",",
            paramLabel = "MULTIPLE",
            description = "Steps of an overload ramp, such as 2x,5x,10x.")
    List<String> overload = new ArrayList<>();

    @Option(names = "--limit", paramLabel = "TIME", description = "How long a user waits for an answer (1s).")
    @Nullable
    String limit;

    @Option(
            names = "--max-traffic",
            paramLabel = "MULTIPLE",
            description = "How far calls to a failing dependency may multiply (2.5x).")
    @Nullable
    String maxTraffic;

    @Option(names = "--warm-up", paramLabel = "TIME", description = "Rising load that is not judged (5s).")
    @Nullable
    String warmUp;

    @Option(names = "--healthy-for", paramLabel = "TIME", description = "Length of the healthy phase (5s).")
    @Nullable
    String healthyFor;

    @Option(names = "--fault-for", paramLabel = "TIME", description = "Length of each fault (15s).")
    @Nullable
    String faultFor;

    @Option(names = "--step-for", paramLabel = "TIME", description = "Length of each overload step (5s).")
    @Nullable
    String stepFor;

    @Option(names = "--recover-within", paramLabel = "TIME", description = "How long recovery may take (45s).")
    @Nullable
    String recoverWithin;

    @Option(
            names = "--start",
            paramLabel = "COMMAND",
            description = "Starts the service once the proxies are open, and stops it at the end.")
    @Nullable
    String start;

    @Option(
            names = "--settled",
            paramLabel = "COMMAND",
            description = "Exits with 0 once the background work has caught up, with nothing lost or doubled.")
    @Nullable
    String settled;

    @Option(names = "--wait-for", paramLabel = "TIME", description = "How long the service may take to listen (60s).")
    @Nullable
    String waitFor;

    static final class DependencyFlags {
        @Option(names = "--dependency", required = true, paramLabel = "NAME", description = "Its name in the report.")
        String name = "";

        @Option(
                names = "--listen",
                required = true,
                paramLabel = "[HOST:]PORT",
                description = "Where the proxy listens. Point the service here. Separate replicas with commas.")
        String listen = "";

        @Option(
                names = "--target",
                required = true,
                paramLabel = "[HOST:]PORT",
                description = "Where the dependency really is.")
        String target = "";

        @Option(
                names = "--safe-to-repeat",
                split = ",",
                paramLabel = "PATH",
                description = "Paths where a POST may come again with no key.")
        List<String> safePaths = new ArrayList<>();
    }

    static final class RequestFlags {
        @Option(names = "--url", required = true, paramLabel = "URL", description = "A URL of the service to load.")
        @Nullable
        String url;

        @Option(names = "--name", paramLabel = "NAME", description = "Its name in the report (the path).")
        @Nullable
        String name;

        @Option(names = "--method", paramLabel = "METHOD", description = "GET, or POST if there is a body.")
        @Nullable
        String method;

        @Option(names = "--header", paramLabel = "'NAME: VALUE'", description = "Sent, and never reported.")
        List<String> headers = new ArrayList<>();

        @Option(names = "--body", paramLabel = "TEXT", description = "The request's body.")
        @Nullable
        String body;

        @Option(names = "--rate", paramLabel = "N", description = "Requests a second (10).")
        @Nullable
        String rate;

        @Option(
                names = "--may-degrade",
                arity = "0..1",
                fallbackValue = "true",
                split = ",",
                paramLabel = "NAME",
                description =
                        "It may give an error or a fallback, on time, while these dependencies fail or under 'overload'. With no names: always.")
        List<String> mayDegrade = new ArrayList<>();

        @Option(
                names = "--expect",
                paramLabel = "TEXT",
                description = "Text that a full answer has and a fallback lacks.")
        @Nullable
        String expect;
    }

    Node.Block settings() throws UnusableInput {
        Entries named = new Entries();
        for (DependencyFlags each : dependencies) {
            named.add(
                    each.name,
                    new Entries()
                            .texts("listen", List.of(each.listen.split(",", -1)))
                            .texts("target", List.of(each.target.split(",", -1)))
                            .texts("safe-to-repeat", each.safePaths)
                            .block());
        }
        List<Node> pages = new ArrayList<>();
        for (RequestFlags each : requests) {
            pages.add(request(each));
        }
        return new Entries()
                .nested("dependencies", named)
                .items("requests", pages)
                .texts("faults", faults)
                .texts("overload", overload)
                .text("limit", limit)
                .text("max-traffic", maxTraffic)
                .text("warm-up", warmUp)
                .text("healthy-for", healthyFor)
                .text("fault-for", faultFor)
                .text("step-for", stepFor)
                .text("recover-within", recoverWithin)
                .text("start", start)
                .text("settled", settled)
                .text("wait-for", waitFor)
                .block();
    }

    private static Node request(RequestFlags flags) throws UnusableInput {
        Entries headers = new Entries();
        for (String header : flags.headers) {
            String[] parts = header.split(":", 2);
            if (parts.length < 2) {
                throw new UnusableInput("--header: write it as 'Name: value'");
            }
            headers.text(parts[0].strip(), parts[1].strip());
        }
        return new Entries()
                .text("url", flags.url)
                .text("name", flags.name)
                .text("method", flags.method)
                .nested("headers", headers)
                .text("body", flags.body)
                .text("rate", flags.rate)
                .texts("may-degrade", flags.mayDegrade)
                .text("expect", flags.expect)
                .block();
    }

    /** Collects the flags that were given, and leaves out the rest. */
    private static final class Entries {
        private final List<Node.Entry> entries = new ArrayList<>();

        Entries add(String key, Node value) {
            entries.add(new Node.Entry(WHERE, key, value));
            return this;
        }

        Entries text(String key, @Nullable String text) {
            return text == null ? this : add(key, new Node.Text(WHERE, text));
        }

        Entries texts(String key, List<String> texts) {
            return items(
                    key,
                    texts.stream().<Node>map(text -> new Node.Text(WHERE, text)).toList());
        }

        Entries items(String key, List<Node> items) {
            return items.isEmpty() ? this : add(key, new Node.Items(WHERE, items));
        }

        Entries nested(String key, Entries inner) {
            return inner.entries.isEmpty() ? this : add(key, inner.block());
        }

        Node.Block block() {
            return new Node.Block(WHERE, entries);
        }
    }
}
