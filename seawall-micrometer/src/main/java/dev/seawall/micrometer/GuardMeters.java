package dev.seawall.micrometer;

import static java.time.Duration.ofHours;

import dev.seawall.Bulkhead;
import dev.seawall.CircuitBreaker;
import dev.seawall.Guard;
import dev.seawall.GuardListener;
import dev.seawall.GuardStats;
import dev.seawall.Outcome;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/** A guard's meters. All but the latency are read from its own counts when asked, and cost a call nothing. */
final class GuardMeters implements GuardListener {
    private final BoundMeters<Guard> binding;
    private final PartMeters parts;
    private volatile Duration timeout;
    /** Made at first use, since a histogram is dozens of series. */
    private final Map<Outcome, Timer> timers = new ConcurrentHashMap<>();

    private GuardMeters(BoundMeters<Guard> binding, Duration timeout) {
        this.binding = binding;
        this.timeout = timeout;
        this.parts = new PartMeters(binding);
    }

    static void add(BoundMeters<Guard> meters, Guard bound) {
        for (Outcome outcome : Outcome.values()) {
            meters.counter(
                    "seawall.guard.calls",
                    "Calls ended",
                    stat(stats -> stats.calls(outcome)),
                    "outcome",
                    outcome.toString());
        }
        meters.counter(
                "seawall.guard.out.of.deadline", "Timeouts at the caller's deadline", stat(GuardStats::outOfDeadline));
        meters.counter("seawall.guard.retries", "Retries started", stat(GuardStats::retries));
        meters.counter("seawall.guard.hedges", "Hedges started", stat(GuardStats::hedges));
        meters.counter(
                "seawall.guard.denied.by.budget", "Retries and hedges not made", stat(GuardStats::deniedByBudget));
        meters.gauge("seawall.guard.retry.budget", "Retries and hedges allowed now", stat(GuardStats::retryBudget));
        meters.counter("seawall.guard.fallbacks", "Fallbacks run", stat(GuardStats::fallbacks));
        meters.gauge("seawall.guard.abandoned", "Work still running after its timeout", stat(GuardStats::abandoned));
        meters.counter("seawall.guard.never.ended", "Abandoned stages given up on", stat(GuardStats::neverEnded));
        meters.counter(
                "seawall.guard.overruns", "Calls that held their caller past the timeout", stat(GuardStats::overruns));
        meters.counter(
                "seawall.guard.callback.failures",
                "Listeners and hooks that threw",
                stat(GuardStats::callbackFailures));
        meters.gauge(
                "seawall.guard.timeout.seconds",
                "The timeout in force",
                guard -> guard.timeout().toMillis() / 1e3);
        meters.gauge("seawall.guard.keys", "Keys with stages of their own", stat(GuardStats::keys));
        meters.gauge("seawall.guard.enabled", "0 while the kill switch is off", guard -> guard.isEnabled() ? 1 : 0);
        meters.gauge("seawall.guard.bulkhead.limit", "Permits", ofBulkhead(Bulkhead::limit));
        meters.gauge("seawall.guard.bulkhead.in.use", "Permits taken", ofBulkhead(Bulkhead::inUse));
        meters.gauge("seawall.guard.bulkhead.queued", "Calls waiting for a permit", ofBulkhead(Bulkhead::queued));
        for (CircuitBreaker.State state : CircuitBreaker.State.values()) {
            meters.gauge(
                    "seawall.guard.breaker.state",
                    "1 for the breaker's state",
                    guard -> guard.breaker()
                                    .filter(breaker -> breaker.state() == state)
                                    .isPresent()
                            ? 1
                            : 0,
                    "state",
                    state.name().toLowerCase(Locale.ROOT));
        }
        meters.onClose(bound.addListener(new GuardMeters(meters, bound.timeout()))::close);
    }

    private static ToDoubleFunction<Guard> stat(ToDoubleFunction<GuardStats> reading) {
        return guard -> reading.applyAsDouble(guard.stats());
    }

    private static ToDoubleFunction<Guard> ofBulkhead(ToDoubleFunction<Bulkhead> reading) {
        return guard -> guard.bulkhead().map(reading::applyAsDouble).orElse(Double.NaN);
    }

    @Override
    public void onCallEnd(Outcome outcome, Duration took, @Nullable Throwable failure) {
        Guard guard = binding.source();
        if (guard != null && outcome != Outcome.SUCCESS) {
            parts.followSoon(guard);
        }
        if (outcome == Outcome.REJECTED) {
            return;
        }
        Timer timer = timers.get(outcome);
        if (timer == null || (guard != null && !guard.timeout().equals(timeout))) {
            timer = timerFor(outcome, guard == null ? timeout : guard.timeout());
        }
        if (timer != null) {
            timer.record(took.toNanos(), TimeUnit.NANOSECONDS);
        }
    }

    /** A histogram's buckets are fixed, so a new timeout needs new histograms. */
    private synchronized @Nullable Timer timerFor(Outcome outcome, Duration inForce) {
        if (!inForce.equals(timeout)) {
            timers.values().forEach(binding::remove);
            timers.clear();
            timeout = inForce;
        }
        return timers.computeIfAbsent(outcome, this::newTimer);
    }

    private @Nullable Timer newTimer(Outcome outcome) {
        Duration longest = timeout.compareTo(ofHours(1)) > 0
                ? ofHours(1)
                : timeout.multipliedBy(2).plusMillis(1);
        return binding.add((registry, tags) -> Timer.builder("seawall.guard.latency")
                .description("How long calls took, before any fallback")
                .tags(tags.and("outcome", outcome.toString()))
                .publishPercentileHistogram()
                .maximumExpectedValue(longest)
                .register(registry));
    }
}
