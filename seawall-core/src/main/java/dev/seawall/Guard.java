package dev.seawall;

import static java.util.Objects.requireNonNull;

import dev.seawall.internal.Defaults;
import dev.seawall.internal.Nanos;
import dev.seawall.internal.Require;
import dev.seawall.internal.Rethrow;
import dev.seawall.internal.access.CoreAccess;
import dev.seawall.internal.call.Call;
import dev.seawall.internal.call.CallOutcome;
import dev.seawall.internal.call.GuardSettings;
import dev.seawall.internal.call.GuardState;
import dev.seawall.internal.driver.BlockingDriver;
import dev.seawall.internal.driver.GuardedFuture;
import dev.seawall.internal.driver.TaskWork;
import dev.seawall.internal.driver.ThreadState;
import dev.seawall.internal.replica.ReplicaUse;
import dev.seawall.internal.strategy.BreakerState;
import dev.seawall.internal.strategy.PartReport;
import dev.seawall.internal.strategy.RouteBreakers;
import dev.seawall.spi.CallAdapter;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Protects the calls to one dependency. Build it once and share it; it is thread-safe and needs no closing.
 *
 * <p>The stages always run in this order: fallback, kill switch, timeout, bulkhead, retry or hedge, rate limit, breaker,
 * attempt timeout, the work. Every wait obeys the deadline of the {@link CallContext}.
 *
 * <p>A call ends with the work's result, with the work's own exception as the same instance, with a
 * {@link GuardException}, or with a {@link java.util.concurrent.CancellationException} if the caller gave up. A blocking
 * call made from inside a call of the same guard joins it: it takes no second permit and is counted once.
 *
 * <p>The guard's interrupt never outlives the call. One from outside, such as a shutdown's, is kept if it comes before
 * the timeout or after the call. A thread has only one interrupt flag, so one that comes between the two is cleared
 * with the guard's own. A loop that must stop should therefore read a flag of its own as well.
 *
 * <p>Nothing that your code does can delay another call's timeout. A fallback, listener or hook that follows a timeout
 * gets a thread of its own if it blocks, and Seawall warns from 1,024 such threads on.
 */
public final class Guard {
    static {
        CoreAccess.install(new CoreBridge());
    }

    final GuardState state;
    /** Shared with the guards for its keys. */
    private final AtomicReference<GuardSpec> spec;

    private final @Nullable String key;

    private Guard(GuardSpec from) {
        GuardSpec own = from.copy();
        state = new GuardState(own.name, own.time, own.time.watchdog, own.toSettings(null));
        spec = new AtomicReference<>(own);
        key = null;
    }

    private Guard(Guard parent, String key) {
        this.state = parent.state;
        this.spec = parent.spec;
        this.key = key;
    }

    /** Starts from a guard with no stages. It needs at least a {@link Builder#timeout}. */
    public static Builder builder(String name) {
        return new Builder(new GuardSpec(Require.name(name, "guard")));
    }

    /**
     * Starts from a guard that suits most remote calls. It needs a {@link Builder#timeout}, and has a bulkhead of 100; 3
     * attempts for work that is known to be idempotent; and a breaker that shuts out a route, or the whole
     * dependency, while that does nothing but fail.
     */
    public static Builder standard(String name) {
        Builder builder = builder(name).bulkhead(Bulkhead.standard());
        builder.spec.retry = Retry.attempts(Defaults.ATTEMPTS);
        builder.spec.standard = true;
        builder.spec.standardBreaker = true;
        return builder;
    }

    /**
     * Returns this guard for one key, such as a tenant or a host. The stages that {@link Builder#perKey} names have a state
     * of their own for each key. All else is shared: the other stages, the settings, the listeners and the counts. It is
     * cheap, so call it for each request.
     */
    public Guard forKey(String key) {
        return new Guard(this, requireNonNull(key, "key"));
    }

    /** Runs the work on this thread, unless the bulkhead has threads, and returns its result. */
    public <T extends @Nullable Object, X extends Exception> T call(Work<T, X> work) throws X {
        return open(BlockingDriver.call(state, key, Call.PLAIN, requireNonNull(work, "work"), null));
    }

    /** Like {@link #call(Work)}, with a plan B. Ignored exceptions still reach the caller. */
    public <T extends @Nullable Object, X extends Exception> T call(Work<T, X> work, Fallback<T, X> fallback) throws X {
        return open(BlockingDriver.call(
                state, key, Call.PLAIN, requireNonNull(work, "work"), requireNonNull(fallback, "fallback")));
    }

    /** Like {@link #call(Work)}, for a kind of call that the operation describes. */
    public <T extends @Nullable Object, X extends Exception> T call(Operation<T> operation, Work<T, X> work) throws X {
        return open(BlockingDriver.call(state, key, adapterOf(operation), requireNonNull(work, "work"), null));
    }

    /** Like {@link #call(Work, Fallback)}, for a kind of call that the operation describes. */
    public <T extends @Nullable Object, X extends Exception> T call(
            Operation<T> operation, Work<T, X> work, Fallback<T, X> fallback) throws X {
        return open(BlockingDriver.call(
                state, key, adapterOf(operation), requireNonNull(work, "work"), requireNonNull(fallback, "fallback")));
    }

    /** Like {@link #call(Work)}, for work with no result. */
    public <X extends Exception> void run(Task<X> task) throws X {
        open(BlockingDriver.call(state, key, Call.PLAIN, new TaskWork(requireNonNull(task, "task")), null));
    }

    /**
     * Starts work that returns a stage. Every failure arrives through the future, and cancelling or completing the
     * future stops the call. A timeout or cancellation runs the attempt's {@link Attempt#onCancel hooks}, and leaves the
     * work's own stage alone. The first attempt's callback runs on this thread unless it has had to wait or the bulkhead
     * has threads.
     */
    public <T extends @Nullable Object> CompletableFuture<T> callAsync(Work<? extends CompletionStage<T>, ?> work) {
        return GuardedFuture.start(state, key, Call.PLAIN, work, null, false);
    }

    /** Like {@link #callAsync(Work)}, with a plan B. */
    public <T extends @Nullable Object> CompletableFuture<T> callAsync(
            Work<? extends CompletionStage<T>, ?> work, Fallback<T, ?> fallback) {
        return GuardedFuture.start(state, key, Call.PLAIN, work, requireNonNull(fallback, "fallback"), false);
    }

    /** Like {@link #callAsync(Work)}, for a kind of call that the operation describes. */
    public <T extends @Nullable Object> CompletableFuture<T> callAsync(
            Operation<T> operation, Work<? extends CompletionStage<T>, ?> work) {
        return GuardedFuture.start(state, key, adapterOf(operation), work, null, false);
    }

    /** Like {@link #callAsync(Work, Fallback)}, for a kind of call that the operation describes. */
    public <T extends @Nullable Object> CompletableFuture<T> callAsync(
            Operation<T> operation, Work<? extends CompletionStage<T>, ?> work, Fallback<T, ?> fallback) {
        return GuardedFuture.start(state, key, adapterOf(operation), work, requireNonNull(fallback, "fallback"), false);
    }

    /** Like {@link #callAsync(Work, Fallback)}, with a plan B that returns a stage. The caller's deadline bounds that too. */
    public <T extends @Nullable Object> CompletableFuture<T> callAsyncWithAsyncFallback(
            Work<? extends CompletionStage<T>, ?> work, Fallback<? extends CompletionStage<T>, ?> fallback) {
        return GuardedFuture.start(state, key, Call.PLAIN, work, requireNonNull(fallback, "fallback"), true);
    }

    /** Like {@link #callAsyncWithAsyncFallback(Work, Fallback)}, for a kind of call that the operation describes. */
    public <T extends @Nullable Object> CompletableFuture<T> callAsyncWithAsyncFallback(
            Operation<T> operation,
            Work<? extends CompletionStage<T>, ?> work,
            Fallback<? extends CompletionStage<T>, ?> fallback) {
        return GuardedFuture.start(state, key, adapterOf(operation), work, requireNonNull(fallback, "fallback"), true);
    }

    // Thrown here, in a method small enough to be inlined, since unwinding each compiled frame costs a microsecond.
    @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals", "NullAway"})
    private static <T extends @Nullable Object> T open(@Nullable Object outcome) {
        if (outcome instanceof CallOutcome failed) {
            throw Rethrow.unchecked(failed.thrown);
        }
        return (T) outcome;
    }

    @SuppressWarnings("unchecked") // the drivers give an adapter only what its own work has returned
    private static CallAdapter<@Nullable Object> adapterOf(Operation<?> operation) {
        return (CallAdapter<@Nullable Object>) operation.adapter;
    }

    /** Returns the name, which appears in every exception, log line and metric. */
    public String name() {
        return state.name;
    }

    /** Returns the total timeout, which is about 292 years for a guard {@link Builder#withoutTimeout without one}. */
    public Duration timeout() {
        return Duration.ofNanos(state.settings.timeout());
    }

    /** Returns the limit for work that nobody is waiting for. */
    public Duration backgroundTimeout() {
        return Duration.ofNanos(state.settings.backgroundTimeout());
    }

    /** Returns the bulkhead in use, which for a key may be that key's own. */
    public Optional<Bulkhead> bulkhead() {
        return inUse(settings().bulkhead(), spec().bulkhead, bulkhead -> bulkhead.permits, Bulkhead::new);
    }

    /** Returns the breaker in use, which for a key may be that key's own. */
    public Optional<CircuitBreaker> breaker() {
        return inUse(settings().breaker(), spec().breaker, breaker -> breaker.state, CircuitBreaker::new);
    }

    /** Returns the very object that the builder was given, if the stage's state is that object's. */
    @SuppressWarnings("ReferenceEquality")
    private static <S, P> Optional<P> inUse(
            @Nullable S stage, @Nullable P given, Function<P, S> stateOf, Function<S, P> wrap) {
        return Optional.ofNullable(stage)
                .map(own -> given != null && stateOf.apply(given) == own ? given : wrap.apply(own));
    }

    private GuardSettings settings() {
        return state.settingsFor(key, state.time.nanoTime());
    }

    private GuardSpec spec() {
        return requireNonNull(spec.get());
    }

    /**
     * Returns the replica that the current attempt is to call. Ask inside the work; each retry and hedge gets its own.
     *
     * @throws IllegalStateException if this thread is in no attempt of this guard, or the guard has no replicas
     */
    public URI replica() {
        ReplicaUse use = ThreadState.current().replicaUseOf(state);
        if (use == null) {
            throw new IllegalStateException(
                    "Guard '" + state.name + "' has a replica only for the work inside its calls");
        }
        return use.fromSource(false);
    }

    /** Returns how each replica stands. Those of a supplier, of DNS or of a load balancer are known from the first call on. */
    public List<PartState> replicas() {
        long now = state.time.nanoTime();
        return state.replicas.report().stream()
                .map(report -> new PartState(report.name(), report, now))
                .toList();
    }

    /** Returns the routes whose breakers are open, and those whose calls are held back. */
    public List<PartState> routesOut() {
        long now = state.time.nanoTime();
        BreakerState breaker = settings().breaker();
        RouteBreakers routes = breaker == null ? null : breaker.routes();
        return Stream.concat(
                        routes == null ? Stream.empty() : routes.report(now).stream(),
                        state.backPressure.report(now).stream())
                .map(report -> new PartState(PartReport.nameOfRoute(report.name()), report, now))
                .sorted(Comparator.comparing(PartState::name))
                .toList();
    }

    /**
     * Sends a replica no more calls until {@link #putBack}. The address may be only its host and port.
     *
     * @throws IllegalArgumentException if there is no such replica, or it is the last
     */
    public void takeOut(String address) {
        state.replicas.setTakenOut(address, true);
    }

    /** Takes {@link #takeOut} back. */
    public void putBack(String address) {
        state.replicas.setTakenOut(address, false);
    }

    /** Returns whether the kill switch lets calls through now. */
    public boolean isEnabled() {
        return state.isEnabled(state.settings);
    }

    /** Returns the clock. */
    public TimeSource timeSource() {
        return state.time;
    }

    /** Returns what has been counted so far. */
    public GuardStats stats() {
        return new GuardStats(state);
    }

    /** Tells {@code listener} of calls that begin from now until the result is closed. */
    public Registration addListener(GuardListener listener) {
        return state.listeners.add(requireNonNull(listener, "listener"));
    }

    /** Returns a builder with this guard's settings, and its very bulkhead, rate limit and breaker. */
    public Builder toBuilder() {
        return new Builder(spec().copy());
    }

    /**
     * Gives calls that begin from now on the builder's settings. Where the guard has a bulkhead, rate limit or breaker
     * already, it keeps that object with its permits and state, and copies only the numbers into it; guards that share
     * the object get them too. The name, clock, listeners, counts and retry budget stay.
     *
     * @throws IllegalStateException as {@link Builder#build()} does, and then nothing has changed
     */
    public void reconfigure(Builder next) {
        synchronized (spec) {
            GuardSpec copy = next.spec.copy();
            copy.name = state.name;
            copy.time = state.time;
            state.setSettings(copy.toSettings(spec()));
            spec.set(copy);
        }
    }

    /** Describes the name and the settings, for people. */
    @Override
    public String toString() {
        return "Guard '" + state.name + "' [" + state.settings + "]";
    }

    /** Builds a {@link Guard}. Setting something again replaces it, except where a method says that it adds. */
    public static final class Builder {
        private final GuardSpec spec;

        private Builder(GuardSpec spec) {
            this.spec = spec;
        }

        /** Limits the whole call: queueing, every attempt, and the backoff between them. Set this or {@link #withoutTimeout}. */
        public Builder timeout(Duration timeout) {
            spec.timeout = Require.positive(timeout, "The timeout of guard '" + spec.name + "'");
            return this;
        }

        /**
         * Says that the guard has no time limit of its own, as suits one that is only a rate limit or only a retry. Its calls
         * still obey the caller's deadline.
         */
        public Builder withoutTimeout() {
            spec.timeout = Nanos.NEVER;
            return this;
        }

        /** Limits each attempt, so that a hung one leaves time for another. By default it gets all that is left. */
        public Builder attemptTimeout(Duration timeout) {
            spec.attemptTimeout = Require.positive(timeout, "The attempt timeout of guard '" + spec.name + "'");
            return this;
        }

        /**
         * Sets the limit that takes the place of both timeouts where nobody is waiting, as for a database in a listener or a
         * job. It is 30 s by default, and never less than the timeout.
         */
        public Builder backgroundTimeout(Duration timeout) {
            spec.backgroundTimeout = Require.positive(timeout, "The background timeout of guard '" + spec.name + "'");
            return this;
        }

        /** Limits how many calls run at once. */
        public Builder bulkhead(Bulkhead bulkhead) {
            spec.bulkhead = requireNonNull(bulkhead, "bulkhead");
            return this;
        }

        /** Removes the bulkhead. */
        public Builder withoutBulkhead() {
            spec.bulkhead = null;
            return this;
        }

        /**
         * Retries failures. On a {@linkplain Guard#standard standard guard} it repeats only what is {@link #idempotent}. A guard
         * from {@link Guard#builder} has no retry until this adds one, so there it repeats plain callbacks too.
         */
        public Builder retry(Retry retry) {
            spec.retry = requireNonNull(retry, "retry");
            spec.retryIsOwn = true;
            return this;
        }

        /** Removes the retry or the hedge. */
        public Builder withoutRetry() {
            spec.retry = null;
            spec.retryIsOwn = false;
            spec.hedge = null;
            return this;
        }

        /** Hedges slow attempts, in place of the standard retry. It repeats the same work as a {@link #retry} would. */
        public Builder hedge(Hedge hedge) {
            spec.hedge = requireNonNull(hedge, "hedge");
            return this;
        }

        /**
         * Says whether plain callbacks are safe to repeat. If not, only what an adapter or an {@link Operation} knows to
         * be safe is retried or hedged.
         */
        public Builder idempotent(boolean idempotent) {
            spec.idempotent = idempotent;
            return this;
        }

        /** Keeps attempts within a quota. */
        public Builder rateLimit(RateLimit rateLimit) {
            spec.rateLimit = requireNonNull(rateLimit, "rateLimit");
            return this;
        }

        /** Stops calling while the dependency keeps failing. */
        public Builder breaker(CircuitBreaker breaker) {
            spec.breaker = requireNonNull(breaker, "breaker");
            spec.standardBreaker = false;
            return this;
        }

        /** Removes the breaker. */
        public Builder withoutBreaker() {
            spec.breaker = null;
            spec.standardBreaker = false;
            return this;
        }

        /** Spreads the attempts over these replicas. */
        public Builder replicas(Replicas replicas) {
            spec.replicas = requireNonNull(replicas, "replicas");
            return this;
        }

        /** Gives some of the stages a state of their own for each key of {@link Guard#forKey}. */
        public Builder perKey(PerKey stages) {
            spec.perKey = requireNonNull(stages, "stages");
            return this;
        }

        /** Makes all keys share every stage again. */
        public Builder withoutPerKey() {
            spec.perKey = null;
            return this;
        }

        /**
         * Adds a type of exception, with its subclasses, that gets the fallback but is no failure, such as one for a 404. It
         * is not retried, and the breaker does not count it.
         */
        public Builder fallBackOn(Class<? extends Exception> type) {
            spec.fallsBackOn = spec.fallsBackOn.or(requireNonNull(type, "type")::isInstance);
            return this;
        }

        /** Gives the fallback to each exception that follows a dependency's answer, such as a 404 from a guarded client, too. */
        public Builder fallBackOnAnswers() {
            spec.fallsBackOnAnswers = true;
            return this;
        }

        /**
         * Adds a type of exception, with its subclasses, that is an answer and not a failure. It is not retried, not
         * counted by the breaker, and gets no fallback.
         */
        public Builder ignore(Class<? extends Exception> type) {
            return ignoreWhen(requireNonNull(type, "type")::isInstance);
        }

        /** Like {@link #ignore}, for the exceptions that match. */
        public Builder ignoreWhen(Predicate<? super Exception> isAnswer) {
            spec.ignored = spec.ignored.or(requireNonNull(isAnswer, "isAnswer"));
            return this;
        }

        /**
         * Refuses calls while {@code enabled} returns false. It is asked once per call, so it should be quick. If it
         * throws, its last answer holds.
         */
        public Builder enabledWhen(BooleanSupplier enabled) {
            spec.killSwitch = requireNonNull(enabled, "enabled");
            return this;
        }

        /**
         * Keeps this guard's timeouts, and those of guards around it, from interrupting the work. Only
         * {@link Attempt#onCancel hooks} can then stop it.
         */
        public Builder withoutInterrupts() {
            spec.interrupts = false;
            return this;
        }

        /** Sets how long a stage that was timed out or cancelled keeps its permit if it never ends; 30 s by default. */
        public Builder abandonGrace(Duration grace) {
            spec.abandonGrace = Require.notNegative(grace, "The abandon grace of guard '" + spec.name + "'");
            return this;
        }

        /** Adds context to carry to the other threads that run a call's attempts or fallback. */
        public Builder propagate(ContextCarrier carrier) {
            List<ContextCarrier> more = new ArrayList<>(spec.carriers);
            more.add(carrier);
            spec.carriers = List.copyOf(more);
            return this;
        }

        /** Sets the clock, for tests. Guards that share a breaker or a rate limit must share the clock too. */
        public Builder timeSource(TimeSource time) {
            spec.time = requireNonNull(time, "time");
            return this;
        }

        /**
         * Returns a new guard.
         *
         * @throws IllegalStateException if the timeout is missing, or the settings cannot work together
         */
        public Guard build() {
            return new Guard(spec);
        }
    }
}
