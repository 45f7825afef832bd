package dev.seawall.spring.auto.http;

import dev.seawall.spi.http.HttpExchange;
import dev.seawall.spring.auto.common.Fields;
import java.io.IOException;
import org.apache.hc.client5.http.HttpRequestRetryStrategy;
import org.apache.hc.client5.http.protocol.HttpClientContext;
import org.apache.hc.core5.concurrent.Cancellable;
import org.apache.hc.core5.http.EndpointDetails;
import org.apache.hc.core5.http.HttpRequest;
import org.apache.hc.core5.http.HttpResponse;
import org.apache.hc.core5.http.protocol.HttpContext;
import org.apache.hc.core5.util.TimeValue;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.http.client.ClientHttpRequest;
import org.springframework.http.client.ClientHttpResponse;

/** Sends a guarded request through an Apache client that has been built already, so that it stops on time and is sent once. */
final class ApacheRequests {
    private static final ThreadLocal<@Nullable HttpExchange> SENDING = new ThreadLocal<>();

    private ApacheRequests() {}

    /** {@code sender} is Spring's request for that client: {@code request} itself, or one inside it. */
    static ClientHttpResponse execute(ClientHttpRequest request, Object sender, HttpExchange exchange)
            throws IOException {
        Cancellable cancellable = Fields.valueOf(sender, "httpRequest", Cancellable.class);
        if (cancellable != null) {
            exchange.onAbort(cancellable::cancel);
        }
        restrainRetries(Fields.valueOf(sender, "httpClient", Object.class));
        HttpExchange around = SENDING.get();
        SENDING.set(exchange);
        try {
            return request.execute();
        } finally {
            SENDING.set(around);
        }
    }

    /** By default the client repeats even a POST after a 503, and it has no setting for a single request. */
    private static void restrainRetries(@Nullable Object client) {
        for (Object link = client == null ? null : Fields.valueOf(client, "execChain", Object.class);
                link != null;
                link = Fields.valueOf(link, "next", Object.class)) {
            Object handler = Fields.valueOf(link, "handler", Object.class);
            HttpRequestRetryStrategy own =
                    handler == null ? null : Fields.valueOf(handler, "retryStrategy", HttpRequestRetryStrategy.class);
            if (handler != null && own != null && !(own instanceof UnlessGuarded)) {
                new DirectFieldAccessor(handler).setPropertyValue("retryStrategy", new UnlessGuarded(own));
            }
        }
    }

    private record UnlessGuarded(HttpRequestRetryStrategy own) implements HttpRequestRetryStrategy {
        /** A stale pooled connection is no failure of the dependency, so the client still replaces it. */
        @Override
        public boolean retryRequest(HttpRequest request, IOException failure, int count, HttpContext context) {
            HttpExchange guarded = SENDING.get();
            EndpointDetails connection =
                    context instanceof HttpClientContext client ? client.getEndpointDetails() : null;
            boolean mayBeStale = connection != null && connection.getResponseCount() > 0;
            return (guarded == null || (guarded.isIdempotent() && mayBeStale))
                    && own.retryRequest(request, failure, count, context);
        }

        @Override
        public boolean retryRequest(HttpResponse response, int count, HttpContext context) {
            return SENDING.get() == null && own.retryRequest(response, count, context);
        }

        @Override
        public TimeValue getRetryInterval(HttpRequest request, IOException failure, int count, HttpContext context) {
            return own.getRetryInterval(request, failure, count, context);
        }

        @Override
        public TimeValue getRetryInterval(HttpResponse response, int count, HttpContext context) {
            return own.getRetryInterval(response, count, context);
        }
    }
}
