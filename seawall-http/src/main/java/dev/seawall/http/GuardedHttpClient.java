package dev.seawall.http;

import static java.util.Objects.requireNonNull;

import dev.seawall.Guard;
import dev.seawall.internal.FeignWarning;
import dev.seawall.spi.http.HttpExchange;
import dev.seawall.spi.http.HttpGuard;
import java.io.IOException;
import java.net.Authenticator;
import java.net.CookieHandler;
import java.net.ProxySelector;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandler;
import java.net.http.HttpResponse.PushPromiseHandler;
import java.net.http.WebSocket;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import org.jspecify.annotations.Nullable;

/**
 * An {@link HttpClient} whose calls go through a {@link Guard}. It is immutable and thread-safe.
 *
 * <p>The deadline covers the response body, streamed or not. 5xx, 408, 429, transport errors and timeouts are failures;
 * they are retried only where that is safe, and when attempts run out the last response is returned. A timeout is an
 * {@link java.net.http.HttpTimeoutException} and a refusal an {@link IOException}, each with the guard's exception as its
 * cause. WebSockets are not guarded.
 *
 * <p>For a framework that calls {@code sendAsync} only to wait for it, {@code withBlockingSendAsync()} keeps the call
 * on its thread, so that it joins a running call of the same guard.
 *
 * <ul>
 *   <li>Your body handler never sees a response that is discarded for a retry. Once it has been given a body, the call
 *       is repeated only if the handler is {@code ofString}, {@code ofByteArray} or {@code discarding}, so no file or
 *       subscriber gets two.
 *   <li>A POST that could not connect is retried only if the client follows no redirects. Otherwise the connection that
 *       failed may have been the second.
 *   <li>The JDK itself sends a GET once more if its connection is dropped. The guard sees that as one attempt.
 *   <li>{@code close()} and the other lifecycle methods reach the wrapped client from Java 21 on. Java 17 has none.
 * </ul>
 */
@SuppressWarnings("MissingOverride") // the lifecycle methods override nothing until Java 21
public final class GuardedHttpClient extends HttpClient {
    private final HttpSettings settings;
    private final HttpClient delegate;
    private volatile boolean lookedForFeign;

    private GuardedHttpClient(HttpSettings settings) {
        this.settings = settings;
        this.delegate = settings.delegate();
    }

    /** Returns a new client with the JDK's defaults behind {@link Guard#standard}, with this total timeout. */
    public static GuardedHttpClient standard(String name, Duration timeout) {
        Guard guard = Guard.standard(name).timeout(timeout).build();
        return wrap(HttpClient.newHttpClient(), guard);
    }

    /** Returns a client that sends through {@code client}, behind {@code guard}. */
    public static GuardedHttpClient wrap(HttpClient client, Guard guard) {
        return wrap(client, HttpGuard.of(guard));
    }

    /** Like {@link #wrap(HttpClient, Guard)}, with the options set already. */
    public static GuardedHttpClient wrap(HttpClient client, HttpGuard guard) {
        return new GuardedHttpClient(
                new HttpSettings(requireNonNull(client, "client"), requireNonNull(guard, "guard"), false));
    }

    private GuardedHttpClient with(HttpGuard guard) {
        return new GuardedHttpClient(new HttpSettings(delegate, guard, settings.blocksInSendAsync()));
    }

    /** Returns a client that keeps the deadline and priority headers to itself, for a third party's server. */
    public GuardedHttpClient withoutContextHeaders() {
        return with(httpGuard().withoutContextHeaders());
    }

    /** Returns a client that treats PUT and DELETE like POST, for a server where they are not idempotent. */
    public GuardedHttpClient withRetryForSafeMethodsOnly() {
        return with(httpGuard().withRetryForSafeMethodsOnly());
    }

    /**
     * Returns a client that gives a random {@code Idempotency-Key} to each request that could not be retried without
     * one, and keeps it for every attempt of that {@code send}. Use it only with a server that enforces the header.
     */
    public GuardedHttpClient withIdempotencyKeys() {
        return with(httpGuard().withIdempotencyKeys());
    }

    /**
     * Returns a client for long-lived streams. The deadline then ends when the response is returned; its body may go on
     * for ever, holding its permit, and fails when no data has been delivered for this long.
     */
    public GuardedHttpClient withStreamIdleTimeout(Duration timeout) {
        return with(httpGuard().withStreamIdleTimeout(timeout));
    }

    /**
     * Returns a client that calls through {@link Guard#forKey} with each request's host and port, such as {@code
     * example.com:443}, so that one bad host harms no other. The guard says which stages are per key.
     */
    public GuardedHttpClient withKeyByHost() {
        return with(httpGuard().withKeyByHost());
    }

    /**
     * Returns a client for a framework that calls {@code sendAsync} only to wait for it at once. That method then blocks, so
     * its calls stay on the caller's thread and join a running call of the same guard.
     */
    public GuardedHttpClient withBlockingSendAsync() {
        return new GuardedHttpClient(new HttpSettings(delegate, httpGuard(), true));
    }

    /** Returns the guard. */
    public Guard guard() {
        return settings.guard().guard();
    }

    /** Returns the guard with this client's options, to give another client the same. */
    public HttpGuard httpGuard() {
        return settings.guard();
    }

    @Override
    public <T> HttpResponse<T> send(HttpRequest request, BodyHandler<T> handler)
            throws IOException, InterruptedException {
        HttpExchange outer = HttpExchange.join(request.method(), request::uri, httpGuard());
        if (outer != null) {
            return new JoinedSender(outer).send(delegate, request, handler);
        }
        return GuardedSender.blocking(JdkCallAdapter.of(settings, request, handler, null));
    }

    @Override
    public <T> CompletableFuture<HttpResponse<T>> sendAsync(HttpRequest request, BodyHandler<T> handler) {
        return sendAsync(request, handler, null);
    }

    @Override
    public <T> CompletableFuture<HttpResponse<T>> sendAsync(
            HttpRequest request, BodyHandler<T> handler, @Nullable PushPromiseHandler<T> pushes) {
        JdkCallAdapter<T> adapter = JdkCallAdapter.of(settings, request, handler, pushes);
        return settings.blocksInSendAsync() ? GuardedSender.finishedFuture(adapter) : GuardedSender.async(adapter);
    }

    @Override
    public Optional<CookieHandler> cookieHandler() {
        return delegate.cookieHandler();
    }

    @Override
    public Optional<Duration> connectTimeout() {
        return delegate.connectTimeout();
    }

    @Override
    public Redirect followRedirects() {
        return delegate.followRedirects();
    }

    @Override
    public Optional<ProxySelector> proxy() {
        return delegate.proxy();
    }

    @Override
    public SSLContext sslContext() {
        return delegate.sslContext();
    }

    @Override
    public SSLParameters sslParameters() {
        if (!lookedForFeign) { // its Http2Client asks for these only to build a copy of the client
            lookedForFeign = true;
            FeignWarning.logIfFeignIsTheCaller(guard().name(), "Feign replaces it with an unguarded copy");
        }
        return delegate.sslParameters();
    }

    @Override
    public Optional<Authenticator> authenticator() {
        return delegate.authenticator();
    }

    @Override
    public Version version() {
        return delegate.version();
    }

    @Override
    public Optional<Executor> executor() {
        return delegate.executor();
    }

    @Override
    public WebSocket.Builder newWebSocketBuilder() {
        return delegate.newWebSocketBuilder();
    }

    /** Closes the wrapped client, from Java 21 on. Before that it does nothing. */
    public void close() {
        Java21Methods.call(delegate, "close");
    }

    /** Starts an orderly shutdown of the wrapped client, from Java 21 on. Before that it does nothing. */
    public void shutdown() {
        Java21Methods.call(delegate, "shutdown");
    }

    /** Shuts the wrapped client down at once, from Java 21 on. Before that it does nothing. */
    public void shutdownNow() {
        Java21Methods.call(delegate, "shutdownNow");
    }

    /** Returns whether the wrapped client has shut down; before Java 21, false. */
    public boolean isTerminated() {
        return Boolean.TRUE.equals(Java21Methods.call(delegate, "isTerminated"));
    }

    /** Waits for the wrapped client to shut down and returns whether it has; before Java 21, returns true at once. */
    public boolean awaitTermination(Duration duration) throws InterruptedException {
        return Java21Methods.awaitTermination(delegate, duration);
    }

    @Override
    public String toString() {
        return "GuardedHttpClient[" + guard() + "]";
    }
}
