package dev.seawall.jdbc;

import static java.util.Objects.requireNonNull;

import dev.seawall.CallContext;
import dev.seawall.CallTimeoutException;
import dev.seawall.Guard;
import dev.seawall.Operation;
import dev.seawall.Registration;
import dev.seawall.TimeSource;
import dev.seawall.Work;
import dev.seawall.internal.Nanos;
import dev.seawall.spi.Lease;
import dev.seawall.spi.WorkScope;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The borrow that starts a pool, which loads a driver and connects, and takes far longer than a query. HikariCP says
 * whether it has started. Of any other data source the first borrow is taken to start it, unless its stack says no.
 */
final class PoolStart {
    /** Above HikariCP's default connection timeout, so that a start that fails gives its own reason. */
    private static final Duration LIMIT = Duration.ofSeconds(60);

    private static final String STARTING_FRAME = "com.zaxxer.hikari.pool.HikariPool.<init>";
    /** On top of a stack, it is waiting at the monitor of a pool that another thread is starting. */
    private static final String AWAITING_FRAME = "com.zaxxer.hikari.HikariDataSource.getConnection";
    /** Where a pool that is running waits for a free connection, or validates one. */
    private static final Set<String> RUNNING_FRAMES = Set.of(
            "com.zaxxer.hikari.pool.HikariPool.getConnection",
            "org.apache.commons.pool2.impl.LinkedBlockingDeque.takeFirst",
            "org.apache.commons.pool2.impl.LinkedBlockingDeque.pollFirst",
            "org.apache.tomcat.jdbc.pool.FairBlockingQueue.poll");

    private final GuardedDataSource owner;
    private final @Nullable PlainHikari hikari;
    /** Callers wait for the start here, where their deadline can end the wait, and not at the pool's monitor. */
    private final ReentrantLock starting = new ReentrantLock();

    private volatile boolean tried;

    PoolStart(GuardedDataSource owner, @Nullable PlainHikari hikari) {
        this.owner = owner;
        this.hikari = hikari;
    }

    /** After a start that has failed the database is known to be in trouble, so borrows are timed as usual. */
    boolean isDue() {
        return !tried && !hasStarted();
    }

    private boolean hasStarted() {
        return hikari == null ? tried : hikari.hasStarted();
    }

    /** Borrows if that starts the pool. If another thread has started it or is doing so, it waits and returns empty. */
    Optional<BorrowSession> startOrAwait(ConnectionBorrower.Source source) throws SQLException {
        if (hasStarted()) {
            return Optional.empty();
        }
        try {
            if (!starting.tryLock()) {
                starting.lockInterruptibly();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new SQLException("Interrupted while another thread was starting the pool", e);
        }
        try {
            return hasStarted() ? Optional.empty() : Optional.of(owner.borrower.open(source));
        } finally {
            tried = true;
            starting.unlock();
        }
    }

    /** The guard admits the borrow and hears of its failure, and a copy with a longer timeout keeps its time. */
    Optional<BorrowSession> patiently(Work<Optional<BorrowSession>, SQLException> borrow) throws SQLException {
        Lease lease = requireNonNull(owner.guard()
                .call(BorrowAdapters.admission(owner), AtomicReference<Lease>::new)
                .get());
        Operation<Optional<BorrowSession>> admitted = BorrowAdapters.admittedBy(owner, lease);
        Optional<BorrowSession> session = Optional.empty();
        try {
            session = unlessAlreadyRunning(admitted, borrow);
            return session;
        } catch (SQLException | CallTimeoutException e) {
            tellBreaker(admitted, e);
            throw e;
        } finally {
            session.ifPresentOrElse(held -> held.hold(lease), lease::release);
        }
    }

    /** At the guard's own timeout, it looks whether the borrow is a start after all, and ends one that is not. */
    private Optional<BorrowSession> unlessAlreadyRunning(
            Operation<Optional<BorrowSession>> admitted, Work<Optional<BorrowSession>, SQLException> borrow)
            throws SQLException {
        Guard guard = owner.guard();
        TimeSource time = guard.timeSource();
        WorkScope scope = WorkScope.current().openCancellable();
        Thread caller = Thread.currentThread();
        var timedOut = new AtomicBoolean();
        Runnable look = () -> {
            if (hikari == null && frames(caller.getStackTrace()).anyMatch(RUNNING_FRAMES::contains)) {
                timedOut.set(true);
                scope.cancel();
            }
        };

        try (scope;
                Registration attached = scope.attach();
                Registration timer = time.runAt(Nanos.plus(time.nanoTime(), Nanos.of(owner.timeout())), look)) {
            return patientCopyOf(guard).call(admitted, borrow);
        } catch (CancellationException e) {
            throw timedOut.get()
                    ? new CallTimeoutException(
                            guard.name(), CallTimeoutException.TIMEOUT, owner.timeout(), e.getCause())
                    : e;
        } catch (SQLException e) {
            if (timedOut.get()) {
                throw new CallTimeoutException(guard.name(), CallTimeoutException.TIMEOUT, owner.timeout(), e);
            }
            throw e;
        }
    }

    private static Guard patientCopyOf(Guard guard) {
        Duration limit = guard.timeout().compareTo(LIMIT) > 0 ? guard.timeout() : LIMIT;
        return guard.toBuilder()
                .timeout(limit)
                .attemptTimeout(limit)
                .withoutBulkhead()
                .withoutBreaker()
                .withoutPerKey()
                .build();
    }

    private void tellBreaker(Operation<Optional<BorrowSession>> admitted, Exception failure) {
        if (failure instanceof CallTimeoutException timeout
                && timeout.limit().compareTo(owner.guard().timeout().dividedBy(2)) < 0) {
            return; // an impatient caller
        }
        try (Registration detached = CallContext.detached().attach()) {
            owner.guard().call(admitted, () -> {
                throw failure;
            });
        } catch (Exception counted) {
            // The caller gets the failure itself.
        }
    }

    /** Recognises the start of a pool that is hidden behind a router, such as that of a new tenant. */
    static boolean isIn(StackTraceElement[] stack) {
        return frames(stack).anyMatch(STARTING_FRAME::equals)
                || frames(stack).limit(1).anyMatch(AWAITING_FRAME::equals);
    }

    private static Stream<String> frames(StackTraceElement[] stack) {
        return Arrays.stream(stack).map(frame -> frame.getClassName() + "." + frame.getMethodName());
    }
}
