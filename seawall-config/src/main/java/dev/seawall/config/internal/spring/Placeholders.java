package dev.seawall.config.internal.spring;

import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.util.PropertyPlaceholderHelper;
import org.springframework.util.StringUtils;

/** Fills in placeholders as Spring does, within bounds, since a few values that name each other can grow without end. */
public final class Placeholders implements PropertyPlaceholderHelper.PlaceholderResolver {
    private static final PropertyPlaceholderHelper SPRING = new PropertyPlaceholderHelper("${", "}", ":", '\\', true);
    private static final int MOST_PLACEHOLDERS = 100;
    private static final int MOST_CHARACTERS = 10_000;

    private final Function<String, Optional<String>> values;
    private int placeholders;
    private int characters;

    private Placeholders(Function<String, Optional<String>> values) {
        this.values = values;
    }

    /** A placeholder with no value and no default stays as it is. So does a text that is circular or grows too large. */
    public static String fill(String text, Function<String, Optional<String>> values) {
        Placeholders resolver = new Placeholders(values);
        try {
            return SPRING.replacePlaceholders(resolver.counted(text), resolver);
        } catch (IllegalArgumentException circularOrTooLarge) {
            return text;
        }
    }

    @Override
    public @Nullable String resolvePlaceholder(String name) {
        return values.apply(name).map(this::counted).orElse(null);
    }

    private String counted(String text) {
        placeholders += StringUtils.countOccurrencesOf(text, "${");
        characters += text.length();
        if (placeholders > MOST_PLACEHOLDERS || characters > MOST_CHARACTERS) {
            throw new IllegalArgumentException("too large");
        }
        return text;
    }
}
