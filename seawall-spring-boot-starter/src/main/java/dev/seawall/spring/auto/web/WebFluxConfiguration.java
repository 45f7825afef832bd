package dev.seawall.spring.auto.web;

import dev.seawall.config.ConfigException;
import dev.seawall.config.SeawallConfig;
import dev.seawall.config.internal.model.Keys;
import dev.seawall.config.internal.model.RouteSettings;
import dev.seawall.servlet.internal.RoutePattern;
import dev.seawall.servlet.internal.RouteTable;
import dev.seawall.shed.LoadShedder;
import dev.seawall.spring.TrustedCallers;
import dev.seawall.spring.auto.common.Dependencies;
import java.util.ArrayList;
import java.util.List;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;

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
            Dependencies dependencies, BeanFactory beans, ObjectProvider<TrustedCallers> trusted) {
        List<RouteTable.Route> routes = new ArrayList<>();
        for (RouteSettings route : dependencies.started.routes()) {
            try {
                routes.add(new RouteTable.Route(
                                new RoutePattern(route.name()),
                                route.priority(),
                                route.values().find(Keys.DEADLINE).orElse(null),
                                route.values().isOn(Keys.EXEMPT))
                        .after(routes));
            } catch (IllegalArgumentException e) {
                throw new ConfigException(route.where() + ": " + e.getMessage());
            }
        }
        return new AdmissionWebFilter(
                dependencies.config.shedder(),
                new RouteTable(
                        routes,
                        dependencies
                                .started
                                .values()
                                .find(Keys.DEFAULT_DEADLINE)
                                .orElse(null)),
                new ActuatorPaths(beans),
                trusted.getIfAvailable(() -> exchange -> false));
    }
}
