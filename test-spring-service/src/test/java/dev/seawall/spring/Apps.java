package dev.seawall.spring;

import dev.seawall.spring.auto.SeawallAutoConfiguration;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;

/** Starts an application with Seawall and the given beans, and with nothing of the many other starters here. */
final class Apps {
    @ImportAutoConfiguration(SeawallAutoConfiguration.class)
    static class Base {}

    private Apps() {}

    static ConfigurableApplicationContext start(Class<?> beans, String... properties) {
        return new SpringApplicationBuilder(beans, Base.class)
                .web(WebApplicationType.NONE)
                .properties("spring.main.banner-mode=off", "logging.level.org.apache.kafka=error")
                .properties(properties)
                .run();
    }
}
