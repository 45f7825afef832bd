package dev.seawall.cli.drill;

import dev.seawall.config.internal.tree.Scalars;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.time.Duration;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads single values as people type them. Each throws {@link IllegalArgumentException} with the mend. */
final class ValueParsers {
    private static final Pattern ADDRESS = Pattern.compile("(?:(?:[a-z]+://)?([^/@\\s]+):)?(\\d{1,5})/?");
    private static final long HOUR = Duration.ofHours(1).toNanos();

    private ValueParsers() {}

    static long nanos(String text) {
        long nanos = Scalars.duration(text).toNanos();
        if (nanos < 1_000_000 || nanos > HOUR) {
            throw Scalars.wrong(text, "a duration from 1ms to 60m");
        }
        return nanos;
    }

    static double rate(String text) {
        return Scalars.number(text, "/s", 0.1, 10_000, "requests a second from 0.1 to 10000, such as 50");
    }

    static double multiple(String text) {
        return Scalars.number(text, "x", 1, 100, "a multiple from 1x to 100x, such as 3x");
    }

    static String path(String text) {
        if (!text.strip().matches("/\\S*")) {
            throw Scalars.wrong(text, "a path that begins with a slash, such as /search");
        }
        return text.strip();
    }

    /** A port alone is on loopback. */
    static InetSocketAddress address(String text) {
        Matcher parts = ADDRESS.matcher(Scalars.lower(text));
        int port = parts.matches() ? Integer.parseInt(parts.group(2)) : 0;
        if (port < 1 || port > 65_535) {
            throw new IllegalArgumentException("give a port from 1 to 65535, or host:port");
        }
        return parts.group(1) == null
                ? new InetSocketAddress(InetAddress.getLoopbackAddress(), port)
                : new InetSocketAddress(parts.group(1), port);
    }

    static URI url(String text) {
        URI url;
        try {
            url = new URI(text.strip());
        } catch (URISyntaxException e) {
            throw new IllegalArgumentException(e.getReason() + " at index " + e.getIndex() + "; percent-encode it", e);
        }
        if (url.getUserInfo() != null) {
            throw new IllegalArgumentException(
                    "a password in a URL would reach the report; use an Authorization header");
        }
        if (url.getHost() == null
                || url.getPort() > 65_535
                || !Scalars.lower(url.getScheme() + "").matches("https?")) {
            throw new IllegalArgumentException("write it in full, like http://127.0.0.1:8080/cart");
        }
        return url;
    }
}
