package dev.seawall.internal.shed;

import dev.seawall.internal.Daemons;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;

/** Measures how long platform threads wait for a core, with a thread that gives up its core and sees when it gets one again. */
final class RunQueueProbe {
    static final RunQueueProbe OF_THIS_PROCESS = new RunQueueProbe();

    /** Often enough for a deadline of a few hundred milliseconds, and too seldom to cost anything. */
    private static final long NAP_NANOS = 20_000_000;
    /** The thread ends after this long with no request. */
    private static final long IDLE_NANOS = 2_000_000_000;
    /** A scheduler favours a thread that has slept, so the nap itself ends on time, and so may the first yield. */
    private static final int YIELDS = 4;

    private final Daemons threads = new Daemons("seawall-run-queue-probe");
    private final AtomicBoolean running = new AtomicBoolean();
    private volatile boolean asked;
    private volatile long latest;

    private RunQueueProbe() {}

    /** It measures only for as long as it is asked. */
    long read() {
        if (!asked) {
            asked = true;
        }
        if (!running.get() && running.compareAndSet(false, true)) {
            try {
                threads.newThread(this::measureWhileAsked).start();
            } catch (OutOfMemoryError noThread) {
                running.set(false); // the request is none the worse, and the next one tries again
            }
        }
        return latest;
    }

    private void measureWhileAsked() {
        try {
            while (asked) {
                asked = false;
                for (long end = System.nanoTime() + IDLE_NANOS; System.nanoTime() < end; ) {
                    LockSupport.parkNanos(NAP_NANOS);
                    latest = measure();
                }
            }
        } finally {
            latest = 0;
            running.set(false);
        }
    }

    /** Leaves the longest wait out, since that may be a pause of the whole JVM. */
    @SuppressWarnings("ThreadPriorityCheck")
    private static long measure() {
        long total = 0;
        long longest = 0;
        for (int i = 0; i < YIELDS; i++) {
            long start = System.nanoTime();
            Thread.yield();
            long waited = System.nanoTime() - start;
            total += waited;
            longest = Math.max(longest, waited);
        }
        return total - longest;
    }
}
