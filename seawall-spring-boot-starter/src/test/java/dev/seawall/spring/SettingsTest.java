package dev.seawall.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.seawall.Guard;
import dev.seawall.Outcome;
import dev.seawall.Priority;
import dev.seawall.config.ConfigException;
import dev.seawall.config.SeawallConfig;
import dev.seawall.config.internal.access.ConfigAccess;
import dev.seawall.config.internal.model.Key;
import dev.seawall.config.internal.model.Keys;
import dev.seawall.internal.Causes;
import dev.seawall.shed.LoadShedder;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.core.env.SystemEnvironmentPropertySource;

class SettingsTest {
    record Injected(@Qualifier("orders-db") Guard guard) {}

    @Test
    void yamlPropertiesAndTheEnvironmentAreLayeredAndGuardsAreInjectedByName(@TempDir Path folder) throws Exception {
        Files.writeString(folder.resolve("application.yaml"), """
                seawall:
                  defaults:
                    retry: {attempts: 2}
                  dependencies:
                    orders-db:
                      timeout: 0.3 s
                      bulkhead: 7
                      ignore: [java.io.IOException]
                    pricing:
                      timeout: ${pricing-timeout:1s}
                      retry: none
                  routes:
                    POST /checkout:
                      priority: critical
                      calls: [pricing, [orders-db, pricing]]
                """);
        StandardEnvironment environment = new StandardEnvironment();
        environment
                .getPropertySources()
                .replace(
                        "systemEnvironment",
                        new SystemEnvironmentPropertySource(
                                "systemEnvironment",
                                Map.of(
                                        "SEAWALL_DEPENDENCIES_ORDERSDB_ATTEMPTTIMEOUT", "100ms",
                                        "SEAWALL_DEPENDENCIES_ORDERS_DB_RETRY_MAX_BACKOFF", "150ms",
                                        "SEAWALL_DEPENDENCIES_PRICING_TIMEOUT", "2s")));

        try (ConfigurableApplicationContext app = Apps.with(Injected.class)
                .environment(environment)
                .run(
                        "--spring.config.location=" + folder.toUri(),
                        "--seawall.dependencies.orders-db.bulkhead.limit=9")) {
            assertThat(app.getBean(Injected.class).guard().toString())
                    .contains(
                            "timeout 300 ms; attempt timeout 100 ms; bulkhead 9 permits",
                            "2 attempts, backoff 100 ms up to 150 ms");
            SeawallConfig config = app.getBean(SeawallConfig.class);
            assertThat(config.guard("pricing").timeout()).isEqualTo(ofSeconds(2));
            assertThat(config.origin("orders-db", "timeout")).contains("application.yaml:6");
            assertThat(ConfigAccess.get().serviceOf(config).routes())
                    .singleElement()
                    .satisfies(route -> assertThat(route.priority()).isEqualTo(Priority.CRITICAL));
        }
    }

    @ParameterizedTest
    @CsvSource({
        "seawall.dependencies.pricing.timeuot=1s, 'timeout'",
        "seawall.dependencies.pricing.timeout=200, unit",
        "seawall.dependencies.pricing.bulkhead=5, no-timeout",
        "seawall.dependencies.db.timeout=1s;seawall.dependencies.db.data-source=datasorce, dataSource",
        "seawall.extends=shared.yaml, spring.config.import"
    })
    void aMistakeStopsTheStartWithAnAnalysis(String properties, String mentions) {
        PrintStream console = System.out;
        ByteArrayOutputStream log = new ByteArrayOutputStream();
        System.setOut(new PrintStream(log, true, UTF_8));
        try {
            Throwable failure = catchThrowable(
                    () -> Apps.with().properties(properties.split(";", -1)).run());
            assertThat(Causes.find(failure, ConfigException.class)).hasMessageContaining(mentions);
        } finally {
            System.setOut(console);
        }
        assertThat(log.toString(UTF_8))
                .contains("APPLICATION FAILED TO START", "Seawall cannot work with these settings", mentions);
    }

    private static ConfigurableApplicationContext startWith(Map<String, Object> variables) {
        StandardEnvironment environment = new StandardEnvironment();
        environment
                .getPropertySources()
                .replace("systemEnvironment", new SystemEnvironmentPropertySource("systemEnvironment", variables));
        return Apps.with()
                .environment(environment)
                .properties("seawall.dependencies.orders-db.timeout=1m")
                .run();
    }

    @Test
    void variablesHaveTheApplicationsOwnPrefix() throws Exception {
        StandardEnvironment environment = new StandardEnvironment();
        Map<String, Object> variables =
                Map.of("SHOP_SEAWALL_DEPENDENCIES_PRICING_TIMEOUT", "2s", "SEAWALL_DEPENDENCIES_PRICING_TIMEOUT", "9s");
        environment
                .getPropertySources()
                .replace("systemEnvironment", new SystemEnvironmentPropertySource("systemEnvironment", variables));
        String log = Apps.logged(() -> {
            try (ConfigurableApplicationContext app = Apps.with()
                    .environment(environment)
                    .environmentPrefix("shop")
                    .run()) {
                assertThat(app.getBean(SeawallConfig.class).guard("pricing").timeout())
                        .isEqualTo(ofSeconds(2));
            }
        });
        assertThat(log).contains("lacks the application's environment prefix");
    }

    @Test
    void variablesSetListsAndThoseOfKubernetesAreIgnored() throws Exception {
        Map<String, Object> variables = Map.of(
                "SEAWALL_DEPENDENCIES_ORDERSDB_IGNORE_0", "java.io.EOFException",
                "SEAWALL_DEPENDENCIES_ORDERSDB_IGNORE_1_", "java.net.BindException",
                "SEAWALL_PORT", "tcp://10.0.0.1:80",
                "SEAWALL_PORT_80_TCP_ADDR", "10.0.0.1",
                "SEAWALL_SERVICE_HOST", "10.0.0.1",
                "SEAWALL_DB_SERVICE_PORT_SQL", "5432",
                "SEAWALL_HOME", "/opt/seawall",
                "SEAWALL_DEFAULT_DEADLNE", "1s");

        String log = Apps.logged(() -> {
            try (ConfigurableApplicationContext app = startWith(variables)) {
                Guard guard = app.getBean(SeawallConfig.class).guard("orders-db");
                for (IOException answer : List.of(new java.io.EOFException(), new java.net.BindException())) {
                    assertThatThrownBy(() -> guard.run(() -> {
                                throw answer;
                            }))
                            .isSameAs(answer);
                }
                assertThat(guard.stats().calls(Outcome.IGNORED)).isEqualTo(2);
            }
        });

        assertThat(log)
                .containsOnlyOnce("is none of Seawall's settings")
                .contains("SEAWALL_DEFAULT_DEADLNE", "'default-deadline'");
    }

    @Test
    void aMisspeltVariableOfADependencyStopsTheStart() {
        assertThat(Causes.find(
                        catchThrowable(() -> startWith(Map.of("SEAWALL_DEPENDENCIES_ORDERSDB_TIMEUOT", "1s"))),
                        ConfigException.class))
                .hasMessageContaining("'timeout'");
    }

    @Test
    void withNoSettingsNothingIsGuardedOrShed() {
        try (ConfigurableApplicationContext app =
                Apps.with().web(WebApplicationType.SERVLET).run()) {
            assertThat(app.getBeansOfType(Guard.class)).isEmpty();
            assertThat(app.getBeansOfType(LoadShedder.class)).isEmpty();
            assertThat(app.getBean("dataSource").getClass().getName()).contains("Hikari");
        }
    }

    @Test
    void theEditorMetadataIsMadeFromTheKeys() throws IOException {
        Stream<String> sections = Stream.of(
                property(
                        "dependencies",
                        "java.util.Map<java.lang.String,java.lang.Object>",
                        "By name, with the keys of seawall.defaults."),
                property(
                        "routes",
                        "java.util.Map<java.lang.String,java.lang.Object>",
                        "By route: priority, deadline, exempt, calls."),
                property(
                        "templates",
                        "java.util.Map<java.lang.String,java.lang.Object>",
                        "By name, with the keys of seawall.defaults."),
                property("pools", "java.util.Map<java.lang.String,java.lang.Object>", "By name: size."),
                property(
                        "listeners",
                        "java.util.Map<java.lang.String,java.lang.Object>",
                        "By a @KafkaListener's id: concurrency, attempts and timeout."));
        Stream<String> top =
                Keys.SERVICE.keys().stream().filter(key -> key != Keys.EXTENDS).map(key -> property("", key));
        Stream<String> defaults = Keys.DEPENDENCY.keys().stream().map(key -> property("defaults.", key));
        Path fresh = Path.of("target/spring-configuration-metadata.json");
        Files.writeString(
                fresh,
                Stream.of(top, sections, defaults)
                        .flatMap(lines -> lines)
                        .collect(Collectors.joining(",\n", "{\"properties\": [\n", "\n]}\n")));

        assertThat(Path.of("src/main/resources/META-INF/spring-configuration-metadata.json"))
                .as("copy %s over it", fresh)
                .hasSameTextualContentAs(fresh);
    }

    private static String property(String prefix, Key<?> key) {
        return property(prefix + key.path(), "java.lang.String", key.meaning());
    }

    private static String property(String name, String type, String description) {
        assertThat(description).doesNotContain("\"", "\\");
        return "  {\"name\": \"seawall.%s\", \"type\": \"%s\", \"description\": \"%s\"}"
                .formatted(name, type, description);
    }
}
