package dev.seawall.messaging;

import dev.seawall.testservers.Databases;
import dev.seawall.testservers.TestDatabase;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;

class OutboxHandlerTest {
    @Nested
    class OnH2 extends OutboxHandlerContract {
        OnH2() {
            super(TestDatabase.h2());
        }
    }

    @Nested
    @Tag("servers")
    class OnPostgres extends OutboxHandlerContract {
        OnPostgres() {
            super(TestDatabase.on(Databases.postgres()));
        }
    }

    @Nested
    @Tag("servers")
    class OnMariaDb extends OutboxHandlerContract {
        OnMariaDb() {
            super(TestDatabase.on(Databases.mariaDb()));
        }
    }

    @Nested
    @Tag("servers")
    class OnMySql extends OutboxHandlerContract {
        OnMySql() {
            super(TestDatabase.on(Databases.mySql()));
        }
    }
}
