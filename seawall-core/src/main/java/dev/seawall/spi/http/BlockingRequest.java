package dev.seawall.spi.http;

import dev.seawall.CallTimeoutException;
import dev.seawall.Guard;
import dev.seawall.GuardException;
import dev.seawall.Operation;
import dev.seawall.spi.CallAdapter;
import dev.seawall.spi.CallTrait;
import dev.seawall.spi.Lease;
import dev.seawall.spi.Verdict;
import dev.seawall.spi.WorkScope;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.util.Arrays;
import java.util.concurrent.CancellationException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One request of a blocking HTTP client, through all of its attempts. An adapter says how to send it once; this class
 * applies HTTP's rules, times the body, and turns the guard's exceptions into the client's.
 *
 * @param <R> the client's response
 */
public abstract class BlockingRequest<R> {
    private final HttpGuard guard;
    private final HttpCall call;
    private final Supplier<URI> target;
    private final CallTrait[] traits;
    private final Cancellation cancellation = new Cancellation();
    private volatile @Nullable Exception clientsOwnException;

    /** Begins a request, on the caller's thread. The traits are added to those that HTTP gives it. */
    protected BlockingRequest(
            HttpGuard guard, String method, Supplier<URI> target, HeaderReader headers, CallTrait... traits) {
        this.guard = guard;
        this.call = guard.begin(method, target, headers);
        this.target = target;
        CallTrait[] ofHttp = call.traits();
        this.traits = Arrays.copyOf(ofHttp, ofHttp.length + traits.length);
        System.arraycopy(traits, 0, this.traits, ofHttp.length, traits.length);
    }

    /** Sends it once, with the exchange's headers, and returns the response after calling {@link HttpExchange#received}. */
    protected abstract R send(HttpExchange exchange) throws IOException;

    /** Frees the connection of a response that the caller will not get, without waiting for its body. */
    protected abstract void discard(R response, HttpExchange exchange) throws IOException;

    /** Returns false if another attempt could not send the same bytes. */
    protected boolean canBeSentAgain() {
        return true;
    }

    /** Returns whether a server may get it twice. */
    protected final boolean isIdempotent() {
        return call.isIdempotent();
    }

    /** Returns whether it needs a body that can be sent again. */
    protected final boolean needsBodyCopy() {
        return call.needsBodyCopy();
    }

    /**
     * Runs it through the guard, once, and returns an answer or the last attempt's failure.
     *
     * @throws SocketTimeoutException if time ran out, with the {@code CallTimeoutException} as its cause
     * @throws InterruptedIOException if it was cancelled, with a {@code CancellationException} as its cause
     * @throws IOException if the transport failed, or the guard refused, which is then the cause
     */
    public final R execute() throws IOException {
        Guard keyed = guard.guardFor(target);
        Adapter adapter = new Adapter(WorkScope.current());
        Received<R> last;
        try {
            cancellation.callBegan();
            last = keyed.call(Operation.of(adapter), this::attempt);
        } catch (NotJudged local) {
            return responseOf(local);
        } catch (GuardException | CancellationException ended) {
            throw asIoException(ended);
        } finally {
            cancellation.callEnded();
        }
        if (last.exchange().verdict().is(Verdict.PENDING)) {
            adapter.discard(last); // its 409 would read as "not done"
            throw HttpCall.stillPending(keyed, SocketTimeoutException::new);
        }
        return last.response();
    }

    /** Stops it from any thread, whether it is waiting in the guard, being sent, or having its body read. */
    public final void cancel() {
        cancellation.cancel();
    }

    private Received<R> attempt() throws IOException {
        HttpExchange exchange = new HttpExchange(guard, call, target);
        R response;
        try {
            cancellation.attemptBegan(exchange);
            response = exchange.send(this);
        } catch (IOException | RuntimeException failure) {
            cancellation.throwIfCancelled(); // which the breaker does not count
            if (exchange.isDecidedByClient()) {
                clientsOwnException = failure;
            }
            throw failure;
        } finally {
            cancellation.attemptEnded();
        }
        if (exchange.isDecidedByClient()) {
            WorkScope.current().onCancel(() -> discard(response, exchange));
            throw new NotJudged(response);
        }
        return new Received<>(response, exchange);
    }

    @SuppressWarnings("unchecked") // only this request's attempts throw it here
    private R responseOf(NotJudged local) {
        return (R) local.response;
    }

    static IOException asIoException(RuntimeException ended) {
        IOException translated;
        if (ended instanceof CallTimeoutException) {
            translated = new SocketTimeoutException(ended.getMessage());
        } else if (ended instanceof CancellationException) {
            translated = new InterruptedIOException("The request was cancelled");
        } else {
            translated = new IOException(ended.getMessage());
        }
        translated.initCause(ended);
        return translated;
    }

    /** Carries a cached response through the guard. As a result it would count as a success, and could close the breaker. */
    private static final class NotJudged extends RuntimeException {
        private static final long serialVersionUID = 1L;

        final transient Object response;

        NotJudged(Object response) {
            super("The client has answered from its cache", null, false, false);
            this.response = response;
        }
    }

    private record Received<R>(R response, HttpExchange exchange) {
        @Override
        public String toString() {
            return String.valueOf(response);
        }
    }

    private final class Adapter extends CallAdapter<Received<R>> {
        private final WorkScope around;

        Adapter(WorkScope around) {
            super(traits);
            this.around = around;
        }

        @Override
        public Verdict judgeResult(Received<R> result) {
            return result.exchange().verdict();
        }

        @Override
        public Verdict judgeException(Exception thrown) {
            return thrown instanceof NotJudged || thrown.equals(clientsOwnException)
                    ? Verdict.ANSWER
                    : HttpCall.judge(thrown);
        }

        @Override
        public @Nullable String route() {
            return call.route();
        }

        @Override
        public boolean canRepeatNow() {
            return !cancellation.isCancelled() && canBeSentAgain();
        }

        @Override
        public boolean discard(Received<R> result) throws IOException {
            result.exchange().body.end(null);
            BlockingRequest.this.discard(result.response(), result.exchange());
            return true;
        }

        @Override
        public Lease.Terms leaseTerms(Received<R> result) {
            return result.exchange().body.hasEnded() ? Lease.Terms.NONE : guard.bodyLeaseTerms();
        }

        @Override
        public void hold(Received<R> result, Lease lease) {
            result.exchange().body.hold(guard, lease, judgeResult(result).isFailure(), around);
        }
    }
}
