import org.jspecify.annotations.NullMarked;

/** RabbitMQ as a broker. */
@NullMarked
@SuppressWarnings({"requires-automatic", "requires-transitive-automatic"
}) // the client names its module in its manifest
module dev.seawall.rabbitmq {
    requires static com.google.errorprone.annotations;
    requires transitive dev.seawall.messaging;
    requires transitive com.rabbitmq.client;

    exports dev.seawall.rabbitmq;
}
