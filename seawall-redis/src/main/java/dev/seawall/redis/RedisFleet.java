package dev.seawall.redis;

import static java.util.Objects.requireNonNull;

import dev.seawall.Guard;
import dev.seawall.RateLimit;
import dev.seawall.config.internal.SharedState;
import dev.seawall.internal.Require;
import dev.seawall.redis.internal.RedisState;
import java.io.IOException;
import java.time.Duration;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the instances of one service share through Redis or Valkey: rate limits, and an operator's switches. It is
 * thread-safe. While Redis is away, each limit keeps to this instance's last share, and the switches stay as they were.
 *
 * <p>A turn is the right to make one call. Each instance takes a few from Redis before it needs them, so most calls
 * make no round trip. A call that finds none waits for Redis, for 50 ms at most. No turns are taken ahead for a limit
 * that is seldom used, or is below 50 calls or 10 for each instance, since the others could not use them. With
 * {@code max-wait}, turns are booked up to 20 periods ahead. Only Redis's clock counts.
 *
 * <p>The keys are a stored format. Every key starts with {@code seawall:{SERVICE}:}. Names are URL-encoded. Only the
 * first key has no expiry.
 *
 * <ul>
 *   <li>{@code switches} is a hash with a switch for each dependency's name; and under {@code #changed:NAME}, the time
 *       of its last change in milliseconds since 1970 and its new value. A removal is remembered for 30 days.
 *   <li>{@code rate:NAME:PERIOD_MS}, and {@code :KEY} for a key's is a hash with the turns granted in each hundredth of
 *       the period, by its number since 1970; and {@code born}, {@code refused} and {@code paced}, in microseconds
 *       since 1970.
 *   <li>{@code shares:NAME} is a hash with for each instance, its use and its share in millionths of the limit, and
 *       when it was seen, in milliseconds.
 *   <li>{@code rejoin} is a string that holds nothing; it exists for the 2 s after an outage.
 * </ul>
 */
public final class RedisFleet implements AutoCloseable {
    /** What an operator can do to a guard in all instances. */
    public enum Switch {
        /** The guard works by itself. */
        NONE(null),
        /** Every call is refused, as by a kill switch. */
        OFF(SharedState.OFF),
        /** The breaker refuses every call. */
        FORCED_OPEN(SharedState.FORCED_OPEN),
        /** The breaker lets every call through. */
        FORCED_CLOSED(SharedState.FORCED_CLOSED);

        private final @Nullable String stored;

        Switch(@Nullable String stored) {
            this.stored = stored;
        }
    }

    private final RedisState state;

    private RedisFleet(RedisState state) {
        this.state = state;
    }

    /** Like {@link #join(String, String, int)}, assuming 10 instances. */
    public static RedisFleet join(String url, String service) {
        return join(url, service, RedisState.ASSUMED_INSTANCES);
    }

    /**
     * Joins the other instances that use this name. It waits up to 3 s for Redis, and after that keeps trying in the
     * background.
     *
     * @param url such as {@code redis://cache:6379}, which may be a node of a cluster, {@code rediss://user:password@cache:6380/2},
     *     or {@code redis-sentinel://first:26379,second:26379#primary}
     * @param instances how many to assume until Redis has first answered
     */
    public static RedisFleet join(String url, String service, int instances) {
        return new RedisFleet(new RedisState(
                requireNonNull(url, "url"),
                Require.name(service, "service"),
                Require.atLeast(1, instances, "The number of instances")));
    }

    /** Returns a limit for all instances together. Under {@code PerKey.rateLimit()} each key has one. */
    public RateLimit rateLimit(String name, int calls, Duration period) {
        return state.rateLimit(Require.name(name, "rate limit"), calls, period);
    }

    /** Has the guard obey the switch of its name from now on, and returns it. Call it once for each guard. */
    public Guard follow(Guard guard) {
        state.follow(requireNonNull(guard, "guard"));
        return guard;
    }

    /**
     * Sets a guard's switch. It holds here on return, and in the other instances within about 250 ms.
     *
     * @throws IOException if Redis did not confirm; it may have stored the switch all the same
     */
    public void setSwitch(String guardName, Switch value) throws IOException, InterruptedException {
        state.setSwitch(Require.name(guardName, "guard"), value.stored);
    }

    /** Returns a guard's switch as it was last read. */
    public Switch switchOf(String guardName) {
        String stored = state.switchOf(guardName).orElse(null);
        return Stream.of(Switch.values())
                .filter(each -> Objects.equals(each.stored, stored))
                .findFirst()
                .orElseThrow();
    }

    /** Returns whether the limits are getting their turns from Redis. */
    public boolean isConnected() {
        return state.isConnected();
    }

    /** Leaves the fleet. The limits then keep to this instance's last share. */
    @Override
    public void close() {
        state.close();
    }
}
