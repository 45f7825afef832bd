package dev.seawall.benchmarks.overload;

import java.util.Comparator;
import java.util.List;
import java.util.stream.LongStream;

/** The traffic cases, and random mixes, on a simulated server. */
final class SimulatedRuns {
    private static final int SEEDS = 10;
    private static final int MIXES = 10_000;

    private SimulatedRuns() {}

    static void run(Report report) {
        report.heading("A simulated server, from a cold start, worst of seeds 1-" + SEEDS);
        for (int threads : new int[] {Traffic.SERVER_THREADS, 0}) {
            for (Traffic traffic : TrafficCases.all()) {
                for (Defence defence : Defence.values()) {
                    SimulatedServer.FilterFactory filter = defence.simulated(traffic, threads);
                    Answers worst = LongStream.rangeClosed(1, SEEDS)
                            .parallel()
                            .mapToObj(seed -> SimulatedServer.run(traffic, threads, filter, seed))
                            .min(Comparator.comparingDouble(Answers::score))
                            .orElseThrow();
                    report.row(
                            traffic,
                            threads == 0 ? "no threads" : threads + " threads",
                            defence,
                            worst,
                            worst.missedTargets());
                }
            }
        }
    }

    static void runMixes(Report report) {
        List<RandomTraffic.Comparison> mixes = RandomTraffic.compare(MIXES);
        List<RandomTraffic.Comparison> fitting =
                mixes.stream().filter(RandomTraffic.Comparison::fits).toList();
        List<RandomTraffic.Comparison> others =
                mixes.stream().filter(mix -> !mix.fits()).toList();
        report.count(
                "Random mixes that a bare server answers in full with a fifth to spare, in which Seawall sheds any",
                fitting.stream().filter(mix -> mix.shed() > 0).count(),
                fitting.size());
        for (double share : new double[] {0.99, 0.9}) {
            report.count(
                    "The other mixes, in which Seawall gives under " + Math.round(100 * share)
                            + "% of the bare server's answers down to some priority",
                    others.stream().filter(mix -> mix.worstShare() < share).count(),
                    others.size());
        }
    }
}
