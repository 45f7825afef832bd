package dev.seawall.spring.auto.cache;

import dev.seawall.CallContext;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache.ValueWrapper;
import org.springframework.cache.support.SimpleValueWrapper;

/** Lets the callers of one key share one load, so that a cache's outage does not flood its source. */
final class JoinedLoads {
    private static final int MOST_LOADS = 10_000;

    private final Map<Object, Load> running = new ConcurrentHashMap<>();

    /** One caller's load of an entry. */
    final class Load {
        private final Object id;
        private final CacheStore store;
        private final long staleAt;
        private final CompletableFuture<@Nullable Supplier<@Nullable Object>> result = new CompletableFuture<>();
        private volatile @Nullable ValueWrapper offered;
        private volatile boolean isAwaited;

        /** A reactive caller may never subscribe, so time alone ends a load too. */
        private Load(Object id, CacheStore store, Duration longest) {
            this.id = id;
            this.store = store;
            this.staleAt = System.nanoTime() + longest.toNanos();
        }

        private boolean isStale() {
            return System.nanoTime() - staleAt > 0;
        }

        /** Shares the method's result only if Spring has tried to cache it, which it does not for a fallback or under {@code unless}. */
        void endWithResult(@Nullable Object value) {
            ValueWrapper cached = offered;
            if (cached != null && (cached.get() == value || (value instanceof List<?> && value.equals(cached.get())))) {
                share(value);
            }
            end();
        }

        void share(@Nullable Object value) {
            running.remove(id, this);
            try {
                if (isAwaited) {
                    result.complete(store.copiesOf(value));
                }
            } catch (RuntimeException cannotBeStored) {
                end();
            }
        }

        /** Those who still wait then load for themselves. */
        void end() {
            running.remove(id, this);
            result.complete(null);
        }
    }

    /** Has either the load that the caller is to make and end, or the value of another's, which is null if there is none in time. */
    record Turn(@Nullable Load own, CompletableFuture<@Nullable ValueWrapper> value) {
        static Turn alone() {
            return new Turn(null, CompletableFuture.completedFuture(null));
        }
    }

    /** A caller that joins keeps half of its time, for a load of its own. */
    Turn leadOrJoin(CacheStore store, Object key, Duration longest) {
        if (running.size() >= MOST_LOADS) {
            running.values().removeIf(Load::isStale);
            return Turn.alone();
        }
        Load own = new Load(idOf(store, key), store, longest);
        Load leading = running.merge(own.id, own, (earlier, later) -> earlier.isStale() ? later : earlier);
        if (leading == own) {
            return new Turn(own, CompletableFuture.completedFuture(null));
        }
        leading.isAwaited = true;
        long half = CallContext.current()
                .remaining()
                .map(left -> left.toNanos() / 2)
                .orElse(Long.MAX_VALUE);
        CompletableFuture<@Nullable ValueWrapper> value =
                leading.result.thenApply(copies -> copies == null ? null : new SimpleValueWrapper(copies.get()));
        return new Turn(
                null,
                value.exceptionally(unreadable -> null)
                        .completeOnTimeout(
                                null, Math.min(half, leading.staleAt - System.nanoTime()), TimeUnit.NANOSECONDS));
    }

    /** A put is the end of a load or else an update, and nobody joins the load after either. */
    void onPut(CacheStore store, Object key, @Nullable Object value) {
        Load load = running.isEmpty() ? null : running.remove(idOf(store, key));
        if (load != null) {
            load.offered = new SimpleValueWrapper(value);
        }
    }

    /** A load that began before a change may return what was there before, so nobody joins it any more. */
    void onChange(CacheStore store, Object key) {
        if (running.isEmpty()) {
            return;
        }
        if (key == OwedEvictions.ALL) {
            running.clear();
        } else {
            running.remove(idOf(store, key));
        }
    }

    private static Object idOf(CacheStore store, Object key) {
        return List.of(store.space(), store.entryOf(key));
    }
}
