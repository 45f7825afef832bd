package dev.seawall.messaging.internal.consumer;

import dev.seawall.Guard;
import dev.seawall.Retry;
import dev.seawall.TimeSource;
import dev.seawall.messaging.internal.Envelope;
import dev.seawall.messaging.internal.Transport;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** What a consumer was built with. Times are in nanoseconds.
 *
 * @param handle runs the handler under the deadline, and returns why it failed, or null if the work is done
 */
public record ConsumerSettings(
        String name,
        Transport transport,
        String queue,
        Function<Envelope, @Nullable Thrown> handle,
        Guard deadline,
        int minConcurrency,
        int maxConcurrency,
        int maxReadAhead,
        Retry retry,
        Predicate<Throwable> rejects,
        Predicate<Throwable> outages,
        long outagePatience,
        long drainTimeout,
        TimeSource time) {
    /** {@code metOutage} says whether a guarded call in the handler had met an outage. */
    public record Thrown(Throwable exception, boolean metOutage) {}
}
