package dev.seawall.benchmarks.spring;

import dev.seawall.benchmarks.Comparison;
import dev.seawall.benchmarks.Targets;
import java.io.IOException;
import java.io.InputStream;
import java.net.Proxy;
import java.net.URI;
import java.net.URL;
import java.util.concurrent.Callable;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** What the admission filter costs an empty handler in Spring MVC. */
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
        try (var bare = start();
                var filtered = start("seawall.default-deadline=3s")) {
            Comparison.ofCalls(4, request(filtered), request(bare)); // Tomcat and Spring take long to compile
            targets.atLeast(
                    "An idle filter in Spring MVC, over bare",
                    Comparison.ofCalls(4, request(filtered), request(bare)),
                    0.97);
        }
    }

    private static ConfigurableApplicationContext start(String... properties) {
        return Applications.of(WebApplicationType.SERVLET, Pages.class)
                .properties(properties)
                .run();
    }

    private static Callable<byte[]> request(ConfigurableApplicationContext application) throws IOException {
        URL url = URI.create("http://127.0.0.1:" + Applications.portOf(application) + "/orders/4711")
                .toURL();
        return () -> {
            try (InputStream body = url.openConnection(Proxy.NO_PROXY).getInputStream()) {
                return body.readAllBytes();
            }
        };
    }
}
