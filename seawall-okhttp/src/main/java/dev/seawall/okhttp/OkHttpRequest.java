package dev.seawall.okhttp;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.seawall.okhttp.internal.NamedReplica;
import dev.seawall.spi.CallTrait;
import dev.seawall.spi.http.BlockingBody;
import dev.seawall.spi.http.BlockingRequest;
import dev.seawall.spi.http.HttpExchange;
import dev.seawall.spi.http.HttpGuard;
import java.io.Closeable;
import java.io.IOException;
import okhttp3.FormBody;
import okhttp3.HttpUrl;
import okhttp3.Interceptor;
import okhttp3.Request;
import okhttp3.RequestBody;
import okhttp3.Response;
import okhttp3.ResponseBody;
import okio.Buffer;
import okio.ForwardingSource;
import okio.Okio;
import okio.Source;
import org.jspecify.annotations.Nullable;

/** One guarded request. Its attempts share OkHttp's one call, so they run one after another on that call's thread. */
final class OkHttpRequest extends BlockingRequest<Response> {
    private static final int SWITCHING_PROTOCOLS = 101;

    private final Interceptor.Chain chain;
    private final TrackedCall call;
    private final @Nullable RecordedRequestBody recorded;
    private final boolean duplex;

    OkHttpRequest(HttpGuard guard, Interceptor.Chain chain, TrackedCall call) {
        super(
                guard,
                chain.request().method(),
                chain.request().url()::uri,
                chain.request()::headers,
                CallTrait.ON_CALLER_THREAD,
                CallTrait.NOT_HEDGED);
        this.chain = chain;
        this.call = call;
        RequestBody body = chain.request().body();
        duplex = body != null && body.isDuplex();
        // A form cannot change, and interceptors that sign requests look for its class.
        recorded = body != null && needsBodyCopy() && !duplex && !(body instanceof FormBody)
                ? new RecordedRequestBody(body)
                : null;
    }

    /** Makes the request that one attempt sends. This is the only place that gives an attempt its address. */
    private Request forAttempt(HttpExchange exchange) throws IOException {
        Request.Builder request = chain.request().newBuilder();
        exchange.replicaUrl(NamedReplica.KEEPS_NAME_IN_TLS).ifPresent(replica -> {
            HttpUrl origin = HttpUrl.get(replica.toString()); // the path is kept as OkHttp has encoded it
            request.url(chain.request()
                    .url()
                    .newBuilder()
                    .scheme(origin.scheme())
                    .host(origin.host())
                    .port(origin.port())
                    .build());
        });
        exchange.headers().forEach(request::header);
        if (recorded != null) {
            request.method(chain.request().method(), recorded);
        }
        return request.build();
    }

    @Override
    protected Response send(HttpExchange exchange) throws IOException {
        OkHttpAttempt attempt = new OkHttpAttempt(call, exchange);
        Response response;
        try {
            response = attempt.send(withShorterTimeouts(exchange), forAttempt(exchange));
        } catch (IOException failure) {
            call.noticeCancel(); // OkHttp closes the socket before it tells the listener
            throw failure;
        }
        ResponseBody body = response.body();
        boolean hasBody = body != null && body.contentLength() != 0 && response.code() != SWITCHING_PROTOCOLS;
        BlockingBody watch = exchange.received(response.code(), response::headers, hasBody);
        return hasBody
                ? response.newBuilder()
                        .body(watched(body, watch, attempt.waits))
                        .build()
                : response;
    }

    /** They end a connect or a handshake whose socket the attempt has not seen, as with a SOCKS proxy. */
    private Interceptor.Chain withShorterTimeouts(HttpExchange exchange) {
        return chain.withConnectTimeout(exchange.shorten(chain.connectTimeoutMillis()), MILLISECONDS)
                .withReadTimeout(exchange.shorten(chain.readTimeoutMillis()), MILLISECONDS);
    }

    private ResponseBody watched(ResponseBody body, BlockingBody watch, AttemptWaits waits) {
        waits.closeOnAbort(body);
        Source source = new ForwardingSource(body.source()) {
            @Override
            public long read(Buffer into, long byteCount) throws IOException {
                return watch.read(() -> {
                    waits.beginWait();
                    try {
                        return super.read(into, byteCount);
                    } catch (IOException failure) {
                        call.noticeCancel();
                        throw failure;
                    } finally {
                        waits.endWait();
                    }
                });
            }

            @Override
            public void close() throws IOException {
                Closeable open = waits.takeBody();
                if (open != null) {
                    watch.close(open);
                }
            }
        };
        return ResponseBody.create(Okio.buffer(source), body.contentType(), body.contentLength());
    }

    @Override
    protected void discard(Response response, HttpExchange exchange) {
        call.attempt = null; // a late abort must not reach the attempt that follows
        if (response.body() != null) {
            response.close(); // which reads on for 100 ms at most, to keep the connection
        }
    }

    @Override
    protected boolean canBeSentAgain() {
        return !chain.call().isCanceled() && !duplex && (recorded == null || recorded.canBeSentAgain());
    }
}
