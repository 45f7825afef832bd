package dev.seawall.okhttp;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Ends whatever one attempt is waiting for, without cancelling its call. A cancelled call allows no further attempt, and
 * callers such as Retrofit's RxJava adapter drop its failure, since they take it that nobody is waiting.
 */
final class AttemptWaits {
    /** The sockets that no other call can be using: those being connected, or the one of an HTTP/1 exchange. */
    @GuardedBy("this")
    private final List<Socket> ownSockets = new ArrayList<>(1);

    @GuardedBy("this")
    private boolean aborted;

    /** The thread that is in the exchange or is reading its body. */
    @GuardedBy("this")
    private @Nullable Thread waiter;

    /** HTTP/2 shares its socket, so only an interrupt ends a wait for one stream. */
    @GuardedBy("this")
    private boolean sharesSocket;

    @GuardedBy("this")
    private boolean interruptSent;

    @GuardedBy("this")
    private @Nullable Closeable body;

    synchronized void own(Socket socket) {
        ownSockets.add(socket);
        if (aborted) {
            closeOwnSockets();
        }
    }

    /** Forgets the sockets, because they are about to go back to the pool, where an abort must not close them. */
    synchronized void disownSockets() {
        ownSockets.clear();
    }

    /** The request is going onto a connection, whose socket is null if other calls share it. */
    synchronized void useConnection(@Nullable Socket socket) {
        disownSockets();
        sharesSocket = socket == null;
        if (socket != null) {
            own(socket);
        }
    }

    /** Takes the body, which an abort closes so that OkHttp lets go of the connection. */
    void closeOnAbort(Closeable opened) {
        synchronized (this) {
            body = opened;
        }
        closeBodyIfAborted();
    }

    synchronized void beginWait() throws IOException {
        if (aborted) {
            throw new InterruptedIOException("The request was aborted");
        }
        waiter = Thread.currentThread();
    }

    void endWait() {
        synchronized (this) {
            waiter = null;
            if (interruptSent) {
                interruptSent = false;
                Thread.interrupted();
            }
        }
        closeBodyIfAborted();
    }

    synchronized boolean isAborted() {
        return aborted;
    }

    /** Returns the body for the caller to close, unless an abort has taken it. */
    synchronized @Nullable Closeable takeBody() {
        Closeable taken = body;
        body = null;
        return taken;
    }

    void abort() {
        synchronized (this) { // so that the connection cannot go back to the pool meanwhile
            aborted = true;
            closeOwnSockets();
            if (sharesSocket && waiter != null && !waiter.isInterrupted()) {
                interruptSent = true;
                waiter.interrupt();
            }
        }
        closeBodyIfAborted();
    }

    /** A body takes one thread at a time, so one that is being read is closed by its reader. */
    private void closeBodyIfAborted() {
        Closeable due;
        synchronized (this) {
            due = aborted && waiter == null ? takeBody() : null;
        }
        if (due != null) {
            closeQuietly(due);
        }
    }

    @GuardedBy("this")
    private void closeOwnSockets() {
        for (Socket socket : ownSockets) {
            closeQuietly(() -> {
                try (socket) {
                    socket.setSoLinger(true, 0); // or closing TLS would wait for a blocked write
                }
            });
        }
        disownSockets();
    }

    static void closeQuietly(Closeable resource) {
        try {
            resource.close();
        } catch (IOException closedAlready) {
            // Then nobody is waiting for it.
        }
    }
}
