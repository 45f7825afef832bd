package dev.seawall.internal.shed;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.seawall.TimeSource;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * Counts the server's threads that requests hold, and measures the wait for one. A request that gets a thread now has waited
 * longer than any probe that is still in the queue. Times are in nanoseconds.
 */
public final class ServerThreads {
    /** Past this share of the threads, the rest are kept for routes that are not in trouble. */
    static final double NEARLY_ALL = 0.9;
    /** Probing begins at this share, since exempt requests hold threads too. */
    private static final double WORTH_PROBING = 0.5;
    /** Probes are this far apart, or this share of the wait if that is more. So their number grows only with its logarithm. */
    private static final long LEAST_GAP_NANOS = 5_000_000;

    private static final double GAP_IN_WAITS = 1.0 / 16;

    private final TimeSource time;
    private volatile @Nullable Executor executor;

    /** When each probe that has not run yet was sent. */
    @GuardedBy("this")
    private final Deque<Long> probes = new ArrayDeque<>();

    private volatile boolean isProbing;

    // These are written under the queue's lock, and the timer reads them.
    private volatile int count;
    private volatile int held;
    private long lastFree;

    ServerThreads(TimeSource time) {
        this.time = time;
    }

    public void watch(Executor pool) {
        executor = pool;
    }

    int held() {
        return held;
    }

    boolean isNearlyAll(int threads) {
        return threads > NEARLY_ALL * count;
    }

    boolean isAll(int threads) {
        return threads >= count;
    }

    double shareHeld() {
        return count == 0 ? 0 : (double) held / count;
    }

    /** Counts a request's thread, and returns how long the request has waited for it. */
    @SuppressWarnings("NonAtomicVolatileUpdate")
    long take(int poolSize, long now) {
        if (shareHeld() <= NEARLY_ALL) {
            lastFree = now;
        }
        count = poolSize;
        held++;
        if (executor == null) {
            return now - lastFree;
        }
        return shareHeld() < WORTH_PROBING && !isProbing ? 0 : readProbes(now);
    }

    @SuppressWarnings("NonAtomicVolatileUpdate")
    void giveBack() {
        held--;
    }

    private synchronized long readProbes(long now) {
        if (!isProbing) {
            isProbing = true;
            time.runAt(now, this::probe);
        }
        return probes.isEmpty() ? 0 : now - probes.getFirst();
    }

    private void probe() {
        Executor pool = executor;
        long now = time.nanoTime();
        synchronized (this) {
            if (pool == null || (probes.isEmpty() && shareHeld() < WORTH_PROBING)) {
                isProbing = false;
                return;
            }
            probes.add(now);
            time.runAt(now + Math.max(LEAST_GAP_NANOS, (long) (GAP_IN_WAITS * (now - probes.getFirst()))), this::probe);
        }
        try {
            pool.execute(() -> onProbeRun(now));
        } catch (RejectedExecutionException fullOrStopped) {
            onProbeRun(now); // a pool with a bounded queue refuses requests by itself
        }
    }

    /** The earlier ones go too, or one that the executor had dropped would look like an endless wait. */
    private synchronized void onProbeRun(long sent) {
        while (!probes.isEmpty() && probes.getFirst() <= sent) {
            probes.removeFirst();
        }
    }
}
