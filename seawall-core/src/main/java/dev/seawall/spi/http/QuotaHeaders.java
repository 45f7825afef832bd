package dev.seawall.spi.http;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the headers in which servers announce their quotas: the IETF's drafts, and the older ones with {@code X-}. */
final class QuotaHeaders {
    private static final List<String> PREFIXES = List.of("RateLimit-", "X-RateLimit-", "X-Rate-Limit-");
    private static final Pattern NUMBER = Pattern.compile("[0-9]{1,16}(\\.[0-9]{1,9})?");

    /** As in {@code "default";r=0;t=5}, or the earlier {@code limit=10, remaining=0, reset=5}. */
    private static final Pattern SPENT =
            Pattern.compile("\\b(?:r=0\\s*;\\s*t|remaining=0\\s*,\\s*reset)=([0-9]{1,16})");

    /** No wait is thirty years long, so a larger number is a moment: in seconds, or a thousand times that in milliseconds. */
    private static final double EARLIEST_MOMENT = 1e9;

    private QuotaHeaders() {}

    /** Returns how long the quota is spent for, or zero if some is left or the response does not say. */
    static Duration spentFor(HeaderReader headers) {
        double seconds = 0;
        for (String value : headers.valuesOf("RateLimit")) {
            for (Matcher spent = SPENT.matcher(value); spent.find(); ) {
                seconds = Math.max(seconds, Double.parseDouble(spent.group(1)));
            }
        }
        for (String prefix : PREFIXES) {
            if (number(headers, prefix + "Remaining").filter(left -> left == 0).isPresent()) {
                double reset = number(headers, prefix + "Reset").orElse(0.0);
                seconds = Math.max(seconds, reset < EARLIEST_MOMENT ? reset : secondsUntil(reset, headers));
            }
        }
        return Duration.ofNanos((long) (seconds * 1e9));
    }

    private static double secondsUntil(double moment, HeaderReader headers) {
        Instant now = HttpDates.serversTime(headers);
        return (moment < 1000 * EARLIEST_MOMENT ? moment : moment / 1000) - now.toEpochMilli() / 1e3;
    }

    private static Optional<Double> number(HeaderReader headers, String name) {
        return headers.valuesOf(name).stream()
                .findFirst()
                .map(String::strip)
                .filter(NUMBER.asMatchPredicate())
                .map(Double::parseDouble);
    }
}
