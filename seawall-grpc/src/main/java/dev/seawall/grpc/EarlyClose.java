package dev.seawall.grpc;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.seawall.Registration;
import dev.seawall.TimeSource;
import io.grpc.ClientCall;
import io.grpc.Context;
import io.grpc.Metadata;
import io.grpc.Status;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Closes the listener of a call that this side has ended. It waits until the channel has closed the call too, so that the
 * listener hears of it as with no guard: on the channel's executor, after the other interceptors, and in gRPC's words.
 */
final class EarlyClose<Q, R> {
    /** A channel that is still resolving its name does not notice a cancelled context. */
    private static final long LONGEST_WAIT_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final OutgoingCall<Q, R> call;
    private final ListenerQueue<R> events;
    private final Metadata headers;

    @GuardedBy("this")
    private int openAttempts;

    @GuardedBy("this")
    private @Nullable Status reason;

    @GuardedBy("this")
    private boolean closed;

    @GuardedBy("this")
    private @Nullable Registration timer;

    EarlyClose(OutgoingCall<Q, R> call, ListenerQueue<R> events, Metadata headers) {
        this.call = call;
        this.events = events;
        this.headers = headers;
    }

    /** Returns false if the call has ended, so that the attempt must not start. */
    synchronized boolean attemptOpens() {
        openAttempts += reason == null ? 1 : 0;
        return reason == null;
    }

    /** For an attempt that has not started after all, so that the channel may never close it. */
    void attemptFailedToOpen() {
        Status awaited;
        synchronized (this) {
            openAttempts--;
            awaited = openAttempts == 0 && !closed ? reason : null;
        }
        if (awaited != null) {
            closeThroughChannel(awaited);
        }
    }

    /** Past its deadline gRPC ends a call by itself, and a cancellation could get in first and be reported instead. */
    void cancel(Context.CancellableContext ofCall, @Nullable Throwable cause) {
        if (call.isPastGrpcDeadline()) {
            afterLongestWait(() -> ofCall.cancel(cause)); // an interceptor may have replaced the deadline
        } else {
            ofCall.cancel(cause);
        }
    }

    private static Registration afterLongestWait(Runnable task) {
        return TimeSource.system().runAt(TimeSource.system().nanoTime() + LONGEST_WAIT_NANOS, task);
    }

    /** Runs on the channel's executor. {@code tellGuard} may end the call by itself. */
    void attemptClosed(Status status, Runnable tellGuard) {
        boolean endsCall = status.getCode() == Status.Code.DEADLINE_EXCEEDED && call.isPastGrpcDeadline();
        synchronized (this) {
            if (endsCall && reason == null) {
                reason = status; // the guard's timer, which is due now too, must not close it from another thread
            }
        }
        tellGuard.run();
        boolean isDue;
        synchronized (this) {
            openAttempts--;
            isDue = reason != null && openAttempts <= 0;
        }
        if (isDue) {
            close(status, call.options().getExecutor() == null);
        }
    }

    /**
     * Ends the call for this reason, unless it has one.
     *
     * @param byCaller whether the caller has cancelled it or set the deadline, which would have happened with no guard too
     * @param stopAttempts makes the channel close the attempts that are open
     */
    void begin(Status status, boolean byCaller, Runnable stopAttempts) {
        boolean isFirst;
        boolean hasAttempt;
        synchronized (this) {
            isFirst = reason == null;
            reason = isFirst ? status : reason;
            hasAttempt = openAttempts > 0;
        }
        boolean channelHadClosed = isFirst && events.dropUntilClose();
        stopAttempts.run();
        if (!isFirst) {
            return;
        }
        if (channelHadClosed || !(hasAttempt || byCaller)) {
            close(status, false);
            return;
        }
        synchronized (this) {
            timer = closed ? null : afterLongestWait(() -> close(status, false));
        }
        if (!hasAttempt) {
            closeThroughChannel(status);
        }
    }

    /** A call that is over before it starts sends nothing, and only through one can the channel's executor be reached. */
    private void closeThroughChannel(Status status) {
        Context.CancellableContext over = call.grpcContext().withCancellation();
        cancel(over, status.getCause());
        ClientCall.Listener<R> listener = new ClientCall.Listener<>() {
            @Override
            public void onClose(Status fromChannel, Metadata trailers) {
                over.close();
                close(fromChannel, call.options().getExecutor() == null);
            }
        };
        try {
            over.run(() ->
                    call.channel().newCall(call.method(), call.options()).start(listener, call.headersFor(headers)));
        } catch (RuntimeException fromInterceptor) {
            over.close();
            close(status, false);
        }
    }

    private void close(Status fromChannel, boolean isOnExecutor) {
        Status status;
        synchronized (this) {
            if (closed || reason == null) {
                return;
            }
            closed = true;
            if (timer != null) {
                timer.close();
            }
            boolean bothSayDeadline =
                    reason.getCode() == Status.Code.DEADLINE_EXCEEDED && fromChannel.getCode() == reason.getCode();
            status = bothSayDeadline && call.isPastGrpcDeadline() ? fromChannel : reason;
        }
        events.closeAtOnce(status, isOnExecutor);
    }
}
