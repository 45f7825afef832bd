package dev.seawall.internal.shed;

/**
 * Tells a queue from mere slowness. Behind a queue, a request takes longer in proportion to the requests that it found
 * running. Behind a slow dependency with room to spare, it does not. This fits a line through recent requests to see which.
 */
final class LatencyTrend {
    private static final double FEWEST_SAMPLES = 8;
    /** A backlog that has doubled is rare enough to need less proof, and leaves no time for more. */
    private static final Proof IN_A_SURGE = new Proof(2, 0.25);

    private static final Proof OTHERWISE = new Proof(3, 0.6);

    private static final double LEAST_GROWTH = 1.1;

    /** The slope must explain this share of the latency, even when it is taken this many standard errors lower. */
    private record Proof(double standardErrors, double explained) {}

    private double weight;
    private double squaredWeight;
    private double meanFound;
    private double meanLatency;
    private double foundSquares;
    private double latencySquares;
    private double products;
    private double latest;
    private long lastSample;

    void add(int found, double latency, long now) {
        // It remembers for about one latency, so the pause that comes with a sudden slowdown wipes out what went
        // before.
        double kept = weight == 0 ? 0 : Math.exp((lastSample - now) / Math.max(1, meanLatency));
        lastSample = now;
        weight = kept * weight + 1;
        squaredWeight = kept * kept * squaredWeight + 1;
        double foundOff = found - meanFound;
        double latencyOff = latency - meanLatency;
        meanFound += foundOff / weight;
        meanLatency += latencyOff / weight;
        foundSquares = kept * foundSquares + foundOff * (found - meanFound);
        latencySquares = kept * latencySquares + latencyOff * (latency - meanLatency);
        products = kept * products + foundOff * (latency - meanLatency);
        latest += (latency - latest) / Math.min(4, weight);
    }

    void forget() {
        weight = 0;
    }

    /** Returns the latency of the last few requests. */
    double latest() {
        return latest;
    }

    double meanFound() {
        return meanFound;
    }

    /** Returns the requests that end in a nanosecond, if they do stand in a queue. */
    double throughput() {
        return meanFound / meanLatency;
    }

    /** Returns how long a request will take that finds this many running, or 0 if no growing queue shows. */
    double predict(int found, long now) {
        if (weight == 0 || products <= 0 || foundSquares <= 0 || now - lastSample > meanLatency) {
            return 0;
        }
        double samples = weight * weight / squaredWeight;
        if (samples < FEWEST_SAMPLES || found < LEAST_GROWTH * meanFound) {
            return 0;
        }
        double slope = products / foundSquares;
        double scatter = Math.max(0, latencySquares - slope * products);
        Proof proof = found >= 2 * meanFound ? IN_A_SURGE : OTHERWISE;
        double least = slope - proof.standardErrors() * Math.sqrt(scatter / (samples - 2) / foundSquares);
        return least * meanFound < proof.explained() * meanLatency ? 0 : meanLatency + least * (found - meanFound);
    }
}
