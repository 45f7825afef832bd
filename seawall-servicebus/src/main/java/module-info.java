import org.jspecify.annotations.NullMarked;

/** Azure Service Bus as a broker. */
@NullMarked
module dev.seawall.servicebus {
    requires static com.google.errorprone.annotations;
    requires transitive dev.seawall.messaging;
    requires transitive com.azure.messaging.servicebus;

    exports dev.seawall.servicebus;
}
