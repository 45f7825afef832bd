package dev.seawall.benchmarks.agent;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.seawall.benchmarks.Comparison;
import dev.seawall.benchmarks.Median;
import dev.seawall.benchmarks.Targets;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Compares JVMs with the agent and without it, in turns. */
public final class AgentBench {
    private static final int STARTS = 11;
    private static final int JVM_PAIRS = 9;
    private static final int TURNS = 40;
    private static final int TIMEOUTS = 10;

    private AgentBench() {}

    private record Jvm(Process process, PrintStream commands, BufferedReader answers) implements AutoCloseable {
        static Jvm start(boolean withAgent) throws IOException {
            List<String> command = new ArrayList<>();
            command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
            if (withAgent) {
                command.add("-javaagent:seawall-agent/target/seawall-agent.jar");
            }
            command.addAll(List.of("-cp", System.getProperty("java.class.path"), SocketUser.class.getName()));
            Process process = new ProcessBuilder(command)
                    .redirectError(ProcessBuilder.Redirect.INHERIT)
                    .start();
            return new Jvm(
                    process, new PrintStream(process.getOutputStream(), true, UTF_8), process.inputReader(UTF_8));
        }

        double ask(String command) throws IOException {
            commands.println(command);
            return Double.parseDouble(answers.readLine());
        }

        @Override
        public void close() {
            process.destroyForcibly().onExit().join();
        }
    }

    public static void main(String[] arguments) throws Exception {
        Targets targets = new Targets();
        double[] extraMillis = new double[STARTS];
        for (int i = 0; i < STARTS; i++) {
            extraMillis[i] = millisToFirstAnswer(true) - millisToFirstAnswer(false);
        }
        targets.atMost("More time to start and make a first guarded call, ms", Median.of(extraMillis), 300);

        double[] shares = new double[JVM_PAIRS];
        for (int i = 0; i < JVM_PAIRS; i++) {
            shares[i] = shareOfBareRate();
        }
        targets.atLeast("Exchanges a second with the agent, % of those without", 100 * Median.of(shares), 98);

        try (Jvm jvm = Jvm.start(true)) {
            for (String operation : List.of("read", "write")) {
                double latest = 0;
                for (int i = 0; i < TIMEOUTS; i++) {
                    latest = Math.max(latest, jvm.ask(operation));
                }
                targets.atMost("Latest return from a stuck " + operation + ", ms after the timeout", latest, 100);
            }
        }
        targets.exit();
    }

    private static double millisToFirstAnswer(boolean withAgent) throws IOException {
        long start = System.nanoTime();
        try (Jvm jvm = Jvm.start(withAgent)) {
            jvm.ask("exchange");
            return (System.nanoTime() - start) / 1e6;
        }
    }

    private static double shareOfBareRate() throws Exception {
        try (Jvm bare = Jvm.start(false);
                Jvm watched = Jvm.start(true)) {
            Comparison pair = Comparison.of(TURNS, TURNS, () -> watched.ask("exchange"), () -> bare.ask("exchange"));
            System.out.println("  " + pair);
            return pair.ratio();
        }
    }
}
