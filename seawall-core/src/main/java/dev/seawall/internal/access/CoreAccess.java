package dev.seawall.internal.access;

import static java.util.Objects.requireNonNull;

import dev.seawall.CircuitBreaker;
import dev.seawall.Guard;
import dev.seawall.RateLimit;
import dev.seawall.Registration;
import dev.seawall.internal.AttemptInterceptor;
import dev.seawall.internal.replica.ReplicaSet;
import dev.seawall.internal.replica.ReplicaUse;
import dev.seawall.internal.strategy.SharedQuota;
import org.jspecify.annotations.Nullable;

/**
 * How Seawall's other modules reach into guards and limits, which would otherwise need public methods for them. Those
 * classes install it when they are loaded.
 */
public abstract class CoreAccess {
    private static volatile @Nullable CoreAccess installed;

    protected CoreAccess() {}

    public static void install(CoreAccess access) {
        installed = access;
    }

    /** Call it once there is a guard, or a rate limit. */
    public static CoreAccess get() {
        return requireNonNull(installed);
    }

    /** Returns a {@code RateLimit} like this one, that gets its turns from the quota. */
    public abstract RateLimit shared(RateLimit rateLimit, SharedQuota quota);

    /** Returns whether a {@code Guard}'s rate limit follows the server's quota. */
    public abstract boolean learnsQuota(Guard guard);

    /** Returns the replicas that a {@code Guard} knows. */
    public abstract ReplicaSet replicasOf(Guard guard);

    /** Returns the replica of the innermost attempt that this thread is in. */
    public abstract @Nullable ReplicaUse currentReplicaUse();

    /** Switches a {@code Guard} off whatever its own kill switch says, or takes that back. */
    public abstract void switchOff(Guard guard, boolean off);

    /** Forces a {@code CircuitBreaker}, or with null resets it. Its listeners hear of that on another thread. */
    public abstract void force(CircuitBreaker breaker, CircuitBreaker.@Nullable State state);

    /** Puts an interceptor around each attempt of a {@code Guard}, in place of any other, until the result is closed. */
    public abstract Registration intercept(Guard guard, AttemptInterceptor interceptor);
}
