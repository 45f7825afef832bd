package dev.seawall.internal.replica;

import dev.seawall.TimeSource;
import java.net.URI;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * What is known of one replica, and what sending it a call would cost. The latency is written without a lock, since a lost
 * sample does no harm. What concerns failures is written by {@link Ejections}, under its lock.
 */
final class Replica {
    /** A new sample is this part of an average. */
    static final double SAMPLE_WEIGHT = 1.0 / 8;

    /** One slow answer, such as a long poll, counts as at most this many times the average. */
    private static final int LARGEST_STEP = 4;

    /** The first calls pay for connecting and for loading classes, so the average starts from the quickest of these. */
    private static final int FIRST_SAMPLES = 4;

    /** Smaller differences in latency are left to the calls in flight, so that healthy replicas share the load evenly. */
    private static final int SLOW_FACTOR = 3;

    private static final long SLOW_MARGIN_NANOS = TimeUnit.MILLISECONDS.toNanos(5);

    /** A replica that only fails costs as much as one with this many times more calls in flight. */
    private static final int FAILURE_COST = 10;

    /** Bad figures repel calls, which would renew them. So they hold for ten latencies, within these bounds. */
    private static final long SHORTEST_MEMORY_NANOS = TimeUnit.SECONDS.toNanos(1);

    private static final long LONGEST_MEMORY_NANOS = TimeUnit.SECONDS.toNanos(10);

    /** A new or returning replica reaches its full share over this time, unless the others are this many times as busy. */
    private static final long WARM_UP_NANOS = TimeUnit.SECONDS.toNanos(5);

    private static final int COLD_COST = 4;

    final URI address;
    final AtomicInteger inFlight = new AtomicInteger();

    volatile boolean ejected;
    volatile boolean takenOut;
    volatile long nextProbe;
    volatile long probeEvery;

    /** The recent share of its attempts that have failed or been shed. */
    volatile double failureShare;

    /** When it last came into service or left it. */
    volatile long since;

    volatile String reason = "";
    long lastListed;
    int failuresInARow;
    long failingSince;
    long lastFailure;
    int strikes;

    private volatile long warmAt;
    private double latency;
    private int samples;
    private long figuresHoldUntil;

    Replica(URI address, long now) {
        this.address = address;
        this.since = now;
    }

    boolean isInService() {
        return !ejected && !takenOut;
    }

    void warmUpFrom(long now) {
        warmAt = now + WARM_UP_NANOS;
    }

    void addLatency(long took, long now) {
        if (samples < FIRST_SAMPLES) {
            latency = samples++ == 0 ? took : Math.min(latency, (double) took);
        } else {
            double sample = Math.min((double) took, LARGEST_STEP * latency + SLOW_MARGIN_NANOS / 5.0);
            latency += (sample - latency) * (now < figuresHoldUntil ? SAMPLE_WEIGHT : 0.5);
        }
        renewFigures(now);
    }

    void renewFigures(long now) {
        figuresHoldUntil = now + Math.min(LONGEST_MEMORY_NANOS, Math.max(SHORTEST_MEMORY_NANOS, (long) (10 * latency)));
    }

    double costBeside(Replica other, TimeSource time, long now) {
        double cost = inFlight.get() + 1;
        if (now < figuresHoldUntil) {
            cost *= 1 + FAILURE_COST * failureShare;
            double usual = other.latency + SLOW_MARGIN_NANOS / (double) SLOW_FACTOR;
            if (latency > SLOW_FACTOR * usual && samples >= FIRST_SAMPLES && other.samples > 0) {
                cost *= latency / usual;
            }
        }
        return now < warmAt && time.jitter(WARM_UP_NANOS) < warmAt - now ? cost * COLD_COST : cost;
    }
}
