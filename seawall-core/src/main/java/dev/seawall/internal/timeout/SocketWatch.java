package dev.seawall.internal.timeout;

import dev.seawall.Registration;
import dev.seawall.TimeSource;
import dev.seawall.internal.Nanos;
import dev.seawall.internal.Registrations;
import java.io.Closeable;
import java.io.IOException;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Ends one thread's waits for sockets, as the agent reports them, for as long as a guard wants that thread interrupted.
 * It closes a socket only while the thread is in it, since afterwards a pool may have given it to someone else.
 */
@SuppressWarnings("ReferenceEquality")
public final class SocketWatch {
    /** The agent's words for an operation. */
    public static final String CONNECT = "connect";

    private static final String READ = "read";

    /** Tells a socket that blocks from one that was merely in use, which may be shared and healthy. */
    private static final long NANOS_FOR_EXCHANGE_UNDER_WAY = 20_000_000;

    /** For all other work on open sockets together, such as an unlock in a {@code finally}. */
    private static final long GRACE_NANOS = 250_000_000;

    private static final TimeSource TIME = SystemTime.INSTANCE;

    // Each side writes one of these and then reads the other, so an operation that begins during a stop is seen by one.
    private volatile @Nullable Operation current;
    private volatile boolean stopping;

    private volatile long exchangeEnds = Nanos.NEVER;
    private long graceEnds = Nanos.NEVER;
    /** The one last used before the stop. A read on it goes on with the same exchange, and a write begins another. */
    private @Nullable Object lastSocket;
    /** Some drivers read again after a timeout that they did not ask for, so each socket reports only one. */
    private @Nullable Object reported;

    private static final class Operation implements UrgentTask {
        final Object socket;
        final Closeable closer;
        /** A connect through a proxy reads and writes. */
        final @Nullable Operation outer;
        /** Whoever sets it decides whether the operation has ended by itself or is cut. */
        final AtomicBoolean decided = new AtomicBoolean();

        Registration timer = Registrations.NONE;
        boolean hidesInterrupt;

        Operation(Object socket, Closeable closer, @Nullable Operation outer) {
            this.socket = socket;
            this.closer = closer;
            this.outer = outer;
        }

        @Override
        public @Nullable Runnable runOwnPart() {
            if (decided.compareAndSet(false, true)) {
                try {
                    closer.close();
                } catch (IOException alreadyBroken) {
                    // Then the operation fails by itself.
                }
            }
            return null;
        }
    }

    /** The thread has been interrupted by a guard. Called under the lock of its interrupts, on any thread. */
    void stop() {
        if (exchangeEnds == Nanos.NEVER) {
            exchangeEnds = TIME.nanoTime() + NANOS_FOR_EXCHANGE_UNDER_WAY;
        }
        if (!stopping) {
            stopping = true;
            for (Operation open = current; open != null; open = open.outer) {
                TIME.runAt(TIME.nanoTime() + NANOS_FOR_EXCHANGE_UNDER_WAY, open);
            }
        }
    }

    /** The interrupt has been taken back, for good or while an inner call runs. Called by the thread itself. */
    void resume(boolean forGood) {
        stopping = false;
        if (forGood) {
            exchangeEnds = Nanos.NEVER;
            graceEnds = Nanos.NEVER;
            reported = null;
        }
    }

    /** Returns the socket that the thread is in, or the name that it waits for. Called on any thread. */
    @Nullable
    Object currentSocket() {
        Operation operation = current;
        return operation == null ? null : operation.socket;
    }

    /** Ends the operation on this socket, if that is still under way, and leaves later ones alone. Called on any thread. */
    void cut(Object socket) {
        Operation operation = current;
        if (operation != null && operation.socket == socket) {
            operation.run();
        }
    }

    /** Call {@link #end} afterwards, even if this throws. */
    public void begin(String kind, Object socket, Closeable closer) throws SocketTimeoutException {
        Operation operation = new Operation(socket, closer, current);
        current = operation;
        if (!stopping) {
            lastSocket = socket;
        } else if (socket != reported) {
            limit(operation, kind);
        }
    }

    private void limit(Operation operation, String kind) throws SocketTimeoutException {
        long now = TIME.nanoTime();
        long until = now; // a new connection could only be the client's own retry, which may send a payment again
        if (kind.equals(READ) && operation.socket == lastSocket) {
            until = exchangeEnds;
        } else if (!kind.equals(CONNECT)) {
            lastSocket = null;
            graceEnds = Math.min(graceEnds, now + GRACE_NANOS);
            until = graceEnds;
        }
        if (now >= until) {
            operation.run();
            throw timeout(operation, null);
        }
        operation.timer = TIME.runAt(until, operation);
        operation.hidesInterrupt = Thread.interrupted(); // it would close a virtual thread's socket
    }

    /** Takes what the operation threw, if anything, and returns what it is to throw, if anything. */
    public @Nullable Throwable end(@Nullable Throwable thrown) {
        Operation operation = current;
        if (operation == null) {
            return thrown;
        }
        current = operation.outer;
        boolean wasCut = !operation.decided.compareAndSet(false, true);
        operation.timer.close();
        if (operation.hidesInterrupt) {
            Thread.currentThread().interrupt();
        }
        // Several clients connect and send again after a SocketException, and none after a timeout.
        boolean failsByTheStop = thrown == null ? wasCut : (stopping || wasCut) && thrown instanceof SocketException;
        return failsByTheStop && operation.socket != reported ? timeout(operation, thrown) : thrown;
    }

    private SocketTimeoutException timeout(Operation operation, @Nullable Throwable cause) {
        reported = operation.socket;
        SocketTimeoutException timeout = new SocketTimeoutException(
                "Ended by Seawall's agent, because the request or the guarded call around it has timed out or been cancelled");
        timeout.initCause(cause);
        return timeout;
    }
}
