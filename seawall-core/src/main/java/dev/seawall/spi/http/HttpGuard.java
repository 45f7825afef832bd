package dev.seawall.spi.http;

import static java.util.Objects.requireNonNull;

import dev.seawall.CallContext;
import dev.seawall.Guard;
import dev.seawall.internal.FeignWarning;
import dev.seawall.internal.Logs;
import dev.seawall.internal.Require;
import dev.seawall.internal.Urls;
import dev.seawall.internal.route.RequestRoutes;
import dev.seawall.spi.Lease;
import java.lang.System.Logger.Level;
import java.net.URI;
import java.time.Duration;
import java.util.EnumSet;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A guard with the options that every guarded HTTP client has. It is immutable; build it once and share it.
 *
 * <p>A body that you close early or never read is not the server's failure. Under a guard with no timeout, a body that
 * nobody has read for a minute or two gives its permit up, and can still be read. If you return a stream out of a call
 * of the same guard, it is still timed, but holds no permit.
 *
 * <p>If a retry is refused after its backoff, the failed response has been discarded already, and the call ends with an
 * {@code IOException}. Discarding a response with a body closes its HTTP/1.1 connection, except with OkHttp used
 * directly.
 *
 * <p>A retry or a hedge of a slow request can arrive while the server is still working on the first attempt. Seawall's
 * idempotency filter answers that with 409, and the client does not hand it to you. It waits for the first attempt if
 * that is still running, and otherwise asks again every 50 to 500 ms until the stored answer is there. Asking again
 * uses up no attempt and no retry budget, and the breaker does not count it. If the deadline comes first, you get an
 * {@code HttpTimeoutException}: the outcome is unknown, so send the request again later with the same key.
 *
 * <p>Another server's 409 is treated the same way if it has a {@code Retry-After} and an earlier attempt went
 * unanswered. Without that header it is retried like a failure. A 409 that no repeat has caused is an answer.
 *
 * <p>The key that {@code withIdempotencyKeys()} adds is a UUID without quotes, as most servers expect. The IETF draft
 * quotes it, and the filter takes both spellings as one key.
 */
public final class HttpGuard {
    private static final System.Logger LOG = Logs.named("dev.seawall");

    enum Option {
        NO_CONTEXT_HEADERS,
        RETRY_SAFE_METHODS_ONLY,
        ADD_IDEMPOTENCY_KEYS,
        KEY_BY_HOST
    }

    /** The idle timeout of streams in nanoseconds, or zero if the deadline covers streams too. */
    final long idleTimeout;

    private final Guard guard;
    private final Set<Option> options;
    private final AtomicBoolean saidItIsOverruled = new AtomicBoolean();
    private final Set<String> said = ConcurrentHashMap.newKeySet();
    final RequestRoutes routes = new RequestRoutes();
    private volatile boolean lookedForFeign;

    private HttpGuard(Guard guard, Set<Option> options, long idleTimeout) {
        this.guard = guard;
        this.options = options;
        this.idleTimeout = idleTimeout;
    }

    /** Returns the guard with no options: it sends the deadline and the priority, and retries the idempotent methods. */
    public static HttpGuard of(Guard guard) {
        return new HttpGuard(requireNonNull(guard, "guard"), EnumSet.noneOf(Option.class), 0);
    }

    /** Keeps the deadline and priority headers from a third party's server. */
    public HttpGuard withoutContextHeaders() {
        return with(Option.NO_CONTEXT_HEADERS);
    }

    /** Treats PUT and DELETE like POST, for a server where they are not idempotent. */
    public HttpGuard withRetryForSafeMethodsOnly() {
        return with(Option.RETRY_SAFE_METHODS_ONLY);
    }

    /**
     * Gives a random {@code Idempotency-Key} to each request that could not be retried without one, and keeps it for
     * every attempt of that request. Use it only with a server that enforces the header.
     */
    public HttpGuard withIdempotencyKeys() {
        return with(Option.ADD_IDEMPOTENCY_KEYS);
    }

    private HttpGuard with(Option option) {
        Set<Option> more = EnumSet.of(option);
        more.addAll(options);
        return new HttpGuard(guard, more, idleTimeout);
    }

    boolean has(Option option) {
        return options.contains(option);
    }

    /**
     * Suits long-lived streams. The deadline then ends when the response is returned; its body may go on for ever,
     * holding its permit, and fails when no data has been delivered for this long.
     */
    public HttpGuard withStreamIdleTimeout(Duration timeout) {
        long idle = Require.positive(timeout, "The stream idle timeout");
        return new HttpGuard(guard, options, idle);
    }

    /**
     * Calls through {@link Guard#forKey} with each request's host and port, such as {@code example.com:443}, so that one
     * bad host harms no other. The guard says which stages are per key.
     */
    public HttpGuard withKeyByHost() {
        return with(Option.KEY_BY_HOST);
    }

    /** Returns the guard. */
    public Guard guard() {
        return guard;
    }

    /** Returns the idle timeout of long-lived streams, if it has one. */
    public Optional<Duration> streamIdleTimeout() {
        return idleTimeout == 0 ? Optional.empty() : Optional.of(Duration.ofNanos(idleTimeout));
    }

    /** For adapters: returns the guard that a request goes through. The target is asked for only if it is a key. */
    public Guard guardFor(Supplier<URI> target) {
        return has(Option.KEY_BY_HOST) ? guard.forKey(Urls.hostAndPort(target.get())) : guard;
    }

    /** For adapters: begins a request that has no route of its own, and goes to no replica. */
    public HttpCall begin(String method, HeaderReader requestHeaders) {
        return begin(method, null, requestHeaders);
    }

    /** For adapters: begins a request. Call it on the caller's thread, before entering the guard. The target is seldom asked for. */
    public HttpCall begin(String method, @Nullable Supplier<URI> target, HeaderReader requestHeaders) {
        if (!lookedForFeign) {
            lookedForFeign = true;
            FeignWarning.logIfFeignIsTheCaller(guard.name(), "Feign's Retryer repeats its requests, even a POST");
        }
        return new HttpCall(
                this,
                method,
                target,
                requestHeaders,
                CallContext.current().withTimeout(guard.timeout(), guard.timeSource()));
    }

    /** For adapters: returns the terms for a response whose body is still arriving. */
    public Lease.Terms bodyLeaseTerms() {
        return idleTimeout == 0 ? Lease.Terms.CALL : Lease.Terms.PERMIT;
    }

    void sayOnce(String problem) {
        if (said.add(problem)) {
            LOG.log(Level.WARNING, "Guard '" + guard.name() + "' " + problem);
        }
    }

    /** Says once that requests do not go through this guard and its options, since another has taken them. */
    @SuppressWarnings("ReferenceEquality")
    void overruledBy(HttpGuard outer) {
        boolean alike = guard == outer.guard && options.equals(outer.options) && idleTimeout == outer.idleTimeout;
        if (!alike && !saidItIsOverruled.getAndSet(true)) {
            LOG.log(
                    Level.WARNING,
                    "A client guarded by '" + guard.name() + "' is used inside one guarded by '" + outer.guard.name()
                            + "'. Each request is guarded once, with the outer guard and its options only."
                            + " Give both the same HttpGuard.");
        }
    }

    @Override
    public String toString() {
        return "HttpGuard[" + guard + "]";
    }
}
