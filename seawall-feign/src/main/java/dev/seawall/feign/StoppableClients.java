package dev.seawall.feign;

import static java.util.Objects.requireNonNull;

import dev.seawall.apache.internal.SingleRequestClient;
import dev.seawall.http.GuardedHttpClient;
import dev.seawall.http.internal.StoppableConnection;
import dev.seawall.http.internal.UrlConnections;
import dev.seawall.internal.Logs;
import dev.seawall.okhttp.GuardedOkHttp;
import dev.seawall.okhttp.internal.CacheOnly;
import dev.seawall.okhttp.internal.NamedReplica;
import feign.Client;
import feign.Request;
import feign.hc5.ApacheHttp5Client;
import feign.http2client.Http2Client;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.net.HttpURLConnection;
import java.net.URL;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import javax.net.ssl.HostnameVerifier;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.SSLSocketFactory;
import okhttp3.OkHttpClient;
import org.apache.hc.client5.http.classic.HttpClient;
import org.jspecify.annotations.Nullable;

/**
 * Connects each of Feign's own clients to the bridge of its library. It knows them by name, and keeps each library in a class
 * of its own, since any but the default client may be missing from the class path.
 */
final class StoppableClients {
    private static final System.Logger LOG = Logs.named("dev.seawall");
    private static final Set<String> WARNED_OF = ConcurrentHashMap.newKeySet();

    private StoppableClients() {}

    static Client of(Client client) {
        try {
            // A subclass that sends in its own way is not the client that it extends.
            Class<?> sender = client.getClass()
                    .getMethod("execute", Request.class, Request.Options.class)
                    .getDeclaringClass();
            return switch (sender.getName()) {
                case "feign.Client$Default", "feign.DefaultClient" -> onUrlConnection(client, sender);
                case "feign.hc5.ApacheHttp5Client" -> OnApache.of(client);
                case "feign.okhttp.OkHttpClient" -> OnOkHttp.of(client);
                case "feign.http2client.Http2Client" -> sender == client.getClass() ? OnJdkClient.of(client) : client;
                default -> client;
            };
        } catch (ReflectiveOperationException | RuntimeException | LinkageError unreachable) {
            if (WARNED_OF.add(client.getClass().getName())) {
                LOG.log(
                        Level.WARNING,
                        "Seawall cannot look into " + client.getClass().getName()
                                + ", so a guard cannot stop its calls."
                                + " On the module path, open that client's package to dev.seawall.feign, and add the"
                                + " module dev.seawall.apache for hc5 or dev.seawall.okhttp for okhttp.",
                        unreachable);
            }
            return client;
        }
    }

    /** {@code type} is the default client's class in this release of Feign. The original may extend it, as for a proxy. */
    @SuppressWarnings("deprecation") // The class that replaces Client.Default is missing from Feign 13.6.
    private static Client onUrlConnection(Client original, Class<?> type) throws ReflectiveOperationException {
        Method getConnection = type.getMethod("getConnection", URL.class);
        SSLSocketFactory sockets = (SSLSocketFactory) field(type, "sslContextFactory", original);
        HostnameVerifier verifier = (HostnameVerifier) field(type, "hostnameVerifier", original);
        boolean streamsRequests = Boolean.TRUE.equals(field(type, "disableRequestBuffering", original));
        StoppableConnection.Opener opener = url -> {
            HttpURLConnection connection = (HttpURLConnection) call(getConnection, original, url);
            if (sockets != null && connection instanceof HttpsURLConnection secure) {
                secure.setSSLSocketFactory(sockets);
            }
            if (verifier != null && connection instanceof HttpsURLConnection secure) {
                secure.setHostnameVerifier(verifier);
            }
            return connection;
        };
        UrlConnections connections = new UrlConnections();
        StoppableClient.Sender sender =
                (request, options, exchange) -> new Client.Default(null, null, streamsRequests) {
                    @Override
                    public HttpURLConnection getConnection(URL url) throws IOException {
                        return connections.stoppable(opener.open(url), opener, exchange);
                    }
                }.execute(request, options);
        return new StoppableClient(original, sender, null, false);
    }

    private static final class OnApache {
        static Client of(Client original) throws ReflectiveOperationException {
            HttpClient client = (HttpClient) requireNonNull(field(original.getClass(), "client", original));
            Class.forName(
                    SingleRequestClient.class.getName()); // A missing module is reported now, and fails no request.
            StoppableClient.Sender sender = (request, options, exchange) ->
                    new ApacheHttp5Client(new SingleRequestClient(client, exchange)).execute(request, options);
            return new StoppableClient(original, sender, null, true);
        }
    }

    /** OkHttp's adapter is given no guard, so all it does is join the exchange. */
    private static final class OnOkHttp {
        static Client of(Client original) throws ReflectiveOperationException {
            OkHttpClient client = (OkHttpClient) requireNonNull(field(original.getClass(), "delegate", original));
            Client joining = new feign.okhttp.OkHttpClient(GuardedOkHttp.wrapChoosing(client, url -> null));
            Client cache = client.cache() == null ? null : new feign.okhttp.OkHttpClient(CacheOnly.client(client));
            return new StoppableClient(
                    original,
                    (request, options, exchange) -> joining.execute(request, options),
                    cache,
                    NamedReplica.KEEPS_NAME_IN_TLS);
        }
    }

    /** Feign makes a plain copy of its client whenever a request's options differ, so the adapter goes around the chosen one. */
    private static final class OnJdkClient {
        static Client of(Client original) throws ReflectiveOperationException {
            Method clientFor = original.getClass().getDeclaredMethod("getOrCreateClient", Request.Options.class);
            clientFor.setAccessible(true);
            StoppableClient.Sender sender = (request, options, exchange) -> {
                var chosen = (java.net.http.HttpClient) call(clientFor, original, options);
                return new Http2Client(GuardedHttpClient.wrap(chosen, exchange.guard())).execute(request, options);
            };
            return new StoppableClient(original, sender, null, false);
        }
    }

    /** Feign's clients have no getters for what they were built from. */
    private static @Nullable Object field(Class<?> owner, String name, Client client)
            throws ReflectiveOperationException {
        Field field = owner.getDeclaredField(name);
        field.setAccessible(true);
        return field.get(client);
    }

    private static Object call(Method method, Client client, Object argument) throws IOException {
        try {
            return method.invoke(client, argument);
        } catch (ReflectiveOperationException failure) {
            if (failure.getCause() instanceof IOException own) {
                throw own;
            }
            throw failure.getCause() instanceof RuntimeException own ? own : new IllegalStateException(failure);
        }
    }
}
