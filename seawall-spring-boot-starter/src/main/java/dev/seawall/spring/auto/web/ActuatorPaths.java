package dev.seawall.spring.auto.web;

import dev.seawall.internal.route.RoutePattern;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.actuate.endpoint.web.PathMappedEndpoints;
import org.springframework.boot.actuate.endpoint.web.WebServerNamespace;
import org.springframework.util.ClassUtils;
import org.springframework.util.function.SingletonSupplier;

/** The paths of probes and of the actuator, which are never shed or timed. */
final class ActuatorPaths {
    private static final boolean HAS_ACTUATOR = ClassUtils.isPresent(
            "org.springframework.boot.actuate.endpoint.web.PathMappedEndpoints", ActuatorPaths.class.getClassLoader());

    /** Asked at the first request, since the endpoints' beans are made after the server. */
    private final Supplier<List<RoutePattern>> patterns;

    ActuatorPaths(BeanFactory beans) {
        patterns = SingletonSupplier.of(() -> Stream.concat(
                        Stream.of("/livez", "/readyz"), HAS_ACTUATOR ? Endpoints.pathsIn(beans) : Stream.empty())
                .map(RoutePattern::new)
                .toList());
    }

    boolean include(String[] path) {
        for (RoutePattern pattern : patterns.get()) {
            if (pattern.matches(null, path)) {
                return true;
            }
        }
        return false;
    }

    private static final class Endpoints {
        static Stream<String> pathsIn(BeanFactory beans) {
            return beans.getBeanProvider(PathMappedEndpoints.class).stream()
                    .flatMap(endpoints -> Stream.of(
                            Stream.of(endpoints.getBasePath()).filter(base -> base.length() > 1),
                            endpoints.getAllPaths().stream(),
                            endpoints.stream()
                                    .flatMap(endpoint ->
                                            endpoint.getAdditionalPaths(WebServerNamespace.SERVER).stream())))
                    .flatMap(paths -> paths)
                    .map(path -> (path.startsWith("/") ? "" : "/") + path + "/**");
        }
    }
}
