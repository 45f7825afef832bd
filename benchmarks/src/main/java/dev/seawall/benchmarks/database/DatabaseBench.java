package dev.seawall.benchmarks.database;

import dev.seawall.benchmarks.Targets;
import dev.seawall.testservers.PostgresServer;
import java.util.List;

/** Runs against a private PostgreSQL on loopback that syncs its commits. */
public final class DatabaseBench {
    private DatabaseBench() {}

    public static void main(String[] args) throws Exception {
        List<String> parts = Targets.parts(args, "select", "relay", "backlog", "latency", "inbox");
        Targets targets = new Targets();
        try (PostgresServer server = PostgresServer.start(true)) {
            if (parts.contains("select")) {
                Selects.run(server, targets);
            }
            if (parts.contains("relay")) {
                Drains.besideGruelbox(server, targets);
            }
            if (parts.contains("backlog")) {
                Drains.asTheBacklogGrows(server, targets);
            }
            if (parts.contains("latency")) {
                SingleMessages.fromCommitToHandler(server, targets);
            }
            if (parts.contains("inbox")) {
                SingleMessages.handleOnce(server, targets);
            }
        }
        targets.exit();
    }
}
