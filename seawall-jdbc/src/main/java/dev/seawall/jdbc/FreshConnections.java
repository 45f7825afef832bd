package dev.seawall.jdbc;

import dev.seawall.TimeSource;
import java.lang.ref.WeakReference;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collections;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Knows when a thread's borrow from HikariCP needs no validation, and so cannot hang. The pool gives a thread the connection that it
 * returned last, if that is free, and validates only one that has been idle for half a second.
 */
final class FreshConnections {
    private static final long UNVALIDATED_NANOS =
            TimeUnit.MILLISECONDS.toNanos(Long.getLong("com.zaxxer.hikari.aliveBypassWindowMs", 500)) * 4 / 5;

    /** So soon after a return, no other borrower is likely to have come between. */
    private static final long JUST_NOW_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    /** By the driver's own connection. It is static, since several guards may share a pool. */
    private static final Map<Connection, Use> USES = Collections.synchronizedMap(new WeakHashMap<>());

    /** What Seawall has seen of one connection. */
    static final class Use {
        private final WeakReference<Connection> physical;
        private volatile boolean isLent;
        private volatile long returnedAt;

        private Use(Connection physical) {
            this.physical = new WeakReference<>(physical);
        }
    }

    private static final class OfThread {
        @Nullable
        Use last;

        long returnedAt;
        boolean hasBorrowedItself;

        /** The pool's list for a thread has a bound, and only the thread's own borrows shorten it. So it may have missed a return. */
        boolean isLastInPoolsList = true;
    }

    @SuppressWarnings("ThreadLocalUsage") // one for each pool
    private final ThreadLocal<OfThread> threads = ThreadLocal.withInitial(OfThread::new);

    private final TimeSource time;

    FreshConnections(TimeSource time) {
        this.time = time;
    }

    /** If it says yes, the calling thread must borrow by itself. */
    boolean hasOneForThisThread() {
        OfThread thread = threads.get();
        Use last = thread.last;
        long now = time.nanoTime();
        thread.hasBorrowedItself = last != null
                && (now - thread.returnedAt < JUST_NOW_NANOS
                        || (thread.isLastInPoolsList && !last.isLent && now - last.returnedAt < UNVALIDATED_NANOS));
        return thread.hasBorrowedItself;
    }

    @SuppressWarnings("ReferenceEquality")
    @Nullable
    Use lent(Connection pooled) {
        try {
            Connection physical = pooled.unwrap(Connection.class);
            Use last = threads.get().last;
            Use use = last != null && last.physical.get() == physical ? last : USES.computeIfAbsent(physical, Use::new);
            use.isLent = true;
            return use;
        } catch (SQLException closed) {
            return null;
        }
    }

    /** One that is broken is not reported, and so stays lent. */
    void returned(Use use) {
        OfThread thread = threads.get();
        thread.isLastInPoolsList = thread.last == null
                || thread.hasBorrowedItself
                || (thread.isLastInPoolsList && use.equals(thread.last));
        thread.hasBorrowedItself = false;
        thread.last = use;
        thread.returnedAt = time.nanoTime();
        use.returnedAt = thread.returnedAt;
        use.isLent = false;
    }
}
