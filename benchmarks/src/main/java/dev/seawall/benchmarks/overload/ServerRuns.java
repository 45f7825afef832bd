package dev.seawall.benchmarks.overload;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;

/** The traffic cases over real sockets. The clients share the process with the servers, whose handlers only wait. */
final class ServerRuns {
    private static final int WARM_UP_SECONDS = 10;

    private final Report report;
    private final List<? extends Host> containers;

    ServerRuns(Report report, List<? extends Host> containers) {
        this.report = report;
        this.containers = containers;
    }

    private record Run(Traffic traffic, Host container, Defence defence) implements Callable<Answers> {
        @Override
        public Answers call() throws Exception {
            Container.Running running = container.serve(traffic, defence);
            try (AutoCloseable server = running.server();
                    Clients clients = new Clients(traffic, running.port())) {
                return clients.sendOnSchedule();
            }
        }
    }

    void run() throws Exception {
        report.heading("Real servers, each from a cold shedder, after a warm-up of the JVM");
        for (Host container : containers) {
            new Run(TrafficCases.heavy().get(0).lasting(WARM_UP_SECONDS), container, Defence.SEAWALL).call();
        }
        for (Host container : containers) {
            // These are light enough to share the machine, if they do not all start at once.
            atOnce(runsOf(TrafficCases.light(), container, Defence.values()));
            atOnce(runsOf(TrafficCases.busy(), container, Defence.values()));
            for (Run run : runsOf(TrafficCases.heavy(), container, Defence.SEAWALL)) {
                atOnce(List.of(run));
            }
            atOnce(runsOf(TrafficCases.heavy(), container, Defence.NETFLIX));
            atOnce(runsOf(TrafficCases.heavy(), container, Defence.NONE));
        }
    }

    private static List<Run> runsOf(List<Traffic> cases, Host host, Defence... defences) {
        return cases.stream()
                .flatMap(traffic -> Stream.of(defences).map(defence -> new Run(traffic, host, defence)))
                .toList();
    }

    private void atOnce(List<Run> runs) throws Exception {
        ExecutorService senders = Executors.newCachedThreadPool();
        try {
            List<Future<Answers>> results = new ArrayList<>();
            for (Run run : runs) {
                results.add(senders.submit(run));
                Thread.sleep(700);
            }
            for (int i = 0; i < runs.size(); i++) {
                Run run = runs.get(i);
                Answers answers = results.get(i).get();
                report.row(run.traffic(), run.container().name(), run.defence(), answers, answers.missedTargets());
            }
        } finally {
            senders.shutdownNow();
        }
    }
}
