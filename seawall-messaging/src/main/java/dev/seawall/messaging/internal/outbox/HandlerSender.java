package dev.seawall.messaging.internal.outbox;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.seawall.internal.Daemons;
import dev.seawall.messaging.internal.Envelope;
import dev.seawall.messaging.internal.PublishResult;
import dev.seawall.messaging.internal.outbox.OutboxBatch.Run;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Gives a batch's rows to a handler: each key in order on one thread, and several keys at once. The relay does not wait for a slow
 * call. That call's key goes on hold, so that no relay takes its row, and its end is recorded by itself.
 */
public final class HandlerSender implements BatchSender {
    /** Once every key has begun, the other lanes wait no longer than this for the batch. */
    private static final long NANOS_FOR_THE_LAST_KEYS = MILLISECONDS.toNanos(20);

    /** Lets quick calls end in their batch, which saves a transaction. */
    private static final long NANOS_FOR_THE_LAST_CALLS = MILLISECONDS.toNanos(3);

    /** Within a supervisor's stop timeout. */
    private static final int SECONDS_TO_DRAIN = 6;

    private final Function<Envelope, PublishResult> handler;
    private final long runningMillis;
    private final ExecutorService threads = Executors.newCachedThreadPool(
            new Daemons("seawall-outbox", Thread.currentThread().getContextClassLoader()));
    private final Semaphore free;
    private final Queue<OutboxBatch> endedLate = new ConcurrentLinkedQueue<>();
    private final Semaphore lateEnds = new Semaphore(0);
    private int lateCalls;

    /** The handler never throws. */
    public HandlerSender(Function<Envelope, PublishResult> handler, int concurrency, long runningMillis) {
        this.handler = handler;
        this.runningMillis = runningMillis;
        this.free = new Semaphore(concurrency);
    }

    @Override
    public void send(OutboxBatch batch, long nanos) throws InterruptedException {
        batch.runningMillis = runningMillis;
        List<Run> runs =
                batch.runs.values().stream().filter(run -> !run.rows.isEmpty()).toList();
        runs.forEach(run -> run.wasPassedOver = true);
        Sending sending = new Sending(batch, new ConcurrentLinkedQueue<>(runs));
        long end = System.nanoTime() + nanos;
        try {
            sending.startThreads(end);
            sending.awaitThreads(Math.min(NANOS_FOR_THE_LAST_KEYS, end - System.nanoTime()));
            sending.stopping = true;
            sending.awaitThreads(NANOS_FOR_THE_LAST_CALLS);
        } finally {
            synchronized (sending) {
                sending.isOver = true;
            }
            lateCalls += (int) runs.stream().filter(run -> run.isRunning).count();
            batch.ranOutOfTime =
                    runs.stream().anyMatch(run -> run.failure == null && !run.isRunning && run.sent < run.rows.size());
        }
    }

    /** Its lock guards the batch until it is over. */
    private final class Sending {
        final OutboxBatch batch;
        final Queue<Run> waiting;
        volatile boolean stopping;
        boolean isOver;
        int working;

        Sending(OutboxBatch batch, Queue<Run> waiting) {
            this.batch = batch;
            this.waiting = waiting;
        }

        /** A thread takes key after key, and so gives its permit back only when none is waiting. */
        void startThreads(long end) throws InterruptedException {
            for (int wanted = waiting.size(); wanted > 0 && !waiting.isEmpty() && System.nanoTime() < end; ) {
                if (free.tryAcquire(NANOS_FOR_THE_LAST_CALLS, NANOSECONDS)) {
                    wanted--;
                    synchronized (this) {
                        working++;
                    }
                    threads.execute(this::work);
                }
            }
        }

        synchronized void awaitThreads(long nanos) throws InterruptedException {
            long end = System.nanoTime() + nanos;
            for (long left = nanos; working > 0 && left > 0; left = end - System.nanoTime()) {
                NANOSECONDS.timedWait(this, left);
            }
        }

        private void work() {
            try {
                for (Run run = waiting.poll(); run != null; run = waiting.poll()) {
                    for (OutboxRow row = begin(run); row != null; row = begin(run)) {
                        end(run, row, handler.apply(row.envelope()));
                    }
                    if (stopping) {
                        return;
                    }
                }
            } finally {
                free.release();
                synchronized (this) {
                    working--;
                    notifyAll();
                }
            }
        }

        private synchronized @Nullable OutboxRow begin(Run run) {
            if (stopping || isOver || run.failure != null || run.sent == run.rows.size()) {
                return null;
            }
            run.wasPassedOver = false;
            run.isRunning = true;
            return run.rows.get(run.sent);
        }

        private synchronized void end(Run run, OutboxRow row, PublishResult result) {
            if (!isOver) {
                run.isRunning = false;
                batch.record(run, result);
                return;
            }
            OutboxBatch late = new OutboxBatch(batch.lane);
            Run alone = new Run(run.hold, true, run.sent == 0 ? run.attempts : 0);
            alone.rows.add(new OutboxRow(OutboxRow.ASIDE, row.id(), row.messageId(), row.key(), row.envelope()));
            late.runs.put(alone.hold, alone);
            late.record(alone, result);
            endedLate.add(late);
            lateEnds.release();
        }
    }

    @Override
    public boolean hasLate() {
        return lateCalls > 0;
    }

    @Override
    public @Nullable OutboxBatch nextLate() {
        lateEnds.drainPermits();
        OutboxBatch late = endedLate.poll();
        if (late != null) {
            lateCalls--;
        }
        return late;
    }

    @Override
    public void awaitLate(long nanos) throws InterruptedException {
        var unused = !endedLate.isEmpty() || lateEnds.tryAcquire(nanos, NANOSECONDS);
    }

    @Override
    public void stop() {
        threads.shutdown();
        try {
            if (!threads.awaitTermination(SECONDS_TO_DRAIN, SECONDS)) {
                threads.shutdownNow();
                threads.awaitTermination(1, SECONDS);
            }
        } catch (InterruptedException again) {
            threads.shutdownNow();
            Thread.currentThread().interrupt();
        }
    }
}
