package dev.seawall.benchmarks.kafka;

import dev.seawall.benchmarks.Targets;
import dev.seawall.testservers.KafkaServer;
import java.util.List;
import java.util.Map;

/** Runs the named parts, or all of them, and exits with 0 only if each met its target. */
public final class KafkaBench {
    private static final List<String> PARTS = List.of("slow", "empty", "crash");

    private KafkaBench() {}

    public static void main(String[] args) throws Exception {
        List<String> parts = args.length == 0 ? PARTS : List.of(args);
        if (!PARTS.containsAll(parts)) {
            System.err.println("The parts are " + PARTS);
            System.exit(2);
        }
        Targets targets = new Targets();
        try {
            for (String part : parts) {
                if (part.equals("crash")) {
                    List<String> misses = OrderedCrashRun.run(OrderedWorker.class, 3, 200);
                    misses.forEach(System.out::println);
                    targets.atMost("kinds of fault after 200 kills", misses.size(), 0);
                } else {
                    try (KafkaServer server = KafkaServer.cluster(1, Map.of()).get(0)) {
                        ThroughputRun.run(server, part.equals("slow"), targets);
                    }
                }
            }
        } catch (Exception e) {
            e.printStackTrace();
            System.exit(1);
        }
        targets.exit();
    }
}
