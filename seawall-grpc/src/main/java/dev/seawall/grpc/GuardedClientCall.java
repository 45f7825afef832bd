package dev.seawall.grpc;

import static java.util.Objects.requireNonNullElse;

import dev.seawall.Registration;
import dev.seawall.internal.Registrations;
import dev.seawall.internal.Require;
import io.grpc.Attributes;
import io.grpc.ClientCall;
import io.grpc.Metadata;
import io.grpc.Status;
import java.io.InputStream;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The call that a stub sees. One that sends a single message enters the guard once it has that; any other as it starts. */
final class GuardedClientCall<Q, R> extends ClientCall<Q, R> {
    private final OutgoingCall<Q, R> call;
    private final RequestBuffer<Q> requests;
    private volatile @Nullable ResponseReader<Q, R> reader;
    private boolean cancelledBeforeStart;
    private volatile boolean halfClosed;
    private Registration untilHalfClosed = Registrations.NONE;

    GuardedClientCall(OutgoingCall<Q, R> call) {
        this.call = call;
        this.requests = new RequestBuffer<>(call.sendsOneMessage());
    }

    @Override
    public void start(Listener<R> listener, Metadata headers) {
        if (reader != null || cancelledBeforeStart) {
            throw new IllegalStateException("The call has been started or cancelled already");
        }
        ResponseReader<Q, R> made = new ResponseReader<>(call, requests, listener, headers);
        reader = made;
        made.followGrpcContext();
        if (call.sendsOneMessage()) {
            // The guard watches the deadline only from the half-close on, which may never come.
            untilHalfClosed = call.atGrpcDeadline(() -> made.giveUp(
                    Status.DEADLINE_EXCEEDED.withDescription("The deadline passed before the request was complete")));
        } else {
            made.enterGuard();
        }
    }

    private ResponseReader<Q, R> started() {
        ResponseReader<Q, R> made = reader;
        if (made == null) {
            throw new IllegalStateException("The call has not been started");
        }
        return made;
    }

    @Override
    public void request(int messages) {
        started().request(Require.atLeast(0, messages, "The number of messages to request"));
    }

    @Override
    public void sendMessage(Q message) {
        if (message instanceof InputStream) { // as in a proxy: sending it uses it up
            started().rules.forbidRepeats();
        }
        send(attempt -> attempt.sendMessage(message));
        started().noteActivity();
    }

    @Override
    public void setMessageCompression(boolean enabled) {
        if (!halfClosed) {
            send(attempt -> attempt.setMessageCompression(enabled));
        }
    }

    @Override
    public void halfClose() {
        send(ClientCall::halfClose);
        halfClosed = true;
        untilHalfClosed.close();
        if (call.sendsOneMessage()) {
            started().enterGuard();
        }
    }

    private void send(Consumer<ClientCall<Q, ?>> step) {
        ResponseReader<Q, R> running = started();
        if (halfClosed) {
            throw new IllegalStateException("The call has been half-closed");
        }
        if (!running.isClosed() && !requests.add(step)) {
            running.giveUp(Status.RESOURCE_EXHAUSTED.withDescription("Over " + RequestBuffer.MOST_WAITING
                    + " messages were sent while the call waited for its guard. Send only while isReady() is true."));
        }
    }

    @Override
    public void cancel(@Nullable String message, @Nullable Throwable cause) {
        ResponseReader<Q, R> running = reader;
        if (running == null) {
            cancelledBeforeStart = true;
        } else {
            untilHalfClosed.close();
            running.cancelForStub(Status.CANCELLED
                    .withDescription(requireNonNullElse(message, "Call cancelled without message"))
                    .withCause(cause));
        }
    }

    @Override
    public boolean isReady() {
        return !halfClosed && (call.sendsOneMessage() || requests.isReady());
    }

    @Override
    public Attributes getAttributes() {
        ResponseReader<Q, R> running = reader;
        return running == null ? Attributes.EMPTY : running.attributes();
    }
}
