package dev.seawall.spring.auto.http;

import dev.seawall.CallTimeoutException;
import dev.seawall.internal.Causes;
import dev.seawall.spi.CallTrait;
import dev.seawall.spi.http.BlockingRequest;
import dev.seawall.spi.http.HttpExchange;
import dev.seawall.spi.http.HttpGuard;
import dev.seawall.spi.http.RecordedUpload;
import java.io.IOException;
import java.io.OutputStream;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.net.http.HttpTimeoutException;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpMethod;
import org.springframework.http.StreamingHttpOutputMessage;
import org.springframework.http.client.AbstractClientHttpRequest;
import org.springframework.http.client.ClientHttpRequest;
import org.springframework.http.client.ClientHttpRequestFactory;
import org.springframework.http.client.ClientHttpResponse;
import org.springframework.http.client.JdkClientHttpRequestFactory;
import org.springframework.util.FastByteArrayOutputStream;

/** Collects a request, and hands it to the real factory once for each attempt. Its body is streamed as it would have been. */
final class GuardedRequest extends AbstractClientHttpRequest implements StreamingHttpOutputMessage {
    /** The URI with the service's name in it, and how to move the balanced URI to the instance that an attempt is to call. */
    record Balanced(URI named, BiFunction<URI, Boolean, URI> addressOfAttempt) {
        static final String ATTRIBUTE = Balanced.class.getName();
    }

    private final ClientHttpRequestFactory factory;
    private final ClientBridges bridges;
    private final GuardChooser guards;
    private final URI uri;
    private final HttpMethod method;
    private @Nullable Body streamed;
    private @Nullable FastByteArrayOutputStream buffered;
    private volatile boolean bodyWasWritten;

    GuardedRequest(
            ClientHttpRequestFactory factory, ClientBridges bridges, GuardChooser guards, URI uri, HttpMethod method) {
        this.factory = factory;
        this.bridges = bridges;
        this.guards = guards;
        this.uri = uri;
        this.method = method;
    }

    @Override
    public HttpMethod getMethod() {
        return method;
    }

    @Override
    public URI getURI() {
        return uri;
    }

    @Override
    public void setBody(Body body) {
        streamed = body;
    }

    @Override
    protected OutputStream getBodyInternal(HttpHeaders headers) {
        if (buffered == null) {
            buffered = new FastByteArrayOutputStream();
        }
        return buffered;
    }

    @Override
    protected ClientHttpResponse executeInternal(HttpHeaders headers) throws IOException {
        Balanced balanced = (Balanced) getAttributes().remove(Balanced.ATTRIBUTE);
        HttpGuard guard = guards.guardFor(balanced == null ? uri : balanced.named(), balanced != null);
        if (guard == null) {
            return copyFor(uri, Map.of(), null).execute();
        }
        try {
            return new Attempts(guard, balanced).execute();
        } catch (SocketTimeoutException timeout) {
            throw factory instanceof JdkClientHttpRequestFactory && timeout.getCause() instanceof CallTimeoutException
                    ? (IOException) new HttpTimeoutException(timeout.getMessage())
                            .initCause(timeout.getCause()) // in that client's words
                    : timeout;
        }
    }

    private ClientHttpRequest copyFor(URI target, Map<String, String> addedHeaders, @Nullable RecordedUpload upload)
            throws IOException {
        ClientHttpRequest request = factory.createRequest(target, method);
        getHeaders().forEach((name, values) -> request.getHeaders().addAll(name, values));
        addedHeaders.forEach(request.getHeaders()::set);
        request.getAttributes().putAll(getAttributes());
        Body body = streamed;
        if (buffered != null) {
            buffered.writeTo(request.getBody());
        } else if (body != null && request instanceof StreamingHttpOutputMessage streaming) {
            streaming.setBody(new Body() {
                @Override
                public void writeTo(OutputStream out) throws IOException {
                    write(body, out, upload);
                }

                @Override
                public boolean repeatable() {
                    return body.repeatable();
                }
            });
        } else if (body != null) {
            write(body, request.getBody(), upload);
        }
        return request;
    }

    private void write(Body body, OutputStream out, @Nullable RecordedUpload upload) throws IOException {
        bodyWasWritten = true;
        if (upload == null) {
            body.writeTo(out);
        } else {
            upload.write(body::writeTo, out);
        }
    }

    private final class Attempts extends BlockingRequest<ClientHttpResponse> {
        private final @Nullable Balanced balanced;
        private final @Nullable RecordedUpload upload;
        private final AtomicBoolean isFirst = new AtomicBoolean(true);

        Attempts(HttpGuard guard, @Nullable Balanced balanced) {
            super(
                    guard,
                    method.name(),
                    () -> balanced == null ? uri : balanced.named(),
                    SpringHeaders.reader(getHeaders()),
                    traitsFor(streamed));
            this.balanced = balanced;
            upload = streamed != null && !streamed.repeatable() && (needsBodyCopy() || balanced != null)
                    ? new RecordedUpload()
                    : null;
        }

        /** This is the only place that gives an attempt its address. */
        private URI nextAddress(HttpExchange exchange) throws IOException {
            return balanced == null
                    ? exchange.replicaUrl(bridges.keepsNameInTls()).orElse(uri)
                    : balanced.addressOfAttempt().apply(uri, isFirst.getAndSet(false));
        }

        @Override
        protected ClientHttpResponse send(HttpExchange exchange) throws IOException {
            ClientHttpRequest request = copyFor(nextAddress(exchange), exchange.headers(), upload);
            exchange.isSentTo(request.getURI()); // the application's factory may have rewritten it
            try {
                return new StoppableResponse(bridges.send(request, exchange), exchange);
            } catch (IOException failure) {
                // Without a body, this cannot be told from a failure to follow the redirect that answered the request.
                if (streamed != null && !bodyWasWritten && Causes.isFailureToConnect(failure)) {
                    exchange.wasNeverSent();
                }
                throw failure;
            }
        }

        @Override
        protected boolean canBeSentAgain() {
            return upload != null
                    ? upload.canBeSentAgain()
                    : streamed == null || streamed.repeatable() || !bodyWasWritten;
        }

        @Override
        protected void discard(ClientHttpResponse response, HttpExchange exchange) {
            ((StoppableResponse) response).discard();
        }
    }

    private static CallTrait[] traitsFor(@Nullable Body body) {
        return body == null || body.repeatable()
                ? new CallTrait[] {CallTrait.NEEDS_INTERRUPT}
                : new CallTrait[] {CallTrait.NEEDS_INTERRUPT, CallTrait.NOT_HEDGED};
    }
}
