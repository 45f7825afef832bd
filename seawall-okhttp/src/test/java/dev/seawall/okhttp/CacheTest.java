package dev.seawall.okhttp;

import static dev.seawall.testhttp.ScriptedServer.status;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.seawall.CircuitBreaker;
import dev.seawall.CircuitOpenException;
import dev.seawall.RateLimit;
import dev.seawall.testhttp.ScriptedServer.Wire;
import dev.seawall.testhttp.ServerFixture;
import java.io.File;
import java.io.IOException;
import okhttp3.Cache;
import okhttp3.CacheControl;
import okhttp3.OkHttpClient;
import okhttp3.Request;
import okhttp3.Response;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What OkHttp's cache answers has not reached the server, so the guard neither judges nor refuses it. */
class CacheTest extends ServerFixture {
    private final CircuitBreaker breaker =
            CircuitBreaker.builder().minimumCalls(1).failureRatio(0.01).build();
    private OkHttpClient client;

    CacheTest() {
        super(ofMinutes(2));
    }

    @BeforeEach
    void fillTheCache(@TempDir File folder) throws Exception {
        serve(Wire.HTTP_1).replies(status(200, "3.50").with("Cache-Control", "max-age=3600"));
        client = GuardedOkHttp.wrap(new OkHttpClient(), once().breaker(breaker).build())
                .newBuilder()
                .cache(closeLater(new Cache(folder, 1 << 20)))
                .build();
        get(client, "cached");
    }

    private Request.Builder request(String path) {
        return new Request.Builder().url(server.uri() + path);
    }

    private String get(OkHttpClient from, String path) throws IOException {
        return from.newCall(request(path).build()).execute().body().string();
    }

    @Test
    void missesOfOnlyIfCachedOpenNoBreaker_whoeverAsksForThat() throws IOException {
        Request onlyCached =
                request("other").cacheControl(CacheControl.FORCE_CACHE).build();
        OkHttpClient offline = client.newBuilder()
                .addInterceptor(chain -> chain.proceed(onlyCached))
                .build();

        try (Response direct = client.newCall(onlyCached).execute();
                Response intercepted = offline.newCall(request("other").build()).execute()) {
            assertThat(direct.code()).isEqualTo(504);
            assertThat(intercepted.code()).isEqualTo(504);
        }

        assertThat(breaker.state()).isEqualTo(CircuitBreaker.State.CLOSED);
    }

    @Test
    void aFreshResponseIsServedWhileTheBreakerIsOpen_andAnyOtherRequestIsRefused() throws IOException {
        breaker.forceOpen();
        OkHttpClient alwaysOnline = client.newBuilder()
                .addInterceptor(chain -> chain.proceed(chain.request()
                        .newBuilder()
                        .cacheControl(CacheControl.FORCE_NETWORK)
                        .build()))
                .build();

        assertThat(get(client, "cached")).isEqualTo("3.50");
        assertThatThrownBy(() -> get(client, "other")).hasCauseInstanceOf(CircuitOpenException.class);
        assertThatThrownBy(() -> get(alwaysOnline, "cached")).hasCauseInstanceOf(CircuitOpenException.class);
        assertThat(server.seen).hasSize(1);
    }

    @Test
    void aHitIsNoTrialOfTheServer() throws IOException {
        server.replies(status(500, "down"));
        get(client, "other");
        time.advance(ofMinutes(10));

        for (int i = 0; i < 10; i++) {
            assertThat(get(client, "cached")).isEqualTo("3.50");
        }

        assertThat(breaker.state()).isNotEqualTo(CircuitBreaker.State.CLOSED);
        assertThat(get(client, "other")).as("the trial is still free").isEqualTo("down");
    }

    @Test
    void hitsLeaveTheRateLimitsTurnsToTheRequestsThatNeedTheServer() throws IOException {
        OkHttpClient limited = GuardedOkHttp.wrap(
                client, once().rateLimit(RateLimit.of(2, ofMinutes(1))).build());

        for (int i = 0; i < 10; i++) {
            assertThat(get(limited, "cached")).isEqualTo("3.50");
        }

        assertThat(get(limited, "other")).isEqualTo("3.50");
        assertThat(client.cache().hitCount()).isEqualTo(10);
        assertThat(client.cache().requestCount()).isEqualTo(12);
    }
}
