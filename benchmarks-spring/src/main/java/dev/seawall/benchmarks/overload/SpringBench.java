package dev.seawall.benchmarks.overload;

import java.util.List;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;

/** {@code scripts/bench spring}. Exits with 1 if Seawall misses a target. */
public final class SpringBench {
    private static final List<String> PARTS = List.of("idle", "webflux");

    @EnableAutoConfiguration
    static class Application {}

    private SpringBench() {}

    public static void main(String[] args) throws Exception {
        List<String> parts = args.length == 0 ? PARTS : List.of(args);
        if (!PARTS.containsAll(parts)) {
            System.err.println("Usage: scripts/bench spring [idle | webflux]");
            System.exit(2);
        }
        Report report = new Report();
        boolean met = !parts.contains("idle") || IdleFilter.run();
        if (parts.contains("webflux")) {
            new ServerRuns(report, List.of(new WebFluxHost())).run();
        }
        System.exit(met && report.allMet() ? 0 : 1);
    }

    static SpringApplicationBuilder application(WebApplicationType type) {
        return new SpringApplicationBuilder(Application.class)
                .web(type)
                .registerShutdownHook(false)
                .properties(
                        "spring.main.banner-mode=off",
                        "logging.level.root=off",
                        "server.address=127.0.0.1",
                        "server.port=0",
                        "server.shutdown=immediate");
    }

    static int portOf(ConfigurableApplicationContext application) {
        return application.getEnvironment().getRequiredProperty("local.server.port", Integer.class);
    }
}
