package dev.seawall.apache.internal;

import dev.seawall.spi.http.HttpCall;
import dev.seawall.spi.http.HttpExchange;
import java.io.IOException;
import java.io.OutputStream;
import java.net.URI;
import org.apache.hc.client5.http.classic.HttpClient;
import org.apache.hc.client5.http.classic.methods.HttpUriRequestBase;
import org.apache.hc.client5.http.config.Configurable;
import org.apache.hc.client5.http.config.RequestConfig;
import org.apache.hc.client5.http.impl.classic.CloseableHttpClient;
import org.apache.hc.client5.http.impl.classic.CloseableHttpResponse;
import org.apache.hc.client5.http.protocol.HttpClientContext;
import org.apache.hc.core5.http.ClassicHttpRequest;
import org.apache.hc.core5.http.ClassicHttpResponse;
import org.apache.hc.core5.http.HttpEntity;
import org.apache.hc.core5.http.HttpHost;
import org.apache.hc.core5.http.HttpResponse;
import org.apache.hc.core5.http.io.entity.HttpEntityWrapper;
import org.apache.hc.core5.http.protocol.HttpContext;
import org.apache.hc.core5.io.CloseMode;
import org.jspecify.annotations.Nullable;

/**
 * Stands in for any Apache client while one guarded request is sent. It changes only the request, so it needs no reflection and
 * works through any wrapper. But it can stop the client's retries only if the request has an entity, as all of Feign's do.
 */
public final class SingleRequestClient extends CloseableHttpClient implements Configurable {
    private static final URI ROOT = URI.create("/");

    private final HttpClient client;
    private final HttpExchange exchange;

    public SingleRequestClient(HttpClient client, HttpExchange exchange) {
        this.client = client;
        this.exchange = exchange;
    }

    @Override
    protected CloseableHttpResponse doExecute(HttpHost target, ClassicHttpRequest request, HttpContext given)
            throws IOException {
        HttpClientContext context = (HttpClientContext) given;
        HttpUriRequestBase abortable = new HttpUriRequestBase(request.getMethod(), ROOT);
        abortable.setScheme(request.getScheme());
        abortable.setAuthority(request.getAuthority());
        abortable.setPath(request.getPath());
        abortable.setHeaders(request.getHeaders());
        if (request.getEntity() != null) {
            abortable.setEntity(new EntityAgainstRetries(request.getEntity(), context, exchange.isIdempotent()));
        }
        HttpHost connectTo = exchange.host().isEmpty()
                ? target
                : ReplicaRoutes.address(new HttpHost(request.getScheme(), request.getAuthority()), exchange, abortable);
        exchange.onAbort(abortable::cancel);
        try {
            ClassicHttpResponse response = client.executeOpen(connectTo, abortable, context);
            if (context.getRedirectLocations() != null
                    && context.getRedirectLocations().size() > 0) {
                exchange.wasSent();
            }
            return CloseableHttpResponse.adapt(response);
        } finally {
            // The client notes its exchange as it begins, and the request once it has a connection to send it on.
            if (context.getExchangeId() != null && context.getRequest() == null) {
                exchange.wasNeverSent();
            } else {
                exchange.wasSent();
            }
        }
    }

    @Override
    public RequestConfig getConfig() {
        return client instanceof Configurable configured ? configured.getConfig() : RequestConfig.DEFAULT;
    }

    @Override
    public void close(CloseMode mode) {}

    @Override
    public void close() {}

    /**
     * The client does not retry a request whose entity cannot be repeated, and Feign gives every request an entity. This
     * one can be repeated for a redirect, for authentication, and if it is idempotent, after a stale pooled connection.
     */
    private static final class EntityAgainstRetries extends HttpEntityWrapper {
        private final HttpClientContext context;
        private final boolean idempotent;
        private boolean written;
        private @Nullable HttpResponse responseBeforeWriting;

        EntityAgainstRetries(HttpEntity entity, HttpClientContext context, boolean idempotent) {
            super(entity);
            this.context = context;
            this.idempotent = idempotent;
        }

        @Override
        public void writeTo(OutputStream out) throws IOException {
            written = true;
            responseBeforeWriting = context.getResponse();
            super.writeTo(out);
        }

        @Override
        @SuppressWarnings("ReferenceEquality")
        public boolean isRepeatable() {
            HttpResponse response = context.getResponse();
            if (response != null && response != responseBeforeWriting) {
                return !HttpCall.isFailure(response.getCode());
            }
            return !written || (idempotent && ApacheAttempt.wasPooled(context));
        }
    }
}
