package dev.seawall;

import dev.seawall.internal.Require;
import dev.seawall.internal.call.KeySettings;

/**
 * Says which of a guard's stages have a state of their own for each key, such as a tenant or a host, that is given to
 * {@link Guard#forKey}. It is immutable.
 *
 * <pre>{@code
 * builder.perKey(PerKey.upTo(10_000).breaker().rateLimit())
 * }</pre>
 *
 * <p>An idle key is forgotten only when that changes nothing for its next call. That takes a minute without calls, or
 * longer while its rate limit or breaker still counts one, or one may still be running (an hour at most). A breaker
 * that is not closed, or has a failure among its {@code last-calls}, keeps its key for an hour more. A forced one keeps
 * it for good.
 */
public final class PerKey {
    private static final int MOST_KEYS = 1_000_000;

    final KeySettings settings;

    private PerKey(boolean bulkhead, boolean rateLimit, boolean breaker, int maxKeys) {
        settings = new KeySettings(bulkhead, rateLimit, breaker, maxKeys);
    }

    /** Starts with no stage, and room for this many keys. Idle keys expire; while there is no room, new ones share a state. */
    public static PerKey upTo(int maxKeys) {
        return new PerKey(false, false, false, Require.between(1, MOST_KEYS, maxKeys, "The most keys of a guard"));
    }

    /** Gives each key the bulkhead's permits and queue. */
    public PerKey bulkhead() {
        return new PerKey(true, settings.rateLimit(), settings.breaker(), settings.maxKeys());
    }

    /** Gives each key the rate limit's quota. */
    public PerKey rateLimit() {
        return new PerKey(settings.bulkhead(), true, settings.breaker(), settings.maxKeys());
    }

    /** Gives each key a breaker. Forcing or resetting the guard's own breaker does the same to them all. */
    public PerKey breaker() {
        return new PerKey(settings.bulkhead(), settings.rateLimit(), true, settings.maxKeys());
    }

    @Override
    public String toString() {
        return settings.toString();
    }
}
