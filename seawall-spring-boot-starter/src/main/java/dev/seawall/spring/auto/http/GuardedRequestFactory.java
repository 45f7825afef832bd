package dev.seawall.spring.auto.http;

import dev.seawall.http.GuardedHttpClient;
import dev.seawall.spring.auto.common.ClassProxies;
import dev.seawall.spring.auto.common.Fields;
import java.net.URI;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.http.HttpMethod;
import org.springframework.http.client.ClientHttpRequestFactory;

/** Sends through the application's own factory, behind the guard of each request's dependency. The proxy keeps the factory's class. */
final class GuardedRequestFactory implements MethodInterceptor {
    private final ClientHttpRequestFactory factory;
    private final ClientBridges bridges;
    private final GuardChooser guards;

    private GuardedRequestFactory(ClientHttpRequestFactory factory, GuardChooser guards) {
        this.factory = factory;
        this.bridges = new ClientBridges(factory);
        this.guards = guards;
    }

    static boolean isOne(ClientHttpRequestFactory factory) {
        return factory instanceof Advised proxy
                && Stream.of(proxy.getAdvisors())
                        .anyMatch(advisor -> advisor.getAdvice() instanceof GuardedRequestFactory);
    }

    static boolean isGuarded(ClientHttpRequestFactory factory) {
        return isOne(factory) || Fields.valueOf(factory, "httpClient", GuardedHttpClient.class) != null;
    }

    static ClientHttpRequestFactory around(ClientHttpRequestFactory factory, GuardChooser guards) {
        if (isGuarded(factory)) {
            return factory;
        }
        ProxyFactory proxy = new ProxyFactory(factory);
        proxy.setProxyTargetClass(ClassProxies.canBeSubclassed(factory.getClass()));
        proxy.addAdvice(new GuardedRequestFactory(factory, guards));
        return (ClientHttpRequestFactory) proxy.getProxy();
    }

    @Override
    public @Nullable Object invoke(MethodInvocation call) throws Throwable {
        Object[] arguments = call.getArguments();
        return call.getMethod().getName().equals("createRequest")
                        && arguments.length == 2
                        && arguments[0] instanceof URI uri
                        && arguments[1] instanceof HttpMethod method
                ? new GuardedRequest(factory, bridges, guards, uri, method)
                : call.proceed();
    }
}
