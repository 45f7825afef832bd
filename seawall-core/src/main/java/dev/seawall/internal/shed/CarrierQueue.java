package dev.seawall.internal.shed;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.Arrays;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinWorkerThread;
import org.jspecify.annotations.Nullable;

/**
 * Measures the {@link CoreWait} of virtual threads: the length of their scheduler's queue, times the pace at which requests
 * get through it. A probe would not do, because that scheduler is not fair between its queues.
 */
final class CarrierQueue {
    private static final int LONG_FOR_EACH_CARRIER = 4;
    private static final int REQUESTS_TO_LAST = 4;
    private static final int MOST_PLATFORM_THREADS = 100_000;

    @GuardedBy("this")
    private @Nullable ForkJoinPool scheduler;

    @GuardedBy("this")
    private boolean searched;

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

    synchronized CoreWait read() {
        if (!searched) {
            searched = true;
            scheduler = findScheduler();
        }
        if (scheduler == null) {
            return CoreWait.NONE;
        }
        queued = scheduler.getQueuedSubmissionCount() + scheduler.getQueuedTaskCount();
        boolean isLong = queued >= (long) LONG_FOR_EACH_CARRIER * scheduler.getParallelism();
        foundItLong = isLong ? Math.min(REQUESTS_TO_LAST, foundItLong + 1) : 0;
        lastAdmitted = queued == 0 ? null : lastAdmitted;
        return new CoreWait((long) (queued * meanGap), foundItLong == REQUESTS_TO_LAST);
    }

    synchronized void onAdmitted() {
        long now = System.nanoTime();
        if (lastAdmitted != null) {
            gaps = Math.min(32, gaps + 1);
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
