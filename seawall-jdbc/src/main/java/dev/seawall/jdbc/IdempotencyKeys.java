package dev.seawall.jdbc;

import static java.util.Objects.requireNonNull;

import dev.seawall.internal.Require;
import dev.seawall.jdbc.internal.KeyTable;
import dev.seawall.jdbc.internal.SqlStates;
import java.sql.SQLException;
import java.time.Duration;
import javax.sql.DataSource;

/**
 * Makes a request take effect once, however often its caller sends it. A key belongs to one caller, so nobody can read
 * another's answer. Immutable and safe to share.
 *
 * <p>{@code seawall_idempotency} has a row for each caller and key. {@code fingerprint} is the payload's SHA-256.
 * {@code answer} is null while in progress.
 *
 * <p>The filter's {@code answer} is written as by {@code DataOutputStream}: a byte for its format (1), a short for the
 * status, a boolean for whether the container writes an error page, an int for the count of headers, each name and
 * value as UTF, and then the body.
 */
public final class IdempotencyKeys {
    private static final int MOST_ANSWER_BYTES = 1 << 20;

    private final DataSource source;
    private final KeyTable table;

    private IdempotencyKeys(DataSource source, Duration retention) {
        this.source = requireNonNull(source, "source");
        table = KeyTable.of(source, retention);
    }

    /** Returns keys that last 24 hours, in a PostgreSQL, MariaDB, MySQL or H2 database. It does not connect yet. */
    public static IdempotencyKeys create(DataSource source) {
        return new IdempotencyKeys(source, Duration.ofHours(24));
    }

    /** Returns a copy whose new keys last this long. After that, a repeat is a new request. */
    public IdempotencyKeys withRetention(Duration retention) {
        Require.positive(retention, "The retention of idempotency keys");
        return new IdempotencyKeys(source, retention);
    }

    /** Creates the table if it is missing. Several processes may call it at once. */
    public void createSchema() throws SQLException {
        table.schema().create(source);
    }

    /**
     * Commits the key, the work and its answer in one of {@link Transactions}, and returns the answer. A repeat gets
     * the stored answer; one that arrives meanwhile waits for it. If the work throws or the process dies, nothing is
     * stored, and a repeat runs it again. That covers what the work does in this database, and nothing else.
     *
     * @param caller who sent the request, as authenticated
     * @param payload all that makes the request what it is, the operation's name included; only its hash is stored
     * @param work returns an answer of at most 1 MiB
     * @throws KeyReusedException if the key has been used with another payload
     * @throws KeyInProgressException if the servlet filter holds the key
     * @throws IllegalArgumentException if the caller or key is empty, is over 255 characters, or holds a NUL or an
     *     unpaired surrogate
     */
    public <X extends Exception> byte[] once(String caller, String key, byte[] payload, SqlWork<byte[], X> work)
            throws SQLException, X {
        requireNonNull(work, "work");
        KeyTable.Request request = KeyTable.Request.of(caller, key, payload);
        return Transactions.on(source).<byte[], X>call(connection -> {
            KeyTable.Earlier earlier = table.claim(connection, request, table.retention());
            if (earlier != null) {
                return answerOf(earlier);
            }
            byte[] answer = requireNonNull(work.call(connection), "The work's answer is null");
            if (answer.length > MOST_ANSWER_BYTES) {
                throw new IllegalStateException(
                        "Rolled back: the answer has " + answer.length + " bytes, and at most 1 MiB is stored");
            }
            if (!table.complete(connection, request, answer)) {
                throw new SQLException("The transaction was rolled back while the work ran", SqlStates.ROLLED_BACK);
            }
            return answer;
        });
    }

    private static byte[] answerOf(KeyTable.Earlier earlier) {
        if (!earlier.samePayload()) {
            throw new KeyReusedException();
        }
        byte[] answer = earlier.answer();
        if (answer == null) {
            throw new KeyInProgressException();
        }
        return answer;
    }

    /** Deletes the expired keys now, in transactions of 1,000, and returns how many. While keys are in use, that happens by itself. */
    public long purge() throws SQLException {
        return table.purge();
    }

    /** Returns the database that holds the keys. */
    public DataSource dataSource() {
        return source;
    }

    /** Returns how long a new key lasts. */
    public Duration retention() {
        return table.retention();
    }
}
