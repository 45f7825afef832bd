package dev.seawall;

import dev.seawall.internal.Require;
import dev.seawall.internal.access.CoreAccess;
import dev.seawall.internal.strategy.RateWindow;
import java.time.Duration;

/**
 * Keeps attempts, retries included, within a quota: no stretch of time as long as the period holds more than the limit.
 * Guards that are given the same instance share the quota.
 */
public final class RateLimit {
    static {
        CoreAccess.install(new CoreBridge());
    }

    final RateWindow window;

    RateLimit(RateWindow.Settings settings) {
        window = new RateWindow(settings);
    }

    /** Allows this many attempts in any one period, and refuses the rest at once. */
    public static RateLimit of(int calls, Duration period) {
        return new RateLimit(new RateWindow.Settings(
                Require.atLeast(1, calls, "The rate limit's calls"),
                Require.positive(period, "The rate limit's period"),
                0));
    }

    /**
     * Returns a new limit where an attempt waits for its turn, if that comes within {@code maxWait} and before its
     * deadline. Otherwise it is refused at once.
     */
    public RateLimit withMaxWait(Duration maxWait) {
        RateWindow.Settings own = window.settings();
        long wait = Require.notNegative(maxWait, "The rate limit's maximum wait");
        return new RateLimit(new RateWindow.Settings(own.calls(), own.period(), wait, own.shared(), own.learned()));
    }

    /**
     * Returns a new limit that also finds the server's own quota, from 429s, {@code Retry-After} and the {@code RateLimit}
     * headers. This limit is then the most that it allows.
     *
     * @throws IllegalArgumentException if this limit is shared between instances
     */
    public RateLimit withLearning() {
        RateWindow.Settings own = window.settings();
        if (own.shared() != null) {
            throw new IllegalArgumentException(
                    "A shared rate limit cannot be learned; keep one. Each instance learns its own part of a quota");
        }
        return new RateLimit(new RateWindow.Settings(own.calls(), own.period(), own.maxWait(), null, true));
    }

    /** Allows every attempt until the server says that its quota is spent, and from then on keeps to that quota. */
    public static RateLimit learned() {
        return of(RateWindow.NO_MOST, Duration.ofSeconds(1)).withLearning();
    }

    @Override
    public String toString() {
        return window.toString();
    }
}
