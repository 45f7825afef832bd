package dev.seawall.benchmarks.spring;

import dev.seawall.spring.auto.SeawallAutoConfiguration;
import java.io.IOException;
import java.io.InputStream;
import java.net.Proxy;
import java.net.URI;
import java.net.URL;
import java.util.concurrent.Callable;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.autoconfigure.context.PropertyPlaceholderAutoConfiguration;
import org.springframework.boot.autoconfigure.web.reactive.HttpHandlerAutoConfiguration;
import org.springframework.boot.autoconfigure.web.reactive.ReactiveMultipartAutoConfiguration;
import org.springframework.boot.autoconfigure.web.reactive.ReactiveWebServerFactoryAutoConfiguration;
import org.springframework.boot.autoconfigure.web.reactive.WebFluxAutoConfiguration;
import org.springframework.boot.autoconfigure.web.servlet.DispatcherServletAutoConfiguration;
import org.springframework.boot.autoconfigure.web.servlet.HttpEncodingAutoConfiguration;
import org.springframework.boot.autoconfigure.web.servlet.ServletWebServerFactoryAutoConfiguration;
import org.springframework.boot.autoconfigure.web.servlet.WebMvcAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;

/** Starts Boot applications on loopback. Each imports what it needs, since the class path has the libraries of all. */
public final class Applications {
    @ImportAutoConfiguration({
        SeawallAutoConfiguration.class,
        PropertyPlaceholderAutoConfiguration.class,
        AopAutoConfiguration.class,
        ServletWebServerFactoryAutoConfiguration.class,
        DispatcherServletAutoConfiguration.class,
        HttpEncodingAutoConfiguration.class,
        WebMvcAutoConfiguration.class,
        ReactiveWebServerFactoryAutoConfiguration.class,
        ReactiveMultipartAutoConfiguration.class,
        HttpHandlerAutoConfiguration.class,
        WebFluxAutoConfiguration.class
    })
    static class Base {}

    private Applications() {}

    public static SpringApplicationBuilder of(WebApplicationType type, Class<?>... beans) {
        return new SpringApplicationBuilder(beans)
                .sources(Base.class)
                .web(type)
                .registerShutdownHook(false)
                .properties(
                        "spring.main.banner-mode=off",
                        "logging.level.root=" + System.getProperty("log", "off"),
                        "server.address=127.0.0.1",
                        "server.port=0",
                        "server.shutdown=immediate");
    }

    static ConfigurableApplicationContext start(Class<?> beans, String... properties) {
        return of(WebApplicationType.NONE, beans).properties(properties).run();
    }

    static ConfigurableApplicationContext startWithoutSeawall(Class<?> beans, String... properties) {
        return of(WebApplicationType.NONE, beans)
                .properties("spring.autoconfigure.exclude=" + SeawallAutoConfiguration.class.getName())
                .properties(properties)
                .run();
    }

    public static int portOf(ConfigurableApplicationContext application) {
        return application.getEnvironment().getRequiredProperty("local.server.port", Integer.class);
    }

    static Callable<byte[]> get(ConfigurableApplicationContext application, String path) throws IOException {
        URL url = URI.create("http://127.0.0.1:" + portOf(application) + path).toURL();
        return () -> {
            try (InputStream body = url.openConnection(Proxy.NO_PROXY).getInputStream()) {
                return body.readAllBytes();
            }
        };
    }
}
