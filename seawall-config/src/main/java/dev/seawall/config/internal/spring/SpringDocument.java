package dev.seawall.config.internal.spring;

import dev.seawall.config.internal.tree.FlatTree;
import dev.seawall.config.internal.tree.Node;
import dev.seawall.config.internal.tree.Spelling;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;

/** One document of a Spring file, whose keys may be nested, dotted or both. Spring says which spellings are one name. */
public final class SpringDocument {
    /** Aliases can repeat a long key many times, and no setting has one. */
    private static final int LONGEST_NAME = 300;

    private final Node.Block root;
    private final Map<ConfigurationPropertyName, Node.Text> values = new LinkedHashMap<>();

    public SpringDocument(Node.Block written) {
        FlatTree tree = new FlatTree(written.where());
        written.entries().forEach(tree::put);
        root = tree.block();
        root.entries().forEach(entry -> collect(entry.key(), entry.value()));
    }

    private void collect(String name, Node node) {
        if (name.length() > LONGEST_NAME) {
            return;
        }
        if (node instanceof Node.Text text) {
            values.put(nameOf(name), text);
        } else if (node instanceof Node.Block block) {
            block.entries().forEach(entry -> collect(name + "." + entry.key(), entry.value()));
        } else if (node instanceof Node.Items list) {
            for (int i = 0; i < list.items().size(); i++) {
                collect(name + "." + i, list.items().get(i));
            }
        }
    }

    private static ConfigurationPropertyName nameOf(String dottedKey) {
        return ConfigurationPropertyName.adapt(dottedKey, '.');
    }

    /** Returns what stands under a key at the top, as it is written. */
    public Stream<Node.Block> blocks(String key) {
        return root.entries().stream()
                .filter(entry -> Spelling.plain(entry.key()).equals(key))
                .flatMap(entry -> entry.value() instanceof Node.Block block ? Stream.of(block) : Stream.empty());
    }

    public Optional<Node.Text> text(String dottedKey) {
        return Optional.ofNullable(values.get(nameOf(dottedKey)));
    }

    /** Returns the value in the last of the documents that has the key. */
    public static Optional<Node.Text> textIn(List<SpringDocument> documents, String dottedKey) {
        return documents.stream()
                .flatMap(document -> document.text(dottedKey).stream())
                .reduce((weaker, stronger) -> stronger);
    }

    /** Returns the values of all keys below this one. */
    public Stream<Node.Text> under(String dottedKey) {
        ConfigurationPropertyName ancestor = nameOf(dottedKey);
        return values.entrySet().stream()
                .filter(entry -> ancestor.isAncestorOf(entry.getKey()))
                .map(Map.Entry::getValue);
    }

    /** Spring takes a list, indexed keys, or one value with commas in it. */
    public List<Node.Text> list(String dottedKey) {
        Stream<Node.Text> items = Stream.iterate(0, index -> index + 1)
                .map(index -> text(dottedKey + "." + index))
                .takeWhile(Optional::isPresent)
                .flatMap(Optional::stream);
        return Stream.concat(text(dottedKey).stream(), items)
                .flatMap(text ->
                        Stream.of(text.text().split(",", -1)).map(part -> new Node.Text(text.where(), part.strip())))
                .filter(text -> !text.text().isEmpty())
                .toList();
    }
}
