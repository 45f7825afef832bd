package dev.seawall.config.internal.check;

import static dev.seawall.config.internal.check.Figures.longer;
import static dev.seawall.config.internal.check.Figures.number;
import static dev.seawall.config.internal.check.Figures.time;

import dev.seawall.config.internal.model.Dependency;
import dev.seawall.config.internal.model.Key;
import dev.seawall.config.internal.model.Keys;
import dev.seawall.config.internal.model.Rule;
import dev.seawall.config.internal.model.Service;
import dev.seawall.config.internal.model.Values;
import dev.seawall.internal.Defaults;
import dev.seawall.internal.Nanos;
import dev.seawall.internal.strategy.Backoff;
import java.time.Duration;
import java.util.Optional;

/** The rules that need only one dependency. */
final class DependencyRules {
    private static final int FAR_ABOVE_P99 = 10;

    /** A pause of the JVM or one lost packet takes this long, however fast the dependency is. */
    private static final Duration NEVER_TOO_LONG = Duration.ofMillis(250);

    private final Checks checks;
    private final Service service;
    private final Dependency dependency;
    private final Values values;

    DependencyRules(Checks checks, Service service, Dependency dependency) {
        this.checks = checks;
        this.service = service;
        this.dependency = dependency;
        this.values = dependency.values();
    }

    void run() {
        if (!dependency.leavesOut(Keys.TIMEOUT)) {
            timeouts();
        }
        boolean repeats = dependency.setsRetry() || dependency.own().isOn(Keys.HEDGE);
        if (repeats && !values.has(Keys.URL) && !values.has(Keys.IDEMPOTENT)) {
            report(
                    Rule.UNSAFE_RETRY,
                    "it asks to repeat calls, but plain calls run once, since they may already have taken effect. Say"
                            + " 'idempotent: true' if repeating is safe, or 'idempotent: false' to repeat only what is"
                            + " known to be",
                    Keys.RETRY,
                    Keys.HEDGE);
        }
        if (values.isOn(Keys.BREAKER) && values.isOn(Keys.WATCH_ONLY)) {
            report(
                    Rule.NO_BREAKER,
                    "its breaker only watches, so while it is down every call waits for its own failure. Remove watch-only once the numbers are right",
                    Keys.WATCH_ONLY);
        } else if (values.isOn(Keys.BREAKER)) {
            whyBreakerCannotOpen()
                    .ifPresent(why -> report(
                            Rule.BREAKER_CANNOT_OPEN,
                            why + ", and the breaker needs " + values.get(Keys.MINIMUM_CALLS)
                                    + ". Lengthen breaker.window, lower breaker.minimum-calls, or count breaker.last-calls",
                            Keys.BREAKER));
        } else if (!dependency.leavesOut(Keys.BREAKER)) {
            report(
                    Rule.NO_BREAKER,
                    "while it is down, every call waits for its own failure. Remove 'breaker: none'",
                    Keys.BREAKER);
        }
        values.find(Keys.P99).ifPresent(this::againstP99);
        if (!dependency.leavesOut(Keys.BULKHEAD)) {
            service.values().find(Keys.SERVER_THREADS).ifPresent(this::againstThreads);
            values.find(Keys.DATA_SOURCE)
                    .map(bean -> service.pools().get(values.find(Keys.POOL_NAME).orElse(bean)))
                    .ifPresent(this::againstPool);
        }
        if (!values.has(Keys.WHEN_DOWN) && !values.has(Keys.CACHE_MANAGER) && !values.has(Keys.ONLY)) {
            report(
                    Rule.NO_PLAN_B,
                    "nothing says what the user sees when it is down. Decide, and write it as when-down");
        }
    }

    private void timeouts() {
        if (!values.has(Keys.TIMEOUT)) {
            report(Rule.NO_TIMEOUT, "a call could wait for ever. Set a timeout, such as a few times its p99");
            return;
        }
        Duration total = values.get(Keys.TIMEOUT);
        Duration attempt = dependency.attemptTimeout().orElse(total);
        if (longer(attempt, total)) {
            report(
                    Rule.ATTEMPT_EXCEEDS_TOTAL,
                    "an attempt may take " + time(attempt) + ", but the whole call only " + time(total)
                            + ". Lower attempt-timeout, or raise timeout",
                    Keys.ATTEMPT_TIMEOUT);
        } else if (attempt.equals(total)) {
            if (dependency.setsRetry()) {
                report(
                        Rule.NO_ATTEMPT_TIMEOUT,
                        "one hung attempt can spend all " + time(total) + ", so the other "
                                + (dependency.attempts() - 1) + " would never run. Set a shorter attempt-timeout",
                        Keys.RETRY);
            }
        } else if (dependency.attempts() > 1) {
            Duration backoff = longestBackoff();
            Duration needed = attempt.multipliedBy(dependency.attempts()).plus(backoff);
            if (longer(needed, total)) {
                report(
                        Rule.RETRIES_DO_NOT_FIT,
                        dependency.attempts() + " attempts x " + time(attempt) + " + up to " + time(backoff)
                                + " of backoff = " + time(needed) + ", over the timeout of " + time(total)
                                + ". Lower retry.attempts or attempt-timeout, or raise timeout",
                        Keys.ATTEMPT_TIMEOUT);
            }
        }
    }

    private Duration longestBackoff() {
        Backoff backoff = new Backoff(
                Nanos.of(values.get(Keys.BACKOFF)),
                Nanos.of(values.get(Keys.MAX_BACKOFF)),
                values.find(Keys.MULTIPLIER).orElse(Defaults.BACKOFF_MULTIPLIER),
                Backoff.Jitter.NONE);
        return Duration.ofNanos(Math.round(backoff.longestTotal(dependency.attempts() - 1)));
    }

    private Optional<String> whyBreakerCannotOpen() {
        if (!values.has(Keys.WINDOW)) {
            return Optional.empty();
        }
        Duration window = values.get(Keys.WINDOW);
        int minimum = values.get(Keys.MINIMUM_CALLS);
        Optional<Double> rate = values.find(Keys.CALLS_PER_SECOND);
        if (rate.isPresent() && Figures.callsIn(window, rate.get()) < minimum) {
            return Optional.of(number(rate.get()) + " calls a second x a window of " + time(window) + " = "
                    + number(Figures.callsIn(window, rate.get())) + " calls");
        }
        Duration attempt = dependency.attemptTimeout().orElse(Duration.ZERO);
        if (minimum > 1 && longer(attempt, window)) {
            return Optional.of("a hung call takes " + time(attempt) + " to fail, so a caller's failures come only 1 to"
                    + " a window of " + time(window));
        }
        if (values.isOn(Keys.BULKHEAD) && !attempt.isZero()) {
            int limit = values.get(Keys.BULKHEAD_LIMIT);
            double failures = limit * Math.ceil((double) window.toNanos() / attempt.toNanos());
            if (failures < minimum) {
                return Optional.of("with " + limit + " at once that hang for " + time(attempt) + ", a window of "
                        + time(window) + " sees " + number(failures) + " calls at most");
            }
        }
        return Optional.empty();
    }

    private void againstP99(Duration p99) {
        dependency.attemptTimeout().ifPresent(attempt -> {
            boolean below = longer(p99, attempt);
            if (below || (longer(attempt, p99.multipliedBy(FAR_ABOVE_P99)) && longer(attempt, NEVER_TOO_LONG))) {
                report(
                        Rule.TIMEOUT_VS_P99,
                        "an attempt gets " + time(attempt) + ", "
                                + number((double) attempt.toNanos() / p99.toNanos()) + " x the p99 of " + time(p99)
                                + (below ? ", so healthy calls time out" : ", so a hung call is noticed late")
                                + ". Try " + time(p99.multipliedBy(3)),
                        Keys.ATTEMPT_TIMEOUT,
                        Keys.TIMEOUT);
            }
        });
        values.find(Keys.CALLS_PER_SECOND).ifPresent(rate -> {
            double atOnce = Figures.callsIn(p99, rate);
            if (dependency.mostAtOnce().filter(limit -> atOnce > limit).isPresent()) {
                report(
                        Rule.BULKHEAD_BELOW_TRAFFIC,
                        number(rate) + " calls a second x " + time(p99) + " = " + number(atOnce)
                                + " at once, and the bulkhead admits " + values.get(Keys.BULKHEAD_LIMIT)
                                + ". Raise it to " + number(Math.ceil(atOnce)) + " or more",
                        Keys.BULKHEAD_LIMIT);
            }
        });
    }

    private void againstThreads(int threads) {
        if (dependency.isPerKey(Keys.BULKHEAD)) {
            long perKey = (long) values.get(Keys.BULKHEAD_LIMIT)
                    + values.find(Keys.BULKHEAD_QUEUE).orElse(0);
            long keys = values.find(Keys.MAX_KEYS).orElse(Defaults.MAX_KEYS);
            if (perKey * (keys + 1) >= threads) { // with the state that the keys past the bound share
                report(
                        Rule.BULKHEAD_EXCEEDS_THREADS,
                        Math.max(1, (threads + perKey - 1) / perKey) + " keys x " + perKey + " calls can hold all "
                                + threads
                                + " server threads. Put a second guard with a shared bulkhead around it, or lower max-keys",
                        Keys.PER_KEY);
            }
            return;
        }
        boolean bounded = values.isOn(Keys.BULKHEAD);
        int running = values.get(Keys.BULKHEAD_LIMIT);
        int waiting = values.find(Keys.BULKHEAD_QUEUE).orElse(0);
        if (!bounded || (long) running + waiting >= threads) {
            String held = waiting == 0 ? running + " calls" : running + " running + " + waiting + " waiting calls";
            report(
                    Rule.BULKHEAD_EXCEEDS_THREADS,
                    (bounded ? held : "with no bulkhead, its calls") + " can hold all " + threads
                            + " server threads. Give it a bulkhead well below that",
                    Keys.BULKHEAD);
        }
    }

    private void againstPool(Values pool) {
        pool.find(Keys.POOL_SIZE)
                .ifPresent(size -> dependency
                        .mostAtOnce()
                        .filter(limit -> limit > size)
                        .ifPresent(limit -> report(
                                Rule.BULKHEAD_EXCEEDS_POOL,
                                "its bulkhead admits " + limit + " borrowers to a pool of " + size + " ("
                                        + pool.origin(Keys.POOL_SIZE).orElseThrow()
                                        + "), so the rest wait inside the pool, where priority means nothing and their timeouts count against the"
                                        + " breaker. Set its bulkhead to " + size,
                                Keys.BULKHEAD_LIMIT)));
    }

    private void report(Rule rule, String message, Key<?>... blamed) {
        checks.report(rule, dependency.placeOf(blamed), dependency.name() + ": " + message + ".", values);
    }
}
