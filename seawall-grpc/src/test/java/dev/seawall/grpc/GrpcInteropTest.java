package dev.seawall.grpc;

import static java.time.Duration.ofDays;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import dev.seawall.Guard;
import dev.seawall.shed.LoadShedder;
import dev.seawall.testservers.PrivateServer;
import io.grpc.ManagedChannelBuilder;
import io.grpc.ServerBuilder;
import io.grpc.netty.shaded.io.grpc.netty.InternalNettyChannelBuilder;
import io.grpc.netty.shaded.io.grpc.netty.InternalNettyServerBuilder;
import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.testing.integration.AbstractInteropTest;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.runner.JUnitCore;
import org.junit.runner.Request;
import org.junit.runner.Result;

/**
 * gRPC's own interoperability tests, with both interceptors in place. They are written for JUnit 4, so they are run from
 * here. Those that need cloud credentials are not marked as tests, and so are not among them.
 */
class GrpcInteropTest {
    @TestFactory
    Stream<DynamicTest> passWithBothInterceptors() {
        return Request.aClass(Cases.class).getRunner().getDescription().getChildren().stream()
                .map(each -> dynamicTest(each.getMethodName(), () -> run(each.getMethodName())));
    }

    private static void run(String name) throws Throwable {
        Result result = new JUnitCore().run(Request.method(Cases.class, name));
        if (!result.wasSuccessful()) {
            throw new AssertionError(name, result.getFailures().get(0).getException());
        }
        Assumptions.assumeTrue(result.getAssumptionFailureCount() == 0 && result.getIgnoreCount() == 0);
        assertThat(result.getRunCount()).isOne();
    }

    public static final class Cases extends AbstractInteropTest {
        private InetSocketAddress address;

        @Override
        protected ServerBuilder<?> getServerBuilder() {
            address = new InetSocketAddress(InetAddress.getLoopbackAddress(), PrivateServer.freePort());
            NettyServerBuilder server = NettyServerBuilder.forAddress(address)
                    .flowControlWindow(TEST_FLOW_CONTROL_WINDOW)
                    .maxInboundMessageSize(MAX_MESSAGE_SIZE)
                    .addStreamTracerFactory(createCustomCensusTracerFactory())
                    .intercept(AdmissionInterceptor.of(
                            LoadShedder.builder("interop").build()));
            InternalNettyServerBuilder.setStatsEnabled(server, false); // the cases bring a recorder of their own
            return server;
        }

        @Override
        protected ManagedChannelBuilder<?> createChannelBuilder() {
            // One case checks that the server sees a stub's deadline of 100 minutes.
            Guard guard = Guard.standard("interop").timeout(ofDays(1)).build();
            NettyChannelBuilder channel = NettyChannelBuilder.forAddress(address)
                    .usePlaintext()
                    .flowControlWindow(TEST_FLOW_CONTROL_WINDOW)
                    .maxInboundMessageSize(MAX_MESSAGE_SIZE)
                    .intercept(createCensusStatsClientInterceptor())
                    .intercept(GuardedClientInterceptor.of(guard));
            InternalNettyChannelBuilder.setStatsEnabled(channel, false);
            return channel;
        }
    }
}
