package dev.seawall.apache;

import static dev.seawall.testhttp.ScriptedServer.silence;
import static dev.seawall.testhttp.ScriptedServer.status;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.seawall.CircuitBreaker;
import dev.seawall.Guard;
import dev.seawall.Outcome;
import dev.seawall.spi.http.HttpGuard;
import dev.seawall.testhttp.LoggedWarnings;
import dev.seawall.testhttp.RawServer;
import dev.seawall.testhttp.ScriptedServer.Seen;
import dev.seawall.testhttp.ScriptedServer.Wire;
import dev.seawall.testhttp.ServerFixture;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.URI;
import java.util.List;
import java.util.concurrent.Future;
import org.apache.hc.client5.http.SystemDefaultDnsResolver;
import org.apache.hc.client5.http.auth.AuthScope;
import org.apache.hc.client5.http.auth.UsernamePasswordCredentials;
import org.apache.hc.client5.http.classic.methods.HttpGet;
import org.apache.hc.client5.http.classic.methods.HttpPost;
import org.apache.hc.client5.http.impl.DefaultHttpRequestRetryStrategy;
import org.apache.hc.client5.http.impl.auth.BasicCredentialsProvider;
import org.apache.hc.client5.http.impl.classic.BasicHttpClientResponseHandler;
import org.apache.hc.client5.http.impl.classic.CloseableHttpClient;
import org.apache.hc.client5.http.impl.classic.CloseableHttpResponse;
import org.apache.hc.client5.http.impl.classic.HttpClientBuilder;
import org.apache.hc.client5.http.impl.classic.HttpClients;
import org.apache.hc.client5.http.impl.classic.RequestFailedException;
import org.apache.hc.client5.http.impl.io.PoolingHttpClientConnectionManagerBuilder;
import org.apache.hc.client5.http.protocol.HttpClientContext;
import org.apache.hc.core5.http.ClassicHttpRequest;
import org.apache.hc.core5.http.HttpRequest;
import org.apache.hc.core5.http.NoHttpResponseException;
import org.apache.hc.core5.http.io.entity.EntityUtils;
import org.apache.hc.core5.http.io.entity.StringEntity;
import org.apache.hc.core5.http.protocol.HttpContext;
import org.apache.hc.core5.io.CloseMode;
import org.apache.hc.core5.util.TimeValue;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What only Apache's client has. */
class GuardedApacheTest extends ServerFixture {
    private final CircuitBreaker breaker =
            CircuitBreaker.builder().minimumCalls(1).build();

    GuardedApacheTest() {
        super(ofMinutes(2));
    }

    @BeforeEach
    void startServer() throws Exception {
        serve(Wire.HTTP_1);
    }

    private CloseableHttpClient client(HttpClientBuilder builder, Guard guard) {
        return closeLater(GuardedApache.install(builder, guard).build());
    }

    private static String text(CloseableHttpClient client, ClassicHttpRequest request) throws IOException {
        return client.execute(request, response -> EntityUtils.toString(response.getEntity()));
    }

    /** Would repeat anything, five times. */
    private static HttpClientBuilder eager() {
        return HttpClients.custom()
                .setRetryStrategy(new DefaultHttpRequestRetryStrategy(5, TimeValue.ofMilliseconds(1)) {
                    @Override
                    public boolean retryRequest(
                            HttpRequest request, IOException failure, int count, HttpContext context) {
                        return count <= 5;
                    }
                });
    }

    @Test
    void theManualsExampleWorks() throws IOException {
        server.replies(status(503, "busy"), status(200, "3.50"));
        URI url = server.uri();
        Guard guard = retrying().build();

        CloseableHttpClient client =
                GuardedApache.install(HttpClients.custom(), guard).build();

        String price = client.execute(new HttpGet(url), new BasicHttpClientResponseHandler());

        client.close();
        assertThat(price).isEqualTo("3.50");
    }

    @Test
    void theUsersRetryStrategyIsLeftOnlyTheUnguardedRequests() throws IOException {
        HttpGuard guard = HttpGuard.of(retrying().build());
        CloseableHttpClient client = closeLater(
                GuardedApache.installChoosing(eager(), url -> url.getPath().equals("/pay") ? guard : null)
                        .build());
        for (String path : List.of("pay", "other")) {
            server.replies(status(503, "busy"));
            text(client, new HttpPost(server.uri() + path));
            assertThat(server.seen).hasSize(path.equals("pay") ? 1 : 6);
        }
    }

    @Test
    void theUsersRetryStrategyCannotResendAPostWhoseConnectionWasDropped() throws Exception {
        RawServer dropping = closeLater(new RawServer(false, RawServer::readRequest));
        HttpClientContext context = HttpClientContext.create();
        assertThatThrownBy(() -> client(eager(), retrying().build())
                        .executeOpen(null, new HttpPost(dropping.uri("http")), context))
                .isInstanceOf(NoHttpResponseException.class);
        assertThat(dropping.requests).hasValue(1);
        assertThat(((ClassicHttpRequest) context.getRequest()).getEntity()).isNull();
    }

    @Test
    void aBuilderThatIsGuardedTwiceGuardsEachRequestOnceAndSaysSo() throws IOException {
        server.replies(status(503, "busy"));
        Guard first = retrying().build();
        Guard second = retrying().build();
        try (LoggedWarnings warnings = new LoggedWarnings()) {
            text(client(GuardedApache.install(HttpClients.custom(), first), second), new HttpGet(server.uri()));
            assertThat(warnings.messages).singleElement().asString().contains("guarded once");
        }
        assertThat(server.seen).hasSize(3);
        assertThat(first.stats().calls()).isZero();
        assertThat(second.stats().calls()).isEqualTo(1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void abortingTheRequestEndsAnAttemptOrABackoff(boolean inBackoff) throws Exception {
        server.replies(inBackoff ? status(503, "busy").with("Retry-After", "10") : silence());
        Guard guard = retrying().timeSource(time).build();
        CloseableHttpClient client = client(HttpClients.custom(), guard);
        HttpGet request = new HttpGet(server.uri());
        Future<?> call = callers.submit(() -> text(client, request));
        eventually(() -> server.seen.size() == 1);
        time.awaitSleepers(inBackoff ? 1 : 0);

        request.abort();

        assertThatThrownBy(() -> outcome(call)).isInstanceOf(RequestFailedException.class);
        assertThat(guard.stats().calls(Outcome.CANCELLED)).isEqualTo(1);
        assertThat(server.seen).hasSize(1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anEndlessBodyCanBeDroppedAtOnce(boolean byAbort) throws IOException {
        server.replies(server.drip(200));
        HttpGet request = new HttpGet(server.uri());
        CloseableHttpResponse response = (CloseableHttpResponse)
                client(HttpClients.custom(), once().breaker(breaker).build()).executeOpen(null, request, null);
        if (byAbort) {
            request.abort();
        } else {
            response.close(CloseMode.IMMEDIATE);
        }
        assertThat(bulkhead.inUse()).isZero();
        eventually(() -> server.dripsEnded.get() == 1);
        assertThat(breaker.state()).isEqualTo(CircuitBreaker.State.CLOSED);
    }

    @Test
    void anAuthenticationChallengeIsStillAnsweredForAPost() throws IOException {
        server.replies(status(401, "who?").with("WWW-Authenticate", "Basic realm=\"shop\""), status(200, "paid"));
        BasicCredentialsProvider credentials = new BasicCredentialsProvider();
        credentials.setCredentials(
                new AuthScope(null, -1), new UsernamePasswordCredentials("till", "test".toCharArray()));
        HttpPost post = new HttpPost(server.uri());
        post.setEntity(new StringEntity("pay"));
        assertThat(text(client(HttpClients.custom().setDefaultCredentialsProvider(credentials), once().build()), post))
                .isEqualTo("paid");
        assertThat(server.seen).extracting(Seen::body).containsExactly("pay", "pay");
    }

    @Test
    void aPostReachesTheSecondAddressIfTheFirstIsUnreachable() throws IOException {
        InetAddress[] addresses = {
            InetAddress.getByAddress(new byte[] {127, 0, 0, 2}), InetAddress.getByAddress(new byte[] {127, 0, 0, 1})
        };
        HttpClientBuilder builder = HttpClients.custom()
                .setConnectionManager(PoolingHttpClientConnectionManagerBuilder.create()
                        .setDnsResolver(new SystemDefaultDnsResolver() {
                            @Override
                            public InetAddress[] resolve(String host) {
                                return addresses;
                            }
                        })
                        .build());
        assertThat(text(client(builder, once().build()), new HttpPost("http://localhost:" + server.port())))
                .isEqualTo("ok");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anAbortAfterTheLastByteLeavesTheBodyReadable(boolean guarded) throws Exception {
        HttpClientBuilder builder = HttpClients.custom();
        CloseableHttpClient own =
                closeLater((guarded ? GuardedApache.install(builder, once().build()) : builder).build());
        HttpGet request = new HttpGet(server.uri());
        InputStream body = own.executeOpen(null, request, null).getEntity().getContent();
        assertThat(body.read()).isEqualTo('o');

        request.abort();

        assertThat(body.read()).isEqualTo('k');
    }
}
