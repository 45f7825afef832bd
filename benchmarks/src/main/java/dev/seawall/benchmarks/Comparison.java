package dev.seawall.benchmarks;

import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.Locale;
import java.util.concurrent.Callable;

/**
 * Two contenders' rates, from rounds in which they take turns to go first, so that drift in the machine falls on both alike.
 *
 * @param ratio the median of the rounds' ratios, ours over theirs
 */
public record Comparison(double ours, double theirs, double ratio, double lowerQuartile, double upperQuartile) {
    private static final int LONGEST_WARM_UP_SECONDS = 60;
    private static final int QUIET_COMPILER_MILLIS = 40;
    /** Each contender runs one turn, and returns its rate. */
    public static Comparison of(int warmUpRounds, int rounds, Callable<Double> ours, Callable<Double> theirs)
            throws Exception {
        double[] ourRates = new double[rounds];
        double[] theirRates = new double[rounds];
        double[] ratios = new double[rounds];
        for (int round = -warmUpRounds; round < rounds; round++) {
            int place = Math.max(0, round);
            if (round % 2 == 0) {
                ourRates[place] = ours.call();
                theirRates[place] = theirs.call();
            } else {
                theirRates[place] = theirs.call();
                ourRates[place] = ours.call();
            }
            ratios[place] = ourRates[place] / theirRates[place];
        }
        Arrays.sort(ratios);
        return new Comparison(
                Median.of(ourRates),
                Median.of(theirRates),
                ratios[rounds / 2],
                ratios[rounds / 4],
                ratios[3 * rounds / 4]);
    }

    /** Has that many threads repeat each contender's work, in turns of 100 ms, once the compiler has stopped taking a core from them. */
    public static Comparison ofCalls(int threads, Callable<?> ours, Callable<?> theirs) throws Exception {
        Callable<Double> ourTurn = () -> Rate.of(threads, 100, ours);
        Callable<Double> theirTurn = () -> Rate.of(threads, 100, theirs);
        CompilationMXBean compiler = ManagementFactory.getCompilationMXBean();
        for (int seconds = 0; seconds < LONGEST_WARM_UP_SECONDS; seconds += 2) {
            long before = compiler.getTotalCompilationTime();
            of(0, 10, ourTurn, theirTurn);
            if (compiler.getTotalCompilationTime() - before < QUIET_COMPILER_MILLIS) {
                break;
            }
        }
        return of(0, Integer.getInteger("rounds", 41), ourTurn, theirTurn);
    }

    @Override
    public String toString() {
        return String.format(
                Locale.ROOT,
                "%,.0f against %,.0f a second; quartiles %.2f and %.2f",
                ours,
                theirs,
                lowerQuartile,
                upperQuartile);
    }
}
