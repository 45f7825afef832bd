package dev.seawall.benchmarks.overload;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.logging.Level;
import java.util.logging.Logger;

/** Handlers that only compute, in a process that has one core to itself. The clients have another. */
final class CpuRuns {
    private static final double LOAD = 3;
    private static final double COST = 0.020;
    /** About what a refusal costs the container. The warm-up uses it too, to have many requests. */
    private static final double SMALL_COST = 0.002;

    private static final int SECONDS = 20;
    private static final int WARM_UP_SECONDS = 12;
    private static final int BEST_RATE_SECONDS = 8;

    /** Held, because the logging system forgets the level of a logger that nothing refers to. */
    private static final Logger LOGS = Logger.getLogger("");

    private final Report report;
    private final Process server;
    private final BufferedReader ports;

    private CpuRuns(Report report, Process server) {
        this.report = report;
        this.server = server;
        this.ports = server.inputReader();
    }

    /** The server's process: for each line, it replaces its server and prints the port. It ends with its input. */
    public static void main(String[] args) throws Exception {
        LOGS.setLevel(Level.OFF);
        Computation.calibrate();
        AutoCloseable previous = () -> {};
        for (String line :
                (Iterable<String>) new BufferedReader(new InputStreamReader(System.in, UTF_8)).lines()::iterator) {
            previous.close();
            String[] words = line.split(" ", -1);
            Container.Running running = Defence.valueOf(words[1])
                    .start(
                            Container.valueOf(words[0]),
                            TrafficCases.cpuBound(Double.parseDouble(words[2]), LOAD, SECONDS));
            previous = running.server();
            System.out.println(running.port());
        }
        System.exit(0);
    }

    /** Pins this process to the second core, for good. */
    static void run(Report report, List<Container> containers) throws Exception {
        report.heading("One core, at " + LOAD + " times the handlers' own work. Goodput is a share of the core");
        String self = Long.toString(ProcessHandle.current().pid());
        if (new ProcessBuilder("taskset", "-a", "-p", "-c", "1", self)
                        .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                        .start()
                        .waitFor()
                != 0) {
            throw new IllegalStateException("This needs Linux's taskset and two cores");
        }
        Process server = new ProcessBuilder(
                        "taskset",
                        "-c",
                        "0",
                        ProcessHandle.current().info().command().orElseThrow(),
                        // On one busy core, the optimising compiler would take a third of it for minutes.
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        System.getProperty("java.class.path"),
                        CpuRuns.class.getName())
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        try {
            for (Container container : containers) {
                if (container != Container.JETTY_ASYNC) {
                    new CpuRuns(report, server).compare(container);
                }
            }
        } finally {
            server.destroy();
        }
    }

    private void compare(Container container) throws Exception {
        try (Clients warmUp = clients(container, Defence.SEAWALL, SMALL_COST, WARM_UP_SECONDS)) {
            warmUp.sendOnSchedule();
        }
        compare(container, COST, 0.9);
        compare(container, SMALL_COST, 0.8);
    }

    private void compare(Container container, double cost, double leastOfBest) throws Exception {

        double best;
        try (Clients steady = clients(container, Defence.NONE, cost, BEST_RATE_SECONDS)) {
            best = steady.bestGoodput();
        }
        for (Defence defence : Defence.values()) {
            try (Clients clients = clients(container, defence, cost, SECONDS)) {
                Answers answers = clients.sendOnSchedule();
                List<String> missed = new ArrayList<>();
                if (answers.goodput() < leastOfBest * best) {
                    missed.add(Math.round(100 * leastOfBest) + "% of the best rate");
                }
                if (answers.servedOf(Page::critical) < 0.99) {
                    missed.add("99% of critical requests");
                }
                report.row(
                        TrafficCases.cpuBound(cost, LOAD, SECONDS),
                        container.name(),
                        defence,
                        String.format(
                                Locale.ROOT, "%s  %.1f%% of the best rate", answers, 100 * answers.goodput() / best),
                        missed);
            }
        }
    }

    private Clients clients(Container container, Defence defence, double cost, int seconds) throws IOException {
        server.outputWriter().write(container + " " + defence + " " + cost + "\n");
        server.outputWriter().flush();
        return new Clients(
                TrafficCases.cpuBound(cost, LOAD, seconds),
                Integer.parseInt(requireNonNull(ports.readLine(), "the server has ended")));
    }
}
