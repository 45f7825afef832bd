package dev.seawall.config.internal.model;

import dev.seawall.config.internal.tree.Origin;
import dev.seawall.internal.Defaults;
import dev.seawall.internal.Nanos;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** {@code own} is what is written under its name; {@code values} has its templates, the defaults and the standard guard below that. */
public record Dependency(String name, Origin where, Values own, Values values) {
    /** The origin of what nobody wrote. */
    public static final Origin STANDARD = new Origin("Guard.standard", 0);

    private static final List<Key<Boolean>> STAGES =
            List.of(Keys.BULKHEAD, Keys.RETRY, Keys.HEDGE, Keys.RATE_LIMIT, Keys.BREAKER);

    /** Any of these makes the breaker one that counts, and the others then have defaults. */
    private static final List<Key<?>> BREAKERS_NUMBERS =
            List.of(Keys.FAILURE_RATIO, Keys.WINDOW, Keys.LAST_CALLS, Keys.MINIMUM_CALLS, Keys.SLOW_CALL);

    static Dependency of(String name, Origin where, Values written, Values inherited) {
        Values own = written.over(stagesNamedBy(written));
        return overStandard(name, where, own, own.over(inherited.over(stagesNamedBy(inherited))));
    }

    private static Dependency overStandard(String name, Origin where, Values own, Values given) {
        Values all = given.over(standardUnder(given));
        return new Dependency(name, where, own, all.without(key -> isLeftOut(all, key)));
    }

    /** Returns a copy with one value that no file holds, such as a measured one. */
    <T> Dependency with(Key<T> key, T value, Origin origin) {
        Values given = new Values().put(key, value, origin);
        // A breaker's default window follows the timeout, so the standard values are worked out again.
        Values written = values.without(each -> values.origin(each).equals(Optional.of(STANDARD)));
        return overStandard(name, where, given.over(own), given.over(written));
    }

    /** Naming a stage under {@code only} asks for it, as writing its key does. */
    private static Values stagesNamedBy(Values values) {
        Values named = new Values();
        values.origin(Keys.ONLY)
                .ifPresent(where -> STAGES.stream()
                        .filter(stage -> !isLeftOut(values, stage))
                        .forEach(stage -> named.put(stage, true, where)));
        return named;
    }

    /** Whether the key belongs to a stage that {@code only} does not name. */
    static boolean isLeftOut(Values values, Key<?> key) {
        String stage =
                key == Keys.ATTEMPT_TIMEOUT ? Keys.TIMEOUT.path() : key.path().replaceFirst("\\..*", "");
        return values.has(Keys.ONLY)
                && Type.STAGE_NAMES.contains(stage)
                && !values.get(Keys.ONLY).contains(stage);
    }

    private static Values standardUnder(Values given) {
        Duration backoff = given.find(Keys.BACKOFF).orElse(Defaults.BACKOFF);
        Duration cap = given.find(Keys.MAX_BACKOFF).orElse(longer(backoff, Defaults.MAX_BACKOFF));
        Values standard = new Values()
                .put(Keys.ENABLED, true, STANDARD)
                .put(Keys.BULKHEAD, true, STANDARD)
                .put(Keys.BULKHEAD_LIMIT, Defaults.BULKHEAD_LIMIT, STANDARD)
                .put(Keys.RETRY, true, STANDARD)
                .put(Keys.ATTEMPTS, Defaults.ATTEMPTS, STANDARD)
                .put(Keys.BACKOFF, backoff.compareTo(cap) < 0 ? backoff : cap, STANDARD)
                .put(Keys.MAX_BACKOFF, cap, STANDARD)
                .put(Keys.BREAKER, true, STANDARD);
        if (BREAKERS_NUMBERS.stream().noneMatch(given::has)) {
            return standard;
        }
        return standard.put(Keys.FAILURE_RATIO, Defaults.FAILURE_RATIO, STANDARD)
                .put(
                        Keys.MINIMUM_CALLS,
                        Math.min(
                                Defaults.MINIMUM_CALLS,
                                given.find(Keys.LAST_CALLS).orElse(Integer.MAX_VALUE)),
                        STANDARD)
                .put(
                        Keys.WINDOW,
                        Defaults.breakerWindowFor(
                                attemptTimeout(given).map(Nanos::of).orElse(0L)),
                        STANDARD)
                .put(Keys.BREAK_FOR, Defaults.BREAK_FOR, STANDARD);
    }

    /** Whether {@code only} leaves this stage out on purpose, so that the checks do not ask for it. */
    public boolean leavesOut(Key<?> stage) {
        return isLeftOut(values, stage);
    }

    /** Whether each key has this stage to itself. */
    public boolean isPerKey(Key<Boolean> stage) {
        return values.isOn(Keys.PER_KEY)
                && values.find(Keys.KEYED_STAGES).orElse(List.of()).contains(stage.path());
    }

    /** The most calls that can run at once, or nothing if no bulkhead limits all keys together. */
    public Optional<Integer> mostAtOnce() {
        return values.isOn(Keys.BULKHEAD) && !isPerKey(Keys.BULKHEAD)
                ? values.find(Keys.BULKHEAD_LIMIT)
                : Optional.empty();
    }

    /** How long one attempt may take. */
    public Optional<Duration> attemptTimeout() {
        return attemptTimeout(values);
    }

    /** Whether it hedges, which takes the place of retrying. Its own {@code retry} beats an inherited hedge. */
    public boolean hedges() {
        return values.isOn(Keys.HEDGE) && !own.isOn(Keys.RETRY);
    }

    /** The most attempts that its retry makes, which is 1 if it has none. */
    public int attempts() {
        return values.isOn(Keys.RETRY) && !hedges() ? values.get(Keys.ATTEMPTS) : 1;
    }

    /** Whether it asks for retries itself, as opposed to inheriting them. */
    public boolean setsRetry() {
        return own.isOn(Keys.RETRY) && attempts() > 1;
    }

    /** Whether a plain callback may be repeated. */
    public boolean isIdempotent() {
        return values.isOn(Keys.IDEMPOTENT);
    }

    /** Where the first of these keys that someone wrote is, or else the dependency. */
    public Origin placeOf(Key<?>... keys) {
        for (Key<?> key : keys) {
            Origin origin = values.origin(key).orElse(STANDARD);
            if (!origin.equals(STANDARD)) {
                return origin;
            }
        }
        return where;
    }

    private static Optional<Duration> attemptTimeout(Values values) {
        return values.find(Keys.ATTEMPT_TIMEOUT).or(() -> values.find(Keys.TIMEOUT));
    }

    private static Duration longer(Duration a, Duration b) {
        return a.compareTo(b) > 0 ? a : b;
    }
}
