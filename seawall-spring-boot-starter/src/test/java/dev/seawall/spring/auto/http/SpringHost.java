package dev.seawall.spring.auto.http;

import static dev.seawall.testhttp.ClientFeature.BOUNDED_POOL;
import static dev.seawall.testhttp.ClientFeature.CLOSES_STALLED_BODY_LATE;
import static dev.seawall.testhttp.ClientFeature.COOKIES;
import static dev.seawall.testhttp.ClientFeature.HTTP_2;
import static dev.seawall.testhttp.ClientFeature.RESENDS_DROPPED_GET;
import static dev.seawall.testhttp.ClientFeature.SURVIVES_STALE_POST;
import static dev.seawall.testhttp.ClientFeature.UNCHECKED_EXCEPTIONS;

import dev.seawall.testhttp.ClientFeature;
import dev.seawall.testhttp.ClientSetup;
import dev.seawall.testhttp.TestTls;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.SSLSocketFactory;
import org.apache.hc.client5.http.auth.UsernamePasswordCredentials;
import org.apache.hc.client5.http.config.RequestConfig;
import org.apache.hc.client5.http.impl.classic.HttpClients;
import org.apache.hc.client5.http.impl.io.PoolingHttpClientConnectionManagerBuilder;
import org.apache.hc.client5.http.ssl.DefaultClientTlsStrategy;
import org.apache.hc.core5.http.HttpHost;
import org.springframework.http.client.ClientHttpRequestFactory;
import org.springframework.http.client.HttpComponentsClientHttpRequestFactory;
import org.springframework.http.client.JdkClientHttpRequestFactory;
import org.springframework.http.client.ReactorClientHttpRequestFactory;
import org.springframework.http.client.SimpleClientHttpRequestFactory;
import reactor.netty.http.client.HttpClient;

/** The libraries under Spring's clients, built as a user would, with nothing of Seawall's in them. */
@SuppressWarnings("ImmutableEnumChecker")
enum SpringHost {
    APACHE(COOKIES, BOUNDED_POOL, ClientFeature.NAME_IN_TLS),
    JDK(HTTP_2, COOKIES, RESENDS_DROPPED_GET),
    URL_CONNECTION(RESENDS_DROPPED_GET, CLOSES_STALLED_BODY_LATE, SURVIVES_STALE_POST),
    REACTOR(UNCHECKED_EXCEPTIONS);

    final Set<ClientFeature> features;

    SpringHost(ClientFeature... features) {
        this.features = Set.of(features);
    }

    /** Returns what the library, as Spring drives it, does not do with or without a guard. */
    Map<String, String> exemptions() {
        String noRedirects = "Spring streams a POST or a PUT, and the JDK then follows no redirect";
        return switch (this) {
            case APACHE, JDK -> Map.of();
            case URL_CONNECTION ->
                Map.of(
                        "redirectsAreTheSame",
                        noRedirects,
                        "aPostIsRetriedIfNoConnectionWasMadeUnlessThatFollowedARedirect",
                        noRedirects);
            case REACTOR ->
                Map.of(
                        "aProxyIsUsedTheSame",
                        "Reactor uses a proxy only as a tunnel, which the test's server is not",
                        "aHangingHandshakeIsATimeout",
                        "Reactor goes on connecting for its pool after the caller has gone");
        };
    }

    ClientHttpRequestFactory newFactory(ClientSetup setup) throws Exception {
        return switch (this) {
            case APACHE -> apache(setup);
            case JDK -> new JdkClientHttpRequestFactory(setup.newJdkClient());
            case URL_CONNECTION -> urlConnection(setup);
            case REACTOR -> new ReactorClientHttpRequestFactory(reactor(setup));
        };
    }

    private static ClientHttpRequestFactory apache(ClientSetup setup) throws Exception {
        return new HttpComponentsClientHttpRequestFactory(HttpClients.custom()
                .setProxy(
                        setup.proxy() == null
                                ? null
                                : new HttpHost("127.0.0.1", setup.proxy().getPort()))
                .setDefaultCredentialsProvider(
                        setup.password() == null
                                ? null
                                : (scope, context) -> new UsernamePasswordCredentials(
                                        "ann", setup.password().get().toCharArray()))
                .setDefaultRequestConfig(RequestConfig.custom()
                        .setRedirectsEnabled(setup.followsRedirects())
                        .build())
                .setConnectionManager(PoolingHttpClientConnectionManagerBuilder.create()
                        .setTlsSocketStrategy(setup.usesTls() ? new DefaultClientTlsStrategy(TestTls.context()) : null)
                        .setMaxConnPerRoute(setup.oneConnection() ? 1 : 5)
                        .build())
                .build());
    }

    private static ClientHttpRequestFactory urlConnection(ClientSetup setup) throws Exception {
        SSLSocketFactory tls = setup.usesTls() ? TestTls.context().getSocketFactory() : null;
        SimpleClientHttpRequestFactory factory = new SimpleClientHttpRequestFactory() {
            @Override
            protected void prepareConnection(HttpURLConnection connection, String method) throws IOException {
                super.prepareConnection(connection, method);
                connection.setInstanceFollowRedirects(setup.followsRedirects());
                if (setup.password() != null) {
                    connection.setAuthenticator(setup.jdkAuthenticator());
                }
                if (connection instanceof HttpsURLConnection secure) {
                    secure.setSSLSocketFactory(tls);
                }
            }
        };
        if (setup.proxy() != null) {
            factory.setProxy(new Proxy(Proxy.Type.HTTP, setup.proxy()));
        }
        return factory;
    }

    static HttpClient reactor(ClientSetup setup) throws Exception {
        HttpClient client = HttpClient.create().followRedirect(setup.followsRedirects());
        if (!setup.usesTls()) {
            return client;
        }
        SslContext tls =
                SslContextBuilder.forClient().trustManager(TestTls.trust()).build();
        return client.secure(ssl -> ssl.sslContext(tls).handshakeTimeout(Duration.ofHours(1)));
    }
}
