package dev.seawall.spring.auto.cache;

import dev.seawall.spring.auto.common.Dependencies;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;
import org.springframework.util.ClassUtils;

/** What Seawall must know of the place where a cache keeps its entries, so as never to take one tenant's for another's. */
interface CacheStore {
    /** Returns a value that is equal for calls that reach the same entries. It may depend on the calling thread. */
    Object space();

    /** Returns a value that is equal for keys that name the same entry of one space. */
    Object entryOf(Object key);

    /** Returns what gives each reader the value as the cache would: its own copy, if the cache makes copies. */
    Supplier<@Nullable Object> copiesOf(@Nullable Object value);

    /** Whether the client ignores interrupts, and this call would do the same on another thread. */
    default boolean needsOtherThread() {
        return false;
    }

    /** Returns null, and says so, for a cache that may choose its store in a way that Seawall cannot see. */
    static @Nullable CacheStore of(Cache cache, Dependencies dependencies) {
        boolean hasRedis = ClassUtils.isPresent(
                "org.springframework.data.redis.cache.RedisCache", CacheStore.class.getClassLoader());
        CacheStore store = hasRedis && RedisStore.takes(cache)
                ? RedisStore.of(cache)
                : isLibraryClass(cache) ? byKey(cache) : null;
        if (store == null) {
            dependencies.warnOnce(
                    "Seawall cannot tell where a " + cache.getClass().getName()
                            + " keeps its entries, since that may depend on the"
                            + " thread. Its failed reads are misses, but loads are not joined, and a failed eviction or update is thrown");
        }
        return store;
    }

    static boolean isLibraryClass(@Nullable Object object) {
        return object != null
                && Stream.of(
                                "org.springframework.",
                                "com.hazelcast.",
                                "org.redisson.",
                                "org.infinispan.",
                                "org.cache2k.")
                        .anyMatch(object.getClass().getName()::startsWith);
    }

    private static CacheStore byKey(Cache cache) {
        return new CacheStore() {
            @Override
            public Object space() {
                return cache;
            }

            @Override
            public Object entryOf(Object key) {
                return key;
            }

            @Override
            public Supplier<@Nullable Object> copiesOf(@Nullable Object value) {
                return () -> value;
            }
        };
    }
}
