package dev.seawall.servicebus;

import static java.util.Objects.requireNonNull;

import com.azure.messaging.servicebus.ServiceBusClientBuilder;
import dev.seawall.internal.Require;
import dev.seawall.messaging.Broker;
import java.time.Duration;

/**
 * Azure Service Bus. It consumes queues without sessions, and sends to queues or topics; all must exist. A retry is a
 * scheduled copy, so a consumer needs the right to send as well as to listen. It is tested with Azure's SDK against a
 * local AMQP peer, and has not been run against Azure.
 *
 * <p>A retry is a scheduled copy with a new {@code MessageId}, because duplicate detection would silently drop one with
 * the same; the handler still sees the original id.
 *
 * <ul>
 *   <li>If the service throttles a send or a settlement, Seawall pauses for 2 s and repeats it, within the broker's
 *       timeout.
 *   <li>If the service is unreachable, closes a link before it opens, or has a full queue, Seawall reports an outage,
 *       so a relay spends no attempts.
 *   <li>If the service says that the destination is missing, disabled, forbidden or not allowed, Seawall reports that,
 *       so a relay tries again and then parks the message.
 *   <li>If the service finds the message too large or invalid, Seawall reports that, so a relay parks it at once.
 *   <li>If the service detaches a consumer's link, Seawall attaches again; the SDK gives back the messages that were
 *       being handled, so they come again.
 * </ul>
 *
 * <p>A replay looks at up to a million dead letters. It has to lock all those before the one that it wants, 100 at a
 * time, within the queue's lock duration. If it cannot, it says so and leaves them in place.
 */
public final class ServiceBusBroker extends Broker {
    private ServiceBusBroker(ServiceBusClientBuilder clients, Duration timeout) {
        super(new ServiceBusTransport(new Clients(clients, timeout)));
    }

    /** Like {@link #of(ServiceBusClientBuilder, Duration)}, with a timeout of 10 s. */
    public static ServiceBusBroker of(ServiceBusClientBuilder clients) {
        return of(clients, Duration.ofSeconds(10));
    }

    /**
     * Returns a broker that limits each call to {@code timeout}. It does not connect yet. It takes the builder over,
     * and replaces its retry options.
     */
    public static ServiceBusBroker of(ServiceBusClientBuilder clients, Duration timeout) {
        Require.positive(timeout, "The broker's timeout");
        return new ServiceBusBroker(requireNonNull(clients, "clients"), timeout);
    }
}
