package dev.seawall.micrometer;

import dev.seawall.Registration;
import dev.seawall.messaging.MessageConsumer;
import dev.seawall.messaging.Outbox;
import dev.seawall.messaging.OutboxStatus;
import io.micrometer.core.instrument.Tags;

/** The meters of consumers and outboxes. Only this class and {@link MessageTracing} need {@code seawall-messaging}. */
public final class MessagingMeters {
    private MessagingMeters() {}

    /** Adds the meters named {@code seawall.consumer.*}, tagged {@code consumer}. */
    public static Registration bind(SeawallMeters to, MessageConsumer bound) {
        return to.bind(Tags.of("consumer", bound.name()), bound, meters -> {
            meters.counter(
                    "seawall.consumer.handled",
                    "Messages acknowledged",
                    consumer -> consumer.stats().handled());
            meters.counter(
                    "seawall.consumer.retried",
                    "Failed attempts that were retried",
                    consumer -> consumer.stats().retried());
            meters.counter(
                    "seawall.consumer.deferred",
                    "Messages put off during an outage",
                    consumer -> consumer.stats().deferred());
            meters.counter(
                    "seawall.consumer.dead.lettered",
                    "Messages dead-lettered",
                    consumer -> consumer.stats().deadLettered());
            meters.counter(
                    "seawall.consumer.missed",
                    "Records that Kafka deleted unhandled",
                    consumer -> consumer.stats().missed());
            meters.gauge(
                    "seawall.consumer.backlog",
                    "Messages waiting",
                    consumer -> consumer.stats().backlog());
            meters.gauge(
                    "seawall.consumer.running",
                    "Messages being handled",
                    consumer -> consumer.stats().running());
            meters.gauge(
                    "seawall.consumer.concurrency",
                    "Messages that may be handled at once",
                    consumer -> consumer.stats().concurrency());
            meters.gauge(
                    "seawall.consumer.stuck",
                    "Failed messages that the broker will not take",
                    consumer -> consumer.stats().stuck());
            meters.gauge(
                    "seawall.consumer.saturation",
                    "Share of the concurrency in use",
                    consumer -> consumer.stats().saturation());
            meters.gauge(
                    "seawall.consumer.connected",
                    "1 while the broker is reached",
                    consumer -> consumer.stats().isConnected() ? 1 : 0);
            meters.gauge(
                    "seawall.consumer.paused",
                    "1 while a dependency is down",
                    consumer -> consumer.stats().isPaused() ? 1 : 0);
        });
    }

    /**
     * Adds the meters named {@code seawall.outbox.*}, tagged {@code outbox} with this name. Reading them queries the
     * database, at most once a second; while that fails or hangs they are NaN, and a reading does not wait for it.
     */
    public static Registration bind(SeawallMeters to, String name, Outbox bound) {
        RecentOutboxStatus recent = new RecentOutboxStatus();
        return to.bind(Tags.of("outbox", name), bound, meters -> {
            meters.gauge("seawall.outbox.backlog", "Messages not yet published", recent.reading(OutboxStatus::backlog));
            meters.gauge("seawall.outbox.parked", "Messages parked", recent.reading(OutboxStatus::parked));
            meters.gauge(
                    "seawall.outbox.oldest.age.seconds",
                    "Age of the oldest unpublished message",
                    recent.reading(status -> status.oldestAge().toMillis() / 1e3));
        });
    }
}
