package dev.seawall.jdbc;

import dev.seawall.CallTimeoutException;
import dev.seawall.Operation;
import dev.seawall.internal.Causes;
import dev.seawall.spi.CallAdapter;
import dev.seawall.spi.CallTrait;
import dev.seawall.spi.Lease;
import dev.seawall.spi.Verdict;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** What a guard needs to know about a borrow. */
final class BorrowAdapters {
    private BorrowAdapters() {}

    /** Takes a borrow's permit and admission into the holder that the call returns, and nothing from the pool. */
    static Operation<AtomicReference<Lease>> admission(GuardedDataSource source) {
        return Operation.of(new Admission(source));
    }

    /** A whole borrow, on the thread that the trait picks. */
    static Operation<BorrowSession> borrow(GuardedDataSource source, CallTrait where) {
        return Operation.of(new Borrow(source, where));
    }

    /** The rest of a borrow, after its {@link #admission}. */
    static Operation<Optional<BorrowSession>> admittedBy(GuardedDataSource source, Lease lease) {
        return Operation.of(new AdmittedBorrow(source, lease));
    }

    private static class Base<T> extends CallAdapter<T> {
        Base(GuardedDataSource source, CallTrait where) {
            super(source.traitsWith(
                    where,
                    CallTrait.ON_CALLER_THREAD,
                    CallTrait.NEVER_JOINS,
                    CallTrait.WAITS_FOR_PERMIT,
                    CallTrait.SINGLE_ATTEMPT,
                    CallTrait.NOT_HEDGED));
        }

        /** The rest of a borrow has no route of its own, so its failure is that of its admission. */
        @Override
        public @Nullable String route() {
            return admittedBy() == null ? "getConnection" : null;
        }

        /** A borrow that fails is a failure, unless the caller is at fault: no such tenant, or no such method. */
        @Override
        public Verdict judgeException(Exception thrown) {
            SQLException sql = Causes.find(thrown, SQLException.class);
            boolean answer = thrown instanceof SQLFeatureNotSupportedException
                    || (sql == null && !(thrown instanceof CallTimeoutException));
            return answer ? Verdict.ANSWER : DriverCalls.failure(thrown);
        }
    }

    private static final class Borrow extends Base<BorrowSession> {
        Borrow(GuardedDataSource source, CallTrait where) {
            super(source, where);
        }

        @Override
        public Lease.Terms leaseTerms(BorrowSession session) {
            return Lease.Terms.ADMISSION;
        }

        @Override
        public void hold(BorrowSession session, Lease lease) {
            session.hold(lease);
        }

        @Override
        public boolean discard(BorrowSession session) {
            session.close();
            return true;
        }
    }

    private static final class Admission extends Base<AtomicReference<Lease>> {
        Admission(GuardedDataSource source) {
            super(source, CallTrait.ON_CALLER_THREAD);
        }

        @Override
        public Lease.Terms leaseTerms(AtomicReference<Lease> holder) {
            return Lease.Terms.ADMISSION;
        }

        @Override
        public void hold(AtomicReference<Lease> holder, Lease lease) {
            holder.set(lease);
        }
    }

    private static final class AdmittedBorrow extends Base<Optional<BorrowSession>> {
        private final Lease lease;

        AdmittedBorrow(GuardedDataSource source, Lease lease) {
            super(source, CallTrait.ON_CALLER_THREAD);
            this.lease = lease;
        }

        @Override
        public Lease admittedBy() {
            return lease;
        }

        @Override
        public boolean discard(Optional<BorrowSession> session) {
            session.ifPresent(BorrowSession::close);
            return true;
        }
    }
}
