package dev.seawall.internal.timeout;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Where a blocking attempt publishes its deadline, and where it races whoever would cut it short. A slot belongs to one
 * thread and one nesting depth, and is used again for attempt after attempt.
 *
 * <p>The state word is a generation and a phase. The owner moves ARMED to DONE; the watchdog, or a canceller, moves
 * ARMED to FIRED. Exactly one succeeds, and the generation keeps a late canceller off the next attempt. The canceller
 * holds the thread's {@link ThreadInterrupts} lock from that move until it has interrupted, so an owner that lost takes the
 * same lock and then knows that the interrupt has landed and can be cleared.
 */
public final class DeadlineSlot {
    private static final long ARMED = 1;
    private static final long DONE = 2;
    private static final long FIRED = 3;
    private static final long PHASE = 3;
    private static final VarHandle STATE;
    private static final VarHandle DEADLINE;

    static {
        try {
            STATE = MethodHandles.lookup().findVarHandle(DeadlineSlot.class, "state", long.class);
            DEADLINE = MethodHandles.lookup().findVarHandle(DeadlineSlot.class, "deadline", long.class);
        } catch (ReflectiveOperationException e) {
            throw new ExceptionInInitializerError(e);
        }
    }

    public final ThreadInterrupts interrupts;
    private final int depth;
    private final Supplier<Runnable> onFire;
    private volatile long state = DONE;

    @SuppressWarnings("UnusedVariable") // through DEADLINE
    private long deadline;

    private boolean interruptible;

    /**
     * Makes a slot.
     *
     * @param onFire runs while the owner cannot move on, so it may read the attempt and must not block; what it
     *     returns runs after the interrupt, outside the lock
     */
    public DeadlineSlot(ThreadInterrupts interrupts, int depth, Supplier<Runnable> onFire) {
        this.interrupts = interrupts;
        this.depth = depth;
        this.onFire = onFire;
    }

    /** Starts a generation, and returns the token that names it. */
    public long arm(long attemptDeadline, boolean interrupt) {
        long token = (state | PHASE) + 1 + ARMED;
        interruptible = interrupt;
        DEADLINE.setOpaque(this, attemptDeadline);
        state = token;
        return token;
    }

    /** Returns whether the owner won. Either way, no interrupt from this generation is set or still to come. */
    public boolean disarm(long token) {
        if (endUnlessFired(token)) {
            return true;
        }
        interrupts.withdraw(depth);
        return false;
    }

    /** Like {@link #disarm}, for an owner whose work goes on. If that has been cut short, its interrupt stays. */
    public boolean endUnlessFired(long token) {
        return STATE.compareAndSet(this, token, token - ARMED + DONE);
    }

    /** Cuts the generation short, unless it has ended. */
    public void fire(long token) {
        Runnable afterwards = cut(token);
        if (afterwards != null) {
            afterwards.run();
        }
    }

    /** Returns {@link #fire} as a task for a timer or a worker. */
    public UrgentTask firing(long token) {
        return () -> cut(token);
    }

    private @Nullable Runnable cut(long token) {
        interrupts.lock.lock();
        try {
            if (!STATE.compareAndSet(this, token, token - ARMED + FIRED)) {
                return null;
            }
            try {
                return onFire.get();
            } finally { // the generation cannot be fired twice, so the interrupt must not be lost to a full heap
                if (interruptible) {
                    interrupts.demand(depth);
                }
            }
        } finally {
            interrupts.lock.unlock();
        }
    }

    /** Returns the running generation's token, or 0 if there is none. */
    long armedToken() {
        long word = state;
        return (word & PHASE) == ARMED ? word : 0;
    }

    public long deadline() {
        return (long) DEADLINE.getOpaque(this);
    }
}
