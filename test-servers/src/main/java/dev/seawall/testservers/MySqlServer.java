package dev.seawall.testservers;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.opentest4j.TestAbortedException;

/** A private MySQL, from the installation that the environment variable {@code MYSQL_PREFIX} names. */
public final class MySqlServer extends DatabaseServer {
    private static final Path PREFIX = Path.of(
            System.getenv().getOrDefault("MYSQL_PREFIX", System.getProperty("user.home") + "/.cache/seawall/mysql"));
    private static final Path PROGRAM = PREFIX.resolve("bin/mysqld");

    private MySqlServer() {
        super("mysql", "mysql", true);
    }

    /**
     * Finds or starts the shared one, which does not wait for the disk. Its commits survive a kill, but not a power cut.
     *
     * @throws TestAbortedException if MySQL is not installed, which skips the calling test
     */
    static MySqlServer shared() {
        if (!Files.isExecutable(PROGRAM)) {
            throw new TestAbortedException("MySQL is not installed: there is no " + PROGRAM
                    + ". Run scripts/test, or set MYSQL_PREFIX to an installation of MySQL 8 or later.");
        }
        var server = new MySqlServer();
        server.launch();
        return server;
    }

    @Override
    String url(String database) {
        return "jdbc:mysql://127.0.0.1:" + port() + "/" + database + "?user=root&sslMode=DISABLED";
    }

    @Override
    protected ProcessBuilder command() throws IOException {
        if (!Files.exists(directory.resolve("data"))) {
            run(program("--initialize-insecure"));
        }
        return program(
                "--bind-address=127.0.0.1",
                "--port=" + port(),
                "--socket=" + directory.resolve("socket"),
                "--pid-file=" + directory.resolve("pid"),
                "--loose-mysqlx=OFF");
    }

    private ProcessBuilder program(String... arguments) {
        List<String> command = new ArrayList<>(List.of(
                PROGRAM.toString(),
                "--no-defaults",
                "--basedir=" + PREFIX,
                "--datadir=" + directory.resolve("data"),
                "--tmpdir=" + directory, // a server that starts deletes the temporary tables that it finds there
                "--skip-log-bin",
                "--performance-schema=OFF",
                "--innodb-buffer-pool-size=64M",
                "--innodb-doublewrite=OFF",
                "--innodb-flush-method=nosync",
                "--innodb-flush-log-at-trx-commit=2",
                "--loose-innodb-redo-log-capacity=16M"));
        if (ROOT) {
            command.add("--user=root");
        }
        command.addAll(List.of(arguments));
        return new ProcessBuilder(command);
    }
}
