package dev.seawall.benchmarks.kafka;

import dev.seawall.benchmarks.Targets;
import dev.seawall.testservers.KafkaServer;
import java.util.List;
import java.util.Map;

/** Runs the named parts, or all of them, and exits with 0 only if each met its target. */
public final class KafkaBench {
    private KafkaBench() {}

    public static void main(String[] args) throws Exception {
        List<String> parts = Targets.parts(args, "empty", "peers", "crash");
        Targets targets = new Targets();
        try {
            for (String part : parts) {
                if (part.equals("crash")) {
                    List<String> misses = OrderedCrashRun.run(OrderedWorker.class, 3, 200);
                    misses.forEach(System.out::println);
                    targets.atMost("kinds of fault after 200 kills", misses.size(), 0);
                } else {
                    try (KafkaServer server = KafkaServer.cluster(1, Map.of()).get(0)) {
                        if (part.equals("empty")) {
                            ThroughputRun.withEmptyHandler(server, targets);
                        } else {
                            ThroughputRun.besidePeers(server, targets);
                        }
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
