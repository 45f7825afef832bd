package dev.seawall.okhttp;

import static java.util.Objects.requireNonNull;

import dev.seawall.Guard;
import dev.seawall.spi.http.HttpGuard;
import java.net.URI;
import java.util.function.Function;
import okhttp3.HttpUrl;
import okhttp3.Interceptor;
import okhttp3.OkHttpClient;
import org.jspecify.annotations.Nullable;

/**
 * Puts OkHttp's calls behind a {@link Guard}. The result is a plain {@link OkHttpClient} that shares the given one's pool
 * and dispatcher, and clients made with its {@code newBuilder()} are guarded too.
 *
 * <p>The deadline covers the response body. A timeout is a {@link java.net.SocketTimeoutException} and a refusal an
 * {@link java.io.IOException}, each with the guard's exception as its cause. WebSockets are not guarded.
 *
 * <ul>
 *   <li>Your application interceptors see one call, and an {@code Idempotency-Key} that they add counts. Network
 *       interceptors and event listeners see each attempt.
 *   <li>{@code enqueue} carries the deadline and the priority of the code that calls it. Time in the dispatcher's queue
 *       counts toward the timeout. A call whose deadline passes there sends nothing, but OkHttp runs its callback only
 *       when its turn comes.
 *   <li>{@code Call.cancel()} ends the call during an attempt, a backoff, a wait for a permit, or the body. A timeout
 *       does not cancel the call, so Retrofit's adapters report it.
 *   <li>What OkHttp's cache answers counts neither for nor against the server, and a fresh response is served even
 *       while the guard refuses calls. Only the first hit of a URL takes a permit and a turn of the rate limit.
 *   <li>OkHttp would send a POST again after finding its pooled connection closed. Instead, a connection that has
 *       carried no such request in the last 20 ms is checked first, which takes about a millisecond.
 * </ul>
 */
public final class GuardedOkHttp {
    private GuardedOkHttp() {}

    /** Returns a client like this one, behind the guard. */
    public static OkHttpClient wrap(OkHttpClient client, Guard guard) {
        return wrap(client, HttpGuard.of(guard));
    }

    /** Returns a client like this one, behind the guard and with its options. */
    public static OkHttpClient wrap(OkHttpClient client, HttpGuard guard) {
        requireNonNull(guard, "guard");
        return install(client, url -> guard);
    }

    /**
     * Returns a client that asks for each request's guard. Where the answer is null, the request is sent as the given client
     * would send it. The function may be asked more than once for a request.
     */
    public static OkHttpClient wrapChoosing(OkHttpClient client, Function<URI, @Nullable HttpGuard> guardFor) {
        requireNonNull(guardFor, "guardFor");
        return install(client, url -> guardFor.apply(url.uri()));
    }

    private static OkHttpClient install(OkHttpClient client, Function<HttpUrl, @Nullable HttpGuard> guardFor) {
        GuardInterceptor guarding = new GuardInterceptor(guardFor);
        for (Interceptor existing : client.interceptors()) {
            if (existing instanceof GuardInterceptor earlier) {
                guarding = guarding.orElse(earlier);
            }
        }
        guarding.cache.hasCache = client.cache() != null;
        OkHttpClient.Builder builder =
                client.newBuilder().socketFactory(ReportingSocketFactory.around(client.socketFactory()));
        builder.interceptors().removeIf(each -> each instanceof GuardInterceptor || each instanceof CallTracker);
        builder.networkInterceptors().removeIf(NetworkInterceptor.class::isInstance);
        CallTracker tracker = new CallTracker(guarding, client.eventListenerFactory());
        builder.interceptors().add(0, tracker);
        // First, or OkHttp would send a POST again when another one fails to read the response.
        builder.networkInterceptors().add(0, new NetworkInterceptor());
        // The guard comes last, so that it sees the URL and the idempotency key that the other interceptors have set.
        return builder.addInterceptor(guarding).eventListenerFactory(tracker).build();
    }
}
