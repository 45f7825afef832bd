package dev.seawall.benchmarks.overload;

import static org.assertj.core.api.Assertions.assertThat;

import dev.seawall.Priority;
import dev.seawall.benchmarks.overload.Scenario.Shape;
import dev.seawall.shed.LoadShedder;
import java.util.ArrayList;
import java.util.IntSummaryStatistics;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Holds the default load shedder to its targets. Time is virtual and seeded, so the machine's speed plays no part. */
class OverloadTargetsTest {
    @Tag("long")
    @ParameterizedTest
    @CsvSource(textBlock = """
            4, 5, STEADY, 60
            4, 10, STEADY, 60
            16, 0.6, STEADY, 30
            16, 2, STEADY, 30
            16, 5, STEADY, 60
            16, 10, STEADY, 60
            50, 3, STEADY, 30
            200, 0.6, STEADY, 15
            200, 2, STEADY, 40
            200, 5, STEADY, 30
            16, 3, NO_DEADLINE, 30
            16, 3, CHEAP_CRITICAL, 30
            16, 3, BURSTS, 30
            16, 3, FEWER_WORKERS, 30
            16, 3, SLOWER_WORK, 30
            """)
    void meetsItsTargetsOnLargerServers(int workers, double load, Shape shape, int seconds) {
        meetsItsTargets(workers, load, shape, seconds);
    }

    @ParameterizedTest
    @CsvSource(textBlock = """
            4, 0.6, STEADY, 30
            4, 2, STEADY, 30
            16, 3, MIXED_COSTS, 60
            4, 3, BURSTS, 60
            4, 3, FEWER_WORKERS, 30
            """)
    void meetsItsTargets(int workers, double load, Shape shape, int seconds) {
        Outcome outcome = Outcome.ofSeedsOneToThree(new Scenario(workers, load, shape, seconds), Protection::seawall);
        assertThat(outcome.missedTargets()).as(Outcome.HEADING + "\n" + outcome).isEmpty();
    }

    @Test
    void theTargetsTellProtectionFromNone() {
        Outcome outcome = Outcome.ofSeedsOneToThree(new Scenario(4, 2, Shape.STEADY, 30), Protection::none);
        assertThat(outcome.missedTargets()).contains("goodput of 95%", "critical success of 99%", "p99 under 250 ms");
    }

    @Test
    void theLimitDoesNotCreepUnderLongMildOverload() {
        List<IntSummaryStatistics> limitsByMinute = new ArrayList<>();
        Simulation.run(
                new Scenario(16, 1.25, Shape.STEADY, 180),
                (scenario, time) -> {
                    LoadShedder shedder =
                            LoadShedder.builder("api").timeSource(time).build();
                    Protection protection = Protection.of(shedder, scenario, time);
                    return (critical, work) -> {
                        if (time.nanoTime() / 60_000_000_000L == limitsByMinute.size()) {
                            limitsByMinute.add(new IntSummaryStatistics());
                        }
                        if (shedder.shedCount(Priority.NORMAL) > 0) { // there is no limit before there is evidence
                            limitsByMinute.get(limitsByMinute.size() - 1).accept(shedder.limit());
                        }
                        return protection.submit(critical, work);
                    };
                },
                1);
        assertThat(limitsByMinute)
                .hasSize(3)
                .allSatisfy(minute -> assertThat(minute.getAverage()).isBetween(16.0, 60.0));
    }
}
