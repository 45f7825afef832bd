package dev.seawall.internal.driver;

import static java.util.Objects.requireNonNull;

import dev.seawall.CallTimeoutException;
import dev.seawall.FailedResultException;
import dev.seawall.Fallback;
import dev.seawall.Registration;
import dev.seawall.internal.Nanos;
import dev.seawall.internal.call.Call;
import dev.seawall.internal.call.CallOutcome;
import dev.seawall.internal.call.CallOutcome.Kind;
import dev.seawall.internal.call.ContextState;
import dev.seawall.internal.call.OutcomeClassifier;
import dev.seawall.internal.call.ScopeNode;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Decides what the caller of a finished call gets, running the fallback if it is due. */
final class FallbackRunner {
    private static final long FALLBACK_GRACE_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    private FallbackRunner() {}

    /** Returns the result, or a {@link CallOutcome} whose exception is to be thrown. */
    static @Nullable Object resultOf(
            Call call, CallOutcome outcome, @Nullable Object result, @Nullable Fallback<?, ?> fallback) {
        if (fallback == null || !outcome.getsFallback()) {
            return outcome.hasResult() ? result : outcome;
        }
        Exception failure = announce(call, outcome, result);
        return finish(call, outcome, result, run(fallback, failure, contextWithGrace(call)));
    }

    /**
     * Like {@link #resultOf}, for a fallback that is due and returns a stage. The stage has until the caller's deadline.
     *
     * @return what gives the fallback up, and cancels the guarded calls that it has made
     */
    @SuppressWarnings("FutureReturnValueIgnored")
    static Runnable runAsync(
            Call call,
            CallOutcome outcome,
            @Nullable Object result,
            Fallback<?, ?> fallback,
            Consumer<@Nullable Object> deliver) {
        Exception failure = announce(call, outcome, result);
        ScopeNode scope = new ScopeNode(call.parent.scope, 1, true, call.guard.callbackFailures);
        Registration cascade = scope.followParent();
        ContextState context = contextWithGrace(call).withScope(scope);
        CompletableFuture<@Nullable Object> ended = new CompletableFuture<>();
        Duration limit = Duration.ofNanos(context.remainingNanos());
        Registration timer = context.time.runAt(context.deadlineOn(context.time, 0), () -> {
            CallTimeoutException late =
                    new CallTimeoutException(call.guard.name, CallTimeoutException.DEADLINE, limit, null);
            ended.complete(failedWith(late, failure));
        });
        // Before the fallback runs, since it may block past the deadline.
        ended.thenAccept(recovered -> {
            timer.close();
            cascade.close();
            if (recovered instanceof CallOutcome && context.remainingNanos() == 0) {
                context.time.execute(
                        scope.cancel()); // elsewhere, so that hooks and continuations do not wait for each other
            }
            deliver.accept(finish(call, outcome, result, recovered));
        });
        Object stage = run(fallback, failure, context);
        if (stage instanceof CompletionStage<?> running) {
            running.whenComplete((value, thrown) -> {
                if (!ended.complete(
                                thrown == null
                                        ? value
                                        : failedWith(requireNonNull(AttemptLauncher.unwrap(thrown)), failure))
                        && value != result) {
                    call.discard(value);
                }
            });
        } else {
            ended.complete(
                    stage != null
                            ? stage
                            : failedWith(new NullPointerException("The fallback returned null, not a stage"), failure));
        }
        return () -> {
            ended.complete(CallOutcome.cancelled(null)); // the stage may never end, and the result may hold a permit
            scope.cancel().run();
        };
    }

    /** Returns what the fallback is to be given. */
    private static Exception announce(Call call, CallOutcome outcome, @Nullable Object result) {
        Exception failure =
                outcome.thrown instanceof Exception own ? own : new FailedResultException(call.guard.name, result);
        call.guard.counters.fallbacks.increment();
        if (call.listeners != null) {
            call.listeners.fallingBack(failure);
        }
        return failure;
    }

    private static @Nullable Object run(Fallback<?, ?> fallback, Exception failure, ContextState context) {
        try (Registration attached = ThreadState.current().attach(context)) {
            return fallback.recover(failure);
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            return CallOutcome.cancelled(OutcomeClassifier.suppressing(interrupted, failure));
        } catch (Throwable thrown) {
            return failedWith(thrown, failure);
        }
    }

    private static CallOutcome failedWith(Throwable thrown, Exception original) {
        return CallOutcome.of(Kind.ERROR, OutcomeClassifier.suppressing(thrown, original));
    }

    @SuppressWarnings("ReferenceEquality")
    private static @Nullable Object finish(
            Call call, CallOutcome outcome, @Nullable Object result, @Nullable Object recovered) {
        if (!(recovered instanceof CallOutcome)) {
            call.recovered();
        }
        if (outcome.hasResult() && result != recovered) {
            call.discard(result);
        }
        return recovered;
    }

    private static ContextState contextWithGrace(Call call) {
        return call.parent.remainingNanos() >= FALLBACK_GRACE_NANOS
                ? call.parent
                : call.parent.withDeadline(call.guard.time, Nanos.plus(call.now(), FALLBACK_GRACE_NANOS));
    }
}
