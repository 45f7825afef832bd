package dev.seawall.grpc;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.seawall.Bulkhead;
import dev.seawall.CallContext;
import dev.seawall.CallTimeoutException;
import dev.seawall.CircuitBreaker;
import dev.seawall.CircuitOpenException;
import dev.seawall.Guard;
import dev.seawall.Outcome;
import dev.seawall.Registration;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.ClientInterceptor;
import io.grpc.Context;
import io.grpc.ForwardingClientCall;
import io.grpc.ForwardingClientCallListener;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.StreamObserver;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.RepetitionInfo;
import org.junit.jupiter.api.Test;

class ClientDeadlineTest extends GrpcFixture {
    private static void tellDeadline(String request, StreamObserver<String> response) {
        reply(response, Long.toString(Context.current().getDeadline().timeRemaining(TimeUnit.MINUTES)));
    }

    @Test
    void theServerGetsTheEarliestOfAllDeadlinesAsGrpcsOwn() {
        Channel channel = guarded(builder.timeout(ofMinutes(50)), ClientDeadlineTest::tellDeadline);

        assertThat(call(channel, GET, "a")).isEqualTo("49");
        assertThat(ClientCalls.blockingUnaryCall(
                        channel, GET, CallOptions.DEFAULT.withDeadlineAfter(30, TimeUnit.MINUTES), "a"))
                .isEqualTo("29");
        assertThat(ClientCalls.blockingUnaryCall(
                        channel, GET, CallOptions.DEFAULT.withDeadlineAfter(90, TimeUnit.MINUTES), "a"))
                .isEqualTo("49");
        try (Registration request =
                CallContext.current().withTimeout(ofMinutes(10)).attach()) {
            assertThat(call(channel, GET, "a")).isEqualTo("9");
        }
    }

    @Test
    void aTimeoutFreesABlockingStubAndItsPermitAndOpensTheBreaker() {
        Channel channel = guarded(builder.timeout(ofMillis(100)).breaker(breaker), GrpcFixture::silence);

        Status timedOut = failureOf(channel, GET, "a").getStatus();
        Status refused = failureOf(channel, GET, "a").getStatus();

        assertThat(timedOut.getCode()).isEqualTo(Status.Code.DEADLINE_EXCEEDED);
        assertThat(timedOut.getCause()).isInstanceOf(CallTimeoutException.class);
        assertThat(refused.getCode()).isEqualTo(Status.Code.UNAVAILABLE);
        assertThat(refused.getCause()).isInstanceOf(CircuitOpenException.class);
    }

    /** gRPC's timer races the guard's, so the deadline falls at many points of the call. */
    @RepeatedTest(400)
    void anImpatientCallerOpensNoBreaker(RepetitionInfo run) throws Exception {
        Guard guard = builder.breaker(breaker).build();
        Channel channel = open(channelTo(server(GrpcFixture::silence)).intercept(GuardedClientInterceptor.of(guard)));
        ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();

        try (Context.CancellableContext impatient =
                Context.current().withDeadlineAfter(20L * run.getCurrentRepetition(), TimeUnit.MICROSECONDS, timer)) {
            assertThat(impatient
                            .call(() -> failureOf(channel, GET, "a"))
                            .getStatus()
                            .getCode())
                    .isEqualTo(Status.Code.DEADLINE_EXCEEDED);
        } finally {
            timer.shutdown();
        }

        assertThat(guard.stats().calls(Outcome.CANCELLED)).isZero();
        assertThat(breaker.state()).isEqualTo(CircuitBreaker.State.CLOSED);
    }

    @Test
    void aCallThatWaitsForAPermitObeysTheStubsDeadlineAndGrpcsContext() throws Exception {
        Bulkhead one = Bulkhead.of(1).withQueue(5, ofMinutes(1));
        Channel channel = guarded(builder.bulkhead(one), GrpcFixture::silence);
        Collected holder = start(channel, GET, "a");
        eventually(() -> served.get() == 1);

        CallOptions brief = CallOptions.DEFAULT.withDeadlineAfter(20, TimeUnit.MILLISECONDS);
        assertThatThrownBy(() -> ClientCalls.blockingUnaryCall(channel, GET, brief, "a"))
                .hasMessageStartingWith("DEADLINE_EXCEEDED");
        Collected waiter;
        try (Context.CancellableContext request = Context.current().withCancellation()) {
            waiter = request.call(() -> start(channel, GET, "a"));
            assertThat(one.queued()).isOne();
        }

        assertThat(waiter.code()).isEqualTo(Status.Code.CANCELLED);
        assertThat(one.queued()).isZero();
        holder.call.cancel("done", null);
        assertThat(holder.code()).isEqualTo(Status.Code.CANCELLED);
        assertThat(one.inUse()).isZero();
        assertThat(served).hasValue(1);
    }

    @Test
    void anInterruptOrACancelledFutureStopsTheCallAtTheServer() throws Exception {
        Channel channel = guarded(builder.retry(thrice()).breaker(breaker), GrpcFixture::silence);
        FutureTask<StatusRuntimeException> blocked = new FutureTask<>(() -> failureOf(channel, GET, "a"));
        Thread caller = new Thread(blocked);
        caller.start();
        Future<String> future = ClientCalls.futureUnaryCall(channel.newCall(GET, CallOptions.DEFAULT), "a");
        eventually(() -> served.get() == 2);

        caller.interrupt();
        future.cancel(true);

        assertThat(blocked.get().getStatus().getCode()).isEqualTo(Status.Code.CANCELLED);
        eventually(() -> cancelledAtServer.get() == 2);
        assertThat(breaker.state()).isEqualTo(CircuitBreaker.State.CLOSED);
    }

    @Test
    void anInterceptorFurtherInHearsOfTheEndOfAnAttemptThatABlockingStubHasLeft() throws Exception {
        CompletableFuture<Status> heard = new CompletableFuture<>();
        ClientInterceptor tracing = new ClientInterceptor() {
            @Override
            public <Q, R> ClientCall<Q, R> interceptCall(
                    MethodDescriptor<Q, R> method, CallOptions options, Channel next) {
                return new ForwardingClientCall.SimpleForwardingClientCall<>(next.newCall(method, options)) {
                    @Override
                    public void start(Listener<R> listener, Metadata headers) {
                        super.start(
                                new ForwardingClientCallListener.SimpleForwardingClientCallListener<>(listener) {
                                    @Override
                                    public void onClose(Status status, Metadata trailers) {
                                        heard.complete(status);
                                        super.onClose(status, trailers);
                                    }
                                },
                                headers);
                    }
                };
            }
        };
        Channel channel = open(channelTo(server((request, response) -> time.advance(ofMinutes(1))))
                .intercept(tracing)
                .intercept(GuardedClientInterceptor.of(builder.timeSource(time).build())));

        assertThat(failureOf(channel, GET, "a")).hasCauseInstanceOf(CallTimeoutException.class);
        assertThat(heard.get().getCode()).isEqualTo(Status.Code.CANCELLED);
    }
}
