package dev.seawall.config.internal.model;

import dev.seawall.Bulkhead;
import dev.seawall.CircuitBreaker;
import dev.seawall.Guard;
import dev.seawall.Hedge;
import dev.seawall.PerKey;
import dev.seawall.RateLimit;
import dev.seawall.Replicas;
import dev.seawall.Retry;
import dev.seawall.internal.Defaults;
import dev.seawall.internal.replica.ReplicaSource;
import dev.seawall.shed.LoadShedder;
import dev.seawall.spi.http.HttpGuard;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/** Makes the core's stages from settings. Each method throws {@link IllegalArgumentException} for what cannot work. */
public final class Stages {
    private static final Duration UNTIL_THE_DEADLINE = Duration.ofDays(365);

    private Stages() {}

    public static Bulkhead bulkhead(Values values) {
        int limit = values.get(Keys.BULKHEAD_LIMIT);
        Bulkhead bulkhead = values.isOn(Keys.BULKHEAD_THREADS) ? Bulkhead.ofThreads(limit) : Bulkhead.of(limit);
        if (values.has(Keys.BULKHEAD_WAIT) && !values.has(Keys.BULKHEAD_QUEUE)) {
            throw new IllegalArgumentException("max-wait needs a queue; say how many calls may wait");
        }
        int queue = values.find(Keys.BULKHEAD_QUEUE).orElse(0);
        if (queue == 0
                && !values.isOn(Keys.BULKHEAD_THREADS)
                && values.origin(Keys.BULKHEAD_LIMIT).orElseThrow().equals(Dependency.STANDARD)) {
            return Guard.standard("any").withoutTimeout().build().bulkhead().orElseThrow();
        }
        return queue == 0
                ? bulkhead
                : bulkhead.withQueue(queue, values.find(Keys.BULKHEAD_WAIT).orElse(UNTIL_THE_DEADLINE));
    }

    public static Retry retry(Values values) {
        Retry retry = Retry.attempts(values.get(Keys.ATTEMPTS))
                .backoff(values.get(Keys.BACKOFF), values.get(Keys.MAX_BACKOFF))
                .multiplier(values.find(Keys.MULTIPLIER).orElse(Defaults.BACKOFF_MULTIPLIER));
        if (values.find(Keys.JITTER).filter("none"::equals).isPresent()) {
            retry = retry.withoutJitter();
        }
        return values.find(Keys.BUDGET).orElse(true) ? retry : retry.withoutBudget();
    }

    public static Hedge hedge(Values values) {
        if (values.has(Keys.HEDGE_AFTER) == values.has(Keys.HEDGE_PERCENTILE)) {
            throw new IllegalArgumentException("give one of 'after' and 'after-percentile'");
        }
        Hedge hedge = values.find(Keys.HEDGE_AFTER)
                .map(Hedge::after)
                .orElseGet(() -> Hedge.afterPercentile(values.get(Keys.HEDGE_PERCENTILE)));
        return values.find(Keys.HEDGE_ATTEMPTS).map(hedge::attempts).orElse(hedge);
    }

    public static RateLimit rateLimit(Values values) {
        return rateLimit(values, RateLimit::of);
    }

    public static RateLimit rateLimit(Values values, BiFunction<Integer, Duration, RateLimit> make) {
        boolean learned = values.isOn(Keys.RATE_LEARNED);
        if (learned && sharesRateLimit(values)) {
            throw new IllegalArgumentException(
                    "give one of 'learned' and 'shared'; each instance learns its own part of a quota");
        }
        RateLimit limit = values.find(Keys.RATE_CALLS)
                .map(calls -> make.apply(calls, values.find(Keys.RATE_PERIOD).orElse(Duration.ofSeconds(1))))
                .map(most -> learned ? most.withLearning() : most)
                .or(() -> learned ? Optional.of(RateLimit.learned()) : Optional.empty())
                .orElseThrow(() -> new IllegalArgumentException("say how many 'calls' a period may have"));
        return values.find(Keys.RATE_WAIT).map(limit::withMaxWait).orElse(limit);
    }

    public static boolean sharesRateLimit(Values values) {
        return values.isOn(Keys.RATE_LIMIT) && values.find(Keys.RATE_SHARED).orElse(false);
    }

    public static CircuitBreaker breaker(Values values) {
        CircuitBreaker.Builder breaker = CircuitBreaker.builder();
        values.find(Keys.FAILURE_RATIO).ifPresent(breaker::failureRatio);
        values.find(Keys.MINIMUM_CALLS).ifPresent(breaker::minimumCalls);
        values.find(Keys.BREAK_FOR).ifPresent(breaker::breakFor);
        if (values.has(Keys.WINDOW) && values.has(Keys.LAST_CALLS)) {
            throw new IllegalArgumentException("give one of 'window' and 'last-calls'");
        }
        values.find(Keys.WINDOW).ifPresent(breaker::window);
        values.find(Keys.LAST_CALLS).ifPresent(breaker::lastCalls);
        values.find(Keys.SLOW_CALL_RATIO).ifPresent(breaker::slowCallRatio);
        values.find(Keys.TRIAL_FAILURE_RATIO).ifPresent(breaker::trialFailureRatio);
        if (values.isOn(Keys.WATCH_ONLY)) {
            breaker.watchOnly();
        }
        values.find(Keys.TRIALS).ifPresent(breaker::trials);
        values.find(Keys.SLOW_CALL).ifPresent(breaker::slowCall);
        return breaker.build();
    }

    /** Empty if it has none, or if a variable in them has no value where the file is being checked. */
    public static Optional<Replicas> replicas(Values values) {
        List<String> standby = values.find(Keys.STANDBY).orElse(List.of());
        Optional<String> url = values.find(Keys.URL);
        if ((!values.has(Keys.REPLICAS) && standby.isEmpty())
                || unresolved(values).isPresent()) {
            return Optional.empty();
        }
        if (values.has(Keys.DATA_SOURCE)) {
            throw new IllegalArgumentException("a DataSource goes where its JDBC URL says; list the servers there");
        }
        List<String> listed = values.find(Keys.REPLICAS).orElse(List.of());
        Replicas replicas;
        if (listed.isEmpty()) {
            replicas = Replicas.of(url.map(text -> ReplicaSource.originOf(text).toString())
                    .orElseThrow(() ->
                            new IllegalArgumentException("a standby needs a 'url' or 'replicas' to stand in for")));
        } else if (listed.equals(List.of(Type.DNS))) {
            replicas =
                    Replicas.dns(url.orElseThrow(() -> new IllegalArgumentException("dns needs a 'url' to look up")));
        } else {
            replicas = Replicas.of(listed.toArray(String[]::new));
        }
        if (url.isPresent()) {
            if (Stream.concat(listed.stream(), standby.stream())
                    .anyMatch(address -> !address.matches("dns|https?://.*"))) {
                throw new IllegalArgumentException(
                        "its url is HTTP's, so each address must begin with http:// or https://");
            }
            replicas = replicas.forUrl(url.get());
        }
        return Optional.of(standby.isEmpty() ? replicas : replicas.withStandby(standby.toArray(String[]::new)));
    }

    /** Returns the first key with an address in which a variable has no value. */
    public static Optional<Key<?>> unresolved(Values values) {
        return Stream.<Key<?>>of(Keys.URL, Keys.REPLICAS, Keys.STANDBY)
                .filter(key -> values.find(key)
                        .filter(value -> value.toString().contains("${"))
                        .isPresent())
                .findFirst();
    }

    public static PerKey perKey(Values values) {
        List<String> stages = values.find(Keys.KEYED_STAGES)
                .orElseThrow(() -> new IllegalArgumentException("say which 'stages' each key has to itself"));
        PerKey perKey = PerKey.upTo(values.find(Keys.MAX_KEYS).orElse(Defaults.MAX_KEYS));
        perKey = keys(values, stages, Keys.BULKHEAD) ? perKey.bulkhead() : perKey;
        perKey = keys(values, stages, Keys.RATE_LIMIT) ? perKey.rateLimit() : perKey;
        return keys(values, stages, Keys.BREAKER) ? perKey.breaker() : perKey;
    }

    private static boolean keys(Values values, List<String> stages, Key<Boolean> stage) {
        if (stages.contains(stage.path()) && !values.isOn(stage)) {
            throw new IllegalArgumentException("it has no " + stage + "; give it one, or take that out of 'stages'");
        }
        return stages.contains(stage.path());
    }

    public static HttpGuard http(Guard guard, Values values) {
        HttpGuard client = HttpGuard.of(guard);
        if (!values.find(Keys.CONTEXT_HEADERS).orElse(true)) {
            client = client.withoutContextHeaders();
        }
        if (values.isOn(Keys.SAFE_METHODS_ONLY)) {
            client = client.withRetryForSafeMethodsOnly();
        }
        if (values.isOn(Keys.KEY_BY_HOST)) {
            client = client.withKeyByHost();
        }
        if (values.isOn(Keys.IDEMPOTENCY_KEYS)) {
            client = client.withIdempotencyKeys();
        }
        return values.find(Keys.STREAM_IDLE_TIMEOUT)
                .map(client::withStreamIdleTimeout)
                .orElse(client);
    }

    public static LoadShedder.Builder shedder(String name, Values values) {
        LoadShedder.Builder shedder = LoadShedder.builder(name);
        if (values.has(Keys.MIN_LIMIT) || values.has(Keys.MAX_LIMIT)) {
            if (values.has(Keys.FIXED_LIMIT)) {
                throw new IllegalArgumentException("give fixed-limit or the adaptive limit's bounds, not both");
            }
            int min = values.find(Keys.MIN_LIMIT).orElse(1);
            shedder.limitBetween(min, values.find(Keys.MAX_LIMIT).orElse(Math.max(min, 10_000)));
        }
        values.find(Keys.FIXED_LIMIT).ifPresent(shedder::fixedLimit);
        values.find(Keys.MAX_QUEUED).ifPresent(shedder::maxQueued);
        values.find(Keys.MAX_WAIT).ifPresent(shedder::maxWait);
        return shedder;
    }
}
