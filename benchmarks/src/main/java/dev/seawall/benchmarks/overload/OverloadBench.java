package dev.seawall.benchmarks.overload;

import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.stream.Stream;

/** {@code scripts/bench overload}. Exits with 1 if Seawall misses a target. */
public final class OverloadBench {
    private static final List<String> PARTS = List.of("virtual", "routes", "mixes", "server", "cpu");
    /** Held, because the logging system forgets the level of a logger that nothing refers to. */
    private static final Logger LOGS = Logger.getLogger("");

    private OverloadBench() {}

    /** Takes one part or none for all, and after it the containers to use. */
    public static void main(String[] args) throws Exception {
        List<String> parts = args.length == 0 ? PARTS : List.of(args[0]);
        List<String> named = Stream.of(args)
                .skip(1)
                .map(name -> name.toUpperCase(Locale.ROOT).replace('-', '_'))
                .toList();
        List<Container> containers = Container.available().stream()
                .filter(container -> named.isEmpty() || named.contains(container.name()))
                .toList();
        if (!PARTS.containsAll(parts) || containers.size() < named.size()) {
            System.err.println(
                    "Usage: scripts/bench overload [virtual | routes | mixes | server | cpu] [jetty] [tomcat] [jetty-async] [jetty-virtual, on Java 21]");
            System.exit(2);
        }
        System.setProperty("java.awt.headless", "true");
        LOGS.setLevel(Level.OFF);
        Report report = new Report();
        boolean met = !parts.contains("virtual") || new VirtualRuns().run(Path.of("docs", "goodput.png"));
        if (parts.contains("routes")) {
            SimulatedRuns.run(report);
        }
        if (parts.contains("mixes")) {
            SimulatedRuns.runMixes(report);
        }
        if (parts.contains("server")) {
            new ServerRuns(report, containers).run();
        }
        if (parts.contains("cpu")) {
            CpuRuns.run(report, containers);
        }
        System.exit(met && report.allMet() ? 0 : 1);
    }
}
