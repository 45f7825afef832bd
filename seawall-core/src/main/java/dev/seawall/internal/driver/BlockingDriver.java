package dev.seawall.internal.driver;

import static dev.seawall.internal.Nanos.NEVER;

import dev.seawall.Fallback;
import dev.seawall.Work;
import dev.seawall.internal.call.AttemptState;
import dev.seawall.internal.call.Call;
import dev.seawall.internal.call.CallOutcome;
import dev.seawall.internal.call.ContextState;
import dev.seawall.internal.call.GuardState;
import dev.seawall.internal.call.RepeatDecisions;
import dev.seawall.internal.strategy.PermitPool;
import dev.seawall.internal.strategy.SharedQuota;
import dev.seawall.spi.CallAdapter;
import dev.seawall.spi.CallTrait;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Takes a call through its decisions in a loop on the caller's thread, and does the waiting between them. */
@SuppressWarnings("ReferenceEquality")
public final class BlockingDriver {
    private BlockingDriver() {}

    /** Returns the result, or an {@link CallOutcome} whose exception is to be thrown. */
    public static @Nullable Object call(
            GuardState guard,
            @Nullable String key,
            CallAdapter<@Nullable Object> adapter,
            Work<?, ?> work,
            @Nullable Fallback<?, ?> fallback) {
        ThreadState thread = ThreadState.current();
        AttemptState enclosingAttempt =
                adapter.has(CallTrait.NEVER_JOINS) ? null : thread.attemptToJoin(guard, adapter);
        ContextState parent = thread.context();
        CallFrame frame = thread.push();
        Call call = frame.call;
        try {
            call.begin(
                    guard,
                    key,
                    adapter,
                    work instanceof TaskWork run ? run.task().getClass() : work.getClass(),
                    parent,
                    enclosingAttempt);
            return call.mayGoElsewhere()
                    ? dispatch(frame, work, fallback)
                    : drive(frame, guard.intercepted(work), fallback);
        } finally {
            frame.own.clear();
            call.clear();
            thread.pop(frame);
            thread.interrupts.renew();
        }
    }

    private static @Nullable Object dispatch(CallFrame frame, Work<?, ?> work, @Nullable Fallback<?, ?> fallback) {
        Call call = frame.call;
        if (call.runsOffThread()) {
            return OffThreadCall.onThreads(call.copyToRun(), call.guard.intercepted(work), fallback);
        }
        Callable<? extends CompletionStage<?>> stage =
                call.overlapsAttempts() || !call.interrupts() ? call.adapter.asStage() : null;
        if (stage != null) {
            return OffThreadCall.asStages(call.copyToRun(), call.guard.interceptedStage(stage::call), fallback);
        }
        return drive(frame, call.guard.intercepted(work), fallback);
    }

    private static @Nullable Object drive(CallFrame frame, Work<?, ?> work, @Nullable Fallback<?, ?> fallback) {
        Call call = frame.call;
        CallOutcome refusal = admitCall(frame);
        if (refusal != null) {
            return finish(call, refusal, null, null, fallback);
        }
        Object returned = frame.runOwn(work);
        if (returned instanceof CallOutcome outcome) {
            return afterFirstAttempt(frame, work, fallback, outcome);
        }
        call.finish(CallOutcome.SUCCESS, returned, frame.own);
        return returned;
    }

    private static @Nullable CallOutcome admitCall(CallFrame frame) {
        Call call = frame.call;
        CallOutcome refusal = call.admit();
        if (refusal != null) {
            return refusal;
        }
        // Work with interrupts turned off may be cleaning up after one.
        if (frame.thread.thread.isInterrupted() && call.interrupts()) {
            return CallOutcome.cancelled(null);
        }
        if (call.tryPermit()) {
            return admitAttempt(frame, call.start);
        }
        refusal = awaitPermit(call);
        return refusal != null ? refusal : admitAttempt(frame, call.now());
    }

    private static @Nullable CallOutcome admitAttempt(CallFrame frame, long now) {
        Call call = frame.call;
        CallOutcome early = call.refusalBeforeTurn(now);
        if (early != null) {
            return early;
        }
        long turn = call.reserveTurn(now, now);
        if (turn == now) {
            return frame.own.admit(now);
        }
        while (turn == SharedQuota.UNDECIDED) {
            if (!sleepUntil(call, call.now() + SharedQuota.ASK_AGAIN_AFTER)) {
                return interrupted(call);
            }
            turn = call.reserveTurn(call.now(), now);
        }
        if (turn == NEVER) {
            return call.noTurn();
        }
        return sleepUntil(call, turn) ? frame.own.admit(call.now()) : interrupted(call);
    }

    private static @Nullable Object afterFirstAttempt(
            CallFrame frame, Work<?, ?> work, @Nullable Fallback<?, ?> fallback, CallOutcome first) {
        Call call = frame.call;
        CallOutcome outcome = first;
        Object result = frame.takeResult();
        for (long at = RepeatDecisions.retryAt(call, outcome, call.now());
                at != NEVER;
                at = RepeatDecisions.retryAt(call, outcome, call.now())) {
            CallOutcome lastFailure = call.setAside(outcome, result);
            frame.own.clear();
            frame.thread.interrupts.renew();
            CallOutcome refusal = sleepUntil(call, at) ? admitAttempt(frame, call.now()) : interrupted(call);
            if (refusal != null) {
                return finish(call, lastFailure.afterRefusalOfNext(refusal), result, null, fallback);
            }
            call.guard.counters.retries.increment();
            Object returned = frame.runOwn(work);
            outcome = returned instanceof CallOutcome other ? other : CallOutcome.SUCCESS;
            result = outcome == CallOutcome.SUCCESS ? returned : frame.takeResult();
        }
        return finish(call, outcome, result, frame.own, fallback);
    }

    private static @Nullable Object finish(
            Call call,
            CallOutcome outcome,
            @Nullable Object result,
            @Nullable AttemptState last,
            @Nullable Fallback<?, ?> fallback) {
        call.finish(outcome, result, last);
        return FallbackRunner.resultOf(call, outcome, result, fallback);
    }

    private static @Nullable CallOutcome awaitPermit(Call call) {
        PermitPool bulkhead = call.bulkhead();
        Thread self = Thread.currentThread();
        AtomicBoolean granted = new AtomicBoolean();
        PermitPool.Waiter waiter = bulkhead == null
                ? null
                : call.queueForPermit(bulkhead, () -> {
                    granted.set(true);
                    LockSupport.unpark(self);
                });
        if (bulkhead == null || waiter == null) {
            return call.notQueued(bulkhead);
        }
        long until = call.queueUntil(bulkhead);
        boolean hasPermit;
        try {
            while (!granted.get() && !self.isInterrupted() && call.now() < until) {
                call.guard.time.parkUntil(until);
            }
        } finally {
            hasPermit = !bulkhead.withdraw(waiter);
            if (hasPermit) {
                call.receivePermit();
            }
        }
        if (self.isInterrupted()) {
            return interrupted(call);
        }
        return hasPermit ? null : call.noPermit(call.now());
    }

    /** Returns false if the thread is interrupted. */
    private static boolean sleepUntil(Call call, long time) {
        Thread self = Thread.currentThread();
        while (!self.isInterrupted() && call.now() < time) {
            call.guard.time.parkUntil(time);
        }
        return !self.isInterrupted();
    }

    /** An interrupt at the deadline is an outer guard's timeout, which is this call's too. */
    private static CallOutcome interrupted(Call call) {
        return call.now() >= call.deadline ? call.outOfTime(null) : CallOutcome.cancelled(null);
    }
}
