package dev.seawall.testservers;

import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;

/** A private Redis that stores nothing, from Debian's {@code redis-server} package or the program that {@code REDIS_SERVER} names. */
public final class RedisServer extends PrivateServer {
    private final List<String> settings;
    private final boolean isSentinel;

    private RedisServer(boolean isSentinel, List<String> settings) {
        super("redis", false);
        this.isSentinel = isSentinel;
        this.settings = settings;
    }

    /** Each setting is a line of its configuration file. */
    public static RedisServer start(String... settings) {
        return launched(new RedisServer(false, List.of(settings)));
    }

    /** Starts a sentinel that by itself decides on a failover of this primary, whose name is {@code shop}. */
    public static RedisServer startSentinel(RedisServer primary, String... settings) {
        List<String> all = new ArrayList<>(List.of(
                "sentinel monitor shop 127.0.0.1 " + primary.port() + " 1",
                "sentinel down-after-milliseconds shop 2000",
                "sentinel failover-timeout shop 10000"));
        all.addAll(List.of(settings));
        return launched(new RedisServer(true, all));
    }

    private static RedisServer launched(RedisServer server) {
        server.launch();
        return server;
    }

    public String url() {
        return "redis://127.0.0.1:" + port();
    }

    /** Makes the next start an empty one, though a test has had it save its data. */
    public void deleteSnapshot() throws IOException {
        Files.deleteIfExists(directory.resolve("dump.rdb"));
    }

    @Override
    protected ProcessBuilder command() throws IOException {
        List<String> lines = new ArrayList<>(List.of("bind 127.0.0.1", "port " + port()));
        if (!isSentinel) {
            lines.addAll(List.of("save \"\"", "repl-diskless-sync-delay 0"));
        }
        lines.addAll(settings);
        String file = Files.write(directory.resolve("redis.conf"), lines).toString();
        String program = System.getenv().getOrDefault("REDIS_SERVER", "redis-server");
        return isSentinel ? new ProcessBuilder(program, file, "--sentinel") : new ProcessBuilder(program, file);
    }

    @Override
    protected boolean ready() {
        return acceptsConnections();
    }
}
