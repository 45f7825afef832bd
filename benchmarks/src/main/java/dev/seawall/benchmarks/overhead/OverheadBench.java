package dev.seawall.benchmarks.overhead;

import dev.seawall.benchmarks.Targets;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/** Runs the JMH benchmarks and prints the ratios. With an argument, it runs only those that match, and no ratios. */
public final class OverheadBench {
    private final Map<String, RunResult> results = new TreeMap<>();

    private OverheadBench() {}

    public static void main(String[] args) throws RunnerException {
        OverheadBench bench = new OverheadBench();
        bench.run(args.length > 0 ? args[0] : ".*");
        if (args.length == 0) {
            bench.compare().exit();
        }
    }

    private void run(String pattern) throws RunnerException {
        OptionsBuilder options = new OptionsBuilder();
        options.include(pattern)
                .mode(Mode.AverageTime)
                .timeUnit(TimeUnit.NANOSECONDS)
                .forks(Integer.getInteger("forks", 2))
                .warmupIterations(3)
                .warmupTime(TimeValue.seconds(1))
                .measurementIterations(3)
                .measurementTime(TimeValue.seconds(1))
                .addProfiler(GCProfiler.class)
                .shouldFailOnError(true)
                .verbosity(VerboseMode.SILENT);
        for (RunResult result : new Runner(options.build()).run()) {
            String name = result.getParams()
                    .getBenchmark()
                    .substring(getClass().getPackageName().length() + 1);
            String completed = result.getParams().getParam("completed");
            results.put(completed == null ? name : name + " completed=" + completed, result);
        }
        results.forEach((name, result) -> System.out.printf(
                Locale.ROOT,
                "%-50s %9.1f +- %7.1f ns %8.0f B%n",
                name,
                nanos(name),
                result.getPrimaryResult().getScoreError(),
                bytes(name)));
    }

    private double nanos(String name) {
        return Objects.requireNonNull(results.get(name), name)
                .getPrimaryResult()
                .getScore();
    }

    private double bytes(String name) {
        return Objects.requireNonNull(Objects.requireNonNull(results.get(name), name)
                        .getSecondaryResults()
                        .get("gc.alloc.rate.norm"))
                .getScore();
    }

    private double timesAsFastAsTheBestPeer(String group, String suffix) {
        double best = Stream.of("resilience4j", "failsafe", "smallRye")
                .mapToDouble(peer -> nanos(group + peer + suffix))
                .min()
                .orElseThrow();
        return best / nanos(group + "seawall" + suffix);
    }

    private Targets compare() {
        Targets targets = new Targets();
        targets.atMost("Blocking: whole bytes a call", Math.floor(bytes("Blocking.seawall")), 0);
        targets.atLeast(
                "Blocking: times as fast as Resilience4j's three stages",
                nanos("Blocking.resilience4jThreeStages") / nanos("Blocking.seawall"),
                2.2);
        targets.atLeast(
                "Blocking: times as fast as the best peer with timeouts",
                timesAsFastAsTheBestPeer("Blocking.", ""),
                25);
        targets.atLeast(
                "Two threads: times as fast as Resilience4j's three stages",
                nanos("Blocking.resilience4jThreeStagesOnTwoThreads") / nanos("Blocking.seawallOnTwoThreads"),
                2);
        targets.atLeast(
                "Async, completed: times as fast as the best peer",
                timesAsFastAsTheBestPeer("Async.", " completed=true"),
                2);
        targets.atLeast(
                "Async, not completed: times as fast as the best peer",
                timesAsFastAsTheBestPeer("Async.", " completed=false"),
                2);
        targets.atLeast(
                "Refusal: times as fast as Resilience4j", nanos("Refusal.resilience4j") / nanos("Refusal.seawall"), 3);
        targets.atLeast(
                "With metrics: times as fast as Resilience4j's three stages",
                nanos("WithMetrics.resilience4jThreeStages") / nanos("WithMetrics.seawall"),
                2);
        for (String completed : new String[] {" completed=true", " completed=false"}) {
            targets.atLeast(
                    "A Mono," + completed + ": times as fast as Resilience4j",
                    nanos("MonoOperators.resilience4j" + completed) / nanos("MonoOperators.seawall" + completed),
                    2);
        }
        targets.atLeast(
                "A suspend function: times as fast as Resilience4j",
                nanos("Suspending.resilience4j") / nanos("Suspending.seawall"),
                2);
        targets.atMost("Through forKey: times a plain call", nanos("Keyed.seawall") / nanos("Blocking.seawall"), 2);
        targets.atMost("With replicas: nanoseconds more", nanos("Replicated.seawall") - nanos("Blocking.seawall"), 100);
        targets.atMost("Two million distinct keys: growth of the live heap, in kB", Keyed.heapGrowthUnderAFlood(), 100);
        return targets;
    }
}
