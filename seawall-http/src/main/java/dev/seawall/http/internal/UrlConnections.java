package dev.seawall.http.internal;

import dev.seawall.spi.http.HttpExchange;
import java.net.HttpURLConnection;
import javax.net.ssl.HttpsURLConnection;
import org.jspecify.annotations.Nullable;

/** Makes the {@code HttpURLConnection}s of one client stoppable. Keep one of these for each client. */
public final class UrlConnections {
    /** The JDK pools connections by their socket factory, so this is kept for as long as the one that it wraps stays the same. */
    private volatile @Nullable TlsSockets tlsSockets;

    /** Returns a stand-in for the connection, which the exchange can abort and which sends an unsafe request once. */
    public HttpURLConnection stoppable(
            HttpURLConnection first, StoppableConnection.Opener forRedirects, HttpExchange exchange) {
        HttpURLConnection connection =
                new StoppableConnection(watchTls(first), url -> watchTls(forRedirects.open(url)), exchange);
        exchange.onAbort(connection::disconnect);
        return connection;
    }

    private HttpURLConnection watchTls(HttpURLConnection connection) {
        if (connection instanceof HttpsURLConnection secure) {
            TlsSockets sockets = tlsSockets;
            if (sockets == null || !sockets.wraps(secure.getSSLSocketFactory())) {
                sockets = new TlsSockets(secure.getSSLSocketFactory());
                tlsSockets = sockets;
            }
            secure.setSSLSocketFactory(sockets);
        }
        return connection;
    }
}
