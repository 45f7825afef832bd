package dev.seawall.internal.shed;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.seawall.TimeSource;
import java.util.Arrays;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinWorkerThread;
import org.jspecify.annotations.Nullable;

/**
 * Measures how long virtual threads wait for a core: the length of their scheduler's queue, times the pace at which requests
 * get through it, but no more than the time since it was empty. A probe would not do, because that scheduler is not fair between its queues.
 */
final class CarrierQueue {
    /** One burst of small tasks is no shortage. Several requests in a row must find several tasks waiting for each carrier. */
    private static final int LONG_FOR_EACH_CARRIER = 4;

    private static final int REQUESTS_TO_LAST = 4;
    /** Refusals keep the queue short, so a shortage is remembered for this long. */
    private static final long MEMORY_NANOS = 5_000_000_000L;
    /** Short beside any deadline. */
    private static final long LOOK_EVERY_NANOS = 5_000_000;
    /** The pace is a mean over this many requests. */
    private static final int GAPS = 32;
    /** The search for a carrier looks at no more threads than this. */
    private static final int MOST_PLATFORM_THREADS = 100_000;

    private volatile @Nullable ForkJoinPool scheduler;
    private volatile boolean searched;

    @GuardedBy("this")
    private boolean isWatching;

    @GuardedBy("this")
    private long queued;

    @GuardedBy("this")
    private int foundItLong;
    /** When a request was last admitted with others behind it; null if the queue has been empty since. */
    @GuardedBy("this")
    private @Nullable Long lastAdmitted;

    @GuardedBy("this")
    private double meanGap;

    @GuardedBy("this")
    private int gaps;

    @GuardedBy("this")
    private long lastEmpty = System.nanoTime();

    @GuardedBy("this")
    private long lastLong = System.nanoTime() - MEMORY_NANOS;

    /**
     * The search and the first timer are slow, so they stay outside the lock. Otherwise the queued threads would all move on to
     * wait for that lock, and the queue would look empty.
     */
    long read() {
        if (!searched) {
            scheduler = findScheduler();
            searched = true;
        }
        ForkJoinPool pool = scheduler;
        if (pool == null) {
            return 0;
        }
        long wait;
        boolean startsWatching;
        synchronized (this) {
            long now = System.nanoTime();
            if (!isWatching) {
                forgetQueue(now); // it may have been empty at any time since it was last looked at
            }
            long sinceEmpty = now - lastEmpty;
            look(pool, now);
            boolean isLong = queued >= (long) LONG_FOR_EACH_CARRIER * pool.getParallelism();
            foundItLong = isLong ? Math.min(REQUESTS_TO_LAST, foundItLong + 1) : 0;
            lastLong = foundItLong == REQUESTS_TO_LAST ? now : lastLong;
            startsWatching = isLong && !isWatching;
            isWatching |= isLong;
            wait = now - lastLong < MEMORY_NANOS ? Math.min(sinceEmpty, (long) ((queued + 1) * meanGap)) : 0;
        }
        if (startsWatching) {
            lookAgainSoon(pool);
        }
        return wait;
    }

    @GuardedBy("this")
    private void look(ForkJoinPool pool, long now) {
        queued = pool.getQueuedSubmissionCount() + pool.getQueuedTaskCount();
        if (queued == 0) {
            forgetQueue(now);
        }
    }

    @GuardedBy("this")
    private void forgetQueue(long now) {
        lastEmpty = now;
        lastAdmitted = null;
    }

    private void lookAgainSoon(ForkJoinPool pool) {
        TimeSource.system().runAt(TimeSource.system().nanoTime() + LOOK_EVERY_NANOS, () -> watch(pool));
    }

    /** Requests that come in bursts always find a queue, so only a look in between shows that it empties. */
    private synchronized void watch(ForkJoinPool pool) {
        long now = System.nanoTime();
        look(pool, now);
        isWatching = queued > 0 || now - lastLong < MEMORY_NANOS;
        if (isWatching) {
            lookAgainSoon(pool);
        }
    }

    synchronized void onAdmitted() {
        long now = System.nanoTime();
        if (lastAdmitted != null) {
            gaps = Math.min(GAPS, gaps + 1);
            meanGap += (now - lastAdmitted - meanGap) / gaps;
        }
        lastAdmitted = queued == 0 ? null : now;
    }

    /** Java 21 has no API for the scheduler, but a carrier, such as the one under this thread, knows its pool. */
    private static @Nullable ForkJoinPool findScheduler() {
        ThreadGroup root = Thread.currentThread().getThreadGroup();
        while (root.getParent() != null) {
            root = root.getParent();
        }
        Thread[] all = new Thread[Math.min(MOST_PLATFORM_THREADS, 2 * root.activeCount() + 16)];
        return Arrays.stream(all, 0, root.enumerate(all))
                .filter(thread -> thread.getClass().getName().equals("jdk.internal.misc.CarrierThread"))
                .map(thread -> ((ForkJoinWorkerThread) thread).getPool())
                .findFirst()
                .orElse(null);
    }
}
