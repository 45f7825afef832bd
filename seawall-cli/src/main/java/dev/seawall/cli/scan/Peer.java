package dev.seawall.cli.scan;

import dev.seawall.cli.scan.SocketUse.Guarding;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.HdrHistogram.PackedHistogram;
import org.jspecify.annotations.Nullable;

/** Everything that a recording shows of one remote address and port. */
final class Peer {
    private static final int MOST_SITES = 200;
    /** Linux gives the ports from here on to connections that name none, and other systems start higher. */
    private static final int FIRST_EPHEMERAL_PORT = 32_768;

    /** A client has a new port for each connection, so this many on one port went to a server. */
    private static final int CONNECTIONS_OF_A_SERVER = 3;

    /** The reads and writes that come from the same lines. */
    static final class Site {
        final List<String> callers;
        Guarding guarding = Guarding.ADAPTER;
        /** The longest of the sockets' timeouts, where 0 is none. Null until a read has shown one. */
        @Nullable
        Long timeoutMillis;

        Site(List<String> callers) {
            this.callers = callers;
        }
    }

    final String address;
    final int port;
    final Map<List<String>, Site> sites = new HashMap<>();
    final PackedHistogram readMicros = new PackedHistogram(2);
    String host = "";

    @Nullable
    ClientLibrary library;

    boolean isEncrypted;
    boolean isInbound;

    int endedConnections;
    private Instant first = Instant.MAX;
    private Instant last = Instant.MIN;
    private boolean beganWithWrite;
    private boolean endedWithRead;

    Peer(String address, int port) {
        this.address = address;
        this.port = port;
    }

    /** Events come in no order. */
    void noteData(Instant end, boolean isRead) {
        if (end.isBefore(first)) {
            first = end;
            beganWithWrite = !isRead;
        }
        if (end.isAfter(last)) {
            last = end;
            endedWithRead = isRead;
        }
    }

    /** {@code timeoutMillis} is null for a write, and for a read that does not show it. */
    void noteCall(SocketUse use, @Nullable Long timeoutMillis) {
        // Past the bound they share one site, so that a missing timeout still shows.
        List<String> callers = sites.size() < MOST_SITES || sites.containsKey(use.callers())
                ? use.callers()
                : List.of("and further lines");
        Site site = sites.computeIfAbsent(callers, Site::new);
        site.guarding = Collections.min(List.of(site.guarding, use.guarding()));
        site.timeoutMillis = longer(site.timeoutMillis, timeoutMillis);
    }

    /** Pools probe a connection with a short timeout, so it is the longest that says how long a call can wait. */
    static @Nullable Long longer(@Nullable Long one, @Nullable Long other) {
        if (one == null || other == null) {
            return one == null ? other : one;
        }
        return one == 0 || other == 0 ? 0 : Math.max(one, other);
    }

    /** Returns whether this process began the connection, or nothing if the evidence is too thin. */
    Optional<Boolean> isOutbound(OpenSockets sockets) {
        if (library != null || isInbound) {
            return Optional.of(library != null);
        }
        return sockets.isOutbound(address, port).or(() -> {
            boolean isApplications = sites.keySet().stream().anyMatch(callers -> !callers.isEmpty());
            if (isApplications && endedConnections >= CONNECTIONS_OF_A_SERVER) {
                return Optional.of(true); // wherever in an exchange the recording began and ended
            }
            if (beganWithWrite != endedWithRead) { // it was caught in the middle of an exchange
                return isApplications && port < FIRST_EPHEMERAL_PORT ? Optional.of(true) : Optional.empty();
            }
            return !beganWithWrite || isApplications || port < FIRST_EPHEMERAL_PORT || !host.isEmpty()
                    ? Optional.of(beganWithWrite)
                    : Optional.empty();
        });
    }
}
