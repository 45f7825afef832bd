package dev.seawall.messaging;

import static java.util.Objects.requireNonNull;

import dev.seawall.internal.Require;
import dev.seawall.jdbc.SqlTask;
import dev.seawall.jdbc.Transactions;
import dev.seawall.jdbc.internal.Dialect;
import dev.seawall.jdbc.internal.Identifiers;
import dev.seawall.jdbc.internal.Purger;
import dev.seawall.jdbc.internal.Schema;
import dev.seawall.jdbc.internal.Sql;
import dev.seawall.jdbc.internal.SqlStates;
import dev.seawall.jdbc.internal.WorkConnection;
import dev.seawall.messaging.internal.consumer.CopyInProgressException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * Makes a message take effect once, however often it arrives, by recording its id in the transaction that does its
 * work. That covers what the handler does in this database, and nothing else. Safe to share.
 *
 * <p>{@code seawall_inbox} has a row for each consumer and message id.
 */
public final class Inbox {
    private final Schema schema = new Schema(Inbox.class, "inbox");
    private final DataSource source;
    private final Transactions transactions;

    private final @Nullable Purger purger;

    private Inbox(DataSource source, @Nullable Duration retention) {
        this.source = source;
        purger = retention == null ? null : new Purger("ids of the inbox", retention, () -> purge(retention));
        transactions = Transactions.on(source);
    }

    /** Returns an inbox in a PostgreSQL, MariaDB, MySQL or H2 database. It does not connect yet. */
    public static Inbox create(DataSource source) {
        return new Inbox(source, null);
    }

    /**
     * Returns a copy that {@linkplain #purge forgets} ids of this age by itself, while it is in use. By default they are kept
     * for ever, since a message that comes again after its id has gone is handled again.
     */
    public Inbox withRetention(Duration retention) {
        Require.positive(retention, "The retention of the inbox");
        return new Inbox(source, retention);
    }

    /** Creates the tables if they are missing. Several processes may call it at once. */
    public void createSchema() throws SQLException {
        schema.create(source);
    }

    /**
     * Runs the handler and records the id in one of {@link Transactions}, unless this consumer has handled the id
     * already. A copy that arrives meanwhile waits up to 30 s for the outcome. Acknowledge the message only if this returns.
     *
     * @return whether the handler ran and committed; false for a repeat
     * @throws IllegalArgumentException if the consumer or id is empty, is over 255 characters, or holds a NUL or an
     *     unpaired surrogate
     */
    public <X extends Exception> boolean handleOnce(String consumer, String messageId, SqlTask<X> handler)
            throws SQLException, X {
        check(consumer, messageId, handler);
        return transactions.<Boolean, X>call(connection -> handle(connection, consumer, messageId, true, handler));
    }

    /** For a consumer, whose workers must not all wait for the rows of an instance that has frozen. */
    <X extends Exception> void handleOnceUnlessInProgress(String consumer, String messageId, SqlTask<X> handler)
            throws SQLException, X {
        transactions.<Boolean, X>call(connection -> handle(connection, consumer, messageId, false, handler));
    }

    /**
     * Does the same inside a transaction that the caller owns, and must commit before acknowledging. If the handler
     * fails, the id and the handler's work are rolled back to a savepoint. Nothing is retried.
     *
     * @return whether the handler ran; false for a repeat
     * @throws IllegalStateException if the connection is in autocommit
     */
    public <X extends Exception> boolean handleOnce(
            Connection connection, String consumer, String messageId, SqlTask<X> handler) throws SQLException, X {
        check(consumer, messageId, handler);
        Sql.requireTransaction(connection, "Inbox.handleOnce");
        // Without it, a caller that caught the failure and committed would record a message that was never handled.
        Savepoint before = connection.setSavepoint();
        try (var forWork = new WorkConnection(connection)) {
            boolean first = handle(forWork.connection(), consumer, messageId, true, handler);
            forWork.requireIntact();
            connection.releaseSavepoint(before);
            return first;
        } catch (Throwable thrown) {
            try {
                connection.rollback(before);
            } catch (SQLException transactionIsGone) {
                thrown.addSuppressed(transactionIsGone);
            }
            throw thrown;
        }
    }

    /**
     * Forgets the ids handled more than {@code age} ago, in transactions of 1,000, and returns how many. A message that
     * arrives again after that is handled again, so keep ids for longer than a dead letter may wait for its replay.
     */
    public long purge(Duration age) throws SQLException {
        Require.notNegative(age, "The age of the ids to purge");
        return schema.check(source)
                .purge(source, "seawall_inbox", "handled_at", TimeUnit.MILLISECONDS.convert(age), "TRUE");
    }

    private static void check(String consumer, String messageId, SqlTask<?> handler) {
        Identifiers.require(consumer, "consumer's name");
        Identifiers.require(messageId, "message id");
        requireNonNull(handler, "handler");
    }

    private <X extends Exception> boolean handle(
            Connection connection, String consumer, String messageId, boolean waits, SqlTask<X> handler)
            throws SQLException, X {
        long claim = ThreadLocalRandom.current().nextLong();
        if (!insert(connection, waits, consumer, messageId, claim)) {
            return false;
        }
        if (purger != null) {
            purger.noteUse();
        }
        handler.run(connection);
        // The handler may have lost the transaction where we could not see it, and another copy may have the id by now.
        String stillOurs = "SELECT 1 FROM seawall_inbox WHERE consumer = ? AND message_id = ? AND claim = ?";
        if (Sql.number(connection, stillOurs, consumer, messageId, claim) == 0) {
            throw new SQLException("The transaction was rolled back while the handler ran", SqlStates.ROLLED_BACK);
        }
        return true;
    }

    private boolean insert(Connection connection, boolean waits, Object... values) throws SQLException {
        Dialect dialect = schema.check(connection);
        String insert =
                "INSERT INTO seawall_inbox (consumer, message_id, claim, handled_at) SELECT ?, ?, ?, " + dialect.now;
        if (waits) {
            return dialect.insertIfAbsent(connection, insert, values);
        }
        try {
            return dialect.insertIfAbsentWithoutWaiting(connection, insert, values);
        } catch (SQLException e) {
            if (SqlStates.gaveUpWaiting(e)) {
                throw new CopyInProgressException(e);
            }
            throw e;
        }
    }
}
