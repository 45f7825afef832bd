package dev.seawall.spi.http;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.concurrent.CancellationException;
import org.jspecify.annotations.Nullable;

/**
 * Passes the client's own cancel on to a {@link BlockingRequest}. An attempt is aborted. A wait in the guard, for a permit
 * or a backoff, ends only at an interrupt, which is taken back before an attempt or the caller can see it.
 */
final class Cancellation {
    private volatile boolean cancelled;

    @GuardedBy("this")
    private @Nullable Thread caller;

    @GuardedBy("this")
    private boolean callerIsSending;

    @GuardedBy("this")
    private boolean interruptSent;

    @GuardedBy("this")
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
            // The caller can still read what has arrived. The client frees the connection when a read fails.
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

    @GuardedBy("this")
    private boolean isCaller() {
        return Thread.currentThread().equals(caller);
    }

    @GuardedBy("this")
    private void takeInterruptBack() {
        if (interruptSent) {
            interruptSent = false;
            Thread.interrupted();
        }
    }
}
