package dev.seawall.grpc;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.seawall.Bulkhead;
import dev.seawall.CircuitBreaker;
import dev.seawall.Guard;
import dev.seawall.Hedge;
import dev.seawall.shed.LoadShedder;
import dev.seawall.test.FaultProxy;
import io.grpc.Channel;
import io.grpc.Metadata;
import io.grpc.Server;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RetryRulesTest extends GrpcFixture {
    /** The request is a status code, and perhaps a trailer's name and value. */
    private static void fail(String request, StreamObserver<String> response) {
        List<String> words = List.of(request.split(" "));
        Metadata trailers = words.size() == 1 ? new Metadata() : metadata(words.get(1), words.get(2));
        response.onError(Status.Code.valueOf(words.get(0)).toStatus().asException(trailers));
    }

    @ParameterizedTest
    @CsvSource({
        "UNAVAILABLE, 3, true",
        "INTERNAL, 3, true",
        "UNKNOWN, 3, true",
        "DATA_LOSS, 3, true",
        "DEADLINE_EXCEEDED, 3, true",
        "RESOURCE_EXHAUSTED, 3, false",
        "UNAVAILABLE seawall-refused shed, 3, false",
        "UNAVAILABLE seawall-retry no, 1, true",
        "UNAVAILABLE grpc-retry-pushback-ms -1, 1, true",
        "UNAVAILABLE grpc-retry-pushback-ms soon, 1, true",
        "UNAVAILABLE grpc-retry-pushback-ms 120000, 1, true",
        "UNAVAILABLE grpc-retry-pushback-ms 5, 3, true",
        "NOT_FOUND, 1, false",
        "ABORTED, 1, false",
        "UNAUTHENTICATED, 1, false",
        "UNIMPLEMENTED, 1, false",
        "CANCELLED, 1, false"
    })
    void aStatusDecidesTheRetryAndTheBreaker(String request, int attempts, boolean opens) {
        CircuitBreaker counting = CircuitBreaker.builder()
                .lastCalls(attempts)
                .minimumCalls(attempts)
                .build();
        Channel channel = guarded(builder.retry(thrice()).breaker(counting), RetryRulesTest::fail);

        StatusRuntimeException failure = failureOf(channel, GET, request);

        assertThat(request).startsWith(failure.getStatus().getCode().name());
        assertThat(served).hasValue(attempts);
        assertThat(counting.state()).isEqualTo(opens ? CircuitBreaker.State.OPEN : CircuitBreaker.State.CLOSED);
    }

    @Test
    void aPaymentIsSentOnceByThisGuardAndAnyAroundItEvenIfItWasShed() {
        Channel channel = guarded(builder.retry(thrice()), RetryRulesTest::fail);
        Guard outer =
                Guard.builder("checkout").timeout(ofMinutes(1)).retry(thrice()).build();

        for (String request : List.of("UNAVAILABLE", "UNAVAILABLE seawall-refused shed")) {
            assertThatThrownBy(() -> outer.call(() -> call(channel, PAY, request)))
                    .hasMessage("UNAVAILABLE");
        }

        assertThat(served).hasValue(2);
    }

    @Test
    void aPaymentThatTimesOutIsNeitherRetriedNorHedged() {
        builder.timeSource(time).attemptTimeout(ofSeconds(20));
        for (Guard guard : List.of(
                builder.retry(thrice()).build(),
                builder.withoutRetry().hedge(Hedge.after(ofSeconds(1))).build())) {
            served.set(0);
            Collected payment = start(
                    open(channelTo(server(GrpcFixture::silence)).intercept(GuardedClientInterceptor.of(guard))),
                    PAY,
                    "a");
            eventually(() -> served.get() == 1);

            time.advance(ofMinutes(1));

            assertThat(payment.code()).isEqualTo(Status.Code.DEADLINE_EXCEEDED);
            assertThat(guard.stats().retries() + guard.stats().hedges()).isZero();
        }
    }

    @Test
    void aPaymentWhoseConnectionBreaksIsNotRetried() throws Exception {
        Server server = server(GrpcFixture::silence).build().start();
        try (FaultProxy proxy =
                FaultProxy.to(new InetSocketAddress(InetAddress.getLoopbackAddress(), server.getPort()))) {
            Guard guard = builder.retry(thrice()).build();
            Collected payment =
                    start(open(channelTo(proxy.port()).intercept(GuardedClientInterceptor.of(guard))), PAY, "a");
            eventually(() -> served.get() == 1);

            proxy.close();

            assertThat(payment.code()).isEqualTo(Status.Code.UNAVAILABLE);
            assertThat(guard.stats().retries()).isZero();
        } finally {
            server.shutdownNow();
        }
    }

    @Test
    void aPaymentThatReachedNoConnectionIsRetried() throws IOException {
        try (Socket notListening = new Socket()) {
            notListening.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
            Guard guard = builder.retry(thrice()).idempotent(false).build();
            Channel channel =
                    open(channelTo(notListening.getLocalPort()).intercept(GuardedClientInterceptor.of(guard)));

            assertThat(failureOf(channel, PAY, "a")).hasRootCauseInstanceOf(ConnectException.class);
            assertThat(guard.stats().retries()).isEqualTo(2);
        }
    }

    @Test
    void aMethodCanBeDeclaredIdempotentAndEachAttemptSendsTheSame() {
        List<String> requests = new CopyOnWriteArrayList<>();
        Channel channel = open(channelTo(server((request, response) -> {
                    requests.add(request);
                    if (served.get() < 3) {
                        fail("UNAVAILABLE", response);
                    } else {
                        reply(response, "paid");
                    }
                }))
                .intercept(
                        GuardedClientInterceptor.standard("shop", ofMinutes(1)).withIdempotentMethods(PAY)));

        assertThat(call(channel, PAY, "order 7")).isEqualTo("paid");
        assertThat(requests).containsExactly("order 7", "order 7", "order 7");
    }

    @Test
    void aHedgeAnswersABlockingStubAndTheLoserIsCancelled() throws Exception {
        Channel channel = guarded(builder.timeSource(time).hedge(Hedge.after(ofSeconds(1))), (request, response) -> {
            if (cancelledAtServer.get() + served.get() > 1) {
                reply(response, "second");
            }
        });
        FutureTask<String> answer = new FutureTask<>(() -> call(channel, GET, "a"));
        new Thread(answer).start();
        eventually(() -> served.get() == 1);

        time.advance(ofSeconds(1));

        assertThat(answer.get()).isEqualTo("second");
        eventually(() -> cancelledAtServer.get() == 1);
    }

    @Test
    void aBlockingStubJoinsACallOfTheSameGuardWhichGivesItAFallback() {
        Guard guard = builder.bulkhead(Bulkhead.of(1)).retry(thrice()).build();
        Channel channel = open(channelTo(server(RetryRulesTest::fail)).intercept(GuardedClientInterceptor.of(guard)));

        assertThat(guard.call(() -> call(channel, GET, "UNAVAILABLE"), Exception::getMessage))
                .isEqualTo("UNAVAILABLE");
        assertThat(served).hasValue(3);
        assertThat(guard.call(() -> call(channel, PAY, "INTERNAL"), Exception::getMessage))
                .isEqualTo("INTERNAL");
        assertThatThrownBy(() -> guard.call(() -> call(channel, GET, "NOT_FOUND"), failure -> "plan B"))
                .hasMessage("NOT_FOUND");

        assertThat(served).hasValue(3 + 1 + 1);
        assertThat(guard.stats().calls()).isEqualTo(3);
    }

    private static Map<String, ?> retryPolicy() {
        Map<String, ?> policy = Map.of(
                "maxAttempts",
                4.0,
                "initialBackoff",
                "0.001s",
                "maxBackoff",
                "0.001s",
                "backoffMultiplier",
                1.0,
                "retryableStatusCodes",
                List.of("UNAVAILABLE", "UNKNOWN"));
        return Map.of("methodConfig", List.of(Map.of("name", List.of(Map.of()), "retryPolicy", policy)));
    }

    @Test
    void grpcsOwnRetryPolicyDoesNotMultiplyTheGuards() {
        Channel channel = open(channelTo(server(RetryRulesTest::fail))
                .defaultServiceConfig(retryPolicy())
                .intercept(GuardedClientInterceptor.of(builder.retry(thrice()).build())));
        Guard outer =
                Guard.builder("page").timeout(ofMinutes(1)).retry(thrice()).build();

        assertThatThrownBy(() -> outer.call(() -> call(channel, GET, "UNAVAILABLE")))
                .hasMessage("UNAVAILABLE");
        assertThat(served).hasValue(4);

        failureOf(channel, GET, "INTERNAL"); // which the policy leaves alone
        assertThat(served).hasValue(4 + 3);
    }

    @ParameterizedTest
    @CsvSource({"throws, true", "throws, false", "reports, true", "reports, false"})
    void aFailingLastHopIsRetriedAtOneLevel(String style, boolean firstHopIsGuarded) {
        Channel last = guarded(builder.retry(thrice()), RetryRulesTest::fail);
        var middle = channelTo(server((request, response) -> {
                    StatusRuntimeException failure = failureOf(last, GET, request);
                    if (style.equals("throws")) {
                        throw failure;
                    }
                    response.onError(failure);
                })
                .intercept(AdmissionInterceptor.of(LoadShedder.builder("middle").build())));
        Channel first = open(
                firstHopIsGuarded
                        ? middle.intercept(GuardedClientInterceptor.of(builder.build()))
                        : middle.defaultServiceConfig(retryPolicy()));

        assertThat(failureOf(first, GET, "UNAVAILABLE")).isNotNull();
        assertThat(served).hasValue(1 + 3);
    }

    @Test
    void aMethodThatOnlyFailsIsShutOutAlone() {
        Channel channel =
                guarded(Guard.standard("shop").timeout(ofMinutes(1)).timeSource(time), (request, response) -> {
                    if (request.equals("tea")) {
                        reply(response, "ok");
                    } else {
                        response.onError(Status.INTERNAL.asException());
                    }
                });
        for (int call = 0; call < 50; call++) {
            time.advance(ofMillis(40));
            assertThat(failureOf(channel, PAY, "order").getStatus().getCode()).isEqualTo(Status.Code.INTERNAL);
            assertThat(call(channel, GET, "tea")).isEqualTo("ok");
        }

        assertThat(failureOf(channel, PAY, "order")).hasMessageContaining("is open for 'shop.Shop/Pay'");
        assertThat(call(channel, GET, "tea")).isEqualTo("ok");
    }
}
