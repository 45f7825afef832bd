package dev.seawall.testservers;

import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;

/** A private MariaDB, from Debian's {@code mariadb-server} package. */
public final class MariaDbServer extends DatabaseServer {
    private MariaDbServer(boolean share) {
        super("mariadb", "mysql", share);
    }

    /** Finds or starts the shared one, which does not wait for the disk. Its commits survive a kill, but not a power cut. */
    static MariaDbServer shared() {
        return start(true);
    }

    /** Starts one for a test that changes the whole server. */
    public static MariaDbServer start() {
        return start(false);
    }

    private static MariaDbServer start(boolean share) {
        var server = new MariaDbServer(share);
        server.launch();
        return server;
    }

    @Override
    String url(String database) {
        return "jdbc:mariadb://127.0.0.1:" + port() + "/" + database + "?user=root";
    }

    @Override
    protected ProcessBuilder command() throws IOException {
        if (!Files.exists(directory.resolve("data"))) {
            run(program("mariadb-install-db", "--auth-root-authentication-method=normal", "--skip-test-db"));
        }
        return program(
                "/usr/sbin/mariadbd",
                "--bind-address=127.0.0.1",
                "--port=" + port(),
                "--socket=" + directory.resolve("socket"),
                "--pid-file=" + directory.resolve("pid"),
                "--character-set-server=utf8mb4",
                "--innodb-buffer-pool-size=64M");
    }

    private ProcessBuilder program(String name, String... arguments) {
        List<String> command = new ArrayList<>(List.of(
                name,
                "--no-defaults",
                "--datadir=" + directory.resolve("data"),
                "--tmpdir=" + directory, // a server that starts deletes the temporary tables that it finds there
                "--innodb-log-file-size=16M",
                "--innodb-flush-log-at-trx-commit=2"));
        if (ROOT) {
            command.add("--user=root");
        }
        command.addAll(List.of(arguments));
        return new ProcessBuilder(command);
    }
}
