package dev.seawall.cli.importer;

import dev.seawall.config.internal.tree.Node;
import dev.seawall.config.internal.tree.Origin;
import dev.seawall.config.internal.tree.Problems;
import dev.seawall.config.internal.tree.Scalars;
import dev.seawall.config.internal.tree.Spelling;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What is written under one instance or config of one module. A later key replaces an earlier one. */
final class Declaration {
    static final String BASE_CONFIG = "baseConfig";
    private static final int MAX_QUOTED = 300;

    final Resilience4jModule module;
    final String name;
    final Origin where;
    final Map<String, Value> values = new HashMap<>();
    final Map<String, String> notes = new LinkedHashMap<>();

    Declaration(Resilience4jModule module, String name, Origin where) {
        this.module = module;
        this.name = name;
        this.where = where;
    }

    Optional<String> baseConfig() {
        return Optional.ofNullable(values.get(BASE_CONFIG)).map(Value::text);
    }

    void read(Node.Entry entry, Function<String, Optional<String>> placeholders, Problems problems) {
        Map<String, ValueKind> kinds = new HashMap<>(module.carriedKeys());
        kinds.put(BASE_CONFIG, ValueKind.WORD);
        String plain = Spelling.plain(entry.key());
        String key = kinds.keySet().stream()
                .filter(each -> Spelling.plain(each).equals(plain))
                .findFirst()
                .orElse("");
        ValueKind kind = kinds.get(key);
        if (kind == null) {
            notes.put(plain, notCarried(module.prefix + " ", entry, UncarriedKeys.reason(module, entry.key())));
            return;
        }
        String written = textOf(entry.value());
        try {
            if (kind != ValueKind.CLASSES && !(entry.value() instanceof Node.Text)) {
                throw new IllegalArgumentException("expected one value, not a list or a block");
            }
            if (kind != ValueKind.CLASSES
                    && placeholders.apply(written).filter(String::isEmpty).isPresent()) {
                if (!written.isEmpty()) {
                    notes.put(
                            plain,
                            notCarried(module.prefix + " ", entry, "its default is empty, so it was read as not set"));
                }
                values.remove(key);
                return;
            }
            Value value = Value.read(kind, written, placeholders);
            values.put(key, value);
            boolean choosesKeys = kind == ValueKind.FLAG || kind == ValueKind.WINDOW_TYPE || kind == ValueKind.WORD;
            if (choosesKeys && (value.isVariable() || !value.note().isEmpty())) {
                notes.put(
                        plain,
                        notCarried(
                                module.prefix + " ",
                                entry,
                                "it decides which keys are written, so it cannot stay a variable; its default was used"));
            }
        } catch (IllegalArgumentException e) {
            problems.add(entry.where(), entry.key() + ": " + e.getMessage());
        }
    }

    static String notCarried(String prefix, Node.Entry entry, String reason) {
        String value = describe(entry.value());
        String quoted = value.length() > MAX_QUOTED ? value.substring(0, MAX_QUOTED) + "..." : value;
        return "Not carried over, line " + entry.where().line() + ": " + prefix + entry.key() + " = " + quoted + " ("
                + reason + ")";
    }

    private static String describe(Node node) {
        return node instanceof Node.Block block
                        && !block.entries().stream()
                                .allMatch(entry -> entry.key().matches("\\d+"))
                ? block.entries().stream()
                        .map(entry -> entry.key() + ": " + describe(entry.value()))
                        .collect(Collectors.joining(", ", "{", "}"))
                : textOf(node);
    }

    /** A list, in any of its forms, as text with commas. */
    static String textOf(Node node) {
        if (node instanceof Node.Text text) {
            String value = Scalars.trim(text.text());
            return value.equals("~") || value.equalsIgnoreCase("null") ? "" : value;
        }
        Stream<Node> items = node instanceof Node.Items list
                ? list.items().stream()
                : ((Node.Block) node).entries().stream().map(Node.Entry::value);
        return items.map(Declaration::textOf).collect(Collectors.joining(", "));
    }
}
