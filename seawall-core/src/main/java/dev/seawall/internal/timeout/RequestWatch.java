package dev.seawall.internal.timeout;

import dev.seawall.Registration;
import dev.seawall.internal.Agent;
import dev.seawall.internal.Registrations;
import dev.seawall.internal.UnguardedWaits;
import java.util.Arrays;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Looks at a thread whose request has passed its deadline. A wait outside any guard is logged, and with the agent it is ended.
 * One belongs to each thread, and is used again for request after request.
 */
public final class RequestWatch {
    /** A wait counts once it has been seen twice, this far apart. So the clean-up after a cut has at least twice this long. */
    private static final long NANOS_BETWEEN_LOOKS = 125_000_000;

    /** Taking a stack can pause the JVM, so a thread that is left alone is looked at less and less often. */
    private static final long LONGEST_GAP_NANOS = 2_000_000_000;

    private static final Watchdog WATCHDOG = new Watchdog(SystemTime.INSTANCE);

    /** The request that a thread works on. */
    public interface Request {
        /** Returns false once its response has begun. */
        boolean hasDeadline();

        void onCut();
    }

    private final Thread thread = Thread.currentThread();
    private final boolean isVirtual;
    private final DeadlineSlot slot;
    private final ReentrantLock lock;

    /** The request's own, which stays null without the agent. */
    private @Nullable SocketWatch sockets;

    private volatile @Nullable Request request;
    private volatile boolean hasInterrupted;

    public RequestWatch(ThreadInterrupts interrupts, boolean isVirtual) {
        this.isVirtual = isVirtual;
        this.lock = interrupts.lock;
        this.slot = new DeadlineSlot(interrupts, 0, () -> new Look(request, sockets));
        if (!isVirtual) {
            var unused = WATCHDOG.add(slot); // which forgets it when the thread has ended
        }
    }

    /** Watches the calling thread until it closes the result. */
    public Registration begin(Request next, long nanosLeft) {
        if (request != null) {
            return Registrations.NONE;
        }
        sockets = Agent.isInstalled() ? new SocketWatch() : null;
        request = next;
        long deadline = dev.seawall.internal.Nanos.plus(SystemTime.INSTANCE.nanoTime(), nanosLeft);
        long token = slot.arm(deadline, false);
        Registration timer = isVirtual ? SystemTime.INSTANCE.runAt(deadline, slot.firing(token)) : Registrations.NONE;
        if (!isVirtual) {
            WATCHDOG.scanBy(deadline);
        }
        return () -> end(token, timer);
    }

    private void end(long token, Registration timer) {
        timer.close();
        if (slot.endUnlessFired(token)) {
            request = null;
        } else {
            lock.lock(); // so that no interrupt is still to come
            try {
                request = null;
                takeInterruptBack();
            } finally {
                lock.unlock();
            }
        }
        sockets = null;
    }

    /** For the thread itself, before it uses a socket outside any guard. */
    public @Nullable SocketWatch sockets() {
        return sockets;
    }

    /** The flag would close the next socket that a virtual thread uses, the client's included. */
    public void takeInterruptBack() {
        if (hasInterrupted) {
            lock.lock();
            try {
                hasInterrupted = false;
                Thread.interrupted();
            } finally {
                lock.unlock();
            }
        }
    }

    @SuppressWarnings("ReferenceEquality")
    private final class Look implements Runnable {
        private final @Nullable Request overdue;
        private final @Nullable SocketWatch itsSockets;
        private StackTraceElement[] before = {};
        private long gap = NANOS_BETWEEN_LOOKS;

        Look(@Nullable Request overdue, @Nullable SocketWatch itsSockets) {
            this.overdue = overdue;
            this.itsSockets = itsSockets;
        }

        @Override
        public void run() {
            if (overdue == null || request != overdue || !overdue.hasDeadline()) {
                return;
            }
            Object socket = itsSockets == null ? null : itsSockets.currentSocket();
            StackTraceElement[] stack = thread.getStackTrace();
            boolean isStuck = stack.length > 0 && Arrays.equals(stack, before);
            before = stack;
            if (isStuck && request == overdue && UnguardedWaits.isOne(stack, thread.getState())) {
                boolean wasCut = itsSockets != null && cut(overdue, itsSockets, socket, stack);
                UnguardedWaits.report(stack, socket, wasCut);
                before = wasCut ? new StackTraceElement[0] : stack;
                gap = wasCut ? NANOS_BETWEEN_LOOKS : Math.min(2 * gap, LONGEST_GAP_NANOS);
            } else {
                gap = isStuck ? Math.min(2 * gap, LONGEST_GAP_NANOS) : NANOS_BETWEEN_LOOKS;
            }
            SystemTime.INSTANCE.runAt(SystemTime.INSTANCE.nanoTime() + gap, this);
        }

        private boolean cut(Request stuck, SocketWatch watch, @Nullable Object socket, StackTraceElement[] stack) {
            if (UnguardedWaits.isCommit(stack)
                    || (socket == null && !UnguardedWaits.endsByInterrupt(stack, thread.getState()))) {
                return false;
            }
            lock.lock();
            try {
                if (request != stuck) {
                    return false;
                }
                stuck.onCut();
                if (socket != null) {
                    watch.cut(socket);
                } else {
                    hasInterrupted = true;
                    thread.interrupt();
                }
                return true;
            } finally {
                lock.unlock();
            }
        }
    }
}
