package dev.seawall.messaging.internal.consumer;

import dev.seawall.internal.strategy.Backoff;
import dev.seawall.messaging.internal.Envelope;
import dev.seawall.messaging.internal.HistoryHeaders;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Slows a consumer down while message after message meets an outage. It runs under the scheduler's lock.
 *
 * <p>A run of failures does not show that the messages behind it would fail too. So the consumer goes on looking: it tries
 * each new message once, and sends those that have failed back unhandled. That search is quick at first and slows down as
 * the outage lasts. Beside it, about one message a second is tried whatever its history.
 */
final class OutagePacer {
    private static final int OUTAGES_TO_PAUSE = 3;
    private static final Backoff PROBES = new Backoff(50_000_000L, 1_000_000_000L, 2, Backoff.Jitter.NONE);

    /** How many messages the search may pass at full speed after each success. */
    private static final int FREE_STEPS = 256;

    // After those, a step takes a thousandth of the pause so far, within these bounds.
    private static final long SHORTEST_STEP_NANOS = 10_000_000L;
    private static final long LONGEST_STEP_NANOS = 100_000_000L;

    enum Decision {
        HANDLE,
        PUT_OFF,
        WAIT
    }

    private int outagesInARow;

    /** The key of every message in the row of outages, if they share one. */
    private @Nullable String outageKey;

    private int freeSteps = FREE_STEPS;
    private long pausedAt;
    private long probeAt;
    private long stepAt;

    void succeeded() {
        outagesInARow = 0;
        freeSteps = FREE_STEPS;
    }

    void metOutage(@Nullable String key, long now) {
        outageKey = outagesInARow == 0 || Objects.equals(key, outageKey) ? key : null;
        outagesInARow = Math.min(outagesInARow + 1, 20);
        if (outagesInARow == OUTAGES_TO_PAUSE) {
            pausedAt = now;
            stepAt = now;
            probeAt = now + PROBES.first();
        }
    }

    boolean isPaused() {
        return outagesInARow >= OUTAGES_TO_PAUSE;
    }

    Decision decide(Envelope next, long now) {
        if (!isPaused()) {
            return Decision.HANDLE;
        }
        if (now >= probeAt) {
            probeAt = now + PROBES.limitAfter(outagesInARow - OUTAGES_TO_PAUSE + 1);
            return Decision.HANDLE;
        }
        if (outageKey != null && outageKey.equals(next.key())) {
            return Decision.PUT_OFF;
        }
        if (freeSteps > 0) {
            freeSteps--;
        } else if (now >= stepAt) {
            stepAt = now + Math.max(SHORTEST_STEP_NANOS, Math.min((now - pausedAt) / 1000, LONGEST_STEP_NANOS));
        } else {
            return Decision.WAIT;
        }
        return HistoryHeaders.count(next, HistoryHeaders.DEFERRALS) == 0 ? Decision.HANDLE : Decision.PUT_OFF;
    }

    /** When to ask again after {@link Decision#WAIT}. */
    long nextTurn() {
        return Math.min(probeAt, stepAt);
    }
}
