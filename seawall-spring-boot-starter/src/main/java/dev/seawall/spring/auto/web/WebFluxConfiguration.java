package dev.seawall.spring.auto.web;

import dev.seawall.config.ConfigException;
import dev.seawall.config.SeawallConfig;
import dev.seawall.config.internal.model.Keys;
import dev.seawall.config.internal.model.RouteSettings;
import dev.seawall.shed.LoadShedder;
import dev.seawall.spi.server.AdmissionRules;
import dev.seawall.spring.TrustedCallers;
import dev.seawall.spring.WebFluxAdmission;
import dev.seawall.spring.auto.common.Dependencies;
import java.util.function.Consumer;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.web.server.ServerWebExchange;

/** Adds admission to WebFlux, with the settings of the servlet filter. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
@Conditional(AdmissionWanted.class)
public final class WebFluxConfiguration {
    @Bean
    LoadShedder seawallShedder(SeawallConfig config) {
        return config.shedder();
    }

    @Bean
    AdmissionWebFilter seawallAdmissionWebFilter(
            Dependencies dependencies,
            BeanFactory beans,
            ObjectProvider<TrustedCallers> trusted,
            ObjectProvider<Consumer<WebFluxAdmission>> customizers) {
        AdmissionRules.Builder<ServerWebExchange> rules = AdmissionRules.builder(dependencies.config.shedder());
        dependencies.started.values().find(Keys.DEFAULT_DEADLINE).ifPresent(rules::defaultDeadline);
        for (RouteSettings route : dependencies.started.routes()) {
            try {
                if (route.values().isOn(Keys.EXEMPT)) {
                    rules.exemptRoute(route.name());
                } else {
                    rules.route(
                            route.name(),
                            route.priority(),
                            route.values().find(Keys.DEADLINE).orElse(null));
                }
            } catch (IllegalArgumentException e) {
                throw new ConfigException(route.where() + ": " + e.getMessage());
            }
        }
        trusted.ifAvailable(callers -> rules.trust(callers::include));
        customizers.orderedStream().forEach(customizer -> customizer.accept(new WebFluxAdmission(rules)));
        return new AdmissionWebFilter(rules.build(), new ActuatorPaths(beans), new ReactiveCors(beans));
    }
}
