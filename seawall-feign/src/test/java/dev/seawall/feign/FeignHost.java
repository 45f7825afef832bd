package dev.seawall.feign;

import static dev.seawall.testhttp.ClientFeature.BOUNDED_POOL;
import static dev.seawall.testhttp.ClientFeature.CLOSES_STALLED_BODY_LATE;
import static dev.seawall.testhttp.ClientFeature.COOKIES;
import static dev.seawall.testhttp.ClientFeature.HTTP_2;
import static dev.seawall.testhttp.ClientFeature.RESENDS_DROPPED_GET;
import static dev.seawall.testhttp.ClientFeature.SURVIVES_STALE_POST;

import dev.seawall.testhttp.ClientFeature;
import dev.seawall.testhttp.ClientSetup;
import dev.seawall.testhttp.TestTls;
import feign.Client;
import feign.hc5.ApacheHttp5Client;
import feign.http2client.Http2Client;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URL;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import javax.net.ssl.SSLSocketFactory;
import okhttp3.Credentials;
import okhttp3.OkHttpClient;
import okhttp3.Protocol;
import org.apache.hc.client5.http.auth.UsernamePasswordCredentials;
import org.apache.hc.client5.http.impl.classic.HttpClients;
import org.apache.hc.client5.http.impl.io.PoolingHttpClientConnectionManagerBuilder;
import org.apache.hc.client5.http.ssl.DefaultClientTlsStrategy;
import org.apache.hc.core5.http.HttpHost;

/** Feign's own clients, built as a user would, with nothing of Seawall's in them. */
@SuppressWarnings({"deprecation", "ImmutableEnumChecker"})
enum FeignHost {
    DEFAULT(RESENDS_DROPPED_GET, CLOSES_STALLED_BODY_LATE, SURVIVES_STALE_POST),
    HC5(COOKIES, BOUNDED_POOL, ClientFeature.NAME_IN_TLS),
    OKHTTP(HTTP_2, SURVIVES_STALE_POST, ClientFeature.NAME_IN_TLS),
    JAVA11(HTTP_2, COOKIES, RESENDS_DROPPED_GET);

    final Set<ClientFeature> features;

    FeignHost(ClientFeature... features) {
        this.features = Set.of(features);
    }

    Client newClient(ClientSetup setup) throws Exception {
        SSLSocketFactory tls = setup.usesTls() ? TestTls.context().getSocketFactory() : null;
        Proxy proxy = setup.proxy() == null ? null : new Proxy(Proxy.Type.HTTP, setup.proxy());
        return switch (this) {
            case DEFAULT -> proxy == null ? defaultClient(tls, setup) : new Client.Proxied(tls, null, proxy);
            case JAVA11 -> new Http2Client(setup.newJdkClient());
            case HC5 ->
                new ApacheHttp5Client(HttpClients.custom()
                        .setProxy(
                                proxy == null
                                        ? null
                                        : new HttpHost(
                                                "127.0.0.1", setup.proxy().getPort()))
                        .setDefaultCredentialsProvider(
                                setup.password() == null
                                        ? null
                                        : (scope, context) -> new UsernamePasswordCredentials(
                                                "ann", setup.password().get().toCharArray()))
                        .setConnectionManager(PoolingHttpClientConnectionManagerBuilder.create()
                                .setTlsSocketStrategy(
                                        tls == null ? null : new DefaultClientTlsStrategy(TestTls.context()))
                                .setMaxConnPerRoute(setup.oneConnection() ? 1 : 5)
                                .build())
                        .build());
            case OKHTTP -> {
                OkHttpClient.Builder builder = new OkHttpClient.Builder()
                        .writeTimeout(Duration.ZERO)
                        .proxy(proxy)
                        .protocols(
                                setup.usesHttp2()
                                        ? List.of(Protocol.HTTP_2, Protocol.HTTP_1_1)
                                        : List.of(Protocol.HTTP_1_1));
                if (setup.password() != null) {
                    builder.authenticator((route, response) -> response.request()
                            .newBuilder()
                            .header(
                                    "Authorization",
                                    Credentials.basic("ann", setup.password().get()))
                            .build());
                }
                yield new feign.okhttp.OkHttpClient(
                        (tls == null ? builder : builder.sslSocketFactory(tls, TestTls.trust())).build());
            }
        };
    }

    private static Client defaultClient(SSLSocketFactory tls, ClientSetup setup) {
        if (setup.password() == null) {
            return new Client.Default(tls, null);
        }
        return new Client.Default(tls, null) {
            @Override
            public HttpURLConnection getConnection(URL url) throws IOException {
                HttpURLConnection connection = super.getConnection(url);
                connection.setAuthenticator(setup.jdkAuthenticator());
                return connection;
            }
        };
    }
}
