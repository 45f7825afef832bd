package dev.seawall.benchmarks.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Tag("servers")
class OrderedCrashRunTest {
    @Test
    @Timeout(value = 5, unit = TimeUnit.MINUTES)
    void killingConsumersTheRelayAndTheBrokerLosesDoublesAndReordersNothing() throws Exception {
        assertThat(OrderedCrashRun.run(OrderedWorker.class, 1, 4)).isEmpty();
    }

    @Test
    @Tag("long")
    @Timeout(value = 10, unit = TimeUnit.MINUTES)
    void norDoesItInAClusterOfThree() throws Exception {
        assertThat(OrderedCrashRun.run(OrderedWorker.class, 3, 13)).isEmpty();
    }
}
