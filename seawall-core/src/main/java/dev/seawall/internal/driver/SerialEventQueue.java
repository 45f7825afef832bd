package dev.seawall.internal.driver;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.seawall.internal.Heap;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import org.jspecify.annotations.Nullable;

/**
 * Runs one call's events one at a time, with no lock held and nobody waiting: whoever finds it idle runs the events that
 * others leave meanwhile. A call has a few events for each attempt, which bounds the queue.
 */
abstract class SerialEventQueue {
    private static final int IDLE = 0;
    private static final int BUSY = 1;
    private static final int BUSY_WITH_MORE = 2;
    private static final AtomicIntegerFieldUpdater<SerialEventQueue> STATE =
            AtomicIntegerFieldUpdater.newUpdater(SerialEventQueue.class, "state");

    private volatile int state;

    @GuardedBy("this")
    private @Nullable ArrayDeque<Runnable> waitingEvents;

    private @Nullable Runnable lastAction;
    private @Nullable List<Runnable> earlierActions;

    /** Where actions run that the draining thread has no time for. */
    abstract Executor elsewhere();

    /** An event threw. This runs as part of it. */
    abstract void crashed(Throwable thrown);

    final void post(Runnable event) {
        while (!STATE.compareAndSet(this, IDLE, BUSY)) {
            if (leave(event)) {
                return;
            }
        }
        drain(event);
    }

    /** Returns false if the event queue has fallen idle, so that nobody would come for the event. */
    private synchronized boolean leave(Runnable event) {
        if (state != BUSY_WITH_MORE && !STATE.compareAndSet(this, BUSY, BUSY_WITH_MORE)) {
            return false;
        }
        if (waitingEvents == null) {
            waitingEvents = new ArrayDeque<>(4);
        }
        return waitingEvents.add(event);
    }

    private synchronized Runnable collect() {
        ArrayDeque<Runnable> waiting = Objects.requireNonNull(waitingEvents);
        if (waiting.size() == 1) {
            state = BUSY;
        }
        return waiting.remove();
    }

    /** From within an event: runs something that may block once the event queue is free again, so that timeouts get in. */
    final void afterwards(Runnable action) {
        if (lastAction != null) {
            if (earlierActions == null) {
                earlierActions = new ArrayList<>(2);
            }
            earlierActions.add(lastAction);
        }
        lastAction = action;
    }

    private void drain(Runnable first) {
        for (Runnable event = first; ; event = collect()) {
            try {
                event.run();
            } catch (Throwable thrown) {
                if (thrown instanceof OutOfMemoryError) {
                    Heap.awaitSteadyRoom(); // or the call could not be ended
                }
                crashed(thrown);
            }
            // Taken before the event queue is let go, since another thread may own these fields from then on.
            Runnable last = lastAction;
            List<Runnable> earlier = earlierActions;
            lastAction = null;
            earlierActions = null;
            if (STATE.compareAndSet(this, BUSY, IDLE)) {
                if (earlier != null) {
                    earlier.forEach(elsewhere()::execute); // one action must not hold up the next
                }
                if (last != null) {
                    last.run();
                }
                return;
            }
            lastAction = last;
            earlierActions = earlier;
        }
    }
}
