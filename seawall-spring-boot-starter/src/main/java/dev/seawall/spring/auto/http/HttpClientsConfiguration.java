package dev.seawall.spring.auto.http;

import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.http.client.ClientHttpRequestFactoryBuilder;
import org.springframework.cloud.client.loadbalancer.LoadBalancerClient;
import org.springframework.cloud.client.loadbalancer.LoadBalancerRequestTransformer;
import org.springframework.cloud.loadbalancer.annotation.LoadBalancerClientSpecification;
import org.springframework.cloud.loadbalancer.support.LoadBalancerClientFactory;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.http.client.ClientHttpRequestFactory;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestTemplate;

/** Guards the request factory of each {@code RestClient} and {@code RestTemplate} that is a bean, or is built from one. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass({ClientHttpRequestFactory.class, RestClient.class})
public final class HttpClientsConfiguration {
    private HttpClientsConfiguration() {}

    @Bean
    static BeanPostProcessor seawallRestClients(BeanFactory beans) {
        return new RestClientDecorator(GuardChooser.from(beans));
    }

    /** Another bean may have given a template a new factory while the application started. */
    @Bean
    static SmartInitializingSingleton seawallRestTemplates(ConfigurableListableBeanFactory beans) {
        return () -> {
            beans.getBeansOfType(RestTemplate.class, false, false)
                    .values()
                    .forEach(new RestClientDecorator(GuardChooser.from(beans))::guard);
            ClientsInFields.inspect(beans);
        };
    }

    @Bean
    static BeanFactoryPostProcessor seawallJwtDecoders() {
        return new JwtDecoderCustomizers();
    }

    /** For clients that are made with no builder bean, such as Boot 4's groups of HTTP interfaces. */
    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(ClientHttpRequestFactoryBuilder.class)
    static final class FromBootsFactoryBuilder {
        private FromBootsFactoryBuilder() {}

        /** The builder's settings type has another name in Boot 4, so it is passed on unseen, through a proxy. */
        @Bean
        static BeanPostProcessor seawallRequestFactories(BeanFactory beans) {
            return new BeanPostProcessor() {
                @Override
                public Object postProcessAfterInitialization(Object bean, String name) {
                    if (!(bean instanceof ClientHttpRequestFactoryBuilder<?> builder)) {
                        return bean;
                    }
                    ProxyFactory proxy = new ProxyFactory(builder);
                    proxy.setInterfaces(ClientHttpRequestFactoryBuilder.class);
                    proxy.addAdvice((MethodInterceptor) call -> {
                        Object result = call.proceed();
                        return result instanceof ClientHttpRequestFactory factory
                                ? GuardedRequestFactory.around(factory, GuardChooser.from(beans))
                                : result;
                    });
                    return proxy.getProxy();
                }
            };
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(LoadBalancerRequestTransformer.class)
    static final class LoadBalancing {
        @Bean
        BalancedRequests seawallBalancedRequests(ObjectProvider<LoadBalancerClient> balancer) {
            return new BalancedRequests(balancer);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(LoadBalancerClientFactory.class)
    static final class SpringCloudLoadBalancer {
        private SpringCloudLoadBalancer() {}

        @Bean
        static BeanPostProcessor seawallBalancerRetries(BeanFactory beans) {
            return new BalancerRetries(beans);
        }

        /** A name that begins with "default." reaches the context of every service. */
        @Bean
        static LoadBalancerClientSpecification seawallInEveryBalancer() {
            return new LoadBalancerClientSpecification("default.seawall", new Class<?>[] {ReplicaBalancers.class});
        }
    }
}
