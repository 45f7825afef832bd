package dev.seawall.test;

import dev.seawall.internal.Nanos;
import dev.seawall.internal.Require;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;

/**
 * What a {@link FaultProxy} does to its traffic. A <em>response</em> is whatever the server sends between two of the
 * client's turns to speak, so a kept-alive connection meets the fault on every request.
 */
public final class Fault {
    enum Kind {
        NONE,
        LATENCY,
        BLACK_HOLE,
        RESET,
        REFUSE,
        THROTTLE,
        STALL_BODY
    }

    static final Fault NONE = new Fault(Kind.NONE, "no fault");

    final Kind kind;
    final long freeBytes;
    private final long pauseNanos;
    private final long jitterNanos;
    private final String description;

    private Fault(Kind kind, String description) {
        this(kind, 0, Nanos.NEVER, 0, description);
    }

    private Fault(Kind kind, long freeBytes, long pauseNanos, long jitterNanos, String description) {
        this.kind = kind;
        this.freeBytes = freeBytes;
        this.pauseNanos = pauseNanos;
        this.jitterNanos = jitterNanos;
        this.description = description;
    }

    /** Holds each response back for {@code delay}. The server gets the request at once. */
    public static Fault latency(Duration delay) {
        return latency(delay, Duration.ZERO);
    }

    /** Holds each response back for {@code delay} plus a random time from zero to {@code jitter}. */
    public static Fault latency(Duration delay, Duration jitter) {
        long delayNanos = Require.notNegative(delay, "delay");
        long jitterNanos = Require.notNegative(jitter, "jitter");
        String spread = jitterNanos == 0 ? "" : " plus up to " + Nanos.describe(jitterNanos);
        return new Fault(Kind.LATENCY, 0, delayNanos, jitterNanos, "latency " + Nanos.describe(delayNanos) + spread);
    }

    /**
     * Accepts connections and drops every byte in both directions. A connection that lost bytes cannot carry on, so it
     * is reset when the fault ends.
     */
    public static Fault blackHole() {
        return new Fault(Kind.BLACK_HOLE, "black hole");
    }

    /** Resets every open connection, and each new one when it sends its first bytes. The server sees none of them. */
    public static Fault reset() {
        return new Fault(Kind.RESET, "reset");
    }

    /** Resets every open connection and stops listening, as when the server's process has died. The proxy keeps its port. */
    public static Fault refuse() {
        return new Fault(Kind.REFUSE, "refuse");
    }

    /** Passes the first {@code bytes} of each response, headers included, and holds back the rest. */
    public static Fault stallAfter(int bytes) {
        Require.atLeast(0, bytes, "bytes");
        return new Fault(Kind.THROTTLE, bytes, Nanos.NEVER, 0, "stall after " + bytes + " bytes");
    }

    /**
     * Passes the headers of each HTTP/1 response and holds back its body. In other protocols, TLS among them, it finds
     * no end of headers and passes 8 KiB; use {@link #stallAfter} for those.
     */
    public static Fault stallBody() {
        return new Fault(Kind.STALL_BODY, 8192, Nanos.NEVER, 0, "stalled body");
    }

    /** Passes the first {@code bytes} of each response, headers included, and then one byte every {@code interval}. */
    public static Fault dripAfter(int bytes, Duration interval) {
        Require.atLeast(0, bytes, "bytes");
        long nanos = Require.positive(interval, "interval");
        return new Fault(
                Kind.THROTTLE, bytes, nanos, 0, "a byte every " + Nanos.describe(nanos) + " after " + bytes + " bytes");
    }

    long drawPause() {
        return jitterNanos == 0
                ? pauseNanos
                : Nanos.plus(pauseNanos, ThreadLocalRandom.current().nextLong(jitterNanos));
    }

    @Override
    public String toString() {
        return description;
    }
}
