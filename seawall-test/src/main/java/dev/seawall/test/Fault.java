package dev.seawall.test;

import dev.seawall.internal.Nanos;
import dev.seawall.internal.Require;
import java.math.BigDecimal;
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
        STALL_BODY,
        LOSE_RESPONSE,
        STATUS
    }

    /** Which requests and which times a fault keeps to. */
    record Reach(String path, double share, int freeEachSecond, long flapNanos) {
        static final Reach ALL = new Reach("", 1, 0, Nanos.NEVER);
    }

    static final Fault NONE = new Fault(Kind.NONE, "no fault");

    final Kind kind;
    final long freeBytes;
    private final long pauseNanos;
    private final long jitterNanos;
    private final String description;
    final int status;
    final Reach reach;

    private Fault(Fault from, int status, Reach reach, String description) {
        this.kind = from.kind;
        this.freeBytes = from.freeBytes;
        this.pauseNanos = from.pauseNanos;
        this.jitterNanos = from.jitterNanos;
        this.status = status;
        this.reach = reach;
        this.description = description;
    }

    private Fault(Kind kind, String description) {
        this(kind, 0, Nanos.NEVER, 0, description);
    }

    private Fault(Kind kind, long freeBytes, long pauseNanos, long jitterNanos, String description) {
        this.kind = kind;
        this.freeBytes = freeBytes;
        this.pauseNanos = pauseNanos;
        this.jitterNanos = jitterNanos;
        this.status = 0;
        this.reach = Reach.ALL;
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

    /** Lets the server act on each HTTP/1 request, and closes the connection in place of the answer. */
    public static Fault lostResponse() {
        return new Fault(Kind.LOSE_RESPONSE, "lost response");
    }

    /** Answers each HTTP/1 request with this status, from 400 to 599. The server sees none of them. */
    public static Fault status(int status) {
        Require.between(400, 599, status, "The status");
        return new Fault(new Fault(Kind.STATUS, ""), status, Reach.ALL, "status " + status);
    }

    /** Passes so many HTTP/1 requests in each second, and answers the others with 429 and {@code Retry-After: 1}. */
    public static Fault quota(int requestsEachSecond) {
        Require.atLeast(1, requestsEachSecond, "The quota");
        return new Fault(
                status(429),
                429,
                new Reach("", 1, requestsEachSecond, Nanos.NEVER),
                "quota " + requestsEachSecond + "/s");
    }

    /** Returns this fault for a share of the HTTP/1 requests, above 0 and up to 1. They are drawn at random, with a fixed seed. */
    public Fault forShare(double share) {
        if (!(share > 0 && share <= 1)) {
            throw new IllegalArgumentException("The share must be above 0 and at most 1, but is " + share);
        }
        return narrowed(
                new Reach(reach.path, share, reach.freeEachSecond, reach.flapNanos),
                " for " + BigDecimal.valueOf(share).movePointRight(2).toPlainString() + "%");
    }

    /** Returns this fault for the HTTP/1 requests to this path, and to the paths below it. */
    public Fault onPath(String path) {
        if (!path.matches("/[!-~&&[^?#*]]*")) {
            throw new IllegalArgumentException(
                    "A path begins with a slash, and has no space, query or wildcard, like /prices");
        }
        return narrowed(new Reach(path, reach.share, reach.freeEachSecond, reach.flapNanos), " on " + path);
    }

    /** Returns a fault that is this one for that long, then none for as long, and so on. */
    public Fault flapping(Duration each) {
        long nanos = Require.positive(each, "each");
        return new Fault(
                this,
                status,
                new Reach(reach.path, reach.share, reach.freeEachSecond, nanos),
                description + " on and off every " + Nanos.describe(nanos));
    }

    private Fault narrowed(Reach narrower, String words) {
        if (kind == Kind.REFUSE) {
            throw new IllegalArgumentException("A closed port refuses every request; use reset for some of them");
        }
        return new Fault(this, status, narrower, description + words);
    }

    /** Whether it needs to see an HTTP request before it strikes. */
    boolean isByRequest() {
        return kind == Kind.STATUS || kind == Kind.LOSE_RESPONSE || !reach.path.isEmpty() || reach.share < 1;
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
