package dev.seawall.messaging.internal.outbox;

import dev.seawall.TimeSource;
import dev.seawall.internal.Nanos;
import dev.seawall.internal.Waits;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/** Tells this process's relays that it has added a row. Nobody tells of the commit, so they look for it a few times. */
public final class AddedRows {
    private static final long FIRST_LOOK = TimeUnit.MILLISECONDS.toNanos(1);
    private static final long LONGEST_GAP = TimeUnit.MILLISECONDS.toNanos(8);

    /** Under steady traffic a relay takes this many batches in a poll interval at most, which bounds its load on the database. */
    private static final int BATCHES_IN_A_POLL = 4;

    private final AtomicLong count = new AtomicLong();
    private final Set<Thread> waiting = ConcurrentHashMap.newKeySet();

    public void noteOne() {
        count.incrementAndGet();
        if (!waiting.isEmpty()) {
            waiting.forEach(LockSupport::unpark);
        }
    }

    /** The pauses of one relay. */
    public final class Pauses {
        private final TimeSource time;
        private final long pollNanos;
        private long known = count.get();
        private long expectedUntil = Long.MIN_VALUE;
        private long gap;

        public Pauses(TimeSource time, long pollNanos) {
            this.time = time;
            this.pollNanos = pollNanos;
        }

        /** Waits for the poll interval, or for less if a row is about to be committed. */
        public void await(boolean hasJustSent) throws InterruptedException {
            long start = time.nanoTime();
            long earliest = hasJustSent ? start + pollNanos / BATCHES_IN_A_POLL : start;
            if (hasJustSent) {
                expectedUntil = Long.MIN_VALUE;
            }
            gap = Math.min(2 * gap, LONGEST_GAP);
            long until = Nanos.plus(start, start < expectedUntil ? Math.min(gap, pollNanos) : pollNanos);
            if (start >= expectedUntil && awaitRow(until)) {
                long now = time.nanoTime();
                known = count.get();
                gap = FIRST_LOOK;
                expectedUntil = Nanos.plus(now, Math.min(pollNanos, 16 * LONGEST_GAP));
                until = Math.min(until, Math.max(earliest, now + gap));
            }
            Waits.sleep(time, Math.max(0, until - time.nanoTime()));
        }

        private boolean awaitRow(long until) throws InterruptedException {
            waiting.add(Thread.currentThread());
            try {
                while (count.get() == known && time.nanoTime() < until) {
                    time.parkUntil(until);
                    if (Thread.interrupted()) {
                        throw new InterruptedException();
                    }
                }
                return count.get() != known;
            } finally {
                waiting.remove(Thread.currentThread());
            }
        }
    }
}
