package dev.seawall.apache;

import static java.util.Objects.requireNonNull;

import dev.seawall.Guard;
import dev.seawall.apache.internal.GuardHandlers;
import dev.seawall.spi.http.HttpGuard;
import java.net.URI;
import java.util.function.Function;
import org.apache.hc.client5.http.impl.classic.HttpClientBuilder;
import org.jspecify.annotations.Nullable;

/**
 * Puts the calls of Apache HttpClient 5's classic API behind a {@link Guard}, by adding to the builder's execution chain.
 *
 * <p>The deadline covers the wait for the pool, and the response body. A timeout is a
 * {@link java.net.SocketTimeoutException} and a refusal an {@link java.io.IOException}, each with the guard's exception as
 * its cause.
 *
 * <p>{@code abort()} on the request ends the call wherever it is waiting. Closing a response reads the rest of its
 * body, as always with this client, but only until the deadline.
 */
public final class GuardedApache {
    private GuardedApache() {}

    /** Makes the builder's clients call through the guard, and returns the builder. */
    public static HttpClientBuilder install(HttpClientBuilder builder, Guard guard) {
        return install(builder, HttpGuard.of(guard));
    }

    /** Makes the builder's clients call through the guard with its options, and returns the builder. */
    public static HttpClientBuilder install(HttpClientBuilder builder, HttpGuard guard) {
        requireNonNull(guard, "guard");
        return GuardHandlers.addTo(builder, target -> guard);
    }

    /**
     * Makes the builder's clients ask for each request's guard, and returns the builder. Where the answer is null, the
     * request is sent as it would have been before, with the client's own retries.
     */
    public static HttpClientBuilder installChoosing(
            HttpClientBuilder builder, Function<URI, @Nullable HttpGuard> guardFor) {
        requireNonNull(guardFor, "guardFor");
        return GuardHandlers.addTo(builder, target -> guardFor.apply(target.get()));
    }
}
