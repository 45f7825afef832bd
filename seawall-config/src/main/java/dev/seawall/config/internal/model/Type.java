package dev.seawall.config.internal.model;

import dev.seawall.Priority;
import dev.seawall.config.internal.tree.Node;
import dev.seawall.config.internal.tree.Scalars;
import dev.seawall.config.internal.tree.Spelling;
import dev.seawall.internal.replica.ReplicaSource;
import java.net.URI;
import java.time.Duration;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;

/** A kind of value. Its parser throws {@link IllegalArgumentException} with the mend. */
public record Type<T>(String name, Function<Node, T> parser) {
    static final Type<Duration> DURATION = scalar("duration", Scalars::positiveDuration);
    static final Type<Duration> TIMEOUT = scalar("duration", Type::timeout);
    static final Type<Double> MULTIPLIER =
            scalar("rate", text -> Scalars.number(text, "x", 1, 100, "a number from 1 to 100; 1 is a fixed wait"));
    static final Type<String> JITTER = scalar("jitter", text -> oneOf(text, "full", "none"));
    static final Type<List<String>> KEYED_STAGES = listOf("keyed-stages", "breaker", "rate-limit", "bulkhead");
    static final List<String> STAGE_NAMES = List.of("timeout", "bulkhead", "retry", "hedge", "rate-limit", "breaker");
    static final Type<List<String>> STAGES = listOf("stages", STAGE_NAMES.toArray(String[]::new));
    static final Type<Duration> WAIT = scalar("duration", Scalars::duration);
    static final Type<Integer> COUNT = scalar("count", text -> Scalars.count(text, 1));
    static final Type<Integer> COUNT_FROM_ZERO = scalar("count", text -> Scalars.count(text, 0));
    static final Type<Double> SHARE = scalar("share", Scalars::share);
    static final Type<Double> RATE =
            scalar("rate", text -> Scalars.number(text, "/s", 1e-9, 1e9, "a number above zero, such as 50 or 0.5"));
    static final Type<Boolean> FLAG = scalar("flag", Scalars::flag);
    static final Type<String> NAME = scalar("text", Scalars::name);
    static final Type<String> TEXT = scalar("text", text -> Spelling.oneLine(Scalars.trim(text)));
    static final Type<String> URL = scalar("text", Type::url);
    /** The one value of {@code replicas} that is no address. */
    static final String DNS = "dns";

    static final Type<List<String>> ADDRESSES = new Type<>("names", node -> addresses(node, false));
    static final Type<List<String>> REPLICAS = new Type<>("names", node -> addresses(node, true));
    static final Type<Priority> PRIORITY = scalar("priority", Type::priority);
    static final Type<Step> CALLS = new Type<>("calls", node -> Step.of(node, false));
    static final Type<List<String>> NAMES =
            new Type<>("names", node -> items(node).stream().map(NAME.parser()).toList());

    private static <T> Type<T> scalar(String name, Function<String, T> parser) {
        return new Type<>(name, node -> {
            if (!(node instanceof Node.Text text)) {
                throw new IllegalArgumentException("expected one value, not a list or a block");
            }
            if (isBlank(node)) {
                throw new IllegalArgumentException("it has no value; give one, or remove the key");
            }
            return parser.apply(text.text());
        });
    }

    private static Type<List<String>> listOf(String name, String... words) {
        Type<String> word = scalar(name, text -> oneOf(text, words));
        return new Type<>(name, node -> {
            List<String> chosen = items(node).stream().map(word.parser()).toList();
            if (chosen.isEmpty()) {
                throw new IllegalArgumentException("the list is empty; give some of " + String.join(", ", words));
            }
            return chosen;
        });
    }

    private static String oneOf(String text, String... words) {
        return Arrays.stream(words)
                .filter(word -> Spelling.plain(word).equals(Spelling.plain(Scalars.trim(text))))
                .findFirst()
                .orElseThrow(() -> Scalars.wrong(text, "one of " + String.join(", ", words)));
    }

    private static Duration timeout(String text) {
        if (Scalars.lower(text).equals("none")) {
            throw new IllegalArgumentException(
                    "for a guard with no timeout, remove this key and list its stages, as in 'only: [rate-limit]'");
        }
        return Scalars.positiveDuration(text);
    }

    static boolean isBlank(Node node) {
        return node instanceof Node.Text text && List.of("", "~", "null").contains(Scalars.lower(text.text()));
    }

    /** A list, or one of its flat forms: text with commas, or a block of indexes. */
    static List<Node> items(Node node) {
        if (node instanceof Node.Items list) {
            return list.items();
        }
        if (node instanceof Node.Text text) {
            return Arrays.stream(text.text().split(","))
                    .filter(item -> !item.isBlank())
                    .<Node>map(item -> new Node.Text(text.where(), item))
                    .toList();
        }
        List<Node.Entry> entries = ((Node.Block) node).entries();
        if (!entries.stream().allMatch(entry -> entry.key().matches("\\d{1,9}"))) {
            throw new IllegalArgumentException("expected a list, such as [a, b]");
        }
        return entries.stream()
                .sorted(Comparator.comparingInt(entry -> Integer.parseInt(entry.key())))
                .map(Node.Entry::value)
                .toList();
    }

    /** A placeholder with no value passes, so that a file can be checked away from where it runs. */
    private static String url(String text) {
        String url = Scalars.trim(text);
        if (!url.contains("${") && !isHttp(url)) {
            throw new IllegalArgumentException("give an HTTP address in full, such as http://pricing:8080");
        }
        return url;
    }

    private static List<String> addresses(Node node, boolean mayBeDns) {
        List<String> texts =
                items(node).stream().map(scalar("text", Scalars::trim).parser()).toList();
        if (texts.isEmpty() || isBlank(node)) {
            throw new IllegalArgumentException(
                    "the list is empty; give at least one address, such as http://10.0.0.1:8080");
        }
        if (mayBeDns && texts.size() == 1 && Scalars.lower(texts.get(0)).equals(DNS)) {
            return List.of(DNS);
        }
        return texts.stream()
                .map(text ->
                        text.contains("${") ? text : ReplicaSource.parse(text).toString())
                .toList();
    }

    private static boolean isHttp(String url) {
        try {
            return Scalars.lower(url).matches("https?://.+") && URI.create(url).getAuthority() != null;
        } catch (IllegalArgumentException e) {
            return false;
        }
    }

    private static Priority priority(String text) {
        return Arrays.stream(Priority.values())
                .filter(priority -> priority.name().equalsIgnoreCase(Scalars.trim(text)))
                .findFirst()
                .orElseThrow(() -> Scalars.wrong(text, "critical, high, normal or low"));
    }
}
