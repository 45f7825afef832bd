package dev.seawall.internal.shed;

import dev.seawall.Priority;
import org.jspecify.annotations.Nullable;

/**
 * Finds how many of an overload group's requests can be worked on at once, its <i>capacity</i>, and allows 40% more.
 *
 * <p>Beyond the capacity, requests only queue, and latency grows in proportion. So the capacity is the number running
 * divided by the ratio of latency to unloaded latency. While that ratio stays near 1, the limit grows.
 *
 * <p>An overloaded service never shows its unloaded latency, so it is <i>measured</i>: at the start, now and then, and
 * when the capacity seems to have dropped, the limit goes below the capacity for one window. If latency falls in step,
 * that was still too high, and it goes lower.
 */
final class AdaptiveLimit {
    private static final double HEADROOM = 1.4;
    /** Keeps a narrow service busy through the noise in its few samples. */
    private static final int SLACK = 1;

    private static final double MEASURING_SHARE = 0.75;
    /** Measuring at one would halve the throughput of two workers, and spare a single worker only a short queue. */
    private static final int LOWEST_MEASURED = 2;

    private static final long LEAST_NANOS_BETWEEN_MEASUREMENTS = 5_000_000_000L;
    /** Measuring costs up to a quarter of the throughput, so at this spacing it costs about 1% in all. */
    private static final int MEASUREMENT_SPACING = 25;

    private static final double QUEUEING_LATENCY_RATIO = 1.2;
    private static final double SMOOTHING = 0.3;
    private static final int FEWEST_SAMPLES = 24;
    private static final int MOST_SAMPLES = 200;
    private static final double WANTED_ERROR = 0.08;
    private static final long SHORTEST_WINDOW_NANOS = 50_000_000;

    private static final long LONG_WINDOW_NANOS = 1_500_000_000;

    private final int min;
    private final int max;
    private final UnloadedLatencies unloadedLatencies = new UnloadedLatencies();
    private SampleWindow window = new SampleWindow();
    private int lowestMeasured = LOWEST_MEASURED;
    private int limit;
    private double capacity;
    private double measuredCapacity;
    private double unloadedLatency = Double.POSITIVE_INFINITY;
    private long nanosUntilMeasuring;
    private double relativeVariance = 0.3;
    private boolean wasQueueing;
    private @Nullable Measurement measurement;

    private static final class Measurement {
        /** The samples from under load, which the measurement is compared with. */
        final SampleWindow loaded;

        int level;
        /** The backlog that it found is still ending, and makes up the loaded window. */
        boolean draining;
        /** How many more of the requests that began above the level must end. */
        int endsToSettle;

        long nanosAtLevel;
        /** How often timeouts may make it try again. It is bounded, since some requests time out at any level. */
        int attemptsLeft = 3;

        double latencyAtLastLevel = Double.POSITIVE_INFINITY;

        Measurement(SampleWindow loaded) {
            this.loaded = loaded;
        }
    }

    AdaptiveLimit(int min, int max) {
        this.min = min;
        this.max = max;
        setCapacity(max);
    }

    int current() {
        return measurement == null ? limit : measurement.level;
    }

    boolean hasBegunMeasuring() {
        return measurement != null || unloadedLatencies.isKnown();
    }

    /** Returns the mean latency when it last measured, or infinity. */
    double unloadedLatency() {
        return unloadedLatency;
    }

    /** Sets the limit, with no measurement behind it. */
    void holdAt(int running) {
        setCapacity(running / HEADROOM);
    }

    /** Measures the capacity of a service that has a backlog, starting from a guess. */
    void measureFrom(double guess) {
        Measurement first = new Measurement(new SampleWindow());
        first.draining = true;
        goDown(first, guess);
        measuredCapacity = 0;
        setCapacity(guess);
        measurement = first;
    }

    /** Measures a service whose capacity is at least this. */
    void measureDownTo(int least) {
        lowestMeasured = least;
        measureFrom(least);
    }

    void onShed() {
        window.shed = true;
    }

    void onBusy(int running, boolean othersWait, long nanos) {
        nanosUntilMeasuring = Math.max(0, nanosUntilMeasuring - nanos);
        window.addBusy(running, othersWait, nanos);
        Measurement current = measurement;
        if (current == null) {
            return;
        }
        if (current.draining) {
            current.loaded.addBusy(running, othersWait, nanos);
            current.draining = running > current.level;
            window = new SampleWindow();
        } else if (running <= current.level) {
            current.nanosAtLevel += nanos;
        }
        if (Math.max(window.nanos(), current.nanosAtLevel)
                > 8 * Math.max(current.loaded.nanos(), LEAST_NANOS_BETWEEN_MEASUREMENTS / 8)) {
            endMeasurement(capacity); // too few requests end: they hang, fail or have stopped coming
        }
    }

    void onError(long latency) {
        if (measurement == null || !isSettling(measurement, latency)) {
            window.addError(latency);
        }
    }

    /** Until the requests from before have ended, those that end have queued, or are only the quick ones. */
    private boolean isSettling(Measurement current, long latency) {
        if (current.endsToSettle == 0) {
            return false;
        }
        if (current.nanosAtLevel > 0 && latency >= current.nanosAtLevel) {
            current.endsToSettle--;
        }
        window = new SampleWindow();
        return true;
    }

    void onSample(RouteStats route, Priority priority, long latency, boolean timedOut) {
        if (timedOut && latency < route.usualLatency()) {
            return; // the caller's deadline was short; the service was not slow
        }
        Measurement current = measurement;
        SampleWindow.Kind kind = new SampleWindow.Kind(route, priority);
        if (current != null && current.draining) {
            current.loaded.add(kind, latency, timedOut);
            return;
        }
        if (current != null && isSettling(current, latency)) {
            return;
        }
        window.add(kind, current == null ? latency : Math.min(latency, current.nanosAtLevel), timedOut);
        if (isComplete(window)) {
            SampleWindow closed = window;
            window = new SampleWindow();

            if (current == null) {
                judge(closed);
            } else {
                judge(closed, current, route.allowedQueueTime());
            }
        }
    }

    /**
     * Slow requests end last, so a window must outlast them. The samples needed come from past windows: one that had met no
     * costly request yet would look precise, and end early.
     */
    private boolean isComplete(SampleWindow open) {
        double needed =
                Math.max(FEWEST_SAMPLES, Math.min(MOST_SAMPLES, relativeVariance / (WANTED_ERROR * WANTED_ERROR)));
        boolean enough =
                open.samples() >= (open.nanos() > LONG_WINDOW_NANOS ? Math.min(needed, 2 * FEWEST_SAMPLES) : needed);
        return enough && open.nanos() >= Math.max(SHORTEST_WINDOW_NANOS, 2 * open.meanLatency());
    }

    private void learnVariance(SampleWindow closed) {
        double latencyOverUnloaded =
                unloadedLatencies.latencyOverUnloaded(closed); // queueing adds to the mean, and so hides the spread
        double seen = Math.min(4, closed.relativeVariance() * latencyOverUnloaded * latencyOverUnloaded);
        relativeVariance += (seen - relativeVariance) * closed.samples() / (closed.samples() + 2.0 * MOST_SAMPLES);
    }

    private void judge(SampleWindow closed) {
        double running = closed.meanRunning();
        boolean full = closed.othersWaitedThroughout() || running >= 0.9 * limit;
        if (closed.nearlyAllTimedOut()) {
            setCapacity(Math.min(capacity, running) / 2);
            return;
        }
        if (!unloadedLatencies.isKnown()) {
            if (closed.shed) {
                capacity = running;
                measure(closed, 0.6 * running);
            }
            return;
        }
        unloadedLatencies.refine(closed);
        learnVariance(closed);
        double seen = Math.min(running, closed.steadyRunning()) / unloadedLatencies.latencyOverUnloaded(closed);
        boolean isQueueing = unloadedLatencies.latencyOverUnloaded(closed) >= QUEUEING_LATENCY_RATIO;
        if (!isQueueing || !full) {
            // One quick window may be luck; two in a row are room to grow.
            setCapacity(Math.max(capacity, wasQueueing && full ? capacity + SMOOTHING * (seen - capacity) : seen));
        } else if (wasQueueing
                && (nanosUntilMeasuring == 0 || seen < 0.6 * capacity || capacity < 0.75 * measuredCapacity)) {
            measure(closed, MEASURING_SHARE * Math.min(capacity, (running - SLACK) / HEADROOM));
        } else if (wasQueueing) {
            setCapacity(capacity + SMOOTHING * (seen - capacity));
        }
        wasQueueing = isQueueing && full;
    }

    private void measure(SampleWindow loaded, double level) {
        measurement = new Measurement(loaded);
        goDown(measurement, level);
    }

    private void goDown(Measurement current, double level) {
        current.level = levelOf(level);
        current.endsToSettle = current.level - current.level / 10;
        current.nanosAtLevel = 0;
    }

    private int levelOf(double wanted) {
        return (int) Math.min(max, Math.max(Math.max(min, lowestMeasured), Math.round(wanted)));
    }

    private void judge(SampleWindow closed, Measurement current, double allowedQueueTime) {
        if (closed.meanRunning() < 0.25 * current.level) {
            // The load went away, or a breaker opened: quick requests say nothing of the slow ones.
            endMeasurement(capacity);
            return;
        }
        if (closed.hasManyTimeouts() && current.attemptsLeft-- > 0) {
            // Work that has outlived its requests may still be queued, so this is no unloaded latency.
            goDown(current, closed.nearlyAllTimedOut() ? current.level / 2.0 : current.level);
            return;
        }
        unloadedLatencies.replace(closed);
        learnVariance(closed);
        double seen = current.loaded.steadyRunning() / unloadedLatencies.latencyOverUnloaded(current.loaded);
        boolean isFirst = measuredCapacity == 0;
        // Taking a latency near the deadline for the unloaded one would make every request late, so it looks lower.
        boolean doubtful = isFirst
                && closed.meanLatency() > allowedQueueTime / 3
                && closed.meanLatency() < 0.75 * current.latencyAtLastLevel;
        current.latencyAtLastLevel = closed.meanLatency();
        if (doubtful && current.level > levelOf(0)) {
            goDown(current, current.level / 3.0);
            return;
        }
        // With no earlier measurement to agree with, ask for clearer proof that this one was below the capacity.
        if (seen < (isFirst ? 1.25 : 1.1) * current.level && current.level > levelOf(0)) {
            double lower = (isFirst ? 0.6 : MEASURING_SHARE) * Math.min(seen, current.level);
            goDown(current, Math.min(lower, current.level - 1));
        } else {
            // One that is too high keeps a long queue standing, so it is checked soon.
            boolean expected = isFirst ? seen < HEADROOM * capacity : closed.meanLatency() < HEADROOM * unloadedLatency;
            unloadedLatency = closed.meanLatency();
            // The loaded window may be partly from before a slowdown, and growth makes up for a figure that is too low.
            endMeasurement(isFirst ? seen : Math.min(seen, QUEUEING_LATENCY_RATIO * measuredCapacity));
            nanosUntilMeasuring = expected
                    ? Math.max(nanosUntilMeasuring, MEASUREMENT_SPACING * current.nanosAtLevel)
                    : 3 * current.nanosAtLevel;
        }
    }

    private void endMeasurement(double found) {
        nanosUntilMeasuring = LEAST_NANOS_BETWEEN_MEASUREMENTS;
        setCapacity(found);
        measuredCapacity = capacity;
        wasQueueing = false;
        measurement = null;
        window = new SampleWindow();
    }

    private void setCapacity(double estimate) {
        capacity = Math.max(0.25, Math.min(estimate, max));
        limit = (int) Math.max(min, Math.min(max, Math.round(HEADROOM * capacity) + SLACK));
    }
}
