package dev.seawall.cli.importer;

import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One value, ready for Seawall's keys.
 *
 * @param text as it is to be written, with its placeholder if it had one
 * @param amount see {@link ValueKind#amountOf}; NaN if the file does not say
 * @param note what the user should know about it, or nothing
 */
record Value(ValueKind kind, String text, double amount, String note) {
    private static final Pattern ONE_PLACEHOLDER = Pattern.compile("\\$\\{([\\w.-]{1,200})(?::[^${}]*+)?}([a-z]*)");

    static Value of(ValueKind kind, double amount) {
        return new Value(kind, kind.format(amount), amount, "");
    }

    /** Throws {@link IllegalArgumentException} with the mend. */
    static Value read(ValueKind kind, String written, Function<String, Optional<String>> placeholders) {
        String percent = kind == ValueKind.PERCENT ? "%" : "";
        String filled = placeholders.apply(written).orElse(null);
        if (filled == null) {
            String unit = kind == ValueKind.DURATION ? ", with a unit" : "";
            return new Value(
                    kind,
                    written + percent,
                    Double.NaN,
                    "not set in this file; 'seawall check' needs its value" + unit);
        }
        if (kind == ValueKind.WORD || kind == ValueKind.CLASSES) {
            return new Value(kind, filled, 0, filled.equals(written) ? "" : "taken from " + written);
        }
        Value literal = of(kind, kind.amountOf(filled));
        Matcher one = ONE_PLACEHOLDER.matcher(written);
        if (!one.matches()) {
            return filled.equals(written) ? literal : literal.noting("taken from " + written);
        }
        String start = "${" + one.group(1) + ":";
        String unit = one.group(2);
        if (kind == ValueKind.DURATION && unit.isEmpty()) {
            return filled.matches("\\d+")
                    ? new Value(
                            kind,
                            start + filled + "}ms",
                            literal.amount,
                            "the variable must be a bare number of milliseconds")
                    : new Value(kind, start + literal.text + "}", literal.amount, "the variable must have a unit");
        }
        String fallback = filled.substring(0, filled.length() - unit.length());
        return new Value(kind, start + fallback + "}" + unit + percent, literal.amount, "");
    }

    boolean isKnown() {
        return !Double.isNaN(amount);
    }

    boolean isVariable() {
        return !isKnown() || text.contains("${");
    }

    Value noting(String more) {
        return new Value(kind, text, amount, note.isEmpty() || more.isEmpty() ? note + more : note + "; " + more);
    }

    /** The nearest value that Seawall takes. */
    Value within(double least, double most) {
        return amount < least || amount > most
                ? of(kind, amount < least ? least : most).noting("was " + text + ", which is outside Seawall's range")
                : this;
    }
}
