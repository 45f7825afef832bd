package dev.seawall.spring.auto.http;

import java.util.ArrayList;
import java.util.List;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.scope.ScopedObject;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.web.reactive.function.client.ClientRequest;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.ExchangeFilterFunction;
import org.springframework.web.reactive.function.client.ExchangeFunction;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Mono;

/** Puts the guard among the filters that a {@code WebClient} ends up with. */
final class WebClientDecorator implements BeanPostProcessor {
    private static final ExchangeFilterFunction INNERMOST = WebClientCall::reportResponse;

    private final ExchangeFilterFunction guard;

    private record Guarding(GuardChooser guards) implements ExchangeFilterFunction {
        @Override
        public Mono<ClientResponse> filter(ClientRequest request, ExchangeFunction next) {
            return WebClientCall.exchange(request, next, guards);
        }
    }

    WebClientDecorator(GuardChooser guards) {
        guard = new Guarding(guards);
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof ScopedObject) {
            return bean; // each object behind it comes here by itself
        }
        if (bean instanceof WebClient.Builder builder && !AopUtils.isAopProxy(bean)) {
            return guarded(builder);
        }
        WebClient.Builder copy = bean instanceof WebClient client ? client.mutate() : null; // a mock has none
        return copy == null ? bean : copy.filters(this::addGuard).build();
    }

    static boolean isUnguardedClient(Object object) {
        WebClient.Builder copy =
                object instanceof WebClient client && !AopUtils.isAopProxy(client) ? client.mutate() : null;
        List<ExchangeFilterFunction> filters = new ArrayList<>();
        return copy != null
                && copy.filters(filters::addAll) != null
                && filters.stream().noneMatch(Guarding.class::isInstance);
    }

    /** Whoever is given the builder may still add filters, so the guard goes on at {@code build()}. */
    @SuppressWarnings("ReferenceEquality")
    private Object guarded(WebClient.Builder builder) {
        ProxyFactory proxy = new ProxyFactory(builder);
        proxy.addAdvice((MethodInterceptor) call -> {
            if (call.getMethod().getName().equals("build")) {
                builder.filters(this::addGuard);
            }
            Object result = call.proceed();
            return result instanceof WebClient.Builder copy && copy != builder ? guarded(copy) : result;
        });
        return proxy.getProxy();
    }

    /**
     * It comes after the application's filters, so that they run once and on their caller's thread. But it comes before a load
     * balancer, so that it sees the service's name and each attempt may take another instance.
     */
    void addGuard(List<ExchangeFilterFunction> filters) {
        filters.removeIf(filter -> filter instanceof Guarding || filter.equals(INNERMOST));
        int beforeBalancer = (int) filters.stream()
                .takeWhile(filter -> !filter.getClass().getName().contains("LoadBalancer"))
                .count();
        filters.add(beforeBalancer, guard);
        filters.add(INNERMOST);
    }
}
