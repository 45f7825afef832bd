package dev.seawall.spring.auto.http;

import dev.seawall.internal.AbandonableStream;
import dev.seawall.spi.http.BlockingBody;
import dev.seawall.spi.http.HttpExchange;
import dev.seawall.spring.auto.common.Fields;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.client.ClientHttpRequest;
import org.springframework.http.client.ClientHttpResponse;

/**
 * The response of any of Spring's request factories, with its body under the deadline. The JDK's, Jetty's and Reactor's
 * clients stop at an interrupt, or when their body is closed. Apache's and {@code HttpURLConnection} need to be told.
 */
final class StoppableResponse implements ClientHttpResponse {
    private final ClientHttpResponse response;
    private final HttpExchange exchange;
    private final BlockingBody watch;
    private final boolean isUrlConnection;

    private @Nullable InputStream raw;
    private @Nullable InputStream watched;

    private StoppableResponse(ClientHttpResponse response, HttpExchange exchange, boolean isUrlConnection)
            throws IOException {
        this.response = response;
        this.exchange = exchange;
        this.isUrlConnection = isUrlConnection;

        int status = response.getStatusCode().value();
        this.watch =
                exchange.received(status, SpringHeaders.reader(response.getHeaders()), status != 204 && status != 304);
    }

    static StoppableResponse send(ClientHttpRequest request, HttpExchange exchange) throws IOException {
        Object sender = Objects.requireNonNullElse(
                Fields.valueOf(request, "request", ClientHttpRequest.class), request); // if it buffers
        HttpURLConnection connection = Fields.valueOf(sender, "connection", HttpURLConnection.class);
        boolean isApache = sender.getClass().getSimpleName().equals("HttpComponentsClientHttpRequest");
        AtomicReference<@Nullable HttpURLConnection> untilAnswered = new AtomicReference<>(connection);
        if (connection != null) {
            // An abort reaches neither a connect, nor a read of the body.
            connection.setConnectTimeout(exchange.shorten(connection.getConnectTimeout()));
            connection.setReadTimeout(exchange.shorten(connection.getReadTimeout()));
            exchange.onAbort(() -> Optional.ofNullable(untilAnswered.get()).ifPresent(HttpURLConnection::disconnect));
        }
        exchange.throwIfAborted();
        StoppableResponse response = new StoppableResponse(
                isApache ? ApacheRequests.execute(request, sender, exchange) : request.execute(),
                exchange,
                connection != null);
        untilAnswered.set(null); // afterwards it may be back in the JDK's pool
        if (!isApache) {
            // A response that buffers would first read the whole body, so close the one under it.
            ClientHttpResponse unbuffered =
                    connection == null ? Fields.valueOf(response.response, "response", ClientHttpResponse.class) : null;
            exchange.onAbort(() -> (unbuffered == null ? response.rawBody() : unbuffered.getBody()).close());
        }
        return response;
    }

    private synchronized InputStream rawBody() throws IOException {
        if (raw == null) {
            raw = isUrlConnection
                    ? new AbandonableStream(
                            response.getBody(), response.getHeaders().getContentLength())
                    : response.getBody();
        }
        return raw;
    }

    @Override
    public HttpStatusCode getStatusCode() throws IOException {
        return response.getStatusCode();
    }

    @Override
    public String getStatusText() throws IOException {
        return response.getStatusText();
    }

    @Override
    public HttpHeaders getHeaders() {
        return response.getHeaders();
    }

    @Override
    public InputStream getBody() throws IOException {
        if (response.getClass()
                .getSimpleName()
                .startsWith("Buffering")) { // it gives the whole body to everyone who asks
            return watch.open(response::getBody);
        }
        if (watched == null) {
            watched = watch.open(this::rawBody);
        }
        return watched;
    }

    /** Closing alone would read the rest of the body. */
    void discard() {
        exchange.abort();
        if (!isUrlConnection) {
            closeQuietly(response);
        }
    }

    @Override
    public void close() {
        closeQuietly(isUrlConnection ? this::drainAndClose : response);
    }

    /** As Spring does, to keep the connection, but through the stream that can be abandoned. */
    private void drainAndClose() throws IOException {
        try (InputStream body = rawBody()) {
            body.transferTo(OutputStream.nullOutputStream());
        }
    }

    private void closeQuietly(Closeable body) {
        try {
            watch.close(body);
        } catch (IOException ignored) {
            // As in Spring's own responses.
        }
    }
}
