package dev.seawall.cli.check;

import static dev.seawall.config.internal.check.Figures.number;
import static dev.seawall.config.internal.check.Figures.time;

import dev.seawall.cli.text.Table;
import dev.seawall.config.internal.check.Figures;
import dev.seawall.config.internal.check.RuleViolation;
import dev.seawall.config.internal.model.Dependency;
import dev.seawall.config.internal.model.Key;
import dev.seawall.config.internal.model.Keys;
import dev.seawall.config.internal.model.Service;
import dev.seawall.config.internal.model.Values;
import dev.seawall.config.internal.tree.Origin;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** The review for a terminal: a row for each dependency, then the findings. */
final class TextReview {
    private static final List<String> COLUMNS =
            List.of("Dependency", "Timeout", "Set at", "Attempt", "Retry", "Breaker", "Bulkhead", "Pool", "When down");

    private TextReview() {}

    static String of(List<Service> services, List<RuleViolation> violations) {
        List<String> lines = new ArrayList<>();
        for (Service service : services) {
            List<List<String>> rows = new ArrayList<>(List.of(COLUMNS));
            service.dependencies().values().forEach(dependency -> rows.add(row(dependency, service)));
            lines.add(service.name());
            lines.addAll(rows.size() == 1 ? List.of("No dependencies.") : Table.lines(rows, COLUMNS.size()));
            lines.add("");
        }
        int errors = 0;
        int warnings = 0;
        for (RuleViolation violation : violations) {
            if (violation.waiver().isPresent()) {
                lines.add(violation.where() + ": waived [" + violation.rule().id() + "] "
                        + violation.waiver().get());
            } else {
                lines.add(violation.toString());
                errors += violation.rule().isError() ? 1 : 0;
                warnings += violation.rule().isError() ? 0 : 1;
            }
        }
        lines.add(counted(errors, "error") + ", " + counted(warnings, "warning"));
        return String.join(System.lineSeparator(), lines);
    }

    private static List<String> row(Dependency dependency, Service service) {
        Values values = dependency.values();
        return List.of(
                dependency.name() + (values.isOn(Keys.ENABLED) ? "" : " (off)"),
                values.find(Keys.TIMEOUT).map(Figures::time).orElse("none"),
                values.origin(Keys.TIMEOUT).map(TextReview::shortly).orElse("-"),
                values.find(Keys.ATTEMPT_TIMEOUT).map(Figures::time).orElse("-"),
                retry(dependency),
                stage(dependency, Keys.BREAKER, () -> breaker(values)),
                stage(dependency, Keys.BULKHEAD, () -> String.valueOf(values.get(Keys.BULKHEAD_LIMIT))),
                pool(values, service),
                values.find(Keys.WHEN_DOWN)
                        .orElse(values.has(Keys.CACHE_MANAGER) ? "a cache miss" : values.has(Keys.ONLY) ? "-" : "?"));
    }

    private static String pool(Values values, Service service) {
        return values.find(Keys.POOL_NAME)
                .or(() -> values.find(Keys.DATA_SOURCE)
                        .map(service.pools()::get)
                        .flatMap(pool -> pool.find(Keys.POOL_SIZE))
                        .map(size -> size + " connections"))
                .orElse("-");
    }

    private static String stage(Dependency dependency, Key<Boolean> stage, Supplier<String> numbers) {
        return dependency.values().isOn(stage)
                ? numbers.get() + (dependency.isPerKey(stage) ? " per key" : "")
                : "none";
    }

    private static String breaker(Values values) {
        if (!values.has(Keys.FAILURE_RATIO)) {
            return values.isOn(Keys.WATCH_ONLY) ? "watches" : "standard";
        }
        String window = values.find(Keys.LAST_CALLS)
                .map(calls -> "the last " + calls)
                .orElseGet(() -> values.get(Keys.MINIMUM_CALLS) + " in " + time(values.get(Keys.WINDOW)));
        return (values.isOn(Keys.WATCH_ONLY) ? "watches " : "") + number(values.get(Keys.FAILURE_RATIO) * 100) + "% of "
                + window;
    }

    private static String retry(Dependency dependency) {
        Values values = dependency.values();
        if (values.has(
                Keys.DATA_SOURCE)) { // a statement is never repeated, but a guarded method around a transaction may be
            return dependency.attempts() > 1 && dependency.isIdempotent()
                    ? dependency.attempts() + " tries of a transaction"
                    : "none";
        }
        if (values.has(Keys.CACHE_MANAGER)) {
            return "none";
        }
        if (dependency.hedges()) {
            return "hedged";
        }
        if (dependency.attempts() == 1) {
            return "none";
        }
        boolean always = !values.has(Keys.URL) && dependency.isIdempotent();
        return dependency.attempts() + " tries" + (always ? "" : " if safe");
    }

    private static String shortly(Origin origin) {
        return origin.toString().replaceFirst(".*[/\\\\]", "");
    }

    private static String counted(int count, String noun) {
        return count + " " + noun + (count == 1 ? "" : "s");
    }
}
