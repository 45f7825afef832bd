package dev.seawall.jdbc;

import static dev.seawall.testservers.TestDatabase.addEffect;
import static dev.seawall.testservers.TestDatabase.execute;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import dev.seawall.Bulkhead;
import dev.seawall.CallContext;
import dev.seawall.CallTimeoutException;
import dev.seawall.CircuitBreaker;
import dev.seawall.CircuitOpenException;
import dev.seawall.Guard;
import dev.seawall.Retry;
import dev.seawall.Task;
import dev.seawall.test.ManualTime;
import dev.seawall.testservers.Databases;
import dev.seawall.testservers.TestDatabase;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.sql.SQLTransientConnectionException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What a guarded data source does on every database. */
abstract class DeadlineContract {
    static final Duration LIMIT = ofMillis(300);
    /** Far below what the slow statements take, and far enough above the limit for a busy machine. */
    static final Duration ON_TIME = ofSeconds(3);

    final TestDatabase database;
    final Guard guard =
            Guard.builder("db").timeout(ofSeconds(20)).bulkhead(Bulkhead.of(4)).build();
    final GuardedDataSource source;
    final String slowQuery;
    private final String countRunning;

    DeadlineContract(Engine engine) {
        database = engine.newDatabase();
        slowQuery = engine.slowQuery;
        countRunning = engine.countRunning;
        source = GuardedDataSource.wrap(database.pool, guard);
    }

    @AfterEach
    void nothingLeaks() {
        try (database) {
            assertThat(guard.bulkhead().orElseThrow().inUse()).isZero();
            await().pollDelay(Duration.ZERO)
                    .until(() -> database.pool.getHikariPoolMXBean().getActiveConnections() == 0);
        }
    }

    static SQLException timesOut(Task<Exception> call) {
        long start = System.nanoTime();
        Throwable thrown;
        try (var scope = CallContext.current().withTimeout(LIMIT).attach()) {
            thrown = catchThrowable(call::run);
        }
        Duration took = Duration.ofNanos(System.nanoTime() - start);
        assertThat(thrown).isInstanceOf(SQLTimeoutException.class).cause().isInstanceOf(CallTimeoutException.class);
        assertThat(took).isBetween(LIMIT, ON_TIME);
        return (SQLException) thrown;
    }

    void nothingRunsOnTheServer() {
        await().pollDelay(Duration.ZERO).atMost(ON_TIME).until(() -> database.number(countRunning) == 0);
    }

    @Test
    void aSlowQueryStopsOnTheServer() throws Exception {
        try (Connection connection = source.getConnection()) {
            var seenRunning = CompletableFuture.runAsync(
                    () -> await().pollInterval(ofMillis(5)).until(() -> database.number(countRunning) == 1));
            while (!seenRunning.isDone() && !connection.isClosed()) {
                timesOut(() -> execute(connection, slowQuery));
            }
            seenRunning.get();
            nothingRunsOnTheServer();
        }
        Transactions.on(source).run(connection -> addEffect(connection, "after"));
        assertThat(database.effects()).containsExactly("after");
    }

    @Test
    void anExhaustedPoolOrBulkheadFreesTheCaller() throws Exception {
        try (HikariDataSource small = Databases.pool(database.url, 1)) {
            DataSource guarded = GuardedDataSource.wrap(small, guard);
            guarded.getConnection().close();
            try (Connection taken = small.getConnection()) {
                timesOut(guarded::getConnection);
                await().atMost(ON_TIME).until(() -> small.getHikariPoolMXBean().getThreadsAwaitingConnection() == 0);
            }
        }
        DataSource reports = GuardedDataSource.wrap(
                database.pool,
                Guard.builder("reports")
                        .timeout(ofSeconds(60))
                        .bulkhead(Bulkhead.of(1))
                        .build());
        try (Connection report = reports.getConnection()) {
            timesOut(reports::getConnection);
            Transactions.on(source).run(connection -> addEffect(connection, "checkout goes on"));
        }
        await().until(() -> guard.bulkhead().orElseThrow().inUse() == 0);
    }

    @Test
    @Tag("again")
    void aDeadlineInsideATransactionInsideAnotherGuardStillRollsBack() throws Exception {
        Guard outer = Guard.builder("outer").timeout(ofSeconds(1)).build();
        Callable<Throwable> request = () -> {
            Throwable thrown =
                    catchThrowable(() -> outer.run(() -> Transactions.on(source).run(connection -> {
                        addEffect(connection, "lost");
                        execute(connection, slowQuery);
                    })));
            assertThat(Thread.currentThread().isInterrupted()).isFalse();
            return thrown;
        };
        ExecutorService thread = Runtime.version().feature() >= 21
                ? (ExecutorService) Executors.class
                        .getMethod("newVirtualThreadPerTaskExecutor")
                        .invoke(null)
                : Executors.newSingleThreadExecutor();
        assertThat(thread.submit(request).get(6, TimeUnit.SECONDS)).isInstanceOf(CallTimeoutException.class);
        thread.shutdown();
        nothingRunsOnTheServer();
        assertThat(database.effects()).isEmpty();
        await().until(() -> guard.bulkhead().orElseThrow().inUse() == 0);
    }

    @Test
    void aTransactionThatWasCutShortCannotCommit() throws Exception {
        try (Connection connection = source.getConnection()) {
            connection.setAutoCommit(false);
            addEffect(connection, "half");
            timesOut(() -> execute(connection, slowQuery));
            assertThatThrownBy(() -> addEffect(connection, "more")).isInstanceOf(SQLException.class);
            assertThatThrownBy(() -> connection.setAutoCommit(true)).isInstanceOf(SQLException.class);
        }
        assertThat(database.effects()).isEmpty();
    }

    @Test
    void anExpiredDeadlineStartsNoCommitAndLeavesNothingToCommit() throws Exception {
        try (Connection connection = source.getConnection()) {
            connection.setAutoCommit(false);
            addEffect(connection, "late");
            try (var expired = CallContext.current().withTimeout(Duration.ZERO).attach()) {
                assertThatThrownBy(connection::commit)
                        .isInstanceOf(SQLTimeoutException.class)
                        .hasMessageStartingWith("Rolled back");
                connection.setAutoCommit(true);
            }
        }
        assertThat(database.effects()).isEmpty();
    }

    @Test
    void answersDoNotOpenTheBreakerButTimeoutsDo() throws Exception {
        guard.reconfigure(guard.toBuilder()
                .breaker(CircuitBreaker.builder()
                        .minimumCalls(2)
                        .window(ofSeconds(60))
                        .build()));
        database.execute("CREATE TABLE positive (n INTEGER CHECK (n > 0))");
        for (int i = 0; i < 4; i++) {
            try (Connection connection = source.getConnection()) {
                assertThatThrownBy(() -> execute(connection, "SELEKT")).isInstanceOf(SQLException.class);
                assertThatThrownBy(() -> execute(connection, "INSERT INTO positive VALUES (0)"))
                        .isInstanceOf(SQLException.class);
            }
        }
        source.getConnection().close();
        try (Connection first = source.getConnection();
                Connection second = source.getConnection()) {
            guard.reconfigure(guard.toBuilder().timeout(LIMIT));
            timesOut(() -> execute(first, slowQuery));
            timesOut(() -> execute(second, slowQuery));
        }
        assertThatThrownBy(source::getConnection)
                .isInstanceOf(SQLTransientConnectionException.class)
                .cause()
                .isInstanceOf(CircuitOpenException.class);
    }

    @Test
    void anEnclosingGuardRepeatsOnlyWhatLeftNoTrace() {
        assertThat(attemptsAround(connection -> execute(connection, "SELECT 1")))
                .isEqualTo(3);
        assertThat(attemptsAround(connection -> execute(connection, "INSERT INTO effects VALUES (NULL)")))
                .isEqualTo(3);
        assertThat(attemptsAround(connection -> {
                    connection.setAutoCommit(false);
                    addEffect(connection, "rolled back");
                }))
                .isEqualTo(3);
        assertThat(attemptsAround(connection -> addEffect(connection, "autocommit")))
                .isEqualTo(1);
        assertThat(attemptsAround(connection -> {
                    connection.setAutoCommit(false);
                    addEffect(connection, "commit");
                    connection.commit();
                }))
                .isEqualTo(1);
        assertThat(database.effects()).containsExactlyInAnyOrder("autocommit", "commit");
    }

    @Test
    void workLeftBehindByAnAttemptThatWasRetriedWritesNothing() throws Exception {
        List<CallContext> attempts = new ArrayList<>();
        Guard outer = Guard.builder("outer")
                .timeout(ofSeconds(60))
                .retry(Retry.attempts(2).backoff(ofMillis(1), ofMillis(1)))
                .build();
        outer.run(() -> {
            attempts.add(CallContext.current());
            if (attempts.size() == 1) {
                throw new SQLException("the first attempt");
            }
        });

        try (var leftBehind = attempts.get(0).attach();
                Connection connection = source.getConnection()) {
            assertThatThrownBy(() -> addEffect(connection, "autocommit")).isInstanceOf(SQLException.class);
            assertThatThrownBy(() -> Transactions.on(database.pool).run(own -> addEffect(own, "helper")))
                    .hasMessageContaining("Rolled back");
            connection.setAutoCommit(false);
            addEffect(connection, "commit");
            assertThatThrownBy(connection::commit).hasMessageContaining("Rolled back");
        }
        assertThat(database.effects()).isEmpty();
    }

    private int attemptsAround(SqlTask<RuntimeException> task) {
        return GuardedDatabase.attemptsAt(
                () -> {
                    try (Connection connection = source.getConnection()) {
                        task.run(connection);
                    }
                },
                thrown -> assertThat(thrown).isInstanceOf(SQLException.class));
    }

    @Test
    void aConnectionHeldTooLongIsRolledBackAndTakenAway() throws Exception {
        var time = ManualTime.create();
        Guard manual =
                guard.toBuilder().bulkhead(Bulkhead.of(1)).timeSource(time).build();
        Connection leaked = GuardedDataSource.wrap(database.pool, manual)
                .withHoldTime(ofSeconds(5))
                .getConnection();
        leaked.setAutoCommit(false);
        addEffect(leaked, "leaked");
        time.advance(ofSeconds(5));
        await().until(() -> manual.bulkhead().orElseThrow().inUse() == 0);
        assertThatThrownBy(leaked::commit).hasMessageContaining("hold time");
        assertThat(database.effects()).isEmpty();
    }

    @Test
    void turningAutocommitOnDoesNotPassForTheCommitOfWhatWasTakenBack() throws Exception {
        var time = ManualTime.create();
        Guard manual =
                guard.toBuilder().bulkhead(Bulkhead.of(1)).timeSource(time).build();
        try (Connection slow = GuardedDataSource.wrap(database.pool, manual)
                .withHoldTime(ofSeconds(5))
                .getConnection()) {
            slow.setAutoCommit(false);
            addEffect(slow, "lost");
            time.advance(ofSeconds(5));
            await().until(() -> manual.bulkhead().orElseThrow().inUse() == 0);
            assertThat(database.effects()).isEmpty();

            assertThatThrownBy(() -> slow.setAutoCommit(true)).hasMessageContaining("hold time");

            slow.rollback();
            slow.setAutoCommit(true); // which is now only clean-up
        }
    }
}
