package dev.seawall.internal.shed;

import dev.seawall.internal.Daemons;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;

/** Measures the {@link CoreWait} of platform threads, with a thread that gives up its core and sees when it gets one again. */
final class RunQueueProbe {
    static final RunQueueProbe OF_THIS_PROCESS = new RunQueueProbe();

    private static final long NAP_NANOS = 20_000_000;
    private static final long IDLE_NANOS = 2_000_000_000;
    /** A scheduler favours a thread that has slept, so the nap itself ends on time, and so may the first yield. */
    private static final int YIELDS = 4;

    private final Daemons threads = new Daemons("seawall-run-queue-probe");
    private final AtomicBoolean running = new AtomicBoolean();
    private volatile boolean asked;
    private volatile CoreWait latest = CoreWait.NONE;

    private RunQueueProbe() {}

    /** It measures only for as long as it is asked. */
    CoreWait read() {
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
                    latest = new CoreWait(measure(), true);
                }
            }
        } finally {
            latest = CoreWait.NONE;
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
