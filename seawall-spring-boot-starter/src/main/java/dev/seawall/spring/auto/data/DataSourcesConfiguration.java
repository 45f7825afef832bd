package dev.seawall.spring.auto.data;

import dev.seawall.config.ConfigException;
import dev.seawall.config.internal.model.Dependency;
import dev.seawall.config.internal.model.Keys;
import dev.seawall.config.internal.tree.Spelling;
import dev.seawall.spring.auto.common.Dependencies;
import dev.seawall.spring.auto.common.GuardBeans;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javax.sql.DataSource;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;

/** Puts a dependency's guard before the DataSource bean that its {@code data-source} names. */
@Configuration(proxyBeanMethods = false)
public final class DataSourcesConfiguration {
    private DataSourcesConfiguration() {}

    @Bean
    static BeanPostProcessor seawallDataSources(Environment environment, ListableBeanFactory beans) {
        Map<String, String> dependencyByBean = new HashMap<>();
        for (Dependency dependency :
                GuardBeans.declaredIn(environment).dependencies().values()) {
            dependency.values().find(Keys.DATA_SOURCE).ifPresent(bean -> {
                List<String> existing = List.of(beans.getBeanNamesForType(DataSource.class, true, false));
                String place = dependency.placeOf(Keys.DATA_SOURCE) + ": ";
                if (!existing.contains(bean)) {
                    throw new ConfigException(
                            place + "no DataSource bean is named '" + bean + "'" + Spelling.suggestion(bean, existing));
                }
                if (dependencyByBean.put(bean, dependency.name()) != null) {
                    throw new ConfigException(place + "another dependency guards '" + bean
                            + "' already; for two guards on one pool, make the beans with GuardedDataSource.wrap");
                }
            });
        }
        return new BeanPostProcessor() {
            @Override
            public Object postProcessAfterInitialization(Object bean, String name) {
                String dependency = dependencyByBean.get(name);
                return dependency != null && bean instanceof DataSource pool
                        ? DataSourceProxy.of(pool, dependency, beans.getBean(Dependencies.class))
                        : bean;
            }
        };
    }
}
