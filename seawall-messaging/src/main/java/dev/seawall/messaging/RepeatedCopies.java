package dev.seawall.messaging;

import static java.util.Objects.requireNonNull;

import java.sql.Connection;
import java.sql.SQLException;

/**
 * Skips what another program, such as Kafka Streams, has made from a repeat of one of Seawall's messages. Each such copy
 * has an id of its own, since one message can become several, even equal ones. So the inbox also records from which
 * sending of the original each content first came, and the same content from another sending is a repeat.
 */
final class RepeatedCopies {
    private RepeatedCopies() {}

    static TransactionalHandler skip(Inbox inbox, String consumer, TransactionalHandler handler) {
        requireNonNull(handler, "handler");
        return (message, connection) -> {
            if (message.copyOf == null || !isRepeat(inbox, consumer, message.copyOf, connection)) {
                handler.handle(message, connection);
            }
        };
    }

    private static boolean isRepeat(Inbox inbox, String consumer, String contentAndSending, Connection connection)
            throws SQLException {
        String content = contentAndSending.split("/", 2)[0];
        try {
            inbox.handleOnce(connection, consumer, contentAndSending, within -> {
                if (!inbox.handleOnce(within, consumer, content, unused -> {})) {
                    throw new SeenBefore(); // rolls this sending's row back, so that its equal parts are skipped too
                }
            });
            return false;
        } catch (SeenBefore repeat) {
            return true;
        }
    }

    private static final class SeenBefore extends Exception {
        private static final long serialVersionUID = 1L;
    }
}
