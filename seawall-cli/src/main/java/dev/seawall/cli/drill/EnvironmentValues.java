package dev.seawall.cli.drill;

import java.util.Comparator;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Fills {@code ${NAME}} into a drill file's values, and takes what it has filled in out of whatever is shown. */
final class EnvironmentValues {
    private static final Pattern PLACEHOLDER = Pattern.compile("(\\\\?)\\$\\{(\\w+)(?::([^}]*))?}");

    /** A shorter value would be found in every figure. */
    private static final int SHORTEST_HIDDEN = 4;

    private final Function<String, @Nullable String> environment;

    /** The longest comes first, since it may contain another. */
    private final Map<String, String> namesByValue =
            new TreeMap<>(Comparator.comparing(String::length).reversed().thenComparing(Comparator.naturalOrder()));

    EnvironmentValues(Function<String, @Nullable String> environment) {
        this.environment = environment;
    }

    String fill(String text) {
        return PLACEHOLDER.matcher(text).replaceAll(found -> {
            if (!found.group(1).isEmpty()) {
                return Matcher.quoteReplacement(found.group().substring(1));
            }
            String name = found.group(2);
            String value = environment.apply(name);
            if (value == null && found.group(3) == null) {
                throw new IllegalArgumentException(
                        "the environment has no " + name + ". Set it, give it a default as in ${" + name
                                + ":text}, or write \\${" + name + "} to send those characters");
            }
            if (value != null && value.strip().length() >= SHORTEST_HIDDEN) {
                namesByValue.put(value.strip(), name);
            }
            return Matcher.quoteReplacement(value == null ? found.group(3) : value);
        });
    }

    String hide(String text) {
        String hidden = text;
        for (Map.Entry<String, String> each : namesByValue.entrySet()) {
            hidden = hidden.replace(each.getKey(), "${" + each.getValue() + "}");
        }
        return hidden;
    }
}
