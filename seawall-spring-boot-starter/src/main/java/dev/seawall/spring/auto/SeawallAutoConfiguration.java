package dev.seawall.spring.auto;

import dev.seawall.config.SeawallConfig;
import dev.seawall.config.internal.access.ConfigAccess;
import dev.seawall.config.internal.check.Checks;
import dev.seawall.spring.auto.actuator.ObservabilityConfiguration;
import dev.seawall.spring.auto.cache.CachesConfiguration;
import dev.seawall.spring.auto.cloud.FeignConfiguration;
import dev.seawall.spring.auto.cloud.RefreshConfiguration;
import dev.seawall.spring.auto.common.Dependencies;
import dev.seawall.spring.auto.common.GuardBeans;
import dev.seawall.spring.auto.common.SeawallProperties;
import dev.seawall.spring.auto.data.DataSourcesConfiguration;
import dev.seawall.spring.auto.http.HttpClientsConfiguration;
import dev.seawall.spring.auto.http.HttpDependencies;
import dev.seawall.spring.auto.http.WebClientsConfiguration;
import dev.seawall.spring.auto.messaging.ListenersConfiguration;
import dev.seawall.spring.auto.messaging.MessagingConfiguration;
import dev.seawall.spring.auto.method.GuardedMethodsConfiguration;
import dev.seawall.spring.auto.web.IdempotencyConfiguration;
import dev.seawall.spring.auto.web.RouteNamesConfiguration;
import dev.seawall.spring.auto.web.ServletConfiguration;
import dev.seawall.spring.auto.web.WebFluxConfiguration;
import java.util.List;
import java.util.function.Consumer;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.core.env.ConfigurableEnvironment;

/** Sets Seawall up from the {@code seawall.} properties. Each part backs off when its library or setting is absent. */
@AutoConfiguration(
        afterName = {
            "org.springframework.boot.autoconfigure.jdbc.DataSourceAutoConfiguration",
            "org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration"
        })
@Import({
    GuardBeans.class,
    GuardedMethodsConfiguration.class,
    HttpClientsConfiguration.class,
    WebClientsConfiguration.class,
    FeignConfiguration.class,
    WebFluxConfiguration.class,
    RefreshConfiguration.class,
    DataSourcesConfiguration.class,
    CachesConfiguration.class,
    ServletConfiguration.class,
    RouteNamesConfiguration.class,
    IdempotencyConfiguration.class,
    MessagingConfiguration.class,
    ListenersConfiguration.class,
    ObservabilityConfiguration.class
})
public final class SeawallAutoConfiguration {

    SeawallAutoConfiguration() {}

    @Bean
    SeawallConfig seawallConfig(
            ConfigurableEnvironment environment, ObjectProvider<Consumer<SeawallConfig.Builder>> customizers) {
        SeawallProperties properties = new SeawallProperties(environment);
        SeawallConfig.Builder builder = SeawallConfig.builder();
        customizers.orderedStream().forEach(customizer -> customizer.accept(builder));
        SeawallConfig config = ConfigAccess.get()
                .load(
                        builder,
                        properties.layers(),
                        ObservabilityConfiguration.contextPropagation(),
                        properties.applicationName());
        Checks.run(List.of(ConfigAccess.get().serviceOf(config))).stream()
                .filter(violation -> violation.waiver().isEmpty())
                .forEach(violation -> Dependencies.LOG.log(System.Logger.Level.WARNING, violation::toString));
        properties.strangeVariables().forEach(problem -> Dependencies.LOG.log(System.Logger.Level.WARNING, problem));
        return config;
    }

    @Bean
    Dependencies seawallDependencies(SeawallConfig config) {
        return new Dependencies(config);
    }

    @Bean
    HttpDependencies seawallHttpDependencies(Dependencies dependencies) {
        return new HttpDependencies(dependencies);
    }
}
