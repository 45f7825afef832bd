package dev.seawall.internal.shed;

/** The mean of some latencies. */
final class Mean {
    long count;
    double sum;

    void add(double latency) {
        count++;
        sum += latency;
    }

    double value() {
        return sum / Math.max(1, count);
    }
}
