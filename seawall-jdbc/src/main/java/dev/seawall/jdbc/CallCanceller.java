package dev.seawall.jdbc;

import static java.time.Duration.ofMillis;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.seawall.TimeSource;
import dev.seawall.internal.Logs;
import dev.seawall.jdbc.internal.SqlStates;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Stops one call into the driver when its time is up or its connection is closed: it cancels on the server, and aborts the connection if the call
 * is still stuck after the grace. Both can block, so each gets a worker thread.
 */
final class CallCanceller implements AutoCloseable {
    static final Duration GRACE = ofMillis(250);
    /** A cancel that overtakes its statement hits nothing, so it is sent again. */
    private static final long RESEND_NANOS = TimeUnit.MILLISECONDS.toNanos(80);
    /** The network keeps real time, whatever the guard's clock is. */
    private static final TimeSource TIME = TimeSource.system();

    private static final System.Logger LOG = Logs.named(CallCanceller.class.getName());

    private final BorrowedConnection connection;
    private final @Nullable Statement statement;

    @GuardedBy("this")
    private boolean returned;

    @GuardedBy("this")
    private long graceEnds;
    /** Counts down when the latest cancel has been delivered. Null until one is sent. */
    @GuardedBy("this")
    private @Nullable CountDownLatch delivery;

    @GuardedBy("this")
    private boolean aborted;

    CallCanceller(BorrowedConnection connection, @Nullable Statement statement) {
        this.connection = connection;
        this.statement = statement;
    }

    /** The guard's cancel hook. It does not wait. */
    @Override
    public synchronized void close() {
        if (!returned && delivery == null) {
            graceEnds = TIME.nanoTime() + GRACE.toNanos();
            TIME.runAt(graceEnds, () -> TIME.execute(this::abort));
            sendCancel();
        }
    }

    private synchronized void sendCancel() {
        if (returned || aborted) {
            return;
        }
        var delivered = new CountDownLatch(1);
        delivery = delivered;
        TIME.execute(() -> {
            try {
                connection.driver().cancel(connection.pooled, statement);
            } catch (SQLException | ReflectiveOperationException | RuntimeException e) {
                LOG.log(System.Logger.Level.DEBUG, "A cancel failed; the abort follows", e);
            }
            delivered.countDown();
            TIME.runAt(TIME.nanoTime() + RESEND_NANOS, this::sendCancel);
        });
    }

    private void abort() {
        synchronized (this) {
            if (returned || connection.driver().kind() == KnownDriver.Kind.H2) {
                return;
            }
            aborted = true;
        }
        connection.discard("it was aborted, as a cancel did not stop its call");
    }

    /**
     * The driver has returned, so nothing more is sent. Returns whether the connection is fit for another statement,
     * which it is not while a cancel could still hit that statement.
     */
    boolean finish(@Nullable SQLException thrown) {
        CountDownLatch pending;
        long patience;
        synchronized (this) {
            returned = true;
            if (delivery == null || aborted) {
                return !aborted;
            }
            pending = delivery;
            patience = graceEnds - TIME.nanoTime();
        }
        boolean spent =
                connection.driver().kind() == KnownDriver.Kind.H2 || (thrown != null && SqlStates.isCancel(thrown));
        try {
            return spent && pending.await(patience, TimeUnit.NANOSECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }
}
