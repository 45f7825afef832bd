package dev.seawall.rabbitmq;

import com.rabbitmq.client.ConnectionFactory;
import dev.seawall.testservers.RabbitServer;
import java.io.IOException;
import java.io.UncheckedIOException;

/** The broker of the tests that leave it running, with the users and policies that they need. */
final class SharedRabbit {
    /** May declare only queues with no dot in their names. */
    static final String READER = "reader";
    /** May declare nothing. */
    static final String UNPRIVILEGED = "unprivileged";

    private static final RabbitServer SERVER = RabbitServer.shared();

    static {
        String setUp = String.join(
                ",",
                user(READER, "^[^.]*$"),
                user(UNPRIVILEGED, "^$"),
                policy("ttl", "{<<\"message-ttl\">>, 200}"),
                policy("length", "{<<\"max-length\">>, 3}, {<<\"overflow\">>, <<\"drop-head\">>}"),
                policy("bytes", "{<<\"max-length-bytes\">>, 6}, {<<\"overflow\">>, <<\"drop-head\">>}"),
                policy("full", "{<<\"max-length\">>, 3}, {<<\"overflow\">>, <<\"reject-publish\">>}"),
                policy("limit", "{<<\"delivery-limit\">>, 1}"),
                policy("expires", "{<<\"expires\">>, 1000}"),
                policy("exchange", "{<<\"dead-letter-exchange\">>, <<\"amq.direct\">>}"));
        try {
            evaluate(setUp);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private SharedRabbit() {}

    /** Runs Erlang expressions in the broker. Two tools at once could choose the same node name. */
    static synchronized void evaluate(String expressions) throws IOException {
        SERVER.control("eval", expressions + ".");
    }

    static int port() {
        return SERVER.port();
    }

    static ConnectionFactory factory(int port) {
        ConnectionFactory factory = new ConnectionFactory();
        factory.setHost("127.0.0.1");
        factory.setPort(port);
        return factory;
    }

    static ConnectionFactory factory(String user) {
        ConnectionFactory factory = factory(port());
        factory.setUsername(user);
        factory.setPassword("guest");
        return factory;
    }

    private static String user(String name, String mayConfigure) {
        return """
                catch rabbit_auth_backend_internal:add_user(<<"%s">>, <<"guest">>, <<"t">>),
                rabbit_auth_backend_internal:set_permissions(<<"%<s">>, <<"/">>, <<"%s">>, <<".*">>, <<".*">>, <<"t">>)
                """.formatted(name, mayConfigure);
    }

    /** Applies to the queues whose names begin with {@code policy-NAME-} and have no dot. */
    private static String policy(String name, String definition) {
        return """
                ok = rabbit_policy:set(<<"/">>, <<"%s">>, <<"^policy-%<s-[^.]*$">>, [%s], 0, <<"queues">>, <<"t">>)
                """.formatted(name, definition);
    }
}
