package dev.seawall.spring.auto.http;

import dev.seawall.spi.http.BlockingBody;
import dev.seawall.spi.http.HttpExchange;
import java.io.IOException;
import java.io.InputStream;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.client.ClientHttpResponse;

/** The response of any of Spring's request factories, with its body under the deadline. */
final class StoppableResponse implements ClientHttpResponse {
    private final ClientHttpResponse response;
    private final HttpExchange exchange;
    private final BlockingBody watch;

    private @Nullable InputStream watched;

    StoppableResponse(ClientHttpResponse response, HttpExchange exchange) throws IOException {
        this.response = response;
        this.exchange = exchange;

        HttpHeaders headers = response.getHeaders();
        this.watch = exchange.received(
                response.getStatusCode().value(),
                SpringHeaders.reader(headers),
                !"0".equals(headers.getFirst(HttpHeaders.CONTENT_LENGTH)));
    }

    /** A response that buffers gives the whole body to everyone who asks for it. */
    static boolean buffers(ClientHttpResponse response) {
        return response.getClass().getSimpleName().startsWith("Buffering");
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
        if (watched == null || buffers(response)) {
            watched = watch.open(response::getBody);
        }
        return watched;
    }

    /** It aborts first, because closing alone would read the rest of the body. */
    void discard() {
        exchange.abort();
        close();
    }

    @Override
    public void close() {
        try {
            watch.close(response);
        } catch (IOException ignored) {
            // Spring's own responses ignore a failure to close too.
        }
    }
}
