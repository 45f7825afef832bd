package dev.seawall.config.internal.spring;

import dev.seawall.config.internal.model.BootPool;
import dev.seawall.config.internal.tree.FileText;
import dev.seawall.config.internal.tree.Node;
import dev.seawall.config.internal.tree.UnusableInput;
import dev.seawall.config.internal.tree.YamlTree;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.springframework.core.env.Profiles;
import org.springframework.core.env.StandardEnvironment;

/** The documents that a Spring application would read from its files, the weakest first. */
public final class SpringFiles {
    private static final List<String> FOLDERS =
            List.of("src/main/resources", "src/main/resources/config", "", "config");
    private static final List<String> ENDINGS = List.of(".yaml", ".yml", ".properties");
    private static final int MOST_FILES = 100;
    private static final int LONGEST_EXPRESSION = 500;

    private final Path project;
    private final StandardEnvironment machine = new StandardEnvironment();
    private final Set<String> profiles = new LinkedHashSet<>();
    private final Set<String> profilesWithSettings = new HashSet<>();
    private final Set<Path> alreadyRead = new HashSet<>();
    private final List<SpringDocument> documents = new ArrayList<>();

    private SpringFiles(Path project) {
        this.project = project;
    }

    /** Returns the {@code seawall} keys of one file's documents that apply under these profiles. */
    public static List<Node.Block> layersOfFile(Path file, List<Node.Block> written, List<String> profiles)
            throws UnusableInput {
        SpringFiles files = new SpringFiles(file);
        files.profiles.addAll(profiles);
        for (Node.Block each : written) {
            SpringDocument document = new SpringDocument(each);
            if (files.applies(document)) {
                files.documents.add(document);
            }
        }
        files.requireSettingsFor(profiles);
        return files.layers(written.get(0).where() + ": a Spring file with no keys under 'seawall:'");
    }

    public static boolean isProject(Path folder) {
        return !filesNamed(folder, "application").isEmpty();
    }

    /** The same for a project's files and those that they import. With no profiles, it takes the ones that the files activate. */
    public static List<Node.Block> layersOfProject(Path folder, List<String> chosen) throws UnusableInput {
        SpringFiles withoutProfiles = new SpringFiles(folder);
        withoutProfiles.readAll("application");
        SpringFiles files = new SpringFiles(folder);
        List<String> active = chosen.isEmpty() ? withoutProfiles.names("spring.profiles.active") : chosen;
        Deque<String> due = new ArrayDeque<>(withoutProfiles.names("spring.profiles.include"));
        due.addAll(active);
        if (due.isEmpty()) {
            due.addAll(withoutProfiles.names("spring.profiles.default"));
        }
        for (String profile = due.isEmpty() ? "default" : due.poll(); profile != null; profile = due.poll()) {
            if (files.profiles.add(profile)) {
                List<String> members = withoutProfiles.names("spring.profiles.group." + profile);
                for (int i = members.size() - 1; i >= 0; i--) {
                    due.addFirst(members.get(i));
                    files.profilesWithSettings.add(profile);
                }
            }
        }
        files.readAll("application");
        for (String profile : files.profiles) {
            if (profile.matches("[\\w.+@-]+") && files.readAll("application-" + profile)) {
                files.profilesWithSettings.add(profile);
            }
        }
        files.requireSettingsFor(chosen);
        return files.layers(folder + ": none of its files has keys under 'seawall:'"
                + (active.isEmpty() ? "; choose a profile with --profile" : " for the profiles " + active));
    }

    /** A misspelt profile would be checked as if it were the default one. */
    private void requireSettingsFor(List<String> chosen) throws UnusableInput {

        for (String profile : chosen) {
            if (!profilesWithSettings.contains(profile)) {
                throw new UnusableInput(project + ": no file or document is for the profile '" + profile + "'");
            }
        }
    }

    private static List<Path> filesNamed(Path folder, String name) {
        return FOLDERS.stream()
                .flatMap(place ->
                        ENDINGS.stream().map(ending -> folder.resolve(place).resolve(name + ending)))
                .filter(Files::isRegularFile)
                .toList();
    }

    private boolean readAll(String name) throws UnusableInput {
        List<Path> files = filesNamed(project, name);
        for (Path file : files) {
            read(file);
        }
        return !files.isEmpty();
    }

    private void read(Path file) throws UnusableInput {
        if (!alreadyRead.add(file.toAbsolutePath().normalize())) {
            return;
        }
        if (alreadyRead.size() > MOST_FILES) {
            throw new UnusableInput(project + ": more than " + MOST_FILES + " files of settings");
        }
        byte[] bytes = YamlTree.bytesOf(file);
        if (FileText.of(file.toString(), bytes)
                .lines()
                .allMatch(line -> line.isBlank() || line.strip().matches("(?s)[#!].*|---"))) {
            return; // a new project's file is empty
        }
        for (Node.Block each : FileText.documents(file, bytes, UnaryOperator.identity())) {
            SpringDocument document = new SpringDocument(each);
            if (applies(document)) {
                documents.add(document);
                for (Node.Text location : document.list("spring.config.import")) {
                    readImport(file, location);
                }
            }
        }
    }

    /** Only files can be read, and not a config server or a tree of secrets. */
    private void readImport(Path importer, Node.Text location) throws UnusableInput {
        String name = fill(location.text()).replaceFirst("^optional:", "");
        List<Path> candidates;
        try {
            if (name.startsWith("classpath:")) {
                String resource = name.replaceFirst("classpath:/*", "");
                candidates = List.of(project.resolve(FOLDERS.get(0)).resolve(resource), project.resolve(resource));
            } else {
                candidates = List.of(
                        name.startsWith("file:")
                                ? project.resolve(name.substring("file:".length()))
                                : importer.resolveSibling(name));
            }
        } catch (InvalidPathException noFile) {
            candidates = List.of();
        }
        Optional<Path> file = candidates.stream().filter(Files::isRegularFile).findFirst();
        if (file.isPresent()) {
            read(file.get());
        } else if (!location.text().startsWith("optional:")) {
            throw new UnusableInput(
                    location.where() + ": spring.config.import names what is no file here, so its settings cannot"
                            + " be checked; name the files to check one by one");
        }
    }

    private boolean applies(SpringDocument document) throws UnusableInput {
        List<Node.Text> expressions = document.list("spring.config.activate.on-profile");
        boolean holds = expressions.isEmpty();
        for (Node.Text expression : expressions) {
            holds |= holds(expression);
        }
        return holds
                && (expressions.isEmpty() || !profiles.isEmpty())
                && document.text("spring.config.activate.on-cloud-platform").isEmpty();
    }

    private List<String> names(String key) {
        return documents.stream()
                .map(document -> document.list(key))
                .filter(list -> !list.isEmpty())
                .reduce((weaker, stronger) -> stronger)
                .orElse(List.of())
                .stream()
                .map(name -> fill(name.text()))
                .toList();
    }

    private boolean holds(Node.Text expression) throws UnusableInput {
        try {
            if (expression.text().length() > LONGEST_EXPRESSION) {
                throw new IllegalArgumentException("it is too long");
            }
            // Spring stops at the first name that decides, and a misspelt profile is told by all of them.
            profilesWithSettings.addAll(List.of(expression.text().split("[()&|!\\s]+", -1)));
            return Profiles.of(expression.text()).matches(profiles::contains);
        } catch (IllegalArgumentException malformed) {
            throw new UnusableInput(expression.where()
                    + ": on-profile: write names joined by &, | and !, with brackets where & and | meet, in "
                    + LONGEST_EXPRESSION + " characters at most");
        }
    }

    /** The system's properties and the environment come before the files, as they do in Spring. */
    private String fill(String text) {
        return Placeholders.fill(
                text,
                name -> machine.getPropertySources().stream()
                        .flatMap(source ->
                                Stream.ofNullable(source.getProperty(name)).map(String::valueOf))
                        .findFirst()
                        .or(() -> SpringDocument.textIn(documents, name).map(Node.Text::text)));
    }

    private Node fill(Node node) {
        if (node instanceof Node.Text text) {
            return new Node.Text(text.where(), fill(text.text()));
        }
        if (node instanceof Node.Items list) {
            return new Node.Items(
                    list.where(), list.items().stream().map(this::fill).toList());
        }
        return new Node.Block(
                node.where(),
                ((Node.Block) node)
                        .entries().stream()
                                .map(entry -> new Node.Entry(entry.where(), entry.key(), fill(entry.value())))
                                .toList());
    }

    private List<Node.Block> layers(String ifThereAreNone) throws UnusableInput {
        Function<String, Optional<Node.Text>> property =
                key -> SpringDocument.textIn(documents, key).map(text -> (Node.Text) fill(text));
        List<Node.Block> layers = new ArrayList<>();
        documents.stream()
                .flatMap(document -> document.blocks("seawall"))
                .forEach(block -> layers.add((Node.Block) fill(block)));
        if (layers.isEmpty()) {
            throw new UnusableInput(ifThereAreNone);
        }
        property.apply("spring.application.name")
                .ifPresent(name -> layers.add(
                        0, new Node.Block(name.where(), List.of(new Node.Entry(name.where(), "service", name)))));
        property.apply("spring.cloud.openfeign.circuitbreaker.enabled")
                .filter(flag -> flag.text().strip().equalsIgnoreCase("true"))
                .ifPresent(flag -> layers.add(
                        0,
                        new Node.Block(flag.where(), List.of(new Node.Entry(flag.where(), "undeclared-ids", flag)))));
        BootPool.layer(property).ifPresent(pool -> layers.add(0, pool));
        return layers;
    }
}
