package dev.seawall.apache.internal;

import dev.seawall.internal.Causes;
import dev.seawall.spi.http.HttpCall;
import dev.seawall.spi.http.HttpExchange;
import java.io.IOException;
import java.io.InputStream;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import org.apache.hc.client5.http.ClientProtocolException;
import org.apache.hc.client5.http.HttpRoute;
import org.apache.hc.client5.http.classic.ExecChain;
import org.apache.hc.client5.http.classic.ExecRuntime;
import org.apache.hc.client5.http.impl.classic.RequestFailedException;
import org.apache.hc.client5.http.protocol.HttpClientContext;
import org.apache.hc.core5.concurrent.ComplexCancellable;
import org.apache.hc.core5.http.ClassicHttpRequest;
import org.apache.hc.core5.http.ClassicHttpResponse;
import org.apache.hc.core5.http.EndpointDetails;
import org.apache.hc.core5.http.HttpEntity;
import org.apache.hc.core5.http.HttpException;
import org.apache.hc.core5.http.HttpHost;
import org.apache.hc.core5.http.NoHttpResponseException;
import org.apache.hc.core5.http.io.entity.InputStreamEntity;
import org.jspecify.annotations.Nullable;

/**
 * One attempt. It has a connection of its own that can be aborted, and it leaves the client's retry strategy only one
 * failure to mend: a stale pooled connection under an idempotent request.
 *
 * <p>Turning the strategy off would change the client's unguarded requests too. But no strategy is asked about a request
 * whose entity cannot be repeated, so after a failure the request carries such an entity on its way out.
 */
final class ApacheAttempt {
    private static final HttpEntity NOT_REPEATABLE = new InputStreamEntity(InputStream.nullInputStream(), null);

    private final HttpExchange exchange;
    /** The client makes a new request for each redirect and retry. It limits their number, so this list is bounded. */
    private final List<ClassicHttpRequest> requests = new ArrayList<>(1);

    private @Nullable IdentityHashMap<ClassicHttpRequest, @Nullable HttpEntity> replacedEntities;
    private boolean connected;

    ApacheAttempt(HttpExchange exchange) {
        this.exchange = exchange;
    }

    /** The client makes redirects from {@code original}. This is the only place that gives an attempt a replica's address. */
    ClassicHttpResponse send(
            ClassicHttpRequest request,
            ClassicHttpRequest original,
            @Nullable HttpHost replica,
            ExecChain.Scope scope,
            ExecChain chain)
            throws IOException {
        HttpRoute route = scope.route;
        if (replica != null) {
            HttpHost target = ReplicaRoutes.address(replica, exchange, request, original);
            route = ReplicaRoutes.to(target, route);
        }
        ComplexCancellable cancellable = new ComplexCancellable();
        exchange.onAbort(cancellable::cancel);
        ExecRuntime runtime = scope.execRuntime.fork(cancellable);
        boolean answered = false;
        try {
            ClassicHttpResponse response = chain.proceed(
                    request, new ExecChain.Scope(scope.exchangeId, route, original, runtime, scope.clientContext));
            answered = true;
            return response;
        } catch (HttpException violation) {
            throw new ClientProtocolException(violation.getMessage(), violation); // as the client itself would
        } catch (RuntimeException fromApplication) { // such as its credentials provider
            if (replacedEntities == null && Causes.find(fromApplication, IOException.class) == null) {
                exchange.wasDecidedByClient();
            }
            throw fromApplication;
        } finally {
            if (!answered) {
                runtime.discardEndpoint();
            }
            if (replacedEntities != null) {
                replacedEntities.forEach(ClassicHttpRequest::setEntity);
            }
        }
    }

    ClassicHttpResponse sendOnce(ClassicHttpRequest request, ExecChain.Scope scope, ExecChain chain)
            throws IOException, HttpException {
        if (replacedEntities != null) {
            throw new RequestFailedException(
                    "An interceptor has repeated a failed request, which only its guard may do");
        }
        requests.add(request);
        connected = false;
        try {
            ClassicHttpResponse response = chain.proceed(request, scope);
            if (HttpCall.isFailure(response.getCode())) {
                stopClientsRetries();
            }
            return response;
        } catch (IOException failure) {
            if (!connected) {
                exchange.wasNeverSent();
            }
            // A redirect may have turned a POST into a GET.
            boolean idempotent = exchange.isIdempotent() || request.getMethod().equals("GET");
            if (!(connected && idempotent && isStale(failure, scope.clientContext))) {
                stopClientsRetries();
            }
            throw failure;
        }
    }

    void connected() {
        connected = true;
        exchange.wasSent();
    }

    private static boolean isStale(IOException failure, HttpClientContext context) {
        return (failure instanceof NoHttpResponseException || failure instanceof SocketException) && wasPooled(context);
    }

    /** Returns whether the request's connection has carried an earlier response, and so may have gone stale in the pool. */
    static boolean wasPooled(HttpClientContext context) {
        EndpointDetails connection = context.getEndpointDetails();
        return connection != null && connection.getResponseCount() > 0;
    }

    private void stopClientsRetries() {
        IdentityHashMap<ClassicHttpRequest, @Nullable HttpEntity> replaced = new IdentityHashMap<>();
        requests.forEach(request -> replaced.put(request, request.getEntity()));
        requests.forEach(request -> request.setEntity(NOT_REPEATABLE));
        replacedEntities = replaced;
    }
}
