package dev.seawall.internal.driver;

import dev.seawall.Registration;
import dev.seawall.internal.Agent;
import dev.seawall.internal.VirtualThreads;
import dev.seawall.internal.call.AttemptState;
import dev.seawall.internal.call.ContextState;
import dev.seawall.internal.call.GuardState;
import dev.seawall.internal.call.JoinedCalls;
import dev.seawall.internal.call.ScopeNode;
import dev.seawall.internal.replica.ReplicaUse;
import dev.seawall.internal.timeout.RequestWatch;
import dev.seawall.internal.timeout.SocketWatch;
import dev.seawall.internal.timeout.ThreadInterrupts;
import dev.seawall.spi.CallAdapter;
import java.lang.ref.WeakReference;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** What Seawall keeps for one thread: a frame for each guarded call nested on it, and the contexts attached to it. */
public final class ThreadState {
    /**
     * A thread that outlives Seawall's class loader must not keep it, so the thread holds only classes of the JDK: a weak
     * reference to this object, and beside it a strong one while a context is attached. A call has one on its stack.
     */
    private static final ThreadLocal<@Nullable Object[]> CURRENT = ThreadLocal.withInitial(() -> new Object[2]);

    private static final int WEAKLY = 0;
    private static final int WHILE_ATTACHED = 1;

    static {
        if (Agent.isInstalled()) {
            AgentCallbacks.register();
        }
    }

    final Thread thread = Thread.currentThread();
    public final ThreadInterrupts interrupts = ThreadInterrupts.of(thread);
    final boolean isVirtual = VirtualThreads.isVirtual(thread);

    private final @Nullable Object[] holder;
    private CallFrame[] frames = {};
    private int framesInUse;
    private @Nullable RequestWatch requestWatch;
    /** One more than the index of the innermost frame whose work is running; zero outside any attempt. */
    private int level;

    private Attachment attachment = new Attachment(ContextState.NONE, null);

    private ThreadState(@Nullable Object[] holder) {
        this.holder = holder;
    }

    public static ThreadState current() {
        @Nullable Object[] holder = CURRENT.get();
        if (holder[WEAKLY] instanceof WeakReference<?> weak && weak.get() instanceof ThreadState known) {
            return known;
        }
        ThreadState made = new ThreadState(holder);
        holder[WEAKLY] = new WeakReference<>(made);
        return made;
    }

    static @Nullable SocketWatch socketsOfRunningWork() {
        if (!(CURRENT.get()[WEAKLY] instanceof WeakReference<?> weak && weak.get() instanceof ThreadState known)) {
            return null;
        }
        if (known.level > 0) {
            return known.interrupts.sockets;
        }
        RequestWatch request = known.requestWatch;
        if (request == null) {
            return null;
        }
        request.takeInterruptBack();
        return request.sockets();
    }

    public RequestWatch requestWatch() {
        if (requestWatch == null) {
            requestWatch = new RequestWatch(interrupts, isVirtual);
        }
        return requestWatch;
    }

    public ContextState context() {
        return attachment.level == level
                ? attachment.context
                : frames[level - 1].attempt().context();
    }

    public Registration attach(ContextState context) {
        setAttachment(new Attachment(context, attachment));
        return attachment;
    }

    private void setAttachment(Attachment innermost) {
        attachment = innermost;
        holder[WHILE_ATTACHED] = innermost.outer == null ? null : this;
    }

    /** Returns the innermost attempt of this guard that is running on this thread, for a call that is about to join it. */
    @Nullable
    AttemptState attemptToJoin(GuardState guard, CallAdapter<?> joining) {
        CallFrame innermost = frameOf(guard, level);
        if (innermost == null) {
            return null;
        }
        if (JoinedCalls.takesOverRetries(innermost.attempt(), joining)) {
            for (CallFrame frame = innermost; frame != null; frame = frameOf(guard, frame.outerLevel)) {
                frame.dropAttemptTimeout();
            }
        }
        return innermost.attempt();
    }

    /** Returns the replica of the innermost attempt of this guard that the thread's work is in, on whichever thread it began. */
    @SuppressWarnings("ReferenceEquality")
    public @Nullable ReplicaUse replicaUseOf(GuardState guard) {
        if (attachment.level != level && frames[level - 1].attempt().call.guard == guard) {
            return frames[level - 1].attempt().replicaUse(); // which spares it making a context
        }
        ScopeNode scope = context().scope;
        ScopeNode found = scope == null
                ? null
                : scope.find(each -> each.replicaUse != null && each.replicaUse.belongsTo(guard.replicas));
        return found == null ? null : found.replicaUse;
    }

    @SuppressWarnings("ReferenceEquality")
    private @Nullable CallFrame frameOf(GuardState guard, int fromLevel) {
        for (int at = fromLevel; at > 0; at = frames[at - 1].outerLevel) {
            if (frames[at - 1].attempt().call.guard == guard) {
                return frames[at - 1];
            }
        }
        return null;
    }

    /** Reserves a frame for a whole call, since its listeners, hooks and fallback may make calls of their own. */
    CallFrame push() {
        if (framesInUse == frames.length) {
            CallFrame[] more = Arrays.copyOf(frames, framesInUse + 1);
            more[framesInUse] = new CallFrame(this, framesInUse);
            frames = more;
        }
        return frames[framesInUse++];
    }

    void pop(CallFrame frame) {
        framesInUse = frame.depth;
    }

    public void enter(CallFrame frame) {
        frame.outerLevel = level;
        level = frame.depth + 1;
    }

    public void leave(CallFrame frame) {
        level = frame.outerLevel;
        while (attachment.level > level && attachment.outer != null) {
            setAttachment(attachment.outer); // the work attached a context and never closed it
        }
    }

    private final class Attachment implements Registration {
        final ContextState context;
        final int level = ThreadState.this.level;
        final @Nullable Attachment outer;

        Attachment(ContextState context, @Nullable Attachment outer) {
            this.context = context;
            this.outer = outer;
        }

        @Override
        public void close() {
            if (Thread.currentThread() != thread) {
                throw new IllegalStateException("A ContextState attached on thread '" + thread.getName()
                        + "' must be closed there; attach it again on each thread that needs it");
            }
            for (Attachment open = attachment; open != null; open = open.outer) {
                if (open == this && outer != null) {
                    setAttachment(outer);
                }
            }
        }
    }
}
