package dev.seawall.grpc;

import dev.seawall.TimeSource;
import dev.seawall.internal.Causes;
import dev.seawall.spi.http.HeaderNames;
import dev.seawall.spi.server.IncomingRequest;
import dev.seawall.spi.server.Refusal;
import io.grpc.Context;
import io.grpc.ForwardingServerCall;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.ServerCall;
import io.grpc.Status;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicLong;

/** The call that a handler sees. It gives the shedder's place back, and tells the client what must not be retried. */
final class AdmittedCall<Q, R> extends ForwardingServerCall.SimpleForwardingServerCall<Q, R> {
    private static final long NOT_HELD = -1;

    final ServedRequest request;
    final LostCallCheck check;

    private final IncomingRequest incoming;
    private final AtomicLong heldRequests = new AtomicLong(NOT_HELD);
    private volatile boolean sentHeaders;
    private volatile boolean closed;
    /** The interceptor has answered for the handler, which does not know that and may go on. */
    private volatile boolean takenOver;

    AdmittedCall(ServerCall<Q, R> call, IncomingRequest incoming) {
        super(call);
        this.incoming = incoming;
        this.request = new ServedRequest(incoming.context(), incoming.scope());
        this.check = new LostCallCheck(this);
    }

    /** The listener's {@code onCancel} would be too late for this, since gRPC calls it only once the handler has returned. */
    void cancelWorkWhenClientGoes() {
        // gRPC also cancels the context of a call that completes, but then with no cause.
        Context.current()
                .addListener(
                        cancelled -> {
                            if (cancelled.cancellationCause() != null) {
                                TimeSource.system().execute(incoming.scope()::cancel); // its hooks may block
                            }
                        },
                        Runnable::run);
    }

    void leftThread() {
        if (!closed) {
            incoming.leftThread();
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
            if (getMethodDescriptor().getType() != MethodDescriptor.MethodType.UNARY) {
                incoming.responseBegan();
            }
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
        Refusal replacement = AdmissionStatus.replacing(status);
        Metadata own = status.isOk() ? trailers : MetadataKeys.copyOf(trailers);
        // A handler that passes on another server's trailers would claim that this one has refused the call.
        if (!status.isOk() && own.containsKey(MetadataKeys.REFUSED)) {
            own.discardAll(MetadataKeys.REFUSED);
            own.discardAll(MetadataKeys.PUSHBACK);
        }
        if (replacement != null) {
            own.merge(AdmissionStatus.trailersOf(replacement));
        }
        answer(replacement == null ? status : AdmissionStatus.statusOf(replacement, status.getCause()), own);
    }

    /** Closes the call in the handler's place, unless that has closed it. */
    void takeOver(Status status, Metadata trailers) {
        if (!closed) {
            takenOver = true;
            answer(status, trailers);
        }
    }

    void refuse(Refusal refusal, Throwable cause) {
        takeOver(AdmissionStatus.statusOf(refusal, cause), AdmissionStatus.trailersOf(refusal));
    }

    boolean isTakenOver() {
        return takenOver;
    }

    /** Deals with what a handler has thrown. Returns false for what gRPC or an interceptor further out must deal with. */
    boolean handle(Throwable thrown) {
        if (isCancelled() && Causes.find(thrown, CancellationException.class) != null) {
            return true; // a guard has stopped because the client has gone
        }
        Refusal known = AdmissionStatus.of(thrown);
        if (known != null && !closed) {
            refuse(known, thrown);
            return true;
        }
        // Whoever closes the call now adds no trailer, so this goes in a header. Headers also stop gRPC's own retries.
        if (!incoming.scope().mayRepeat() && !sentHeaders && !closed) {
            Metadata headers = new Metadata();
            headers.put(MetadataKeys.RETRY, HeaderNames.RETRY_NO);
            sendHeaders(headers);
        }
        return false;
    }

    private void answer(Status status, Metadata trailers) {
        int httpStatus = AdmissionStatus.httpStatusOf(status);
        if (incoming.forbidsRetry(httpStatus)) {
            MetadataKeys.replace(trailers, MetadataKeys.RETRY, HeaderNames.RETRY_NO);
            MetadataKeys.replace(trailers, MetadataKeys.PUSHBACK, "-1");
        }
        closed = true;
        incoming.releasePlace(httpStatus); // first, or the client's next call could find its own place taken
        super.close(status, trailers);
    }

    /** Gives back whatever the call still holds. Later calls do nothing. */
    void finish() {
        check.stop();
        incoming.finish();
    }

    void givePlaceUp() {
        if (!closed) {
            incoming.releasePlace(AdmissionStatus.httpStatusOf(Status.CANCELLED));
        }
    }

    boolean hasSentHeaders() {
        return sentHeaders;
    }
}
