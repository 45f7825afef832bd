package dev.seawall.cli.importer;

import dev.seawall.config.internal.spring.Placeholders;
import dev.seawall.config.internal.spring.SpringDocument;
import dev.seawall.config.internal.tree.Node;
import dev.seawall.config.internal.tree.Problems;
import dev.seawall.config.internal.tree.Scalars;
import dev.seawall.config.internal.tree.Spelling;
import dev.seawall.config.internal.tree.UnusableInput;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The {@code resilience4j} keys of the documents that apply together. */
final class Resilience4jSettings {
    /** A placeholder, or a token that the build replaces. */
    private static final Pattern LEFT_OPEN = Pattern.compile("\\$\\{|@[\\w.-]++@");

    static final String DEFAULT = "default";
    private static final int MAX_DECLARATIONS = 2000;
    private static final int LONGEST_CHAIN = 32;

    /** About keys that belong to no instance or config. */
    final Set<String> notes = new LinkedHashSet<>();

    final boolean usesSpringCloud;

    private final Map<Resilience4jModule, Map<String, Declaration>> configs = new EnumMap<>(Resilience4jModule.class);
    private final Map<Resilience4jModule, Map<String, Declaration>> instances = new EnumMap<>(Resilience4jModule.class);
    private final List<SpringDocument> documents;
    private final Problems problems = new Problems();
    private int declarations;

    private Resilience4jSettings(List<SpringDocument> documents) {
        this.documents = documents;
        usesSpringCloud = documents.stream().anyMatch(Resilience4jSettings::usesSpringCloud);
    }

    /** Whether it shows that calls go through Spring Cloud CircuitBreaker, from Feign, a gateway or the factories. */
    private static boolean usesSpringCloud(SpringDocument document) {
        return hasCloudBreakerKeys(document)
                || Stream.of("spring.cloud.openfeign.circuitbreaker.enabled", "feign.circuitbreaker.enabled")
                        .flatMap(key -> document.text(key).stream())
                        .anyMatch(value -> !Scalars.lower(value.text()).equals("false"))
                || document.under("spring.cloud.gateway")
                        .anyMatch(value -> value.text().startsWith("CircuitBreaker"));
    }

    private static boolean hasCloudBreakerKeys(SpringDocument document) {
        return document.under("spring.cloud.circuitbreaker").findAny().isPresent();
    }

    /** Fills placeholders in from the file alone. Returns nothing if the value is known only where the application is built or run. */
    private Optional<String> fill(String written) {
        return Optional.of(Placeholders.fill(
                        written, name -> SpringDocument.textIn(documents, name).map(Node.Text::text)))
                .filter(text -> !LEFT_OPEN.matcher(text).find())
                .map(String::strip);
    }

    static Resilience4jSettings of(List<SpringDocument> documents) throws UnusableInput {
        Resilience4jSettings settings = new Resilience4jSettings(documents);
        for (SpringDocument document : documents) {
            for (Node.Entry module : document.blocks("resilience4j")
                    .flatMap(block -> block.entries().stream())
                    .toList()) {
                settings.readModule(module);
            }
        }
        settings.problems.throwIfAny();
        if (documents.stream().anyMatch(Resilience4jSettings::hasCloudBreakerKeys)) {
            settings.notes.add(
                    "The keys under spring.cloud.circuitbreaker were not read. If they turn a stage off, take it out of 'only'.");
        }
        return settings;
    }

    Map<String, Declaration> configs(Resilience4jModule module) {
        return configs.computeIfAbsent(module, unused -> new LinkedHashMap<>());
    }

    Map<String, Declaration> instances(Resilience4jModule module) {
        return instances.computeIfAbsent(module, unused -> new LinkedHashMap<>());
    }

    /** The declaration and those that it starts from, the nearest first, as Resilience4j 2.4 finds them. */
    Chain chain(Declaration first) throws UnusableInput {
        List<Declaration> levels = new ArrayList<>();
        for (Declaration level = first; level != null; level = parent(level)) {
            if (levels.contains(level) || levels.size() == LONGEST_CHAIN) {
                throw new UnusableInput(first.where + ": baseConfig: the configs that '" + first.name
                        + "' starts from form a loop, or are more than " + LONGEST_CHAIN + "; break the chain");
            }
            levels.add(level);
        }
        return new Chain(levels);
    }

    private @Nullable Declaration parent(Declaration level) {
        Map<String, Declaration> shared = configs(level.module);
        String base = level.baseConfig().orElse(null);
        if (base != null) {
            if (!shared.containsKey(base)) {
                level.notes.put(
                        Declaration.BASE_CONFIG,
                        level.module.prefix + " baseConfig '" + base
                                + "' is not in this file, so Resilience4j's defaults stand in for it. Add it and import again.");
            }
            return shared.get(base);
        }
        // A breaker alone looks for a config of its own name, and its configs do not start from the default one.
        Declaration namesake = level.module == Resilience4jModule.BREAKER ? shared.get(level.name) : null;
        if (namesake != null) {
            return namesake.equals(level) ? null : namesake;
        }
        return level.name.equals(DEFAULT) ? null : shared.get(DEFAULT);
    }

    private void readModule(Node.Entry written) throws UnusableInput {
        Resilience4jModule module = Stream.of(Resilience4jModule.values())
                .filter(each -> Spelling.plain(each.prefix).equals(Spelling.plain(written.key())))
                .findFirst()
                .orElse(null);
        if (module == null) {
            notes.add(Declaration.notCarried("resilience4j.", written, "no module that Seawall has a stage for"));
            return;
        }
        String prefix = "resilience4j." + module.prefix + ".";
        for (Node.Entry section : entriesOf("resilience4j.", written)) {
            String plain = Spelling.plain(section.key());
            if (List.of("configs", "instances", "backends").contains(plain)
                    || (plain.equals("limiters") && module == Resilience4jModule.RATE_LIMITER)) {
                for (Node.Entry named : entriesOf(prefix, section)) {
                    readDeclaration(module, named, plain.equals("configs") ? configs(module) : instances(module));
                }
            } else {
                notes.add(Declaration.notCarried(
                        prefix,
                        section,
                        plain.equals("tags")
                                ? "add tags with a MeterFilter"
                                : plain.endsWith("aspectorder")
                                        ? "the order of Seawall's stages is fixed"
                                        : "it is under neither 'instances' nor 'configs'"));
            }
        }
    }

    private void readDeclaration(Resilience4jModule module, Node.Entry named, Map<String, Declaration> into)
            throws UnusableInput {
        if (!(named.value() instanceof Node.Block)
                && !Declaration.textOf(named.value()).isEmpty()) {
            notes.add(Declaration.notCarried(module.prefix + " ", named, "a name with keys under it belongs here"));
            return;
        }
        String name;
        try {
            name = Scalars.name(named.key());
        } catch (IllegalArgumentException e) {
            problems.add(named.where(), String.valueOf(e.getMessage()));
            return;
        }
        if (!into.containsKey(name) && ++declarations > MAX_DECLARATIONS) {
            throw new UnusableInput(
                    named.where() + ": more than " + MAX_DECLARATIONS + " instances and configs; split the file");
        }
        Declaration declaration = into.computeIfAbsent(name, unused -> new Declaration(module, name, named.where()));
        entriesOf("", named).forEach(entry -> declaration.read(entry, this::fill, problems));
    }

    private List<Node.Entry> entriesOf(String prefix, Node.Entry parent) {
        if (parent.value() instanceof Node.Block block) {
            return block.entries();
        }
        if (!Declaration.textOf(parent.value()).isEmpty()) {
            notes.add(Declaration.notCarried(prefix, parent, "'key: value' pairs belong under it"));
        }
        return List.of();
    }
}
