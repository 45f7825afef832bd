package dev.seawall.apache.internal;

import dev.seawall.internal.Urls;
import dev.seawall.spi.http.HttpExchange;
import java.io.IOException;
import java.net.InetAddress;
import java.net.URI;
import java.util.Optional;
import org.apache.hc.client5.http.HttpRoute;
import org.apache.hc.core5.http.HttpHost;
import org.apache.hc.core5.http.HttpRequest;
import org.apache.hc.core5.net.URIAuthority;

/** Points a request at a replica. The client can connect to an IP address, and still use the server's name for TLS. */
final class ReplicaRoutes {
    private ReplicaRoutes() {}

    static URIAuthority authorityOf(URI url) {
        String hostAndPort = Urls.hostAndPort(url);
        int colon = hostAndPort.lastIndexOf(':');
        return new URIAuthority(
                hostAndPort.substring(0, colon).replace("[", "").replace("]", ""),
                url.getRawAuthority().endsWith(hostAndPort.substring(colon))
                        ? Integer.parseInt(hostAndPort.substring(colon + 1))
                        : -1);
    }

    /** Gives the requests the authority that the replica expects, and returns where to connect. */
    static HttpHost address(HttpHost replica, HttpExchange exchange, HttpRequest... requests) throws IOException {
        Optional<URIAuthority> named =
                exchange.host().map(host -> authorityOf(URI.create(replica.getSchemeName() + "://" + host)));
        for (HttpRequest request : requests) {
            request.setScheme(replica.getSchemeName());
            request.setAuthority(named.orElseGet(() -> new URIAuthority(replica)));
        }
        int port = replica.getPort() >= 0 ? replica.getPort() : isSecure(replica) ? 443 : 80;
        return new HttpHost(
                replica.getSchemeName(),
                named.isPresent() ? InetAddress.getByName(replica.getHostName()) : null,
                named.map(URIAuthority::getHostName).orElse(replica.getHostName()),
                port);
    }

    /** Returns a route like the one that the client has planned, through the same proxy, to another target. */
    static HttpRoute to(HttpHost target, HttpRoute planned) {
        return planned.getProxyHost() == null
                ? new HttpRoute(target, planned.getLocalAddress(), isSecure(target))
                : new HttpRoute(target, planned.getLocalAddress(), planned.getProxyHost(), isSecure(target));
    }

    private static boolean isSecure(HttpHost host) {
        return host.getSchemeName().equalsIgnoreCase("https");
    }
}
