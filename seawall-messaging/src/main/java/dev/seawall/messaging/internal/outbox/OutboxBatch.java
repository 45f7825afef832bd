package dev.seawall.messaging.internal.outbox;

import dev.seawall.TimeSource;
import dev.seawall.messaging.internal.PublishResult;
import dev.seawall.messaging.internal.Transport;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * The oldest rows of some keys of one lane, and what became of them.
 *
 * <p>Order rests on one rule, and not on the claim: a row is published only after every older row of its key has been
 * confirmed. So a relay that stalls, loses its claim and carries on can repeat messages, but cannot reorder their first
 * deliveries.
 */
public final class OutboxBatch {
    /** Each read passes the index entries that PostgreSQL has not vacuumed yet, so a long backlog needs large batches. */
    public static final int MOST_ROWS = 2500;
    /** Fewer keys than this are held up by the broker's round trip, and not by the database. */
    private static final int FEW_KEYS = 25;

    /** The rows of one key, oldest first. */
    static final class Run {
        final String hold;
        final boolean onHold;
        final int attempts;
        final List<OutboxRow> rows = new ArrayList<>();
        int sent;
        /** Why {@code rows.get(sent)} was not sent, if it was tried. */
        @Nullable
        PublishResult failure;

        /** Whether a handler is still at {@code rows.get(sent)}. */
        boolean isRunning;

        /** Whether no handler was free for it. */
        boolean wasPassedOver;

        Run(String hold, boolean onHold, int attempts) {
            this.hold = hold;
            this.onHold = onHold;
            this.attempts = attempts;
        }
    }

    public final int lane;
    public final long claim = ThreadLocalRandom.current().nextLong(1, Long.MAX_VALUE);
    final Map<String, Run> runs = new LinkedHashMap<>();
    int laneRows;
    public boolean laneHasMore;
    public boolean ranOutOfTime;
    public int setAside;

    /** How long other relays keep away from a row that a handler is still at. */
    long runningMillis;

    public int sent;

    @Nullable
    public PublishResult outage;

    OutboxBatch(int lane) {
        this.lane = lane;
    }

    public void add(OutboxRow row) {
        runs.computeIfAbsent(row.hold(), hold -> new Run(hold, false, 0)).rows.add(row);
    }

    /** Whether a failure is a key's own, so that the key should leave the lane. In an outage all stay where they are. */
    boolean failsAlone(PublishResult failure) {
        return !failure.isOutage() || sent > 0 || (failure.status() == PublishResult.Status.BUSY && laneHasMore);
    }

    /** Whether a key's unsent rows take up so much of a batch that they keep the relay from those behind. */
    boolean isCrowdedBy(Run run) {
        return laneHasMore && run.rows.size() - run.sent >= Math.max(2, laneRows / FEW_KEYS);
    }

    /** Counts the holds that were tried, and failed or did not. */
    public long holdsThat(boolean failed) {
        return runs.values().stream()
                .filter(run -> run.onHold && !run.wasPassedOver && failed == (run.failure != null))
                .count();
    }

    /**
     * Publishes in waves of one row for each key, until all are done or the time is used up. A few long keys get only a
     * fifth of it, since every other lane waits meanwhile.
     */
    public void publish(Transport transport, TimeSource time, long nanos) throws InterruptedException {
        long start = time.nanoTime();
        List<Run> wave = new ArrayList<>(runs.values());
        wave.removeIf(run -> run.rows.isEmpty());
        while (!wave.isEmpty()) {
            List<PublishResult> receipts = transport.publish(
                    wave.stream().map(run -> run.rows.get(run.sent).envelope()).toList());
            for (int i = 0; i < wave.size(); i++) {
                record(wave.get(i), receipts.get(i));
            }
            wave.removeIf(run -> run.failure != null || run.sent == run.rows.size());
            if (time.nanoTime() - start > (wave.size() < FEW_KEYS ? nanos / 5 : nanos)) {
                ranOutOfTime = !wave.isEmpty();
                return;
            }
        }
    }

    void record(Run run, PublishResult receipt) {
        if (receipt.isSent()) {
            run.sent++;
            sent++;
            return;
        }
        run.failure = receipt;
        if (receipt.isOutage()) {
            outage = receipt;
        }
    }
}
