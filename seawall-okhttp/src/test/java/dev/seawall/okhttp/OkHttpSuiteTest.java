package dev.seawall.okhttp;

import dev.seawall.spi.http.HttpGuard;
import dev.seawall.testhttp.ClientFeature;
import dev.seawall.testhttp.ClientSetup;
import dev.seawall.testhttp.HttpClientSuite;
import dev.seawall.testhttp.TestClient;
import dev.seawall.testhttp.TestRequest;
import dev.seawall.testhttp.TestResponse;
import dev.seawall.testhttp.TestTls;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.Proxy;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import okhttp3.Call;
import okhttp3.Cookie;
import okhttp3.CookieJar;
import okhttp3.Credentials;
import okhttp3.Dispatcher;
import okhttp3.Headers;
import okhttp3.HttpUrl;
import okhttp3.MediaType;
import okhttp3.OkHttpClient;
import okhttp3.Protocol;
import okhttp3.Request;
import okhttp3.RequestBody;
import okhttp3.Response;
import okio.BufferedSink;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** The shared suite, through execute and enqueue. */
@ParameterizedClass
@ValueSource(booleans = {false, true})
class OkHttpSuiteTest extends HttpClientSuite {
    @Parameter
    boolean enqueues;

    @Override
    protected Set<ClientFeature> features() {
        return Set.of(
                ClientFeature.NAME_IN_TLS,
                ClientFeature.HTTP_2,
                ClientFeature.COOKIES,
                ClientFeature.STREAMED_UPLOADS,
                ClientFeature.SURVIVES_STALE_POST);
    }

    @Override
    protected TestClient newClient(ClientSetup setup, HttpGuard guard) throws Exception {
        OkHttpClient.Builder builder = new OkHttpClient.Builder()
                .dispatcher(new Dispatcher(quietThreads()))
                .connectTimeout(Duration.ZERO)
                .readTimeout(Duration.ZERO)
                .writeTimeout(Duration.ZERO)
                .cookieJar(new OneSiteCookies())
                .followRedirects(setup.followsRedirects())
                .protocols(setup.usesHttp2() ? List.of(Protocol.HTTP_2, Protocol.HTTP_1_1) : List.of(Protocol.HTTP_1_1))
                .proxy(setup.proxy() == null ? Proxy.NO_PROXY : new Proxy(Proxy.Type.HTTP, setup.proxy()));
        if (setup.password() != null) {
            builder.authenticator((route, response) -> response.request()
                    .newBuilder()
                    .header(
                            "Authorization",
                            Credentials.basic("ann", setup.password().get()))
                    .build());
        }
        if (setup.usesTls()) {
            builder.sslSocketFactory(TestTls.context().getSocketFactory(), TestTls.trust());
        }
        OkHttpClient client = guard == null ? builder.build() : GuardedOkHttp.wrap(builder.build(), guard);
        closeLater(client.connectionPool()::evictAll);
        return request -> {
            Call call = client.newCall(new Request.Builder()
                    .url(request.uri().toString())
                    .headers(Headers.of(request.headers()))
                    .method(request.method(), bodyOf(request))
                    .build());
            Response response = enqueues ? outcome(GuardedOkHttpTest.enqueue(call)) : call.execute();
            return new TestResponse(
                    response.code(),
                    response.headers().toMultimap(),
                    response.body().byteStream(),
                    response);
        };
    }

    /** OkHttp reports an unchecked exception to the callback and then throws it, which would fail whichever test is waiting. */
    private ExecutorService quietThreads() {
        ExecutorService threads = Executors.newCachedThreadPool(task -> {
            Thread thread = new Thread(task);
            thread.setUncaughtExceptionHandler((unused, reportedAlready) -> {});
            return thread;
        });
        closeLater(threads::shutdown);
        return threads;
    }

    private static RequestBody bodyOf(TestRequest request) {
        if (request.body() == null) {
            return request.method().startsWith("P") ? RequestBody.create(new byte[0]) : null;
        }
        if (!request.streamed()) {
            return RequestBody.create(request.bytes());
        }
        InputStream once = new ByteArrayInputStream(request.bytes());
        return new RequestBody() { // like many, it does not say that it is one-shot
            @Override
            public MediaType contentType() {
                return null;
            }

            @Override
            public void writeTo(BufferedSink sink) throws IOException {
                once.transferTo(sink.outputStream());
            }
        };
    }

    private static final class OneSiteCookies implements CookieJar {
        private volatile List<Cookie> cookies = List.of();

        @Override
        public void saveFromResponse(HttpUrl url, List<Cookie> received) {
            cookies = received;
        }

        @Override
        public List<Cookie> loadForRequest(HttpUrl url) {
            return cookies;
        }
    }
}
