package dev.seawall.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.seawall.config.internal.model.Rule;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class RulesTest {
    private static final String POOLS = """
            defaults: {timeout: 1s, when-down: 503}
            dependencies: {orders: {pool: main}, reports: {pool: main, bulkhead: 5}, own: {pool: other}}
            routes:
              POST /pay: {priority: critical, calls: [orders]}
              /report: {priority: low, calls: [%s]}
            pools: {main: {size: %s}}
            """;
    private static final String PATH = """
            defaults: {when-down: 503}
            dependencies: {a: {timeout: 1s}, b: {timeout: 2s}, c: {timeout: 500ms}}
            routes: {/x: {deadline: 3s, calls: %s}}
            """;

    @TempDir
    Path folder;

    /** The rule, a file that trips it, a near miss, and the arithmetic. {@code ===} starts another file. */
    static Stream<Arguments> cases() {
        return Stream.of(
                arguments("no-timeout", one(""), "defaults: {timeout: 1s}\n" + one(""), "for ever"),
                varying("attempt-exceeds-total", one("timeout: 1s, attempt-timeout: %s"), "1001ms", "1s", "1.001 s"),
                varying("path-exceeds-deadline", PATH, "[a, b, c]", "[a, [b, c]]", "a 1 s + b 2 s + c 500 ms = 3.5 s"),
                varying("path-exceeds-deadline", PATH, "[a, [c, [a, b]]]", "[[c, [a, b]]]", "max(c 500 ms, a 1 s + b"),
                varying(
                        "no-default-timeout",
                        "undeclared-ids: true\n%s" + one("timeout: 1s"),
                        "",
                        "defaults: {timeout: 1s}\n",
                        "no guard and no time limit"),
                varying(
                        "retries-do-not-fit",
                        one("timeout: %s, attempt-timeout: 200ms"),
                        "899ms",
                        "900ms",
                        "3 attempts x 200 ms + up to 300 ms of backoff = 900 ms"),
                varying(
                        "retries-do-not-fit",
                        one("url: 'http://d', timeout: 1s, attempt-timeout: 200ms, retry: %s"),
                        "2147483647",
                        "{attempts: 5, backoff: 0s}",
                        "2147483647 attempts"),
                varying(
                        "timeout-inversion",
                        "service: top\n" + one("timeout: 1s") + "===service: d\n" + one("timeout: %s"),
                        "1001ms",
                        "1s",
                        "top gives up after 1 s, but d waits 1.001 s"),
                varying(
                        "timeout-inversion",
                        one("timeout: 1s") + "===service: d\nroutes: {/x: {deadline: %s}}",
                        "2s",
                        "900ms",
                        "waits 2 s in /x"),
                arguments(
                        "stacked-retries",
                        calling("a", "b", 9000, "3") + "===" + calling("b", "c", 900, "") + "==="
                                + calling("c", "d", 90, "2"),
                        calling("a", "b", 9000, "3") + "===" + calling("b", "c", 900, ""),
                        "3 to b x 3 to c x 2 to d = 18"),
                varying(
                        "unsafe-retry",
                        one("timeout: 1s, attempt-timeout: 100ms, retry: 2, %s"),
                        "",
                        "idempotent: false",
                        "already have taken effect"),
                varying(
                        "no-attempt-timeout",
                        one("url: 'http://d', timeout: 1s, retry: %s"),
                        "3",
                        "1",
                        "all 1 s, so the other 2"),
                varying("no-breaker", one("timeout: 1s, breaker: %s"), "none", "{}", "Remove"),
                arguments("shared-pool", POOLS.formatted("reports", 5), POOLS.formatted("own", 5), "5 against a size"),
                arguments("shared-pool", POOLS.formatted("orders", 500), POOLS.formatted("reports", 6), "POST /pay"),
                varying(
                        "breaker-cannot-open",
                        one("timeout: 1s, breaker: 0.5, calls-per-second: %s"),
                        "0.9",
                        "1",
                        "= 9 calls"),
                varying("breaker-cannot-open", one("timeout: 5s, breaker: {window: %s}"), "4s", "5s", "takes 5 s"),
                varying(
                        "breaker-cannot-open",
                        one("timeout: 5s, breaker: 0.5, bulkhead: %s"),
                        "4",
                        "5",
                        "8 calls at most"),
                varying("timeout-vs-p99", one("timeout: %s, p99: 80ms"), "79ms", "80ms", "healthy calls time out"),
                varying("timeout-vs-p99", one("timeout: %s, p99: 80ms"), "880ms", "800ms", "11 x the p99"),
                varying(
                        "bulkhead-exceeds-threads",
                        "server-threads: 50\n" + one("timeout: 1s, bulkhead: %s"),
                        "{limit: 20, queue: 30}",
                        "49",
                        "20 running + 30 waiting"),
                varying(
                        "bulkhead-exceeds-pool",
                        "pools: {db: {size: 10}}\n" + one("timeout: 1s, data-source: db, bulkhead: %s"),
                        "11",
                        "10",
                        "11 borrowers to a pool of 10"),
                varying(
                        "bulkhead-below-traffic",
                        one("timeout: 200ms, p99: 70ms, calls-per-second: 100, bulkhead: %s"),
                        "6",
                        "7",
                        "100 calls a second x 70 ms = 7 at once"),
                arguments("no-plan-b", "dependencies: {d: {timeout: 1s}}", one("timeout: 1s"), "when-down"));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("cases")
    void aRuleFindsItsFlawAndNotTheNearMiss(String rule, String trips, String nearMiss, String arithmetic)
            throws IOException {
        assertThat(review(trips)).singleElement().satisfies(finding -> {
            assertThat(finding.rule()).isEqualTo(rule);
            assertThat(finding.message()).contains(arithmetic);
            assertThat(finding.isError()).isEqualTo(rule.matches("no-(default-)?timeout|attempt-exceeds.*|path-.*"));
        });
        assertThat(review(nearMiss)).isEmpty();
    }

    @Test
    void everyRuleHasACase() {
        assertThat(cases().map(each -> each.get()[0]).distinct())
                .containsExactlyElementsOf(
                        Arrays.stream(Rule.values()).map(Rule::id).toList());
    }

    @Test
    void aTimeoutAndAPlanBAreEnoughWhateverTheTimeoutOrTheSharedRetry() throws IOException {
        for (String timeout : List.of("1ms", "1s", "30s", "2h")) {
            assertThat(review("defaults: {retry: 3}\n" + one("timeout: " + timeout)))
                    .isEmpty();
        }
    }

    @Test
    void aFindingPointsAtItsLineUnlessWaived() throws IOException {
        String yaml = "dependencies:\n  d:\n    timeout: 1s\n    breaker: none\n    when-down: 503\n";

        assertThat(review(yaml)).extracting(Finding::line).containsExactly(4);
        assertThat(review(yaml + "    waive: {no-breaker: it is in this process}"))
                .isEmpty();
    }

    @Test
    void aLongCycleEndsAndItsMultipleDoesNotOverflow() throws IOException {
        List<String> ring = IntStream.range(0, 3000)
                .mapToObj(i -> calling("s" + i, "s" + (i + 1) % 3000, 9000, "3"))
                .toList();

        assertThat(review(String.join("===", ring)))
                .filteredOn(finding -> finding.rule().equals("stacked-retries"))
                .hasSize(3000)
                .first()
                .satisfies(finding -> assertThat(finding.message()).contains("x more = over 10^15"));
    }

    private static Arguments varying(String rule, String template, String trips, String nearMiss, String arithmetic) {
        return arguments(rule, template.formatted(trips), template.formatted(nearMiss), arithmetic);
    }

    private static String one(String keys) {
        return "dependencies: {d: {when-down: 503, " + keys + "}}\n";
    }

    private static String calling(String service, String callee, int millis, String attempts) {
        return "service: %s\ndependencies: {%s: {url: 'http://x', when-down: 503, timeout: %dms, attempt-timeout: %dms%s}}\n"
                .formatted(
                        service,
                        callee,
                        millis,
                        millis / 5,
                        attempts.isEmpty() ? "" : ", retry: {backoff: 1ms, attempts: " + attempts + "}");
    }

    private List<Finding> review(String yaml) throws IOException {
        String[] texts = yaml.split("===", -1);
        Path[] files = new Path[texts.length];
        for (int i = 0; i < texts.length; i++) {
            files[i] = Files.writeString(folder.resolve(i + ".yaml"), texts[i]);
        }
        return Review.of(files[0], Arrays.copyOfRange(files, 1, files.length));
    }
}
