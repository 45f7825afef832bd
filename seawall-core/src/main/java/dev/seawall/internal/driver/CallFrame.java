package dev.seawall.internal.driver;

import static dev.seawall.internal.Nanos.NEVER;
import static java.util.Objects.requireNonNull;

import dev.seawall.Registration;
import dev.seawall.TimeSource;
import dev.seawall.Work;
import dev.seawall.internal.Registrations;
import dev.seawall.internal.call.AttemptState;
import dev.seawall.internal.call.Call;
import dev.seawall.internal.call.CallOutcome;
import dev.seawall.internal.call.ListenerGroup;
import dev.seawall.internal.call.ScopeNode;
import dev.seawall.internal.timeout.DeadlineSlot;
import dev.seawall.internal.timeout.OverrunLog;
import dev.seawall.internal.timeout.Watchdog;
import dev.seawall.spi.CallTrait;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * One depth of one thread's nested calls. It runs attempts' work there, racing it against the deadline, and is used
 * again for call after call so that a success allocates nothing.
 */
@SuppressWarnings("ReferenceEquality")
final class CallFrame {
    /** How long a timeout waits for its cancel hooks, so that they have usually run when the caller hears of it. */
    static final long HOOK_PATIENCE_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    private static final int NOT_SHIELDED = -1;

    final Call call = new Call();
    final AttemptState own = new AttemptState(call, false);
    final ThreadState thread;
    final int depth;
    int outerLevel;
    /** What the last attempt here returned. Taking it clears it. */
    private @Nullable Object result;

    private final DeadlineSlot slot;
    private long ownToken;
    private @Nullable Registration ownAlarms;
    private @Nullable Watchdog watchedBy;
    private Registration watching = Registrations.NONE;
    /** An attempt that the asynchronous driver manages, for as long as its callback runs on this thread. */
    private @Nullable AttemptState drivenAttempt;

    private AttemptLauncher.@Nullable Watcher drivenWatcher;
    private @Nullable CountDownLatch hooksRunning;
    /** Set from when the work is cut short until it returns. */
    private @Nullable AtomicBoolean overdue;

    CallFrame(ThreadState thread, int depth) {
        this.thread = thread;
        this.depth = depth;
        this.slot = new DeadlineSlot(thread.interrupts, depth, this::onFire);
    }

    AttemptState attempt() {
        return drivenAttempt == null ? own : drivenAttempt;
    }

    /**
     * Runs the work as this frame's own attempt, which has been admitted.
     *
     * @return the result of a plain success; otherwise an {@link CallOutcome}, with any result in {@link #takeResult()}
     */
    @Nullable
    Object runOwn(Work<?, ?> work) {
        boolean interrupts = call.interrupts();
        int shieldBefore = interrupts ? NOT_SHIELDED : thread.interrupts.shield(depth + 1);
        ownToken = slot.arm(own.deadline, interrupts);
        Object returned = null;
        Throwable thrown = null;
        thread.enter(this);
        try {
            ownAlarms = setAlarms(ownToken);
            returned = run(own, work);
        } catch (Throwable fromWork) {
            thrown = fromWork;
        }
        boolean won = disarm(ownToken, ownAlarms);
        ownAlarms = null;
        if (shieldBefore != NOT_SHIELDED) {
            thread.interrupts.shield(shieldBefore);
        }
        if (!won) {
            return lost(returned, thrown);
        }
        CallOutcome outcome = thrown == null ? own.settle(returned) : own.settle(thrown, wasInterrupted(thrown));
        if (outcome == CallOutcome.SUCCESS) {
            return returned;
        }
        result = returned;
        return outcome;
    }

    /** Lets the running attempt have all the time of its call, unless it has been cut short already. */
    void dropAttemptTimeout() {
        if (drivenAttempt == null && own.deadline < call.deadline && slot.endUnlessFired(ownToken)) {
            own.dropAttemptTimeout();
            ownToken = slot.arm(own.deadline, call.interrupts());
            if (ownAlarms != null) {
                ownAlarms.close();
            }
            ownAlarms = setAlarms(ownToken);
        }
    }

    private boolean disarm(long token, @Nullable Registration alarms) {
        thread.leave(this);
        boolean won = slot.disarm(token);
        if (!won && overdue != null) {
            overdue.set(false);
            overdue = null;
        }
        if (alarms != null) {
            alarms.close();
        }
        return won;
    }

    @Nullable
    Object takeResult() {
        Object taken = result;
        result = null;
        return taken;
    }

    private static @Nullable Object run(AttemptState attempt, Work<?, ?> work) throws Exception {
        ListenerGroup listeners = attempt.call.listeners;
        if (listeners == null) {
            return work.call();
        }
        try (Registration scopes = listeners.attemptStarted(attempt.number)) {
            return work.call();
        }
    }

    /** Returns what must be withdrawn after the attempt, which on the usual path is nothing. */
    private @Nullable Registration setAlarms(long token) {
        Registration timer = watch(own, token);
        ScopeNode parent = call.parent.scope;
        if (parent == null || !parent.isCancellable()) {
            return timer;
        }
        AutoCloseable cascade = () -> slot.fire(token);
        parent.onCancel(cascade);
        return () -> {
            parent.removeHook(cascade);
            if (timer != null) {
                timer.close();
            }
        };
    }

    private @Nullable Registration watch(AttemptState attempt, long token) {
        TimeSource time = attempt.call.guard.time;
        if (thread.isVirtual) { // they are too many to scan and too brief to reuse a slot, so each gets a timer
            return time.runAt(attempt.deadline, slot.firing(token));
        }
        Watchdog watchdog = attempt.call.guard.watchdog;
        if (watchedBy != watchdog) {
            Registration before = watching;
            watching = watchdog.add(slot);
            before.close();
            watchedBy = watchdog;
        }
        watchdog.scanBy(attempt.deadline);
        return null;
    }

    /** Returns whether the caller gave up, as opposed to an outer guard's timeout, and sets its flag again. */
    private boolean wasInterrupted(Throwable thrown) {
        if (thrown instanceof InterruptedException) {
            thread.thread.interrupt();
        }
        return thread.thread.isInterrupted() && (!thread.interrupts.isDemanded() || call.now() < own.deadline);
    }

    private Runnable onFire() {
        if (drivenAttempt != null) {
            AttemptLauncher.Watcher watcher = drivenWatcher;
            if (watcher == null) {
                return ScopeNode.NO_HOOKS;
            }
            Runnable watching = watchForOverrun(drivenAttempt.call, false);
            return () -> {
                watching.run();
                watcher.deadlinePassed();
            };
        }
        Runnable hooks = own.cut(thread.thread);
        Runnable breakerChanges = own.breakerChanges();
        CountDownLatch running = hooks == ScopeNode.NO_HOOKS ? null : new CountDownLatch(1);
        hooksRunning = running;
        Runnable watching = watchForOverrun(call, call.interrupts());
        return () -> {
            watching.run();
            hooks.run();
            if (running != null) {
                running.countDown();
            }
            breakerChanges.run(); // the owner would too, but its work may never end
        };
    }

    /** An adapter that forbids interrupts stops its work by itself, and says so if it cannot. */
    private Runnable watchForOverrun(Call cut, boolean interrupted) {
        if (cut.adapter.has(CallTrait.NOT_INTERRUPTED) || cut.isJoined()) {
            return ScopeNode.NO_HOOKS;
        }
        AtomicBoolean stillThere = new AtomicBoolean(true);
        overdue = stillThere;
        OverrunLog log = cut.guard.overruns;
        return () -> log.checkSoon(
                thread.thread, interrupted, () -> stillThere.get() && !thread.interrupts.isHeldBack(depth));
    }

    private CallOutcome lost(@Nullable Object late, @Nullable Throwable thrown) {
        awaitHooks();
        if (thrown instanceof InterruptedException && !call.interrupts()) {
            thread.thread.interrupt(); // no guard has interrupted this work, so it came from outside
        }
        call.discard(late);
        own.endAbandonedWork();
        return own.outcomeAfterCut(thrown);
    }

    private void awaitHooks() {
        CountDownLatch running = hooksRunning;
        hooksRunning = null;
        try {
            if (running != null) {
                running.await(HOOK_PATIENCE_NANOS, TimeUnit.NANOSECONDS);
            }
        } catch (InterruptedException e) {
            thread.thread.interrupt();
        }
    }

    /** Runs the callback of an asynchronous call's attempt, watching its deadline so that a quick one needs no timer. */
    @Nullable
    Object runAsyncCallback(AttemptState attempt, AttemptLauncher.Watcher watcher, Work<?, ?> work) throws Exception {
        drivenAttempt = attempt;
        drivenWatcher = watcher;
        long token = slot.arm(attempt.deadline, false);
        Registration timer = null;
        thread.enter(this);
        try {
            timer = watch(attempt, token);
            Object stage = run(attempt, work);
            if (!AttemptLauncher.hasSucceeded(stage)) {
                watcher.setTimer(); // before the slot is disarmed, or a manual clock could pass between the two watches
            }
            return stage;
        } finally {
            endDrivenAttempt(token, timer);
        }
    }

    /** Runs work whose driver keeps the time. Cutting the attempt short interrupts this thread, unless that is off. */
    @Nullable
    Object runOnPool(AttemptState attempt, Work<?, ?> work) throws Exception {
        drivenAttempt = attempt;
        attempt.poolThread = thread.thread;
        long token = slot.arm(NEVER, attempt.call.interrupts());
        thread.enter(this);
        try {
            requireNonNull(attempt.context().scope).onCancel(() -> slot.fire(token));
            return run(attempt, work);
        } finally {
            attempt.poolThread = null;
            endDrivenAttempt(token, null);
        }
    }

    private void endDrivenAttempt(long token, @Nullable Registration timer) {
        disarm(token, timer);
        drivenAttempt = null;
        drivenWatcher = null;
    }
}
