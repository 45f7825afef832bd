package dev.seawall.spring.auto.method;

import dev.seawall.Operation;
import dev.seawall.internal.call.CallbackAdapter;
import dev.seawall.jdbc.GuardedDataSource;
import dev.seawall.spi.CallTrait;
import java.lang.reflect.Method;
import java.sql.SQLException;
import java.util.Set;
import javax.sql.DataSource;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.ClassUtils;

/** The transaction that is open when a guarded method is called. A second attempt would write in it a second time. */
final class OuterTransaction {
    private OuterTransaction() {}

    private static final boolean POSSIBLE = ClassUtils.isPresent(
            "org.springframework.transaction.support.TransactionSynchronizationManager",
            OuterTransaction.class.getClassLoader());

    /** The safe requests inside such a call do their own retrying. */
    static Operation<Object> once(String route) {
        return Operation.of(new CallbackAdapter<>(CallTrait.SINGLE_ATTEMPT) {
            @Override
            public String route() {
                return route;
            }
        });
    }

    /** Whether the method would run in its caller's transaction. */
    static boolean canReach(Method method) {
        return POSSIBLE
                && MergedAnnotations.from(method, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY)
                        .get("org.springframework.transaction.annotation.Transactional")
                        .getValue("propagation")
                        .filter(propagation ->
                                Set.of("REQUIRES_NEW", "NOT_SUPPORTED").contains(propagation.toString()))
                        .isEmpty();
    }

    /** A guarded DataSource reports each write. Others do not, and JPA sends its writes only at the commit. */
    static boolean mayHideWrites() {
        return TransactionSynchronizationManager.isActualTransactionActive()
                && !TransactionSynchronizationManager.isCurrentTransactionReadOnly()
                && !TransactionSynchronizationManager.getResourceMap().keySet().stream()
                        .allMatch(OuterTransaction::isGuarded);
    }

    private static boolean isGuarded(Object resource) {
        try {
            return resource instanceof DataSource source && source.isWrapperFor(GuardedDataSource.class);
        } catch (SQLException unknown) {
            return false;
        }
    }
}
