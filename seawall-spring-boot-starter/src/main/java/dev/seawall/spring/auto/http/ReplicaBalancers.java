package dev.seawall.spring.auto.http;

import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.cloud.loadbalancer.annotation.LoadBalancerClientConfiguration;
import org.springframework.cloud.loadbalancer.core.RoundRobinLoadBalancer;
import org.springframework.cloud.loadbalancer.core.ServiceInstanceListSupplier;
import org.springframework.cloud.loadbalancer.support.LoadBalancerClientFactory;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.util.function.SingletonSupplier;

/** Runs in each service's own context, and puts a {@link ReplicaBalancer} in the place of Spring Cloud's default one. */
final class ReplicaBalancers implements BeanPostProcessor {
    private final ConfigurableApplicationContext context;

    ReplicaBalancers(ConfigurableApplicationContext context) {
        this.context = context;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        String service = LoadBalancerClientFactory.getName(context.getEnvironment());
        if (!(bean instanceof RoundRobinLoadBalancer) || service == null || !isSpringsOwn(name)) {
            return bean;
        }
        return new ReplicaBalancer(
                context.getBean(LoadBalancerClientFactory.class)
                        .getLazyProvider(service, ServiceInstanceListSupplier.class),
                service,
                SingletonSupplier.of(() -> context.getBean(HttpDependencies.class)));
    }

    /** A balancer that the application has declared is its choice, even a round robin. */
    private boolean isSpringsOwn(String bean) {
        ConfigurableListableBeanFactory beans = context.getBeanFactory();
        String declaredBy = beans.containsBeanDefinition(bean)
                ? beans.getBeanDefinition(bean).getFactoryBeanName()
                : null;
        return declaredBy != null && beans.getType(declaredBy) == LoadBalancerClientConfiguration.class;
    }
}
