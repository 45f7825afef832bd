package dev.seawall.apache.internal;

import dev.seawall.internal.Urls;
import dev.seawall.spi.http.HttpExchange;
import dev.seawall.spi.http.HttpGuard;
import java.io.IOException;
import java.net.URI;
import java.util.concurrent.CancellationException;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.hc.client5.http.classic.ExecChain;
import org.apache.hc.client5.http.classic.ExecChainHandler;
import org.apache.hc.client5.http.impl.ChainElement;
import org.apache.hc.client5.http.impl.classic.HttpClientBuilder;
import org.apache.hc.client5.http.impl.classic.RequestFailedException;
import org.apache.hc.core5.concurrent.CancellableDependency;
import org.apache.hc.core5.http.ClassicHttpRequest;
import org.apache.hc.core5.http.ClassicHttpResponse;
import org.apache.hc.core5.http.HttpException;
import org.apache.hc.core5.http.HttpHost;
import org.jspecify.annotations.Nullable;

/** The three places in the execution chain where a guarded request is seen, from the outside in. */
public final class GuardHandlers implements ExecChainHandler {
    private final Function<Supplier<URI>, @Nullable HttpGuard> guardFor;
    /** The attempt is not kept in the request's context, because callers share a context between threads. */
    @SuppressWarnings(
            "ThreadLocalUsage") // a builder may be guarded twice, and each set of handlers has its own attempt
    private final ThreadLocal<@Nullable ApacheAttempt> sending = new ThreadLocal<>();

    GuardHandlers(Function<Supplier<URI>, @Nullable HttpGuard> guardFor) {
        this.guardFor = guardFor;
    }

    public static HttpClientBuilder addTo(
            HttpClientBuilder builder, Function<Supplier<URI>, @Nullable HttpGuard> guardFor) {
        GuardHandlers handlers = new GuardHandlers(guardFor);
        return builder.addExecInterceptorFirst("seawall", handlers)
                .addExecInterceptorBefore(ChainElement.PROTOCOL.name(), "seawall-retries", handlers::belowRetries)
                .addExecInterceptorBefore(ChainElement.MAIN_TRANSPORT.name(), "seawall-sending", handlers::connected);
    }

    @Override
    public ClassicHttpResponse execute(ClassicHttpRequest request, ExecChain.Scope scope, ExecChain chain)
            throws IOException, HttpException {
        ApacheAttempt around = sending.get(); // an interceptor may make a request of its own
        sending.set(null);
        try {
            return choose(request, scope, chain);
        } finally {
            sending.set(around);
        }
    }

    private ClassicHttpResponse choose(ClassicHttpRequest request, ExecChain.Scope scope, ExecChain chain)
            throws IOException, HttpException {
        Supplier<URI> target =
                () -> Urls.parse(request.getScheme() + "://" + request.getAuthority() + request.getRequestUri());
        HttpGuard guard = guardFor.apply(target);
        HttpExchange outer = HttpExchange.join(request.getMethod(), target, guard);
        if (outer != null) {
            onCancel(scope, outer::abort);
            HttpHost replica =
                    outer.host().isPresent() && scope.route.getTargetHost().getAddress() == null
                            ? scope.route.getTargetHost()
                            : null;
            return begin(outer).send(request, scope.originalRequest, replica, scope, chain);
        }
        if (guard == null) {
            return chain.proceed(request, scope);
        }
        ApacheRequest guarded = new ApacheRequest(guard, target, request, scope, chain, this);
        onCancel(scope, guarded::cancel);
        try {
            return guarded.execute();
        } catch (IOException failure) {
            throw failure.getCause() instanceof CancellationException
                    ? new RequestFailedException("Request aborted", failure) // in the client's words
                    : failure;
        }
    }

    private static void onCancel(ExecChain.Scope scope, Runnable action) {
        if (scope.originalRequest instanceof CancellableDependency cancellable) {
            cancellable.setDependency(() -> {
                action.run();
                return true;
            });
        }
    }

    ApacheAttempt begin(HttpExchange exchange) {
        ApacheAttempt attempt = new ApacheAttempt(exchange);
        sending.set(attempt);
        return attempt;
    }

    ClassicHttpResponse belowRetries(ClassicHttpRequest request, ExecChain.Scope scope, ExecChain chain)
            throws IOException, HttpException {
        ApacheAttempt attempt = sending.get();
        return attempt == null ? chain.proceed(request, scope) : attempt.sendOnce(request, scope, chain);
    }

    ClassicHttpResponse connected(ClassicHttpRequest request, ExecChain.Scope scope, ExecChain chain)
            throws IOException, HttpException {
        ApacheAttempt attempt = sending.get();
        if (attempt != null) {
            attempt.connected();
        }
        return chain.proceed(request, scope);
    }
}
