package dev.seawall.benchmarks.overload;

import static org.assertj.core.api.Assertions.assertThat;

import dev.seawall.benchmarks.overload.Traffic.Target;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Holds a server's shedder to its targets, in virtual time and from seeds. */
class TrafficTargetsTest {
    private static final boolean LONG = Boolean.getBoolean("longRun");

    static Stream<Arguments> cases() {
        return TrafficCases.all().stream()
                .flatMap(traffic -> Stream.of(Traffic.SERVER_THREADS, 0)
                        .map(threads -> Arguments.of(traffic.name(), threads, traffic)));
    }

    @ParameterizedTest(name = "{0}, {1} threads")
    @MethodSource("cases")
    void holdsItsFigures(String name, int threads, Traffic traffic) {
        for (int seed = 1; seed <= (LONG ? 3 : 1); seed++) {
            Answers answers = SimulatedServer.run(traffic, threads, SimulatedServer::seawall, seed);
            String figures = "seed " + seed + "\n" + Answers.HEADING + "\n" + answers;
            if (traffic.target() == Target.GOODPUT) {
                // Critical requests miss their 99% over a whole run, by those that the onset costs.
                assertThat(answers.goodput()).as(figures).isGreaterThanOrEqualTo(0.95);
                assertThat(answers.criticalAfterOnset() / answers.criticalCeiling())
                        .as(figures)
                        .isGreaterThanOrEqualTo(answers.criticalCeiling() < 1 ? 0.95 : 0.98);
            } else {
                assertThat(answers.missedTargets()).as(figures).isEmpty();
            }
        }
    }

    /** With this seed, nearly half the pages get their first request after the overload has formed. */
    @Test
    void rarePagesJoinTheJamOfThePoolThatTheyShare() {
        Traffic traffic = TrafficCases.all().stream()
                .filter(each -> each.name().startsWith("51 pages"))
                .findFirst()
                .orElseThrow();

        assertThat(SimulatedServer.run(traffic, Traffic.SERVER_THREADS, SimulatedServer::seawall, 4)
                        .criticalAfterOnset())
                .isGreaterThanOrEqualTo(0.98);
    }

    /** The first has threads to spare. In the others, every thread is taken long before a request is late. */
    @ParameterizedTest(name = "{0} threads, {1} workers, {2} s")
    @CsvSource({"100, 4, 1", "100, 4, 3", "200, 16, 1", "200, 16, 3"})
    void paymentsGetThroughTheFirstSecondsOfASuddenOverload(int threads, int workers, double patience) {
        double cost = 0.05;
        double capacity = workers / cost;
        Page pay = Page.of("pay", 0.1 * capacity, cost).arriving(0.4 * capacity, 5, 12);
        Page report = Page.of("report", 0.4 * capacity, cost).arriving(1.6 * capacity, 5, 12);
        Traffic traffic = new Traffic(
                "sudden",
                Target.GOODPUT,
                12,
                workers,
                patience,
                Traffic.Deadline.DECLARED,
                List.of(pay.on(0).asCritical(), report.on(0)));

        assertThat(LongStream.rangeClosed(1, 10)
                        .mapToObj(seed -> SimulatedServer.run(traffic, threads, SimulatedServer::seawall, seed))
                        .mapToDouble(answers -> answers.servedOf(Page::critical))
                        .average()
                        .orElseThrow())
                .isGreaterThanOrEqualTo(0.99);
    }

    /** With this seed, a stall takes every thread, and ends before a request is in danger. */
    @Test
    void aStallThatIsEndingIsNoQueue() {
        assertThat(RandomTraffic.compareOne(427).shed()).isZero();
    }

    /** With this seed, the server starts during an outage, so it does not know how much time a waiter must have left. */
    @Test
    void waitersThatStartTooLateDoNotKeepARouteDown() {
        assertThat(RandomTraffic.compareOne(5969).worstShare()).isGreaterThan(0.5);
    }

    /** With these seeds, a page turns slow by itself, and takes two thirds of its deadline. */
    @ParameterizedTest
    @ValueSource(longs = {1845, 2228, 2263, 5396})
    void holdingRequestsBackDoesNotMakeThemLate(long seed) {
        assertThat(RandomTraffic.compareOne(seed).shed()).isZero();
    }

    @Test
    void nothingIsShedThatABareServerServesWithRoomToSpare() {
        List<RandomTraffic.Comparison> mixes = RandomTraffic.compare(LONG ? 1500 : 150);

        assertThat(mixes)
                .filteredOn(RandomTraffic.Comparison::fits)
                .hasSizeGreaterThan(50)
                .allMatch(mix -> mix.shed() == 0);
        assertThat(mixes).filteredOn(mix -> mix.worstShare() < 0.9).hasSizeLessThan(mixes.size() / 100 + 1);
    }

    @ParameterizedTest
    @EnumSource(Target.class)
    void eachTargetIsMissedByAPeer(Target target) {
        assertThat(TrafficCases.all().stream().filter(traffic -> traffic.target() == target))
                .anyMatch(traffic -> !SimulatedServer.run(
                                traffic, Traffic.SERVER_THREADS, new Netflix(true, false, 0.2)::filter, 1)
                        .missedTargets()
                        .isEmpty());
    }
}
