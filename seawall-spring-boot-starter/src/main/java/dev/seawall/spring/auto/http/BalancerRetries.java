package dev.seawall.spring.auto.http;

import java.util.Set;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.cloud.client.loadbalancer.LoadBalancedRetryFactory;
import org.springframework.cloud.client.loadbalancer.LoadBalancedRetryPolicy;
import org.springframework.cloud.loadbalancer.support.LoadBalancerClientFactory;

/**
 * Keeps the load balancer from retrying what a guard retries. It does so whenever Spring Retry is on the class path, which
 * would double both the attempts and the timeout. A balancer that the application has chosen keeps its own failover.
 */
final class BalancerRetries implements BeanPostProcessor {
    private static final Set<String> RETRIES =
            Set.of("canRetrySameServer", "canRetryNextServer", "retryableStatusCode");

    private final BeanFactory beans;

    BalancerRetries(BeanFactory beans) {
        this.beans = beans;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (!(bean instanceof LoadBalancedRetryFactory)) {
            return bean;
        }
        ProxyFactory proxy = new ProxyFactory(bean);
        proxy.addAdvice((MethodInterceptor) call -> {
            Object result = call.proceed();
            return result instanceof LoadBalancedRetryPolicy policy
                            && beans.getBean(HttpDependencies.class)
                                    .retriesCallsTo(String.valueOf(call.getArguments()[0]))
                            && beans.getBean(LoadBalancerClientFactory.class)
                                            .getInstance(String.valueOf(call.getArguments()[0]))
                                    instanceof ReplicaBalancer
                    ? neverRetrying(policy)
                    : result;
        });
        return proxy.getProxy();
    }

    /** With no policy at all, the Feign client fails. */
    private static Object neverRetrying(LoadBalancedRetryPolicy policy) {
        ProxyFactory proxy = new ProxyFactory(policy);
        proxy.addAdvice(
                (MethodInterceptor) call -> RETRIES.contains(call.getMethod().getName()) ? false : call.proceed());
        return proxy.getProxy();
    }
}
