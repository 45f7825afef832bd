package dev.seawall.apache.internal;

import dev.seawall.spi.CallTrait;
import dev.seawall.spi.http.BlockingBody;
import dev.seawall.spi.http.BlockingRequest;
import dev.seawall.spi.http.HeaderReader;
import dev.seawall.spi.http.HttpExchange;
import dev.seawall.spi.http.HttpGuard;
import dev.seawall.spi.http.RecordedUpload;
import java.io.IOException;
import java.io.OutputStream;
import java.net.URI;
import java.util.Arrays;
import java.util.function.Supplier;
import org.apache.hc.client5.http.classic.ExecChain;
import org.apache.hc.client5.http.impl.classic.CloseableHttpResponse;
import org.apache.hc.core5.http.ClassicHttpRequest;
import org.apache.hc.core5.http.ClassicHttpResponse;
import org.apache.hc.core5.http.Header;
import org.apache.hc.core5.http.HttpEntity;
import org.apache.hc.core5.http.HttpHost;
import org.apache.hc.core5.http.HttpMessage;
import org.apache.hc.core5.http.io.entity.HttpEntityWrapper;
import org.apache.hc.core5.http.io.support.ClassicRequestBuilder;
import org.apache.hc.core5.io.CloseMode;
import org.apache.hc.core5.io.Closer;
import org.jspecify.annotations.Nullable;

/** One guarded request. Its attempts share the caller's context, so they run one after another on the caller's thread. */
final class ApacheRequest extends BlockingRequest<ClassicHttpResponse> {
    private final ClassicHttpRequest request;
    private final ExecChain.Scope scope;
    private final ExecChain chain;
    private final GuardHandlers handlers;
    private final @Nullable RecordedEntity recorded;

    ApacheRequest(
            HttpGuard guard,
            Supplier<URI> target,
            ClassicHttpRequest request,
            ExecChain.Scope scope,
            ExecChain chain,
            GuardHandlers handlers) {
        super(guard, request.getMethod(), target, headersOf(request), CallTrait.ON_CALLER_THREAD, CallTrait.NOT_HEDGED);
        this.request = request;
        this.scope = scope;
        this.chain = chain;
        this.handlers = handlers;
        HttpEntity entity = request.getEntity();
        recorded = entity != null && needsBodyCopy() ? new RecordedEntity(entity) : null;
    }

    private static HeaderReader headersOf(HttpMessage message) {
        return name -> Arrays.stream(message.getHeaders(name))
                .map(Header::getValue)
                .filter(value -> value != null)
                .toList();
    }

    @Override
    protected ClassicHttpResponse send(HttpExchange exchange) throws IOException {
        HttpHost replica = exchange.replicaUrl(true)
                .map(url -> new HttpHost(url.getScheme(), ReplicaRoutes.authorityOf(url)))
                .orElse(null);
        ClassicHttpResponse response = handlers.begin(exchange)
                .send(
                        forAttempt(request, exchange),
                        forAttempt(scope.originalRequest, exchange),
                        replica,
                        scope,
                        chain);
        HttpEntity entity = response.getEntity();
        boolean hasBody = entity != null && entity.isStreaming() && entity.getContentLength() != 0;
        BlockingBody body = exchange.received(response.getCode(), headersOf(response), hasBody);
        if (!hasBody) {
            return response;
        }
        response.setEntity(new WatchedEntity(entity, body));
        return CloseableHttpResponse.create(
                response,
                (unused, mode) -> body.close(() -> {
                    if (mode == CloseMode.IMMEDIATE) {
                        exchange.abort();
                        Closer.closeQuietly(response);
                    } else {
                        response.close();
                    }
                }));
    }

    /**
     * Makes the request that one attempt sends, as a copy, since the client's handlers change what they are given.
     */
    private ClassicHttpRequest forAttempt(ClassicHttpRequest of, HttpExchange exchange) {
        ClassicHttpRequest copy = ClassicRequestBuilder.copy(of).build();
        exchange.headers().forEach(copy::setHeader);
        if (recorded != null) {
            copy.setEntity(recorded);
        }
        return copy;
    }

    @Override
    protected void discard(ClassicHttpResponse response, HttpExchange exchange) {
        exchange.abort(); // closing alone would wait for the rest of the body
        Closer.closeQuietly(response);
    }

    @Override
    protected boolean canBeSentAgain() {
        return recorded == null || recorded.upload.canBeSentAgain();
    }

    private static final class RecordedEntity extends HttpEntityWrapper {
        private final RecordedUpload upload = new RecordedUpload();

        RecordedEntity(HttpEntity original) {
            super(original);
        }

        @Override
        public void writeTo(OutputStream out) throws IOException {
            upload.write(super::writeTo, out);
        }
    }
}
