package dev.seawall.grpc;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.seawall.Operation;
import dev.seawall.Registration;
import dev.seawall.spi.StreamAttempt;
import dev.seawall.spi.StreamCall;
import io.grpc.Attributes;
import io.grpc.ClientCall;
import io.grpc.Context;
import io.grpc.Contexts;
import io.grpc.Deadline;
import io.grpc.Metadata;
import io.grpc.Status;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Takes one call through its guard, and gives the stub's listener the events of the attempt that the guard chooses. */
final class ResponseReader<Q, R> extends StreamCall<List<ResponseEvent<R>>> {
    final OutgoingCall<Q, R> call;
    final RequestBuffer<Q> requests;
    final Metadata headers;
    final StatusRules<R> rules;

    final EarlyClose<Q, R> earlyClose;
    private final ListenerQueue<R> events;
    private final Context.CancellationListener onContextCancelled = this::contextWasCancelled;
    private volatile @Nullable Thread callbackThread;
    private volatile @Nullable Thread cancellingThread;
    private @Nullable Status stubsStatus;
    private volatile @Nullable ClientCall<Q, R> answering;

    @GuardedBy("this")
    private @Nullable ClientCall<Q, R> resumed;

    @GuardedBy("this")
    private long notYetRequested;

    ResponseReader(
            OutgoingCall<Q, R> call, RequestBuffer<Q> requests, ClientCall.Listener<R> listener, Metadata headers) {
        super(call.isUnary() ? null : call.settings().idleTimeout);
        this.call = call;
        this.requests = requests;
        this.headers = headers;
        this.rules = new StatusRules<>(call);
        this.events = new ListenerQueue<>(
                call, listener, this::giveUp, () -> call.contexts().asked().removeListener(onContextCancelled));
        this.earlyClose = new EarlyClose<>(call, events, headers);
    }

    /** An attempt follows it by itself, but a call that waits for a permit or a retry has none. */
    void followGrpcContext() {
        call.contexts().asked().addListener(onContextCancelled, Runnable::run);
    }

    private void contextWasCancelled(Context context) {
        Deadline deadline = call.grpcContext().getDeadline();
        // The guard has that deadline too, and must count it as a timeout and not as a cancellation.
        if ((deadline == null || !deadline.isExpired()) && !call.contexts().outlivesCancellation()) {
            giveUp(requireNonNull(Contexts.statusFromCancelled(context)));
        }
    }

    void enterGuard() {
        if (!isCancelled()) {
            try (Registration attached = call.underAllDeadlines().attach()) {
                follow(call.settings().guard().callAsync(Operation.of(rules), work()));
            }
        }
    }

    void giveUp(Status status) {
        // A stub cancels the call that has just failed it, and must not overtake the guard's count of the timeout.
        boolean hasTimedOut = events.isClosed() && call.isPastGrpcDeadline();
        earlyClose.begin(status, true, hasTimedOut ? () -> {} : this::cancel);
    }

    /** The stub has cancelled the call, on the thread that may use it. */
    void cancelForStub(Status status) {
        stubsStatus = status;
        cancellingThread = Thread.currentThread();
        try {
            giveUp(status);
        } finally {
            cancellingThread = null;
        }
    }

    /** Returns what the stub is cancelling the call with on this very thread, or null. */
    @Nullable
    Status stubsCancelHere() {
        return Thread.currentThread().equals(cancellingThread) ? stubsStatus : null;
    }

    boolean isClosed() {
        return events.isClosed();
    }

    void request(int messages) {
        events.allow(messages);
        ClientCall<Q, R> source;
        synchronized (this) {
            source = resumed;
            notYetRequested += source == null ? messages : 0;
        }
        if (source != null) {
            source.request(messages);
        }
    }

    /** Passes the stub's demand, past and future, to the chosen attempt. */
    void resume(ClientCall<Q, R> source) {
        long messages;
        synchronized (this) {
            resumed = source;
            messages = notYetRequested;
        }
        if (messages > 0) {
            source.request((int) Math.min(messages, Integer.MAX_VALUE));
        }
    }

    /** Runs what an attempt does on gRPC's executor, where the stub's listener can be called without another hop. */
    void inCallbackOf(ClientCall<Q, R> attempt, Runnable action) {
        answering = attempt;
        callbackThread = Thread.currentThread();
        try {
            action.run();
        } finally {
            callbackThread = null;
        }
    }

    Attributes attributes() {
        ClientCall<Q, R> attempt = answering;
        return attempt == null ? Attributes.EMPTY : attempt.getAttributes();
    }

    @Override
    protected StreamAttempt<List<ResponseEvent<R>>> newAttempt() {
        return new ClientAttempt<>(this);
    }

    @Override
    protected void onItem(List<ResponseEvent<R>> item) {
        events.add(item, Thread.currentThread().equals(callbackThread));
    }

    @Override
    @SuppressWarnings("unchecked") // only this call's attempts throw it here
    protected void onEnd(@Nullable Throwable failure) {
        if (failure instanceof FailedAttemptException attempt) {
            onItem((List<ResponseEvent<R>>) attempt.events);
        } else if (failure != null) {
            Status status = StatusRules.statusOf(failure);
            earlyClose.begin(
                    status, status.getCode() == Status.Code.DEADLINE_EXCEEDED && call.isPastGrpcDeadline(), () -> {});
        } else if (!events.isClosed()) { // a tool that injects faults has answered in place of the attempt
            events.closeAtOnce(Status.INTERNAL.withDescription("The call ended with no status"), false);
        }
    }

    @Override
    protected boolean isWaitingForItem() {
        return events.wantsMessage();
    }
}
