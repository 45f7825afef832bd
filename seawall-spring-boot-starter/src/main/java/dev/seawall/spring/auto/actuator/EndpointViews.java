package dev.seawall.spring.auto.actuator;

import dev.seawall.Guard;
import dev.seawall.GuardStats;
import dev.seawall.Outcome;
import dev.seawall.PartState;
import dev.seawall.Priority;
import dev.seawall.config.internal.check.Checks;
import dev.seawall.config.internal.check.RuleViolation;
import dev.seawall.config.internal.model.Dependency;
import dev.seawall.config.internal.model.Key;
import dev.seawall.config.internal.model.Keys;
import dev.seawall.config.internal.model.RestartOnlySettings;
import dev.seawall.config.internal.model.Values;
import dev.seawall.config.internal.tree.Origin;
import dev.seawall.internal.UnguardedWaits;
import dev.seawall.jdbc.GuardedDataSource;
import dev.seawall.shed.LoadShedder;
import dev.seawall.spring.auto.common.Dependencies;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;

/** What the endpoint shows, as plain maps. */
final class EndpointViews {
    /** With fewer, the p99 is only the slowest call. */
    private static final int ENOUGH_ANSWERS = 100;

    private final Dependencies dependencies;
    private final ListableBeanFactory beans;
    private final Map<String, AnswerTimes> answerTimes = new ConcurrentHashMap<>();

    EndpointViews(Dependencies dependencies, ListableBeanFactory beans) {
        this.dependencies = dependencies;
        this.beans = beans;
        dependencies.guards.forEachGuard(
                guard -> guard.addListener(answerTimes.computeIfAbsent(guard.name(), name -> new AnswerTimes())));
    }

    Map<String, Object> everything() {
        Map<String, Object> guards = new LinkedHashMap<>();
        dependencies.config.dependencies().forEach(name -> guards.put(name, dependency(name)));
        Map<String, Object> all = new LinkedHashMap<>();
        all.put("dependencies", guards);
        all.put("findings", findings());
        beans.getBeanProvider(LoadShedder.class).stream()
                .findFirst()
                .ifPresent(shedder -> all.put("shedder", shedder(shedder)));
        all.put(
                "unguarded",
                Map.of(
                        "calls",
                        dependencies.unguardedCalls(),
                        "waits",
                        UnguardedWaits.all(),
                        "dataSources",
                        unguardedDataSources()));
        return all;
    }

    /** The checks, with the p99 that has been observed in place of a declared one. */
    private List<String> findings() {
        Map<String, Duration> p99s = new HashMap<>();
        answerTimes.forEach((name, times) -> times.figures()
                .filter(figures -> figures.answers() >= ENOUGH_ANSWERS)
                .ifPresent(figures -> p99s.put(
                        name, Duration.ofMillis(figures.p99().plusNanos(999_999).toMillis()))));
        return Checks.run(List.of(dependencies.guards.service().with(Keys.P99, p99s, new Origin("observed", 0))))
                .stream()
                .filter(violation -> violation.waiver().isEmpty())
                .map(RuleViolation::toString)
                .toList();
    }

    @Nullable
    Map<String, Object> dependency(String name) {
        Dependency declared = dependencies.guards.service().dependencies().get(name);
        if (declared == null) {
            return null;
        }
        Guard guard = dependencies.config.guard(name);
        Map<String, Object> latency = new LinkedHashMap<>();
        if (declared.values().has(Keys.TIMEOUT)) {
            latency.put("timeoutMs", guard.timeout().toMillis());
        }
        Optional.ofNullable(answerTimes.get(name)).flatMap(AnswerTimes::figures).ifPresent(figures -> {
            latency.put("p50Ms", figures.p50().toNanos() / 1e6);
            latency.put("p99Ms", figures.p99().toNanos() / 1e6);
            latency.put("answers", figures.answers());
        });
        return Map.of(
                "settings",
                settings(declared),
                "state",
                state(guard),
                "replicas",
                parts(guard.replicas()),
                "routesOut",
                parts(guard.routesOut()),
                "latency",
                latency,
                "recentFailures",
                guard.stats().recentFailures());
    }

    private static List<Map<String, String>> parts(List<PartState> parts) {
        return parts.stream()
                .map(part -> {
                    Map<String, String> view = new LinkedHashMap<>();
                    view.put("name", part.name());
                    view.put("state", part.state());
                    view.put("since", part.since().toString());
                    if (part.isOut()) {
                        view.put("reason", part.reason());
                    }
                    return view;
                })
                .toList();
    }

    private static Map<String, Object> shedder(LoadShedder shedder) {
        Map<String, Object> state = new LinkedHashMap<>();
        state.put("underPressure", shedder.isUnderPressure());
        state.put("saturation", shedder.saturation());
        state.put("limit", shedder.limit());
        state.put("running", shedder.running());
        state.put("queued", shedder.queued());
        state.put(
                "shed",
                Stream.of(Priority.values())
                        .collect(Collectors.toMap(
                                priority -> priority.name().toLowerCase(Locale.ROOT), shedder::shedCount)));
        state.put("outOfDeadline", shedder.outOfDeadlineCount());
        shedder.lastReason().ifPresent(reason -> state.put("lastReason", reason));
        return state;
    }

    private List<String> unguardedDataSources() {
        Set<String> guarded = new HashSet<>(List.of(beans.getBeanNamesForType(GuardedDataSource.class, true, false)));
        dependencies
                .started
                .dependencies()
                .values()
                .forEach(
                        dependency -> dependency.values().find(Keys.DATA_SOURCE).ifPresent(guarded::add));
        return Stream.of(beans.getBeanNamesForType(DataSource.class, true, false))
                .filter(bean -> !guarded.contains(bean))
                .toList();
    }

    /** The values in force: a change that needs a restart does not show before it. */
    private Map<String, Object> settings(Dependency dependency) {
        Map<String, Object> settings = new LinkedHashMap<>();
        for (Key<?> key : Keys.DEPENDENCY.keys()) {
            Values values = RestartOnlySettings.isReadOnce(key)
                    ? dependencies.valuesAtTheStart(dependency.name())
                    : dependency.values();
            values.find(key)
                    .map(value -> key == Keys.URL
                            ? value.toString().replaceFirst("//[^/]*@", "//")
                            : value.toString()) // no credentials
                    .ifPresent(value -> settings.put(
                            key.path(),
                            Map.of(
                                    "value",
                                    value,
                                    "origin",
                                    values.origin(key).map(String::valueOf).orElse(""))));
        }
        return settings;
    }

    private static Map<String, Object> state(Guard guard) {
        GuardStats stats = guard.stats();
        Map<String, Object> state = new LinkedHashMap<>();
        state.put("enabled", guard.isEnabled());
        guard.breaker()
                .ifPresent(breaker -> state.putAll(Map.of(
                        "breaker",
                        breaker.state(),
                        "forcedOpen",
                        breaker.isForcedOpen(),
                        "forcedClosed",
                        breaker.isForcedClosed())));
        guard.bulkhead()
                .ifPresent(bulkhead -> state.putAll(Map.of("inUse", bulkhead.inUse(), "queued", bulkhead.queued())));
        state.put("calls", Outcome.values().stream().collect(Collectors.toMap(Outcome::toString, stats::calls)));
        state.put("outOfDeadline", stats.outOfDeadline());
        state.put("retries", stats.retries());
        state.put("retryBudget", stats.retryBudget());
        state.put("fallbacks", stats.fallbacks());
        state.put("keys", stats.keys());
        state.put("abandoned", stats.abandoned());
        state.put("overruns", stats.overruns());
        return state;
    }
}
