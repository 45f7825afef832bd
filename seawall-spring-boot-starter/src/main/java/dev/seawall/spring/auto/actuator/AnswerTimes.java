package dev.seawall.spring.auto.actuator;

import dev.seawall.GuardListener;
import dev.seawall.Outcome;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** How long a guard's last attempts took to get their answers. It takes no lock, and sorts only when it is read. */
final class AnswerTimes implements GuardListener {
    private static final int KEPT = 1024;

    private final AtomicLongArray nanos = new AtomicLongArray(KEPT);
    /** Threads that race overwrite each other's sample, which a percentile can spare. */
    private int next;

    @Override
    public void onAttemptEnd(int number, Outcome outcome, Duration took, @Nullable Throwable failure) {
        if (outcome == Outcome.SUCCESS || outcome == Outcome.IGNORED) {
            int slot = next;
            next = (slot + 1) % KEPT;
            nanos.setOpaque(slot, Math.max(1, took.toNanos()));
        }
    }

    record Figures(int answers, Duration p50, Duration p99) {}

    Optional<Figures> figures() {
        long[] sorted = IntStream.range(0, KEPT)
                .mapToLong(nanos::get)
                .filter(sample -> sample > 0)
                .sorted()
                .toArray();
        return sorted.length == 0
                ? Optional.empty()
                : Optional.of(new Figures(sorted.length, percentile(sorted, 0.5), percentile(sorted, 0.99)));
    }

    private static Duration percentile(long[] sorted, double share) {
        return Duration.ofNanos(sorted[(int) Math.ceil(share * sorted.length) - 1])
                .truncatedTo(java.time.temporal.ChronoUnit.MICROS);
    }
}
