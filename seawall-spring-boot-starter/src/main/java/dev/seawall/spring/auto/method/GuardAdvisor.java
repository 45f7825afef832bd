package dev.seawall.spring.auto.method;

import static java.util.Objects.requireNonNull;

import dev.seawall.spring.auto.common.Dependencies;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.aopalliance.aop.Advice;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.springframework.aop.Advisor;
import org.springframework.aop.Pointcut;
import org.springframework.aop.PointcutAdvisor;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.SpringProxy;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.support.AopUtils;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.beans.factory.config.ConfigurableBeanFactory;
import org.springframework.cache.interceptor.CacheInterceptor;
import org.springframework.core.MethodClassKey;
import org.springframework.core.Ordered;
import org.springframework.validation.beanvalidation.MethodValidationInterceptor;

/** The guard's place among a bean's interceptors. From the outside in: security, validation, cache, guard, transaction. */
final class GuardAdvisor implements PointcutAdvisor, Ordered {
    private static final String TRANSACTIONS = "org.springframework.transaction.config.internalTransactionAdvisor";

    private final ConfigurableBeanFactory beans;
    private final Map<MethodClassKey, GuardedMethod> methods = new ConcurrentHashMap<>();
    private final MethodInterceptor interceptor = call -> methodOf(call).call((ProxyMethodInvocation) call);

    GuardAdvisor(ConfigurableBeanFactory beans) {
        this.beans = beans;
    }

    /** Just outside the transaction, and so inside method security, whose denials must get no fallback. */
    @Override
    public int getOrder() {
        int transactions = beans.containsBean(TRANSACTIONS)
                ? beans.getBean(TRANSACTIONS, Ordered.class).getOrder()
                : LOWEST_PRECEDENCE;
        return Math.max(transactions, HIGHEST_PRECEDENCE + 1) - 1;
    }

    @Override
    public Pointcut getPointcut() {
        return GuardedAnnotations.POINTCUT;
    }

    @Override
    public Advice getAdvice() {
        return interceptor;
    }

    private GuardedMethod methodOf(MethodInvocation call) {
        Object target = requireNonNull(call.getThis());
        // Only a target that is no proxy is sure to be known by its class.
        GuardedMethod known = target instanceof SpringProxy
                ? null
                : methods.get(new MethodClassKey(call.getMethod(), target.getClass()));
        if (known != null) {
            return known;
        }
        Class<?> type = AopUtils.getTargetClass(target);
        // A repository is a proxy itself, and only that has the annotated interface.
        return prepare(
                call.getMethod(), GuardedAnnotations.find(call.getMethod(), type) == null ? target.getClass() : type);
    }

    /** Throws a {@code ConfigException} for a method that cannot be guarded as it says. */
    GuardedMethod prepare(Method method, Class<?> type) {
        MethodClassKey key = new MethodClassKey(method, type);
        GuardedMethod known = methods.get(key);
        if (known == null) { // not computeIfAbsent: making the first bean may prepare other methods
            GuardedAnnotations.Declaration declaration = requireNonNull(GuardedAnnotations.find(method, type));
            String dependency = requireNonNull(
                    beans.resolveEmbeddedValue(declaration.guarded().value()));
            known = new GuardedMethod(type, declaration, beans.getBean(Dependencies.class), dependency);
            methods.put(key, known);
        }
        return known;
    }

    /**
     * Moves validation and the cache out past the guard. No order number can do that, since by default they have the
     * transaction's, and changing theirs would change beans that have no guard.
     */
    void arrange(Advised proxy) {
        if (proxy.isFrozen() || proxy.indexOf(this) < 0) {
            return;
        }
        moveValidationAndCacheOutside(proxy, this);
        Stream.of(proxy.getAdvisors())
                .filter(advisor -> advisor.getAdvice() instanceof CacheInterceptor)
                .findFirst()
                .ifPresent(cache -> proxy.addAdvisor(
                        proxy.indexOf(cache), new DefaultPointcutAdvisor(getPointcut(), (MethodInterceptor)
                                call -> methodOf(call).callAroundCache((ProxyMethodInvocation) call))));
    }

    static void moveValidationAndCacheOutside(Advised proxy, Advisor guard) {
        for (Class<?> kind : List.of(MethodValidationInterceptor.class, CacheInterceptor.class)) {
            for (Advisor advisor : proxy.getAdvisors()) {
                if (kind.isInstance(advisor.getAdvice()) && proxy.indexOf(advisor) > proxy.indexOf(guard)) {
                    proxy.removeAdvisor(advisor);
                    proxy.addAdvisor(proxy.indexOf(guard), advisor);
                }
            }
        }
    }
}
