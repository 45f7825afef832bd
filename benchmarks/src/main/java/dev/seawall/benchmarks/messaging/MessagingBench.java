package dev.seawall.benchmarks.messaging;

import dev.seawall.benchmarks.Targets;
import dev.seawall.testservers.RabbitServer;
import java.util.List;

/** Runs the named parts, or all of them, and exits with 0 only if each met its target. */
public final class MessagingBench {
    private MessagingBench() {}

    public static void main(String[] args) throws Exception {
        List<String> parts = Targets.parts(args, "crash", "outage", "memory", "throughput");
        Targets targets = new Targets();
        try (RabbitServer rabbit = RabbitServer.start()) {
            for (String part : parts) {
                System.out.println("== " + part);
                List<String> misses = switch (part) {
                    case "crash" -> CrashRun.run(rabbit, 10_000, 4);
                    case "outage" -> OutageRun.run(rabbit);
                    case "memory" -> MemoryRun.run(rabbit);
                    default -> {
                        ThroughputRun.run(rabbit, targets);
                        yield List.of();
                    }
                };
                misses.forEach(System.out::println);
                targets.atMost("Kinds of fault", misses.size(), 0);
            }
        } catch (Exception e) {
            e.printStackTrace();
            System.exit(1);
        }
        targets.exit();
    }
}
