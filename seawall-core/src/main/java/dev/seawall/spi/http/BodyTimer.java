package dev.seawall.spi.http;

import dev.seawall.CallTimeoutException;
import dev.seawall.Registration;
import dev.seawall.TimeSource;
import dev.seawall.internal.Nanos;
import dev.seawall.spi.Lease;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Bounds a body that is still arriving when its call returns, and ends the call's lease with it. */
public final class BodyTimer {
    /** A reader that has had data for less than this is keeping up, though it has not asked for more yet. */
    private static final long READER_PATIENCE_NANOS = 100_000_000;

    /** A body with no time limit gives its permit up once nobody has read it for this long. It can still be read. */
    private static final long UNREAD_NANOS = TimeUnit.MINUTES.toNanos(1);

    private final String guardName;
    private final TimeSource time;
    private final Lease lease;
    private final long idleTimeout;
    private final BooleanSupplier readerWaits;
    private final Consumer<RuntimeException> abort;
    private volatile long lastData;
    private volatile boolean ended;
    private volatile Registration timer = () -> {};

    /**
     * Makes a timer that has not started.
     *
     * @param ofFailure whether the response is a failure, which the deadline bounds even where streams live long
     * @param readerWaits whether the reader is waiting for the server, rather than the other way round
     * @param abort fails the reader and frees the connection, given the {@code CallTimeoutException}
     */
    public BodyTimer(
            HttpGuard guard,
            Lease lease,
            boolean ofFailure,
            BooleanSupplier readerWaits,
            Consumer<RuntimeException> abort) {
        this.guardName = guard.guard().name();
        this.time = guard.guard().timeSource();
        this.lease = lease;
        this.idleTimeout = ofFailure ? 0 : guard.idleTimeout;
        this.readerWaits = readerWaits;
        this.abort = abort;
        this.lastData = time.nanoTime();
    }

    /** Starts to watch the clock. */
    public void start() {
        long due = due();
        timer = time.runAt(due == Nanos.NEVER ? Nanos.plus(time.nanoTime(), UNREAD_NANOS) : due, () -> {
            if (due == Nanos.NEVER && !readerWaits.getAsBoolean() && time.nanoTime() - lastData >= UNREAD_NANOS) {
                lease.release();
            } else if (!abortIfDue()) {
                start();
            }
        });
        if (ended) { // it ended while there was no timer to withdraw
            timer.close();
        }
    }

    /** Says that the reader has been given data. */
    public void dataArrived() {
        lastData = time.nanoTime();
    }

    /** Says that the body has been used up or closed, or with a failure, that the connection broke. */
    public void end(@Nullable Throwable failure) {
        ended = true;
        timer.close();
        if (failure == null) {
            lease.release();
        } else {
            lease.fail(failure);
        }
    }

    private long due() {
        return idleTimeout == 0 ? lease.deadline() : Nanos.plus(lastData, idleTimeout);
    }

    boolean abortIfDue() {
        long now = time.nanoTime();
        if (now < due()) {
            return false;
        }
        if (idleTimeout != 0) {
            CallTimeoutException idle =
                    new CallTimeoutException(guardName, "stream idle timeout", Duration.ofNanos(idleTimeout), null);
            lease.fail(idle);
            abort.accept(idle);
            return true;
        }
        if (!readerWaits.getAsBoolean() && now - lastData >= READER_PATIENCE_NANOS) {
            lease.release(); // a body that nobody reads is not the server's failure
        }
        abort.accept(lease.timeOut());
        return true;
    }
}
