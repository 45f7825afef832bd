package dev.seawall.micrometer;

import dev.seawall.Guard;
import dev.seawall.PartState;
import io.micrometer.core.instrument.Gauge;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

/** A gauge for each replica or route that is out, for as long as it is. Their names come from outside, so there are few. */
final class PartMeters {
    private static final int MOST_OF_A_KIND = 20;
    private static final long LOOK_EVERY_NANOS = 1_000_000_000;

    private record Part(String kind, String name, String state) {}

    private final BoundMeters<Guard> binding;
    private final Map<Part, Gauge> gauges = new HashMap<>();
    private final AtomicLong nextLook = new AtomicLong();

    PartMeters(BoundMeters<Guard> binding) {
        this.binding = binding;
        binding.gauge(
                "seawall.guard.replicas",
                "Replicas listed",
                guard -> guard.replicas().size());
        binding.gauge("seawall.guard.replicas.out", "Replicas ejected or taken out", guard -> count(guard, "replica"));
        binding.gauge("seawall.guard.routes.out", "Routes open or held back", guard -> count(guard, "route"));
    }

    private long count(Guard guard, String kind) {
        follow(guard);
        return out(guard, kind).count();
    }

    private static Stream<PartState> out(Guard guard, String kind) {
        return (kind.equals("replica") ? guard.replicas() : guard.routesOut())
                .stream().filter(PartState::isOut);
    }

    /** A registry lists its meters before it reads them, so a gauge that a reading adds shows only in the next. */
    void followSoon(Guard guard) {
        long now = guard.timeSource().nanoTime();
        long due = nextLook.get();
        if (now >= due && nextLook.compareAndSet(due, now + LOOK_EVERY_NANOS)) {
            follow(guard);
        }
    }

    private synchronized void follow(Guard guard) {
        List<Part> parts = Stream.of("replica", "route")
                .flatMap(kind ->
                        out(guard, kind).limit(MOST_OF_A_KIND).map(part -> new Part(kind, part.name(), part.state())))
                .toList();
        gauges.entrySet().removeIf(entry -> {
            boolean isBack = !parts.contains(entry.getKey());
            if (isBack) {
                binding.remove(entry.getValue());
            }
            return isBack;
        });
        parts.forEach(part -> gauges.computeIfAbsent(
                part,
                unused -> binding.add((registry, tags) -> Gauge.builder(
                                "seawall.guard.part.out.seconds", guard, read -> secondsOut(read, part))
                        .description("How long a replica or route has been out")
                        .tags(tags.and("kind", part.kind, "part", part.name, "state", part.state))
                        .register(registry))));
    }

    private static double secondsOut(Guard guard, Part part) {
        return out(guard, part.kind)
                .filter(each -> each.name().equals(part.name) && each.state().equals(part.state))
                .mapToDouble(each -> each.age().toMillis() / 1e3)
                .max()
                .orElse(Double.NaN);
    }
}
