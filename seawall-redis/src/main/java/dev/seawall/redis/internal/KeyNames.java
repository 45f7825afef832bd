package dev.seawall.redis.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.net.URLEncoder;
import org.jspecify.annotations.Nullable;

/** The names of one service's keys in Redis. They are a stored format. */
record KeyNames(String service) {
    String switches() {
        return prefix() + "switches";
    }

    String rejoin() {
        return prefix() + "rejoin";
    }

    String shares(String limit) {
        return prefix() + "shares:" + encoded(limit);
    }

    /** The period is in it because the slots depend on that. */
    String log(String limit, long period, @Nullable String key) {
        return prefix() + "rate:" + encoded(limit) + ":" + NANOSECONDS.toMillis(period)
                + (key == null ? "" : ":" + encoded(key));
    }

    /** The braces keep a script's keys on one node of a cluster. */
    private String prefix() {
        return "seawall:{" + encoded(service) + "}:";
    }

    private static String encoded(String text) {
        return URLEncoder.encode(text, UTF_8);
    }
}
