package dev.seawall.messaging.internal.consumer;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.stream.Collectors.joining;

import dev.seawall.TimeSource;
import dev.seawall.internal.Logs;
import dev.seawall.internal.Nanos;
import dev.seawall.internal.strategy.Backoff;
import dev.seawall.messaging.internal.Delivery;
import dev.seawall.messaging.internal.HistoryHeaders;
import dev.seawall.messaging.internal.QueueRefusedException;
import dev.seawall.messaging.internal.Subscription;
import dev.seawall.messaging.internal.SubscriptionRequest;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A consumer from its start to its drain. One thread keeps the subscription alive and sized; workers do the handling. */
public final class ConsumerLoop {
    /** How long a drain may overrun, for interrupted handlers to end and the broker to hear of it. */
    public static final long CLEAN_UP = 1_500_000_000L;

    private static final System.Logger LOG = Logs.named("dev.seawall");
    private static final long TICK = 500_000_000L;
    private static final long QUICK_TICK = 20_000_000L;
    private static final Backoff RECONNECT = Backoff.forLoop(Duration.ofMillis(250), Duration.ofSeconds(4));
    private static final int TICKS_BETWEEN_MOVES = 4;
    private static final int MAX_STUCK = 1000;

    private final ConsumerSettings settings;
    private final ConsumerCounts counts;
    private final TimeSource time;
    private final DeliveryScheduler scheduler;
    private final ConcurrencyTuner tuner;
    private final DispositionWriter dispositions;
    private final Thread thread = Thread.currentThread();
    private final CountDownLatch ended = new CountDownLatch(1);
    private final AtomicReference<@Nullable Delivery> suspect = new AtomicReference<>();
    private final AtomicReference<@Nullable Throwable> workerFailure = new AtomicReference<>();
    private final AtomicBoolean toldOfDeadline = new AtomicBoolean();
    private volatile String lastOutage = "";
    private volatile boolean stopping;
    private volatile boolean abandoned;
    private @Nullable Subscription subscription;
    private int failuresInARow;

    public ConsumerLoop(ConsumerSettings settings, ConsumerCounts counts) {
        this.settings = settings;
        this.counts = counts;
        this.time = settings.time();
        this.scheduler = new DeliveryScheduler(settings, this::work);
        this.tuner = new ConcurrencyTuner(settings);
        this.dispositions = new DispositionWriter(settings.name(), counts);
    }

    public void run() throws InterruptedException {
        try {
            while (!stopping) {
                try {
                    consume();
                } catch (IOException e) {
                    recoverFrom(e);
                }
            }
        } finally {
            try {
                drain();
            } finally {
                ended.countDown();
            }
        }
    }

    public void startNothingMore() {
        scheduler.stop();
    }

    public void stopAndWait() throws InterruptedException {
        stopping = true;
        LockSupport.unpark(thread);
        if (!ended.await(Nanos.plus(settings.drainTimeout(), CLEAN_UP), NANOSECONDS)) {
            log(Level.WARNING, "is closed, but the broker has yet to answer");
        }
    }

    private void consume() throws IOException, InterruptedException {
        SubscriptionRequest request = new SubscriptionRequest(
                settings.name(),
                settings.queue(),
                settings.maxConcurrency(),
                settings.maxReadAhead(),
                settings.deadline().timeout(),
                FailureDisposition.longestDelay(settings.retry()),
                time);
        Subscription current = settings.transport().subscribe(request, scheduler::add);
        subscription = current;
        noteWarnings(current);
        current.window(tuner.concurrency, 0);
        counts.connected = current.isConnected();
        long sampled = time.nanoTime();
        long tick = QUICK_TICK;
        for (long ticks = 1; !stopping; ) {
            takeSuspect(current);
            park(sampled + tick);
            long now = time.nanoTime();
            if (now >= sampled + tick && !stopping) {
                int readAhead = tuner.readAhead;
                resize(current, now - sampled);
                // Each step shows only the next one's worth, and the handlers wait for the broker until the last.
                tick = tuner.readAhead > readAhead ? QUICK_TICK : Math.min(2 * tick, TICK);
                sampled = now;
                giveBack(Delivery::isOverdue, TICK);
                if (ticks++ % TICKS_BETWEEN_MOVES == 0) {
                    dispositions.tryAgain();
                }
            }
        }
    }

    /** Holds one at a time, so that a crash counts against no other. */
    private void takeSuspect(Subscription current) throws IOException, InterruptedException {
        Delivery taken = suspect.get() == null ? current.takeSuspect() : null;
        if (taken != null) {
            suspect.set(taken);
            scheduler.addFirst(taken);
        }
    }

    /** Sends such waiting deliveries round through the broker, with no attempt spent, for up to that long. */
    private void giveBack(Predicate<Delivery> which, long nanos) throws InterruptedException {
        long until = Nanos.plus(TimeSource.system().nanoTime(), nanos);
        for (Delivery next = scheduler.withdraw(which); next != null; next = scheduler.withdraw(which)) {
            boolean moved = dispositions.settle(next, FailureDisposition.unchanged(next, Duration.ZERO));
            suspect.compareAndSet(next, null);
            if (!moved || TimeSource.system().nanoTime() >= until) {
                return;
            }
        }
    }

    private void resize(Subscription current, long elapsed) throws IOException, InterruptedException {
        Throwable lost = workerFailure.getAndSet(null);
        if (lost != null) { // its message is unsettled, and only closing the subscription gives it back
            throw new IOException("a message could not be settled", lost);
        }
        long inBroker = current.backlog();
        noteConnection(current.isConnected());
        noteWarnings(current);
        DeliveryScheduler.Sample sample = scheduler.sample();
        long backlog = inBroker + sample.waiting();
        int stuck = dispositions.stuckCount();
        tuner.update(sample, backlog, elapsed);
        scheduler.limit(tuner.concurrency);
        current.window(tuner.concurrency + Math.min(stuck, MAX_STUCK), tuner.readAhead);
        if (sample.paused() != counts.paused) {
            log(
                    sample.paused() ? Level.WARNING : Level.INFO,
                    sample.paused() ? "waits for a dependency. " + lastOutage : "resumed");
        }
        counts.paused = sample.paused();
        counts.backlog = backlog;
        counts.stuck = stuck;
        counts.concurrency = tuner.concurrency;
        counts.saturation = tuner.saturation;
    }

    private void noteWarnings(Subscription current) {
        counts.missed.add(current.takeMissed());
        List<String> warnings = current.warnings();
        warnings.stream()
                .filter(warning -> !counts.warnings.contains(warning))
                .forEach(warning -> log(Level.WARNING, "is not fully protected: " + warning));
        counts.warnings = warnings;
    }

    private void noteConnection(boolean connected) {
        if (connected && failuresInARow > 0) {
            failuresInARow = 0;
            log(Level.INFO, "has reached its queue again");
        } else if (!connected && counts.connected) {
            failuresInARow = 1;
            log(Level.WARNING, "has lost touch with its broker, and starts nothing until that is back");
        }
        counts.connected = connected;
    }

    private void recoverFrom(IOException failure) throws InterruptedException {
        long giveUpAt = Nanos.plus(
                TimeSource.system().nanoTime(), Nanos.of(settings.deadline().timeout()));
        while (subscription != null
                && !subscription.finishRunning(TICK)
                && TimeSource.system().nanoTime() < giveUpAt) {
            if (stopping) {
                return; // the drain takes over
            }
        }
        unsubscribe();
        if (failure instanceof QueueRefusedException) {
            List<String> why = List.of(String.valueOf(failure.getMessage()));
            if (!why.equals(counts.warnings)) {
                counts.warnings = why;
                log(Level.ERROR, "is not consuming: " + why.get(0));
            }
        } else if (failuresInARow == 0) {
            LOG.log(Level.WARNING, "consumer '" + settings.name() + "' lost its queue, and keeps trying", failure);
        }
        long until = time.nanoTime() + RECONNECT.waitAfter(++failuresInARow, time);
        while (!stopping && time.nanoTime() < until) {
            park(until);
        }
    }

    private void unsubscribe() {
        counts.connected = false;
        counts.saturation = 0;
        if (subscription != null) {
            subscription.close();
            subscription = null;
        }
        suspect.set(null);
        scheduler.dropLost();
    }

    private void park(long until) throws InterruptedException {
        if (!stopping) { // a broker call may have used up the unpark
            time.parkUntil(until);
        }
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
    }

    private boolean work(DeliveryScheduler.Turn turn) {
        Delivery delivery = turn.delivery();
        boolean succeeded = false;
        try {
            if (delivery.begin()) {
                try {
                    succeeded = handleOrSettle(turn);
                } finally {
                    delivery.end();
                }
            }
        } catch (Throwable thrown) {
            if (delivery.isHeld()) {
                workerFailure.set(thrown);
            }
        }
        Thread.interrupted(); // one that was meant for this message must not reach the next
        if (suspect.get() != null && suspect.compareAndSet(delivery, null)) {
            LockSupport.unpark(thread);
        }
        return succeeded;
    }

    private boolean handleOrSettle(DeliveryScheduler.Turn turn) throws InterruptedException {
        Delivery delivery = turn.delivery();
        long expiresAt = HistoryHeaders.expiresAt(delivery.envelope());
        String hopeless = expiresAt != Nanos.NEVER && expiresAt < System.currentTimeMillis()
                ? "expired while it waited for another try"
                : delivery.reasonToGiveUp();
        if (hopeless != null) {
            dispositions.settle(delivery, FailureDisposition.unhandled(delivery.envelope(), hopeless));
        } else if (turn.isPutOff()) {
            Duration longest = FailureDisposition.deferral(settings, Integer.MAX_VALUE);
            dispositions.settle(delivery, FailureDisposition.unchanged(delivery, longest));
        } else {
            return handle(delivery, turn.start());
        }
        return false;
    }

    private boolean handle(Delivery delivery, long start) throws InterruptedException {
        counts.running.incrementAndGet();
        ConsumerSettings.Thrown failure;
        try {
            failure = settings.handle().apply(delivery.envelope());
        } finally {
            counts.running.decrementAndGet();
        }
        Thread.interrupted(); // a flag that the handler left must not fail the settling, or the next message
        if (failure == null) {
            delivery.acknowledge();

            counts.handled.increment();
        } else if (!abandoned) { // a handling that the drain cut short costs no attempt
            failed(delivery, HandlingFailure.of(settings, failure, time.nanoTime() - start));
        }
        return failure == null;
    }

    private void failed(Delivery delivery, HandlingFailure failure) throws InterruptedException {
        DeliveryScheduler.History others = scheduler.history();
        FailureDisposition disposition = FailureDisposition.of(settings, delivery, failure, others);
        boolean inDoubt = failure.kind() == HandlingFailure.Kind.DEADLINE_IN_ONE_CALL;
        if (inDoubt && !toldOfDeadline.getAndSet(true)) {
            LOG.log(
                    Level.WARNING,
                    "consumer '" + settings.name() + "' ran out of its attempt timeout inside one guarded call, so it"
                            + " cannot tell a hung dependency from long work, and an outage may cost attempts. Set"
                            + " that guard's timeout below the attempt timeout",
                    failure.causes().get(0));
        }
        // A handler that has never finished in time says nothing of its dependency.
        if (disposition.kind() == FailureDisposition.Kind.DEFER
                && failure.kind() != HandlingFailure.Kind.IN_PROGRESS
                && !(inDoubt && others.sinceSuccess() == Nanos.NEVER)) {
            lastOutage = "The last to fail was message "
                    + Logs.quote(String.valueOf(delivery.envelope().id())) + ", with "
                    + failure.causes().stream()
                            .map(cause -> cause.getClass().getName())
                            .collect(joining(", caused by "));
            scheduler.metOutage(delivery.envelope().key());
        }
        dispositions.settle(delivery, disposition);
    }

    private void drain() throws InterruptedException {
        scheduler.stop();
        long until = Nanos.plus(TimeSource.system().nanoTime(), settings.drainTimeout());
        try {
            stopTheFlow();
            if (!scheduler.awaitIdle(until)) {
                log(Level.WARNING, "interrupts the handlings that outlast its drain; their messages will come again");
                abandoned = true;
                scheduler.interruptWorkers();
                scheduler.awaitIdle(Nanos.plus(until, CLEAN_UP / 3));
            }
            giveBack(Delivery::hasLimitedDeliveries, CLEAN_UP / 6); // those that were on their way at the stop
        } finally {
            abandoned = true;
            scheduler.interruptWorkers();
            unsubscribe();
        }
    }

    private void stopTheFlow() throws InterruptedException {
        try {
            if (subscription != null) {
                subscription.window(0, 0);
            }
        } catch (IOException gone) {
            unsubscribe();
        }
        giveBack(Delivery::hasLimitedDeliveries, settings.drainTimeout()); // letting go would count as a crash
    }

    private void log(Level level, String what) {
        LOG.log(level, "consumer '" + settings.name() + "' " + what);
    }
}
