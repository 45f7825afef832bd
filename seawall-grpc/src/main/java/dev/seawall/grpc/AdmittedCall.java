package dev.seawall.grpc;

import static java.util.Objects.requireNonNull;

import dev.seawall.CallContext;
import dev.seawall.Registration;
import dev.seawall.TimeSource;
import dev.seawall.internal.Causes;
import dev.seawall.spi.Admission;
import dev.seawall.spi.WorkScope;
import dev.seawall.spi.http.HeaderNames;
import io.grpc.Context;
import io.grpc.ForwardingServerCall;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.Status;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** The call that a handler sees. It gives the shedder's place back, and tells the client what must not be retried. */
final class AdmittedCall<Q, R> extends ForwardingServerCall.SimpleForwardingServerCall<Q, R> {
    private static final long NOT_HELD = -1;

    final ServedRequest request;
    final LostCallCheck check;

    private final CallContext context;
    private final WorkScope scope = WorkScope.forRequest().openCancellable();
    private final Registration inFlight;
    private final AtomicLong heldRequests = new AtomicLong(NOT_HELD);
    private volatile @Nullable Admission admission;
    private volatile boolean sentHeaders;
    private volatile boolean closed;
    private volatile boolean finished;
    /** The interceptor has answered for the handler, which does not know that and may go on. */
    private volatile boolean takenOver;

    AdmittedCall(ServerCall<Q, R> call, CallContext limits, Registration inFlight) {
        super(call);
        this.inFlight = inFlight;
        try (Registration outer = limits.attach();
                Registration inner = scope.attach()) {
            this.context = CallContext.current();
        }
        this.request = new ServedRequest(context, scope);
        this.check = new LostCallCheck(this);
    }

    void admitted(Admission place) {
        admission = place;
        if (finished) { // it was given up while it waited
            place.ignore();
        }
        // Not from onCancel, which waits for a blocked handler. A call that completes cancels its context with no
        // cause.
        Context.current()
                .addListener(
                        cancelled -> {
                            if (cancelled.cancellationCause() != null) {
                                TimeSource.system().execute(scope::cancel); // its hooks may block
                            }
                        },
                        Runnable::run);
    }

    void leftThread() {
        if (!closed) {
            requireNonNull(admission).leftThread();
        }
    }

    /** Keeps messages from arriving, since another thread than gRPC's would then have to run the handler. */
    void holdRequests() {
        heldRequests.set(0);
    }

    void releaseRequests() {
        long messages = heldRequests.getAndSet(NOT_HELD);
        if (messages > 0) {
            super.request((int) Math.min(messages, Integer.MAX_VALUE));
        }
    }

    @Override
    public void request(int messages) {
        if (heldRequests.getAndUpdate(held -> held == NOT_HELD ? held : held + messages) == NOT_HELD) {
            super.request(messages);
        }
    }

    @Override
    public void sendHeaders(Metadata headers) {
        if (!takenOver) {
            sentHeaders = true;
            super.sendHeaders(headers);
        }
    }

    @Override
    public void sendMessage(R message) {
        if (!takenOver) {
            super.sendMessage(message);
        }
    }

    @Override
    public void close(Status status, Metadata trailers) {
        if (takenOver) {
            return;
        }
        AdmissionStatus replacement = AdmissionStatus.replacing(status);
        Metadata own = status.isOk() ? trailers : MetadataKeys.copyOf(trailers);
        // A handler that passes on another server's trailers would claim that this one has refused the call.
        if (!status.isOk() && own.containsKey(MetadataKeys.REFUSED)) {
            own.discardAll(MetadataKeys.REFUSED);
            own.discardAll(MetadataKeys.PUSHBACK);
        }
        if (replacement != null) {
            own.merge(replacement.trailers());
        }
        answer(replacement == null ? status : replacement.status().withCause(status.getCause()), own);
    }

    /** Closes the call in the handler's place, unless that has closed it. */
    void takeOver(Status status, Metadata trailers) {
        if (!closed) {
            takenOver = true;
            answer(status, trailers);
        }
    }

    boolean isTakenOver() {
        return takenOver;
    }

    /** Deals with what a handler has thrown. Returns false for what gRPC or an interceptor further out must deal with. */
    boolean handle(Throwable thrown) {
        if (isCancelled() && Causes.find(thrown, CancellationException.class) != null) {
            return true; // a guard has stopped because the client has gone
        }
        AdmissionStatus known = AdmissionStatus.of(thrown);
        if (known != null && !closed) {
            takeOver(known.status().withCause(thrown), known.trailers());
            return true;
        }
        // Those who close it now will add no trailer. Headers also end the retries of gRPC's own policy.
        if (!scope.mayRepeat() && !sentHeaders && !closed) {
            Metadata headers = new Metadata();
            headers.put(MetadataKeys.RETRY, HeaderNames.RETRY_NO);
            sendHeaders(headers);
        }
        return false;
    }

    private void answer(Status status, Metadata trailers) {
        if (!status.isOk() && !scope.mayRepeat()) {
            MetadataKeys.replace(trailers, MetadataKeys.RETRY, HeaderNames.RETRY_NO);
            MetadataKeys.replace(trailers, MetadataKeys.PUSHBACK, "-1");
        }
        closed = true;
        leaveShedder(status.getCode()); // first, or the client's next call could find its own place taken
        super.close(status, trailers);
    }

    private void leaveShedder(Status.Code code) {
        Admission place = admission;
        if (place == null) {
            return;
        }
        if (code == Status.Code.OK) {
            place.succeeded();
        } else if (code == Status.Code.DEADLINE_EXCEEDED || context.isExpired()) {
            place.timedOut();
        } else {
            place.ignore();
        }
    }

    /** Gives back whatever the call still holds. Later calls do nothing. */
    void finish() {
        finished = true;
        check.stop();
        try (inFlight) {
            givePlaceUp();
        }
    }

    void givePlaceUp() {
        if (!closed) {
            leaveShedder(Status.Code.CANCELLED);
        }
    }

    boolean hasSentHeaders() {
        return sentHeaders;
    }
}
