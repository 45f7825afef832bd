package dev.seawall.messaging.internal.consumer;

import static dev.seawall.internal.Nanos.NEVER;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.seawall.Retry;
import dev.seawall.internal.Nanos;
import dev.seawall.internal.strategy.Backoff;
import dev.seawall.messaging.internal.Delivery;
import dev.seawall.messaging.internal.Envelope;
import dev.seawall.messaging.internal.HistoryHeaders;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** What happens to a message that was not handled, and the marks that it takes along. */
public record FailureDisposition(Kind kind, Map<String, String> marks, Duration delay) {
    private static final int MAX_REASON = 1000;
    /** Long enough for other messages to show that they fail too. */
    private static final int DEFERRALS_IN_DOUBT = 2;

    enum Kind {
        RETRY,
        DEFER,
        DEAD
    }

    /** Decides, given how the consumer's other messages have fared. */
    public static FailureDisposition of(
            ConsumerSettings settings, Delivery delivery, HandlingFailure failure, DeliveryScheduler.History others) {
        Envelope message = delivery.envelope();
        int attempts = HistoryHeaders.count(message, HistoryHeaders.ATTEMPTS);
        int deferrals = HistoryHeaders.count(message, HistoryHeaders.DEFERRALS);
        long aloneMs = HistoryHeaders.count(message, HistoryHeaders.FAILED_ALONE_MS);
        if (failure.kind() == HandlingFailure.Kind.REJECTED) {
            return dead(attempts + 1, "rejected", failure.causes());
        }
        long sinceLastTry = deferrals == 0 ? 0 : Backoff.IN_OUTAGE.limitAfter(deferrals) * 3 / 4 + failure.took();
        // A timeout may be this message's own fault, but only others' success can show that. A refusal never is.
        boolean alone = others.sinceSuccess() < sinceLastTry;
        boolean patient = aloneMs < NANOSECONDS.toMillis(settings.outagePatience());
        boolean othersFailToo = others.sinceSuccess() != NEVER && others.outagesSinceSuccess() > deferrals;
        boolean defers = switch (failure.kind()) {
            case REFUSED, IN_PROGRESS -> true;
            case OUTAGE -> !alone || patient;
            case DEADLINE_IN_ONE_CALL -> !alone && patient && (deferrals < DEFERRALS_IN_DOUBT || othersFailToo);
            case REJECTED, FAILED -> false;
        };
        if (defers) {
            boolean usesPatience = failure.kind() == HandlingFailure.Kind.DEADLINE_IN_ONE_CALL
                    || (failure.kind() == HandlingFailure.Kind.OUTAGE && alone);
            long usedMs = aloneMs + (usesPatience ? NANOSECONDS.toMillis(sinceLastTry) : 0);
            return new FailureDisposition(
                    Kind.DEFER, marks(delivery, attempts, deferrals + 1, usedMs), deferral(settings, deferrals + 1));
        }
        int failed = attempts + 1;
        if (failed >= settings.retry().maxAttempts()) {
            String why = failed == 1 ? "failed its only attempt" : "failed " + failed + " attempts";
            return dead(failed, why, failure.causes());
        }
        if (!settings.retry().retries(failure.causes().get(0))) {
            return dead(failed, "failed with an exception that is not retried", failure.causes());
        }
        Duration backoff = settings.retry().backoffAfter(failed, settings.time());
        return new FailureDisposition(Kind.RETRY, marks(delivery, failed, deferrals, aloneMs), backoff);
    }

    /** Sends a message back that was never started. */
    static FailureDisposition unchanged(Delivery delivery, Duration delay) {
        Envelope message = delivery.envelope();
        Map<String, String> marks = marks(
                delivery,
                HistoryHeaders.count(message, HistoryHeaders.ATTEMPTS),
                HistoryHeaders.count(message, HistoryHeaders.DEFERRALS),
                HistoryHeaders.count(message, HistoryHeaders.FAILED_ALONE_MS));
        return new FailureDisposition(Kind.DEFER, marks, delay);
    }

    /** Gives up on a message without running the handler. */
    static FailureDisposition unhandled(Envelope message, String reason) {
        String attempts = Integer.toString(HistoryHeaders.count(message, HistoryHeaders.ATTEMPTS));
        return new FailureDisposition(
                Kind.DEAD, Map.of(HistoryHeaders.ATTEMPTS, attempts, HistoryHeaders.REASON, reason), Duration.ZERO);
    }

    /** How long a message stays away when it is put off for the given time, counting from one. */
    static Duration deferral(ConsumerSettings settings, int number) {
        return Duration.ofNanos(Backoff.IN_OUTAGE.waitAfter(number, settings.time()));
    }

    public static Duration longestDelay(Retry retry) {
        return Duration.ofNanos(Math.max(
                Backoff.IN_OUTAGE.cap(),
                retry.maxAttempts() == 1 ? 0 : Nanos.of(retry.maxBackoffAfter(retry.maxAttempts() - 1))));
    }

    private static Map<String, String> marks(Delivery delivery, int attempts, int deferrals, long aloneMs) {
        Map<String, String> marks = new HashMap<>(Map.of(
                HistoryHeaders.ATTEMPTS, Integer.toString(attempts),
                HistoryHeaders.DEFERRALS, Integer.toString(deferrals),
                HistoryHeaders.FAILED_ALONE_MS, Long.toString(aloneMs)));
        long expiresAt = Math.min(HistoryHeaders.expiresAt(delivery.envelope()), delivery.expiresAt());
        if (expiresAt != NEVER) { // the broker would give each copy the whole time afresh
            marks.put(HistoryHeaders.EXPIRES_AT, Long.toString(expiresAt));
        }
        return marks;
    }

    private static FailureDisposition dead(int attempts, String why, List<Throwable> causes) {
        String reason = causes.stream()
                .map(cause -> cut(cause.toString(), causes.size() == 1 ? MAX_REASON : MAX_REASON / 3))
                .collect(Collectors.joining("; caused by ", why + ": ", ""));
        return new FailureDisposition(
                Kind.DEAD,
                Map.of(
                        HistoryHeaders.ATTEMPTS,
                        Integer.toString(attempts),
                        HistoryHeaders.REASON,
                        cut(reason, MAX_REASON)),
                Duration.ZERO);
    }

    private static String cut(String text, int length) {
        return text.length() <= length ? text : text.substring(0, length - 3) + "...";
    }
}
