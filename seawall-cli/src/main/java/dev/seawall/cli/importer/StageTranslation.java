package dev.seawall.cli.importer;

import static dev.seawall.cli.importer.Resilience4jModule.BREAKER;
import static dev.seawall.cli.importer.Resilience4jModule.RATE_LIMITER;
import static dev.seawall.cli.importer.Resilience4jModule.RETRY;
import static java.time.Duration.ofNanos;
import static java.time.Duration.ofSeconds;

import dev.seawall.cli.text.SettingsWriter;
import dev.seawall.config.internal.tree.Spelling;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;

/** Writes Seawall's keys for each module, with Resilience4j's defaults where nothing is set. */
final class StageTranslation {
    private static final double YEAR = 365 * 86_400e9;
    private static final int MAX_THREADS = 10_000;

    private final Map<Resilience4jModule, Chain> chains;
    private final Section out;

    StageTranslation(Map<Resilience4jModule, Chain> chains, Section out) {
        this.chains = chains;
        this.out = out;
    }

    /** {@code together} says that one call passes through all of the stages, which is not so for a shared config. */
    void write(boolean together) {
        chains.forEach((module, chain) -> {
            switch (module) {
                case TIME_LIMITER -> timeLimiter(chain, together);
                case BULKHEAD -> bulkhead(chain);
                case THREAD_POOL -> threadPool(chain);
                case RETRY -> new RetryTranslation(chain).write(out);
                case RATE_LIMITER -> rateLimiter(chain);
                case BREAKER -> breaker(chain);
            }
        });
        if (together) {
            out.lines.putIfAbsent(
                    "fall-back-on", new Section.Line("[answers]", "a fallback method ran after a 404 too"));
        }
        if (together && chains.size() > 1) {
            out.notes.add(
                    "Each call gets all of these stages. If methods used this name for different ones, split it.");
        }
        if (together && chains.containsKey(RETRY)) {
            out.put(
                    "idempotent",
                    "true",
                    "Resilience4j repeated any call; say false if this one must not happen twice");
            if (chains.keySet().stream()
                    .anyMatch(module -> module != RETRY && module != Resilience4jModule.TIME_LIMITER)) {
                out.notes.add("A refused call is no longer retried"
                        + (out.lines.containsKey("bulkhead.limit")
                                ? ", and a call keeps its place in the bulkhead between attempts."
                                : "."));
            }
            Chain breaker = chains.getOrDefault(BREAKER, Chain.EMPTY);
            if (!ExceptionLists.names(chains.get(RETRY), "ignoreExceptions")
                    .containsAll(ExceptionLists.names(breaker, "ignoreExceptions"))) {
                ExceptionLists.put(
                        out,
                        "fall-back-on",
                        breaker,
                        "ignoreExceptions",
                        "the breaker ignored these, and now they are not retried either");
            }
        }
    }

    /** The time limiter sat inside the retry and the rate limiter, so it bounded one attempt. */
    private void timeLimiter(Chain chain, boolean together) {
        Value limit = chain.duration("timeoutDuration", ofSeconds(1)).within(1, YEAR);
        double total = limit.amount();
        if (together) {
            Chain rate = chains.get(RATE_LIMITER);
            total += rate == null ? 0 : rateWait(rate).amount();
            Chain retryChain = chains.get(RETRY);
            if (retryChain != null) {
                RetryTranslation retry = new RetryTranslation(retryChain);
                total = total * retry.attempts.amount() + retry.totalWait();
            }
        }
        if (total > limit.amount()) {
            String why =
                    "every attempt and wait added up, as the time limiter allowed; lower it to what callers will bear";
            out.put(
                    "timeout",
                    Value.of(ValueKind.DURATION, Math.ceil(total / 1e6) * 1e6)
                            .noting(why)
                            .noting(limit.isVariable() ? "it does not follow the variable" : ""));
            out.put("attempt-timeout", limit);
        } else if (Double.isNaN(total) && together && (chains.containsKey(RETRY) || chains.containsKey(RATE_LIMITER))) {
            out.put("timeout", limit.noting("this was for each attempt; raise it to cover all attempts and waits"));
            out.put("attempt-timeout", limit);
        } else {
            out.put("timeout", limit);
        }
        if (chain.find("cancelRunningFuture")
                .filter(cancel -> cancel.amount() == 0)
                .isPresent()) {
            out.put(
                    "interrupt",
                    "false",
                    "a blocking call now keeps its caller until it ends, unless bulkhead.own-threads is set");
        }
    }

    private void bulkhead(Chain chain) {
        out.put("bulkhead.limit", permits(chain.count("maxConcurrentCalls", 25)));
        Value wait = chain.duration("maxWaitDuration", Duration.ZERO);
        if (wait.amount() != 0) {
            out.put("bulkhead.queue", "1000", "any number of calls could wait; Seawall needs a bound");
            out.put("bulkhead.max-wait", wait);
        } else if (wait.isVariable()) {
            out.notes.add("bulkhead maxWaitDuration was " + wait.text()
                    + ". For a wait above zero, add bulkhead.queue and bulkhead.max-wait.");
        }
    }

    private void threadPool(Chain chain) {
        Optional<Value> core = chain.find("coreThreadPoolSize");
        Value limit = chain.find("maxThreadPoolSize")
                .map(most -> core.filter(fewer -> fewer.amount() != most.amount())
                        .map(fewer -> most.noting("the pool stayed at " + fewer.text()
                                + " threads until its queue was full; now all run before any call waits"))
                        .orElse(most))
                .orElse(core.orElse(Value.of(ValueKind.COUNT, 8))
                        .noting("a stand-in: the most threads were the machine's number of cores"));
        out.put("bulkhead.limit", limit.within(1, MAX_THREADS));
        out.put("bulkhead.own-threads", "true", "");
        out.put("bulkhead.queue", chain.count("queueCapacity", 100));
    }

    private void rateLimiter(Chain chain) {
        out.put("rate-limit.calls", permits(chain.count("limitForPeriod", 50)));
        out.put(
                "rate-limit.period",
                chain.duration("limitRefreshPeriod", ofNanos(500))
                        .within(1, YEAR)
                        .noting(
                                chain.find("limitRefreshPeriod").isPresent()
                                        ? "the period slides, so there is no double burst where two periods meet"
                                        : "Resilience4j's default, which limits next to nothing"));
        out.put("rate-limit.max-wait", rateWait(chain));
    }

    private static Value rateWait(Chain chain) {
        return chain.duration("timeoutDuration", ofSeconds(5));
    }

    private Value permits(Value count) {
        if (count.amount() == 0) {
            out.put("enabled", "false", "a limit of 0 refused every call");
        }
        return count.within(1, Integer.MAX_VALUE);
    }

    private void breaker(Chain chain) {
        Value failures = chain.percent("failureRateThreshold", 50);
        Value size = chain.count("slidingWindowSize", 100);
        out.put("breaker.failure-ratio", failures);
        Value minimum = chain.count("minimumNumberOfCalls", 100).within(1, Integer.MAX_VALUE);
        if (chain.isOn("slidingWindowType")) {
            Value seconds = size.within(1, YEAR / 1e9);
            out.put("breaker.window", SettingsWriter.scalar(seconds.text() + "s"), seconds.note());
        } else {
            out.put("breaker.last-calls", size.within(1, 100_000));
            if (chain.find("minimumNumberOfCalls").isEmpty() && !size.isVariable()) {
                minimum = Value.of(
                        ValueKind.COUNT, Math.max(1, Math.min(100, size.amount()))); // a full window is enough for both
            }
        }
        out.put("breaker.minimum-calls", minimum);
        out.put(
                "breaker.break-for",
                chain.duration("waitDurationInOpenState", ofSeconds(60)).within(1, YEAR));
        out.put(
                "breaker.trials",
                chain.count("permittedNumberOfCallsInHalfOpenState", 10).within(1, 1000));
        out.put("breaker.trial-failure-ratio", failures);
        out.put(
                "breaker.slow-call",
                chain.duration("slowCallDurationThreshold", ofSeconds(60)).within(1, YEAR));
        out.put("breaker.slow-call-ratio", chain.percent("slowCallRateThreshold", 100));
        String state = chain.find("initialState").map(Value::text).orElse("CLOSED");
        switch (Spelling.plain(state)) {
            case "closed" -> {}
            case "metricsonly", "disabled" -> out.put("breaker.watch-only", "true", "initialState was " + state);
            case "forcedopen" ->
                out.put("enabled", "false", "initialState was " + state + "; the kill switch refuses every call too");
            default ->
                out.notes.add("circuitbreaker initialState was " + state + ", but Seawall's breaker starts closed.");
        }
        ExceptionLists.put(out, "fall-back-on", chain, "ignoreExceptions", "");
    }
}
