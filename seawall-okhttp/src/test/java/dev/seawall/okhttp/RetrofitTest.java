package dev.seawall.okhttp;

import static dev.seawall.testhttp.ScriptedServer.silence;
import static dev.seawall.testhttp.ScriptedServer.stall;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.seawall.CallTimeoutException;
import dev.seawall.Guard;
import dev.seawall.testhttp.RawServer;
import dev.seawall.testhttp.ScriptedServer.Wire;
import dev.seawall.testhttp.ServerFixture;
import dev.seawall.testhttp.TestTls;
import io.reactivex.rxjava3.core.Single;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import okhttp3.Call;
import okhttp3.EventListener;
import okhttp3.OkHttpClient;
import okhttp3.ResponseBody;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import retrofit2.Retrofit;
import retrofit2.adapter.rxjava3.RxJava3CallAdapterFactory;
import retrofit2.http.GET;

/** Retrofit's RxJava adapter drops the failure of a cancelled call, so no timeout may cancel one. */
class RetrofitTest extends ServerFixture {
    interface Prices {
        @GET("/")
        Single<ResponseBody> price();
    }

    private final CountDownLatch bodyBegan = new CountDownLatch(1);
    private final OkHttpClient bare = new OkHttpClient.Builder()
            .readTimeout(Duration.ZERO)
            .sslSocketFactory(TestTls.context().getSocketFactory(), TestTls.trust())
            .eventListener(new EventListener() {
                @Override
                public void responseBodyStart(Call call) {
                    bodyBegan.countDown();
                }
            })
            .build();

    RetrofitTest() throws Exception {
        super(ofMinutes(2));
    }

    private Future<?> subscribe(URI url, Guard.Builder guard) {
        return new Retrofit.Builder()
                .baseUrl(url.toString())
                .client(GuardedOkHttp.wrap(bare, guard.build()).newBuilder().build())
                .addCallAdapterFactory(RxJava3CallAdapterFactory.create())
                .build()
                .create(Prices.class)
                .price()
                .toFuture();
    }

    private void assertTimesOut(Future<?> price) {
        time.advance(timeout);

        assertThatThrownBy(() -> outcome(price))
                .isInstanceOf(SocketTimeoutException.class)
                .hasCauseInstanceOf(CallTimeoutException.class);
        eventually(() ->
                bare.connectionPool().connectionCount() == bare.connectionPool().idleConnectionCount());
    }

    @ParameterizedTest
    @CsvSource({
        "HTTP_1, false, true",
        "HTTP_1, true, true",
        "HTTP_1, false, false",
        "HTTP_2_TLS, false, true",
        "HTTP_2_TLS, false, false",
        "HTTP_2_TLS, true, true"
    })
    void aSilentServerIsATimeout(Wire wire, boolean inTheBody, boolean interrupts) throws Exception {
        serve(wire).replies(inTheBody ? stall(200) : silence());

        Future<?> price = subscribe(server.uri(), interrupts ? once() : once().withoutInterrupts());
        eventually(() -> inTheBody ? bodyBegan.getCount() == 0 : server.seen.size() == 1);

        assertTimesOut(price);
    }

    @Test
    void aHangingHandshakeIsATimeout() throws Exception {
        RawServer mute = closeLater(new RawServer(false, (raw, socket) -> {
            socket.getInputStream().read();
            raw.requests.incrementAndGet();
            RawServer.awaitClose(socket);
        }));

        Future<?> price = subscribe(mute.uri("https"), once().withoutInterrupts());
        eventually(() -> mute.requests.get() == 1);

        assertTimesOut(price);
        assertThat(mute.accepted).hasValue(1);
    }
}
