package dev.seawall.internal.shed;

import dev.seawall.internal.shed.SampleWindow.Kind;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** How long each kind of an overload group's requests takes when it does not queue for anything. */
final class UnloadedLatencies {
    /** In a measurement, this many new samples weigh as much as the old figure. */
    private static final int OLD_FIGURE_WEIGHT = 4;
    /** A figure from fewer samples is still being learned. */
    private static final int RELIABLE = 24;

    private static final double CLEARLY_FASTER = 0.7;

    private final Map<Kind, Mean> latencies = new LinkedHashMap<>();

    boolean isKnown() {
        return !latencies.isEmpty();
    }

    /** Takes the figures from a window below the capacity. Kinds that it lacks change as the others have. */
    void replace(SampleWindow unloaded) {
        double change = ratio(unloaded);
        latencies.keySet().removeIf(kind -> !(kind.route().group instanceof OverloadGroup));
        latencies.values().forEach(known -> known.sum *= change);
        unloaded.kinds.forEach((kind, seen) -> blend(kind, seen, seen.value(), OLD_FIGURE_WEIGHT, seen.count));
    }

    /** Takes from any window what load cannot explain: a new kind's figure, or one clearly below the old. */
    void refine(SampleWindow window) {
        double queueing = queueingIn(window);
        window.kinds.forEach((kind, seen) -> {
            Mean known = latencies.get(kind);
            if (known == null || known.count < RELIABLE) {
                // A kind's first requests to end are its quickest, so one window is never enough.
                blend(
                        kind,
                        seen,
                        Math.max(seen.value() - queueing, seen.value() / 4),
                        RELIABLE,
                        Math.min(seen.count, RELIABLE / 4));
            } else if (seen.value() < CLEARLY_FASTER * known.value()) {
                blend(kind, seen, seen.value(), 16 * OLD_FIGURE_WEIGHT, 0);
            }
        });
    }

    private void blend(Kind kind, Mean seen, double latency, int oldWeight, long credit) {
        Mean known = latencies.computeIfAbsent(kind, first -> new Mean());
        long weight = known.count < RELIABLE ? Math.min(known.count, oldWeight) : oldWeight;
        double blended = (weight * known.value() + seen.count * latency) / (weight + seen.count);
        known.count = Math.min(RELIABLE, known.count + credit);
        known.sum = blended * known.count;
    }

    /** Returns the mean time that the window's requests queued, going by the kinds that are known best. */
    private double queueingIn(SampleWindow window) {
        Mean byReliable = new Mean();
        Mean byAll = new Mean();
        window.kinds.forEach((kind, seen) -> {
            Mean known = latencies.get(kind);
            if (known != null) {
                for (Mean excess : known.count < RELIABLE ? List.of(byAll) : List.of(byAll, byReliable)) {
                    excess.count += seen.count;
                    excess.sum += seen.sum - seen.count * known.value();
                }
            }
        });
        return Math.max(0, (byReliable.count > 0 ? byReliable : byAll).value());
    }

    /** Returns how many times longer the window's requests took than they would have unloaded; at least 1. */
    double latencyOverUnloaded(SampleWindow window) {
        return Math.max(1, ratio(window));
    }

    private double ratio(SampleWindow window) {
        double actual = 0;
        double unloaded = 0;
        for (Map.Entry<Kind, Mean> seen : window.kinds.entrySet()) {
            Mean known = latencies.get(seen.getKey());
            if (known != null) {
                actual += seen.getValue().sum;
                unloaded += seen.getValue().count * known.value();
            }
        }
        return unloaded == 0 ? 1 : actual / unloaded;
    }
}
