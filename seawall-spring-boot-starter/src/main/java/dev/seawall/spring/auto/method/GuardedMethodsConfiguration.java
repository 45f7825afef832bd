package dev.seawall.spring.auto.method;

import dev.seawall.config.internal.model.Keys;
import dev.seawall.spring.Guarded;
import dev.seawall.spring.auto.common.Dependencies;
import dev.seawall.spring.auto.common.NamedBeans;
import java.lang.reflect.Method;
import java.util.Set;
import org.springframework.aop.config.AopConfigUtils;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableBeanFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportBeanDefinitionRegistrar;
import org.springframework.context.annotation.Role;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotationMetadata;

/** Applies {@link Guarded} through Spring's own proxies, which need no AspectJ. */
@Configuration(proxyBeanMethods = false)
@Import(GuardedMethodsConfiguration.Proxies.class)
public final class GuardedMethodsConfiguration {
    private GuardedMethodsConfiguration() {}

    static final class Proxies implements ImportBeanDefinitionRegistrar {
        @Override
        public void registerBeanDefinitions(AnnotationMetadata importer, BeanDefinitionRegistry registry) {
            AopConfigUtils.registerAutoProxyCreatorIfNecessary(registry);
        }
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static GuardAdvisor seawallAdvisor(ConfigurableBeanFactory beans) {
        return new GuardAdvisor(beans);
    }

    /** Finds a mistake when its bean is made, not at the first call. It has no order, and so runs after those that add advice. */
    @Bean
    static BeanPostProcessor seawallGuardedBeans(
            ObjectProvider<GuardAdvisor> advisor, ObjectProvider<Dependencies> dependencies) {
        return new BeanPostProcessor() {
            @Override
            public Object postProcessAfterInitialization(Object bean, String name) {
                Class<?> type = AopUtils.getTargetClass(bean);
                Set<Method> guarded = GuardedAnnotations.in(type).keySet();
                guarded.forEach(method -> advisor.getObject().prepare(method, type));
                SelfCalls.in(type).forEach(problem -> dependencies.getObject().warnOnce(problem));
                if (!guarded.isEmpty() && bean instanceof Advised proxy) {
                    advisor.getObject().arrange(proxy);
                }
                return bean;
            }
        };
    }

    @Bean
    static BeanPostProcessor seawallNamedBeans(Environment environment, ListableBeanFactory beans) {
        return NamedBeans.decorator(
                environment,
                beans,
                Keys.BEAN,
                Object.class,
                (bean, dependency) -> GuardedBean.of(bean, dependency, beans.getBean(Dependencies.class)));
    }
}
