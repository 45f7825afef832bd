package dev.seawall.config.internal.model;

import dev.seawall.config.internal.tree.Origin;
import dev.seawall.config.internal.tree.Problems;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Finds settings that are each well formed, but cannot work together. */
final class Consistency {
    private Consistency() {}

    static void check(Service service, Problems problems) {
        for (RouteSettings route : service.routes()) {
            route.calls()
                    .calls()
                    .filter(call -> !service.dependencies().containsKey(call.dependency()))
                    .forEach(call -> problems.addUnknown(
                            call.where(),
                            "calls: no dependency is named '" + call.dependency() + "'",
                            call.dependency(),
                            service.dependencies().keySet()));
        }
        if (!problems.isEmpty()) {
            return; // a value that could not be read would be reported again, as missing
        }
        for (Dependency each : service.dependencies().values()) {
            tryStage(each, Keys.BULKHEAD, Stages::bulkhead, problems);
            tryStage(each, Keys.RETRY, Stages::retry, problems);
            tryStage(each, Keys.HEDGE, Stages::hedge, problems);
            tryStage(each, Keys.RATE_LIMIT, Stages::rateLimit, problems);
            tryStage(each, Keys.BREAKER, Stages::breaker, problems);
            tryStage(each, Keys.PER_KEY, Stages::perKey, problems);
            try {
                Stages.replicas(each.values());
            } catch (IllegalArgumentException e) {
                problems.add(each.placeOf(Keys.REPLICAS, Keys.STANDBY), each.name() + ": replicas: " + e.getMessage());
            }
            checkOnly(each, problems);
            if (Stages.sharesRateLimit(each.values()) && !service.values().has(Keys.REDIS)) {
                problems.add(
                        each.placeOf(Keys.RATE_SHARED),
                        each.name() + ": a shared rate limit needs 'shared-state: {redis: URL}' at the top");
            }
            if (each.values().isOn(Keys.KEY_BY_HOST) && !each.values().isOn(Keys.PER_KEY)) {
                problems.add(
                        each.placeOf(Keys.KEY_BY_HOST),
                        each.name() + ": http.key-by-host would change nothing; say which stages are 'per-key'");
            }
            Optional<Duration> delay = each.values().find(Keys.HEDGE_AFTER).filter(unused -> each.hedges());
            if (delay.flatMap(after -> each.attemptTimeout().filter(limit -> limit.compareTo(after) <= 0))
                    .isPresent()) {
                problems.add(
                        each.placeOf(Keys.HEDGE), each.name() + ": it would time out before it hedges; lower 'after'");
            }
            if (each.own().isOn(Keys.RETRY) && each.own().isOn(Keys.HEDGE)) {
                problems.add(each.placeOf(Keys.HEDGE), each.name() + ": a hedge takes the place of retry; keep one");
            }
        }
        service.values()
                .origin(Keys.INSTANCES)
                .filter(unused -> !service.values().has(Keys.REDIS))
                .ifPresent(where -> problems.add(where, "shared-state: it has no 'redis'; give the server's URL"));
        try {
            Stages.shedder(service.name(), service.values());
        } catch (IllegalArgumentException e) {
            Origin where = Stream.of(Keys.FIXED_LIMIT, Keys.MAX_LIMIT, Keys.MIN_LIMIT, Keys.MAX_QUEUED)
                    .flatMap(key -> service.values().origin(key).stream())
                    .findFirst()
                    .orElse(service.where());
            problems.add(where, "shedder: " + e.getMessage());
        }
    }

    /** What it inherits for another stage is dropped, but what it says itself must not be dropped in silence. */
    private static void checkOnly(Dependency dependency, Problems problems) {
        Values own = dependency.own();
        Keys.DEPENDENCY.keys().stream()
                .filter(key -> dependency.leavesOut(key)
                        && own.find(key)
                                .filter(value -> !Boolean.FALSE.equals(value))
                                .isPresent())
                .findFirst()
                .ifPresent(
                        key -> problems.add(
                                own.origin(key).orElseThrow(),
                                dependency.name() + ": '" + key
                                        + "' belongs to a stage that 'only' does not name; add the stage there, or remove the key"));
    }

    private static void tryStage(Dependency dependency, Key<Boolean> stage, Consumer<Values> make, Problems problems) {
        try {
            if (dependency.values().isOn(stage)) {
                make.accept(dependency.values());
            }
        } catch (IllegalArgumentException e) {
            problems.add(dependency.placeOf(stage), dependency.name() + ": " + stage + ": " + e.getMessage());
        }
    }
}
