package dev.seawall.jdbc.internal;

import dev.seawall.TimeSource;
import dev.seawall.internal.Logs;
import dev.seawall.internal.Nanos;
import java.lang.ref.WeakReference;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Deletes a table's expired rows in the background. Use of the table starts it. It stops when the last row that it knows of
 * has expired, when a purge fails or when its owner is gone, so it needs no closing.
 */
public final class Purger {
    private static final System.Logger LOG = Logs.named("dev.seawall");
    private static final TimeSource TIME = TimeSource.system();
    private static final long SHORTEST_PAUSE = Nanos.of(Duration.ofSeconds(1));
    private static final long LONGEST_PAUSE = Nanos.of(Duration.ofMinutes(1));

    private final String rows;
    private final long retention;
    private final Callable<?> purge;
    private final AtomicBoolean running = new AtomicBoolean();
    private final AtomicBoolean warned = new AtomicBoolean();
    private volatile long lastUse;

    /** {@code rows} says in the log what they are. */
    public Purger(String rows, Duration retention, Callable<?> purge) {
        this.rows = rows;
        this.retention = Nanos.of(retention);
        this.purge = purge;
    }

    /** Call it whenever a row is written. */
    public void noteUse() {
        lastUse = TIME.nanoTime();
        if (!running.get() && running.compareAndSet(false, true)) {
            purgeLater();
        }
    }

    private long pause() {
        return Math.max(SHORTEST_PAUSE, Math.min(retention, LONGEST_PAUSE));
    }

    private void purgeLater() {
        WeakReference<Purger> weakly = new WeakReference<>(this);
        TIME.runAt(TIME.nanoTime() + pause(), () -> {
            Purger self = weakly.get();
            if (self != null) {
                self.purgeNow();
            }
        });
    }

    private void purgeNow() {
        long start = TIME.nanoTime();
        boolean purged = false;
        try {
            purge.call();
            purged = true;
        } catch (Exception e) {
            // The guard or the caller reports an outage, and a pool that has been closed is one too.
            if (!(e instanceof SQLException sql && SqlStates.mayPass(sql)) && !warned.getAndSet(true)) {
                LOG.log(
                        System.Logger.Level.WARNING,
                        "Expired " + rows + " could not be deleted; call purge yourself",
                        e);
            }
        } finally {
            running.set(false); // before lastUse is read, so that no use in between is missed
            if (purged && start - lastUse <= Nanos.plus(retention, pause()) && running.compareAndSet(false, true)) {
                purgeLater();
            }
        }
    }
}
