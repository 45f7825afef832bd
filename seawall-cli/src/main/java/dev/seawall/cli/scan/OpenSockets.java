package dev.seawall.cli.scan;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Which end began each of a process's connections, where the system says. Only Linux does. */
final class OpenSockets {
    private static final String LISTENING = "0A";
    private static final int MOST_PEERS = 100_000;

    private final Set<Integer> listeningPorts = new TreeSet<>();
    private final Map<String, Boolean> outboundByPeer = new HashMap<>();

    /** Adds the sockets that are open now. */
    void look(long pid) {
        Path process = Path.of("/proc", String.valueOf(pid));
        try {
            Set<String> own = socketsOf(process);
            List<String[]> rows = new ArrayList<>();
            for (Path table : List.of(process.resolve("net/tcp"), process.resolve("net/tcp6"))) {
                try (Stream<String> lines = Files.exists(table) ? Files.lines(table) : Stream.empty()) {
                    lines.skip(1)
                            .map(line -> line.strip().split(" +", -1))
                            .filter(row -> own.contains("socket:[" + row[9] + "]"))
                            .forEach(rows::add);
                }
            }
            rows.stream().filter(row -> row[3].equals(LISTENING)).forEach(row -> listeningPorts.add(portOf(row[1])));
            for (String[] row : rows) {
                if (!row[3].equals(LISTENING) && outboundByPeer.size() < MOST_PEERS) {
                    outboundByPeer.merge(
                            addressOf(row[2]) + " " + portOf(row[2]),
                            !listeningPorts.contains(portOf(row[1])),
                            Boolean::logicalOr);
                }
            }
        } catch (IOException | UncheckedIOException notLinux) {
            // Then the recording's own evidence decides.
        }
    }

    private static Set<String> socketsOf(Path process) throws IOException {
        Set<String> sockets = new HashSet<>();
        try (java.nio.file.DirectoryStream<Path> descriptors = Files.newDirectoryStream(process.resolve("fd"))) {
            for (Path descriptor : descriptors) {
                try {
                    sockets.add(Files.readSymbolicLink(descriptor).toString());
                } catch (NoSuchFileException closedMeanwhile) {
                    // It is no longer open.
                }
            }
        }
        return sockets;
    }

    private static int portOf(String end) {
        return Integer.parseInt(end.substring(end.indexOf(':') + 1), 16);
    }

    /** The kernel prints each four bytes as a number of this machine. */
    private static String addressOf(String end) throws UnknownHostException {
        ByteBuffer printed = ByteBuffer.wrap(HexFormat.of().parseHex(end, 0, end.indexOf(':')));
        ByteBuffer address = ByteBuffer.allocate(printed.capacity()).order(ByteOrder.nativeOrder());
        while (printed.hasRemaining()) {
            address.putInt(printed.getInt());
        }
        return InetAddress.getByAddress(address.array()).getHostAddress();
    }

    Optional<Boolean> isOutbound(String address, int port) {
        return Optional.ofNullable(outboundByPeer.get(address + " " + port));
    }

    Optional<Integer> lowestListeningPort() {
        return listeningPorts.stream().findFirst();
    }

    /** Returns the addresses that it calls, apart from localhost's. */
    List<String> remoteAddresses() {
        return outboundByPeer.entrySet().stream()
                .filter(Map.Entry::getValue)
                .map(peer -> peer.getKey().substring(0, peer.getKey().indexOf(' ')))
                .filter(address -> !address.equals("127.0.0.1") && !address.equals("0:0:0:0:0:0:0:1"))
                .distinct()
                .toList();
    }
}
