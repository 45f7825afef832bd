package dev.seawall.cli.drill;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.seawall.config.internal.tree.Node;
import dev.seawall.config.internal.tree.Problems;
import dev.seawall.config.internal.tree.Scalars;
import dev.seawall.config.internal.tree.Spelling;
import dev.seawall.config.internal.tree.UnusableInput;
import java.io.File;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Checks the settings, fills in defaults and makes the plan. */
final class PlanReader {
    private static final int MAX_PAGES = 50;
    private static final int MAX_REPLICAS = 50;
    private static final int MAX_REQUESTS = 2_000_000;
    private static final int MAX_SECONDS = 4 * 3600;
    private static final String[] KEYS = {
        "dependencies",
        "requests",
        "faults",
        "overload",
        "limit",
        "max-traffic",
        "warm-up",
        "healthy-for",
        "fault-for",
        "step-for",
        "recover-within",
        "start",
        "settled",
        "wait-for"
    };

    private static final List<PlannedFault> DEFAULT_FAULTS = Stream.of("latency", "black-hole", "reset", "stalled-body")
            .map(PlannedFault::parse)
            .toList();

    private final Problems problems = new Problems();
    private final Set<String> causes = new LinkedHashSet<>(List.of(Plan.OVERLOAD));
    private final Set<String> pageNames = new HashSet<>();

    private final EnvironmentValues environment;
    private final boolean allowsCommands;

    private PlanReader(EnvironmentValues environment, boolean allowsCommands) {
        this.environment = environment;
        this.allowsCommands = allowsCommands;
    }

    /** A flag replaces the file's key of the same name. */
    static Plan read(Node.Block file, Node.Block flags, EnvironmentValues environment, boolean allowsCommands)
            throws UnusableInput {
        PlanReader reader = new PlanReader(environment, allowsCommands);
        SectionReader top = new SectionReader(file, reader.problems, environment, KEYS);
        top.overrideWith(new SectionReader(flags, reader.problems, environment, KEYS));
        Plan plan = reader.plan(top);
        if (reader.problems.isEmpty()) {
            checkAsAWhole(plan, top);
        }
        reader.problems.throwIfAny();
        return plan;
    }

    private Plan plan(SectionReader top) {
        Optional<List<PlannedFault>> faults = faults(top);
        List<Plan.Dependency> dependencies = top.entries("dependencies").stream()
                .flatMap(entry -> dependency(entry, faults).stream())
                .toList();
        List<Plan.Page> pages = top.items("requests").stream()
                .flatMap(item -> page(item).stream())
                .toList();

        Plan.Timing timing = new Plan.Timing(
                time(top, "limit", 1),
                time(top, "warm-up", 5),
                time(top, "healthy-for", 5),
                time(top, "fault-for", 15),
                time(top, "step-for", 5),
                time(top, "recover-within", 45));
        double maxTraffic = top.optional("max-traffic", ValueParsers::multiple).orElse(2.5);
        Plan.Start start = new Plan.Start(command(top, "start"), time(top, "wait-for", 60));
        return new Plan(
                dependencies,
                pages,
                top.list("overload", ValueParsers::multiple),
                timing,
                maxTraffic,
                start,
                command(top, "settled"),
                environment);
    }

    private static Optional<List<PlannedFault>> faults(SectionReader section) {
        return section.has("faults") ? Optional.of(section.list("faults", PlannedFault::parse)) : Optional.empty();
    }

    /** One line is for the shell, and a list is a program with its arguments. The shell fills in its own variables, which so stay text. */
    private List<String> command(SectionReader top, String key) {
        List<Node> words = top.items(key);
        if (!words.isEmpty() && !allowsCommands && !words.get(0).where().equals(DrillFlags.WHERE)) {
            top.problem(words.get(0).where(), key + ": this runs a command. Read it, and then add --allow-commands");
        }
        if (words.size() != 1) {
            return top.list(key, PlanReader::expected);
        }
        return top.parseAsWritten(key, words.get(0), PlanReader::expected)
                .map(line -> File.separatorChar == '/' ? List.of("sh", "-c", line) : List.of("cmd", "/c", line))
                .orElse(List.of());
    }

    private static long time(SectionReader top, String key, int defaultSeconds) {
        return top.optional(key, ValueParsers::nanos).orElse(SECONDS.toNanos(defaultSeconds));
    }

    private Optional<Plan.Dependency> dependency(Node.Entry entry, Optional<List<PlannedFault>> faultsOfAll) {
        SectionReader section =
                new SectionReader(entry.value(), problems, environment, "listen", "target", "faults", "safe-to-repeat");
        Optional<List<PlannedFault>> faults = faults(section).or(() -> faultsOfAll);
        Optional<String> name =
                section.parseAsWritten("dependency", new Node.Text(entry.where(), entry.key()), Scalars::name);
        if (name.isPresent() && !causes.add(name.get())) {
            section.problem(entry.where(), "the name '" + name.get() + "' is taken; choose another");
        }
        List<Plan.Replica> replicas = replicas(section);
        List<String> safePaths = section.list("safe-to-repeat", ValueParsers::path);
        return name.map(known ->
                new Plan.Dependency(known, replicas, faults.orElse(DEFAULT_FAULTS), faults.isEmpty(), safePaths));
    }

    private static List<Plan.Replica> replicas(SectionReader section) {
        Stream.of("listen", "target")
                .filter(key -> section.items(key).isEmpty())
                .forEach(key -> section.problem("'" + key + "' is missing"));
        int listens = section.items("listen").size();
        if (listens > MAX_REPLICAS
                || (section.items("target").size() > 1
                        && section.items("target").size() != listens)) {
            section.problem("give 'listen' at most " + MAX_REPLICAS
                    + " ports, and 'target' one address for all of them or one for each");
        }
        List<InetSocketAddress> listen = section.list("listen", ValueParsers::address);
        List<InetSocketAddress> targets = section.list("target", ValueParsers::address);
        return IntStream.range(0, targets.isEmpty() ? 0 : listen.size())
                .mapToObj(each -> new Plan.Replica(listen.get(each), targets.get(each % targets.size())))
                .toList();
    }

    private Optional<Plan.Page> page(Node item) {
        SectionReader section = new SectionReader(
                item,
                problems,
                environment,
                "url",
                "name",
                "method",
                "headers",
                "body",
                "rate",
                "may-degrade",
                "expect");
        Optional<URI> url = section.required("url", ValueParsers::url);
        Optional<String> body = section.optional("body", text -> text);
        String method = section.optional("method", PlanReader::method).orElse(body.isPresent() ? "POST" : "GET");
        HttpRequest.Builder request = HttpRequest.newBuilder()
                .method(method, body.map(BodyPublishers::ofString).orElse(BodyPublishers.noBody()));
        for (Node.Entry header : section.entries("headers")) {
            section.parse("headers", header.value(), value -> addHeader(request, header.key(), value));
        }
        double rate = section.optional("rate", ValueParsers::rate).orElse(10.0);
        Set<String> mayDegrade = new HashSet<>();
        section.list("may-degrade", this::causesNamed).forEach(mayDegrade::addAll);
        String expect = section.optional("expect", PlanReader::expected).orElse("");
        Optional<String> givenName = section.optional("name", Scalars::name).map(environment::hide);
        return url.map(address -> {
            // As it was written, so that it has no value from the environment.
            String shown =
                    ((Node.Text) section.items("url").get(0)).text().strip().replaceFirst("(?s)[?#].*", "");
            String name = givenName.orElse(defaultName(method, shown));
            if (!pageNames.add(name)) {
                section.problem("two requests are called '" + name + "'; give one a 'name'");
            }
            return new Plan.Page(name, request.uri(address).build(), shown, rate, mayDegrade, expect);
        });
    }

    private static String defaultName(String method, String url) {
        String path = url.replaceFirst("(?i)^https?://[^/]*", "");
        return (method.equals("GET") ? "" : method + " ") + (path.isEmpty() ? "/" : path);
    }

    private static String expected(String text) {
        if (text.isBlank()) {
            throw new IllegalArgumentException("it has no value; give some text, or remove the key");
        }
        return text;
    }

    private static String method(String text) {
        String method = text.strip().toUpperCase(Locale.ROOT);
        if (!method.matches("[A-Z]+") || method.equals("CONNECT")) {
            throw new IllegalArgumentException("'" + text + "' cannot be sent; use GET, POST or the like");
        }
        return method;
    }

    @SuppressWarnings("UnusedException") // the JDK's message quotes the value, which may be a secret
    private static HttpRequest.Builder addHeader(HttpRequest.Builder request, String name, String value) {
        try {
            return request.header(name, value);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("'" + name + "' cannot be sent: its name or value has a character that"
                    + " HTTP forbids, or it is one that the client sets itself, such as Host or Content-Length");
        }
    }

    private Set<String> causesNamed(String text) {
        if (causes.contains(text.strip())) {
            return Set.of(text.strip());
        }
        return switch (Spelling.plain(text)) {
            case "true", "yes" -> causes;
            case "false", "no" -> Set.of();
            default ->
                throw new IllegalArgumentException(
                        "'" + text + "' is no dependency; use true, false or some of " + String.join(", ", causes));
        };
    }

    private static void checkAsAWhole(Plan plan, SectionReader top) {
        if (plan.pages().isEmpty() || plan.pages().size() > MAX_PAGES) {
            top.problem("give 1 to " + MAX_PAGES + " requests, with --url or under 'requests'");
        }
        List<Double> steps = plan.overloadSteps();
        if (plan.faultCount() == 0 && steps.isEmpty()) {
            top.problem("nothing to try; give a dependency and a fault, or an overload ramp");
        }
        if (!steps.equals(steps.stream().sorted().toList())) {
            top.problem("overload: give the steps in rising order, such as 2x, 5x, 10x");
        }
        Plan.Timing timing = plan.timing();
        long shortest = Math.min(timing.healthy(), timing.fault());
        shortest = steps.isEmpty() ? shortest : Math.min(shortest, timing.overloadStep());
        for (Plan.Page page : plan.pages()) {
            if (page.rate() * shortest < 1e9) {
                top.problem(
                        page.name() + " would not be requested in every phase; raise its rate or lengthen the phases");
            }
        }
        if (plan.mostSeconds() > MAX_SECONDS || plan.mostRequests() > MAX_REQUESTS) {
            top.problem(String.format(
                    Locale.ROOT,
                    "this could take %.0f s and send %.0f requests, and the limits are %d s and %d; split the drill",
                    plan.mostSeconds(),
                    plan.mostRequests(),
                    MAX_SECONDS,
                    MAX_REQUESTS));
        }
    }
}
