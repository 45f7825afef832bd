package dev.seawall.internal.shed;

import dev.seawall.Priority;
import java.util.LinkedHashMap;
import java.util.Map;

/** What an overload group's requests did over one period. */
final class SampleWindow {
    /** Requests that cost about the same. Shedding changes the mix, so each kind is compared only with itself. */
    record Kind(RouteStats route, Priority priority) {}

    final Map<Kind, Mean> kinds = new LinkedHashMap<>();
    /** Whether a request was shed. */
    boolean shed;

    private int samples;
    private int timeouts;
    private double latencySum;
    private double squareSum;
    private double errorNanos;
    private double busyNanos;
    private long waitedNanos;
    private long nanos;

    void addBusy(int running, boolean othersWait, long duration) {
        waitedNanos += othersWait ? duration : 0;
        busyNanos += (double) running * duration;
        nanos += duration;
    }

    void add(Kind kind, long latency, boolean timedOut) {
        kinds.computeIfAbsent(kind, first -> new Mean()).add((double) latency);
        samples++;
        timeouts += timedOut ? 1 : 0;
        latencySum += latency;
        squareSum += (double) latency * latency;
    }

    void addError(long latency) {
        errorNanos += latency;
    }

    /** Returns how many requests its throughput and latency keep running. A queue that grows or drains does not sway it. */
    double steadyRunning() {
        return (latencySum + errorNanos) / Math.max(1, nanos);
    }

    /** Returns the latencies' variance over their squared mean. */
    double relativeVariance() {
        return latencySum == 0 ? 0 : squareSum * samples / (latencySum * latencySum) - 1;
    }

    int samples() {
        return samples;
    }

    double meanLatency() {
        return latencySum / Math.max(1, samples);
    }

    double meanRunning() {
        return busyNanos / Math.max(1, nanos);
    }

    boolean othersWaitedThroughout() {
        return waitedNanos >= 0.9 * nanos;
    }

    boolean hasManyTimeouts() {
        return timeouts > 0.1 * samples;
    }

    boolean nearlyAllTimedOut() {
        return timeouts > 0.9 * samples;
    }

    long nanos() {
        return nanos;
    }
}
