package dev.seawall.config.internal;

import dev.seawall.config.internal.model.Service;
import dev.seawall.config.internal.model.ServiceReader;
import dev.seawall.config.internal.spring.SpringFiles;
import dev.seawall.config.internal.tree.FileText;
import dev.seawall.config.internal.tree.Node;
import dev.seawall.config.internal.tree.Spelling;
import dev.seawall.config.internal.tree.UnusableInput;
import dev.seawall.config.internal.tree.YamlTree;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads a {@code seawall.yaml} or a Spring {@code application.yaml}, and the files that it extends. */
public final class ConfigFiles {
    private static final int MAX_FILES = 8;
    private static final Pattern VARIABLE = Pattern.compile("\\$\\{([\\w.-]{1,200})(?::([^${}]*+))?}");

    private ConfigFiles() {}

    /** Reads one service from each file or project folder, and reports the problems of them all at once. */
    public static List<Service> readAll(List<Path> files, List<String> profiles) throws UnusableInput {
        List<Service> services = new ArrayList<>();
        Set<String> problems = new LinkedHashSet<>(); // a shared file's problems, once
        Map<String, Service> byName = new HashMap<>();
        for (Path file : new LinkedHashSet<>(files)) {
            try {
                Service service = ServiceReader.read(layersToCheck(file, profiles));
                Service namesake = byName.putIfAbsent(service.name(), service);
                if (namesake != null) {
                    problems.add(service.where() + ": the service '" + service.name() + "' is also in "
                            + namesake.where().file() + "; check one of them at a time");
                }
                services.add(service);
            } catch (UnusableInput e) {
                problems.addAll(e.problems());
            }
        }
        if (!problems.isEmpty()) {
            throw new UnusableInput(List.copyOf(problems));
        }
        return services;
    }

    private static List<Node.Block> layersToCheck(Path path, List<String> profiles) throws UnusableInput {
        if (!Files.isDirectory(path)) {
            return layers(path, YamlTree.bytesOf(path), profiles, 1);
        }
        if (SpringFiles.isProject(path)) {
            requireSpring(path);
            return SpringFiles.layersOfProject(path, profiles);
        }
        if (!Files.exists(path.resolve("seawall.yaml"))) {
            throw new UnusableInput(
                    path
                            + ": a folder with no seawall.yaml, and no application.yaml or application.properties in it or under src/main/resources");
        }
        return layers(path.resolve("seawall.yaml"));
    }

    /** The trees of a file, the most shared first. */
    public static List<Node.Block> layers(Path file) throws UnusableInput {
        return layers(file, YamlTree.bytesOf(file), List.of(), 1);
    }

    /** The same for a resource on the class path. */
    public static List<Node.Block> resourceLayers(String name) throws UnusableInput {
        try (InputStream in = classLoader().getResourceAsStream(name)) {
            if (in == null) {
                throw new UnusableInput(name + ": no such resource; name it with no leading slash");
            }
            return layers(Path.of(name), YamlTree.bytesOf(in), List.of(), 1);
        } catch (IOException e) {
            throw new UnusableInput(name + ": cannot be read: " + e);
        }
    }

    static ClassLoader classLoader() {
        return Objects.requireNonNullElse(
                Thread.currentThread().getContextClassLoader(), ConfigFiles.class.getClassLoader());
    }

    private static List<Node.Block> layers(Path file, byte[] bytes, List<String> profiles, int depth)
            throws UnusableInput {
        List<Node.Block> own = own(file, bytes, profiles);
        Optional<Node.Text> base = own.stream()
                .flatMap(layer -> layer.entries().stream())
                .filter(entry -> Spelling.plain(entry.key()).equals("extends"))
                .map(Node.Entry::value)
                .filter(Node.Text.class::isInstance)
                .map(Node.Text.class::cast)
                .findFirst();
        if (base.isEmpty() || base.get().text().isBlank()) {
            return own;
        }
        if (depth == MAX_FILES) {
            throw new UnusableInput(base.get().where() + ": extends: more than " + MAX_FILES
                    + " files deep; do they extend each other?");
        }
        Path shared;
        byte[] sharedBytes;
        try {
            shared = file.resolveSibling(base.get().text().strip());
            sharedBytes = YamlTree.bytesOf(shared);
        } catch (UnusableInput | InvalidPathException e) {
            throw new UnusableInput(base.get().where() + ": extends: " + e.getMessage());
        }
        List<Node.Block> layers = new ArrayList<>(layers(shared, sharedBytes, List.of(), depth + 1));
        layers.addAll(own);
        return layers;
    }

    private static List<Node.Block> own(Path file, byte[] bytes, List<String> profiles) throws UnusableInput {
        List<Node.Block> documents = FileText.documents(file, bytes, ConfigFiles::withVariables);
        boolean spring = documents.stream()
                .flatMap(document -> document.entries().stream())
                .anyMatch(entry -> entry.key().matches("(?s)(seawall|spring)(\\..*)?"));
        if (spring || FileText.isProperties(file)) {
            requireSpring(file);
            return SpringFiles.layersOfFile(file, FileText.documents(file, bytes, UnaryOperator.identity()), profiles);
        }
        if (documents.size() > 1) {
            throw new UnusableInput(documents.get(1).where() + ": a second document; remove the '---' before it");
        }
        return documents;
    }

    /** Replaces {@code ${NAME}} and {@code ${NAME:default}}. One that has no value and no default stays as it is. */
    private static String withVariables(String text) {
        return VARIABLE.matcher(text)
                .replaceAll(found -> Matcher.quoteReplacement(
                        Optional.ofNullable(System.getProperty(found.group(1), System.getenv(found.group(1))))
                                .orElse(found.group(found.group(2) == null ? 0 : 2))));
    }

    private static void requireSpring(Path file) throws UnusableInput {
        try {
            Class.forName("org.springframework.boot.SpringApplication", false, ConfigFiles.class.getClassLoader());
        } catch (ClassNotFoundException absent) {
            throw new UnusableInput(
                    file + ": Spring's settings are read with Spring Boot, which is not on the class path");
        }
    }
}
