package dev.seawall.jdbc;

import dev.seawall.Attempt;
import dev.seawall.CallContext;
import dev.seawall.CallRejectedException;
import dev.seawall.CallTimeoutException;
import dev.seawall.GuardException;
import dev.seawall.Operation;
import dev.seawall.Registration;
import dev.seawall.TimeSource;
import dev.seawall.internal.Agent;
import dev.seawall.internal.Causes;
import dev.seawall.internal.Nanos;
import dev.seawall.internal.VirtualThreads;
import dev.seawall.internal.Waits;
import dev.seawall.jdbc.internal.JdbcProxy;
import dev.seawall.jdbc.internal.SqlStates;
import dev.seawall.spi.CallTrait;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * Takes connections from the pool within the deadline, on the caller's thread: a data source may route by that thread,
 * or record it.
 *
 * <p>There is one exception. A pool that validates a dead connection ignores interrupts, so where the thread provably
 * does not matter, the borrow runs on another, which the caller can walk away from. That costs about as much as a quick
 * query. It is saved where the thread will get one of the {@link FreshConnections},
 * and under the agent, which ends the validation.
 */
final class ConnectionBorrower {
    /** The call to the pool. */
    interface Source {
        Connection get() throws SQLException;
    }

    private record Candidates(Class<?> connectionClass, List<KnownDriver> drivers) {}

    /** Bounds the threads that wait for pools. Borrows past it wait where they are. */
    private static final int MOST_THREADS = 256;

    private static final AtomicInteger THREADS = new AtomicInteger();
    private static final long ASK_AGAIN_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    private final Operation<BorrowSession> here;
    private final Operation<BorrowSession> hereIfInterruptible;
    private final Operation<BorrowSession> elsewhere;

    private final FreshConnections fresh = new FreshConnections(TimeSource.system());

    private final GuardedDataSource owner;
    private final @Nullable PlainHikari hikari;
    private final PoolStart start;
    private volatile @Nullable Candidates candidates;

    ConnectionBorrower(GuardedDataSource owner, DataSource pool) {
        this.owner = owner;
        here = BorrowAdapters.borrow(owner, CallTrait.ON_CALLER_THREAD);
        hereIfInterruptible = BorrowAdapters.borrow(owner, CallTrait.NEEDS_INTERRUPT);
        elsewhere = BorrowAdapters.borrow(owner, CallTrait.OFF_CALLER_THREAD);
        hikari = PlainHikari.of(pool);
        start = new PoolStart(owner, hikari);
    }

    /** Waits out an open breaker, or another refusal, within the timeout. */
    BorrowSession takeWhenAdmitted(Source source) throws SQLException {
        TimeSource time = owner.guard().timeSource();
        CallContext limit = CallContext.current().withTimeout(owner.timeout(), time);
        for (CallContext context = CallContext.current(); ; context = limit) {
            try (Registration attached = context.attach()) {
                return take(source);
            } catch (SQLException e) {
                boolean timeIsLeft = limit.remaining().map(Nanos::of).orElse(Nanos.NEVER) > 2 * ASK_AGAIN_NANOS;
                if (!(e.getCause() instanceof CallRejectedException && timeIsLeft && pause(time))) {
                    throw e;
                }
            }
        }
    }

    private static boolean pause(TimeSource time) {
        try {
            Waits.sleep(time, ASK_AGAIN_NANOS);
            return true;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }

    BorrowSession take(Source source) throws SQLException {
        // A pool serves an interrupted thread if it need not wait, and clean-up relies on that. A guard would not.
        boolean interrupted = Thread.interrupted();
        Source asCalled = !interrupted
                ? source
                : () -> {
                    Thread.currentThread().interrupt();
                    return source.get();
                };
        try {
            if (start.isDue()) {
                Optional<BorrowSession> first = start.patiently(() -> start.startOrAwait(asCalled));
                if (first.isPresent()) {
                    return first.get();
                }
            }
            return !interrupted && mayMove() ? fromHikari(source) : here(asCalled);
        } catch (GuardException | CancellationException e) {
            throw DriverCalls.translate(e);
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** An interrupt ends a virtual thread's validation, so it need not move. */
    private boolean mayMove() {
        return hikari != null
                && hikari.ignoresTheBorrowingThread()
                && !VirtualThreads.isVirtual(Thread.currentThread())
                && THREADS.get() < MOST_THREADS;
    }

    private BorrowSession fromHikari(Source source) throws SQLException {
        if (Agent.isInstalled() || fresh.hasOneForThisThread()) {
            return owner.guard().call(hereIfInterruptible, () -> new BorrowSession(owner, source.get()));
        }
        return owner.guard().call(elsewhere, () -> {
            THREADS.incrementAndGet();
            try {
                return new BorrowSession(owner, source.get());
            } finally {
                THREADS.decrementAndGet();
            }
        });
    }

    private BorrowSession here(Source source) throws SQLException {
        Thread caller = Thread.currentThread();
        var stuckAt = new AtomicReference<StackTraceElement[]>();
        try {
            return owner.guard().call(here, () -> {
                Attempt.current().onCancel(() -> stuckAt.set(caller.getStackTrace()));
                Optional<BorrowSession> first = start.startOrAwait(source); // after a start that has failed
                return first.isPresent() ? first.get() : open(source);
            });
        } catch (CallTimeoutException e) {
            StackTraceElement[] stack = stuckAt.get();
            SQLException reaction = Causes.find(e, SQLException.class);
            boolean wasStarting = (stack != null && PoolStart.isIn(stack))
                    || (reaction != null && PoolStart.isIn(reaction.getStackTrace()));
            // Only a start that went on to succeed is given a second borrow: one that hangs would hang again.
            // The agent ends both kinds.
            if (hikari == null
                    && wasStarting
                    && (reaction == null || SqlStates.isCancel(reaction) || Agent.isInstalled())) {
                return start.patiently(() -> Optional.of(open(source))).orElseThrow();
            }
            throw e;
        }
    }

    BorrowSession open(Source source) throws SQLException {
        Duration allowed = Attempt.current().remaining();
        long began = owner.guard().timeSource().nanoTime();
        try {
            return new BorrowSession(owner, source.get());
        } finally {
            Duration late = Duration.ofNanos(owner.guard().timeSource().nanoTime() - began)
                    .minus(allowed);
            if (late.compareTo(CallCanceller.GRACE) > 0) {
                owner.warnings.borrowOverran(late);
            }
        }
    }

    FreshConnections.@Nullable Use lent(Connection pooled) {
        return hikari == null || Agent.isInstalled() ? null : fresh.lent(pooled);
    }

    void returned(FreshConnections.@Nullable Use use) {
        if (use != null) {
            fresh.returned(use);
        }
    }

    KnownDriver driverOf(Connection pooled) {
        Candidates known = candidates;
        if (known == null || known.connectionClass != pooled.getClass()) {
            known = new Candidates(pooled.getClass(), KnownDriver.visibleTo(pooled.getClass()));
            candidates = known;
        }
        for (KnownDriver driver : known.drivers) {
            try {
                if (JdbcProxy.wraps(pooled, driver.type())) {
                    return driver;
                }
            } catch (SQLException | RuntimeException closedOrOpaque) {
                break;
            }
        }
        return KnownDriver.UNKNOWN;
    }
}
