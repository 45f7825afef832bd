package dev.seawall.lifecycle;

import static java.util.Objects.requireNonNull;

import dev.seawall.Task;
import dev.seawall.TimeSource;
import dev.seawall.internal.Causes;
import dev.seawall.internal.ClassLoaders;
import dev.seawall.internal.Daemons;
import dev.seawall.internal.Heap;
import dev.seawall.internal.Logs;
import dev.seawall.internal.Nanos;
import dev.seawall.internal.strategy.Backoff;
import java.lang.System.Logger.Level;
import java.net.BindException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Workers that start and stop together, and the one thread that watches them and makes every decision. */
final class WorkerGroup {
    private static final System.Logger LOG = Logs.named("dev.seawall");

    record Rules(
            TimeSource time,
            Backoff backoff,
            int maxRestarts,
            long window,
            long stopTimeout,
            List<Class<? extends Throwable>> outages,
            BiConsumer<String, Throwable> onFailure) {}

    /** Made before its worker starts, since a full heap may be what ends that. */
    private static final class Failure {
        private final String worker;
        private volatile @Nullable Throwable cause;

        Failure(String worker) {
            this.worker = worker;
        }

        String worker() {
            return worker;
        }

        Throwable cause() {
            return requireNonNull(cause);
        }
    }

    private final String supervisor;
    private final Map<String, Task<?>> workers;
    private final Rules rules;
    private final TimeSource time;
    private final Consumer<String> giveUp;
    private final Thread watcher;
    private final Map<String, Thread> running = new ConcurrentHashMap<>();
    private volatile @Nullable Failure firstFailure;
    private final Deque<Long> recentRestarts = new ArrayDeque<>();
    private final AtomicLong restarts = new AtomicLong();
    private volatile boolean stopping;

    WorkerGroup(String supervisor, Map<String, Task<?>> workers, Rules rules, Consumer<String> giveUp) {
        this.supervisor = supervisor;
        this.workers = workers;
        this.rules = rules;
        this.time = rules.time();
        this.giveUp = giveUp;
        this.watcher = new Thread(null, this::watch, "seawall-supervisor-" + supervisor, 0, false);
        watcher.setContextClassLoader(
                ClassLoaders.current()); // newer JDKs pass it on only along with the thread-locals
        watcher.setDaemon(false);
    }

    void start() {
        Heap.prepare();
        watcher.start();
    }

    void stop() {
        stopping = true;
        LockSupport.unpark(watcher);
    }

    void join(long nanos) throws InterruptedException {
        if (!Thread.currentThread().equals(watcher)) {
            TimeUnit.NANOSECONDS.timedJoin(watcher, nanos);
        }
    }

    long restartCount() {
        return restarts.get();
    }

    private void watch() {
        try {
            runUntilStopped();
        } catch (Throwable thrown) { // such as having no memory for a thread; workers must not go unwatched
            running.values().forEach(Thread::interrupt);
            giveUp.accept("it could not run its workers");
            throw thrown;
        }
    }

    private void runUntilStopped() {
        int failures = 0;
        while (!stopping) {
            long started = time.nanoTime();
            Failure failure = runOnce();
            if (failure == null || !mayRestart(failure)) {
                return;
            }
            failures = time.nanoTime() - started >= rules.backoff().cap() ? 1 : Math.max(failures, failures + 1);
            await(() -> stopping, Nanos.plus(time.nanoTime(), rules.backoff().waitAfter(failures, time)));

            restarts.addAndGet(stopping ? 0 : 1);
        }
    }

    /** Runs the workers until one ends, and stops the rest. Returns null if a stop was asked for. */
    private @Nullable Failure runOnce() {
        firstFailure = null;
        workers.forEach((name, loop) -> {
            Failure ifItEnds = new Failure(name);
            Thread thread =
                    new Daemons(supervisor + "-" + name, ClassLoaders.current()).newThread(() -> work(ifItEnds, loop));
            running.put(name, thread);
            thread.start();
        });
        await(() -> stopping || firstFailure != null, Nanos.NEVER);
        if (firstFailure != null && firstFailure.cause instanceof OutOfMemoryError) {
            Heap.awaitSteadyRoom();
        }
        Failure failure = stopping ? null : firstFailure;
        running.values().forEach(Thread::interrupt);
        await(running::isEmpty, Nanos.plus(time.nanoTime(), rules.stopTimeout()));
        if (failure == null && !running.isEmpty()) {
            LOG.log(Level.WARNING, "Supervisor '" + supervisor + "' stopped, but " + stragglers());
        }
        return failure;
    }

    private void work(Failure failure, Task<?> loop) {
        try {
            loop.run();
            throw new IllegalStateException("The worker returned, though nothing had asked it to stop");
        } catch (Throwable thrown) {
            failure.cause = thrown;
            noteIfFirst(failure);
        } finally {
            running.remove(failure.worker);
            LockSupport.unpark(watcher);
        }
    }

    private synchronized void noteIfFirst(Failure failure) {
        if (firstFailure == null) {
            firstFailure = failure;
        }
    }

    private boolean mayRestart(Failure failure) {
        LOG.log(Level.WARNING, "Worker '" + failure.worker() + "' of '" + supervisor + "' ended", failure.cause());
        rules.onFailure().accept(failure.worker(), failure.cause());
        if (!running.isEmpty()) {
            giveUp.accept(stragglers());
            return false;
        }
        if (Causes.of(failure.cause()).anyMatch(this::isOutage)) {
            return true;
        }
        long now = time.nanoTime();
        while (!recentRestarts.isEmpty() && now - recentRestarts.getFirst() >= rules.window()) {
            recentRestarts.removeFirst();
        }
        if (recentRestarts.size() >= rules.maxRestarts()) {
            giveUp.accept("worker '" + failure.worker() + "' failed again after " + rules.maxRestarts()
                    + " restarts within " + Nanos.describe(rules.window()));
            return false;
        }
        recentRestarts.addLast(now);
        return true;
    }

    /** A port that is taken is this process's own trouble. A pool's exception goes by name, since the core has no java.sql. */
    private boolean isOutage(Throwable cause) {
        return rules.outages().stream().anyMatch(type -> type.isInstance(cause))
                || (Causes.isNetworkFailure(cause) && !(cause instanceof BindException))
                || cause.getClass().getName().equals("java.sql.SQLTransientConnectionException");
    }

    private String stragglers() {
        return "the workers " + running.keySet() + " did not end within " + Nanos.describe(rules.stopTimeout());
    }

    private void await(BooleanSupplier done, long until) {
        while (!done.getAsBoolean() && time.nanoTime() < until) {
            Thread.interrupted(); // a flag that a listener left would turn this wait into a spin
            if (until == Nanos.NEVER) {
                LockSupport.park(this);
            } else {
                time.parkUntil(until);
            }
        }
    }
}
