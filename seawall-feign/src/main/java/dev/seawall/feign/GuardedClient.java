package dev.seawall.feign;

import dev.seawall.CallRejectedException;
import dev.seawall.http.internal.HelperThreads;
import dev.seawall.internal.Logs;
import dev.seawall.okhttp.internal.CacheOnly;
import dev.seawall.spi.http.BlockingBody;
import dev.seawall.spi.http.BlockingRequest;
import dev.seawall.spi.http.HeaderReader;
import dev.seawall.spi.http.HttpExchange;
import dev.seawall.spi.http.HttpGuard;
import feign.Client;
import feign.Request;
import feign.Response;
import feign.Util;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.net.URI;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Guards the requests of any Feign client. Feign's interface cannot stop one, so the client that does the sending, however
 * deep down, joins each attempt's {@link HttpExchange}. If none does, the user is told.
 */
final class GuardedClient implements Client {
    private static final System.Logger LOG = Logs.named("dev.seawall");

    private final Client delegate;
    private final Function<Request, @Nullable HttpGuard> guardFor;
    private final AtomicBoolean warned = new AtomicBoolean();
    private volatile boolean knownToJoin;

    GuardedClient(Client delegate, Function<Request, @Nullable HttpGuard> guardFor) {
        this.delegate = delegate;
        this.guardFor = guardFor;
        this.knownToJoin = delegate instanceof StoppableClient;
    }

    @Override
    public Response execute(Request request, Request.Options options) throws IOException {
        HttpGuard guard = guardFor.apply(request);
        if (guard == null
                || HttpExchange.join(request.httpMethod().name(), new RequestUrl(request.url()), guard) != null) {
            return delegate.execute(request, options);
        }
        try {
            return new FeignRequest(guard, request, options).execute();
        } catch (IOException failure) {
            Response cached = failure.getCause() instanceof CallRejectedException ? fromCache(request, options) : null;
            if (cached == null) {
                throw failure;
            }
            return cached;
        }
    }

    /** A fresh response in OkHttp's cache needs no server, so it is served even while the guard refuses calls. */
    private @Nullable Response fromCache(Request request, Request.Options options) {
        Client cache = delegate instanceof StoppableClient stoppable ? stoppable.cache : null;
        if (cache == null || request.httpMethod() != Request.HttpMethod.GET) {
            return null;
        }
        try {
            Response response = cache.execute(request, options);
            if (response.status() != CacheOnly.MISS) {
                return response;
            }
            response.close();
        } catch (IOException missed) {
            // The caller gets the guard's refusal.
        }
        return null;
    }

    private static HeaderReader headersOf(Map<String, Collection<String>> headers) {
        return name -> {
            List<String> values = new ArrayList<>(0);
            headers.forEach((key, own) -> {
                if (name.equalsIgnoreCase(key)) {
                    values.addAll(own);
                }
            });
            return values;
        };
    }

    private void checkJoined(HttpExchange exchange, boolean mustHaveTriedToSend) {
        if (knownToJoin) {
            return;
        }
        if (exchange.wasJoined()) {
            knownToJoin = true;
        } else if (mustHaveTriedToSend && !warned.getAndSet(true)) {
            LOG.log(
                    Level.WARNING,
                    "Guard '" + exchange.guard().guard().name() + "' cannot reach the sockets of Feign's client "
                            + delegate.getClass().getName() + ". A call may overrun its deadline, and that client's own"
                            + " retries may repeat a POST. If it wraps one of Feign's default, hc5, okhttp and java11"
                            + " clients, pass that one through GuardedFeign.stoppable.");
        }
    }

    private final class FeignRequest extends BlockingRequest<Response> {
        private final Request request;
        private final Request.Options options;

        FeignRequest(HttpGuard guard, Request request, Request.Options options) {
            super(guard, request.httpMethod().name(), new RequestUrl(request.url()), headersOf(request.headers()));
            this.request = request;
            this.options = options;
        }

        @Override
        protected Response send(HttpExchange exchange) throws IOException {
            Request copy = forAttempt(exchange);
            Response response;
            try {
                response = delegate.execute(copy, knownToJoin ? options : shortened(exchange));
            } catch (IOException failure) {
                checkJoined(exchange, true);
                throw failure;
            }
            checkJoined(exchange, response.status() != 503); // which a load balancer makes up when it has no instance
            Response.Body body = response.body();
            boolean hasBody =
                    body != null && !body.isRepeatable() && !Integer.valueOf(0).equals(body.length());
            BlockingBody watch = exchange.received(response.status(), headersOf(response.headers()), hasBody);
            return hasBody
                    ? response.toBuilder().body(new WatchedBody(body, watch)).build()
                    : response;
        }

        /** Makes the request that one attempt sends. A load balancer further in may still replace its address. */
        private Request forAttempt(HttpExchange exchange) throws IOException {
            boolean keepsName = delegate instanceof StoppableClient stoppable && stoppable.keepsNameInTls;
            String url = exchange.replicaUrl(keepsName).map(URI::toString).orElse(request.url());
            Map<String, Collection<String>> headers = new LinkedHashMap<>(request.headers());
            exchange.headers().forEach((name, value) -> {
                headers.keySet().removeIf(name::equalsIgnoreCase);
                headers.put(name, List.of(value));
            });
            return Request.create(
                    request.httpMethod(), url, headers, request.body(), request.charset(), request.requestTemplate());
        }

        /** The connect timeout stays as it is, since the java11 client builds a new client for each value of it. */
        private Request.Options shortened(HttpExchange exchange) {
            return new Request.Options(
                    options.connectTimeout(),
                    options.connectTimeoutUnit(),
                    exchange.shorten(options.readTimeoutMillis()),
                    TimeUnit.MILLISECONDS,
                    options.isFollowRedirects());
        }

        @Override
        protected void discard(Response response, HttpExchange exchange) {
            exchange.abort(); // closing alone may wait for the rest of the body
            if (exchange.wasJoined()) {
                Util.ensureClosed(response);
            } else {
                HelperThreads.execute(() -> Util.ensureClosed(response));
            }
        }
    }
}
