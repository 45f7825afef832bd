package dev.seawall.cli.scan;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

class PeerTest {
    @Test
    void aServerOnAHighPortIsKnownByItsConnections_thoughTheRecordingEndsInMidCall() {
        Peer peer = new Peer("127.0.0.1", 40_000);
        peer.noteCall(
                new SocketUse(
                        List.of("shop.Seats.ask(Seats.java:1)"),
                        null,
                        SocketUse.Guarding.NONE,
                        false,
                        false,
                        false,
                        false,
                        false),
                0L);
        peer.noteData(Instant.ofEpochSecond(1), false);
        peer.noteData(Instant.ofEpochSecond(2), true);
        peer.noteData(Instant.ofEpochSecond(3), false);
        peer.endedConnections = 1;
        assertThat(peer.isOutbound(new OpenSockets())).isEmpty();

        peer.endedConnections = 3;
        assertThat(peer.isOutbound(new OpenSockets())).contains(true);
    }
}
