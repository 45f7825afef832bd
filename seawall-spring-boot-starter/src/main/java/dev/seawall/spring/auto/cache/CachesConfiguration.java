package dev.seawall.spring.auto.cache;

import dev.seawall.config.internal.model.Keys;
import dev.seawall.spring.auto.common.Dependencies;
import dev.seawall.spring.auto.common.GuardBeans;
import dev.seawall.spring.auto.common.NamedBeans;
import org.springframework.aop.Advisor;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.cache.CacheManager;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Role;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotatedTypeMetadata;

/** Lets the caches fail of each CacheManager bean that a dependency's {@code cache-manager} names. */
@Configuration(proxyBeanMethods = false)
@Conditional(CachesConfiguration.Declared.class)
public final class CachesConfiguration {
    private CachesConfiguration() {}

    static final class Declared implements Condition {
        @Override
        public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
            return GuardBeans.declaredIn(context.getEnvironment()).dependencies().values().stream()
                    .anyMatch(dependency -> dependency.values().has(Keys.CACHE_MANAGER));
        }
    }

    @Bean
    static OwedEvictions seawallOwedEvictions() {
        return new OwedEvictions();
    }

    @Bean
    static BeanPostProcessor seawallCacheManagers(Environment environment, ListableBeanFactory beans) {
        return NamedBeans.decorator(
                environment,
                beans,
                Keys.CACHE_MANAGER,
                CacheManager.class,
                (manager, dependency) -> CacheManagerProxy.of(
                        manager, dependency, beans.getBean(Dependencies.class), beans.getBean(OwedEvictions.class)));
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static Advisor seawallCachedCalls() {
        return CachedCall.advisor();
    }
}
