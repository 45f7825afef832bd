package dev.seawall.grpc;

import static dev.seawall.grpc.GrpcFixture.GET;
import static dev.seawall.grpc.GrpcFixture.PAY;
import static dev.seawall.grpc.GrpcFixture.WATCH;
import static dev.seawall.grpc.GrpcFixture.key;
import static java.util.Objects.requireNonNullElse;

import dev.seawall.Priority;
import dev.seawall.shed.LoadShedder;
import dev.seawall.testadmission.AdmissionSuite;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;

class GrpcAdmissionTest extends AdmissionSuite {
    private static final Map<Status.Code, Integer> HTTP_STATUSES = Map.of(
            Status.Code.OK,
            200,
            Status.Code.NOT_FOUND,
            404,
            Status.Code.UNKNOWN,
            500,
            Status.Code.UNAVAILABLE,
            503,
            Status.Code.DEADLINE_EXCEEDED,
            504);

    private final GrpcFixture grpc = new GrpcFixture() {};
    private final LoadShedder shedder =
            LoadShedder.builder("shop").fixedLimit(1).maxQueued(0).build();
    private final Channel channel = grpc.open(grpc.channelTo(grpc.server(GrpcAdmissionTest::serve)
            .intercept(AdmissionInterceptor.builder(shedder)
                    .method(PAY, Priority.HIGH, PAY_DEADLINE)
                    .exempt(WATCH)
                    .defaultDeadline(DEFAULT_DEADLINE)
                    .trust((call, headers) -> headers.containsKey(key("inside")))
                    .priorityBy((call, headers) -> headers.containsKey(key("batch")) ? Priority.LOW : null)
                    .build())));

    private static void serve(String action, StreamObserver<String> response) {
        String result = handle(action).join();
        if (result.equals(NOT_FOUND)) {
            response.onError(Status.NOT_FOUND.asException());
        } else {
            GrpcFixture.reply(response, result);
        }
    }

    @AfterEach
    @Override
    protected void everyPlaceIsGivenBack() {
        try {
            super.everyPlaceIsGivenBack();
        } finally {
            grpc.thePermitsAreBack();
        }
    }

    @Override
    protected LoadShedder shedder() {
        return shedder;
    }

    @Override
    protected Duration retryAfter(Reply shed) {
        return Duration.ofMillis(Long.parseLong(shed.header("grpc-retry-pushback-ms")));
    }

    @Override
    protected CompletableFuture<Reply> send(String route, String action, String... headers) {
        CallOptions options = CallOptions.DEFAULT;
        Metadata metadata = new Metadata();
        for (int i = 0; i < headers.length; i += 2) {
            if (headers[i].equals("Seawall-Timeout-Ms")) {
                options = options.withDeadlineAfter(Long.parseLong(headers[i + 1]), TimeUnit.MILLISECONDS);
            } else {
                metadata.put(key(headers[i]), headers[i + 1]);
            }
        }
        ClientCall<String, String> call = channel.newCall(
                Map.of("page", GET, "pay", PAY, "metrics", WATCH).get(route), options);
        ReplyListener listener = new ReplyListener();
        call.start(listener, metadata);
        call.request(1);
        call.sendMessage(action);
        call.halfClose();
        return listener.reply.orTimeout(1, TimeUnit.MINUTES);
    }

    private static final class ReplyListener extends ClientCall.Listener<String> {
        final CompletableFuture<Reply> reply = new CompletableFuture<>();
        private final Metadata received = new Metadata();
        private String message = "";

        @Override
        public void onHeaders(Metadata headers) {
            received.merge(headers);
        }

        @Override
        public void onMessage(String text) {
            message = text;
        }

        @Override
        public void onClose(Status status, Metadata trailers) {
            received.merge(trailers);
            reply.complete(new Reply(
                    HTTP_STATUSES.getOrDefault(status.getCode(), -1),
                    requireNonNullElse(status.getDescription(), message),
                    name -> requireNonNullElse(received.get(key(name)), "")));
        }
    }
}
