package dev.seawall.internal.driver;

import dev.seawall.Fallback;
import dev.seawall.Work;
import dev.seawall.internal.CarriedContext;
import dev.seawall.internal.ContextualFuture;
import dev.seawall.internal.Heap;
import dev.seawall.internal.call.AttemptState;
import dev.seawall.internal.call.Call;
import dev.seawall.internal.call.CallOutcome;
import dev.seawall.internal.call.GuardState;
import dev.seawall.spi.CallAdapter;
import dev.seawall.spi.CallTrait;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The future of an asynchronous call. Whoever completes or cancels it from outside has given up, and the call stops. */
public final class GuardedFuture<T extends @Nullable Object> extends ContextualFuture<T> {
    /** Stops what the future is waiting for: the call, or its asynchronous fallback. */
    private volatile @Nullable Runnable stop;

    // Each side writes one of these two and then reads the other, so a fallback that is just starting is stopped.
    private volatile boolean givenUp;

    /**
     * It is on the thread whenever this future completes, for the steps that are chained by way of other futures, such as
     * those of {@code allOf}.
     */
    private @Nullable CarriedContext caller;

    private GuardedFuture(CarriedContext caller) {
        super(caller);
        this.caller = caller;
    }

    public static <T extends @Nullable Object> CompletableFuture<T> start(
            GuardState guard,
            @Nullable String key,
            CallAdapter<@Nullable Object> adapter,
            Work<? extends CompletionStage<?>, ?> work,
            @Nullable Fallback<?, ?> fallback,
            boolean fallbackReturnsStage) {
        Work<?, ?> intercepted = guard.interceptedStage(work);
        Call call = new Call();
        CallAdapter<@Nullable Object> inUse =
                work instanceof StreamWork<?> stream ? stream.adapt(call, adapter) : adapter;
        ThreadState thread = ThreadState.current();
        AttemptState enclosingAttempt = inUse.has(CallTrait.CALLER_WAITS) ? thread.attemptToJoin(guard, inUse) : null;
        call.begin(guard, key, inUse, work.getClass(), thread.context(), enclosingAttempt);
        call.origin = guard.failures.originIfWanted();
        AttemptLauncher launcher = new AttemptLauncher(call, intercepted, true);
        CarriedContext caller = launcher.caller;
        GuardedFuture<T> future = new GuardedFuture<>(caller);
        AsyncDriver driver = new AsyncDriver(call, launcher, future::isDone, (outcome, result) -> {
            try {
                if (fallbackReturnsStage && fallback != null && outcome.getsFallback() && !future.isDone()) {
                    caller.run(() -> future.stopWith(FallbackRunner.runAsync(
                            call,
                            outcome,
                            result,
                            fallback,
                            recovered -> caller.run(() -> future.deliver(call, recovered)))));
                } else {
                    caller.run(() -> future.deliver(
                            call, FallbackRunner.resultOf(call, outcome, result, future.isDone() ? null : fallback)));
                }
            } catch (OutOfMemoryError full) { // the call is over, so nothing else would ever complete its future
                Heap.awaitSteadyRoom();
                future.completeExceptionally(full);
            }
        });
        driver.joinsAnother = enclosingAttempt != null;
        future.stop = driver::cancel;
        driver.start();
        return future;
    }

    private void stopWith(Runnable stopFallback) {
        stop = stopFallback;
        if (givenUp) {
            stopFallback.run();
        }
        if (isDone()) {
            stop = null;
        }
    }

    @SuppressWarnings({"unchecked", "NullAway"}) // T is nullable where the work's result is
    private void deliver(Call call, @Nullable Object outcome) {
        stop = null;
        if (outcome instanceof CallOutcome failed) {
            super.completeExceptionally(failed.thrown);
        } else if (!super.complete((T) outcome)) {
            call.discard(outcome);
        }
        caller = null;
    }

    @Override
    public boolean cancel(boolean mayInterruptIfRunning) {
        return giveUp(() -> super.cancel(mayInterruptIfRunning));
    }

    @Override
    public boolean complete(T value) {
        return giveUp(() -> super.complete(value));
    }

    @Override
    public boolean completeExceptionally(Throwable failure) {
        return giveUp(() -> super.completeExceptionally(failure));
    }

    private boolean giveUp(Supplier<Boolean> completion) {
        CarriedContext context = caller;
        boolean completedNow = context == null ? completion.get() : context.get(completion);
        if (completedNow) {
            givenUp = true;
        }
        Runnable running = stop;
        if (completedNow && running != null) {
            running.run();
        }
        return completedNow;
    }
}
