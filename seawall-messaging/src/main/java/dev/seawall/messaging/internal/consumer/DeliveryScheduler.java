package dev.seawall.messaging.internal.consumer;

import static dev.seawall.internal.Nanos.NEVER;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.seawall.TimeSource;
import dev.seawall.internal.ClassLoaders;
import dev.seawall.internal.Daemons;
import dev.seawall.internal.Nanos;
import dev.seawall.messaging.internal.Delivery;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Decides when each delivery starts: up to the concurrency, alone if it needs isolation, and at the
 * {@link OutagePacer}'s pace while a dependency is down. The subscription's window bounds its queue.
 */
@SuppressWarnings("ReferenceEquality") // a delivery is equal only to itself
final class DeliveryScheduler {

    private final TimeSource time;
    private final long attemptTimeout;
    private final Predicate<Turn> work;
    private final ExecutorService threads;

    @GuardedBy("this")
    private final Deque<Delivery> waiting = new ArrayDeque<>();

    private final OutagePacer pacer = new OutagePacer();
    private int limit;

    @GuardedBy("this")
    private int busy;

    @GuardedBy("this")
    private int peakBusy;

    @GuardedBy("this")
    private int largestBody;

    @GuardedBy("this")
    private long finished;

    @GuardedBy("this")
    private long busyNanos;

    @GuardedBy("this")
    private long busySince;

    private long outagesSinceSuccess;

    @GuardedBy("this")
    private long lastSuccess = NEVER;

    @GuardedBy("this")
    private long wakeAt;

    @GuardedBy("this")
    private @Nullable Delivery isolated;

    @GuardedBy("this")
    private boolean isolatedRuns;

    @GuardedBy("this")
    private long isolationEnds;

    @GuardedBy("this")
    private boolean stopped;

    /** What happened since the last sample. */
    record Sample(int waiting, int peakBusy, long finished, long busyNanos, int largestBody, boolean paused) {}

    /** How the messages have fared: how long ago one last succeeded, or NEVER, and the outages since. */
    record History(long sinceSuccess, long outagesSinceSuccess) {}

    /** A delivery for a worker to handle, or to put off unhandled. */
    record Turn(Delivery delivery, boolean isPutOff, long start) {}

    /** {@code work} returns whether the handler has succeeded. */
    DeliveryScheduler(ConsumerSettings settings, Predicate<Turn> work) {
        this.time = settings.time();
        this.attemptTimeout = Nanos.of(settings.deadline().timeout());
        this.limit = settings.minConcurrency();
        this.busySince = time.nanoTime();
        this.work = work;
        this.threads = Executors.newCachedThreadPool(
                new Daemons("seawall-consumer-" + settings.name(), ClassLoaders.current()));
    }

    synchronized void add(Delivery delivery) {
        largestBody = Math.max(largestBody, delivery.envelope().body().length);
        waiting.add(delivery);
        startWorkers();
    }

    synchronized void addFirst(Delivery delivery) {
        waiting.addFirst(delivery);
        startWorkers();
    }

    /** Takes out the first such delivery that is still waiting. */
    synchronized @Nullable Delivery withdraw(Predicate<Delivery> which) {
        for (Iterator<Delivery> each = waiting.iterator(); each.hasNext(); ) {
            Delivery delivery = each.next();
            if (which.test(delivery)) {
                each.remove();
                return delivery;
            }
        }
        return null;
    }

    synchronized void dropLost() {
        waiting.removeIf(delivery -> !delivery.isHeld());
    }

    synchronized void limit(int concurrency) {
        limit = concurrency;
        startWorkers();
    }

    synchronized void metOutage(@Nullable String key) {
        pacer.metOutage(key, time.nanoTime());
        outagesSinceSuccess++;
    }

    synchronized History history() {
        return new History(lastSuccess == NEVER ? NEVER : time.nanoTime() - lastSuccess, outagesSinceSuccess);
    }

    synchronized Sample sample() {
        addBusy(0, time.nanoTime());
        Sample sample = new Sample(waiting.size(), peakBusy, finished, busyNanos, largestBody, pacer.isPaused());
        peakBusy = busy;
        finished = 0;
        busyNanos = 0;
        largestBody /= 2;
        return sample;
    }

    /** Starts nothing more. */
    synchronized void stop() {
        stopped = true;
    }

    /** Waits for the running handlings until that real time, and returns whether they have ended. */
    synchronized boolean awaitIdle(long until) throws InterruptedException {
        while (busy > 0 && until > TimeSource.system().nanoTime()) {
            NANOSECONDS.timedWait(this, until - TimeSource.system().nanoTime());
        }
        return busy == 0;
    }

    void interruptWorkers() {
        threads.shutdownNow();
    }

    private synchronized void startWorkers() {
        while (!waiting.isEmpty() && busy < limit) {
            Turn first = take(time.nanoTime());
            if (first == null) {
                return;
            }
            try {
                threads.execute(() -> workFrom(first));
            } catch (RuntimeException | OutOfMemoryError noThread) { // the next sample's limit() tries again
                addBusy(-1, time.nanoTime());
                waiting.addFirst(first.delivery());
                isolated = null;
                isolatedRuns = false;
                return;
            }
        }
    }

    private void workFrom(Turn first) {
        for (Turn turn = first; turn != null; ) {
            boolean succeeded = work.test(turn);
            turn = afterFinishing(turn.delivery(), succeeded, time.nanoTime());
        }
    }

    private synchronized @Nullable Turn afterFinishing(Delivery done, boolean succeeded, long endedAt) {
        long now = Math.max(endedAt, busySince); // the clock was read before the lock
        addBusy(-1, now);
        finished++;
        if (succeeded) {
            lastSuccess = now;
            pacer.succeeded();
            outagesSinceSuccess = 0;
        }
        if (done == isolated) {
            isolated = null;
            isolatedRuns = false;
        }
        if (stopped) {
            notifyAll();
        }
        Turn next = take(now);
        startWorkers();
        return next;
    }

    @GuardedBy("this")
    private @Nullable Turn take(long now) {
        while (!waiting.isEmpty() && !waiting.element().isHeld()) {
            waiting.remove();
        }
        Delivery next = waiting.peek();
        if (stopped || next == null || busy >= limit) {
            return null;
        }
        // Both waits for isolation end with the attempt timeout, or a handler that ignores it would stop the queue.
        if (isolatedRuns && now < isolationEnds) {
            return null;
        }
        if (next.needsIsolation()) {
            if (next != isolated) {
                isolated = next;
                isolatedRuns = false;
                isolationEnds = Nanos.plus(now, attemptTimeout);
            }
            if (busy > 0 && now < isolationEnds) {
                return null;
            }
        }
        OutagePacer.Decision decision = pacer.decide(next.envelope(), now);
        if (decision == OutagePacer.Decision.WAIT) {
            if (wakeAt != pacer.nextTurn()) {
                wakeAt = pacer.nextTurn();
                time.runAt(wakeAt, this::startWorkers);
            }
            return null;
        }
        if (next == isolated) {
            isolatedRuns = true;
            isolationEnds = Nanos.plus(now, attemptTimeout);
        }
        addBusy(1, now);
        return new Turn(waiting.remove(), decision == OutagePacer.Decision.PUT_OFF, now);
    }

    @GuardedBy("this")
    private void addBusy(int change, long now) {
        busyNanos += busy * (now - busySince);
        busySince = now;
        busy += change;
        peakBusy = Math.max(peakBusy, busy);
    }
}
