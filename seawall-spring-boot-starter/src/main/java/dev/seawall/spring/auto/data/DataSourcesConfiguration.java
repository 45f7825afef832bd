package dev.seawall.spring.auto.data;

import dev.seawall.config.internal.model.Keys;
import dev.seawall.spring.auto.common.Dependencies;
import dev.seawall.spring.auto.common.NamedBeans;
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
        return NamedBeans.decorator(
                environment,
                beans,
                Keys.DATA_SOURCE,
                DataSource.class,
                (pool, dependency) -> DataSourceProxy.of(pool, dependency, beans.getBean(Dependencies.class)));
    }
}
