package dev.seawall.spi.http;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A copy of a request's body, made as the body is first sent, so that a retry sends the same bytes. Asking the caller's own
 * body twice can give other bytes, or none. A body of more than {@link #MAX_BYTES} is not kept. This class is thread-safe.
 */
public final class RecordedUpload {
    /** The size of the largest body that is kept. */
    public static final int MAX_BYTES = 1 << 20;

    /** The caller's own body, in a client that writes it to a stream. */
    @FunctionalInterface
    public interface Source {
        /** Writes the whole body. */
        void writeTo(OutputStream out) throws IOException;
    }

    @GuardedBy("this")
    private boolean begun;

    @GuardedBy("this")
    private boolean ended;

    @GuardedBy("this")
    private int size;

    /** It becomes null when the body proves too large. */
    @GuardedBy("this")
    private byte @Nullable [] copy = new byte[0];

    /** Makes an empty recording. */
    public RecordedUpload() {}

    /** Says that the body is about to be sent. Only the first caller gets true, and it should record what it sends. */
    public synchronized boolean begin() {
        boolean first = !begun;
        begun = true;
        return first;
    }

    /** Copies the buffer's remaining bytes, and leaves its position alone. */
    public synchronized void append(ByteBuffer part) {
        int length = part.remaining();
        if (copy == null || length > MAX_BYTES - size) {
            copy = null;
            return;
        }
        if (length > copy.length - size) {
            copy = Arrays.copyOf(copy, Math.min(MAX_BYTES, Math.max(size + length, 2 * size)));
        }
        part.get(part.position(), copy, size, length);
        size += length;
    }

    /** Says that the whole body has been appended. */
    public synchronized void end() {
        ended = true;
    }

    /** Returns the whole body, or null if it was too large or has not been sent to its end. */
    public synchronized byte @Nullable [] bytes() {
        return ended && copy != null ? Arrays.copyOf(copy, size) : null;
    }

    /** Returns whether the body is still untouched, or has been kept whole. */
    public synchronized boolean canBeSentAgain() {
        return !begun || (ended && copy != null);
    }

    /** Does all of the above for a client that writes to a stream: records the source once, and later sends the copy. */
    public void write(Source source, OutputStream wire) throws IOException {
        byte[] recorded = bytes();
        if (recorded != null) {
            wire.write(recorded);
        } else if (begin()) {
            source.writeTo(new Recorder(wire));
            end();
        } else {
            source.writeTo(wire); // The client asks again to follow a redirect, as it would with no guard.
        }
    }

    private final class Recorder extends OutputStream {
        private final OutputStream wire;

        Recorder(OutputStream wire) {
            this.wire = wire;
        }

        @Override
        public void write(int value) throws IOException {
            write(new byte[] {(byte) value}, 0, 1);
        }

        @Override
        public void write(byte[] bytes, int offset, int length) throws IOException {
            append(ByteBuffer.wrap(bytes, offset, length));
            wire.write(bytes, offset, length);
        }

        @Override
        public void flush() throws IOException {
            wire.flush();
        }

        @Override
        public void close() throws IOException {
            wire.close();
        }
    }
}
