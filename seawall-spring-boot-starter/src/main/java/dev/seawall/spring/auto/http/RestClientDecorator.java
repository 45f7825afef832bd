package dev.seawall.spring.auto.http;

import static java.util.Objects.requireNonNull;

import dev.seawall.spring.auto.common.Fields;
import java.util.Collection;
import java.util.List;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.scope.ScopedObject;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.http.client.ClientHttpRequestFactory;
import org.springframework.http.client.InterceptingClientHttpRequestFactory;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestTemplate;

/** Puts the guard around the request factory that a client ends up with, whoever has chosen that. */
final class RestClientDecorator implements BeanPostProcessor {
    private final GuardChooser guards;

    RestClientDecorator(GuardChooser guards) {
        this.guards = guards;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof ScopedObject) {
            return bean; // each object behind it comes here by itself
        } else if (bean instanceof RestTemplate template) {
            guard(template);
        } else if (bean instanceof RestClient client) {
            return guarded(client);
        } else if (bean instanceof RestClient.Builder builder && !AopUtils.isAopProxy(bean)) {
            return guarded(builder);
        } else if (bean.getClass().getName().matches("org\\.springframework\\.boot\\..*\\.RestTemplateBuilder")) {
            return withGuardingCustomizer(bean);
        }
        return bean;
    }

    /** Whether this is a client that sends past every guard. What Seawall cannot look into, such as a mock, is none. */
    static boolean isUnguardedClient(Object object) {
        Object factory = object instanceof RestTemplate || object instanceof RestClient
                ? Fields.valueOf(
                        object, object instanceof RestClient ? "clientRequestFactory" : "requestFactory", Object.class)
                : null;
        return factory instanceof ClientHttpRequestFactory known && !GuardedRequestFactory.isGuarded(known);
    }

    void guard(RestTemplate template) {
        ClientHttpRequestFactory factory = template instanceof ScopedObject ? null : template.getRequestFactory();
        if (factory != null) { // a mock has none
            template.setRequestFactory(GuardedRequestFactory.around(
                    factory instanceof InterceptingClientHttpRequestFactory intercepting
                            ? intercepting.getDelegate()
                            : factory,
                    guards));
        }
    }

    /** No method says which factory a client has, and it may have picked one by itself. */
    private RestClient guarded(RestClient client) {
        ClientHttpRequestFactory factory = Fields.expected(
                client,
                "clientRequestFactory",
                ClientHttpRequestFactory.class,
                "Seawall cannot guard a RestClient of that class. Build it with RestClient.Builder, and wrap it only afterwards.");
        return factory == null || GuardedRequestFactory.isOne(factory)
                ? client
                : client.mutate()
                        .requestFactory(GuardedRequestFactory.around(factory, guards))
                        .build();
    }

    /** Whoever is given the builder may still set a factory, so the guard goes on at {@code build()}. */
    @SuppressWarnings("ReferenceEquality")
    private Object guarded(RestClient.Builder builder) {
        ProxyFactory proxy = new ProxyFactory(builder);
        proxy.addAdvice((MethodInterceptor) call -> {
            Object result = call.proceed();
            if (result instanceof RestClient client) {
                return guarded(client);
            }
            return result instanceof RestClient.Builder copy && copy != builder ? guarded(copy) : result;
        });
        return proxy.getProxy();
    }

    /** The builder and its customizer are in other packages in Boot 4. */
    private Object withGuardingCustomizer(Object builder) {
        Class<?> type = ClassUtils.resolveClassName(
                builder.getClass().getPackageName() + ".RestTemplateCustomizer",
                builder.getClass().getClassLoader());
        Object customizer = ProxyFactory.getProxy(type, (MethodInterceptor) call -> {
            if (call.getArguments().length == 1 && call.getArguments()[0] instanceof RestTemplate template) {
                guard(template);
            }
            return null;
        });
        return requireNonNull(ReflectionUtils.invokeMethod(
                ClassUtils.getMethod(builder.getClass(), "additionalCustomizers", Collection.class),
                builder,
                List.of(customizer)));
    }
}
