package dev.seawall.benchmarks.overhead;

import static java.time.Duration.ofSeconds;

import dev.seawall.benchmarks.Comparison;
import dev.seawall.benchmarks.Targets;
import dev.seawall.grpc.GuardedClientInterceptor;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientInterceptors;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.Server;
import io.grpc.ServerServiceDefinition;
import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCalls;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.concurrent.TimeUnit;

/** A blocking unary call that is echoed on loopback. The bare call has gRPC's own deadline, since the guard sends one too. */
final class GrpcCalls {
    private static final MethodDescriptor.Marshaller<byte[]> BYTES = new MethodDescriptor.Marshaller<>() {
        @Override
        public InputStream stream(byte[] value) {
            return new ByteArrayInputStream(value);
        }

        @Override
        public byte[] parse(InputStream stream) {
            try {
                return stream.readAllBytes();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    };
    private static final MethodDescriptor<byte[], byte[]> ECHO = MethodDescriptor.newBuilder(BYTES, BYTES)
            .setType(MethodDescriptor.MethodType.UNARY)
            .setFullMethodName("shop/Echo")
            .build();

    private GrpcCalls() {}

    static void compare(Targets targets) throws Exception {
        Server server = NettyServerBuilder.forAddress(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))
                .addService(ServerServiceDefinition.builder("shop")
                        .addMethod(ECHO, ServerCalls.asyncUnaryCall((request, answer) -> {
                            answer.onNext(request);
                            answer.onCompleted();
                        }))
                        .build())
                .build()
                .start();
        ManagedChannel bare = NettyChannelBuilder.forAddress(
                        server.getListenSockets().get(0))
                .usePlaintext()
                .build();
        Channel guarded = ClientInterceptors.intercept(bare, GuardedClientInterceptor.standard("shop", ofSeconds(10)));
        for (int bytes : new int[] {2, 100_000}) {
            byte[] request = new byte[bytes];
            targets.atLeast(
                    "gRPC, " + bytes + " B, over bare",
                    Comparison.ofCalls(
                            4,
                            () -> ClientCalls.blockingUnaryCall(guarded, ECHO, CallOptions.DEFAULT, request),
                            () -> ClientCalls.blockingUnaryCall(
                                    bare, ECHO, CallOptions.DEFAULT.withDeadlineAfter(10, TimeUnit.SECONDS), request)),
                    0.96);
        }
        bare.shutdownNow();
        server.shutdownNow();
    }
}
