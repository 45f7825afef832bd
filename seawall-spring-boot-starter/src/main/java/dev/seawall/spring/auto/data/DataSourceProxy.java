package dev.seawall.spring.auto.data;

import dev.seawall.jdbc.GuardedDataSource;
import dev.seawall.spring.auto.common.ClassProxies;
import dev.seawall.spring.auto.common.Dependencies;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import javax.sql.DataSource;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.support.AopUtils;
import org.springframework.util.ClassUtils;

/**
 * Guards a DataSource bean's borrows and leaves it otherwise what it was, its class included. Spring's refresh, Flyway and
 * the pool's meters all know how to look through such a proxy.
 */
final class DataSourceProxy implements MethodInterceptor {
    private static final Set<String> BORROWS = Set.of("getConnection", "createConnectionBuilder");

    private final GuardedDataSource guarded;
    private final GuardedDataSource forBackground;
    private final Dependencies dependencies;

    private DataSourceProxy(GuardedDataSource guarded, Dependencies dependencies) {
        this.guarded = guarded;
        this.forBackground = guarded.forBackground();
        this.dependencies = dependencies;
    }

    static Object of(DataSource pool, String dependency, Dependencies dependencies) {
        ProxyFactory proxy = new ProxyFactory(pool);
        proxy.setProxyTargetClass(ClassProxies.canBeSubclassed(pool.getClass()));
        proxy.addAdvice(
                new DataSourceProxy(GuardedDataSource.wrap(pool, dependencies.config.guard(dependency)), dependencies));
        return proxy.getProxy();
    }

    @Override
    public @Nullable Object invoke(MethodInvocation call) throws Throwable {
        String name = call.getMethod().getName();
        Object[] arguments = call.getArguments();
        boolean asksForTheGuard = (name.equals("unwrap") || name.equals("isWrapperFor"))
                && List.of(GuardedDataSource.class).equals(Arrays.asList(arguments));
        // Migrations and schema creation come before the start, and take as long as they take.
        Method own = asksForTheGuard || (BORROWS.contains(name) && dependencies.hasStarted())
                ? ClassUtils.getMethodIfAvailable(
                        DataSource.class, name, call.getMethod().getParameterTypes())
                : null;
        if (own == null) {
            return call.proceed();
        }
        boolean inBackground = !asksForTheGuard && BackgroundWork.isOnThisThread();
        return AopUtils.invokeJoinpointUsingReflection(inBackground ? forBackground : guarded, own, arguments);
    }
}
