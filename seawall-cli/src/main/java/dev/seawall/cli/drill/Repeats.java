package dev.seawall.cli.drill;

import dev.seawall.cli.drill.Proxies.Call;
import dev.seawall.cli.drill.Report.Check;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Finds unsafe requests to one dependency that were sent twice without one key. There are two ways to know. Where no two requests
 * of a route are alike in health, two that are alike are one request. And where they are alike, or differ even between
 * attempts, one request for each page must not lead to more of them under the fault than it did in health.
 */
final class Repeats {
    /** With fewer than this, a route's requests may have differed by chance. */
    private static final int ENOUGH_TO_SEE_THAT_THEY_DIFFER = 5;

    private final Plan.Dependency dependency;
    private final Set<String> judged = new TreeSet<>();
    private final Set<String> unjudged = new TreeSet<>();
    private final Map<String, String> findings = new TreeMap<>();
    private long repeats;

    Repeats(Plan.Dependency dependency) {
        this.dependency = dependency;
    }

    void byContent(List<Call> healthy, List<Call> faulty) {
        Map<String, List<Call>> before = unsafeByRoute(healthy.stream());

        unsafeByRoute(faulty.stream()).forEach((route, calls) -> {
            List<Call> inHealth = before.getOrDefault(route, List.of());
            unjudged.add(route);
            if (inHealth.size() >= ENOUGH_TO_SEE_THAT_THEY_DIFFER && repeatsAmong(inHealth) == 0) {
                long count = repeatsAmong(calls);
                note(route, calls, count, count + " were sent again");
            }
        });
    }

    void byCount(Footprints healthy, List<Call> probe) {
        Map<String, List<Call>> before =
                unsafeByRoute(healthy.byPage().values().stream().flatMap(List::stream));
        unsafeByRoute(probe.stream()).forEach((route, calls) -> {
            long expected = effects(before.getOrDefault(route, List.of()));
            if (expected > 0) {
                note(
                        route,
                        calls,
                        effects(calls) - expected,
                        "was sent " + effects(calls) + " times where health needs " + expected);
            }
        });
    }

    private void note(String route, List<Call> calls, long count, String what) {
        judged.add(route);
        if (count > 0 && !findings.containsKey(route)) {
            repeats += count;
            boolean hasKeys = calls.stream()
                    .allMatch(call -> call.request().idempotencyKey().isPresent());
            findings.put(
                    route,
                    route + ": " + what
                            + (hasKeys ? ", each time with a new idempotency key" : ", with no idempotency key"));
        }
    }

    private Map<String, List<Call>> unsafeByRoute(Stream<Call> calls) {
        return calls.filter(call -> call.isTo(dependency) && call.mayTakeEffect())
                .collect(Collectors.groupingBy(Call::route));
    }

    private static long repeatsAmong(List<Call> calls) {
        return calls.stream()
                .collect(Collectors.groupingBy(call -> call.request().fingerprint()))
                .values()
                .stream()
                .mapToLong(alike -> effects(alike) - 1)
                .sum();
    }

    /** A server acts once for each key, and once for each request that has none. */
    private static long effects(List<Call> calls) {
        Set<String> keys = new HashSet<>();
        return calls.stream()
                .filter(call -> call.request().idempotencyKey().map(keys::add).orElse(true))
                .count();
    }

    /** Returns nothing if no unsafe request could be judged. */
    Optional<Check> check() {
        if (judged.isEmpty()) {
            return Optional.empty();
        }
        return Optional.of(new Check(
                "repeated",
                findings.isEmpty(),
                (double) repeats,
                findings.isEmpty()
                        ? "nothing was sent twice without one key: " + some(judged)
                        : some(findings.values())));
    }

    /** Names the unsafe requests of which nothing can be said. */
    Optional<String> blindSpot() {
        List<String> routes = new ArrayList<>(unjudged);
        routes.removeAll(judged);
        return routes.isEmpty()
                ? Optional.empty()
                : Optional.of("Repeats of " + some(routes)
                        + " were not judged: those requests are alike, or too few, even in health.");
    }

    private static String some(java.util.Collection<String> items) {
        return items.stream().limit(5).collect(Collectors.joining("; "))
                + (items.size() > 5 ? "; and " + (items.size() - 5) + " more" : "");
    }
}
