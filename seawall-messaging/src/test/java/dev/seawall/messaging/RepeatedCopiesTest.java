package dev.seawall.messaging;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.seawall.jdbc.Transactions;
import dev.seawall.messaging.internal.ArrivalHeaders;
import dev.seawall.messaging.internal.Envelope;
import dev.seawall.testservers.Databases;
import dev.seawall.testservers.TestDatabase;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** It rests on savepoints within savepoints, so it is tried on each database. */
@Tag("servers")
class RepeatedCopiesTest {
    @ParameterizedTest
    @ValueSource(strings = {"postgresql", "mariadb", "mysql"})
    void equalCopiesOfOneSendingTakeEffect_andThoseOfAnotherDoNot(String kind) throws Exception {
        try (TestDatabase database = TestDatabase.on(
                switch (kind) {
                    case "postgresql" -> Databases.postgres();
                    case "mariadb" -> Databases.mariaDb();
                    default -> Databases.mySql();
                })) {
            Inbox inbox = Inbox.create(database.pool);
            inbox.createSchema();
            TransactionalHandler handler = RepeatedCopies.skip(
                    inbox, "billing", (message, connection) -> TestDatabase.addEffect(connection, message.text()));

            for (String copyOf : List.of("tea/1", "tea/2", "tea/1", "tea/2", "cake/2", "cake/1")) {
                Message copy = Message.received(
                        new Envelope(null, null, "q", Map.of(ArrivalHeaders.COPY_OF, copyOf), copyOf.getBytes(UTF_8)));
                Transactions.on(database.pool).run(connection -> handler.handle(copy, connection));
            }

            assertThat(database.effects()).containsExactlyInAnyOrder("tea/1", "tea/1", "cake/2");
        }
    }
}
