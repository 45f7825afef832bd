package dev.seawall.spring.auto.cloud;

import dev.seawall.feign.GuardedFeign;
import dev.seawall.spring.auto.common.Dependencies;
import dev.seawall.spring.auto.common.Fields;
import dev.seawall.spring.auto.http.HttpDependencies;
import feign.Client;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.cloud.openfeign.FeignClient;
import org.springframework.cloud.openfeign.FeignClientSpecification;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Guards Spring Cloud's Feign clients, each as the dependency of its name or its URL. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(FeignClient.class)
public final class FeignConfiguration {
    /** Spring finds this here, and again in each client's own context, where the bean hides its namesake. */
    @Configuration(proxyBeanMethods = false)
    static final class Guards {
        @Bean
        FeignGuards seawallFeignGuards(Dependencies all, HttpDependencies http) {
            return new FeignGuards(all, http);
        }
    }

    /** A client may be set to inherit nothing from the application. A name that begins with "default." reaches it too. */
    @Bean
    static FeignClientSpecification seawallInEveryFeignClient() {
        return new FeignClientSpecification("default.seawall", "default", new Class<?>[] {Guards.class});
    }

    /** The balancing client stays the same object, since Spring Cloud looks into it for clients that have a URL. */
    @Bean
    static BeanPostProcessor seawallBalancedFeignClients() {
        return new BeanPostProcessor() {
            @Override
            public Object postProcessBeforeInitialization(Object bean, String name) {
                Client sender = bean.getClass().getSimpleName().endsWith("FeignBlockingLoadBalancerClient")
                        ? Fields.expected(
                                bean,
                                "delegate",
                                Client.class,
                                "a guard cannot stop its calls. Pass the client under it through GuardedFeign.stoppable.")
                        : null;
                if (sender != null) {
                    Fields.replace(bean, "delegate", GuardedFeign.stoppable(sender));
                }
                return bean;
            }
        };
    }
}
