package dev.seawall.config.internal.model;

import static dev.seawall.config.internal.model.Type.COUNT;
import static dev.seawall.config.internal.model.Type.COUNT_FROM_ZERO;
import static dev.seawall.config.internal.model.Type.DURATION;
import static dev.seawall.config.internal.model.Type.FLAG;
import static dev.seawall.config.internal.model.Type.NAME;
import static dev.seawall.config.internal.model.Type.NAMES;
import static dev.seawall.config.internal.model.Type.RATE;
import static dev.seawall.config.internal.model.Type.SHARE;
import static dev.seawall.config.internal.model.Type.TEXT;
import static dev.seawall.config.internal.model.Type.WAIT;

import dev.seawall.Priority;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** Every setting. The reader and the JSON Schema are both made from this list. */
public final class Keys {
    public static final Scope SERVICE = new Scope("at the top");
    public static final Scope DEPENDENCY = new Scope("in a dependency");
    public static final Scope ROUTE = new Scope("in a route");
    public static final Scope POOL = new Scope("in a pool");
    public static final Scope LISTENER = new Scope("in a listener");

    public static final Key<String> SERVICE_NAME = SERVICE.add("service", NAME, "The name that callers know it by.");
    public static final Key<String> EXTENDS = SERVICE.add("extends", TEXT, "A shared file that sits under this one.");
    public static final Key<Integer> SERVER_THREADS = SERVICE.add("server-threads", COUNT, "Threads for requests.");
    public static final Key<Duration> DEFAULT_DEADLINE =
            SERVICE.add("default-deadline", DURATION, "The deadline of requests whose route has none.");
    public static final Key<Boolean> REFUSE_UNDECLARED_HOSTS = SERVICE.add(
            "refuse-undeclared-hosts", FLAG, "In Spring, refuses HTTP calls that match no dependency's url.");
    public static final Key<Boolean> UNDECLARED_IDS = SERVICE.add(
            "undeclared-ids",
            FLAG,
            "For the checks: whether Feign or Spring Cloud's factories use names that are no dependency's.");
    public static final Key<Boolean> IDEMPOTENCY_FILTER =
            SERVICE.add("idempotency-filter", FLAG, "In Spring, enforces Idempotency-Key on the DataSource.");
    public static final Key<Duration> INBOX_RETENTION = SERVICE.add(
            "inbox-retention", DURATION, "In Spring, how long the inbox remembers a message; for ever by default.");
    public static final Key<Duration> OUTAGE_PATIENCE = SERVICE.add(
            "outage-patience",
            WAIT,
            "In Spring, how long a listener waits for a failure that may be one message's own; 15m by default.");
    public static final Key<Integer> FIXED_LIMIT =
            SERVICE.add("shedder.fixed-limit", COUNT, "Requests at once, in place of the adaptive limit.");
    public static final Key<Integer> MIN_LIMIT = SERVICE.add("shedder.min-limit", COUNT, "The lowest adaptive limit.");
    public static final Key<Integer> MAX_LIMIT = SERVICE.add("shedder.max-limit", COUNT, "The highest adaptive limit.");
    public static final Key<Integer> MAX_QUEUED =
            SERVICE.add("shedder.max-queued", COUNT_FROM_ZERO, "Requests that may wait.");
    public static final Key<Duration> MAX_WAIT = SERVICE.add("shedder.max-wait", WAIT, "How long a request may wait.");

    public static final Key<String> REDIS = SERVICE.add(
            "shared-state.redis", TEXT, "The URL of the Redis through which instances share limits and switches.");
    public static final Key<Integer> INSTANCES = SERVICE.add(
            "shared-state.instances",
            COUNT,
            "How many instances to assume until Redis has first answered; 10 by default.");

    public static final Key<String> URL = DEPENDENCY.add("url", Type.URL, "Its base URL, which marks it as HTTP.");
    public static final Key<List<String>> REPLICAS = DEPENDENCY.add(
            "replicas", Type.REPLICAS, "The addresses that it runs at, or dns for every address of the url's host.");
    public static final Key<List<String>> STANDBY =
            DEPENDENCY.add("standby", Type.ADDRESSES, "Addresses that get calls only while the replicas cannot serve.");
    public static final Key<String> DATA_SOURCE =
            DEPENDENCY.add("data-source", NAME, "In Spring, the DataSource bean that it guards.");
    public static final Key<String> CACHE_MANAGER =
            DEPENDENCY.add("cache-manager", NAME, "In Spring, the CacheManager bean whose caches may fail.");
    public static final Key<String> BEAN =
            DEPENDENCY.add("bean", NAME, "In Spring, a bean whose public methods it guards.");
    public static final Key<List<String>> TEMPLATE =
            DEPENDENCY.add("template", NAMES, "The templates that it starts from; a later one wins.");
    public static final Key<List<String>> ONLY =
            DEPENDENCY.add("only", Type.STAGES, "Its only stages, for a guard that needs no more.");
    public static final Key<Duration> TIMEOUT =
            DEPENDENCY.add("timeout", Type.TIMEOUT, "Covers queueing, attempts and backoff. Required.");
    public static final Key<Duration> ATTEMPT_TIMEOUT =
            DEPENDENCY.add("attempt-timeout", DURATION, "How long one attempt may take.");
    public static final Key<Duration> BACKGROUND_TIMEOUT = DEPENDENCY.add(
            "background-timeout", DURATION, "A DataSource's timeout in listeners and jobs; 30s by default.");
    public static final Key<Boolean> ENABLED = DEPENDENCY.add("enabled", FLAG, "False is the kill switch.");
    public static final Key<Boolean> IDEMPOTENT =
            DEPENDENCY.add("idempotent", FLAG, "Whether its calls are safe to repeat.");
    public static final Key<Boolean> INTERRUPT =
            DEPENDENCY.add("interrupt", FLAG, "Whether a timeout interrupts the thread.");
    public static final Key<Duration> ABANDON_GRACE =
            DEPENDENCY.add("abandon-grace", WAIT, "How long a timed-out stage that never ends keeps its permit.");
    public static final Key<List<String>> IGNORE =
            DEPENDENCY.add("ignore", NAMES, "Exception classes that are answers, not failures.");

    /** In {@code fall-back-on}, it stands for every exception that follows an answer. */
    public static final String ANSWERS = "answers";

    public static final Key<List<String>> FALL_BACK_ON = DEPENDENCY.add(
            "fall-back-on",
            NAMES,
            "Exception classes that get the fallback, but do not count; 'answers' for any after a 4xx.");

    public static final Key<List<String>> KEYED_STAGES =
            DEPENDENCY.add("per-key.stages", Type.KEYED_STAGES, "The stages that have a state for each key.");
    public static final Key<Boolean> PER_KEY = DEPENDENCY.stage(KEYED_STAGES, "Keeps tenants or hosts apart.");
    public static final Key<Integer> MAX_KEYS =
            DEPENDENCY.add("per-key.max-keys", COUNT, "Past it, new keys share one state.");

    public static final Key<Integer> BULKHEAD_LIMIT = DEPENDENCY.add("bulkhead.limit", COUNT, "Calls at once.");
    public static final Key<Boolean> BULKHEAD = DEPENDENCY.stage(BULKHEAD_LIMIT, "Limits the calls at once.");
    public static final Key<Boolean> BULKHEAD_THREADS = DEPENDENCY.add(
            "bulkhead.own-threads", FLAG, "Runs calls on other threads, for code that ignores interrupts.");
    public static final Key<Integer> BULKHEAD_QUEUE =
            DEPENDENCY.add("bulkhead.queue", COUNT_FROM_ZERO, "Calls that may wait for a permit.");
    public static final Key<Duration> BULKHEAD_WAIT =
            DEPENDENCY.add("bulkhead.max-wait", DURATION, "How long a call may queue.");

    public static final Key<Integer> ATTEMPTS = DEPENDENCY.add("retry.attempts", COUNT, "The first one included.");
    public static final Key<Boolean> RETRY = DEPENDENCY.stage(ATTEMPTS, "Tries a failed call again.");
    public static final Key<Duration> BACKOFF = DEPENDENCY.add("retry.backoff", WAIT, "The longest first wait.");
    public static final Key<Duration> MAX_BACKOFF = DEPENDENCY.add("retry.max-backoff", WAIT, "The longest wait.");
    public static final Key<Double> MULTIPLIER =
            DEPENDENCY.add("retry.multiplier", Type.MULTIPLIER, "How each wait grows; 1 keeps it fixed.");
    public static final Key<String> JITTER =
            DEPENDENCY.add("retry.jitter", Type.JITTER, "With none, each wait is the longest.");
    public static final Key<List<String>> ONLY_ON =
            DEPENDENCY.add("retry.only-on", NAMES, "The only exception classes that are retried.");
    public static final Key<List<String>> NEVER_ON =
            DEPENDENCY.add("retry.never-on", NAMES, "Exception classes that are not retried, but count.");
    public static final Key<Boolean> BUDGET = DEPENDENCY.add("retry.budget", FLAG, "False lifts the retry budget.");

    public static final Key<Duration> HEDGE_AFTER =
            DEPENDENCY.add("hedge.after", DURATION, "The delay before the next attempt.");
    public static final Key<Boolean> HEDGE = DEPENDENCY.stage(HEDGE_AFTER, "Overlaps attempts, in place of retry.");
    public static final Key<Double> HEDGE_PERCENTILE =
            DEPENDENCY.add("hedge.after-percentile", SHARE, "The delay as a percentile of recent calls.");
    public static final Key<Integer> HEDGE_ATTEMPTS = DEPENDENCY.add("hedge.attempts", COUNT, "From 2 to 10.");

    public static final Key<Integer> RATE_CALLS = DEPENDENCY.add("rate-limit.calls", COUNT, "Attempts in a period.");
    public static final Key<Boolean> RATE_LIMIT = DEPENDENCY.stage(RATE_CALLS, "Keeps attempts within a quota.");
    public static final Key<Duration> RATE_PERIOD = DEPENDENCY.add("rate-limit.period", DURATION, "1s by default.");
    public static final Key<Duration> RATE_WAIT =
            DEPENDENCY.add("rate-limit.max-wait", WAIT, "How long an attempt may wait for its turn.");

    public static final Key<Boolean> RATE_SHARED =
            DEPENDENCY.add("rate-limit.shared", FLAG, "One limit for all instances together, through shared-state.");

    public static final Key<Boolean> RATE_LEARNED = DEPENDENCY.add(
            "rate-limit.learned", FLAG, "Finds the server's quota from its 429s; calls is then the most.");
    public static final Key<Double> FAILURE_RATIO =
            DEPENDENCY.add("breaker.failure-ratio", SHARE, "The share of failures that opens it.");
    public static final Key<Boolean> BREAKER = DEPENDENCY.stage(FAILURE_RATIO, "Stops calls while they keep failing.");
    public static final Key<Duration> WINDOW = DEPENDENCY.add("breaker.window", DURATION, "How far back it counts.");
    public static final Key<Integer> LAST_CALLS =
            DEPENDENCY.add("breaker.last-calls", COUNT, "Counts this many calls, however old, in place of a window.");
    public static final Key<Integer> MINIMUM_CALLS =
            DEPENDENCY.add("breaker.minimum-calls", COUNT, "It stays closed with fewer calls in the window.");
    public static final Key<Duration> BREAK_FOR = DEPENDENCY.add("breaker.break-for", DURATION, "How long it is open.");
    public static final Key<Integer> TRIALS = DEPENDENCY.add("breaker.trials", COUNT, "Successes that close it.");
    public static final Key<Duration> SLOW_CALL =
            DEPENDENCY.add("breaker.slow-call", DURATION, "A success this slow counts as a failure.");
    public static final Key<Double> SLOW_CALL_RATIO =
            DEPENDENCY.add("breaker.slow-call-ratio", SHARE, "Counts slow calls apart, and opens at this share.");
    public static final Key<Double> TRIAL_FAILURE_RATIO =
            DEPENDENCY.add("breaker.trial-failure-ratio", SHARE, "The share of failed trials that opens it again.");
    public static final Key<Boolean> WATCH_ONLY =
            DEPENDENCY.add("breaker.watch-only", FLAG, "Reports its state, but refuses no call.");

    public static final Key<Boolean> CONTEXT_HEADERS =
            DEPENDENCY.add("http.context-headers", FLAG, "False keeps the deadline and priority from a third party.");
    public static final Key<Boolean> SAFE_METHODS_ONLY =
            DEPENDENCY.add("http.retry-safe-methods-only", FLAG, "Treats PUT and DELETE like POST.");
    public static final Key<Boolean> IDEMPOTENCY_KEYS =
            DEPENDENCY.add("http.idempotency-keys", FLAG, "Adds a key, for a server that enforces it.");
    public static final Key<Boolean> KEY_BY_HOST =
            DEPENDENCY.add("http.key-by-host", FLAG, "Takes each request's host and port as its key.");
    public static final Key<Duration> STREAM_IDLE_TIMEOUT =
            DEPENDENCY.add("http.stream-idle-timeout", DURATION, "Bounds a long-lived body in place of the deadline.");

    public static final Key<String> WHEN_DOWN =
            DEPENDENCY.add("when-down", TEXT, "What the user sees when it is down.");
    public static final Key<Duration> P99 = DEPENDENCY.add("p99", DURATION, "Its healthy p99, for the checks.");
    public static final Key<Double> CALLS_PER_SECOND =
            DEPENDENCY.add("calls-per-second", RATE, "Usual traffic from one instance, for the checks.");
    public static final Key<String> POOL_NAME =
            DEPENDENCY.add("pool", NAME, "The connection or thread pool that it draws on, for the checks.");

    public static final Key<Priority> PRIORITY = ROUTE.add("priority", Type.PRIORITY, "The lowest is shed first.");
    public static final Key<Duration> DEADLINE = ROUTE.add("deadline", DURATION, "What the user tolerates.");
    public static final Key<Boolean> EXEMPT = ROUTE.add("exempt", FLAG, "Never shed or timed, as for metrics.");
    public static final Key<Step> CALLS =
            ROUTE.add("calls", Type.CALLS, "Its dependencies in sequence; a nested list runs in parallel.");

    public static final Key<Integer> POOL_SIZE = POOL.add("size", COUNT, "Its connections or threads.");

    public static final Key<Integer> LISTENER_CONCURRENCY =
            LISTENER.add("concurrency", COUNT, "Records of one topic that are handled at once.");
    public static final Key<Integer> LISTENER_ATTEMPTS =
            LISTENER.add("attempts", COUNT, "Tries of a record before it becomes a dead letter.");
    public static final Key<Duration> LISTENER_TIMEOUT =
            LISTENER.add("timeout", DURATION, "How long one try may take; 5m by default.");

    static {
        WINDOW.alternative = LAST_CALLS;
        LAST_CALLS.alternative = WINDOW;
        for (Rule rule : Rule.values()) {
            boolean aboutRoutes = rule == Rule.PATH_EXCEEDS_DEADLINE;
            if (rule.canBeWaived() && !aboutRoutes && rule != Rule.NO_DEFAULT_TIMEOUT) {
                DEPENDENCY.add("waive." + rule.id(), TEXT, "Why this finding is accepted.");
            }
            if (aboutRoutes || rule == Rule.SHARED_POOL) {
                ROUTE.add("waive." + rule.id(), TEXT, "Why this finding is accepted.");
            }
        }
    }

    private Keys() {}

    /** The reason that a dependency's or a route's values give for waiving a rule. */
    public static Optional<String> waiverIn(Values values, Rule rule) {
        String path = "waive." + rule.id();
        return DEPENDENCY
                .find(path)
                .filter(values::has)
                .or(() -> ROUTE.find(path))
                .flatMap(key -> values.find(key).map(String::valueOf));
    }
}
