package dev.seawall.spring.auto.cloud;

import dev.seawall.config.ConfigException;
import dev.seawall.config.SeawallConfig;
import dev.seawall.config.internal.access.ConfigAccess;
import dev.seawall.spring.auto.common.Dependencies;
import dev.seawall.spring.auto.common.SeawallProperties;
import java.lang.System.Logger.Level;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.cloud.context.environment.EnvironmentChangeEvent;
import org.springframework.context.ApplicationListener;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.ConfigurableEnvironment;

/** Applies Spring Cloud's refresh to the guards. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(EnvironmentChangeEvent.class)
public final class RefreshConfiguration {
    @Bean
    ApplicationListener<EnvironmentChangeEvent> seawallRefresh(
            SeawallConfig config, ConfigurableEnvironment environment) {
        return event -> {
            try {
                ConfigAccess.get().update(config, new SeawallProperties(environment).layers());
            } catch (ConfigException refused) { // thrown on, it would stop the refresh of every other bean
                Dependencies.LOG.log(
                        Level.WARNING,
                        "The settings in use stay, since the new ones are refused:\n" + refused.getMessage());
            }
        };
    }
}
