package dev.seawall.spring.auto.cache;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Advisor;
import org.springframework.aop.support.StaticMethodMatcherPointcutAdvisor;
import org.springframework.cache.annotation.AnnotationCacheOperationSource;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.cache.interceptor.CacheOperationSource;
import org.springframework.cache.interceptor.CachePutOperation;
import org.springframework.cache.interceptor.CacheableOperation;
import org.springframework.core.Ordered;
import org.springframework.util.ClassUtils;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** One call of a {@code @Cacheable} method. A cache does not hear of a load that fails, so this ends the loads that others wait for. */
final class CachedCall {
    private static final ThreadLocal<@Nullable CachedCall> CURRENT = new ThreadLocal<>();
    private static final boolean HAS_REACTOR =
            ClassUtils.isPresent("reactor.core.publisher.Mono", CachedCall.class.getClassLoader());

    private JoinedLoads.@Nullable Load load;

    private CachedCall() {}

    static @Nullable CachedCall current() {
        return CURRENT.get();
    }

    /** A method that has several caches leads one load at most, and then waits for no other. */
    boolean mayJoin() {
        return load == null;
    }

    void lead(JoinedLoads.@Nullable Load own) {
        load = own;
    }

    static Advisor advisor() {
        CacheOperationSource annotations = new AnnotationCacheOperationSource(false);
        @SuppressWarnings("serial")
        var advisor = new StaticMethodMatcherPointcutAdvisor((MethodInterceptor) call -> new CachedCall().run(call)) {
            @Override
            public boolean matches(Method method, Class<?> type) {
                Collection<CacheOperation> all =
                        annotations.isCandidateClass(type) ? annotations.getCacheOperations(method, type) : null;
                return all != null
                        && all.stream().anyMatch(CacheableOperation.class::isInstance)
                        && all.stream().noneMatch(CachePutOperation.class::isInstance);
            }
        };
        advisor.setOrder(Ordered.HIGHEST_PRECEDENCE + 2); // after the one that exposes the call to aspects
        return advisor;
    }

    private @Nullable Object run(MethodInvocation call) throws Throwable {
        CachedCall outer = CURRENT.get();
        CURRENT.set(this);
        try {
            Object result = call.proceed();
            return load == null ? result : endWith(result, load);
        } catch (Throwable thrown) {
            if (load != null) {
                load.end();
            }
            throw thrown;
        } finally {
            CURRENT.set(outer);
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // the method's caller gets it
    private static @Nullable Object endWith(@Nullable Object result, JoinedLoads.Load load) {
        if (result instanceof CompletableFuture<?> future) {
            return future.whenComplete((value, failure) -> load.endWithResult(failure == null ? value : failure));
        }
        Object watched = HAS_REACTOR ? Reactive.endingWith(result, load) : null;
        if (watched != null) {
            return watched;
        }
        load.endWithResult(result instanceof Optional<?> optional ? optional.orElse(null) : result);
        return result;
    }

    private static final class Reactive {
        static @Nullable Object endingWith(@Nullable Object result, JoinedLoads.Load load) {
            if (result instanceof Mono<?> mono) {
                return mono.doOnSuccess(load::endWithResult).doFinally(signal -> load.end());
            }
            if (!(result instanceof Flux<?> flux)) {
                return null;
            }
            return Flux.defer(() -> {
                List<Object> items = new ArrayList<>(); // as Spring collects them for the cache
                return flux.doOnNext(items::add)
                        .doOnComplete(() -> load.endWithResult(items))
                        .doFinally(signal -> load.end());
            });
        }
    }
}
