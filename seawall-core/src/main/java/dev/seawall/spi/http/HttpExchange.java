package dev.seawall.spi.http;

import static java.util.Objects.requireNonNull;

import dev.seawall.Attempt;
import dev.seawall.CallContext;
import dev.seawall.internal.CallbackFailures;
import dev.seawall.internal.Nanos;
import dev.seawall.spi.Verdict;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One attempt of a {@link BlockingRequest}, as the code that sends it sees it. Only {@link #abort()} and the response's
 * body are for other threads than the attempt's.
 */
public final class HttpExchange {
    private static final ThreadLocal<@Nullable HttpExchange> SENDING = new ThreadLocal<>();
    private static final CallbackFailures HOOK_FAILURES = new CallbackFailures("an HTTP client");
    /** A client's timeout is set this much later than the deadline, so that the guard's own timer fires first. */
    private static final long SLACK_MILLIS = 20;

    final BlockingBody body = new BlockingBody(this::abort);

    private final HttpGuard guard;
    private final HttpCall call;
    private final Supplier<URI> target;
    private final HttpAttempt attempt;
    private final CallContext context = CallContext.current();
    private final List<AutoCloseable> abortHooks = new ArrayList<>(2);
    private volatile boolean aborted;
    private boolean joined;
    private int sends;

    /** The path that a client further in will see, if something has changed it. */
    private @Nullable URI sentTo;

    private boolean neverSent;
    private boolean decidedByClient;
    private @Nullable Verdict verdict;

    HttpExchange(HttpGuard guard, HttpCall call, Supplier<URI> target) {
        this.guard = guard;
        this.call = call;
        this.target = target;
        this.attempt = call.beginAttempt();
        Attempt.current().onCancel(this::abort);
    }

    /**
     * Returns the exchange in which a client further out, such as Feign, is sending this same request on this thread.
     * If there is one, do not guard the request again: send it once, and tell the exchange how to abort it and whether it
     * was sent. The host may differ, since a load balancer may have replaced it.
     *
     * @param own the guard that the request would have had otherwise, if any
     */
    public static @Nullable HttpExchange join(String method, Supplier<URI> target, @Nullable HttpGuard own) {
        HttpExchange outer = SENDING.get();
        if (outer == null
                || !outer.call.method.equals(method)
                || !(target.equals(outer.target) || outer.isFor(target.get()))) {
            return null;
        }
        outer.joined = true;
        if (own != null) {
            own.overruledBy(outer.guard);
        }
        return outer;
    }

    /** Tells this request from others made on its way, such as one for a token. A load balancer may have added a path prefix. */
    private boolean isFor(URI inner) {
        String path = pathOf(sentTo == null ? target.get() : sentTo);
        return path.equals("/") ? pathOf(inner).equals(path) : pathOf(inner).endsWith(path);
    }

    private static String pathOf(URI uri) {
        String path = uri.normalize().getPath();
        return path == null || path.isEmpty() ? "/" : path;
    }

    /** Returns whether a client further in has called {@link #join}. */
    public boolean wasJoined() {
        return joined;
    }

    /** Returns the guard and the options of the request. */
    public HttpGuard guard() {
        return guard;
    }

    /** Returns the headers to set on this attempt's request, in place of any that have the same names. */
    public Map<String, String> headers() {
        return attempt.headers();
    }

    /** As {@link HttpAttempt#replicaUrl}. */
    public Optional<URI> replicaUrl(boolean keepsNameInTls) throws IOException {
        try {
            return attempt.replicaUrl(keepsNameInTls);
        } catch (IOException none) {
            neverSent = true;
            throw none;
        }
    }

    /** As {@link HttpAttempt#host()}. A client that has joined the exchange sets it too. */
    public Optional<String> host() {
        return attempt.host();
    }

    /** As {@link HttpAttempt#cannotSetHost}. */
    public void cannotSetHost(String property) {
        attempt.cannotSetHost(property);
    }

    /** Says that the request has been given another path, by which {@link #join} is to know it. */
    public void isSentTo(URI rewritten) {
        sentTo = rewritten;
    }

    /** Returns whether the request may reach the server twice, as when the client replaces a stale connection. */
    public boolean isIdempotent() {
        return call.isIdempotent();
    }

    /**
     * Shortens one of the client's own timeouts, in milliseconds and zero for none, to just more than any wait that the
     * guard would allow. It is for the waits that an abort cannot reach.
     */
    public int shorten(int timeoutMillis) {
        long allowed = Math.max(context.remaining().map(Nanos::of).orElse(Nanos.NEVER), guard.idleTimeout) / 1_000_000
                + SLACK_MILLIS;
        return allowed < (timeoutMillis == 0 ? Integer.MAX_VALUE : timeoutMillis) ? (int) allowed : timeoutMillis;
    }

    /**
     * Closes the hook when the request or its body must stop: usually on another thread, and at once if that has
     * happened. It must end whatever the client is waiting for, and leave a connection alone that is back in the pool.
     */
    public void onAbort(AutoCloseable hook) {
        requireNonNull(hook, "hook");
        synchronized (this) {
            if (!aborted) {
                abortHooks.add(hook);
                return;
            }
        }
        run(hook);
    }

    /** Runs the hooks, once. */
    public void abort() {
        synchronized (this) {
            if (aborted) {
                return;
            }
            aborted = true;
        }
        abortHooks.forEach(HttpExchange::run);
    }

    private static void run(AutoCloseable hook) {
        try {
            hook.close();
        } catch (Throwable thrown) {
            HOOK_FAILURES.accept(thrown);
        }
    }

    /** Call it before a step that an earlier abort would not stop. */
    public void throwIfAborted() throws IOException {
        if (aborted) {
            throw new InterruptedIOException("The request was aborted");
        }
    }

    /** Says that a server may have received the request. It outweighs {@link #wasNeverSent()}. Say it again for each redirect that is followed. */
    public void wasSent() {
        sends++;
    }

    /** Says that the request did not leave, as when no connection was made. Even a POST is then retried. */
    public void wasNeverSent() {
        neverSent = true;
    }

    /**
     * Says that the response or the exception tells nothing of the server's health, since it comes from the client's cache
     * or from the application's own code, such as an authenticator. It is neither retried nor counted by the breaker.
     */
    public void wasDecidedByClient() {
        decidedByClient = true;
    }

    boolean isDecidedByClient() {
        return decidedByClient;
    }

    /** Gives the response's head to the guard, and returns what its body, if it has one, must be read through. */
    public BlockingBody received(int status, HeaderReader headers, boolean hasBody) {
        if (sends++ == 1) {
            attempt.wasAnsweredDirectly();
        }
        verdict = attempt.judge(status, headers);
        if (!hasBody
                || decidedByClient
                || status == 101
                || status == 204
                || status == 304
                || call.method.equals("HEAD")) {
            body.end(null);
        }
        return body;
    }

    Verdict verdict() {
        return requireNonNull(verdict, "The adapter has not called received");
    }

    <R> R send(BlockingRequest<R> request) throws IOException {
        HttpExchange outer = SENDING.get();
        SENDING.set(this);
        try {
            return request.send(this);
        } finally {
            SENDING.set(outer);
            if (neverSent && sends == 0) {
                attempt.wasNeverSent();
            }
        }
    }
}
