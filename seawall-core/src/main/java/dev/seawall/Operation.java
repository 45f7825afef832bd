package dev.seawall;

import dev.seawall.internal.Require;
import dev.seawall.internal.call.CallbackAdapter;
import dev.seawall.spi.CallAdapter;
import dev.seawall.spi.CallTrait;
import dev.seawall.spi.Verdict;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What a guard should know about one kind of call: which results are failures, how to release one that nobody will see,
 * and whether the call is safe to repeat. Build it once, and pass it with each call.
 *
 * @param <T> the result
 */
public final class Operation<T extends @Nullable Object> {
    final CallAdapter<T> adapter;

    private Operation(CallAdapter<T> adapter) {
        this.adapter = adapter;
    }

    /** Starts from an operation whose results all succeed, and which is as idempotent as its guard. */
    public static <T extends @Nullable Object> Builder<T> builder() {
        return new Builder<>();
    }

    /** Returns the operation of an adapter, which can say more about its calls than the builder can. */
    public static <T extends @Nullable Object> Operation<T> of(CallAdapter<T> adapter) {
        Objects.requireNonNull(adapter, "adapter");
        return new Operation<>(adapter);
    }

    /**
     * Builds an {@link Operation}.
     *
     * @param <T> the result
     */
    public static final class Builder<T extends @Nullable Object> {
        private Predicate<? super T> isFailure = result -> false;
        private @Nullable Consumer<? super T> onDiscard;
        private CallTrait[] traits = {};
        private Predicate<? super Exception> isOverQuota = thrown -> false;
        private @Nullable String route;
        private int cost = 1;

        private Builder() {}

        /**
         * Counts matching results as failures: they are retried, counted by the breaker and covered by a fallback.
         * Without a fallback, the caller gets the last one.
         */
        public Builder<T> failWhen(Predicate<? super T> isFailure) {
            this.isFailure = Objects.requireNonNull(isFailure, "isFailure");
            return this;
        }

        /** Gives {@code hook} each result that the caller will not get: a late one, a retried one, a hedge's loser. */
        public Builder<T> onDiscard(Consumer<? super T> hook) {
            this.onDiscard = Objects.requireNonNull(hook, "hook");
            return this;
        }

        /**
         * Says whether the call is safe to repeat, whatever its guard says. If it is not, no guard around it repeats it
         * either.
         */
        public Builder<T> idempotent(boolean idempotent) {
            traits = new CallTrait[] {idempotent ? CallTrait.REPEATABLE : CallTrait.UNSAFE};
            return this;
        }

        /** Names the kind of call, which then has a breaker of its own. Otherwise each callback in the code is a route. */
        public Builder<T> route(String name) {
            this.route = Require.name(name, "route");
            return this;
        }

        /** Makes each attempt take this many turns of the rate limit, as for a batch or a count of tokens. */
        public Builder<T> cost(int turns) {
            this.cost = Require.atLeast(1, turns, "The cost of a call");
            return this;
        }

        /** Says which exceptions mean what a 429 does. The breaker does not count them, and a learned rate limit follows them. */
        public Builder<T> overQuotaWhen(Predicate<? super Exception> isOverQuota) {
            this.isOverQuota = Objects.requireNonNull(isOverQuota, "isOverQuota");
            return this;
        }

        /** Returns the operation, which is immutable. */
        public Operation<T> build() {
            Predicate<? super T> failed = isFailure;
            Consumer<? super T> hook = onDiscard;
            Predicate<? super Exception> overQuota = isOverQuota;
            String name = route;
            int turns = cost;
            return new Operation<>(new CallbackAdapter<T>(traits) {
                @Override
                public @Nullable String route() {
                    return name;
                }

                @Override
                public int cost() {
                    return turns;
                }

                @Override
                public Verdict judgeException(Exception thrown) {
                    return overQuota.test(thrown) ? Verdict.OVER_QUOTA : Verdict.FAILURE;
                }

                @Override
                public Verdict judgeResult(T result) {
                    return failed.test(result) ? Verdict.FAILURE : Verdict.SUCCESS;
                }

                @Override
                public boolean discard(T result) {
                    if (hook != null) {
                        hook.accept(result);
                    }
                    return hook != null;
                }
            });
        }
    }
}
