package dev.seawall.grpc;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.seawall.CallContext;
import dev.seawall.Guard;
import dev.seawall.Outcome;
import dev.seawall.Priority;
import dev.seawall.Registration;
import dev.seawall.lifecycle.Health;
import dev.seawall.shed.LoadShedder;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.Context;
import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.stub.BlockingClientCall;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.StreamObserver;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What gRPC promises about cancellation, contexts and executors still holds with the interceptors. */
class GrpcContractTest extends GrpcFixture {
    private final ExecutorService pool = Executors.newCachedThreadPool(task -> new Thread(task, "pool"));
    private final LoadShedder shedder = LoadShedder.builder("shop").build();

    @AfterEach
    void stopThePool() {
        pool.shutdownNow();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "cancel",
                "cancel before half-close",
                "context",
                "deadline",
                "past deadline",
                "deadline before half-close"
            })
    void aCallThatItsCallerEndsIsClosedAsWithNoGuard(String ending) throws Exception {
        List<String> closes = new ArrayList<>();
        for (boolean guarded : List.of(false, true)) {
            var channel = channelTo(server(GrpcFixture::silence)).executor(pool);
            closes.add(closeOf(
                    open(guarded ? channel.intercept(GuardedClientInterceptor.of(builder.build())) : channel), ending));
        }

        assertThat(closes.get(1)).isEqualTo(closes.get(0)).endsWith("on pool");
    }

    private String closeOf(Channel channel, String ending) throws Exception {
        served.set(0);
        Collected connecting = start(channel, GET, "a");
        eventually(() -> served.get() == 1);
        connecting.call.cancel("connected", null);
        CallOptions options = ending.contains("deadline")
                ? CallOptions.DEFAULT.withDeadlineAfter(ending.startsWith("past") ? -1 : 300, MILLISECONDS)
                : CallOptions.DEFAULT;
        CompletableFuture<String> closed = new CompletableFuture<>();
        try (Context.CancellableContext context = Context.current().withCancellation()) {
            ClientCall<String, String> call = context.call(() -> channel.newCall(GET, options));
            call.start(
                    new ClientCall.Listener<>() {
                        @Override
                        public void onClose(Status status, Metadata trailers) {
                            // A deadline's description goes on with timings, and depends on which end notices first.
                            String words = status.getDescription()
                                    .replaceFirst("^(CallOptions deadline|ClientCall).*", "gRPC's");
                            closed.complete(status.getCode() + " " + words + " on "
                                    + Thread.currentThread().getName());
                        }
                    },
                    new Metadata());
            call.sendMessage("a");
            if (!ending.endsWith("half-close")) {
                call.halfClose();
            }
            if (ending.startsWith("cancel")) {
                call.cancel("no longer needed", null);
            } else if (ending.equals("context")) {
                context.cancel(null);
            }
            return closed.get(1, MINUTES);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"fork", "detached", "detached inside a guard", "neither"})
    void aHandlersCallOutlivesItsClientUnderEitherWayOfLeavingTheRequest(String way) throws Exception {
        CompletableFuture<StreamObserver<String>> audit = new CompletableFuture<>();
        CompletableFuture<Boolean> hadLongDeadline = new CompletableFuture<>();
        Channel below = guarded(builder.timeout(ofMinutes(50)), (request, response) -> {
            hadLongDeadline.complete(Context.current().getDeadline().timeRemaining(MINUTES) > 10);
            audit.complete(response);
        });
        Guard around = Guard.builder("audit").timeout(ofMinutes(50)).build();
        CompletableFuture<Collected> onward = new CompletableFuture<>();
        Runnable callOn = () -> onward.complete(start(below, PAY, "audit"));
        Channel channel = open(channelTo(server((request, response) -> {
                    switch (way) {
                        case "fork" -> Context.current().fork().run(callOn);
                        case "neither" -> callOn.run();
                        default -> {
                            try (Registration attached = CallContext.detached().attach()) {
                                if (way.equals("detached")) {
                                    callOn.run();
                                } else {
                                    around.run(callOn::run);
                                }
                            }
                        }
                    }
                })
                .intercept(AdmissionInterceptor.builder(shedder)
                        .method(GET, Priority.NORMAL, ofMinutes(5))
                        .build())));
        Collected client = start(channel, GET, "a");
        StreamObserver<String> response = audit.get(1, MINUTES);

        client.call.cancel("gone", null);
        eventually(() -> shedder.running() == 0);
        if (!way.equals("neither")) {
            Thread.sleep(100); // for a wrong cancellation to arrive; if it has not, the test is only easier
            reply(response, "stored");
        }

        assertThat(onward.get().code()).isEqualTo(way.equals("neither") ? Status.Code.CANCELLED : Status.Code.OK);
        assertThat(hadLongDeadline.get()).isEqualTo(!way.equals("neither"));
    }

    @Test
    void aPaymentUnderAForkStillTellsTheClientNotToRetry() {
        Channel below = guarded(builder, (request, response) -> reply(response, "paid"));
        Channel channel = open(channelTo(server((request, response) -> {
                    Context.current().fork().run(() -> call(below, PAY, "a"));
                    response.onError(Status.UNAVAILABLE.asException());
                })
                .intercept(AdmissionInterceptor.of(shedder))));

        assertThat(failureOf(channel, GET, "a").getTrailers().get(key("seawall-retry")))
                .isEqualTo("no");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aBlockingStreamThatNeverWaitsOutlivesTheGuardsTimeout(boolean writes) throws Exception {
        Guard guard = builder.timeout(ofMinutes(1)).timeSource(time).build();
        Channel channel = open(channelTo(server((request, response) -> {
                    if (request.equals("end")) {
                        reply(response, "all");
                    }
                }))
                .intercept(GuardedClientInterceptor.of(guard).withStreamIdleTimeout(ofMinutes(10))));
        call(channel, GET, "end"); // until it is connected, gRPC itself sends nothing unless the stub waits
        BlockingClientCall<String, String> stream = writes
                ? ClientCalls.blockingClientStreamingCall(channel, UPLOAD, CallOptions.DEFAULT)
                : ClientCalls.blockingV2ServerStreamingCall(channel, WATCH, CallOptions.DEFAULT, "end");
        eventually(() -> guard.stats().calls(Outcome.SUCCESS) == 2);

        for (int i = 0; i < 3; i++) {
            time.advance(ofSeconds(50));
            assertThat(!writes || stream.write("part")).isTrue();
        }
        if (writes) {
            stream.halfClose();
        }

        assertThat(stream.read()).isEqualTo("all");
        assertThat(stream.read()).isNull();
    }

    @ParameterizedTest
    @CsvSource({"2, false", "2, true", "3, false", "4, false", "4, true", "5, false"})
    void everyPlaceComesBackWhenTheServersExecutorRejectsACallsEvents(int tasksAccepted, boolean streams) {
        AtomicInteger room = new AtomicInteger(tasksAccepted);
        AtomicBoolean rejected = new AtomicBoolean();
        Health health = Health.builder().build();
        var channel = open(channelTo(server(GrpcFixture::silence)
                .executor(task -> {
                    if (room.getAndDecrement() <= 0) {
                        rejected.set(true);
                        throw new RejectedExecutionException();
                    }
                    task.run();
                })
                .intercept(AdmissionInterceptor.builder(shedder).health(health).build())));

        Collected call = start(channel, streams ? CHAT : GET, "a");
        eventually(() -> rejected.get() || served.get() == 1);
        room.set(0);
        channel.shutdownNow();

        assertThat(call.code()).isNotEqualTo(Status.Code.OK);
        eventually(() -> rejected.get() && shedder.running() == 0 && health.inFlight() == 0);
    }

    @Test
    void aServerWhoseBoundedExecutorOverflowsServesAgainAfterTheBurst() {
        ThreadPoolExecutor bounded = new ThreadPoolExecutor(2, 2, 0, MINUTES, new ArrayBlockingQueue<>(4));
        AtomicInteger rejections = new AtomicInteger();
        bounded.setRejectedExecutionHandler((task, executor) -> {
            rejections.incrementAndGet();
            throw new RejectedExecutionException();
        });
        Channel channel = open(channelTo(server((request, response) -> {
                    LockSupport.parkNanos(ofMillis(5).toNanos());
                    reply(response, "ok");
                })
                .executor(bounded)
                .intercept(AdmissionInterceptor.of(shedder))));
        try {
            for (int burst = 0; burst < 5; burst++) {
                List<Future<String>> calls = new ArrayList<>();
                for (int i = 0; i < 40; i++) {
                    calls.add(ClientCalls.futureUnaryCall(
                            channel.newCall(GET, CallOptions.DEFAULT.withDeadlineAfter(200, MILLISECONDS)), "a"));
                }
                eventually(() -> calls.stream().allMatch(Future::isDone));
            }

            eventually(() -> shedder.running() == 0);
            assertThat(rejections).hasPositiveValue();
            await().atMost(ofMinutes(1))
                    .ignoreExceptions()
                    .until(() -> ClientCalls.blockingUnaryCall(
                                    channel, GET, CallOptions.DEFAULT.withDeadlineAfter(5000, MILLISECONDS), "a")
                            .equals("ok"));
        } finally {
            bounded.shutdownNow();
        }
    }
}
