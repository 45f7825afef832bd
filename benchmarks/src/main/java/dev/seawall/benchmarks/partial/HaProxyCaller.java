package dev.seawall.benchmarks.partial;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;

/** HAProxy's {@code leastconn}, with no retries. It needs {@code scripts/install-servers}. */
final class HaProxyCaller implements Caller {
    private static final String CONFIG = """
            defaults
              mode http
              retries 0
              timeout connect 1s
              timeout client 60s
              timeout server 1s
            listen pricing
              bind 127.0.0.1:%d
              balance leastconn
            %s
            """;

    private final Process proxy;
    private final Caller caller;

    HaProxyCaller(List<URI> replicas) throws IOException {
        int port;
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            port = free.getLocalPort();
        }
        String servers = replicas.stream()
                .map(uri -> "  server r" + uri.getPort() + " " + uri.getAuthority())
                .collect(Collectors.joining("\n"));
        Path config =
                Files.writeString(Path.of("benchmarks", "target", "haproxy.cfg"), CONFIG.formatted(port, servers));
        proxy = new ProcessBuilder("/usr/sbin/haproxy", "-db", "-f", config.toString())
                .inheritIO()
                .start();
        Runtime.getRuntime().addShutdownHook(new Thread(proxy::destroy));
        caller = Caller.unprotected(List.of(URI.create("http://127.0.0.1:" + port)));
    }

    @Override
    public CompletableFuture<Integer> send(Call call) {
        return caller.send(call);
    }

    @Override
    public void close() {
        proxy.destroy();
    }
}
