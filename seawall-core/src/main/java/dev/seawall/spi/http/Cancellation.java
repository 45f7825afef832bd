package dev.seawall.spi.http;

import java.util.concurrent.CancellationException;
import org.jspecify.annotations.Nullable;

/**
 * Passes the client's own cancel on to a {@link BlockingRequest}. An attempt is aborted. A wait in the guard, for a permit
 * or a backoff, ends only at an interrupt, which is taken back before an attempt or the caller can see it.
 */
final class Cancellation {
    private volatile boolean cancelled;
    private @Nullable Thread caller;
    private boolean callerIsSending;
    private boolean interruptSent;
    private @Nullable HttpExchange latest;

    void cancel() {
        HttpExchange exchange;
        synchronized (this) {
            cancelled = true;
            exchange = latest;
            if (caller != null && !callerIsSending && !caller.isInterrupted()) {
                interruptSent = true;
                caller.interrupt();
            }
        }
        if (exchange != null) {
            // Reads still reach the client, which gives what has arrived and frees the connection at the first that
            // fails.
            exchange.body.end(null);
            exchange.abort();
        }
    }

    boolean isCancelled() {
        return cancelled;
    }

    void throwIfCancelled() {
        if (cancelled) {
            throw new CancellationException();
        }
    }

    synchronized void callBegan() {
        throwIfCancelled();
        caller = Thread.currentThread();
    }

    synchronized void attemptBegan(HttpExchange exchange) {
        latest = exchange;
        if (isCaller()) {
            callerIsSending = true;
            takeInterruptBack();
        }
        throwIfCancelled();
    }

    synchronized void attemptEnded() {
        callerIsSending = false;
    }

    synchronized void callEnded() {
        caller = null;
        takeInterruptBack();
    }

    private boolean isCaller() {
        return Thread.currentThread().equals(caller);
    }

    private void takeInterruptBack() {
        if (interruptSent) {
            interruptSent = false;
            Thread.interrupted();
        }
    }
}
