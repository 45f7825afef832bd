package dev.seawall.internal.call;

import static java.util.Objects.requireNonNull;

import dev.seawall.Outcome;
import dev.seawall.Registration;
import dev.seawall.TimeSource;
import dev.seawall.Work;
import dev.seawall.internal.AttemptInterceptor;
import dev.seawall.internal.CallbackFailures;
import dev.seawall.internal.call.CallOutcome.Kind;
import dev.seawall.internal.replica.ReplicaSet;
import dev.seawall.internal.strategy.BackPressure;
import dev.seawall.internal.strategy.RecentLatencies;
import dev.seawall.internal.strategy.RetryBudget;
import dev.seawall.internal.timeout.OverrunLog;
import dev.seawall.internal.timeout.StackSampler;
import dev.seawall.internal.timeout.Watchdog;
import java.util.concurrent.CompletionStage;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Everything that a guard's calls share while it lives, whatever their keys. */
public final class GuardState {
    public final String name;
    public final TimeSource time;
    public final Watchdog watchdog;
    public final CallCounters counters = new CallCounters();
    public final CallbackFailures callbackFailures;
    public final ListenerRegistry listeners;
    public final OverrunLog overruns;
    public final FailureLog failures;
    public final ReplicaSet replicas;
    public final BackPressure backPressure;

    /** Change it with {@link #setSettings}. */
    public volatile GuardSettings settings;

    final RetryBudget budget = new RetryBudget();
    final RecentLatencies latencies = new RecentLatencies();
    final StackSampler stackSampler = new StackSampler();

    private final KeyedStages keyed = new KeyedStages(this);
    private volatile boolean wasEnabled = true;

    /** Whether an operator has switched it off in all instances. */
    public volatile boolean offForTheFleet;

    private volatile @Nullable AttemptInterceptor interceptor;

    public GuardState(String name, TimeSource time, Watchdog watchdog, GuardSettings settings) {
        this.name = name;
        this.time = time;
        this.watchdog = watchdog;
        this.settings = settings;
        callbackFailures = new CallbackFailures("guard '" + name + "'");
        overruns = new OverrunLog(name);
        failures =
                new FailureLog(name, TimeSource.system()); // a log is read in real time, whatever clock its guard has
        listeners = new ListenerRegistry(callbackFailures);
        backPressure = new BackPressure(name);
        replicas = new ReplicaSet(name, time);
        replicas.follow(settings.replicas());
    }

    public void setSettings(GuardSettings next) {
        replicas.follow(next.replicas());
        settings = next;
    }

    /** Returns the settings for a call that begins now, with the stages of its key if it has one. */
    public GuardSettings settingsFor(@Nullable String key, long now) {
        return key == null ? settings : keyed.settingsFor(key, settings, now);
    }

    public int keyCount() {
        return keyed.size();
    }

    public int retryBudget() {
        return budget.available(time.nanoTime(), counters.callsMade());
    }

    public Registration intercept(AttemptInterceptor next) {
        interceptor = next;
        return () -> {
            if (interceptor == next) {
                interceptor = null;
            }
        };
    }

    @SuppressWarnings("NullAway") // the result is null only where T is nullable
    public Work<?, ?> intercepted(Work<?, ?> work) {
        AttemptInterceptor current = interceptor;
        return current == null ? work : (Work<@Nullable Object, Exception>) () -> current.call(work::call);
    }

    public Work<?, ?> interceptedStage(Work<? extends CompletionStage<?>, ?> work) {
        requireNonNull(work, "work");
        AttemptInterceptor current = interceptor;
        return current == null ? work : (Work<Object, Exception>) () -> current.callAsync(work::call);
    }

    public boolean isEnabled(GuardSettings current) {
        if (offForTheFleet) {
            return false;
        }
        BooleanSupplier killSwitch = current.killSwitch();
        try {
            boolean enabled = killSwitch == null || killSwitch.getAsBoolean();
            if (enabled != wasEnabled) {
                wasEnabled = enabled;
            }
            return enabled;
        } catch (RuntimeException thrown) {
            callbackFailures.accept(thrown);
            return wasEnabled;
        }
    }

    void logFailure(Call call, CallOutcome outcome) {
        try {
            failures.record(call, outcome);
        } catch (Throwable thrown) { // from the exception's own methods, or for lack of memory
            callbackFailures.accept(thrown);
        }
    }

    void count(Call call, CallOutcome outcome, long took) {
        ListenerGroup heardBy = call.listeners;
        counters.calls(outcome.outcome()).increment();
        if (outcome.isOutOfDeadline()) {
            counters.outOfDeadline.increment();
        }
        if (outcome.outcome() == Outcome.FAILURE || outcome.kind == Kind.TIMEOUT || outcome.kind == Kind.REJECTED) {
            logFailure(call, outcome);
        }
        if (heardBy != null) {
            heardBy.callEnded(outcome.outcome(), took, outcome.thrown);
        }
    }
}
