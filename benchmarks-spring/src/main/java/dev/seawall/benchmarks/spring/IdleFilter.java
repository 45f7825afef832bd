package dev.seawall.benchmarks.spring;

import dev.seawall.benchmarks.Comparison;
import dev.seawall.benchmarks.Targets;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.web.embedded.netty.NettyReactiveWebServerFactory;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** What the admission filter costs an empty handler. */
final class IdleFilter {
    @RestController
    static class Pages {
        @GetMapping("/orders/{id}")
        public String order() {
            return "ok";
        }
    }

    private IdleFilter() {}

    static void run(Targets targets) throws Exception {
        run(WebApplicationType.SERVLET, "Spring MVC", targets);
        run(WebApplicationType.REACTIVE, "WebFlux", targets);
    }

    private static void run(WebApplicationType type, String name, Targets targets) throws Exception {
        try (var bare = start(type);
                var filtered = start(type, "seawall.default-deadline=3s")) {

            targets.atLeast(
                    "An idle filter in " + name + ", over bare",
                    Comparison.ofCalls(
                            4, Applications.get(filtered, "/orders/4711"), Applications.get(bare, "/orders/4711")),
                    0.97);
        }
    }

    private static ConfigurableApplicationContext start(WebApplicationType type, String... properties) {
        return Applications.of(type, Pages.class)
                .initializers((GenericApplicationContext beans) -> {
                    if (type == WebApplicationType.REACTIVE) { // Boot would choose Tomcat
                        beans.registerBean(
                                NettyReactiveWebServerFactory.class, () -> new NettyReactiveWebServerFactory());
                    }
                })
                .properties(properties)
                .run();
    }
}
