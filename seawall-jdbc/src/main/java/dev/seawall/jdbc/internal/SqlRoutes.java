package dev.seawall.jdbc.internal;

import java.util.List;
import java.util.regex.Pattern;

/** Names a statement for its breaker and the log. Statements that differ only in their values get one name, with no value in it. */
public final class SqlRoutes {
    /** Enough to tell statements apart, and a bound on the work for one with megabytes of values. */
    private static final int MOST_READ = 4000;

    private static final int MOST_SHOWN = 100;
    private static final Pattern VALUE = Pattern.compile("'[^']*+'?|\\b[0-9][\\w.]*+");
    private static final Pattern LIST_OF_VALUES = Pattern.compile("\\?[?,()\\s-]*+");

    private SqlRoutes() {}

    public static String nameOf(String sql) {
        String start = sql.substring(0, Math.min(sql.length(), MOST_READ));
        String shape =
                LIST_OF_VALUES.matcher(VALUE.matcher(start).replaceAll("?")).replaceAll("?");
        // Databases differ on what a quote or a dollar sign begins, so nothing is shown from the first value on.
        List<String> tokens = new SqlTokens(start).nextStatement();
        String shown = tokens == null
                ? ""
                : String.join(
                                " ",
                                tokens.stream()
                                        .takeWhile(token -> !token.matches("['$0-9#].*"))
                                        .toList())
                        .replace(" . ", ".")
                        .replace(" ,", ",");
        return shown.substring(0, Math.min(shown.length(), MOST_SHOWN)) + " #" + Integer.toHexString(shape.hashCode());
    }
}
