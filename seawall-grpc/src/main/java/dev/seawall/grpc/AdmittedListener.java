package dev.seawall.grpc;

import static java.util.Objects.requireNonNull;

import dev.seawall.Registration;
import dev.seawall.internal.CallbackFailures;
import dev.seawall.spi.server.Refusal;
import io.grpc.Context;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.Status;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Starts a handler once its call has a place, and runs each of its callbacks in the call's context. */
final class AdmittedListener<Q> extends ServerCall.Listener<Q> {
    private static final CallbackFailures FAILURES = new CallbackFailures("a gRPC call that had waited for a place");

    private final AdmittedCall<Q, ?> call;
    private final CompletableFuture<?> place;
    private final Supplier<ServerCall.Listener<Q>> startHandler;
    private ServerCall.Listener<Q> handler = new ServerCall.Listener<>() {};
    /** What gRPC reports while the call waits. No message has been asked for, so it is three events at most. */
    private @Nullable Queue<Runnable> early;

    private AdmittedListener(
            AdmittedCall<Q, ?> call, CompletableFuture<?> place, Supplier<ServerCall.Listener<Q>> startHandler) {
        this.call = call;
        this.place = place;
        this.startHandler = startHandler;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // startLate throws nothing
    static <Q> ServerCall.Listener<Q> start(
            AdmittedCall<Q, ?> call, CompletableFuture<?> place, Supplier<ServerCall.Listener<Q>> startHandler) {
        AdmittedListener<Q> listener = new AdmittedListener<>(call, place, startHandler);
        call.check.schedule();
        if (place.isDone()) {
            listener.startOrRefuse();
        } else {
            listener.early = new ArrayDeque<>(3);
            call.holdRequests();
            Context context = Context.current();
            place.whenComplete((admission, refusal) -> context.run(listener::startLate));
        }
        return listener;
    }

    private void startOrRefuse() {
        if (place.isCancelled()) {
            return;
        }
        Throwable refusal = place.handle((admission, failure) -> failure).join();
        if (refusal != null) {
            call.refuse(Refusal.ofAdmission(refusal), refusal);
            return;
        }
        call.cancelWorkWhenClientGoes();
        inContext(() -> handler = requireNonNull(startHandler.get(), "The handler returned no listener"));
        if (!call.getMethodDescriptor().getType().clientSendsOneMessage()) {
            call.leftThread();
        }
    }

    /** Runs on one of Seawall's threads, where gRPC cannot catch what is thrown. */
    private void startLate() {
        for (Runnable step = this::startOrRefuse; step != null; step = nextEarly()) {
            try {
                step.run();
            } catch (Throwable thrown) {
                FAILURES.accept(thrown);
                call.takeOver(Status.fromThrowable(thrown), new Metadata());
            }
        }
        call.releaseRequests();
    }

    private synchronized @Nullable Runnable nextEarly() {
        Runnable next = requireNonNull(early).poll();
        if (next == null) {
            early = null;
        }
        return next;
    }

    private void dispatch(Runnable event) {
        call.check.eventArrived();
        synchronized (this) {
            if (early != null) {
                early.add(event);
                return;
            }
        }
        event.run();
    }

    private void inContext(Runnable callback) {
        call.check.callbackBegan();
        try (Registration attached = call.request.attach()) {
            callback.run();
        } catch (Throwable thrown) {
            if (!call.handle(thrown)) {
                throw thrown;
            }
        } finally {
            call.check.callbackEnded();
        }
    }

    private void whileOpen(Runnable callback) {
        dispatch(() -> {
            if (!call.isTakenOver()) {
                inContext(callback);
            }
        });
    }

    private void atTheEnd(Runnable callback) {
        dispatch(() -> {
            try (Registration attached = call.request.attach()) {
                callback.run();
            } finally {
                call.finish();
            }
        });
    }

    @Override
    public void onMessage(Q message) {
        whileOpen(() -> handler.onMessage(message));
    }

    @Override
    public void onReady() {
        whileOpen(() -> handler.onReady());
    }

    @Override
    public void onHalfClose() {

        whileOpen(() -> {
            handler.onHalfClose();
            call.leftThread();
        });
    }

    @Override
    public void onCancel() {
        atTheEnd(() -> handler.onCancel());
        place.cancel(false);
    }

    @Override
    public void onComplete() {
        atTheEnd(() -> handler.onComplete());
        place.cancel(false); // an interceptor further out may have closed the call while it waited
    }
}
