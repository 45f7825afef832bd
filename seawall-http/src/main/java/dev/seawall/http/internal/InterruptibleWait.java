package dev.seawall.http.internal;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.seawall.spi.http.HttpExchange;
import org.jspecify.annotations.Nullable;

/** Lets an abort end a wait that only an interrupt can end, even under a guard that makes no interrupts. */
public final class InterruptibleWait {
    @GuardedBy("this")
    private @Nullable Thread waiting = Thread.currentThread();

    @GuardedBy("this")
    private boolean interruptSent;

    private InterruptibleWait() {}

    /** Begins a wait of the current thread, which must call {@link #end} on every path. */
    public static InterruptibleWait begin(HttpExchange exchange) {
        InterruptibleWait wait = new InterruptibleWait();
        exchange.onAbort(wait::interrupt);
        return wait;
    }

    private synchronized void interrupt() {
        if (waiting != null && !waiting.isInterrupted()) {
            interruptSent = true;
            waiting.interrupt();
        }
    }

    /** Takes back the abort's interrupt, so that the caller never sees it, and returns whether there was one. */
    public synchronized boolean end() {
        boolean own = interruptSent;
        waiting = null;
        interruptSent = false;
        if (own) {
            Thread.interrupted();
        }
        return own;
    }
}
