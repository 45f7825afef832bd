package dev.seawall.jdbc;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.seawall.CircuitBreaker;
import dev.seawall.CircuitOpenException;
import dev.seawall.Guard;
import dev.seawall.PartState;
import dev.seawall.jdbc.internal.SqlRoutes;
import dev.seawall.test.ManualTime;
import dev.seawall.testservers.TestDatabase;
import java.sql.Connection;
import java.sql.SQLException;
import javax.sql.DataSource;
import org.h2.jdbcx.JdbcDataSource;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The standard breaker shuts out one statement, or the borrows, but not the rest. */
class SlowQueryTest {
    private static void run(DataSource source, String sql) throws SQLException {
        try (Connection connection = source.getConnection()) {
            TestDatabase.execute(connection, sql);
        }
    }

    @Test
    @Tag("servers")
    void oneSlowQueryIsRefusedWhileTheOthersRun_andAJobMayStillRunIt() throws Exception {
        Guard guard = Guard.standard("db")
                .timeout(ofMillis(250))
                .breaker(CircuitBreaker.builder().breakFor(ofSeconds(60)).build())
                .build();
        try (TestDatabase database = Engine.POSTGRESQL.newDatabase()) {
            GuardedDataSource source = GuardedDataSource.wrap(database.pool, guard);
            Throwable last = null;
            for (int call = 0; call < 12; call++) {
                String slow = "SELECT pg_sleep(30), 'order " + call + "'";
                last = catchThrowable(() -> run(source, slow));
            }
            assertThat(last).hasCauseInstanceOf(CircuitOpenException.class);

            run(source, "SELECT 1");

            assertThat(guard.breaker().orElseThrow().state()).isEqualTo(CircuitBreaker.State.CLOSED);
            run(source.forBackground(), "SELECT pg_sleep(0.3), 'order'");
        }
    }

    @Test
    void borrowsThatOnlyFailAreRefused_andAStatementThatWorksBringsThemBack() throws Exception {
        ManualTime time = ManualTime.create();
        Guard guard =
                Guard.standard("db").timeout(ofSeconds(1)).timeSource(time).build();
        JdbcDataSource database = new JdbcDataSource();
        database.setURL("jdbc:h2:mem:absent;IFEXISTS=TRUE");
        GuardedDataSource source = GuardedDataSource.wrap(database, guard);
        for (int call = 0; call < 70; call++) {
            time.advance(ofMillis(16));
            assertThatThrownBy(source::getConnection).isInstanceOf(SQLException.class);
        }
        assertThatThrownBy(source::getConnection).hasCauseInstanceOf(CircuitOpenException.class);
        assertThat(guard.routesOut()).extracting(PartState::name).containsExactly("getConnection");

        database.setURL("jdbc:h2:mem:");
        time.advance(ofSeconds(1));
        run(source, "SELECT 1");

        assertThat(guard.routesOut()).isEmpty();
        assertThat(guard.breaker().orElseThrow().state()).isEqualTo(CircuitBreaker.State.CLOSED);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"'secret'", "$$secret$$", "\"secret\"", "'it\\'s secret'", "4711", "/* secret */ ?", "x'5ec2e7'"
            })
    void aStatementsNameShowsNoValue(String value) {
        assertThat(SqlRoutes.nameOf("SELECT o.id, total FROM orders o WHERE owner = " + value))
                .startsWith("select o.id, total from orders o where owner =")
                .doesNotContain("secret", "4711", "5ec2e7");
    }

    @Test
    void statementsThatDifferOnlyInTheirValuesHaveOneName() {
        assertThat(SqlRoutes.nameOf("select * from t1 where id in (1, 2, 3) and a = 'x'"))
                .isEqualTo(SqlRoutes.nameOf("select * from t1 where id in (77) and a = 'yz'"))
                .isNotEqualTo(SqlRoutes.nameOf("select * from t1 where id in (77) and b = 'yz'"));
    }
}
