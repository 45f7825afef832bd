package dev.seawall.partial;

import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;

import dev.seawall.CircuitBreaker;
import dev.seawall.Guard;
import dev.seawall.Registration;
import dev.seawall.partial.RandomOutage.Tally;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** A partial fault stays partial: each healthy part keeps 98% of its successes, for at most 1.2 times the requests. */
class PartialFaultsPropertyTest {
    private static final int OUTAGES = Integer.getInteger("outages", Boolean.getBoolean("longRun") ? 6000 : 240);

    private static List<String> harmDoneBy(Supplier<Guard.Builder> guard, LongStream seeds) {
        List<String> harm = new ArrayList<>();
        try (Registration quiet = SimulatedClient.quietly()) {
            for (long seed : seeds.toArray()) {
                RandomOutage outage = new RandomOutage(seed);
                Tally bare = outage.withNoProtection();
                Tally guarded = outage.behind(guard.get());
                if (guarded.requests() > 1.2 * bare.requests()
                        || bare.successes().entrySet().stream()
                                .anyMatch(part -> guarded.successes().get(part.getKey()) < 0.98 * part.getValue())) {
                    harm.add(outage + ": " + bare + " became " + guarded + "\n");
                }
            }
        }
        return harm;
    }

    @Test
    @Timeout(value = 30, unit = MINUTES)
    void theStandardGuardDoesNoHarm() {
        assertThat(harmDoneBy(SimulatedClient::standard, LongStream.range(0, OUTAGES)))
                .isEmpty();
    }

    @Test
    void theOneQuickReplicaAmongSlowOnesIsFoundBeforeTheBulkheadFills() {
        assertThat(harmDoneBy(SimulatedClient::standard, LongStream.of(2706, 3942, 5442, 5976)))
                .isEmpty();
    }

    @Test
    void whereFourCallsInFiveFailAQuietRouteIsNotShutOutByChance() {
        assertThat(harmDoneBy(SimulatedClient::standard, LongStream.of(1191, 3915, 4245)))
                .isEmpty();
    }

    @Test
    void aBreakerThatOpensAtHalfOfAllCallsDoes() {
        List<String> harm = harmDoneBy(
                () -> SimulatedClient.standard()
                        .breaker(CircuitBreaker.builder().failureRatio(0.5).build()),
                LongStream.range(0, 60));

        assertThat(String.join("", harm)).contains("ROUTES", "SHARDS", "ANY_CALL");
    }
}
