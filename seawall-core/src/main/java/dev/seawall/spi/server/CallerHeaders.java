package dev.seawall.spi.server;

import dev.seawall.Priority;
import dev.seawall.spi.http.HeaderNames;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Objects;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads what a trusted caller says of its request. A malformed or absurd value counts as absent. */
final class CallerHeaders {
    private static final Duration LONGEST = Duration.ofDays(1);
    private static final Pattern MILLIS = Pattern.compile("[0-9]{1,12}");
    private static final String GRPC_LETTERS = "HMSmun";
    private static final Pattern GRPC = Pattern.compile("([0-9]{1,8})([" + GRPC_LETTERS + "])");
    private static final List<ChronoUnit> GRPC_UNITS = List.of(
            ChronoUnit.HOURS,
            ChronoUnit.MINUTES,
            ChronoUnit.SECONDS,
            ChronoUnit.MILLIS,
            ChronoUnit.MICROS,
            ChronoUnit.NANOS);

    private CallerHeaders() {}

    static @Nullable Priority priority(@Nullable String name) {
        return Stream.of(Priority.values())
                .filter(priority -> priority.name().equalsIgnoreCase(name))
                .findFirst()
                .orElse(null);
    }

    /** Returns the shortest time that any of the headers leaves. */
    static @Nullable Duration timeout(UnaryOperator<@Nullable String> header) {
        Duration envoy = millis(header.apply("x-envoy-expected-rq-timeout-ms"));
        return Stream.of(
                        millis(header.apply(HeaderNames.TIMEOUT_MS)),
                        grpc(header.apply("grpc-timeout")),
                        Duration.ZERO.equals(envoy) ? null : envoy) // to Envoy, zero is no timeout
                .filter(Objects::nonNull)
                .filter(timeout -> timeout.compareTo(LONGEST) <= 0)
                .min(Duration::compareTo)
                .orElse(null);
    }

    private static @Nullable Duration millis(@Nullable String value) {
        return value != null && MILLIS.matcher(value).matches() ? Duration.ofMillis(Long.parseLong(value)) : null;
    }

    private static @Nullable Duration grpc(@Nullable String value) {
        if (value == null) {
            return null;
        }
        Matcher parts = GRPC.matcher(value);
        return parts.matches()
                ? Duration.of(Long.parseLong(parts.group(1)), GRPC_UNITS.get(GRPC_LETTERS.indexOf(parts.group(2))))
                : null;
    }
}
