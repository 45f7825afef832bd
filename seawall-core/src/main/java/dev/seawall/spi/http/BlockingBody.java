package dev.seawall.spi.http;

import dev.seawall.internal.Causes;
import dev.seawall.spi.Lease;
import dev.seawall.spi.WorkScope;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.util.concurrent.CancellationException;
import org.jspecify.annotations.Nullable;

/**
 * The body of a blocking client's response. Pass every read and close through it: it then keeps the permit until the
 * body's end, gives the breaker its verdict, and fails the reader when time runs out.
 */
public final class BlockingBody {
    /** Something that may wait for the server. */
    @FunctionalInterface
    public interface Read {
        /** Returns how many bytes it has read, or -1 at the body's end. */
        long run() throws IOException;
    }

    /** The client's way to get the body as a stream. */
    @FunctionalInterface
    public interface Opening {
        /** Returns the stream. */
        InputStream run() throws IOException;
    }

    private final Runnable abortConnection;
    private volatile boolean reading;
    private volatile boolean ended;
    private volatile @Nullable RuntimeException cutBy;
    private volatile @Nullable BodyTimer timer;
    private volatile @Nullable WorkScope scope;

    BlockingBody(Runnable abortConnection) {
        this.abortConnection = abortConnection;
    }

    /** Runs the read, and returns its result. */
    public long read(Read read) throws IOException {
        throwIfCut();
        BodyTimer watching = timer;
        long count;
        reading = true;
        try {
            count = read.run();
        } catch (IOException | RuntimeException failure) {
            if (watching != null) {
                watching.abortIfDue(); // an outer guard's interrupt, or the client's own timeout, beat the timer
            }
            throwIfCut();
            // Reactor's client reports a broken connection as an unchecked exception around the IOException.
            boolean callersDoing = Causes.find(failure, IOException.class) == null
                    || Thread.currentThread().isInterrupted();
            end(callersDoing ? null : failure);
            throw failure;
        } finally {
            reading = false;
        }
        throwIfCut(); // a closed connection can look like the body's end
        if (count < 0) {
            end(null);
        } else if (watching != null) {
            watching.dataArrived();
        }
        return count;
    }

    /** Closes the client's own body. Some clients read the rest of it then, so the deadline bounds that too. */
    public void close(Closeable body) throws IOException {
        try {
            body.close();
        } catch (IOException | RuntimeException failure) {
            if (cutBy == null) {
                throw failure;
            }
        } finally {
            end(null);
        }
    }

    /** Returns the client's stream, passing through {@link #read} and {@link #close}. A decoder may wait as it opens. */
    public InputStream open(Opening opening) throws IOException {
        InputStream[] opened = new InputStream[1];
        read(() -> {
            opened[0] = opening.run();
            return 0;
        });
        return new WatchedStream(this, opened[0]);
    }

    private void throwIfCut() throws IOException {
        RuntimeException reason = cutBy;
        if (reason != null) {
            throw BlockingRequest.asIoException(reason);
        }
    }

    /** Starts to time it. It is also cut off with {@code around}, the scope of the code that asked for it. */
    void hold(HttpGuard guard, Lease lease, boolean ofFailure, WorkScope around) {
        BodyTimer made = new BodyTimer(guard, lease, ofFailure, () -> reading, this::cut);
        WorkScope own = around.openCancellable();
        scope = own;
        timer = made;
        own.onCancel(() -> {
            if (!made.abortIfDue()) {
                cut(new CancellationException());
            }
        });
        made.start();
        if (ended) {
            settle(null);
        }
    }

    private void cut(RuntimeException reason) {
        synchronized (this) {
            if (ended) {
                return;
            }
            cutBy = reason;
            ended = true;
        }
        settle(null);
        abortConnection.run();
    }

    void end(@Nullable Throwable failure) {
        synchronized (this) {
            if (ended) {
                return;
            }
            ended = true;
        }
        settle(failure);
    }

    private void settle(@Nullable Throwable failure) {
        BodyTimer watching = timer;
        WorkScope own = scope;
        if (watching != null && own != null) {
            own.close();
            watching.end(failure);
        }
    }

    boolean hasEnded() {
        return ended;
    }
}
