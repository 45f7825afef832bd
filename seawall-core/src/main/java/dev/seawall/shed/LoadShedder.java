package dev.seawall.shed;

import dev.seawall.CallContext;
import dev.seawall.CallTimeoutException;
import dev.seawall.OverloadedException;
import dev.seawall.Priority;
import dev.seawall.Task;
import dev.seawall.TimeSource;
import dev.seawall.Work;
import dev.seawall.internal.Require;
import dev.seawall.internal.shed.ShedderEngine;
import dev.seawall.internal.shed.ShedderSettings;
import dev.seawall.spi.Admission;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a service working at its capacity when more than that is asked of it, by refusing the least important calls.
 * Build one for the service and share it; it finds the capacity by itself and needs no {@code close()}.
 *
 * <pre>{@code
 * LoadShedder api = LoadShedder.builder("api").build();
 * Receipt receipt = api.call(Priority.CRITICAL, () -> pay(order));
 * }</pre>
 *
 * <p>It refuses nothing until it has evidence of harm: calls wait for a thread, a core or something
 * that they share, and would miss their deadlines. Calls over the limit that it then finds wait briefly. A freed place goes to the
 * most important waiter, and never to one whose {@link CallContext} deadline has passed. A shedder does not stop a call
 * that it has admitted; guards inside the call do.
 * Admit each request once, at the edge: a nested call takes a second place.
 */
public final class LoadShedder {
    private final String name;
    private final ShedderEngine engine;

    private LoadShedder(Builder builder) {
        name = builder.name;
        engine = new ShedderEngine(
                builder.time,
                new ShedderSettings(name, builder.minLimit, builder.maxLimit, builder.maxQueued, builder.maxWait));
    }

    /** Starts a shedder whose name appears in its errors and metrics. */
    public static Builder builder(String name) {
        return new Builder(Require.name(name, "load shedder"));
    }

    /**
     * Runs {@code work} on this thread once it has a place, with {@code priority} in its call context. What the work
     * throws is rethrown as it is.
     *
     * @throws OverloadedException if the call was shed; the work never started
     * @throws CallTimeoutException if the context's deadline passed first; the work never started
     * @throws CancellationException if the thread was interrupted; its interrupt flag is set
     */
    public <T extends @Nullable Object, X extends Exception> T call(Priority priority, Work<T, X> work) throws X {
        Objects.requireNonNull(work, "work");
        return engine.call(priority, work);
    }

    /** Like {@link #call}, for work with no result. */
    public <X extends Exception> void run(Priority priority, Task<X> task) throws X {
        Objects.requireNonNull(task, "task");
        this.<Boolean, X>call(priority, () -> {
            task.run();
            return true;
        });
    }

    /**
     * Like {@link #call}, without blocking: every failure arrives through the future. Work that had to wait starts on
     * another thread, with the caller's context.
     *
     * <p>Cancelling the future withdraws a call that waits. One that has started keeps its place until its stage
     * completes, or at most a minute past its deadline, or ten minutes if it has none.
     */
    public <T extends @Nullable Object> CompletableFuture<T> callAsync(
            Priority priority, Work<? extends CompletionStage<T>, ?> work) {
        Objects.requireNonNull(work, "work");
        return engine.callAsync(priority, work);
    }

    /** Returns the name given to the builder. */
    public String name() {
        return name;
    }

    /** Returns how many calls may run at once just now. That is the highest limit, until there is evidence of overload. */
    public int limit() {
        return engine.queue.figures().limit();
    }

    /** Returns how many calls are running. */
    public int running() {
        return engine.queue.figures().running();
    }

    /** Returns how many calls are waiting for a place. */
    public int queued() {
        return engine.queue.figures().queued();
    }

    /** Returns how many calls of this priority have been given a place. */
    public long admittedCount(Priority priority) {
        return engine.queue.admitted(priority);
    }

    /** Returns how many calls of this priority have been shed. */
    public long shedCount(Priority priority) {
        return engine.queue.shed(priority);
    }

    /** Returns how many calls never started because their deadline had passed. */
    public long outOfDeadlineCount() {
        return engine.queue.figures().expired();
    }

    /**
     * Returns the demand of the last second or two over what the limit allows, from 0 to 100: the figure to scale on.
     * At 1 the service is full, and at 3 it is asked for three times what it serves.
     */
    public double saturation() {
        return engine.queue.figures().saturation();
    }

    /**
     * Returns whether the service is nearly full, or calls have queued noticeably or been shed in the last second. Skip
     * optional work while it is true, and fewer requests need to be shed.
     */
    public boolean isUnderPressure() {
        return engine.queue.figures().isUnderPressure();
    }

    /** Returns where and why it last began to shed, in the log's words, which may change. */
    public Optional<String> lastReason() {
        return engine.queue.lastReason();
    }

    /**
     * For an adapter of a server: waits for a place for a request with this context, and throws, as {@link #call} does. The
     * adapter attaches the context itself, and must give the place back.
     *
     * @param route names the kind of request, with no ids in it; the shedder keeps figures for the 8,192 that were asked for last
     * @param serverThreads the size of the pool that this thread is from, or 0 if it is from none; a virtual thread is not
     */
    public Admission admit(CallContext context, String route, int serverThreads) {
        return engine.admit(context, route, serverThreads);
    }

    /**
     * For an adapter of a server: names the executor whose queue requests wait in before they are admitted. While half of its
     * threads are taken, the shedder gives it a few empty tasks, and sees how long they wait. Without this, it takes a
     * request to have waited for as long as nearly all the threads have been taken.
     */
    public void watchQueueOf(Executor serverThreads) {
        engine.queue.threads.watch(Objects.requireNonNull(serverThreads, "serverThreads"));
    }

    /** Like {@link #admit}, without blocking: a refusal arrives through the future. Cancelling it withdraws the request. */
    public CompletableFuture<Admission> admitAsync(CallContext context, String route, int serverThreads) {
        return engine.admitAsync(context, route, serverThreads);
    }

    @Override
    public String toString() {
        return "LoadShedder[" + name + ", " + running() + " of " + limit() + " running, " + queued() + " queued]";
    }

    /** The settings of a {@link LoadShedder}. None is required. */
    public static final class Builder {
        private static final int MOST = 1_000_000;

        private final String name;
        private int minLimit = 1;
        private int maxLimit = 10_000;
        private int maxQueued = 10_000;
        private long maxWait = ShedderSettings.AUTOMATIC;
        private TimeSource time = TimeSource.system();

        private Builder(String name) {
            this.name = name;
        }

        /** Keeps the adaptive limit within these bounds, by default 1 and 10,000. Replaces {@link #fixedLimit}. */
        public Builder limitBetween(int min, int max) {
            Require.between(1, MOST, min, "The lowest limit");
            maxLimit = Require.between(min, MOST, max, "The highest limit");
            minLimit = min;
            return this;
        }

        /** Lets exactly this many calls run at once, for a capacity that is known. Replaces {@link #limitBetween}. */
        public Builder fixedLimit(int limit) {
            return limitBetween(Require.between(1, MOST, limit, "fixedLimit"), limit);
        }

        /** Lets at most this many calls wait in one queue, by default 10,000. */
        public Builder maxQueued(int calls) {
            maxQueued = Require.between(0, MOST, calls, "maxQueued");
            return this;
        }

        /**
         * Lets a call wait at most this long for a place, or less if its deadline is near. By default a call waits for as long
         * as it could still be answered in time, and for a quarter of that once calls like it are being shed.
         */
        public Builder maxWait(Duration wait) {
            maxWait = Require.notNegative(wait, "maxWait");
            return this;
        }

        /** Sets the clock, for tests. */
        public Builder timeSource(TimeSource source) {
            time = Objects.requireNonNull(source, "timeSource");
            return this;
        }

        /** Returns a new shedder with these settings. */
        public LoadShedder build() {
            return new LoadShedder(this);
        }
    }
}
