package dev.seawall.servlet;

import dev.seawall.CallContext;
import dev.seawall.Registration;
import dev.seawall.TimeSource;
import dev.seawall.internal.Logs;
import dev.seawall.internal.Nanos;
import dev.seawall.jdbc.internal.KeyTable;
import dev.seawall.jdbc.internal.Sql;
import dev.seawall.jdbc.internal.SqlStates;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One request's hold on its key. It lapses unless it is renewed, so a crash cannot leave the key in progress. */
final class KeyClaim {
    private static final System.Logger LOG = Logs.named(IdempotencyFilter.class.getName());
    private static final TimeSource TIME = TimeSource.system();
    private static final int MOST_TRIES_TO_END = 30;

    private final KeyTable table;
    private final KeyTable.Request request;
    private final Duration claimTime;
    private @Nullable Registration renewal;
    private boolean ended;

    KeyClaim(KeyTable table, KeyTable.Request request, Duration claimTime) {
        this.table = table;
        this.request = request;
        this.claimTime = claimTime;
    }

    /** Returns null if the key is ours, and then {@link #end} must follow. */
    KeyTable.@Nullable Earlier take() throws SQLException {
        // The request's deadline holds, but this write must not mark the request as unsafe to repeat.
        CallContext unmarked = CallContext.current()
                .remaining()
                .map(CallContext.detached()::withTimeout)
                .orElseGet(CallContext::detached);
        try (Registration attached = unmarked.attach()) {
            Optional<KeyTable.Earlier> earlier = Sql.briefly(table.source(), this::claim);
            if (earlier.isEmpty()) {
                renewLater();
            }
            return earlier.orElse(null);
        }
    }

    private Optional<KeyTable.Earlier> claim(Connection connection) throws SQLException {
        try {
            return Optional.ofNullable(table.claim(connection, request, claimTime));
        } catch (SQLException e) {
            if (!SqlStates.hadNoEffect(e)) { // the row may be there, though the handler will not run
                later(() -> write(null, MOST_TRIES_TO_END));
            }
            throw e;
        }
    }

    private synchronized void renewLater() {
        if (!ended) {
            renewal = later(() -> {
                try {
                    Sql.briefly(table.source(), connection -> table.renew(connection, request, claimTime));
                } catch (SQLException e) {
                    LOG.log(System.Logger.Level.DEBUG, "A claim could not be renewed", e);
                } finally {
                    renewLater();
                }
            });
        }
    }

    private Registration later(Runnable task) {
        return TIME.runAt(Nanos.plus(TIME.nanoTime(), Nanos.of(claimTime) / 4), () -> TIME.execute(task));
    }

    /** Stores the response, or frees the key if there is none. It never throws: the caller is owed its response. */
    void end(@Nullable StoredResponse response) {
        synchronized (this) {
            ended = true;
            if (renewal != null) {
                renewal.close();
            }
        }
        boolean interrupted = Thread.interrupted();
        try (Registration detached = CallContext.detached().attach()) {
            write(response, MOST_TRIES_TO_END);
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private void write(@Nullable StoredResponse response, int triesLeft) {
        try {
            byte[] answer = response == null ? null : response.encode();
            boolean stillOurs = Sql.briefly(
                    table.source(),
                    connection -> answer == null
                            ? table.free(connection, request)
                            : table.complete(connection, request, answer));
            if (!stillOurs && answer != null) {
                LOG.log(
                        System.Logger.Level.WARNING,
                        "An idempotency key lapsed while its request ran, and is gone or another's, so the response was not stored");
            }
        } catch (SQLException | IOException | RuntimeException e) {
            if (triesLeft > 1) {
                later(() -> write(response, triesLeft - 1));
            } else {
                LOG.log(
                        System.Logger.Level.WARNING,
                        "A response could not be stored, so a repeat of its request will get 500",
                        e);
            }
        }
    }
}
