package dev.seawall.internal.timeout;

import static dev.seawall.internal.Nanos.NEVER;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.seawall.Registration;
import dev.seawall.TimeSource;
import dev.seawall.internal.Daemons;
import dev.seawall.internal.Heap;
import java.util.Arrays;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Hands timers to the workers when they are due. It runs no user code, and nothing at all unless the JVM can start no
 * more threads: then it interrupts the blocking calls itself.
 *
 * <p>Most timers are withdrawn long before they are due. Unlike a scheduled executor's, this thread keeps its wake-up
 * time when that happens, so the next timer, being later, does not have to wake it.
 */
final class TimerThread {
    private static final long IDLE_NANOS = TimeUnit.SECONDS.toNanos(10);
    /** Timers that are due closer together than this share one wake-up. */
    private static final long SHORTEST_SLEEP_NANOS = TimeUnit.MICROSECONDS.toNanos(250);

    /** So that it notices that a far-off timer has been withdrawn, and can exit. */
    private static final long LONGEST_SLEEP_NANOS = TimeUnit.SECONDS.toNanos(1);

    private static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

    private final TimeSource time;
    private final WorkerPool workers;
    private final Daemons threadFactory = new Daemons("seawall-timer");
    private final Stripe[] stripes =
            new Stripe[Integer.highestOneBit(Runtime.getRuntime().availableProcessors() * 2)];
    private volatile long nextWake = NEVER;

    @GuardedBy("this")
    private @Nullable Thread thread;

    TimerThread(TimeSource time, WorkerPool workers) {
        Heap.prepare();
        this.time = time;
        this.workers = workers;
        Arrays.setAll(stripes, unused -> new Stripe());
    }

    @SuppressWarnings("deprecation") // threadId() came after Java 17
    Registration add(long due, Runnable task) {
        Timer timer = stripes[(int) Thread.currentThread().getId() & (stripes.length - 1)].add(due, task);
        if (due < nextWake) {
            try {
                wakeBy(due);
            } catch (OutOfMemoryError noThreadLeft) {
                timer.close();
                throw noThreadLeft;
            }
        }
        return timer;
    }

    /** Has this thread look at the workers' queue in a moment. It never throws. */
    void wakeSoon() {
        try {
            wakeBy(time.nanoTime() + RETRY_NANOS);
        } catch (Throwable noThread) {
            // The next timer or task tries again.
        }
    }

    private synchronized void wakeBy(long due) {
        if (thread == null) {
            Thread started = threadFactory.newThread(this::run);
            started.start();
            thread = started;
        }
        if (due < nextWake) {
            nextWake = Math.min(due, time.nanoTime() + LONGEST_SLEEP_NANOS);
            LockSupport.unpark(thread);
        }
    }

    private void run() {
        while (sleepUntilDue()) {
            // Cleared before looking, so a timer added behind the scan sees NEVER and asks for its own wake-up.
            nextWake = NEVER;
            try {
                Heap.awaitRoom();
                handOverWhatIsDue();
                standInForWorkers();
            } catch (Throwable thrown) {
                Daemons.report(thrown);
                wakeSoon();
            }
        }
    }

    private void handOverWhatIsDue() {
        long now = time.nanoTime();
        long earliest = NEVER;
        for (Stripe stripe : stripes) {
            for (Timer due = stripe.firstDue(now); due != null; due = stripe.firstDue(now)) {
                workers.execute(due.task);
                stripe.remove(due); // only now, so that it is not lost if there was no memory to hand it over
            }
            earliest = Math.min(earliest, stripe.earliest());
        }
        wakeBy(Math.max(earliest, now + SHORTEST_SLEEP_NANOS));
    }

    private void standInForWorkers() {
        for (UrgentTask task = workers.retry(); task != null; task = workers.retry()) {
            Runnable rest = task.runOwnPart();
            if (rest != null) {
                workers.execute(rest);
            }
        }
    }

    /** Returns false when there has been nothing to wait for, and the thread has signed off. */
    private boolean sleepUntilDue() {
        long idleUntil = time.nanoTime() + IDLE_NANOS;
        while (true) {
            long now = time.nanoTime();
            long wake = nextWake;
            if (now >= wake) {
                return true;
            }
            if (wake == NEVER && now >= idleUntil && signOff()) {
                return false;
            }
            Thread.interrupted(); // a stray interrupt would turn the park into a spin
            time.parkUntil(wake == NEVER ? idleUntil : wake);
        }
    }

    private synchronized boolean signOff() {
        if (nextWake == NEVER) {
            thread = null;
        }
        return thread == null;
    }

    private static final class Stripe {
        private final TreeSet<Timer> timers = new TreeSet<>();
        private long added;

        synchronized Timer add(long due, Runnable task) {
            Timer timer = new Timer(this, due, added++, task);
            timers.add(timer);
            return timer;
        }

        synchronized void remove(Timer timer) {
            timers.remove(timer);
        }

        synchronized @Nullable Timer firstDue(long now) {
            return earliest() <= now ? timers.first() : null;
        }

        synchronized long earliest() {
            return timers.isEmpty() ? NEVER : timers.first().due;
        }
    }

    private record Timer(Stripe stripe, long due, long order, Runnable task)
            implements Registration, Comparable<Timer> {
        @Override
        public void close() {
            stripe.remove(this);
        }

        @Override
        public int compareTo(Timer other) {
            return due == other.due ? Long.compare(order, other.order) : Long.compare(due, other.due);
        }
    }
}
