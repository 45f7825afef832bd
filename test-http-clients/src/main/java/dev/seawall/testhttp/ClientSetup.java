package dev.seawall.testhttp;

import dev.seawall.testhttp.ScriptedServer.Wire;
import java.net.Authenticator;
import java.net.CookieManager;
import java.net.InetSocketAddress;
import java.net.PasswordAuthentication;
import java.net.ProxySelector;
import java.net.http.HttpClient;
import java.util.function.Supplier;

/**
 * How a test wants its client built. The client keeps cookies if it can, has its host's own retries on, and has no timeout
 * of its own that a test could reach.
 *
 * @param proxy an HTTP proxy, or null
 * @param oneConnection whether its pool is limited to one connection
 * @param password what its authenticator asks when a server challenges it, or null for no authenticator
 */
public record ClientSetup(
        Wire wire,
        boolean followsRedirects,
        InetSocketAddress proxy,
        boolean oneConnection,
        Supplier<String> password) {
    public ClientSetup(Wire wire, boolean followsRedirects, InetSocketAddress proxy, boolean oneConnection) {
        this(wire, followsRedirects, proxy, oneConnection, null);
    }

    public Authenticator jdkAuthenticator() {
        return new Authenticator() {
            @Override
            protected PasswordAuthentication getPasswordAuthentication() {
                return new PasswordAuthentication("ann", password.get().toCharArray());
            }
        };
    }

    public static ClientSetup on(Wire wire) {
        return new ClientSetup(wire, false, null, false);
    }

    public boolean usesTls() {
        return wire != Wire.HTTP_1;
    }

    public boolean usesHttp2() {
        return wire == Wire.HTTP_2_TLS;
    }

    public HttpClient newJdkClient() throws Exception {
        HttpClient.Builder client = HttpClient.newBuilder()
                .version(usesHttp2() ? HttpClient.Version.HTTP_2 : HttpClient.Version.HTTP_1_1)
                .followRedirects(followsRedirects ? HttpClient.Redirect.ALWAYS : HttpClient.Redirect.NEVER)
                .cookieHandler(new CookieManager())
                .proxy(ProxySelector.of(proxy));
        if (password != null) {
            client.authenticator(jdkAuthenticator());
        }
        return (usesTls() ? client.sslContext(TestTls.context()) : client).build();
    }
}
