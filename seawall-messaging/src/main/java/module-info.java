import org.jspecify.annotations.NullMarked;

/** The message consumer, the inbox and the outbox. */
@NullMarked
@SuppressWarnings("module") // the brokers' modules are built after this one
module dev.seawall.messaging {
    requires static com.google.errorprone.annotations;
    requires transitive dev.seawall;
    requires transitive dev.seawall.jdbc;
    requires transitive java.sql;

    exports dev.seawall.messaging;
    exports dev.seawall.messaging.internal to
            dev.seawall.kafka,
            dev.seawall.rabbitmq,
            dev.seawall.servicebus;
}
