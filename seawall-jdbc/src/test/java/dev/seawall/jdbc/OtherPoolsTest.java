package dev.seawall.jdbc;

import static dev.seawall.jdbc.DeadlineContract.timesOut;
import static dev.seawall.testservers.TestDatabase.addEffect;
import static dev.seawall.testservers.TestDatabase.execute;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Timeout.ThreadMode.SEPARATE_THREAD;

import dev.seawall.Guard;
import dev.seawall.test.Fault;
import dev.seawall.test.FaultProxy;
import dev.seawall.testservers.TestDatabase;
import java.io.IOException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Logger;
import javax.sql.DataSource;
import org.apache.commons.dbcp2.BasicDataSource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.parallel.ResourceLock;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Pools other than HikariCP, with room for one connection, get over its loss at once. */
@Tag("servers")
@Timeout(value = 60, threadMode = SEPARATE_THREAD)
@ParameterizedClass
@CsvSource({"tomcat,POSTGRESQL", "tomcat,MARIADB", "tomcat,MYSQL", "dbcp,POSTGRESQL"})
class OtherPoolsTest {
    private final String name = "pool-" + UUID.randomUUID();
    private final TestDatabase database;
    private final FaultProxy proxy;
    private final AutoCloseable pool;
    private final DataSource source;

    OtherPoolsTest(String kind, Engine engine) throws IOException, SQLException {
        database = engine.newDatabase();
        proxy = FaultProxy.to(database.server().port());
        String url = database.urlThrough(proxy.port());
        Guard guard = Guard.builder(name).timeout(ofSeconds(20)).build();
        if (kind.equals("tomcat")) {
            var tomcat = new org.apache.tomcat.jdbc.pool.DataSource();
            tomcat.setDriverClassName(DriverManager.getDriver(url).getClass().getName());
            tomcat.setUrl(url);
            tomcat.setInitialSize(1);
            tomcat.setMaxActive(1);
            pool = tomcat::close;
            source = GuardedDataSource.wrap(tomcat, guard);
        } else {
            var dbcp = new BasicDataSource();
            dbcp.setUrl(url);
            dbcp.setMaxTotal(1);
            dbcp.setTestOnBorrow(false);
            pool = dbcp;
            source = GuardedDataSource.wrap(dbcp, guard);
        }
    }

    @AfterEach
    void theNextBorrowWorks() throws Exception {
        try (database;
                proxy;
                pool) {
            proxy.heal();
            try (Connection next = source.getConnection()) {
                addEffect(next, "afterwards");
            }
            assertThat(database.effects()).containsExactly("afterwards");
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aConnectionThatATimeoutHasAborted(boolean autoCommit) throws Exception {
        try (Connection connection = source.getConnection()) {
            connection.setAutoCommit(autoCommit);
            proxy.inject(Fault.blackHole());
            timesOut(() -> execute(connection, "SELECT 1"));
        }
    }

    @Test
    @ResourceLock("the log's filter")
    void aConnectionThatTheNetworkHasBrokenIsLoggedOnce() throws Exception {
        List<String> lines = new CopyOnWriteArrayList<>();
        Logger log = Logger.getLogger("dev.seawall.calls");
        log.setFilter(line -> !line.getMessage().startsWith("A call to '" + name) || !lines.add(line.getMessage()));
        try (Connection connection = source.getConnection()) {
            connection.setAutoCommit(false);
            addEffect(connection, "lost");
            proxy.inject(Fault.reset());
            assertThatThrownBy(() -> execute(connection, "SELECT 1")).isInstanceOf(SQLException.class);
            assertThatThrownBy(connection::rollback).isInstanceOf(SQLException.class);
            await().during(ofMillis(200)).until(() -> lines.size() == 1); // a worker thread writes the line
        } finally {
            log.setFilter(null);
        }
    }

    @Test
    void aConnectionThatBreaksOutsideATransaction() throws Exception {
        try (Connection connection = source.getConnection()) {
            proxy.inject(Fault.reset());
            assertThatThrownBy(() -> execute(connection, "SELECT 1")).isInstanceOf(SQLException.class);
        }
    }
}
