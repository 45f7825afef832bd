package dev.seawall.okhttp;

import static dev.seawall.testhttp.ScriptedServer.silence;
import static dev.seawall.testhttp.ScriptedServer.stall;
import static dev.seawall.testhttp.ScriptedServer.status;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.seawall.Bulkhead;
import dev.seawall.CallContext;
import dev.seawall.CallTimeoutException;
import dev.seawall.CircuitBreaker;
import dev.seawall.Guard;
import dev.seawall.Outcome;
import dev.seawall.Priority;
import dev.seawall.Registration;
import dev.seawall.spi.http.HttpGuard;
import dev.seawall.testhttp.LoggedWarnings;
import dev.seawall.testhttp.RawServer;
import dev.seawall.testhttp.ScriptedServer.Wire;
import dev.seawall.testhttp.ServerFixture;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.InetAddress;
import java.net.Proxy;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import okhttp3.Call;
import okhttp3.Callback;
import okhttp3.EventListener;
import okhttp3.OkHttpClient;
import okhttp3.Request;
import okhttp3.RequestBody;
import okhttp3.Response;
import okhttp3.WebSocket;
import okhttp3.WebSocketListener;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What only OkHttp has. */
class GuardedOkHttpTest extends ServerFixture {
    private final CircuitBreaker breaker =
            CircuitBreaker.builder().minimumCalls(1).build();
    private final OkHttpClient bare =
            new OkHttpClient.Builder().readTimeout(Duration.ZERO).build();

    GuardedOkHttpTest() {
        super(ofMinutes(2));
    }

    @BeforeEach
    void startServer() throws Exception {
        serve(Wire.HTTP_1);
    }

    static CompletableFuture<Response> enqueue(Call call) {
        CompletableFuture<Response> outcome = new CompletableFuture<>();
        call.enqueue(new Callback() {
            @Override
            public void onResponse(Call unused, Response response) {
                outcome.complete(response);
            }

            @Override
            public void onFailure(Call unused, IOException failure) {
                outcome.completeExceptionally(failure);
            }
        });
        return outcome;
    }

    private Request.Builder request() {
        return new Request.Builder().url(server.uri().toString());
    }

    private Call get(OkHttpClient client) {
        return client.newCall(request().build());
    }

    private static String text(Call call) throws IOException {
        return call.execute().body().string();
    }

    @Test
    void aPostIsSentOnceThoughANetworkInterceptorFailsOnItsResponse() throws IOException {
        server.replies(status(200, "paid"));
        OkHttpClient client = GuardedOkHttp.wrap(
                bare.newBuilder()
                        .addNetworkInterceptor(chain -> {
                            Response response = chain.proceed(chain.request());
                            if (chain.request().method().equals("POST")) {
                                response.close();
                                throw new IOException("The body broke off while it was being logged");
                            }
                            return response;
                        })
                        .build(),
                retrying().build());
        text(get(client)); // OkHttp recovers only from a failure on a pooled connection

        assertThatThrownBy(client.newCall(
                        request().post(RequestBody.create(new byte[1])).build())::execute)
                .hasMessageContaining("broke off");

        assertThat(server.seen).hasSize(2);
    }

    @Test
    void theManualsExampleWorks() throws IOException {
        server.replies(status(503, "busy"), status(200, "3.50"));
        String url = server.uri().toString();

        Guard guard = Guard.standard("pricing").timeout(ofSeconds(30)).build();
        OkHttpClient client = GuardedOkHttp.wrap(new OkHttpClient(), guard);

        String price;
        try (Response response =
                client.newCall(new Request.Builder().url(url).build()).execute()) {
            price = response.body().string();
        }

        assertThat(price).isEqualTo("3.50");
    }

    @Test
    void theManualsOptionsWork() throws IOException {
        server.replies(status(503, "busy"), status(201, "paid"));
        Guard guard = retrying().build();

        HttpGuard payments = HttpGuard.of(guard).withIdempotencyKeys().withoutContextHeaders();
        OkHttpClient client = GuardedOkHttp.wrap(new OkHttpClient(), payments);

        assertThat(text(client.newCall(
                        request().post(RequestBody.create(new byte[1])).build())))
                .isEqualTo("paid");
    }

    @Test
    void theGuardIsChosenForEachRequestAndTheOthersAreLeftAlone() throws IOException {
        HttpGuard payments = HttpGuard.of(retrying().build());
        OkHttpClient shared = bare;

        OkHttpClient client =
                GuardedOkHttp.wrapChoosing(shared, url -> url.getPath().startsWith("/pay") ? payments : null);

        server.replies(status(408, "slow"));
        text(client.newCall(request().url(server.uri() + "pay").build()));
        assertThat(server.seen).hasSize(3);
        server.replies(status(408, "slow"));
        text(get(client));
        assertThat(server.seen).as("OkHttp's own follow-up").hasSize(2);
        assertThat(server.seen.get(0).headers().get("Seawall-Timeout-Ms")).isNull();
    }

    @Test
    void aClientThatIsWrappedAgainHasOneGuardForEachRequest() throws IOException {
        Guard first = once().build();
        Guard second = once().build();
        OkHttpClient client = GuardedOkHttp.wrapChoosing(
                GuardedOkHttp.wrap(bare, first), url -> url.getPath().equals("/") ? HttpGuard.of(second) : null);
        text(get(client));
        text(client.newCall(request().url(server.uri() + "other").build()));
        assertThat(List.of(first.stats().calls(), second.stats().calls())).containsOnly(1L);
    }

    @Test
    void enqueueCarriesTheContextOfItsOwnCallerAndNotThatOfNewCall() throws Exception {
        Call call = get(GuardedOkHttp.wrap(bare, once().build()).newBuilder().build());
        Future<Response> response;
        try (Registration attached = CallContext.current()
                .withTimeout(ofSeconds(10), time)
                .withPriority(Priority.LOW)
                .attach()) {
            response = enqueue(call);
        }
        outcome(response).close();
        assertThat(server.seen.get(0).headers().get("Seawall-Timeout-Ms")).isEqualTo("9950");
        assertThat(server.seen.get(0).headers().get("Seawall-Priority")).isEqualTo("low");
        eventually(() -> TrackedCall.of(call) == null);
    }

    @Test
    void theWaitInTheDispatchersQueueCountsTowardTheTimeout() {
        bare.dispatcher().setMaxRequests(1);
        server.replies(silence());
        OkHttpClient client = GuardedOkHttp.wrap(bare, once().build());
        List<Future<Response>> calls = List.of(enqueue(get(client)), enqueue(get(client)));
        eventually(() -> server.seen.size() == 1);
        time.advance(timeout);
        for (Future<Response> call : calls) {
            assertThatThrownBy(() -> outcome(call))
                    .isInstanceOf(SocketTimeoutException.class)
                    .hasCauseInstanceOf(CallTimeoutException.class);
        }
        assertThat(server.seen).hasSize(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"attempt", "backoff", "queue"})
    void cancelEndsTheCallWhereverItWaitsAndIsNoFailure(String where) throws Exception {
        server.replies(where.equals("backoff") ? status(503, "busy").with("Retry-After", "10") : silence());
        Bulkhead one = Bulkhead.of(1).withQueue(1, ofMinutes(1));
        Guard guard = retrying().bulkhead(one).timeSource(time).build();
        OkHttpClient client = GuardedOkHttp.wrap(bare, guard);
        Call ahead = get(client);
        if (where.equals("queue")) {
            enqueue(ahead);
            eventually(() -> server.seen.size() == 1);
        }
        Call call = get(client);
        Future<Boolean> leftInterrupted = callers.submit(() -> {
            assertThatThrownBy(call::execute)
                    .isExactlyInstanceOf(IOException.class)
                    .hasMessage("Canceled");
            return Thread.interrupted();
        });
        eventually(() -> server.seen.size() == 1);
        time.awaitSleepers(where.equals("attempt") ? 0 : 1);

        call.cancel();

        assertThat(outcome(leftInterrupted)).isFalse();
        assertThat(guard.stats().calls(Outcome.CANCELLED)).isEqualTo(1);
        assertThat(server.seen).hasSize(1);
        ahead.cancel();
        eventually(() -> one.inUse() == 0);
    }

    @Test
    void cancelEndsABodyAndGivesItsPermitBack() throws Exception {
        server.replies(stall(200));
        Call call = get(GuardedOkHttp.wrap(bare, once().breaker(breaker).build()));
        Future<String> reading = callers.submit(call.execute().body()::string);
        call.cancel();
        assertThatThrownBy(() -> outcome(reading)).isInstanceOf(IOException.class);
        assertThat(bulkhead.inUse()).isZero();
        assertThat(breaker.state()).isEqualTo(CircuitBreaker.State.CLOSED);
    }

    @Test
    void okHttpsOwnCallTimeoutIsAFailureAndNotACancel() {
        server.replies(silence());
        Guard guard = retrying().build();
        OkHttpClient client =
                GuardedOkHttp.wrap(bare.newBuilder().callTimeout(ofSeconds(1)).build(), guard);
        assertThatThrownBy(get(client)::execute)
                .isInstanceOf(InterruptedIOException.class)
                .hasMessage("timeout");
        assertThat(guard.stats().calls(Outcome.FAILURE)).isEqualTo(1);
        assertThat(guard.stats().retries()).isZero();
    }

    @Test
    void aPostReachesTheSecondAddressIfTheFirstIsUnreachable() throws IOException {
        List<InetAddress> addresses = List.of(
                InetAddress.getByAddress(new byte[] {127, 0, 0, 2}),
                InetAddress.getByAddress(new byte[] {127, 0, 0, 1}));
        OkHttpClient client = GuardedOkHttp.wrap(
                bare.newBuilder().proxy(Proxy.NO_PROXY).dns(name -> addresses).build(), once().build());
        Request post = request()
                .url("http://localhost:" + server.port())
                .post(RequestBody.create(new byte[1]))
                .build();
        assertThat(text(client.newCall(post))).isEqualTo("ok");
        assertThat(server.seen).hasSize(1);
    }

    @Test
    void aHandshakeThatHangsPastTheAttemptTimeoutIsFollowedByAnother() throws Exception {
        RawServer mute = closeLater(new RawServer(false, (raw, socket) -> RawServer.awaitClose(socket)));
        Guard guard = retrying().attemptTimeout(ofMillis(100)).build();
        Call post = GuardedOkHttp.wrap(bare, guard)
                .newCall(request()
                        .url(mute.uri("https").toString())
                        .post(RequestBody.create(new byte[1]))
                        .build());
        assertThatThrownBy(post::execute).hasCauseInstanceOf(CallTimeoutException.class);
        assertThat(guard.stats().retries()).isEqualTo(2);
        eventually(() -> mute.ended.get() == mute.accepted.get());
    }

    @Test
    void theUsersInterceptorsSeeOneCallAndTheirListenerHearsEachAttempt() throws IOException {
        server.replies(status(503, "busy"), status(200, "paid"));
        List<String> heard = new CopyOnWriteArrayList<>();
        OkHttpClient own = bare.newBuilder()
                .addInterceptor(chain -> {
                    heard.add("interceptor");
                    return chain.proceed(chain.request()
                            .newBuilder()
                            .header("Idempotency-Key", "k")
                            .build());
                })
                .eventListener(new EventListener() {
                    @Override
                    public void callStart(Call call) {
                        heard.add("start");
                    }

                    @Override
                    public void responseHeadersEnd(Call call, Response response) {
                        heard.add("" + response.code());
                    }

                    @Override
                    public void callEnd(Call call) {
                        heard.add("end");
                    }
                })
                .build();
        text(GuardedOkHttp.wrap(own, retrying().build())
                .newCall(request().post(RequestBody.create(new byte[1])).build()));
        assertThat(heard).containsExactly("start", "interceptor", "503", "200", "end");
    }

    @Test
    void replacingTheListenerAfterwardsIsReportedOnce() throws IOException {
        Guard guard = once().build();
        OkHttpClient client = GuardedOkHttp.wrap(bare, guard)
                .newBuilder()
                .eventListener(EventListener.NONE)
                .build();
        try (LoggedWarnings warnings = new LoggedWarnings()) {
            text(get(client));
            text(get(client));
            assertThat(warnings.messages).singleElement().asString().contains("call GuardedOkHttp.wrap last");
        }
        assertThat(guard.stats().calls()).isEqualTo(2);
    }

    @ParameterizedTest
    @ValueSource(strings = {"h2c", "websocket"})
    void aRequestWithCopiedUpgradeHeadersIsGuardedAndItsPostIsSentOnce(String protocol) throws Exception {
        server.replies(status(503, "busy").with("Retry-After", "0"));
        Guard guard = retrying().build();

        text(GuardedOkHttp.wrap(bare, guard)
                .newCall(request()
                        .header("Upgrade", protocol)
                        .header("Connection", "Upgrade")
                        .header("Sec-WebSocket-Key", "copied")
                        .post(RequestBody.create(new byte[1]))
                        .build()));

        assertThat(server.seen).hasSize(1);
        assertThat(guard.stats().calls()).isOne();
    }

    @Test
    void anUpgradeThatTheServerGrantsHoldsNoPermit() throws Exception {
        RawServer upgrading = closeLater(new RawServer(false, (raw, socket) -> {
            raw.readRequest(socket);
            socket.getOutputStream()
                    .write("HTTP/1.1 101 Switching\r\nConnection: upgrade\r\nUpgrade: tcp\r\n\r\n".getBytes(US_ASCII));
            RawServer.awaitClose(socket);
        }));
        Request upgrade = request()
                .url(upgrading.uri("http").toString())
                .header("Upgrade", "tcp")
                .header("Connection", "Upgrade")
                .build();

        Response response =
                GuardedOkHttp.wrap(bare, once().build()).newCall(upgrade).execute();

        assertThat(response.code()).isEqualTo(101);
        assertThat(bulkhead.inUse()).isZero();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aFailedReadAfterACancelLetsGoOfTheConnection(boolean guarded) throws Exception {
        server.replies(stall(200));
        Call call = get(guarded ? GuardedOkHttp.wrap(bare, once().build()) : bare);
        Response response = call.execute();

        call.cancel();

        assertThatThrownBy(response.body().source()::readUtf8).isInstanceOf(IOException.class);
        assertThat(bare.connectionPool().connectionCount()).isZero();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aCancelAfterTheLastByteLeavesTheBodyReadable(boolean guarded) throws Exception {
        Call call = get(guarded ? GuardedOkHttp.wrap(bare, once().build()) : bare);
        Response response = call.execute();
        response.body().source().require(2);

        call.cancel();

        assertThat(response.body().string()).isEqualTo("ok");
    }

    @Test
    void anAuthenticatorThatThrowsAnIoExceptionIsAskedOnceAndOpensNoBreaker() {
        server.replies(status(401, ""));
        OkHttpClient own = bare.newBuilder()
                .authenticator((route, response) -> {
                    throw new IOException("No token");
                })
                .build();

        assertThatThrownBy(
                        get(GuardedOkHttp.wrap(own, retrying().breaker(breaker).build()))::execute)
                .hasMessage("No token");

        assertThat(server.seen).hasSize(1);
        assertThat(breaker.state()).isEqualTo(CircuitBreaker.State.CLOSED);
    }

    @Test
    void aWebSocketIsNotGuarded() throws Exception {
        Guard guard = once().build();
        CompletableFuture<Integer> refusedWith = new CompletableFuture<>();
        GuardedOkHttp.wrap(bare, guard).newWebSocket(request().build(), new WebSocketListener() {
            @Override
            public void onFailure(WebSocket socket, Throwable failure, Response response) {
                refusedWith.complete(response.code());
            }
        });
        assertThat(outcome(refusedWith)).isEqualTo(200);
        assertThat(guard.stats().calls()).isZero();
    }
}
