package dev.seawall.grpc;

import io.grpc.ClientCall;
import io.grpc.Metadata;
import io.grpc.Status;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One call of a stub's listener, which waits until the guard has chosen its attempt. */
record ResponseEvent<R>(Kind kind, @Nullable Status status, Consumer<ClientCall.Listener<R>> action) {
    enum Kind {
        SIGNAL,
        MESSAGE,
        CLOSE
    }

    /** Tells the guard that the stream is open, and the listener nothing. */
    static <R> ResponseEvent<R> opened() {
        return new ResponseEvent<>(Kind.SIGNAL, null, listener -> {});
    }

    static <R> ResponseEvent<R> ready() {
        return new ResponseEvent<>(Kind.SIGNAL, null, ClientCall.Listener::onReady);
    }

    static <R> ResponseEvent<R> headers(Metadata headers) {
        return new ResponseEvent<>(Kind.SIGNAL, null, listener -> listener.onHeaders(headers));
    }

    static <R> ResponseEvent<R> message(R message) {
        return new ResponseEvent<>(Kind.MESSAGE, null, listener -> listener.onMessage(message));
    }

    static <R> ResponseEvent<R> close(Status status, Metadata trailers) {
        return new ResponseEvent<>(Kind.CLOSE, status, listener -> listener.onClose(status, trailers));
    }
}
