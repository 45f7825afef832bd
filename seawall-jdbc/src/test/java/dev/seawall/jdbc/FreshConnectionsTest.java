package dev.seawall.jdbc;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import dev.seawall.test.ManualTime;
import dev.seawall.testservers.TestDatabase;
import java.sql.Connection;
import java.sql.SQLException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class FreshConnectionsTest {
    @AutoClose
    private final TestDatabase database = TestDatabase.h2();

    private final ManualTime time = ManualTime.create();
    private final FreshConnections fresh = new FreshConnections(time);

    private boolean hasOneAfter(int millis) {
        time.advance(ofMillis(millis));
        return fresh.hasOneForThisThread();
    }

    @Test
    void aThreadsLastConnectionCountsWhileItIsFreeAndNeedsNoValidation() throws SQLException {
        assertThat(hasOneAfter(0)).isFalse();
        try (Connection connection = database.pool.getConnection()) {
            fresh.returned(fresh.lent(connection));
            assertThat(hasOneAfter(399)).isTrue();
            assertThat(hasOneAfter(1)).isFalse();

            FreshConnections anotherGuard = new FreshConnections(time);
            FreshConnections.Use use = anotherGuard.lent(connection);
            anotherGuard.returned(use);
            assertThat(hasOneAfter(2)).as("another has used it since").isTrue();
            anotherGuard.lent(connection);
            assertThat(hasOneAfter(2)).as("another has it").isFalse();
        }
    }

    @Test
    void oneThatWasBorrowedElsewhereMayBeMissingFromThePoolsList() throws SQLException {
        try (Connection first = database.pool.getConnection();
                Connection second = database.pool.getConnection()) {
            fresh.returned(fresh.lent(first));
            assertThat(hasOneAfter(500)).isFalse();
            fresh.returned(fresh.lent(second));
            assertThat(hasOneAfter(2)).isFalse();

            fresh.returned(fresh.lent(second));
            assertThat(hasOneAfter(0)).isTrue();
            fresh.returned(fresh.lent(second));
            assertThat(hasOneAfter(2)).isTrue();
        }
    }
}
