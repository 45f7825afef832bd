package dev.seawall.spi.http;

import dev.seawall.spi.Verdict;
import java.time.Duration;
import java.time.Instant;
import java.util.Set;
import java.util.regex.Pattern;

/** Reads what a response says about its server. */
final class ResponseRules {

    private static final Pattern SECONDS = Pattern.compile("[0-9]+");
    private static final Set<Integer> UNAVAILABLE = Set.of(408, 429, 502, 503, 504);

    private ResponseRules() {}

    /** What a request with an idempotency key may have left on the server before this attempt. */
    enum EarlierAttempt {
        NONE,
        /** This call has had an answer to each, or a guard further out is repeating it. */
        MADE,
        /** The server may be working on it still. */
        UNANSWERED
    }

    static Verdict judge(int status, HeaderReader headers, EarlierAttempt earlier) {
        boolean replayed = says(headers, HeaderNames.IDEMPOTENCY_REPLAYED, HeaderNames.TRUE);
        if (status == 409 && !replayed && earlier != EarlierAttempt.NONE) {
            return judgeConflict(headers, earlier);
        }
        // The server's stand-in for a response that was too large to store must not beat that response.
        if (status == 410 && replayed && earlier == EarlierAttempt.UNANSWERED) {
            return Verdict.SHED;
        }
        if (!HttpCall.isFailure(status)) {
            return status >= 400 ? Verdict.ANSWER : Verdict.SUCCESS;
        }
        Verdict verdict = Verdict.FAILURE;
        if (replayed) {
            verdict = Verdict.SHED;
        } else if (says(headers, HeaderNames.REFUSED, HeaderNames.REFUSED_SHED)) {
            verdict = Verdict.OVERLOADED;
        } else if (status == 429) {
            verdict = Verdict.OVER_QUOTA;
        } else if (says(headers, HeaderNames.REFUSED, HeaderNames.REFUSED_DEADLINE)) {
            verdict = Verdict.OUT_OF_TIME;
        }
        // A 500 is often one request's own doing, and a stored failure will never change.
        return (UNAVAILABLE.contains(status) && !replayed ? verdict.asOutage() : verdict)
                .withRetryAfter(retryAfter(headers));
    }

    /** A repeat gets 409 while the server is working on its key. That is not the answer that the caller wants. */
    private static Verdict judgeConflict(HeaderReader headers, EarlierAttempt earlier) {
        if (says(headers, HeaderNames.IDEMPOTENCY_IN_PROGRESS, HeaderNames.TRUE)) {
            return Verdict.PENDING; // its Retry-After is a guess, for clients with no backoff
        }
        if (earlier != EarlierAttempt.UNANSWERED) {
            return Verdict.ANSWER;
        }
        Duration retryAfter = retryAfter(headers);
        return retryAfter.isZero() ? Verdict.SHED : Verdict.PENDING.withRetryAfter(retryAfter);
    }

    static boolean forbidsRetry(HeaderReader headers) {
        return says(headers, HeaderNames.RETRY, HeaderNames.RETRY_NO);
    }

    private static boolean says(HeaderReader headers, String name, String word) {
        return headers.valuesOf(name).stream().anyMatch(word::equalsIgnoreCase);
    }

    /** Returns zero if the header is missing, malformed or in the past. */
    private static Duration retryAfter(HeaderReader headers) {
        String value =
                headers.valuesOf(HeaderNames.RETRY_AFTER).stream().findFirst().orElse("");
        if (value.isEmpty()) {
            return Duration.ZERO;
        }
        if (SECONDS.matcher(value).matches()) {
            return Duration.ofNanos((long) (Double.parseDouble(value) * 1e9)); // the cast saturates
        }
        Instant now = HttpDates.serversTime(headers);
        return HttpDates.parse(value)
                .filter(now::isBefore)
                .map(then -> Duration.between(now, then))
                .orElse(Duration.ZERO);
    }
}
