package dev.seawall.cli.drill;

import dev.seawall.config.internal.tree.Node;
import dev.seawall.config.internal.tree.Origin;
import dev.seawall.config.internal.tree.Problems;
import dev.seawall.config.internal.tree.Spelling;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** Reads one block strictly. A problem is noted and reading goes on, so that the user sees them all at once. */
final class SectionReader {
    private final Origin where;
    private final Problems problems;
    private final EnvironmentValues environment;
    private final Map<String, Node> values = new LinkedHashMap<>();

    SectionReader(Node block, Problems problems, EnvironmentValues environment, String... keys) {
        this.environment = environment;
        this.where = block.where();
        this.problems = problems;
        for (Node.Entry entry : entriesOf(block)) {
            Optional<String> key = List.of(keys).stream()
                    .filter(known -> Spelling.plain(known).equals(Spelling.plain(entry.key())))
                    .findFirst();
            if (key.isEmpty()) {
                problems.addUnknown(entry.where(), "unknown key '" + entry.key() + "'", entry.key(), List.of(keys));
            } else if (values.put(key.get(), entry.value()) != null) {
                problem(entry.where(), "'" + key.get() + "' is given twice; keep one");
            }
        }
    }

    void overrideWith(SectionReader other) {
        values.putAll(other.values);
    }

    boolean has(String key) {
        return values.containsKey(key);
    }

    <T> Optional<T> optional(String key, Function<String, T> parser) {
        return Optional.ofNullable(values.get(key)).flatMap(value -> parse(key, value, parser));
    }

    <T> Optional<T> required(String key, Function<String, T> parser) {
        if (!has(key)) {
            problem("'" + key + "' is missing");
        }
        return optional(key, parser);
    }

    /** A list, of which a single value is the short form. */
    List<Node> items(String key) {
        Node value = values.get(key);
        if (value == null) {
            return List.of();
        }
        return value instanceof Node.Items list ? list.items() : List.of(value);
    }

    <T> List<T> list(String key, Function<String, T> parser) {
        List<T> parsed = new ArrayList<>();
        items(key).forEach(item -> parse(key, item, parser).ifPresent(parsed::add));
        return parsed;
    }

    /** A block whose keys the user chooses. */
    List<Node.Entry> entries(String key) {
        Node value = values.get(key);
        return value == null ? List.of() : entriesOf(value);
    }

    /** A flag's value has been through the user's shell, so only the file's placeholders are filled. */
    <T> Optional<T> parse(String key, Node value, Function<String, T> parser) {
        return parseAsWritten(
                key, value, value.where().equals(DrillFlags.WHERE) ? parser : parser.compose(environment::fill));
    }

    <T> Optional<T> parseAsWritten(String key, Node value, Function<String, T> parser) {
        try {
            if (value instanceof Node.Text text) {
                return Optional.of(parser.apply(text.text()));
            }
            problem(value.where(), key + ": expected one value, not a list or block; if it is text, put it in quotes");
        } catch (IllegalArgumentException e) {
            problem(value.where(), key + ": " + environment.hide(String.valueOf(e.getMessage())));
        }
        return Optional.empty();
    }

    void problem(String message) {
        problem(where, message);
    }

    void problem(Origin place, String message) {
        problems.add(place, message);
    }

    private List<Node.Entry> entriesOf(Node value) {
        if (value instanceof Node.Block block) {
            return block.entries();
        }
        problem(value.where(), "expected 'key: value' pairs here");
        return List.of();
    }
}
