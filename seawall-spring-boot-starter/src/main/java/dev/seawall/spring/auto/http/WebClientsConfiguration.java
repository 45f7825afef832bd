package dev.seawall.spring.auto.http;

import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.util.ClassUtils;
import org.springframework.web.reactive.function.client.WebClient;

/** Guards each {@code WebClient} that is a bean, is built from one, or serves one of Boot 4's groups of HTTP interfaces. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(WebClient.class)
public final class WebClientsConfiguration {
    private static final String BOOT_4_CUSTOMIZER = "org.springframework.boot.webclient.WebClientCustomizer";

    private WebClientsConfiguration() {}

    @Bean
    static BeanPostProcessor seawallWebClients(BeanFactory beans) {
        return new WebClientDecorator(GuardChooser.from(beans));
    }

    /** A group's builder is no bean, but it gets the customizers. Boot 3, which this is compiled against, lacks their type. */
    @Bean
    @ConditionalOnClass(name = BOOT_4_CUSTOMIZER)
    static FactoryBean<?> seawallWebClientCustomizer(BeanFactory beans) {
        Class<?> type = ClassUtils.resolveClassName(BOOT_4_CUSTOMIZER, WebClient.class.getClassLoader());
        WebClientDecorator decorator = new WebClientDecorator(GuardChooser.from(beans));
        return new FactoryBean<Object>() {
            @Override
            public Object getObject() {
                return ProxyFactory.getProxy(type, (MethodInterceptor) call -> {
                    if (call.getArguments().length == 1
                            && call.getArguments()[0] instanceof WebClient.Builder builder) {
                        builder.filters(decorator::addGuard);
                    }
                    return null;
                });
            }

            @Override
            public Class<?> getObjectType() {
                return type;
            }
        };
    }
}
