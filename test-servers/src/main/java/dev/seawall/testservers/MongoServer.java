package dev.seawall.testservers;

import java.nio.file.Files;
import java.nio.file.Path;
import org.opentest4j.TestAbortedException;

/** A private MongoDB, from the installation that the environment variable {@code MONGODB_PREFIX} names. */
public final class MongoServer extends PrivateServer {
    private static final Path PROGRAM = Path.of(
            System.getenv().getOrDefault("MONGODB_PREFIX", System.getProperty("user.home") + "/.cache/seawall/mongodb"),
            "bin/mongod");

    private MongoServer() {
        super("mongodb", false);
    }

    /** Throws a {@link TestAbortedException} if MongoDB is not installed, which skips the calling test. */
    public static MongoServer start() {
        if (!Files.isExecutable(PROGRAM)) {
            throw new TestAbortedException(
                    "MongoDB is not installed: there is no " + PROGRAM + ". Run scripts/test, or set MONGODB_PREFIX.");
        }
        var server = new MongoServer();
        server.launch();
        return server;
    }

    public String url() {
        return "mongodb://127.0.0.1:" + port() + "/test";
    }

    @Override
    protected ProcessBuilder command() {
        return new ProcessBuilder(
                PROGRAM.toString(),
                "--bind_ip=127.0.0.1",
                "--port=" + port(),
                "--dbpath=" + directory,
                "--nounixsocket");
    }

    @Override
    protected boolean ready() {
        return acceptsConnections();
    }
}
