package dev.seawall.spring.auto.cache;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.seawall.Guard;
import dev.seawall.internal.Rethrow;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;

/** A cache that may fail. A failed read is a miss, and a failed write or eviction leaves an eviction owed. */
@SuppressWarnings("NullAway") // a cache's values may be null, and so may those of its futures
final class GuardedCache implements Cache {
    /** How long a caller waits for another's load during an outage, and where {@code sync} asks for that. */
    private static final Duration LONGEST_JOIN = Duration.ofSeconds(5);

    private static final Duration LONGEST_SYNC_JOIN = Duration.ofMinutes(5);

    /** The fallback's result. */
    private record Failed(Exception cause) {}

    private static final Failed OWED = new Failed(new CancellationException());

    private final Cache cache;
    private final @Nullable CacheStore store;
    private final Supplier<Guard> guard;
    private final OwedEvictions owed;
    private final JoinedLoads loads;

    GuardedCache(
            Cache cache, @Nullable CacheStore store, Supplier<Guard> guard, OwedEvictions owed, JoinedLoads loads) {
        this.cache = cache;
        this.store = store;
        this.guard = guard;
        this.owed = owed;
        this.loads = loads;
    }

    @Override
    public String getName() {
        return cache.getName();
    }

    @Override
    public Object getNativeCache() {
        return cache.getNativeCache();
    }

    @Override
    public @Nullable ValueWrapper get(Object key) {
        Object found = read(key, () -> cache.get(key));
        return found instanceof Failed ? await(joinIn(CachedCall.current(), key)) : (ValueWrapper) found;
    }

    @Override
    @SuppressWarnings("unchecked")
    public <T> @Nullable T get(Object key, @Nullable Class<T> type) {
        Object found = read(key, () -> cache.get(key, type));
        return found instanceof Failed ? null : (T) found;
    }

    /** The load runs outside the guard, whose timeout is for the cache alone. */
    @Override
    @SuppressWarnings("unchecked")
    public <T> @Nullable T get(Object key, Callable<T> loader) {
        if (read(key, () -> cache.get(key)) instanceof ValueWrapper found) {
            return (T) found.get();
        }
        JoinedLoads.Turn turn =
                store == null ? JoinedLoads.Turn.alone() : loads.leadOrJoin(store, key, LONGEST_SYNC_JOIN);
        ValueWrapper joined = await(turn.value());
        if (joined != null) {
            return (T) joined.get();
        }
        try {
            T value = load(key, loader);
            put(key, value, true);
            share(turn, value);
            return value;
        } finally {
            end(turn);
        }
    }

    private static <T> T load(Object key, Callable<T> loader) {
        try {
            return loader.call();
        } catch (Exception failure) {
            throw new ValueRetrievalException(key, loader, failure);
        }
    }

    @Override
    public CompletableFuture<?> retrieve(Object key) {
        CachedCall call = CachedCall.current();
        CompletableFuture<Object> found = readAsync(key);
        // Only a refusal comes soon enough to lead a load, but nearly all of an outage is refusals.
        if (found.isDone() && !found.isCompletedExceptionally() && found.join() instanceof Failed) {
            return joinIn(call, key);
        }
        return found.thenApply(value -> value instanceof Failed ? null : value);
    }

    @Override
    @SuppressWarnings("unchecked")
    public <T> CompletableFuture<T> retrieve(Object key, Supplier<CompletableFuture<T>> loader) {
        return readAsync(key).thenCompose(found -> {
            if (found != null && !(found instanceof Failed)) {
                return completedFuture((T) (found instanceof ValueWrapper wrapper ? wrapper.get() : found));
            }
            JoinedLoads.Turn turn =
                    store == null ? JoinedLoads.Turn.alone() : loads.leadOrJoin(store, key, LONGEST_SYNC_JOIN);
            return turn.value()
                    .thenCompose(joined -> joined != null
                            ? completedFuture((T) joined.get())
                            : loader.get().thenCompose(value -> {
                                share(turn, value);
                                return found != null
                                        ? completedFuture(value)
                                        : callAsync(
                                                        CacheCalls.WRITE,
                                                        () -> cache.retrieve(key, () -> completedFuture(value)))
                                                .thenApply(stored -> value);
                            }))
                    .whenComplete((value, failure) -> end(turn));
        });
    }

    private static void share(JoinedLoads.Turn turn, @Nullable Object value) {
        if (turn.own() != null) {
            turn.own().share(value);
        }
    }

    private static void end(JoinedLoads.Turn turn) {
        if (turn.own() != null) {
            turn.own().end();
        }
    }

    private CompletableFuture<ValueWrapper> joinIn(@Nullable CachedCall call, Object key) {
        if (store == null || call == null || !call.mayJoin()) {
            return completedFuture(null);
        }
        JoinedLoads.Turn turn = loads.leadOrJoin(store, key, LONGEST_JOIN);
        call.lead(turn.own());
        return turn.value();
    }

    private static @Nullable ValueWrapper await(CompletableFuture<ValueWrapper> joined) {
        try {
            return joined.get(); // it has a time limit of its own
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return null;
        } catch (ExecutionException e) {
            return null;
        }
    }

    @Override
    public void put(Object key, @Nullable Object value) {
        put(key, value, CachedCall.current() != null);
    }

    private void put(Object key, @Nullable Object value, boolean followsALoad) {
        if (store != null) {
            loads.onPut(store, key, value);
        }
        write(key, followsALoad, () -> {
            cache.put(key, value);
            return null;
        });
    }

    @Override
    public @Nullable ValueWrapper putIfAbsent(Object key, @Nullable Object value) {
        // Applications use its answer as a lock, so no answer may be made up.
        if (store != null && !owed.payFor(store, key)) {
            throw new IllegalStateException(
                    "Cache '" + getName() + "' is unavailable, and its entry may be out of date");
        }
        Object found = call(CacheCalls.WRITE, () -> cache.putIfAbsent(key, value));
        if (found instanceof Failed failed) {
            throw Rethrow.<RuntimeException>unchecked(failed.cause);
        }
        return (ValueWrapper) found;
    }

    /** A cache may put {@code evict} and {@code clear} off, and would then not say that they failed. */
    @Override
    public void evict(Object key) {
        evictIfPresent(key);
    }

    @Override
    public void clear() {
        invalidate();
    }

    @Override
    public boolean invalidate() {
        return evictIfPresent(OwedEvictions.ALL);
    }

    @Override
    public boolean evictIfPresent(Object key) {
        if (store != null) {
            loads.onChange(store, key);
        }
        return settle(key, false, () -> call(CacheCalls.WRITE, () -> evictNow(key))) instanceof Boolean wasThere
                && wasThere;
    }

    boolean tryToEvict(Object key, boolean patiently) {
        return !(call(patiently ? CacheCalls.SLOW_CLEAR : CacheCalls.WRITE, () -> evictNow(key)) instanceof Failed);
    }

    private Object evictNow(Object key) {
        return key == OwedEvictions.ALL ? cache.invalidate() : cache.evictIfPresent(key);
    }

    private void write(Object key, boolean mayBeSkipped, Supplier<Object> work) {
        settle(key, mayBeSkipped, () -> store == null || owed.payFor(store, key) ? call(CacheCalls.WRITE, work) : OWED);
    }

    /** Runs a change, and owes an eviction if that may have left an old value behind. */
    private @Nullable Object settle(Object key, boolean mayBeSkipped, Supplier<Object> change) {
        Object result;
        try {
            result = change.get();
        } catch (CancellationException interrupted) {
            result = new Failed(interrupted);
        }
        if (result instanceof Failed failed && !(store != null && owed.add(this, store, key)) && !mayBeSkipped) {
            throw Rethrow.<RuntimeException>unchecked(failed.cause);
        }
        return result;
    }

    private @Nullable Object read(Object key, Supplier<Object> work) {
        return store != null && owed.has(store, key) ? OWED : call(CacheCalls.READ, work);
    }

    private CompletableFuture<Object> readAsync(Object key) {
        return store != null && owed.has(store, key)
                ? completedFuture(OWED)
                : callAsync(CacheCalls.READ, () -> cache.retrieve(key));
    }

    private @Nullable Object call(CacheCalls.Operations kind, Supplier<Object> work) {
        return guard.get()
                .call(
                        store != null && store.needsOtherThread() ? kind.onOtherThread() : kind.here(),
                        work::get,
                        Failed::new);
    }

    @SuppressWarnings("unchecked")
    private CompletableFuture<Object> callAsync(CacheCalls.Operations kind, Supplier<CompletableFuture<?>> work) {
        return guard.get()
                .callAsync(
                        kind.here(),
                        () -> {
                            CompletableFuture<?> stage = work.get();
                            return stage == null ? completedFuture(null) : (CompletableFuture<Object>) stage;
                        },
                        Failed::new);
    }
}
