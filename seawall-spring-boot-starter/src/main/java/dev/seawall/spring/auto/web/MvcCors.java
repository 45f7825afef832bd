package dev.seawall.spring.auto.web;

import jakarta.servlet.http.HttpServletRequest;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.web.cors.CorsConfiguration;
import org.springframework.web.cors.CorsConfigurationSource;
import org.springframework.web.servlet.HandlerExecutionChain;
import org.springframework.web.servlet.HandlerMapping;
import org.springframework.web.util.ServletRequestPathUtils;

/** Finds the CORS settings that Spring MVC has for a request, those on controllers included. */
final class MvcCors implements CorsConfigurationSource {
    private final List<HandlerMapping> mappings;

    MvcCors(BeanFactory beans) {
        mappings = beans.getBeanProvider(HandlerMapping.class).orderedStream().toList();
    }

    /** This leaves attributes on the request, which does no harm to one that is refused. */
    @Override
    public @Nullable CorsConfiguration getCorsConfiguration(HttpServletRequest request) {
        ServletRequestPathUtils.parseAndCache(request);
        return mappings.stream()
                .map(mapping -> handlerOf(request, mapping))
                .filter(Objects::nonNull)
                .limit(1)
                .flatMap(chain -> Stream.concat(chain.getInterceptorList().stream(), Stream.of(chain.getHandler())))
                .filter(CorsConfigurationSource.class::isInstance)
                .findFirst()
                .map(source -> ((CorsConfigurationSource) source).getCorsConfiguration(request))
                .orElse(null);
    }

    private static @Nullable HandlerExecutionChain handlerOf(HttpServletRequest request, HandlerMapping mapping) {
        try {
            return mapping.getHandler(request);
        } catch (Exception noMatch) { // such as a method that the page does not take
            return null;
        }
    }
}
