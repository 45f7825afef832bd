package dev.seawall.jdbc;

import static dev.seawall.testservers.TestDatabase.addEffect;
import static org.assertj.core.api.Assertions.assertThat;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.Savepoint;
import java.sql.Statement;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** An attempt that has written is repeated only if its writes have been undone. */
class UncommittedWritesTest extends GuardedDatabase {
    UncommittedWritesTest() {
        super(Engine.H2);
    }

    private void inTransaction(String owner, SqlTask<Exception> work) throws Exception {
        switch (owner) {
            case "the application" ->
                onConnection(connection -> {
                    connection.setAutoCommit(false);
                    work.run(connection);
                    connection.commit();
                });
            case "Transactions" -> Transactions.on(source).run(work);
            default -> Transactions.on(database.pool).run(work);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"the application", "Transactions", "Transactions on a plain pool"})
    void aWriteInATransactionFromOutsideIsMadeOnce(String owner) throws Exception {
        inTransaction(owner, connection -> {
            assertThat(attemptsAt(() -> addEffect(connection, "plain"))).isOne();
            try (PreparedStatement earlier = connection.prepareStatement("INSERT INTO effects VALUES ('prepared')")) {
                assertThat(attemptsAt(earlier::executeUpdate)).isOne();
            }
        });
        assertThat(database.effects()).containsExactly("plain", "prepared");
    }

    @ParameterizedTest
    @ValueSource(strings = {"the application", "Transactions", "Transactions on a plain pool"})
    void aReadThereAndAWriteThatWentBackToASavepointAreRepeated(String owner) throws Exception {
        inTransaction(owner, connection -> {
            addEffect(connection, "before");
            assertThat(attemptsAt(() -> {
                        try (Statement statement = connection.createStatement()) {
                            statement.execute("SELECT name FROM effects");
                        }
                    }))
                    .isEqualTo(3);
            assertThat(attemptsAt(() -> {
                        Savepoint start = connection.setSavepoint();
                        addEffect(connection, "undone");
                        connection.rollback(start);
                    }))
                    .isEqualTo(3);
            assertThat(attemptsAt(() -> {
                        addEffect(connection, "kept");
                        Savepoint later = connection.setSavepoint();
                        addEffect(connection, "undone");
                        connection.rollback(later);
                    }))
                    .isOne();
        });
        assertThat(database.effects()).containsExactly("before", "kept");
    }

    @Test
    void aWriteInATransactionThatTheAttemptBeganAndLeftOpenIsMadeOnce() throws Exception {
        AtomicReference<Connection> lazilyBorrowed = new AtomicReference<>();
        int attempts = attemptsAt(() -> {
            if (lazilyBorrowed.get() == null) {
                lazilyBorrowed.set(source.getConnection());
                lazilyBorrowed.get().setAutoCommit(false);
            }
            addEffect(lazilyBorrowed.get(), "row");
        });
        try (Connection connection = lazilyBorrowed.get()) {
            connection.commit();
        }
        assertThat(attempts).isOne();
        assertThat(database.effects()).containsExactly("row");
    }
}
