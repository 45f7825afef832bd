package dev.seawall.spring.auto.web;

import dev.seawall.config.ConfiguredFilter;
import dev.seawall.config.SeawallConfig;
import dev.seawall.config.internal.model.Keys;
import dev.seawall.internal.route.RoutePattern;
import dev.seawall.servlet.AdmissionFilter;
import dev.seawall.shed.LoadShedder;
import dev.seawall.spring.auto.common.Dependencies;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletRequest;
import java.util.Objects;
import java.util.function.Consumer;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.Ordered;

/** Adds the admission filter to a servlet container. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
@Conditional(AdmissionWanted.class)
public final class ServletConfiguration {
    /** After the filter that observes requests, so that shed ones are counted, and before any that does real work. */
    static final int ORDER = Ordered.HIGHEST_PRECEDENCE + 10;

    @Bean
    LoadShedder seawallShedder(SeawallConfig config) {
        return config.shedder();
    }

    @Bean
    FilterRegistrationBean<Filter> seawallAdmissionFilter(
            Dependencies dependencies,
            ApplicationContext context,
            ObjectProvider<Consumer<AdmissionFilter.Builder>> customizers) {
        AdmissionFilter.Builder builder =
                ConfiguredFilter.builder(dependencies.config).aroundRefusals(new ServletCors(context));
        if (!dependencies.started.values().has(Keys.SERVER_THREADS)
                && context.containsBean("undertowServletWebServerFactory")) {
            builder.serverThreads(
                    undertowsThreads(Binder.get(context.getEnvironment()))); // the filter asks the others itself
        }
        customizers.orderedStream().forEach(customizer -> customizer.accept(builder));
        AdmissionFilter admission = builder.build();
        ActuatorPaths actuator = new ActuatorPaths(context);
        FilterRegistrationBean<Filter> registration = new FilterRegistrationBean<>((request, response, chain) -> {
            if (request instanceof HttpServletRequest http && actuator.include(pathInItsServlet(http))) {
                chain.doFilter(request, response);
            } else {
                admission.doFilter(request, response, chain);
            }
        });
        registration.setDispatcherTypes(DispatcherType.REQUEST, DispatcherType.ASYNC);
        registration.setOrder(ORDER);
        return registration;
    }

    private static String[] pathInItsServlet(HttpServletRequest request) {
        return RoutePattern.split(Objects.requireNonNullElse(request.getPathInfo(), request.getServletPath()));
    }

    private static int undertowsThreads(Binder binder) {
        return binder.bind("server.undertow.threads.worker", Integer.class)
                .orElse(8 * Math.max(2, Runtime.getRuntime().availableProcessors()));
    }
}
