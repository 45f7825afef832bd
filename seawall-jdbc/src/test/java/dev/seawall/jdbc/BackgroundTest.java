package dev.seawall.jdbc;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.seawall.CircuitBreaker;
import dev.seawall.CircuitOpenException;
import dev.seawall.Guard;
import dev.seawall.jdbc.internal.Sql;
import dev.seawall.test.ManualTime;
import dev.seawall.testservers.Databases;
import dev.seawall.testservers.TestDatabase;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLTimeoutException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Work that nobody is waiting for. */
class BackgroundTest {
    @Test
    void aBorrowWaitsOutAnOpenBreaker_butOnlyWithinTheBackgroundTimeout() throws Exception {
        ManualTime time = ManualTime.autoAdvancing();
        CircuitBreaker breaker = CircuitBreaker.builder().minimumCalls(1).build();
        Guard guard = Guard.builder("db")
                .timeout(ofSeconds(1))
                .breaker(breaker)
                .timeSource(time)
                .build();
        try (TestDatabase database = TestDatabase.h2()) {
            GuardedDataSource requests = GuardedDataSource.wrap(database.pool, guard);
            GuardedDataSource jobs = requests.forBackground();
            assertThatThrownBy(() -> guard.run(() -> {
                throw new IOException();
            }));
            assertThatThrownBy(requests::getConnection).hasCauseInstanceOf(CircuitOpenException.class);

            try (Connection connection = jobs.getConnection()) {
                TestDatabase.addEffect(connection, "unlocked");
            }
            assertThat(time.elapsed()).isEqualTo(ofSeconds(5));
            assertThat(breaker.state()).isEqualTo(CircuitBreaker.State.CLOSED);

            breaker.forceOpen();
            assertThatThrownBy(jobs::getConnection).hasCauseInstanceOf(CircuitOpenException.class);
            assertThat(time.elapsed()).isBetween(ofSeconds(34), ofSeconds(35));
        }
    }

    @Test
    @Tag("servers")
    void aStatementHasTheBackgroundTimeout_andIsCountedByTheSameGuard() throws Exception {
        Guard guard = Guard.builder("db")
                .timeout(ofMillis(100))
                .backgroundTimeout(ofSeconds(3))
                .build();
        try (TestDatabase database = Engine.POSTGRESQL.newDatabase();
                Connection job = GuardedDataSource.wrap(database.pool, guard)
                        .forBackground()
                        .getConnection()) {
            TestDatabase.execute(job, "SELECT pg_sleep(0.3)");
            assertThatThrownBy(() -> TestDatabase.execute(job, "SELECT pg_sleep(30)"))
                    .isInstanceOf(SQLTimeoutException.class)
                    .hasMessageContaining("3 s");
            assertThat(guard.stats().recentFailures()).hasSize(1);
        }
    }

    @Test
    @Tag("servers")
    void seawallsOwnStatementsHaveLimitsOnAPlainPool_whichDoNotOutliveThem() throws Exception {
        try (TestDatabase database = TestDatabase.on(Databases.postgres());
                Connection plain = database.pool.getConnection()) {
            int[] limits = Sql.run(
                    plain, "SELECT 1", statement -> new int[] {statement.getQueryTimeout(), plain.getNetworkTimeout()});
            assertThat(limits).containsExactly(30, 35_000);
            assertThat(plain.getNetworkTimeout()).isZero();
        }
    }
}
