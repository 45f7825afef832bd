package dev.seawall.spring.auto.cache;

import static java.util.Objects.requireNonNull;

import dev.seawall.internal.Agent;
import dev.seawall.internal.Daemons;
import dev.seawall.internal.VirtualThreads;
import dev.seawall.spring.auto.common.Fields;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;
import org.springframework.data.redis.cache.RedisCache;
import org.springframework.util.ReflectionUtils;

/** Tells Redis's entries apart by the bytes of their keys, which hold whatever prefix the thread's tenant has. */
final class RedisStore implements CacheStore {
    private static final Method CREATE_KEY = protectedMethod("createCacheKey", Object.class);
    private static final Method WRITE_KEY = protectedMethod("serializeCacheKey", String.class);
    private static final Method WRITE_VALUE = protectedMethod("serializeCacheValue", Object.class);
    private static final Method READ_VALUE = protectedMethod("deserializeCacheValue", byte[].class);

    private final Cache cache;
    private final Object connections;

    /** The space that a thread outside any request sees, if calls are to run on one. */
    private final @Nullable Object spaceOnOtherThreads;

    private RedisStore(Cache cache, Object connections) {
        this.cache = cache;
        this.connections = connections;
        boolean ignoresInterrupts = connections.getClass().getSimpleName().startsWith("Jedis") && !Agent.isInstalled();
        spaceOnOtherThreads = ignoresInterrupts
                ? CompletableFuture.supplyAsync(
                                this::space,
                                task -> new Daemons("seawall-cache")
                                        .newThread(task)
                                        .start())
                        .orTimeout(1, TimeUnit.SECONDS)
                        .exceptionally(needsATenant -> List.of())
                        .join()
                : null;
    }

    static boolean takes(Cache cache) {
        return cache instanceof RedisCache;
    }

    /** Returns null if the application's own writer or factory may choose a server for each call. */
    static @Nullable CacheStore of(Cache cache) {
        Object writer = cache.getNativeCache();
        Object connections = Fields.valueOf(writer, "connectionFactory", Object.class);
        return connections != null && CacheStore.isLibraryClass(writer) && CacheStore.isLibraryClass(connections)
                ? new RedisStore(cache, connections)
                : null;
    }

    @Override
    public Object space() {
        return List.of(connections, entryOf("*"));
    }

    @Override
    public Object entryOf(Object key) {
        return ByteBuffer.wrap((byte[]) call(WRITE_KEY, call(CREATE_KEY, key)));
    }

    @Override
    public Supplier<@Nullable Object> copiesOf(@Nullable Object value) {
        if (value == null) {
            return () -> null;
        }
        Object bytes = call(WRITE_VALUE, value);
        return () -> ReflectionUtils.invokeMethod(READ_VALUE, cache, bytes);
    }

    @Override
    public boolean needsOtherThread() {
        return spaceOnOtherThreads != null
                && !VirtualThreads.isVirtual(Thread.currentThread())
                && spaceOnOtherThreads.equals(space());
    }

    private Object call(Method method, Object argument) {
        return requireNonNull(ReflectionUtils.invokeMethod(method, cache, argument));
    }

    /** These are for subclasses, and so part of Spring Data's API. */
    private static Method protectedMethod(String name, Class<?> parameter) {
        Method method = requireNonNull(ReflectionUtils.findMethod(RedisCache.class, name, parameter), name);
        ReflectionUtils.makeAccessible(method);
        return method;
    }
}
