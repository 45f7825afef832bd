package dev.seawall.cli.drill;

import java.util.Map;

/**
 * A span of the drill, in nanoseconds since its start. Only requests due before {@code countedUntil} count: later ones
 * could still be running, within their limit, when the next phase changes the conditions.
 */
record Phase(
        Report.Kind kind,
        String name,
        long start,
        long countedUntil,
        long end,
        Map<String, Long> calls,
        Map<String, Long> bytes) {
    Phase(Report.Kind kind, String name, long start, long countedUntil, long end) {
        this(kind, name, start, countedUntil, end, Map.of(), Map.of());
    }

    RequestFigures of(LoadGenerator.Track track) {
        return track.between(start, countedUntil);
    }

    long callsTo(String dependency) {
        return calls.getOrDefault(dependency, 0L);
    }

    double callRateTo(String dependency) {
        return (double) callsTo(dependency) / (end - start);
    }
}
