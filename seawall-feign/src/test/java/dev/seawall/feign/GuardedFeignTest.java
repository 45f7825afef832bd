package dev.seawall.feign;

import static dev.seawall.testhttp.ScriptedServer.silence;
import static dev.seawall.testhttp.ScriptedServer.stall;
import static dev.seawall.testhttp.ScriptedServer.status;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.seawall.Bulkhead;
import dev.seawall.CallTimeoutException;
import dev.seawall.CircuitBreaker;
import dev.seawall.CircuitOpenException;
import dev.seawall.Guard;
import dev.seawall.Hedge;
import dev.seawall.apache.GuardedApache;
import dev.seawall.http.GuardedHttpClient;
import dev.seawall.okhttp.GuardedOkHttp;
import dev.seawall.spi.http.HttpGuard;
import dev.seawall.test.FaultProxy;
import dev.seawall.testhttp.ClientSetup;
import dev.seawall.testhttp.LoggedWarnings;
import dev.seawall.testhttp.RawServer;
import dev.seawall.testhttp.ScriptedServer;
import dev.seawall.testhttp.ScriptedServer.Seen;
import dev.seawall.testhttp.ScriptedServer.Wire;
import dev.seawall.testhttp.ServerFixture;
import feign.AsyncFeign;
import feign.Client;
import feign.Feign;
import feign.FeignException;
import feign.Request;
import feign.RequestLine;
import feign.RetryableException;
import feign.Retryer;
import feign.Target;
import feign.hc5.ApacheHttp5Client;
import feign.http2client.Http2Client;
import java.io.File;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.net.http.HttpClient;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import okhttp3.OkHttpClient;
import org.apache.hc.client5.http.impl.classic.HttpClients;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What only Feign has: its retryer, and the clients underneath it. */
@SuppressWarnings("deprecation")
class GuardedFeignTest extends ServerFixture {
    interface Prices {
        @RequestLine("GET /price")
        String price();

        @RequestLine("GET /price")
        String search(String query);

        @RequestLine("POST /pay")
        String pay(String order);
    }

    GuardedFeignTest() {
        super(ofMinutes(2));
    }

    @BeforeEach
    void startServer() throws Exception {
        serve(Wire.HTTP_1);
    }

    private static Client plain(FeignHost host) throws Exception {
        return host.newClient(ClientSetup.on(Wire.HTTP_1));
    }

    private static Feign.Builder feign(Client client, Guard guard) {
        return Feign.builder().client(client).addCapability(GuardedFeign.of(guard));
    }

    private Prices prices(Feign.Builder builder) {
        return builder.target(Prices.class, server.uri().toString());
    }

    @Test
    void theManualsExampleWorks() {
        server.replies(status(503, "busy"), status(200, "3.50"));
        String url = server.uri().toString();
        Guard guard = retrying().build();

        Prices prices = Feign.builder().addCapability(GuardedFeign.of(guard)).target(Prices.class, url);

        try (LoggedWarnings warnings = new LoggedWarnings()) {
            assertThat(prices.price()).isEqualTo("3.50");
            assertThat(warnings.messages).isEmpty();
        }
    }

    @Test
    void aFreshResponseInOkHttpsCacheIsServedWhileTheBreakerIsOpen(@TempDir File folder) throws Exception {
        server.replies(status(200, "3.50").with("Cache-Control", "max-age=3600"));
        CircuitBreaker breaker = CircuitBreaker.builder().build();
        okhttp3.Cache cache = closeLater(new okhttp3.Cache(folder, 1 << 20));
        okhttp3.OkHttpClient caching = new okhttp3.OkHttpClient.Builder()
                .cache(cache)
                .addInterceptor(chain -> chain.proceed(chain.request()
                        .newBuilder()
                        .removeHeader("Cache-Control")
                        .build()))
                .build();
        Prices prices = prices(feign(
                new feign.okhttp.OkHttpClient(caching), once().breaker(breaker).build()));
        prices.price();
        breaker.forceOpen();

        assertThat(prices.price()).isEqualTo("3.50");
        assertThatThrownBy(() -> prices.pay("tea")).hasRootCauseInstanceOf(CircuitOpenException.class);
        cache.evictAll();
        assertThatThrownBy(prices::price).hasRootCauseInstanceOf(CircuitOpenException.class);
        assertThat(server.seen).hasSize(1);
    }

    @Test
    void feignsRetryerRepeatsNeitherAFailureNorAPost() throws Exception {
        Prices prices = prices(feign(plain(FeignHost.DEFAULT), retrying().build()));
        server.replies(status(503, "busy").with("Retry-After", "0"));
        assertThatThrownBy(prices::price).isInstanceOf(RetryableException.class);
        assertThat(server.seen).hasSize(3);
        for (int status : new int[] {503, 409}) {
            server.replies(status(status, "busy").with("Retry-After", "0"));
            assertThatThrownBy(() -> prices.pay("order")).isInstanceOf(RetryableException.class);
            assertThat(server.seen).hasSize(1);
        }
    }

    @Test
    void feignsRetryerStillRepeatsAfterADecoderHasRenewedAToken() throws Exception {
        server.replies(status(401, "expired"), status(200, "paid"));
        Prices prices = prices(feign(plain(FeignHost.HC5), retrying().build())
                .errorDecoder((method, response) -> new RetryableException(
                        response.status(),
                        "renewed",
                        response.request().httpMethod(),
                        (Long) null,
                        response.request())));
        assertThat(prices.pay("order")).isEqualTo("paid");
    }

    @Test
    void theGuardIsChosenByTheClientsNameAndTheOthersKeepTheirRetryer() {
        Map<String, HttpGuard> guards = Map.of("pricing", HttpGuard.of(once().build()));
        Feign.Builder builder = Feign.builder()
                .retryer(new Retryer.Default(1, 1, 4))
                .addCapability(GuardedFeign.choosing(request ->
                        guards.get(request.requestTemplate().feignTarget().name())));
        for (String name : List.of("pricing", "other")) {
            server.replies(status(503, "busy").with("Retry-After", "0"));
            Prices prices = builder.target(new Target.HardCodedTarget<>(
                    Prices.class, name, server.uri().toString()));
            assertThatThrownBy(prices::price).isInstanceOf(RetryableException.class);
            assertThat(server.seen).hasSize(name.equals("pricing") ? 1 : 4);
        }
    }

    private static Client guarded(FeignHost host, Guard guard) {
        return switch (host) {
            case HC5 ->
                new ApacheHttp5Client(
                        GuardedApache.install(HttpClients.custom(), guard).build());
            case OKHTTP -> new feign.okhttp.OkHttpClient(GuardedOkHttp.wrap(new OkHttpClient(), guard));
            case JAVA11 ->
                new Http2Client(GuardedHttpClient.wrap(
                        HttpClient.newBuilder() // as in Feign's default options, so that Feign keeps it
                                .connectTimeout(ofSeconds(10))
                                .followRedirects(HttpClient.Redirect.ALWAYS)
                                .version(HttpClient.Version.HTTP_1_1)
                                .build(),
                        guard));
            case DEFAULT -> GuardedFeign.of(guard).enrich(new Client.Default(null, null));
        };
    }

    @ParameterizedTest
    @EnumSource(FeignHost.class)
    void aClientThatIsGuardedAlreadyIsNotGuardedTwice(FeignHost host) {
        server.replies(status(503, "busy"));
        Guard inner = retrying().build();
        Guard outer = retrying().build();
        try (LoggedWarnings warnings = new LoggedWarnings()) {
            assertThatThrownBy(prices(feign(guarded(host, inner), inner))::price)
                    .isInstanceOf(FeignException.ServiceUnavailable.class);
            assertThat(warnings.messages).isEmpty();
            assertThatThrownBy(prices(feign(guarded(host, inner), outer))::price)
                    .isInstanceOf(FeignException.ServiceUnavailable.class);
            assertThat(warnings.messages).singleElement().asString().contains("guarded once");
        }
        assertThat(server.seen).hasSize(6);
        assertThat(List.of(inner.stats().calls(), outer.stats().calls())).containsOnly(1L);
    }

    @ParameterizedTest
    @EnumSource(names = {"HC5", "OKHTTP", "JAVA11"})
    void aGuardedClientUnderAnUnguardedFeignSaysSoOnce(FeignHost host) {
        Prices prices = prices(Feign.builder().client(guarded(host, once().build())));
        try (LoggedWarnings warnings = new LoggedWarnings()) {
            prices.price();
            prices.price();
            assertThat(warnings.messages).singleElement().asString().contains("Retryer", "GuardedFeign.of");
        }
    }

    @Test
    void aGuardedHttpClientThatFeignReplacesIsStillGuardedOrSaysSo() {
        try (LoggedWarnings warnings = new LoggedWarnings()) {
            GuardedHttpClient client = GuardedHttpClient.standard("pricing", ofMinutes(1));
            prices(Feign.builder().client(new Http2Client(client)).addCapability(GuardedFeign.of(client.httpGuard())))
                    .price();
            assertThat(client.guard().stats().calls()).isEqualTo(1);
            assertThat(warnings.messages).isEmpty();

            prices(Feign.builder().client(new Http2Client(GuardedHttpClient.standard("pricing", ofMinutes(1)))))
                    .price();
            assertThat(warnings.messages).singleElement().asString().contains("unguarded copy", "GuardedFeign.of");
        }
    }

    /** Replaces the service's name with each instance in turn. */
    private static Client balancing(Client client, URI... instances) {
        AtomicInteger turn = new AtomicInteger();
        return (request, options) -> client.execute(
                Request.create(
                        request.httpMethod(),
                        instances[turn.getAndIncrement() % instances.length]
                                .resolve(URI.create(request.url()).getPath())
                                .toString(),
                        request.headers(),
                        request.body(),
                        request.charset(),
                        request.requestTemplate()),
                options);
    }

    @ParameterizedTest
    @EnumSource(FeignHost.class)
    void aboveALoadBalancerARetryTakesAnotherInstanceAndTheDeadlineHolds(FeignHost host) throws Exception {
        ScriptedServer sick = closeLater(new ScriptedServer(Wire.HTTP_1));
        sick.replies(status(503, "busy"));
        Client balancer = balancing(GuardedFeign.stoppable(plain(host)), sick.uri(), server.uri());
        try (LoggedWarnings warnings = new LoggedWarnings()) {
            assertThat(feign(balancer, retrying().build())
                            .target(Prices.class, "http://pricing")
                            .price())
                    .isEqualTo("ok");

            sick.replies(sick.drip(200));
            Future<String> call =
                    callers.submit(feign(balancer, once().build()).target(Prices.class, "http://pricing")::price);
            eventually(() -> sick.endlessBodies.get() == 1);
            time.advance(timeout);
            assertThatThrownBy(() -> outcome(call))
                    .isInstanceOf(FeignException.class)
                    .cause()
                    .isInstanceOf(SocketTimeoutException.class)
                    .hasCauseInstanceOf(CallTimeoutException.class);
            eventually(() -> sick.endlessBodies.get() == 0);
            assertThat(warnings.messages).isEmpty();
        }
    }

    @Test
    void aRequestThatIsMadeOnTheWayHasItsOwnGuard() throws Exception {
        Guard tokens = once().build();
        Prices tokenService = prices(feign(plain(FeignHost.OKHTTP), tokens));
        Client sender = GuardedFeign.stoppable(plain(FeignHost.OKHTTP));
        Client withToken = (request, options) -> {
            tokenService.price();
            return sender.execute(request, options);
        };
        prices(feign(withToken, once().build())).pay("order");
        assertThat(tokens.stats().calls()).isEqualTo(1);
    }

    @Test
    void aClientThatCannotBeReachedGetsAShorterReadTimeoutAndIsReportedOnce() throws Exception {
        Client hidden = balancing(plain(FeignHost.HC5), server.uri());
        Guard guard = retrying().build();
        Prices prices = prices(feign(hidden, guard).options(new Request.Options(ofMinutes(60), ofMinutes(60), true)));
        try (LoggedWarnings warnings = new LoggedWarnings()) {
            prices.price();
            server.replies(silence());
            guard.reconfigure(guard.toBuilder().timeout(ofMillis(100)));
            assertThatThrownBy(() -> outcome(callers.submit(prices::price)))
                    .cause()
                    .hasCauseInstanceOf(CallTimeoutException.class);
            assertThat(warnings.messages)
                    .filteredOn(message -> message.contains("GuardedFeign.stoppable"))
                    .hasSize(1);
        }
    }

    @Test
    void theDefaultClientClosesAStalledBodyAtItsShortenedReadTimeout() throws Exception {
        server.replies(stall(200));
        FaultProxy proxy = closeLater(FaultProxy.to(server.port()));
        Prices prices = feign(
                        plain(FeignHost.DEFAULT),
                        retrying().timeout(ofMillis(300)).build())
                .target(Prices.class, server.uriVia(proxy.port()).toString());
        assertThatThrownBy(prices::price).cause().hasCauseInstanceOf(CallTimeoutException.class);
        eventually(() -> proxy.openConnections() == 0);
    }

    @Test
    void theDefaultClientSendsABufferedPostOnceAndAsBefore() throws Exception {
        Client buffering = new Client.Default(null, null, false);
        prices(Feign.builder().client(buffering)).pay("order");
        prices(Feign.builder()
                        .client(buffering)
                        .addCapability(
                                GuardedFeign.of(HttpGuard.of(once().build()).withoutContextHeaders())))
                .pay("order");
        assertThat(server.seen.get(1).headers())
                .containsExactlyInAnyOrderElementsOf(server.seen.get(0).headers());
        assertThat(server.seen).extracting(Seen::body).containsOnly("order");

        RawServer dropping = closeLater(new RawServer(false, RawServer::readRequest));
        Prices prices = feign(buffering, retrying().build())
                .target(Prices.class, dropping.uri("http").toString());
        assertThatThrownBy(() -> prices.pay("order")).isInstanceOf(RetryableException.class);
        assertThat(dropping.requests).hasValue(1);
    }

    @Test
    void aGetThatTheDefaultClientTurnsIntoAPostIsNotRepeated() throws Exception {
        server.replies(status(503, "busy"));
        Prices prices = prices(feign(plain(FeignHost.DEFAULT), retrying().build()));
        assertThatThrownBy(() -> prices.search("tea")).isInstanceOf(FeignException.class);
        assertThat(server.seen).extracting(Seen::method).containsExactly("POST");
    }

    @Test
    void anIrregularUrlThatAnInterceptorRewritesIsStillGuardedOnce() throws Exception {
        server.replies(status(408, "slow"));
        OkHttpClient rewriting = new OkHttpClient.Builder()
                .addInterceptor(chain -> chain.proceed(
                        chain.request().newBuilder().url(server.uri() + "v2").build()))
                .build();
        Client client = GuardedFeign.of(HttpGuard.of(once().build()).withKeyByHost())
                .enrich((Client) new feign.okhttp.OkHttpClient(rewriting));
        Request payment = Request.create(
                Request.HttpMethod.POST, server.uri() + "a%20b|c d?q={1}", Map.of(), new byte[1], null, null);
        client.execute(payment, new Request.Options()).close();
        assertThat(server.seen).as("OkHttp alone would follow a 408 up").hasSize(1);
    }

    @Test
    void aSlowGetIsHedgedWithAThreadBulkhead() throws Exception {
        server.replies(silence(), status(200, "second"));
        Bulkhead threads = Bulkhead.ofThreads(2);
        Guard guard = once().bulkhead(threads).hedge(Hedge.after(ofMillis(10))).build();
        Future<String> call = callers.submit(prices(feign(plain(FeignHost.HC5), guard))::price);
        eventually(() -> server.seen.size() == 1);
        eventually(() -> {
            time.advance(ofMillis(1));
            return call.isDone();
        });
        assertThat(outcome(call)).isEqualTo("second");
        eventually(() -> threads.inUse() == 0);
    }

    @Test
    void asyncFeignIsRefusedWhenItIsBuilt() {
        AsyncFeign.AsyncBuilder<Object> builder = AsyncFeign.builder().addCapability(GuardedFeign.of(once().build()));
        assertThatThrownBy(builder::build).rootCause().hasMessageContaining("does not guard AsyncFeign");
    }
}
