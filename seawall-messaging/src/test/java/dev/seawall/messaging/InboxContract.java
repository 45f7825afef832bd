package dev.seawall.messaging;

import static dev.seawall.testservers.TestDatabase.addEffect;
import static dev.seawall.testservers.TestDatabase.atOnce;
import static dev.seawall.testservers.TestDatabase.execute;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import dev.seawall.Guard;
import dev.seawall.Retry;
import dev.seawall.jdbc.GuardedDataSource;
import dev.seawall.jdbc.SqlTask;
import dev.seawall.jdbc.Transactions;
import dev.seawall.testservers.Databases;
import dev.seawall.testservers.TestDatabase;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

abstract class InboxContract {
    private final TestDatabase database;
    private final DataSource source;
    private final Inbox inbox;

    InboxContract(TestDatabase database) {
        this.database = database;
        source = GuardedDataSource.wrap(
                database.pool, Guard.builder("db").timeout(ofSeconds(30)).build());
        inbox = Inbox.create(source);
    }

    @BeforeEach
    void createSchema() throws SQLException {
        inbox.createSchema();
    }

    @AfterEach
    void close() {
        database.close();
    }

    private boolean handle(String consumer, String id) throws SQLException {
        return inbox.handleOnce(consumer, id, connection -> addEffect(connection, id));
    }

    @Test
    void eightCopiesAtOnceHaveOneEffect() throws Exception {
        for (int message = 0; message < 10; message++) {
            String id = "m" + message;
            assertThat(atOnce(8, () -> handle("billing", id))).containsOnlyOnce(true);
        }
        assertThat(database.effects()).hasSize(10).doesNotHaveDuplicates();
    }

    @Test
    void idsNeverMerge() throws Exception {
        for (String id : List.of("id", "ID", "id ", "ïd", "😀", "😁", "x".repeat(254) + "a", "x".repeat(254) + "b")) {
            assertThat(List.of(handle("a", id), handle("A", id), handle("a", id)))
                    .containsExactly(true, true, false);
        }
        assertThatThrownBy(() -> handle("a", "x".repeat(254) + "ab")).hasMessageContaining("but has 256");
    }

    @Test
    void aHandlerThatSwallowsAnErrorOrLosesItsTransactionFails() throws Exception {
        assertThatThrownBy(() -> inbox.handleOnce("a", "m", connection -> {
                    addEffect(connection, "half");
                    assertThatThrownBy(() -> addEffect(connection, null)).isInstanceOf(SQLException.class);
                }))
                .isInstanceOf(SQLException.class);
        assertThatThrownBy(() -> inbox.handleOnce("a", "m", connection -> {
                    execute(connection, "ROLLBACK"); // as a deadlock does in MariaDB
                    assertThat(handle("a", "m")).isTrue();
                    addEffect(connection, "doubled");
                }))
                .hasMessageContaining("rolled back");
        assertThat(database.effects()).containsExactly("m");
    }

    @Test
    void itJoinsTheCallersTransaction() throws Exception {
        SqlTask<RuntimeException> handler = connection -> addEffect(connection, "handled");
        try (Connection connection = source.getConnection()) {
            assertThatThrownBy(() -> inbox.handleOnce(connection, "a", "m", handler))
                    .hasMessageContaining("autocommit");
            connection.setAutoCommit(false);
            assertThat(inbox.handleOnce(connection, "a", "m", handler)).isTrue();
            connection.rollback();

            addEffect(connection, "caller's");
            assertThatThrownBy(() -> inbox.handleOnce(connection, "a", "m", lent -> {
                        addEffect(lent, "half");
                        addEffect(lent, null);
                    }))
                    .isInstanceOf(SQLException.class);
            connection.commit();
        }
        for (boolean first : List.of(true, false)) {
            boolean ran = Transactions.on(source).call(connection -> inbox.handleOnce(connection, "a", "m", handler));
            assertThat(ran).isEqualTo(first);
        }
        assertThat(database.effects()).containsExactlyInAnyOrder("caller's", "handled");
    }

    @Test
    void purgeTakesTheOldIdsOnly() throws Exception {
        database.execute(IntStream.range(0, 2500)
                .mapToObj(i -> "('a', 'old" + i + "', 0, 1)")
                .collect(Collectors.joining(",", "INSERT INTO seawall_inbox VALUES ", "")));
        handle("a", "new");
        assertThat(database.number("SELECT MAX(handled_at) FROM seawall_inbox"))
                .isBetween(System.currentTimeMillis() - 60_000, System.currentTimeMillis() + 1);
        assertThat(inbox.purge(Duration.ofHours(1))).isEqualTo(2500);
        assertThat(List.of(handle("a", "new"), handle("a", "old7"))).containsExactly(false, true);
    }

    @Test
    void onlyTheMessagesThatAFrozenInstanceHoldsWaitForIt() throws Exception {
        InMemoryBroker broker = InMemoryBroker.create();
        String url = database.url.replace("LOCK_TIMEOUT=20000", "LOCK_TIMEOUT=200");
        try (HikariDataSource plain = Databases.pool(url, 4);
                Connection frozen = database.pool.getConnection()) {
            frozen.setAutoCommit(false);
            for (int i = 0; i < 54; i++) {
                if (i < 4) {
                    inbox.handleOnce(frozen, "billing", "m" + i, connection -> {});
                }
                broker.publish(Message.to("orders").id("m" + i).body("m" + i).build());
            }
            try (var consumer = MessageConsumer.builder("billing")
                    .from(broker, "orders")
                    .concurrency(4)
                    .retry(Retry.attempts(1))
                    .handleOnce(Inbox.create(plain), (message, connection) -> addEffect(connection, message.text()))
                    .start()) {
                await().atMost(ofSeconds(25)).until(() -> consumer.stats().handled() == 50);
                assertThat(consumer.stats().isPaused()).isFalse();

                frozen.rollback();
                await().atMost(ofSeconds(60)).until(() -> consumer.stats().handled() == 54);
                assertThat(database.effects()).hasSize(54).doesNotHaveDuplicates();
            }
        }
    }

    @Test
    void aRetentionForgetsOldIdsByItself() throws Exception {
        Inbox forgetful = inbox.withRetention(Duration.ofMillis(1));
        forgetful.handleOnce("billing", "m", connection -> {});
        await().atMost(ofSeconds(30)).until(() -> database.number("SELECT COUNT(*) FROM seawall_inbox") == 0);
        assertThat(forgetful.handleOnce("billing", "m", connection -> {})).isTrue();
    }
}
