package dev.seawall.grpc;

import static java.util.Objects.requireNonNull;

import dev.seawall.CallContext;
import dev.seawall.spi.StreamAttempt;
import dev.seawall.spi.WorkScope;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.ClientStreamTracer;
import io.grpc.Context;
import io.grpc.Metadata;
import io.grpc.Status;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * One call on the real channel. A unary call's events make one item, at its end. Each event of a stream is an item, so the
 * first of them decides the attempt: that the server has sent its headers, or that the stub may begin to send.
 */
final class ClientAttempt<Q, R> extends StreamAttempt<List<ResponseEvent<R>>> {
    /** One more than is due, so that the stub can tell that a server has sent too many. */
    private static final int ASKED_OF_A_SINGLE_RESPONSE = 2;

    private final ResponseReader<Q, R> reader;
    private final OutgoingCall<Q, R> call;
    /** Cancelling this is safe from any thread, which ClientCall.cancel is not. */
    private final Context.CancellableContext context;

    private volatile @Nullable ClientCall<Q, R> sent;
    private volatile boolean stopped;

    /** The guard has sent all that was waiting, so that only the stub uses the channel's call from now on. */
    private volatile boolean handedOver;

    ClientAttempt(ResponseReader<Q, R> reader) {
        this.reader = reader;
        this.call = reader.call;
        this.context = call.grpcContext().withCancellation();
    }

    @Override
    protected void open(CallContext attempt) {
        if (!reader.earlyClose.attemptOpens()) {
            throw new CancellationException("The call has ended");
        }
        Context before = context.attach();
        try {
            start(attempt, WorkScope.current());
            handedOver = true;
        } catch (RuntimeException | Error thrown) {
            stopped = true;
            context.cancel(thrown);
            reader.earlyClose.attemptFailedToOpen();
            throw thrown;
        } finally {
            context.detach(before);
        }
    }

    private void start(CallContext attempt, WorkScope scope) {
        if (stopped || (!call.isIdempotent() && !scope.beginUnsafeWork())) {
            throw new CancellationException("An attempt around this call has been given up");
        }
        WorkScope forkedFrom = call.contexts().forkedFrom();
        if (forkedFrom != null && !call.isIdempotent()) {
            forkedFrom.forbidRepeats();
        }
        StreamCounter streams = new StreamCounter(scope);
        CallOptions options = call.optionsFor(attempt).withStreamTracerFactory(streams);
        Executor own = options.getExecutor();
        if (own != null) { // a blocking stub stops running its executor when it returns, which may be before this ends
            options = options.withExecutor(task -> (stopped ? call.time() : own).execute(task));
            if (!call.isUnary() && call.settings().idleTimeout != null) {
                options = options.withStreamTracerFactory(new OpeningTracer());
            }
        }
        ClientCall<Q, R> started = call.channel().newCall(call.method(), options);
        sent = started;
        started.start(new Events(started, scope, streams), call.headersFor(reader.headers));
        if (call.getsOneMessage()) {
            started.request(ASKED_OF_A_SINGLE_RESPONSE);
        }
        reader.requests.sendTo(started);
    }

    @Override
    protected void resume() {
        if (!call.getsOneMessage()) {
            reader.resume(requireNonNull(sent));
        }
    }

    @Override
    protected void stop(RuntimeException reason) {
        stopped = true;
        end(null); // first, so that the permit is free by the time that the listener hears of the close
        Status byStub = reader.stubsCancelHere();
        if (byStub != null && handedOver) {
            requireNonNull(sent).cancel(byStub.getDescription(), byStub.getCause()); // so other interceptors see it
        }
        reader.earlyClose.cancel(context, reason);
    }

    /** A blocking stub runs its executor only while it waits, so its listener may hear of the opening long after the transport. */
    private final class OpeningTracer extends ClientStreamTracer.Factory {
        @Override
        public ClientStreamTracer newClientStreamTracer(ClientStreamTracer.StreamInfo info, Metadata headers) {
            return new ClientStreamTracer() {
                @Override
                public void outboundHeaders() {
                    if (!call.sendsOneMessage()) {
                        opened();
                    }
                }

                @Override
                public void inboundHeaders() {
                    if (call.sendsOneMessage()) {
                        opened();
                    }
                }
            };
        }

        private void opened() {
            call.time().execute(() -> emit(List.of(ResponseEvent.opened()))); // not under the transport's locks
        }
    }

    private final class Events extends ClientCall.Listener<R> {
        private final ClientCall<Q, R> source;
        private final WorkScope scope;
        private final StreamCounter streams;
        private final List<ResponseEvent<R>> held = new ArrayList<>(3);
        private boolean headersForbidRetry;

        Events(ClientCall<Q, R> source, WorkScope scope, StreamCounter streams) {
            this.source = source;
            this.scope = scope;
            this.streams = streams;
        }

        @Override
        public void onReady() {
            if (!call.sendsOneMessage()) {
                pass(ResponseEvent.ready());
            }
        }

        @Override
        public void onHeaders(Metadata headers) {
            headersForbidRetry = StatusRules.forbidsRetry(headers);
            pass(ResponseEvent.headers(headers));
        }

        @Override
        public void onMessage(R message) {
            pass(ResponseEvent.message(message));
        }

        private void pass(ResponseEvent<R> event) {
            if (call.isUnary()) {
                held.add(event);
            } else if (!stopped) {
                reader.inCallbackOf(source, () -> emit(List.of(event)));
            }
        }

        @Override
        public void onClose(Status status, Metadata trailers) {
            reader.earlyClose.attemptClosed(status, () -> tellGuard(status, trailers));
        }

        private void tellGuard(Status status, Metadata trailers) {
            if (stopped) {
                return;
            }
            held.add(ResponseEvent.close(status, trailers));
            context.close();
            if (StatusRules.isAnswer(status)) {
                streams.answerCame();
                reader.inCallbackOf(source, () -> emitLast(held));
                return;
            }
            if (headersForbidRetry || StatusRules.forbidsRetry(trailers)) {
                scope.forbidRepeats();
            }
            if (!call.isIdempotent() && status.getCode() == Status.Code.UNAVAILABLE && streams.noneWasOpened()) {
                scope.unsafeWorkHadNoEffect();
            }
            reader.inCallbackOf(source, () -> end(new FailedAttemptException(status, trailers, held)));
        }
    }
}
