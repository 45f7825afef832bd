package dev.seawall.cli.importer;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.seawall.cli.Run;
import dev.seawall.config.SeawallConfig;
import dev.seawall.config.internal.ConfigFiles;
import dev.seawall.config.internal.model.Keys;
import dev.seawall.config.internal.model.Values;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ImportCommandTest {
    private static final Path SAMPLES = Path.of("src/test/resources/importer");

    @TempDir
    Path folder;

    @Test
    void aNameWithSeveralStagesIsMarkedSinceItsMethodsMayHaveHadOneEach() throws Exception {
        assertThat(imported(
                        "resilience4j: {retry.instances.a.maxAttempts: 2, bulkhead.instances.a.maxConcurrentCalls: 5}"))
                .contains("Each call gets all of these stages");
    }

    @ParameterizedTest
    @ValueSource(strings = {"shop.yaml", "shop.properties"})
    void carriesOverSettingsAndResilience4jsDefaults(String sample) throws Exception {
        String out = Run.of("import", SAMPLES.resolve(sample)).out();
        Values pricing = values(out, "pricing");

        assertThat(pricing.get(Keys.ONLY)).containsExactly("timeout", "retry", "breaker");
        assertThat(pricing.get(Keys.ATTEMPT_TIMEOUT)).isEqualTo(ofMillis(500));
        assertThat(pricing.get(Keys.TIMEOUT)).isEqualTo(ofMillis(4 * 500 + 100 + 200 + 400));
        assertThat(pricing.get(Keys.JITTER)).isEqualTo("none");
        assertThat(pricing.get(Keys.BUDGET)).isFalse();
        assertThat(pricing.get(Keys.LAST_CALLS)).isEqualTo(20);
        assertThat(pricing.get(Keys.MINIMUM_CALLS)).isEqualTo(20);
        assertThat(pricing.get(Keys.BREAK_FOR)).isEqualTo(ofSeconds(10));
        assertThat(pricing.get(Keys.TRIALS)).isEqualTo(10);
        assertThat(pricing.get(Keys.TRIAL_FAILURE_RATIO)).isEqualTo(0.25);
        assertThat(pricing.get(Keys.FALL_BACK_ON)).hasSize(3).contains("answers");
        String noFeign = sample.endsWith("yaml") ? "  undeclared-ids: false\n" : "seawall.undeclared-ids=false\n";
        assertThat(Run.of("check", "--strict", saved(out + noFeign)).out()).contains("0 errors, 0 warnings");
        assertThat(SeawallConfig.load(saved(out)).guard("pricing").call(() -> "answer"))
                .isEqualTo("answer");
    }

    @Test
    void asksForATimeoutAndInventsNone() throws Exception {
        String out = imported("""
                resilience4j.bulkhead.instances.a: {maxWaitDuration: 1s, baseConfig: shared}
                resilience4j.bulkhead.configs.shared: {maxConcurrentCalls: 5}
                resilience4j.timelimiter.configs.shared: {timeoutDuration: 2s}
                """);

        assertThat(out).contains("# timeout: REQUIRED");
        assertThat(values(out, "a").has(Keys.TIMEOUT)).isFalse();
        assertThat(values(out, "a").get(Keys.BULKHEAD_LIMIT)).isEqualTo(5);
        Run check = Run.of("check", "--format", "json", saved(out));
        assertThat(check.exit()).isEqualTo(1);
        assertThat(check.out()).contains("no-timeout").containsOnlyOnce("\"rule\"");
    }

    @Test
    void callsThatHadATimeLimitKeepOne_orTheCheckFails() throws Exception {
        String onlyDefaults = "resilience4j.circuitbreaker.configs.default.slidingWindowSize: 5\n";
        String feign = "spring.cloud.openfeign.circuitbreaker.enabled: true\n";
        String unsure = imported(onlyDefaults);

        assertThat(Run.of("check", saved(unsure)).out()).contains("error [no-default-timeout] defaults:");
        assertThat(Run.of("check", saved(unsure + "  undeclared-ids: false\n")).exit())
                .isZero();
        assertThat(Run.of("check", saved(feign + "seawall: {dependencies: {a: {timeout: 1s}}}"))
                        .exit())
                .isEqualTo(1);
        assertThat(values(imported(feign + onlyDefaults) + "  dependencies: {a: {}}\n", "a")
                        .get(Keys.TIMEOUT))
                .isEqualTo(ofSeconds(1));
    }

    @Test
    void namesThatProbablyStoodOnOneMethodAreMarked() throws Exception {
        assertThat(imported("""
                resilience4j.circuitbreaker.instances: {paymentCB: {}, stock: {}}
                resilience4j.retry.instances.payment-retry: {}
                """))
                .contains("this name and paymentCB", "this name and payment-retry")
                .doesNotContain("this name and stock");
    }

    @Test
    void propertiesBecomeProperties() throws Exception {
        Path file = Files.writeString(folder.resolve("old.properties"), """
                resilience4j.timelimiter.instances[Stock#get(a.B)\\ \\u00e9].timeoutDuration=${STOCK_LIMIT:2s}
                resilience4j.retry.instances.b.ignoreExceptions=java.io.IOException,java.sql.SQLException
                #---
                spring.config.activate.on-profile=prod
                resilience4j.retry.instances.b.maxAttempts=9
                """);

        String out = Run.of("import", file).out();

        assertThat(out)
                .contains(
                        "\nseawall.dependencies.b.retry.never-on=java.io.IOException,java.sql.SQLException\n",
                        "=${STOCK_LIMIT:2s}\n");
        assertThat(values(out, "Stock#get(a.B) \u00e9").get(Keys.TIMEOUT)).isEqualTo(ofSeconds(2));
        assertThat(values(out, "b").get(Keys.ATTEMPTS)).isEqualTo(3);
        assertThat(Run.of("check", "--profile=prod", saved(out)).out()).contains("9 tries");
    }

    @Test
    void inheritsByResilience4jsRules() throws Exception {
        String out = imported("""
                resilience4j:
                  circuitbreaker:
                    configs:
                      default: {slidingWindowSize: 7, ignoreExceptions: java.io.IOException}
                      timed: {slidingWindowType: time_based}
                      strict: {baseConfig: timed, failureRateThreshold: 10}
                    instances: {a: {baseConfig: strict}, b: {}}
                  retry:
                    configs:
                      default: {maxAttempts: 5, waitDuration: 1s}
                      slow: {enableExponentialBackoff: true}
                    instances: {a: {baseConfig: slow}, c: {baseConfig: slow, waitDuration: 2s}}
                """);
        Values a = values(out, "a");

        assertThat(a.get(Keys.WINDOW))
                .as("a breaker's config skips the default one")
                .isEqualTo(ofSeconds(100));
        assertThat(a.get(Keys.FALL_BACK_ON)).containsExactly("answers");
        assertThat(a.get(Keys.FAILURE_RATIO)).isEqualTo(0.1);
        assertThat(a.get(Keys.ATTEMPTS)).as("a retry's config starts from it").isEqualTo(5);
        assertThat(a.get(Keys.MULTIPLIER))
                .as("no waitDuration beside the switch")
                .isEqualTo(1);
        assertThat(values(out, "c").get(Keys.MULTIPLIER)).isEqualTo(1.5);
        assertThat(values(out, "c").isOn(Keys.BREAKER)).isFalse();
        assertThat(values(out, "b").get(Keys.LAST_CALLS)).isEqualTo(7);
        assertThat(values(out, "b").isOn(Keys.RETRY)).isFalse();
        assertThat(out).contains("enableExponentialBackoff had no effect");
    }

    @Test
    void givesSpringCloudsIdsABreakerAndNoRetry() throws Exception {
        String out = imported("""
                spring.cloud.openfeign.circuitbreaker.enabled: true
                resilience4j.retry.configs.default.maxAttempts: 4
                resilience4j.timelimiter.configs: {default.timeoutDuration: 3s, stock.timeoutDuration: 5s}
                """);

        assertThat(values(out, "stock").get(Keys.ONLY)).containsExactly("timeout", "breaker");
        assertThat(values(out, "stock").get(Keys.TIMEOUT)).isEqualTo(ofSeconds(5));
        Values undeclared = values(out + "    other:\n", "other");
        assertThat(undeclared.get(Keys.TIMEOUT)).isEqualTo(ofSeconds(3));
        assertThat(undeclared.get(Keys.BREAK_FOR)).isEqualTo(ofSeconds(60));
        assertThat(undeclared.isOn(Keys.RETRY)).isFalse();
    }

    @Test
    void translatesPoolsRateLimitsAndExceptions() throws Exception {
        String out = imported("""
                resilience4j:
                  thread-pool-bulkhead.instances.a: {maxThreadPoolSize: 4, coreThreadPoolSize: 2}
                  ratelimiter.instances: {a: {limitForPeriod: 3, limitRefreshPeriod: 1m}, shut: {limitForPeriod: 0}}
                  retry.instances.a.retryExceptions:
                    - java.lang.Throwable
                    - feign.FeignException.NotFound
                    - io.github.resilience4j.bulkhead.BulkheadFullException
                """);
        Values a = values(out, "a");

        assertThat(a.isOn(Keys.BULKHEAD_THREADS)).isTrue();
        assertThat(a.get(Keys.BULKHEAD_LIMIT)).isEqualTo(4);
        assertThat(a.get(Keys.BULKHEAD_QUEUE)).isEqualTo(100);
        assertThat(a.get(Keys.RATE_PERIOD)).isEqualTo(ofMinutes(1));
        assertThat(a.get(Keys.RATE_WAIT)).isEqualTo(ofSeconds(5));
        assertThat(a.get(Keys.ONLY_ON)).containsExactly("java.lang.Exception", "feign.FeignException$NotFound");
        assertThat(values(out, "shut").isOn(Keys.ENABLED)).isFalse();
        assertThat(out).contains("stayed at 2 threads", "BulkheadFullException");
    }

    @Test
    void aProfileKeepsItsActivationAndOnlyWhatItChanges() throws Exception {
        String out = imported("""
                resilience4j.timelimiter.instances.a.timeoutDuration: 1s
                resilience4j.retry.instances.a: {maxAttempts: 2, waitDuration: 0}
                ---
                spring.config.activate.on-profile: docker
                server.port: 80
                ---
                spring: {profiles: "!dev"}
                resilience4j.retry.instances.a.maxAttempts: 5
                """);
        String activation = "spring.config.activate.on-profile: \"!dev\"\n";

        assertThat(out).containsOnlyOnce("---\n").contains(activation).containsOnlyOnce("jitter:");
        assertThat(values(out, "a").get(Keys.TIMEOUT)).isEqualTo(ofSeconds(2));
        assertThat(values(out.replace(activation, ""), "a").get(Keys.TIMEOUT)).isEqualTo(ofSeconds(5));
    }

    @Test
    void placeholdersStayPlaceholders() throws Exception {
        String out = imported("""
                shop.trials: 4
                resilience4j.circuitbreaker.instances.a:
                  failureRateThreshold: ${SHOP_RATE:30}
                  waitDurationInOpenState: ${SHOP_WAIT:1500}
                  permittedNumberOfCallsInHalfOpenState: ${shop.trials}
                  minimumNumberOfCalls: ${SHOP_A:${SHOP_B:6}}
                """);

        assertThat(out).contains("${SHOP_RATE:30}%", "${SHOP_WAIT:1500}ms", "${shop.trials:4}", "taken from ${SHOP_A:");
        assertThat(values(out, "a").get(Keys.BREAK_FOR)).isEqualTo(ofMillis(1500));
        assertThat(values(out, "a").get(Keys.MINIMUM_CALLS)).isEqualTo(6);
        assertThat(imported("resilience4j.retry.instances.a.maxAttempts: ${SHOP_TRIES}"))
                .contains("attempts: \"${SHOP_TRIES}\"  # not set in this file");
    }

    @Test
    void dropsNothingInSilenceAndKeepsTextAsText() throws Exception {
        String out = imported("""
                resilience4j:
                  micrometer.timer.instances.t.metricNames: calls
                  retry:
                    retryAspectOrder: 2
                    instances:
                      "[Stock#get(a.B): \\"x\\"]":
                        maxAtempts: "4\\nseawall: {}\\u2028x: \\e"
                        maxRetryAttempts: 9
                      "no": {baseConfig: elsewhere}
                """);

        assertThat(out.replaceAll("\n *#  ", ""))
                .contains(
                        "metricNames: calls",
                        "stages is fixed",
                        "the nearest is 'maxAttempts'",
                        "rename it maxAttempts")
                .contains("'elsewhere' is not in this file", "\"no\":")
                .doesNotContain("\u001b", "\u2028", "\nseawall: {}");
        assertThat(values(out, "Stock#get(a.B): \"x\"").get(Keys.ATTEMPTS)).isEqualTo(3);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "\ufeffv: @project.version@\r\nresilience4j.retry.instances.a:\r\n  maxAttempts: 7\r\n",
                "resilience4j:\n\tretry.instances:\n\t\ta:\n\t\t\tmaxAttempts:\t7\n",
                "x: &base\n  maxAttempts: 7\nbroken: [ %\nresilience4j.retry.instances.a:\n  <<: *base\n{{- end }}\n",
                """
                spring:
                  bad: a: b
                  profiles: dev
                resilience4j.retry.instances.a.maxAttempts: 2
                ---
                resilience4j.retry.instances.a.maxAttempts: 7
                """
            })
    void readsFilesAsTheyAreSaved(String text) throws Exception {
        assertThat(values(imported(text), "a").get(Keys.ATTEMPTS)).isEqualTo(7);
    }

    @Test
    void saysWhenItSkippedBrokenLines() throws Exception {
        assertThat(imported("resilience4j.retry.instances.a:\nmaxAttempts: 7\n  waitDuration: 1s\n"))
                .contains("application.yaml:3:");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            server.port: 80                                                           | no resilience4j keys
            resilience4j.retry.instances.a.waitDuration: 1.5s                         | is no duration to Spring
            resilience4j.retry.instances.a.maxAttempts: [1]                           | :1: maxAttempts: expected one value
            resilience4j.retry.configs: {a.baseConfig: b, b.baseConfig: a}            | form a loop
            resilience4j.circuitbreaker.instances.a.failureRateThreshold: 150         | up to 100
            resilience4j.retry: [                                                     | not valid YAML
            """)
    void badInputNamesTheCause(String text, String cause) throws Exception {
        Run run = Run.of("import", saved(text));

        assertThat(run.exit()).isEqualTo(2);
        assertThat(run.out()).isEmpty();
        assertThat(run.err()).contains(cause);
    }

    private String imported(String text) throws IOException {
        Run run = Run.of("import", saved(text));
        assertThat(run.err()).isEmpty();
        assertThat(run.exit()).isZero();
        return run.out();
    }

    private Values values(String output, String dependency) throws Exception {
        return requireNonNull(ConfigFiles.readAll(List.of(saved(output)), List.of())
                        .get(0)
                        .dependencies()
                        .get(dependency))
                .values();
    }

    private Path saved(String text) throws IOException {
        return Files.writeString(
                folder.resolve(text.contains("\nseawall.") ? "application.properties" : "application.yaml"), text);
    }
}
