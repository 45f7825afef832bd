package dev.seawall.http.internal;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.io.IOException;
import java.io.InputStream;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/**
 * The body of an {@code HttpURLConnection}. Nothing ends a read of that but its timeout: closing waits for the reader. So a
 * read that would have to wait is made on a helper thread, which closes the stream if the caller has walked away.
 */
final class AbandonableStream extends InputStream {
    private static final int MAX_READ = 64 * 1024;

    private final InputStream stream;
    /** Negative if the length is unknown. */
    private long bytesLeft;
    /** The helper reads into this and not into the caller's array, since it may write after the caller has gone. */
    private byte[] buffer = new byte[0];

    @GuardedBy("this")
    private boolean closed;

    @GuardedBy("this")
    private @Nullable CompletableFuture<Integer> helpersRead;

    AbandonableStream(InputStream stream, long length) {
        this.stream = stream;
        this.bytesLeft = length;
    }

    @Override
    public int read() throws IOException {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
    }

    @Override
    public int read(byte[] into, int offset, int length) throws IOException {
        Objects.checkFromIndexSize(offset, length, into.length);
        int ready = available();
        int count;
        if (length == 0 || bytesLeft == 0) {
            count = stream.read(into, offset, length);
        } else if (ready > 0) {
            count = stream.read(into, offset, Math.min(length, ready));
        } else {
            count = readOnHelper(Math.min(length, MAX_READ));
            System.arraycopy(buffer, 0, into, offset, Math.max(0, count));
        }
        bytesLeft = count < 0 ? 0 : bytesLeft - count;
        return count;
    }

    private int readOnHelper(int length) throws IOException {
        CompletableFuture<Integer> read = new CompletableFuture<>();
        synchronized (this) {
            throwIfClosed();
            helpersRead = read;
        }
        if (buffer.length < length) {
            buffer = new byte[length];
        }
        HelperThreads.execute(() -> help(length, read));
        try {
            return read.join(); // the guard closes this stream at the deadline
        } catch (CompletionException failed) {
            throw failed.getCause() instanceof IOException own ? own : new IOException(failed.getCause());
        }
    }

    private synchronized void throwIfClosed() throws IOException {
        if (closed) {
            throw new IOException("The stream is closed");
        }
    }

    private void help(int length, CompletableFuture<Integer> read) {
        try {
            int count;
            try {
                count = stream.read(buffer, 0, length);
            } finally {
                if (endHelp()) {
                    closeQuietly();
                }
            }
            read.complete(count);
        } catch (Throwable failure) {
            read.completeExceptionally(failure);
        }
    }

    private void closeQuietly() {
        try {
            stream.close();
        } catch (IOException ignored) {
            // Its reader has gone.
        }
    }

    /** Returns whether closing has been left to the helper. */
    private synchronized boolean endHelp() {
        helpersRead = null;
        return closed;
    }

    @Override
    public int available() throws IOException {
        throwIfClosed(); // A helper may still be blocked in the stream, and hold its lock.
        return stream.available();
    }

    /** It never waits for the server, and may be called on any thread. */
    @Override
    public void close() throws IOException {
        CompletableFuture<Integer> running;
        synchronized (this) {
            if (closed) {
                return;
            }
            closed = true;
            running = helpersRead;
        }
        if (running == null) {
            stream.close();
        } else {
            running.completeExceptionally(new IOException("The stream is closed"));
        }
    }
}
