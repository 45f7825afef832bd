package dev.seawall.apache;

import dev.seawall.spi.http.HttpGuard;
import dev.seawall.testhttp.ClientFeature;
import dev.seawall.testhttp.ClientSetup;
import dev.seawall.testhttp.HttpClientSuite;
import dev.seawall.testhttp.TestClient;
import dev.seawall.testhttp.TestResponse;
import dev.seawall.testhttp.TestTls;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.util.Arrays;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.hc.client5.http.auth.UsernamePasswordCredentials;
import org.apache.hc.client5.http.config.RequestConfig;
import org.apache.hc.client5.http.impl.classic.CloseableHttpClient;
import org.apache.hc.client5.http.impl.classic.HttpClientBuilder;
import org.apache.hc.client5.http.impl.classic.HttpClients;
import org.apache.hc.client5.http.impl.io.PoolingHttpClientConnectionManagerBuilder;
import org.apache.hc.client5.http.ssl.DefaultClientTlsStrategy;
import org.apache.hc.core5.http.ClassicHttpResponse;
import org.apache.hc.core5.http.Header;
import org.apache.hc.core5.http.HttpHost;
import org.apache.hc.core5.http.io.entity.ByteArrayEntity;
import org.apache.hc.core5.http.io.entity.InputStreamEntity;
import org.apache.hc.core5.http.io.support.ClassicRequestBuilder;
import org.apache.hc.core5.io.CloseMode;

/** The shared suite. */
class ApacheSuiteTest extends HttpClientSuite {
    @Override
    protected Set<ClientFeature> features() {
        return Set.of(
                ClientFeature.NAME_IN_TLS,
                ClientFeature.COOKIES,
                ClientFeature.STREAMED_UPLOADS,
                ClientFeature.BOUNDED_POOL);
    }

    @Override
    protected TestClient newClient(ClientSetup setup, HttpGuard guard) throws Exception {
        PoolingHttpClientConnectionManagerBuilder pool =
                PoolingHttpClientConnectionManagerBuilder.create().setMaxConnPerRoute(setup.oneConnection() ? 1 : 5);
        if (setup.usesTls()) {
            pool.setTlsSocketStrategy(new DefaultClientTlsStrategy(TestTls.context()));
        }
        HttpClientBuilder builder = HttpClients.custom()
                .setDefaultCredentialsProvider(
                        setup.password() == null
                                ? null
                                : (scope, context) -> new UsernamePasswordCredentials(
                                        "ann", setup.password().get().toCharArray()))
                .setConnectionManager(pool.build())
                .setProxy(
                        setup.proxy() == null
                                ? null
                                : new HttpHost("127.0.0.1", setup.proxy().getPort()))
                .setDefaultRequestConfig(RequestConfig.custom()
                        .setRedirectsEnabled(setup.followsRedirects())
                        .build());
        CloseableHttpClient client = (guard == null ? builder : GuardedApache.install(builder, guard)).build();
        closeLater(() -> client.close(CloseMode.IMMEDIATE));
        return request -> {
            ClassicRequestBuilder built =
                    ClassicRequestBuilder.create(request.method()).setUri(request.uri());
            request.headers().forEach(built::addHeader);
            if (request.body() != null) {
                built.setEntity(
                        request.streamed()
                                ? new InputStreamEntity(new ByteArrayInputStream(request.bytes()), null)
                                : new ByteArrayEntity(request.bytes(), null));
            }
            ClassicHttpResponse response = client.executeOpen(null, built.build(), null);
            return new TestResponse(
                    response.getCode(),
                    Arrays.stream(response.getHeaders())
                            .collect(Collectors.groupingBy(
                                    Header::getName, Collectors.mapping(Header::getValue, Collectors.toList()))),
                    response.getEntity() == null
                            ? InputStream.nullInputStream()
                            : response.getEntity().getContent(),
                    response);
        };
    }
}
