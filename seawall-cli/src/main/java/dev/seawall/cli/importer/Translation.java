package dev.seawall.cli.importer;

import static dev.seawall.cli.importer.Resilience4jModule.BREAKER;
import static dev.seawall.cli.importer.Resilience4jModule.BULKHEAD;
import static dev.seawall.cli.importer.Resilience4jModule.RETRY;
import static dev.seawall.cli.importer.Resilience4jModule.THREAD_POOL;
import static dev.seawall.cli.importer.Resilience4jModule.TIME_LIMITER;
import static dev.seawall.cli.importer.Resilience4jSettings.DEFAULT;
import static java.util.Objects.requireNonNull;

import dev.seawall.cli.text.SettingsWriter;
import dev.seawall.config.internal.tree.Spelling;
import dev.seawall.config.internal.tree.UnusableInput;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Turns configs into the defaults and templates, and instances into dependencies. The two libraries inherit by different
 * rules, so each is first worked out in full by Resilience4j's, and then only what Seawall would not inherit is written.
 */
final class Translation {
    private static final List<Resilience4jModule> MODULES = List.of(Resilience4jModule.values());

    private static final Pattern STAGE_IN_NAME = Pattern.compile(
            "circuit|breaker|retry|bulkhead|ratelimit(er)?|timelimit(er)?|timeout|^(cb|rl|tl|bh)|(cb|rl|tl|bh)$");

    private final Resilience4jSettings settings;
    private final Map<String, List<String>> namesByStem;
    private final Set<String> baseConfigs = new HashSet<>();
    private final Set<String> configNames = new LinkedHashSet<>();
    private final Set<String> dependencyNames = new LinkedHashSet<>();

    Translation(Resilience4jSettings settings) {
        this.settings = settings;
        for (Resilience4jModule module : MODULES) {
            configNames.addAll(settings.configs(module).keySet());
            dependencyNames.addAll(settings.instances(module).keySet());
            Stream.concat(settings.configs(module).values().stream(), settings.instances(module).values().stream())
                    .forEach(each -> each.baseConfig().ifPresent(baseConfigs::add));
        }
        if (settings.usesSpringCloud) {
            configNames.stream()
                    .filter(name -> MODULES.stream().anyMatch(module -> configOfId(module, name) != null))
                    .forEach(dependencyNames::add);
        }
        namesByStem = dependencyNames.stream().collect(Collectors.groupingBy(Translation::stemOf));
    }

    /** What must be written on top of {@code base}, which is empty except for a profile. */
    OutputDocument over(OutputDocument base) throws UnusableInput {
        OutputDocument out = new OutputDocument();
        settings.notes.stream().filter(note -> !base.notes.contains(note)).forEach(out.notes::add);
        if (dependencyNames.size() > 1 && base.notes.isEmpty()) {
            out.notes.add(
                    "A method has one @Guarded. Where its annotations had different names, join those dependencies.");
        }
        if (configNames.contains(DEFAULT) || settings.usesSpringCloud) {
            out.defaults = difference(defaults(), base.defaults, new Section());
        }
        Section defaults = out.defaults.over(base.defaults);
        Map<String, Section> templates = new HashMap<>();
        for (String name : configNames) {
            if (!name.equals(DEFAULT)) {
                Section before = base.templates.getOrDefault(name, new Section());
                Section written = difference(template(name), before, defaults);
                templates.put(name, written.over(before));
                if (!written.isEmpty() || !base.templates.containsKey(name)) {
                    out.templates.put(name, written);
                }
            }
        }
        for (String name : dependencyNames) {
            Set<String> used = new LinkedHashSet<>();
            Section wanted = dependency(name, templates, used);
            Section inherited = defaults;
            for (String template : used) {
                inherited = requireNonNull(templates.get(template)).over(inherited);
            }
            Section before = base.dependencies.getOrDefault(name, new Section());
            if (used.isEmpty() && before.lines.containsKey("template")) {
                wanted.put("template", "[]", "");
            }
            Section written = difference(wanted, before, inherited);
            if (!written.isEmpty()) {
                out.dependencies.put(name, written);
            }
        }
        return out;
    }

    private static Section difference(Section wanted, Section before, Section inherited) {
        Section lower = inherited.over(new Section());
        lower.lines.remove("only"); // each dependency shows its own stages
        Section written = wanted.minus(before.over(lower));
        written.notes.removeAll(before.notes);
        return written;
    }

    private Section defaults() throws UnusableInput {
        Section out = new Section();
        Map<Resilience4jModule, Chain> chains = configChains(DEFAULT, out);
        if (settings.usesSpringCloud || chains.containsKey(TIME_LIMITER)) {
            chains.putIfAbsent(BREAKER, Chain.EMPTY);
        }
        if (settings.usesSpringCloud) {
            chains.putIfAbsent(TIME_LIMITER, Chain.EMPTY); // which gave every id a second
        }
        out.put(
                "only",
                stages(chains.keySet().stream().filter(Resilience4jModule::isAppliedBySpringCloud), true),
                "for the ids that Spring Cloud's factories and Feign use undeclared; they never had a retry or a rate limit");
        out.notes.add("A name that only an annotation uses must be declared under dependencies, with its own 'only'.");
        if (!chains.containsKey(TIME_LIMITER)) {
            out.notes.add(
                    "timeout: REQUIRED. Spring Cloud gave Feign's calls and its factories' 1s. If you use neither, set seawall.undeclared-ids to false.");
        }
        new StageTranslation(chains, out).write(false);
        return out;
    }

    private Section template(String name) throws UnusableInput {
        Section out = new Section();
        if (!baseConfigs.contains(name) && !dependencyNames.contains(name)) {
            out.notes.add(
                    "No instance starts from this config. If code or a Spring Cloud id uses it, declare a dependency with this template.");
        }
        new StageTranslation(configChains(name, out), out).write(false);
        return out;
    }

    private Map<Resilience4jModule, Chain> configChains(String name, Section out) throws UnusableInput {
        Map<Resilience4jModule, Chain> chains = new EnumMap<>(Resilience4jModule.class);
        for (Resilience4jModule module : MODULES) {
            Declaration config = settings.configs(module).get(name);
            if (config != null) {
                chains.put(module, settings.chain(config));
                out.notes.addAll(config.notes.values());
            }
        }
        keepOneBulkhead(chains, out);
        return chains;
    }

    /** Adds the names of the templates that it starts from to {@code used}. */
    private Section dependency(String name, Map<String, Section> templates, Set<String> used) throws UnusableInput {
        Section out = new Section();
        Map<Resilience4jModule, Chain> chains = new EnumMap<>(Resilience4jModule.class);
        for (Resilience4jModule module : MODULES) {
            Declaration instance = settings.instances(module).get(name);
            Declaration first = instance != null ? instance : configOfId(module, name);
            if (first != null) {
                chains.put(module, settings.chain(first));
            }
            if (instance != null) {
                out.notes.addAll(instance.notes.values());
            }
        }
        keepOneBulkhead(chains, out);
        addUndeclaredStages(chains, out);
        boolean timed = chains.containsKey(TIME_LIMITER);
        chains.forEach((module, chain) -> chain.levels().stream()
                .filter(level -> level.equals(settings.configs(module).get(level.name)))
                .limit(1)
                .map(level -> level.name)
                // No key undoes an inherited timeout, so such a template's other keys are written out instead.
                .filter(config -> templates.containsKey(config)
                        && (timed || !templates.get(config).lines.containsKey("timeout")))
                .forEach(used::add));
        if (!used.isEmpty()) {
            out.put("template", SettingsWriter.list(used), "");
        }
        boolean leavesOutTimeout = !timed && settings.configs(TIME_LIMITER).containsKey(DEFAULT);
        noteNamesakes(name, out);
        out.put("only", stages(chains.keySet().stream(), !leavesOutTimeout), "");
        if (leavesOutTimeout) {
            out.notes.add(
                    "timeout: it had no time limiter of its own. Add timeout to 'only' to take the default one, or set another.");
        } else if (!timed && settings.usesSpringCloud) {
            out.notes.add(
                    "timeout: it takes the 1s that Spring Cloud gave it. If only annotations used this name, it had none; set its own.");
        } else if (!timed) {
            out.notes.add("timeout: REQUIRED. It had no time limiter"
                    + (chains.containsKey(BREAKER) ? " here (Spring Cloud gave it 1s, annotations none)" : "")
                    + ". Say how long a whole call may take, or take timeout out of 'only'.");
        }
        if (settings.usesSpringCloud && chains.containsKey(RETRY)) {
            out.notes.add(
                    "Spring Cloud CircuitBreaker never applied this retry. Take it out unless @Retry or your code did.");
        }
        new StageTranslation(chains, out).write(true);
        return out;
    }

    /** A method has one {@code @Guarded}, so the stages of {@code paymentCB} and {@code paymentRetry} belong together. */
    private void noteNamesakes(String name, Section out) {
        List<String> others = namesByStem.getOrDefault(stemOf(name), List.of()).stream()
                .filter(other -> !other.equals(name))
                .limit(5)
                .toList();
        if (!others.isEmpty()) {
            out.notes.add(
                    "If one method had both this name and " + String.join(" or ", others)
                            + ", join their keys and their 'only' under one name: a method has one @Guarded, and would lose the other's stages.");
        }
    }

    private static String stemOf(String name) {
        return STAGE_IN_NAME.matcher(Spelling.plain(name)).replaceAll("");
    }

    /** Spring Cloud gives an id the config of the same name. One that serves as a baseConfig is taken to be no id's. */
    private @Nullable Declaration configOfId(Resilience4jModule module, String name) {
        return module.isAppliedBySpringCloud() && !name.equals(DEFAULT) && !baseConfigs.contains(name)
                ? settings.configs(module).get(name)
                : null;
    }

    /** A name took a module's default config if code asked for that module, which the file shows only in part. */
    private void addUndeclaredStages(Map<Resilience4jModule, Chain> chains, Section out) throws UnusableInput {
        boolean cloudId = settings.usesSpringCloud
                && chains.keySet().stream().anyMatch(Resilience4jModule::isAppliedBySpringCloud);
        List<String> taken = new ArrayList<>();
        Set<String> possible = new LinkedHashSet<>();
        for (Resilience4jModule module :
                List.of(BREAKER, TIME_LIMITER, THREAD_POOL, BULKHEAD, RETRY, Resilience4jModule.RATE_LIMITER)) {
            Declaration config = settings.configs(module).get(DEFAULT);
            if (chains.keySet().stream().anyMatch(own -> own.stage.equals(module.stage))) {
                continue;
            }
            boolean applies =
                    module == TIME_LIMITER ? chains.containsKey(BREAKER) : cloudId && module.isAppliedBySpringCloud();
            if (applies && (config != null || module == BREAKER)) {
                chains.put(module, config == null ? Chain.EMPTY : settings.chain(config));
                taken.add(module.stage);
            } else if (config != null && module != TIME_LIMITER) {
                possible.add(module.stage);
            }
        }
        if (!taken.isEmpty()) {
            out.notes.add(
                    "Takes the default " + String.join(", ", taken)
                            + ", as Spring Cloud or an annotation with this name did. If neither did, remove that from 'only'.");
        }
        if (!possible.isEmpty()) {
            out.notes.add("Has no " + String.join(", ", possible)
                    + " of its own. If code gave this name the default one, add that to 'only'.");
        }
    }

    private void keepOneBulkhead(Map<Resilience4jModule, Chain> chains, Section out) {
        if (chains.containsKey(BULKHEAD) && chains.containsKey(THREAD_POOL)) {
            Resilience4jModule dropped = settings.usesSpringCloud ? BULKHEAD : THREAD_POOL;
            Section other = new Section();
            new StageTranslation(Map.of(dropped, requireNonNull(chains.remove(dropped))), other).write(false);
            out.notes.add("It had both kinds of bulkhead, and a guard has one. For the " + dropped.prefix
                    + " instead, write "
                    + other.lines.entrySet().stream()
                            .map(line -> line.getKey() + ": " + line.getValue().yaml())
                            .collect(Collectors.joining(", ")));
        }
    }

    private static String stages(Stream<Resilience4jModule> modules, boolean withTimeout) {
        return SettingsWriter.list(Stream.concat(withTimeout ? Stream.of(TIME_LIMITER) : Stream.empty(), modules)
                .map(module -> module.stage)
                .distinct()
                .toList());
    }
}
