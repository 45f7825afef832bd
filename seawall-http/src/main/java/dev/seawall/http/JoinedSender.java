package dev.seawall.http;

import dev.seawall.spi.http.HttpExchange;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandler;
import org.jspecify.annotations.Nullable;

/** Sends one request that a client further out is guarding already, so that its abort reaches the wait and the body. */
final class JoinedSender {
    private final HttpExchange outer;
    private volatile boolean answered;
    private @Nullable Thread waiting = Thread.currentThread();
    private boolean interruptSent;

    JoinedSender(HttpExchange outer) {
        this.outer = outer;
    }

    <T> HttpResponse<T> send(HttpClient client, HttpRequest request, BodyHandler<T> handler)
            throws IOException, InterruptedException {
        boolean neverSent = false;
        try {
            outer.onAbort(this::endWait);
            outer.throwIfAborted();
            return client.send(request, info -> {
                answered = true;
                WatchedBody<T> body = new WatchedBody<>();
                body.returnWhen(body.connect(handler.apply(info)));
                outer.onAbort(() -> body.abort(new IOException("The request was aborted")));
                return body;
            });
        } catch (IOException failure) {
            neverSent = !answered && JdkCallAdapter.provesNeverSent(client, failure);
            if (JdkCallAdapter.comesFromApplication(failure)) {
                outer.wasDecidedByClient();
            }
            throw failure;
        } catch (InterruptedException interrupted) {
            if (stopWaiting()) {
                throw new InterruptedIOException("The request was aborted");
            }
            throw interrupted;
        } finally {
            stopWaiting();
            if (neverSent) {
                outer.wasNeverSent();
            } else {
                outer.wasSent();
            }
        }
    }

    /** Only an interrupt ends the JDK's send, and the guard may not make one. This one never leaves this class. */
    private synchronized void endWait() {
        if (waiting != null && !waiting.isInterrupted()) {
            interruptSent = true;
            waiting.interrupt();
        }
    }

    /** Returns whether there was an interrupt of its own to take back. */
    private synchronized boolean stopWaiting() {
        boolean own = interruptSent;
        waiting = null;
        interruptSent = false;
        if (own) {
            Thread.interrupted();
        }
        return own;
    }
}
