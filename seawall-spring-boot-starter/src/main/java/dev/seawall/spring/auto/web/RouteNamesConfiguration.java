package dev.seawall.spring.auto.web;

import dev.seawall.CallContext;
import dev.seawall.Registration;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.web.servlet.AsyncHandlerInterceptor;
import org.springframework.web.servlet.HandlerMapping;
import org.springframework.web.servlet.handler.MappedInterceptor;

/** Names each request after its controller's pattern, for the log of failed calls. It needs no admission filter. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(MappedInterceptor.class)
@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
public final class RouteNamesConfiguration {
    @Bean
    MappedInterceptor seawallRouteNames() {
        return new MappedInterceptor((String[]) null, new RouteNames());
    }

    private static final class RouteNames implements AsyncHandlerInterceptor {
        private static final String ATTACHED = RouteNames.class.getName();

        /** A forward or an include runs a second handler inside the first. */
        private record Attached(
                Registration context, @Nullable Attached outer) {}

        @Override
        public boolean preHandle(HttpServletRequest request, HttpServletResponse response, Object handler) {
            Object pattern = request.getAttribute(HandlerMapping.BEST_MATCHING_PATTERN_ATTRIBUTE);
            CallContext context = CallContext.current();
            request.setAttribute(
                    ATTACHED,
                    new Attached(
                            (pattern == null ? context : context.withRoute(request.getMethod() + " " + pattern))
                                    .attach(),
                            (Attached) request.getAttribute(ATTACHED)));
            return true;
        }

        @Override
        public void afterCompletion(
                HttpServletRequest request, HttpServletResponse response, Object handler, @Nullable Exception failure) {
            afterConcurrentHandlingStarted(request, response, handler);
        }

        @Override
        public void afterConcurrentHandlingStarted(
                HttpServletRequest request, HttpServletResponse response, Object handler) {
            if (request.getAttribute(ATTACHED) instanceof Attached attached) {
                request.setAttribute(ATTACHED, attached.outer());
                attached.context().close();
            }
        }
    }
}
