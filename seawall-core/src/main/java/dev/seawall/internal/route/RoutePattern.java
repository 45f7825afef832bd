package dev.seawall.internal.route;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A path with an optional method before it, such as {@code POST /orders/{id}} or {@code /reports/**}. */
public final class RoutePattern {
    private static final Pattern SYNTAX = Pattern.compile("(?:([A-Za-z-]+)\\s+)?(/[^\\s?#]*)");
    private static final Pattern ONE_SEGMENT = Pattern.compile("\\*|\\{[\\w-]+}");
    private static final Pattern LITERAL = Pattern.compile("[^*{}]+");
    private static final String ANY = "*";

    private final String text;
    private final @Nullable String method;
    private final String[] segments;
    private final boolean coversAllBelow;

    public RoutePattern(String text) {
        this.text = text.strip();
        Matcher parts = SYNTAX.matcher(this.text);
        if (!parts.matches()) {
            throw refused("write a path with no query, after an optional method, such as 'POST /checkout'");
        }
        method = parts.group(1) == null ? null : parts.group(1).toUpperCase(Locale.ROOT);
        String[] all = split(parts.group(2));
        coversAllBelow = all.length > 0 && all[all.length - 1].matches("\\*\\*?");
        segments = Arrays.stream(all, 0, all.length - (coversAllBelow ? 1 : 0))
                .map(this::parseSegment)
                .toArray(String[]::new);
    }

    private String parseSegment(String segment) {
        if (ONE_SEGMENT.matcher(segment).matches()) {
            return ANY;
        }
        if (!LITERAL.matcher(segment).matches()) {
            throw refused("'" + segment + "' is not understood; use {name} for a whole segment, or /** at the end");
        }
        return segment;
    }

    private IllegalArgumentException refused(String advice) {
        return new IllegalArgumentException("The route '" + text + "' is not valid: " + advice);
    }

    /** Returns the segments of a path, without the empty ones. It runs for every request, so it uses no stream. */
    public static String[] split(String path) {
        List<String> segments = new ArrayList<>();
        for (int start = 0; start < path.length(); ) {
            int slash = path.indexOf('/', start);
            int end = slash < 0 ? path.length() : slash;
            if (end > start) {
                segments.add(path.substring(start, end));
            }
            start = end + 1;
        }
        return segments.toArray(new String[0]);
    }

    public boolean matches(@Nullable String requestMethod, String[] path) {
        boolean methodFits = method == null
                || method.equals(requestMethod)
                || (method.equals("GET") && "HEAD".equals(requestMethod));
        if (!methodFits || path.length < segments.length || (path.length > segments.length && !coversAllBelow)) {
            return false;
        }
        for (int i = 0; i < segments.length; i++) {
            if (!segments[i].equals(ANY) && !segments[i].equals(path[i])) {
                return false;
            }
        }
        return true;
    }

    boolean coversAllBelow() {
        return coversAllBelow;
    }

    /** Whether this matches every request that the other does. */
    boolean covers(RoutePattern other) {
        return matches(other.method, other.segments) && (coversAllBelow || !other.coversAllBelow);
    }

    @Override
    public String toString() {
        return text;
    }
}
