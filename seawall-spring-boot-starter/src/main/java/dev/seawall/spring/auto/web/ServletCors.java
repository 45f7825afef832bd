package dev.seawall.spring.auto.web;

import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.util.ClassUtils;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.cors.CorsConfigurationSource;
import org.springframework.web.cors.CorsUtils;
import org.springframework.web.filter.CorsFilter;

/** Applies the application's CORS settings to a refusal: those of its own filter, or else Spring Security's or MVC's. */
final class ServletCors implements Filter {
    private final Supplier<Filter> cors;

    @SuppressWarnings("rawtypes") // A class literal is raw.
    ServletCors(BeanFactory beans) {
        cors = SingletonSupplier.of(() -> Stream.<Object>concat(
                        beans.getBeanProvider(CorsFilter.class).orderedStream(),
                        beans.getBeanProvider(FilterRegistrationBean.class)
                                .orderedStream()
                                .map(FilterRegistrationBean::getFilter))
                .filter(CorsFilter.class::isInstance)
                .map(Filter.class::cast)
                .findFirst()
                .orElseGet(() -> ofSources(beans)));
    }

    private static Filter ofSources(BeanFactory beans) {
        List<CorsConfigurationSource> sources = new ArrayList<>(beans.getBeanProvider(CorsConfigurationSource.class)
                .orderedStream()
                .toList());
        if (ClassUtils.isPresent(
                "org.springframework.web.servlet.HandlerMapping", ServletCors.class.getClassLoader())) {
            sources.add(new MvcCors(beans));
        }
        return new CorsFilter(request -> sources.stream()
                .map(source -> source.getCorsConfiguration(request))
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null));
    }

    @Override
    public void doFilter(ServletRequest request, ServletResponse response, FilterChain refusal)
            throws IOException, ServletException {
        if (request instanceof HttpServletRequest http && CorsUtils.isCorsRequest(http)) {
            cors.get().doFilter(request, response, refusal);
        } else {
            refusal.doFilter(request, response);
        }
    }
}
