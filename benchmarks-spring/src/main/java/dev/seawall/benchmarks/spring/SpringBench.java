package dev.seawall.benchmarks.spring;

import dev.seawall.benchmarks.Targets;
import dev.seawall.benchmarks.kafka.OrderedCrashRun;
import dev.seawall.benchmarks.overload.WebFluxHost;
import java.util.List;

/** {@code scripts/bench spring}. Exits with 1 if Seawall misses a target. */
public final class SpringBench {
    private SpringBench() {}

    public static void main(String[] args) {
        Targets targets = new Targets();
        try {
            for (String part : Targets.parts(
                    args, "annotations", "clients", "jpa", "idle", "cache", "outbox", "listener", "crash", "webflux")) {
                run(part, targets);
            }
        } catch (Exception e) {
            e.printStackTrace();
            System.exit(1);
        }
        targets.exit();
    }

    private static void run(String part, Targets targets) throws Exception {
        switch (part) {
            case "annotations" -> Annotations.run(targets);
            case "clients" -> Clients.run(targets);
            case "jpa" -> Persistence.run(targets);
            case "idle" -> IdleFilter.run(targets);
            case "cache" -> Caches.run(targets);
            case "outbox" -> OutboxToHandler.run(targets);
            case "listener" -> Listeners.run(targets);
            case "crash" -> {
                List<String> misses = OrderedCrashRun.run(ListenerWorker.class, 3, 200);
                misses.forEach(System.out::println);
                targets.atMost("Kinds of fault after 200 kills", misses.size(), 0);
            }
            default -> targets.atLeast("Every row is met in WebFlux", WebFluxHost.meetsEveryTarget() ? 1 : 0, 1);
        }
    }
}
