package dev.seawall.spi.http;

import java.time.Instant;
import java.time.Year;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.DateTimeParseException;
import java.time.temporal.ChronoField;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;

/** Reads the three forms of a date that HTTP requires a recipient to accept (RFC 9110, section 5.6.7). */
final class HttpDates {
    /** The day's name says nothing that the date does not, so a wrong one is no reason to retry early. */
    private static final Pattern DAY_NAME = Pattern.compile("^[A-Za-z]{3,9},? +");

    private static final DateTimeFormatter WITH_UTC = format(text().appendPattern("d MMM uuuu HH:mm:ss 'UTC'"));
    private static final DateTimeFormatter ASCTIME = format(text().appendPattern("MMM [ ]d HH:mm:ss uuuu"));

    private HttpDates() {}

    /** Returns nothing for a malformed date. */
    static Optional<Instant> parse(String value) {
        String date = DAY_NAME.matcher(value).replaceFirst("");
        for (DateTimeFormatter form : List.of(DateTimeFormatter.RFC_1123_DATE_TIME, WITH_UTC, ASCTIME, rfc850())) {
            try {
                return Optional.of(form.parse(date, Instant::from));
            } catch (DateTimeParseException notThisForm) {
                // The next may fit.
            }
        }
        return Optional.empty();
    }

    /** Its year has two digits, and is taken as past if it would be more than 50 years ahead. */
    private static DateTimeFormatter rfc850() {
        return format(text().appendPattern("dd-MMM-")
                .appendValueReduced(
                        ChronoField.YEAR, 2, 4, Year.now(ZoneOffset.UTC).getValue() - 49)
                .appendPattern(" HH:mm:ss 'GMT'"));
    }

    private static DateTimeFormatterBuilder text() {
        return new DateTimeFormatterBuilder().parseCaseInsensitive();
    }

    private static DateTimeFormatter format(DateTimeFormatterBuilder form) {
        return form.toFormatter(Locale.US).withZone(ZoneOffset.UTC);
    }

    /** Returns the response's own date where it has one, since the server's clock may differ from ours. */
    static Instant serversTime(HeaderReader headers) {
        return headers.valuesOf("Date").stream()
                .findFirst()
                .flatMap(HttpDates::parse)
                .orElseGet(Instant::now);
    }
}
