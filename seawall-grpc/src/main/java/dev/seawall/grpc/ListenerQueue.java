package dev.seawall.grpc;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.seawall.Registration;
import dev.seawall.internal.CallbackFailures;
import io.grpc.ClientCall;
import io.grpc.Context;
import io.grpc.Metadata;
import io.grpc.Status;
import java.util.ArrayDeque;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Calls a stub's listener as gRPC would: one event at a time, on the call's executor, in the caller's contexts, and with
 * no more messages than it has asked for. Its demand is what bounds the queue.
 */
final class ListenerQueue<R> {
    private static final CallbackFailures FAILURES = new CallbackFailures("a gRPC call");

    private final OutgoingCall<?, R> call;
    private final ClientCall.Listener<R> listener;
    private final Consumer<Status> cancelCall;
    private final Runnable whenClosed;

    @GuardedBy("this")
    private final ArrayDeque<ResponseEvent<R>> events = new ArrayDeque<>(4);

    @GuardedBy("this")
    private long demand;

    @GuardedBy("this")
    private boolean draining;

    @GuardedBy("this")
    private boolean closeIsQueued;

    @GuardedBy("this")
    private boolean closeIsFinal;

    ListenerQueue(
            OutgoingCall<?, R> call,
            ClientCall.Listener<R> listener,
            Consumer<Status> cancelCall,
            Runnable whenClosed) {
        this.call = call;
        this.listener = listener;
        this.cancelCall = cancelCall;
        this.whenClosed = whenClosed;
    }

    void add(List<ResponseEvent<R>> more, boolean isOnExecutor) {
        synchronized (this) {
            if (closeIsQueued) {
                return;
            }
            events.addAll(more);
            closeIsQueued = events.getLast().kind() == ResponseEvent.Kind.CLOSE;
        }
        wake(isOnExecutor);
    }

    /** Drops what the listener has not had, and whatever follows. Returns whether that included the channel's close. */
    synchronized boolean dropUntilClose() {
        boolean hadClosed = closeIsQueued;
        closeIsQueued = true;
        if (!closeIsFinal) {
            events.clear();
        }
        return hadClosed;
    }

    /** Drops what the listener has not had, and closes it with this status instead. */
    void closeAtOnce(Status status, boolean isOnExecutor) {
        synchronized (this) {
            if (closeIsFinal) {
                return;
            }
            closeIsQueued = true;
            closeIsFinal = true;
            events.clear();
            events.add(ResponseEvent.close(status, new Metadata()));
        }
        wake(isOnExecutor);
    }

    void allow(int messages) {
        synchronized (this) {
            demand += messages;
        }
        wake(false);
    }

    synchronized boolean wantsMessage() {
        return demand > 0 && !draining;
    }

    synchronized boolean isClosed() {
        return closeIsQueued;
    }

    private void wake(boolean isOnExecutor) {
        synchronized (this) {
            if (draining || !hasEventDue()) {
                return;
            }
            draining = true;
        }
        Executor own = call.options().getExecutor();
        if (isOnExecutor) {
            drain();
        } else {
            // Never on this thread: a listener that calls again when it is refused would overflow the stack.
            (own == null ? call.time() : own).execute(this::drain);
        }
    }

    @GuardedBy("this")
    private boolean hasEventDue() {
        ResponseEvent<R> next = events.peek();
        return next != null && (next.kind() != ResponseEvent.Kind.MESSAGE || demand > 0);
    }

    private synchronized @Nullable ResponseEvent<R> take() {
        draining = hasEventDue();
        if (!draining) {
            return null;
        }
        ResponseEvent<R> next = events.remove();
        demand -= next.kind() == ResponseEvent.Kind.MESSAGE ? 1 : 0;
        closeIsFinal |= next.kind() == ResponseEvent.Kind.CLOSE;
        return next;
    }

    private void drain() {
        Context before = call.grpcContext().attach();
        try (Registration attached = call.caller().attach()) {
            for (ResponseEvent<R> next = take(); next != null; next = take()) {
                tell(next);
            }
        } finally {
            call.grpcContext().detach(before);
        }
    }

    private void tell(ResponseEvent<R> event) {
        boolean closes = event.kind() == ResponseEvent.Kind.CLOSE;
        if (closes) {
            whenClosed.run();
        }
        try {
            event.action().accept(listener);
        } catch (Throwable thrown) {
            if (closes) {
                FAILURES.accept(thrown);
            } else {
                cancelCall.accept(Status.CANCELLED
                        .withDescription("The call's listener threw")
                        .withCause(thrown));
            }
        }
    }
}
