package dev.seawall.cli.importer;

import dev.seawall.cli.text.SettingsWriter;
import dev.seawall.config.internal.spring.SpringDocument;
import dev.seawall.config.internal.tree.FileText;
import dev.seawall.config.internal.tree.Node;
import dev.seawall.config.internal.tree.PropertiesTree;
import dev.seawall.config.internal.tree.UnusableInput;
import dev.seawall.config.internal.tree.YamlTree;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Translates a whole file: one document for what always applies, and one for what each profile changes. */
final class FileImport {
    private static final int MAX_DOCUMENTS = 100;

    private FileImport() {}

    static String of(Path file) throws UnusableInput {
        String name = file.toString();
        SettingsWriter out = new SettingsWriter(FileText.isProperties(file));
        out.comment(0, "Imported from Resilience4j, with its defaults written out. Each comment marks a difference.");
        byte[] bytes = YamlTree.bytesOf(file);
        List<Node.Block> trees = FileText.isProperties(file)
                ? PropertiesTree.documents(name, bytes, UnaryOperator.identity())
                : LenientYaml.documents(name, bytes, warning -> out.comment(0, warning));
        if (trees.size() > MAX_DOCUMENTS) {
            throw new UnusableInput(name + ": more than " + MAX_DOCUMENTS + " documents; split the file");
        }
        List<SpringDocument> documents = trees.stream().map(SpringDocument::new).toList();
        if (documents.stream()
                .allMatch(document -> document.blocks("resilience4j")
                        .allMatch(block -> block.entries().isEmpty()))) {
            throw new UnusableInput(name + ": no resilience4j keys; give the YAML or .properties file that has them");
        }
        if (String.valueOf(file.getFileName()).matches("(application|bootstrap)-.*")) {
            out.comment(
                    0,
                    "This is one profile's file, read alone. If the main file has resilience4j keys too,"
                            + " join the two as documents of one file and import that.");
        }
        Set<Map<String, String>> activations = new LinkedHashSet<>();
        activations.add(Map.of());
        documents.forEach(document -> activations.add(activationOf(document)));
        OutputDocument base = new OutputDocument();
        for (Map<String, String> activation : activations) {
            List<SpringDocument> active = documents.stream()
                    .filter(document -> activationOf(document).isEmpty()
                            || activationOf(document).equals(activation))
                    .toList();
            OutputDocument document = new Translation(Resilience4jSettings.of(active)).over(base);
            document.writeTo(out, activation);
            if (activation.isEmpty()) {
                base = document;
            }
        }
        return out.text();
    }

    /** Returns the keys under {@code spring.config.activate}. A document that always applies has none. */
    private static Map<String, String> activationOf(SpringDocument document) {
        Map<String, String> activation = new LinkedHashMap<>();
        // spring.profiles is the spelling from before Spring Boot 2.4.
        Stream.of("spring.config.activate.on-profile", "spring.profiles")
                .flatMap(key -> document.list(key).stream())
                .forEach(profile ->
                        activation.merge("on-profile", profile.text(), (first, second) -> first + "," + second));
        document.text("spring.config.activate.on-cloud-platform")
                .ifPresent(platform ->
                        activation.put("on-cloud-platform", platform.text().strip()));
        return activation;
    }
}
