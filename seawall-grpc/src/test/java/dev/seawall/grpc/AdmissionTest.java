package dev.seawall.grpc;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.seawall.BulkheadFullException;
import dev.seawall.CallContext;
import dev.seawall.CallTimeoutException;
import dev.seawall.CircuitBreaker;
import dev.seawall.CircuitOpenException;
import dev.seawall.Guard;
import dev.seawall.Outcome;
import dev.seawall.Priority;
import dev.seawall.Registration;
import dev.seawall.lifecycle.Health;
import dev.seawall.shed.LoadShedder;
import dev.seawall.spi.server.Refusal;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientInterceptors;
import io.grpc.Context;
import io.grpc.ForwardingServerCallListener;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.MetadataUtils;
import io.grpc.stub.StreamObserver;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AdmissionTest extends GrpcFixture {
    private LoadShedder shedder =
            LoadShedder.builder("shop").fixedLimit(1).maxQueued(0).build();

    private Channel admitting(
            AdmissionInterceptor.Builder settings, BiConsumer<String, StreamObserver<String>> handler) {
        return open(channelTo(server(handler).intercept(settings.build())));
    }

    private static String describeContext() {
        CallContext context = CallContext.current();
        return context.priority() + " "
                + context.remaining().map(left -> left.toMinutes() + " min").orElse("no deadline");
    }

    private static void holdOrAnswer(String request, StreamObserver<String> response) {
        if (!request.equals("hold")) {
            reply(response, Thread.currentThread().getName());
        }
    }

    @AfterEach
    void thePlacesAreBack() {
        eventually(() -> shedder.running() + shedder.queued() == 0);
    }

    @Test
    void aGuardedClientsPriorityAndDeadlineArriveAndAStreamHasNoDefaultDeadline() {
        Channel bare = admitting(
                AdmissionInterceptor.builder(shedder)
                        .defaultDeadline(ofMinutes(30))
                        .trust((call, headers) -> headers.containsKey(key("peer"))),
                (request, response) -> reply(response, describeContext()));
        GuardedClientInterceptor guard =
                GuardedClientInterceptor.of(builder.timeout(ofMinutes(10)).build());
        Channel peer =
                ClientInterceptors.intercept(bare, MetadataUtils.newAttachHeadersInterceptor(metadata("peer", "yes")));

        try (Registration request =
                CallContext.current().withPriority(Priority.CRITICAL).attach()) {
            assertThat(call(ClientInterceptors.intercept(peer, guard), GET, "a"))
                    .isEqualTo("CRITICAL 9 min");
            assertThat(call(ClientInterceptors.intercept(peer, guard.withoutPriorityHeader()), GET, "a"))
                    .isEqualTo("NORMAL 9 min");
        }
        assertThat(call(bare, WATCH, "a")).isEqualTo("NORMAL no deadline");
    }

    @Test
    void aTrustedCallersServerGivesUpBeforeItDoes() {
        Channel channel =
                admitting(AdmissionInterceptor.builder(shedder).trust((call, headers) -> true), (request, response) -> {
                    long grpcs = Context.current().getDeadline().timeRemaining(TimeUnit.MILLISECONDS);
                    reply(
                            response,
                            Long.toString(grpcs
                                    - CallContext.current()
                                            .remaining()
                                            .orElseThrow()
                                            .toMillis()));
                });

        // The best of several, since a pause between two readings of the clock eats into the margin.
        assertThat(IntStream.range(0, 10)
                        .mapToObj(i -> ClientCalls.blockingUnaryCall(
                                channel, GET, CallOptions.DEFAULT.withDeadlineAfter(1, TimeUnit.MINUTES), "a"))
                        .map(Long::valueOf))
                .anyMatch(margin -> margin >= 45 && margin <= 55);
    }

    @Test
    void everyCallbackHasTheContext() {
        List<String> seen = new CopyOnWriteArrayList<>();
        ServerInterceptor inner = new ServerInterceptor() {
            @Override
            public <Q, R> ServerCall.Listener<Q> interceptCall(
                    ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
                seen.add(describeContext());
                ServerCall.Listener<Q> handler = next.startCall(call, headers);
                return new ForwardingServerCallListener<>() {
                    @Override
                    protected ServerCall.Listener<Q> delegate() {
                        seen.add(describeContext());
                        return handler;
                    }
                };
            }
        };
        Channel channel = open(channelTo(server(AdmissionTest::holdOrAnswer)
                .intercept(inner)
                .intercept(AdmissionInterceptor.builder(shedder)
                        .priorityBy((call, headers) -> Priority.LOW)
                        .build())));

        call(channel, GET, "a");
        Collected held = start(channel, GET, "hold");
        eventually(() -> served.get() == 2);
        held.call.cancel("gone", null);

        eventually(
                () -> seen.size() >= 10); // start, ready, message and half-close of each, one completion and one cancel
        assertThat(seen).containsOnly("LOW no deadline");
    }

    @Test
    void aStreamHoldsItsPlaceAndOthersAreShedButProbesAndExemptMethodsPass() {
        Channel channel = admitting(AdmissionInterceptor.builder(shedder).exempt(PAY), AdmissionTest::holdOrAnswer);
        Collected watch = start(channel, WATCH, "hold");
        eventually(() -> served.get() == 1);
        Channel guarded = ClientInterceptors.intercept(
                channel, GuardedClientInterceptor.of(builder.breaker(breaker).build()));

        StatusRuntimeException shed = failureOf(guarded, GET, "a");

        assertThat(shed.getStatus().getCode()).isEqualTo(Status.Code.UNAVAILABLE);
        assertThat(breaker.state()).isEqualTo(CircuitBreaker.State.CLOSED);
        call(channel, PROBE, "a");
        call(channel, PAY, "a");
        assertThat(served).hasValue(3);
        watch.call.cancel("done", null);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void callsWaitWithoutAThreadGoByPriorityAndRunOnTheServersOneThread(boolean isEventLoop) {
        shedder = LoadShedder.builder("shop")
                .fixedLimit(1)
                .maxWait(ofMinutes(1))
                .timeSource(time)
                .build();
        List<String> order = new CopyOnWriteArrayList<>();
        ExecutorService one = Executors.newSingleThreadExecutor(task -> new Thread(task, "grpc-only"));
        var server = server((request, response) -> {
                    order.add(request);
                    holdOrAnswer(request, response);
                })
                .intercept(AdmissionInterceptor.builder(shedder)
                        .method(PAY, Priority.CRITICAL)
                        .build());
        Channel channel = open(channelTo(isEventLoop ? server.directExecutor() : server.executor(one)));
        Collected holder = start(channel, GET, "hold");
        eventually(() -> served.get() == 1);
        Collected browse = start(channel, GET, "browse");
        Collected leaves = start(channel, GET, "leaves");
        Collected pay = start(channel, PAY, "pay");
        eventually(() -> shedder.queued() == 3);
        leaves.call.cancel("gone", null);
        eventually(() -> shedder.queued() == 2);

        holder.call.cancel("done", null);

        assertThat(List.of(browse.code(), pay.code())).containsOnly(Status.Code.OK);
        assertThat(order).containsExactly("hold", "pay", "browse");
        assertThat(pay.messages.get(0)).startsWith("grpc-");
        eventually(() -> shedder.running() == 0);
        one.shutdown();
    }

    @Test
    void aCallThatWaitsTooLongIsShedAndOneThatHasWaitedRunsOnGrpcsExecutor() {
        shedder =
                LoadShedder.builder("shop").fixedLimit(1).maxWait(ofMinutes(1)).build();
        Channel channel = admitting(
                AdmissionInterceptor.builder(shedder).method(PAY, Priority.NORMAL, ofMillis(50)),
                AdmissionTest::holdOrAnswer);
        Collected holder = start(channel, GET, "hold");
        eventually(() -> served.get() == 1);

        assertThat(failureOf(channel, PAY, "a").getTrailers().get(key("seawall-refused")))
                .isIn("shed", "deadline");
        Collected waiter = start(channel, GET, "a");
        eventually(() -> shedder.queued() == 1);
        holder.call.cancel("done", null);

        assertThat(waiter.code()).isEqualTo(Status.Code.OK);
        assertThat(waiter.messages.get(0)).startsWith("grpc-default-executor");
        assertThat(served).hasValue(2);
    }

    @Test
    void aBlockedHandlersGuardedCallStopsWhenItsClientGoes() {
        Guard database = builder.breaker(breaker).build();
        Channel channel = admitting(
                AdmissionInterceptor.builder(shedder),
                (request, response) -> database.run(() -> new CountDownLatch(1).await()));
        Collected client = start(channel, GET, "a");
        eventually(() -> bulkhead.inUse() == 1);

        client.call.cancel("gone", null);

        eventually(() -> database.stats().calls() == 1);
        assertThat(database.stats().calls(Outcome.CANCELLED)).isOne();
    }

    @Test
    void workThatGoesOnAfterTheAnswerIsNotCancelled() {
        CompletableFuture<String> background = new CompletableFuture<>();
        CompletableFuture<Context> request = new CompletableFuture<>();
        Guard audit = builder.build();
        Channel channel = admitting(AdmissionInterceptor.builder(shedder), (text, response) -> {
            audit.callAsync(() -> background);
            request.complete(Context.current());
            reply(response, "done");
        });

        call(channel, GET, "a");
        eventually(() -> request.join().isCancelled());
        call(channel, PROBE, "a");
        background.complete("written");

        assertThat(audit.stats().calls(Outcome.SUCCESS)).isEqualTo(2);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aGuardsExceptionBecomesAStatusThatNamesNothingInside(boolean thrown) {
        Map<String, RuntimeException> failures = Map.of(
                "refused", new IllegalStateException(new CircuitOpenException("secret")),
                "stub",
                        StatusRules.statusOf(new BulkheadFullException("secret"))
                                .asRuntimeException(),
                "slow", new CallTimeoutException("secret", CallTimeoutException.TIMEOUT, ofSeconds(1), null),
                "late", new CallTimeoutException("secret", CallTimeoutException.DEADLINE, ofSeconds(1), null));
        Channel channel = admitting(AdmissionInterceptor.builder(shedder), (request, response) -> {
            if (thrown) {
                throw failures.get(request);
            }
            response.onError(failures.get(request));
        });

        assertThat(Stream.of("refused", "stub", "slow", "late")
                        .map(request -> failureOf(channel, GET, request))
                        .map(failure -> failure.getMessage() + " "
                                + failure.getTrailers().get(key("seawall-refused"))))
                .containsExactly(
                        "UNAVAILABLE: Something that the call needs is unavailable. null",
                        "UNAVAILABLE: Something that the call needs is unavailable. null",
                        "DEADLINE_EXCEEDED: Something that the call needs did not answer in time. null",
                        "DEADLINE_EXCEEDED: The call's deadline passed. deadline");
    }

    @Test
    void aHandlersOwnStatusStaysAndAnotherServersRefusalIsNotPassedOffAsThisOnes() {
        Channel channel = admitting(
                AdmissionInterceptor.builder(shedder),
                (request, response) -> response.onError(Status.FAILED_PRECONDITION
                        .withCause(new CircuitOpenException("inner"))
                        .asException(AdmissionStatus.trailersOf(Refusal.SHED))));

        StatusRuntimeException failure = failureOf(channel, GET, "a");

        assertThat(failure.getStatus().getCode()).isEqualTo(Status.Code.FAILED_PRECONDITION);
        assertThat(failure.getTrailers().keys()).doesNotContain("seawall-refused", "grpc-retry-pushback-ms");
    }

    @Test
    void aHandlerThatThrowsAsItStartsGivesItsPlaceBack() {
        Health health = Health.builder().build();
        Channel channel = open(channelTo(server(GrpcFixture::silence)
                .intercept(new ServerInterceptor() {
                    @Override
                    public <Q, R> ServerCall.Listener<Q> interceptCall(
                            ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
                        throw Status.UNAUTHENTICATED.asRuntimeException();
                    }
                })
                .intercept(AdmissionInterceptor.builder(shedder).health(health).build())));

        assertThat(failureOf(channel, GET, "a")).hasMessage("UNAUTHENTICATED");
        assertThat(shedder.running() + health.inFlight()).isZero();
    }

    @Test
    void aDrainWaitsForCallsAndThenShedsNewOnes() throws Exception {
        shedder = LoadShedder.builder("shop").build();
        Health health = Health.builder()
                .noticeTime(Duration.ZERO)
                .drainTimeout(ofMinutes(1))
                .build();
        Channel channel = admitting(AdmissionInterceptor.builder(shedder).health(health), AdmissionTest::holdOrAnswer);
        Collected held = start(channel, GET, "hold");
        eventually(() -> served.get() == 1);
        FutureTask<Boolean> drained = new FutureTask<>(health::drain);
        new Thread(drained).start();
        eventually(health::isDraining);
        assertThat(drained).isNotDone();

        held.call.cancel("done", null);

        assertThat(drained.get()).isTrue();
        assertThat(failureOf(channel, GET, "a").getTrailers().get(key("seawall-refused")))
                .isEqualTo("shed");
    }

    @Test
    void aMethodThatIsNamedTwiceIsRefused() {
        assertThatThrownBy(
                        () -> AdmissionInterceptor.builder(shedder).exempt(GET).method(GET, Priority.LOW))
                .hasMessageContaining("'shop.Shop/Get' is named twice");
    }
}
