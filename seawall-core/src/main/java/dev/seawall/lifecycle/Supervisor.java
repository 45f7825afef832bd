package dev.seawall.lifecycle;

import dev.seawall.GuardException;
import dev.seawall.Task;
import dev.seawall.TimeSource;
import dev.seawall.internal.CallbackFailures;
import dev.seawall.internal.Logs;
import dev.seawall.internal.Nanos;
import dev.seawall.internal.Require;
import dev.seawall.internal.strategy.Backoff;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Keeps long-lived workers running. Each has a thread of its own, and runs until that is interrupted. One that throws
 * anything, or returns, is restarted after a backoff. After too many restarts the supervisor gives up: it stops all its
 * workers and fails liveness. Until then, or until it is closed, it keeps the JVM from exiting.
 */
public final class Supervisor implements AutoCloseable {
    private static final System.Logger LOG = Logs.named("dev.seawall");
    private static final long TIME_TO_REPORT = 1_000_000_000L;

    private final String name;
    private final @Nullable Health health;
    private final Consumer<String> onGiveUp;
    private final long stopTimeout;
    private final List<WorkerGroup> workerGroups;
    private final AtomicBoolean givenUp = new AtomicBoolean();

    private Supervisor(Builder builder) {
        this.name = builder.name;
        this.health = builder.health;
        this.onGiveUp = builder.onGiveUp;
        this.stopTimeout = builder.stopTimeout;
        WorkerGroup.Rules rules = new WorkerGroup.Rules(
                builder.time,
                Backoff.forLoop(Duration.ofNanos(builder.firstBackoff), Duration.ofNanos(builder.maxBackoff)),
                builder.maxRestarts,
                builder.window,
                stopTimeout,
                List.copyOf(builder.outages),
                contained(builder.onFailure));
        List<Map<String, Task<?>>> groups = builder.together
                ? List.of(new LinkedHashMap<>(builder.workers))
                : builder.workers.entrySet().stream()
                        .map(worker -> Map.<String, Task<?>>of(worker.getKey(), worker.getValue()))
                        .toList();
        this.workerGroups = groups.stream()
                .map(workers -> new WorkerGroup(name, workers, rules, this::giveUp))
                .toList();
    }

    /** Starts the settings of a supervisor, whose name appears in logs and thread names. */
    public static Builder builder(String name) {
        return new Builder(Require.name(name, "supervisor"));
    }

    private BiConsumer<String, Throwable> contained(BiConsumer<String, Throwable> listener) {
        CallbackFailures failures = new CallbackFailures("supervisor '" + name + "'");
        return (worker, failure) -> {
            try {
                listener.accept(worker, failure);
            } catch (Throwable thrown) {
                failures.accept(thrown);
            }
        };
    }

    private void giveUp(String why) {
        if (!givenUp.getAndSet(true)) {
            workerGroups.forEach(WorkerGroup::stop);
            String reason = "supervisor '" + name + "' gave up: " + why;
            if (health == null) {
                LOG.log(Level.ERROR, reason);
            } else {
                health.failLiveness(reason);
            }
            onGiveUp.accept(reason);
        }
    }

    /** Returns the name given to the builder. */
    public String name() {
        return name;
    }

    /** Returns how many restarts there have been. A group that restarts together counts once. */
    public long restartCount() {
        return workerGroups.stream().mapToLong(WorkerGroup::restartCount).sum();
    }

    /** Returns whether the supervisor has given up. It never starts a worker again. */
    public boolean hasGivenUp() {
        return givenUp.get();
    }

    /**
     * Interrupts the workers, and waits up to the stop timeout for them to end. An interrupt ends that wait, and the
     * flag stays set. Closing again is harmless.
     */
    @Override
    public void close() {
        workerGroups.forEach(WorkerGroup::stop);
        TimeSource real = TimeSource.system();
        long until = Nanos.plus(real.nanoTime(), Nanos.plus(stopTimeout, TIME_TO_REPORT));
        try {
            for (WorkerGroup group : workerGroups) {
                group.join(until - real.nanoTime());
            }
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    /** The settings of a {@link Supervisor}. Only a worker is required. */
    public static final class Builder {
        private final String name;
        private final Map<String, Task<?>> workers = new LinkedHashMap<>();
        private final List<Class<? extends Throwable>> outages = new ArrayList<>(List.of(GuardException.class));
        private BiConsumer<String, Throwable> onFailure = (worker, failure) -> {};
        private long firstBackoff = Duration.ofMillis(200).toNanos();
        private long maxBackoff = Duration.ofSeconds(30).toNanos();
        private int maxRestarts = 10;
        private long window = Duration.ofMinutes(5).toNanos();
        private long stopTimeout = Duration.ofSeconds(10).toNanos();
        private boolean together;
        private @Nullable Health health;
        private Consumer<String> onGiveUp = reason -> {};
        private TimeSource time = TimeSource.system();

        private Builder(String name) {
            this.name = name;
        }

        /** Adds a worker. Each restart calls {@code loop} again, so let it open and close what it uses. */
        public Builder worker(String workerName, Task<Exception> loop) {
            if (workers.putIfAbsent(Require.name(workerName, "worker"), Objects.requireNonNull(loop, "loop")) != null) {
                throw new IllegalArgumentException("Two workers are named '" + workerName + "'; rename one");
            }
            return this;
        }

        /** When one worker fails, stops the others and restarts all. By default each restarts alone. */
        public Builder restartTogether() {
            together = true;
            return this;
        }

        /**
         * Sets the wait before a restart, which doubles from {@code first} to {@code max}, by default 200 ms and 30 s.
         * Jitter takes up to half off. A run that has lasted {@code max} starts the doubling afresh.
         */
        public Builder backoff(Duration first, Duration max) {
            long firstNanos = Require.positive(first, "The first backoff");
            if (Require.positive(max, "The longest backoff") < firstNanos) {
                throw new IllegalArgumentException(
                        "The longest backoff is " + max + "; set it to " + first + " or more");
            }
            firstBackoff = firstNanos;
            maxBackoff = Nanos.of(max);
            return this;
        }

        /** Gives up on a worker or group that needs more restarts than this in the window; by default 10 in 5 min. */
        public Builder maxRestarts(int restarts, Duration within) {
            maxRestarts = Require.between(0, 100_000, restarts, "maxRestarts");
            window = Require.positive(within, "The window of maxRestarts");
            return this;
        }

        /**
         * Names an exception that means a dependency is away, which no restart of the process would cure. A worker that
         * throws it, wrapped or not, restarts without limit. {@link GuardException}, a failed socket and a pool with
         * no connection to give are among them already.
         */
        public Builder outage(Class<? extends Throwable> type) {
            outages.add(Objects.requireNonNull(type, "type"));
            return this;
        }

        /**
         * Sets how long an interrupted worker may take to end, by default 10 s. If one outlasts that when its group
         * restarts, the supervisor gives up rather than run two copies.
         */
        public Builder stopTimeout(Duration timeout) {
            stopTimeout = Require.positive(timeout, "stopTimeout");
            return this;
        }

        /** Tells {@code listener} the worker's name and the failure before each restart, which waits for it. */
        public Builder onFailure(BiConsumer<String, Throwable> listener) {
            onFailure = Objects.requireNonNull(listener, "listener");
            return this;
        }

        /** Tells the listener why the supervisor has given up, for a framework that keeps its own liveness. */
        public Builder onGiveUp(Consumer<String> listener) {
            onGiveUp = Objects.requireNonNull(listener, "listener");
            return this;
        }

        /** Sets whose liveness fails if the supervisor gives up. Without it, giving up is only logged. */
        public Builder health(Health processHealth) {
            health = Objects.requireNonNull(processHealth, "health");
            return this;
        }

        /** Sets the clock, for tests. */
        public Builder timeSource(TimeSource source) {
            time = Objects.requireNonNull(source, "timeSource");
            return this;
        }

        /** Starts the workers, and returns their supervisor. */
        public Supervisor start() {
            if (workers.isEmpty()) {
                throw new IllegalStateException("The supervisor '" + name + "' has no worker; add one with worker()");
            }
            Supervisor supervisor = new Supervisor(this);
            supervisor.workerGroups.forEach(WorkerGroup::start);
            return supervisor;
        }
    }
}
