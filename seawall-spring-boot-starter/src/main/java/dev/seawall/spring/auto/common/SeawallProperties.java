package dev.seawall.spring.auto.common;

import dev.seawall.config.ConfigException;
import dev.seawall.config.internal.model.BootPool;
import dev.seawall.config.internal.model.Key;
import dev.seawall.config.internal.model.Keys;
import dev.seawall.config.internal.model.Scope;
import dev.seawall.config.internal.tree.FlatTree;
import dev.seawall.config.internal.tree.Node;
import dev.seawall.config.internal.tree.Origin;
import dev.seawall.config.internal.tree.Spelling;
import dev.seawall.internal.Logs;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.origin.OriginLookup;
import org.springframework.boot.origin.TextResourceOrigin;
import org.springframework.core.env.CompositePropertySource;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.EnumerablePropertySource;
import org.springframework.core.env.PropertySource;
import org.springframework.core.env.SystemEnvironmentPropertySource;

/**
 * Turns the {@code seawall.} properties into the layers that a {@code seawall.yaml} is read from, one for each property
 * source. Spring's binder is not used, since it passes over unknown keys in maps and loses their spelling.
 */
public final class SeawallProperties {
    private static final String PREFIX = "seawall.";
    private static final String VARIABLE_PREFIX = "SEAWALL_";

    /** What Kubernetes sets for a Service named seawall or seawall-something, and what an installation may. */
    private static final Pattern NOT_A_SETTING =
            Pattern.compile("SEAWALL_(.*_)?(HOME|OPTS|VERSION|SERVICE_HOST|SERVICE_PORT(_.*)?|PORT(_\\d+_.*)?)");

    private static final Set<String> SECTIONS =
            Set.of("dependencies", "templates", "pools", "listeners", "defaults", "routes", "shedder");

    private final List<String> strangeVariables = new ArrayList<>();
    private final ConfigurableEnvironment environment;
    private final List<EnumerablePropertySource<?>> weakestFirst = new ArrayList<>();
    private final Map<String, String> namesByPlainSpelling = new HashMap<>();

    public SeawallProperties(ConfigurableEnvironment environment) {
        this.environment = environment;
        environment.getPropertySources().forEach(this::add);
    }

    private void add(PropertySource<?> source) {
        if (source instanceof CompositePropertySource composite) {
            composite.getPropertySources().forEach(this::add);
        } else if (source instanceof EnumerablePropertySource<?> enumerable) {
            weakestFirst.add(0, enumerable);
        }
    }

    public List<Node.Block> layers() {
        List<Node.Block> layers = new ArrayList<>(List.of(new Node.Block(new Origin("seawall.*", 0), List.of())));
        for (EnumerablePropertySource<?> source : weakestFirst) {
            Node.Block layer = layerOf(source);
            if (!layer.entries().isEmpty()) {
                layers.add(layer);
                rememberNames(layer);
            }
        }
        BootPool.layer(this::bootsProperty).ifPresent(pool -> layers.add(0, pool));
        return layers;
    }

    @Nullable
    public String applicationName() {
        return bootsProperty("spring.application.name")
                .map(Node.Text::text)
                .filter(name -> !name.isBlank())
                .orElse(null);
    }

    private Optional<Node.Text> bootsProperty(String name) {
        try {
            return Optional.ofNullable(environment.getProperty(name))
                    .map(value -> new Node.Text(new Origin(name, 0), value));
        } catch (IllegalArgumentException unresolvedPlaceholder) {
            return Optional.empty();
        }
    }

    private Node.Block layerOf(EnumerablePropertySource<?> source) {
        FlatTree tree = new FlatTree(new Origin("seawall.*", 0));
        for (String name : source.getPropertyNames()) {
            String key = keyOf(source, name);
            if (key != null) {
                Origin where = originOf(source, name);
                if (Spelling.plain(key).equals(Keys.EXTENDS.path())) {
                    throw new ConfigException(where + ": Spring does not read 'extends'; use spring.config.import");
                }
                String value = environment.resolvePlaceholders(String.valueOf(source.getProperty(name)));
                tree.put(new Node.Entry(where, key, new Node.Text(where, value)));
            }
        }
        return tree.block();
    }

    private @Nullable String keyOf(PropertySource<?> source, String name) {
        if (name.regionMatches(true, 0, PREFIX, 0, PREFIX.length())) {
            return name.substring(PREFIX.length());
        }
        if (!(source instanceof SystemEnvironmentPropertySource)) {
            return null;
        }
        String own = withoutApplicationPrefix(source, name);
        if (own == null
                && name.startsWith(VARIABLE_PREFIX)
                && !NOT_A_SETTING.matcher(name).matches()) {
            strangeVariables.add("The variable " + Logs.quote(name)
                    + " is ignored, since it lacks the application's environment prefix");
        }
        return own == null || !own.startsWith(VARIABLE_PREFIX) ? null : keyOfOwnVariable(own);
    }

    /** Returns null for another application's variable, as {@code SpringApplication.setEnvironmentPrefix} has it. */
    private static @Nullable String withoutApplicationPrefix(PropertySource<?> source, String name) {
        String prefix = Fields.valueOf(source, "prefix", String.class); // its getter has moved between Boot 3 and 4
        if (prefix == null || prefix.isEmpty()) {
            return name;
        }
        String upper = prefix.toUpperCase(Locale.ROOT).replace('.', '_') + "_";
        return Stream.of(upper.replace("-", ""), upper.replace('-', '_'))
                .filter(name::startsWith)
                .map(spelling -> name.substring(spelling.length()))
                .findFirst()
                .orElse(null);
    }

    private @Nullable String keyOfOwnVariable(String name) {
        String variable = name.substring(VARIABLE_PREFIX.length())
                .toLowerCase(Locale.ROOT)
                .replaceFirst("_$", "");
        Matcher item = Pattern.compile("(.*)_(\\d+)").matcher(variable);
        Optional<String> key = keyOfVariable(variable)
                .or(() -> item.matches()
                        ? keyOfVariable(item.group(1)).map(list -> list + "[" + item.group(2) + "]")
                        : Optional.empty());
        if (key.isPresent() || SECTIONS.contains(variable.replaceFirst("_.*", ""))) {
            return key.orElse(variable.replace('_', '.')); // refused later, with the nearest key
        }
        if (!NOT_A_SETTING.matcher(name).matches()) {
            strangeVariables.add("The variable " + Logs.quote(name) + " is none of Seawall's settings, and is ignored"
                    + Spelling.suggestion(
                            variable,
                            Keys.SERVICE.keys().stream().map(Key::path).toList()));
        }
        return null;
    }

    /** Returns a warning for each variable that {@link #layers()} has passed over, and that may be a misspelt setting. */
    public List<String> strangeVariables() {
        return List.copyOf(strangeVariables);
    }

    /** An underscore may stand for a dot or a dash, so the known keys decide where the name ends. */
    private Optional<String> keyOfVariable(String variable) {
        String[] words = variable.split("_", -1);
        return switch (words[0]) {
            case "dependencies", "templates" -> namedKey(words, Keys.DEPENDENCY);
            case "pools" -> namedKey(words, Keys.POOL);
            case "listeners" -> namedKey(words, Keys.LISTENER);
            case "defaults" -> keyFrom(words, 1, Keys.DEPENDENCY).map(path -> "defaults." + path);
            default -> keyFrom(words, 0, Keys.SERVICE);
        };
    }

    private Optional<String> namedKey(String[] words, Scope scope) {
        for (int keyStart = 2; keyStart < words.length; keyStart++) {
            String typed = String.join("-", Arrays.copyOfRange(words, 1, keyStart));
            String name = namesByPlainSpelling.getOrDefault(Spelling.plain(typed), typed);
            Optional<String> key = keyFrom(words, keyStart, scope);
            if (key.isPresent()) {
                return Optional.of(words[0] + "[" + name + "]." + key.get());
            }
        }
        return Optional.empty();
    }

    private static Optional<String> keyFrom(String[] words, int start, Scope scope) {
        String typed = String.join("", Arrays.copyOfRange(words, start, words.length));
        return scope.keys().stream()
                .map(Key::path)
                .filter(path -> Spelling.plain(path).replace(".", "").equals(typed))
                .findFirst();
    }

    private void rememberNames(Node.Block layer) {
        for (Node.Entry section : layer.entries()) {
            if (List.of("dependencies", "templates", "pools", "listeners").contains(Spelling.plain(section.key()))
                    && section.value() instanceof Node.Block named) {
                named.entries().forEach(entry -> namesByPlainSpelling.put(Spelling.plain(entry.key()), entry.key()));
            }
        }
    }

    private static Origin originOf(PropertySource<?> source, String name) {
        if (OriginLookup.getOrigin(source, name) instanceof TextResourceOrigin text
                && text.getResource() != null
                && text.getLocation() != null) {
            return new Origin(
                    String.valueOf(text.getResource().getFilename()),
                    text.getLocation().getLine() + 1);
        }
        return new Origin(name + " in " + source.getName(), 0);
    }
}
