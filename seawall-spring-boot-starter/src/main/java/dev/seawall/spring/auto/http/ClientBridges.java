package dev.seawall.spring.auto.http;

import static java.util.Objects.requireNonNull;

import dev.seawall.apache.internal.BuiltClients;
import dev.seawall.http.internal.InterruptibleWait;
import dev.seawall.http.internal.JdkFailures;
import dev.seawall.http.internal.JdkHostHeader;
import dev.seawall.http.internal.UrlConnections;
import dev.seawall.internal.Urls;
import dev.seawall.spi.http.HttpExchange;
import dev.seawall.spring.auto.common.Fields;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URL;
import java.net.http.HttpClient;
import java.net.http.HttpResponse;
import org.apache.hc.core5.concurrent.Cancellable;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpMethod;
import org.springframework.http.client.AbstractClientHttpRequestFactoryWrapper;
import org.springframework.http.client.ClientHttpRequest;
import org.springframework.http.client.ClientHttpRequestFactory;
import org.springframework.http.client.ClientHttpResponse;
import org.springframework.http.client.HttpComponentsClientHttpRequestFactory;
import reactor.netty.Connection;

/** Hands the requests of one Spring factory to the bridge of the library that sends them. */
final class ClientBridges {
    private static final String MEND =
            "a call may overrun its deadline, or a POST be sent twice. Use a version of Spring that Seawall supports, or open Spring's package to it.";

    private final ClientHttpRequestFactory factory;
    private final boolean onApache;
    private final UrlConnections urlConnections = new UrlConnections();
    private volatile @Nullable Object preparedApacheClient;

    ClientBridges(ClientHttpRequestFactory factory) {
        this.factory = factory;
        Object sender =
                factory instanceof AbstractClientHttpRequestFactoryWrapper wrapper ? wrapper.getDelegate() : factory;
        this.onApache = sender instanceof HttpComponentsClientHttpRequestFactory;
    }

    /** Whether the client can call a replica's IP address, and still check the server's name. */
    boolean keepsNameInTls() {
        return onApache;
    }

    /** Sends the request once. Spring's classes for the libraries are not public, so they are known by name. */
    ClientHttpResponse send(ClientHttpRequest request, HttpExchange exchange) throws IOException {
        Object sender = unbuffered(request);
        exchange.throwIfAborted();
        ClientHttpResponse response;
        switch (sender.getClass().getSimpleName()) {
            case "HttpComponentsClientHttpRequest" -> {
                prepareApache(sender, exchange);
                return request
                        .execute(); // Closing this client's body would read it to its end, and the abort needs no help.
            }
            case "SimpleClientHttpRequest" -> response = onUrlConnection(request, sender, exchange);
            case "JdkClientHttpRequest" -> response = onJdkClient(request, sender, exchange);
            default -> { // Such as Jetty's and Reactor's clients.
                exchange.host().ifPresent(host -> request.getHeaders().set(HttpHeaders.HOST, host));
                response = interruptibly(request, exchange);
            }
        }
        // A response that buffers would first read the whole body, so an abort closes the body of the one under it.
        ClientHttpResponse raw = StoppableResponse.buffers(response)
                ? Fields.expected(response, "response", ClientHttpResponse.class, MEND)
                : null;
        exchange.onAbort(() -> closeBody(raw == null ? response : raw));
        return response;
    }

    private static void closeBody(ClientHttpResponse response) throws IOException {
        if (response.getClass().getSimpleName().equals("ReactorClientHttpResponse")) {
            OnReactor.closeBody(response);
        } else {
            response.getBody().close();
        }
    }

    /** Spring's stream cannot be closed until the connection's event loop has subscribed it, so that loop closes it. */
    private static final class OnReactor {
        static void closeBody(ClientHttpResponse response) throws IOException {
            InputStream body = response.getBody();
            Connection connection = Fields.expected(response, "connection", Connection.class, MEND);
            if (connection == null) {
                body.close();
                return;
            }
            try {
                connection.channel().eventLoop().execute(() -> closeQuietly(body));
            } catch (IllegalStateException backInThePool) {
                // The whole body has arrived, so nothing waits for it.
            }
        }

        private static void closeQuietly(InputStream body) {
            try {
                body.close();
            } catch (IOException ignored) {
                // Its reader has gone.
            }
        }
    }

    private static ClientHttpResponse interruptibly(ClientHttpRequest request, HttpExchange exchange)
            throws IOException {
        InterruptibleWait wait = InterruptibleWait.begin(exchange);
        try {
            return request.execute();
        } finally {
            wait.end();
        }
    }

    private static Object unbuffered(ClientHttpRequest request) {
        Object inner = request.getClass().getSimpleName().equals("BufferingClientHttpRequestWrapper")
                ? Fields.expected(request, "request", ClientHttpRequest.class, MEND)
                : Fields.valueOf(
                        request, "request", ClientHttpRequest.class); // The application may have a wrapper too.
        return inner == null ? request : inner;
    }

    @SuppressWarnings("ReferenceEquality")
    private void prepareApache(Object sender, HttpExchange exchange) {
        // This stops even a client that the handlers cannot be added to.
        Cancellable cancellable = Fields.expected(sender, "httpRequest", Cancellable.class, MEND);
        if (cancellable != null) {
            exchange.onAbort(cancellable::cancel);
        }
        Object client = Fields.expected(sender, "httpClient", Object.class, MEND);
        if (client != null && client != preparedApacheClient) {
            try {
                BuiltClients.addHandlers(client);
            } catch (ReflectiveOperationException | RuntimeException missed) {
                Fields.reportMiss(
                        client,
                        "execChain",
                        "that client's own retries may repeat a POST. Pass its builder through GuardedApache.installChoosing(builder, url -> null), or call disableAutomaticRetries().");
            }
            preparedApacheClient = client;
        }
    }

    private ClientHttpResponse onUrlConnection(ClientHttpRequest request, Object sender, HttpExchange exchange)
            throws IOException {
        HttpURLConnection connection = Fields.expected(sender, "connection", HttpURLConnection.class, MEND);
        if (connection != null) {
            Fields.replace(
                    sender,
                    "connection",
                    urlConnections.stoppable(connection, url -> open(url, request.getMethod()), exchange));
        }
        try {
            ClientHttpResponse response = request.execute();
            response.getStatusCode(); // After writing a body, Spring returns without waiting for the response.
            return response;
        } catch (RuntimeException failure) {
            if (JdkFailures.comesFromApplication(failure)) {
                exchange.wasDecidedByClient();
            }
            throw failure;
        }
    }

    private HttpURLConnection open(URL url, HttpMethod method) throws IOException {
        Object sender = unbuffered(factory.createRequest(Urls.parse(url.toString()), method));
        return requireNonNull(Fields.valueOf(sender, "connection", HttpURLConnection.class));
    }

    private static ClientHttpResponse onJdkClient(ClientHttpRequest request, Object sender, HttpExchange exchange)
            throws IOException {
        exchange.host().ifPresent(host -> {
            if (JdkHostHeader.CAN_BE_SET) {
                request.getHeaders().set(HttpHeaders.HOST, host);
            } else {
                exchange.cannotSetHost(JdkHostHeader.PROPERTY);
            }
        });
        try {
            ClientHttpResponse response = interruptibly(request, exchange);
            if (response.getStatusCode().is5xxServerError()) { // only there does it matter, and reflection is slow
                HttpResponse<?> own = Fields.valueOf(response, "response", HttpResponse.class);
                if (own != null && own.previousResponse().isEmpty()) {
                    exchange.wasSent();
                }
            }
            return response;
        } catch (IOException | RuntimeException failure) {
            HttpClient client = Fields.expected(
                    sender,
                    "httpClient",
                    HttpClient.class,
                    "a POST that could not connect may not be retried. Use a version of Spring that Seawall supports.");
            if (client != null && JdkFailures.provesNeverSent(client, failure)) {
                exchange.wasNeverSent();
            } else if (JdkFailures.comesFromApplication(failure)) {
                exchange.wasDecidedByClient();
            }
            throw failure;
        }
    }
}
