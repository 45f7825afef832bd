package dev.seawall.spring.auto.cache;

import dev.seawall.spring.auto.common.ClassProxies;
import dev.seawall.spring.auto.common.Dependencies;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.transaction.TransactionAwareCacheDecorator;
import org.springframework.util.ClassUtils;
import org.springframework.util.ConcurrentReferenceHashMap;

/** Hands out a manager's caches with a guard inside. Both keep their classes, by which Boot finds a cache's meters. */
final class CacheManagerProxy implements MethodInterceptor {
    /** These are in the heap, and cannot fail. */
    private static final Set<String> LOCAL = Set.of(
            "org.springframework.cache.concurrent.ConcurrentMapCache",
            "org.springframework.cache.caffeine.CaffeineCache",
            "org.springframework.cache.support.NoOpCache");

    private static final String AFTER_COMMIT = "org.springframework.cache.transaction.TransactionAwareCacheDecorator";

    /** A manager may make a new cache for each call. Proxies hold no state, so those past this are made again. */
    private static final int MOST_PROXIES_KEPT = 10_000;

    private static final Map<Method, Method> AS_IN_CACHE = new ConcurrentReferenceHashMap<>();

    private final String dependency;
    private final Dependencies dependencies;
    private final OwedEvictions owed;
    private final JoinedLoads loads = new JoinedLoads();
    private final Map<Cache, Cache> proxies = new ConcurrentHashMap<>();

    private CacheManagerProxy(String dependency, Dependencies dependencies, OwedEvictions owed) {
        this.dependency = dependency;
        this.dependencies = dependencies;
        this.owed = owed;
    }

    static Object of(CacheManager manager, String dependency, Dependencies dependencies, OwedEvictions owed) {
        return ClassProxies.of(manager, new CacheManagerProxy(dependency, dependencies, owed));
    }

    @Override
    public @Nullable Object invoke(MethodInvocation call) throws Throwable {
        Object result = call.proceed();
        if (!(result instanceof Cache cache)) {
            return result;
        }
        Cache proxy = proxies.get(cache);
        if (proxy == null) {
            proxy = guarded(cache);
            if (proxies.size() < MOST_PROXIES_KEPT) {
                proxies.put(cache, proxy);
            }
        }
        return proxy;
    }

    private Cache guarded(Cache cache) {
        String type = cache.getClass().getName();
        if (type.equals(AFTER_COMMIT)) {
            return AfterCommit.withGuardInside(cache, this);
        }
        if (LOCAL.contains(type)) {
            return cache;
        }
        GuardedCache guarded = new GuardedCache(
                cache, CacheStore.of(cache, dependencies), () -> dependencies.guard(dependency), owed, loads);
        return (Cache) ClassProxies.of(cache, (MethodInterceptor) call -> {
            Method method = AS_IN_CACHE.computeIfAbsent(call.getMethod(), CacheManagerProxy::asInCache);
            return method.getDeclaringClass() == Cache.class
                    ? AopUtils.invokeJoinpointUsingReflection(guarded, method, call.getArguments())
                    : call.proceed();
        });
    }

    private static Method asInCache(Method method) {
        Method declared = ClassUtils.getMethodIfAvailable(Cache.class, method.getName(), method.getParameterTypes());
        return declared == null ? method : declared;
    }

    /** A class of its own, since the decorator's library is optional. */
    private static final class AfterCommit {
        /** The decorator puts writes off until the commit, and the guard must be where they really happen. */
        static Cache withGuardInside(Cache decorator, CacheManagerProxy manager) {
            return new TransactionAwareCacheDecorator(
                    manager.guarded(((TransactionAwareCacheDecorator) decorator).getTargetCache()));
        }
    }
}
