package dev.seawall.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.seawall.config.internal.ConfigFiles;
import dev.seawall.config.internal.model.Key;
import dev.seawall.config.internal.model.Keys;
import dev.seawall.config.internal.model.Service;
import dev.seawall.config.internal.model.ServiceReader;
import dev.seawall.config.internal.model.Values;
import dev.seawall.config.internal.tree.FlatTree;
import dev.seawall.config.internal.tree.Node;
import dev.seawall.config.internal.tree.Origin;
import dev.seawall.config.internal.tree.UnusableInput;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ReadingTest {
    static final Path CHECKOUT = Path.of("src/test/resources/checkout.yaml");

    @TempDir
    Path folder;

    @Test
    void layersMergeKeyByKeyAndEachValueKnowsItsOrigin() throws Exception {
        Files.writeString(folder.resolve("org.yaml"), "defaults:\n  timeout: 10s\n  retry: {max-backoff: 5s}");
        Values values = read("""
                extends: org.yaml
                defaults:
                  retry: {backoff: 50ms}
                dependencies:
                  d:
                    timeout: 120s
                    retry: {attempts: 2}
                    breaker: 40%
                """).dependencies().get("d").values();

        assertThat(List.<Key<?>>of(Keys.TIMEOUT, Keys.ATTEMPTS, Keys.BACKOFF, Keys.MAX_BACKOFF, Keys.WINDOW))
                .map(key -> values.get(key) + " "
                        + values.origin(key).orElseThrow().toString().replace(folder + "/", ""))
                .containsExactly(
                        "PT2M s.yaml:6", "2 s.yaml:7", "PT0.05S s.yaml:3", "PT5S org.yaml:3", "PT4M Guard.standard");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"200ms", "0.2 s", "PT0.2S", "pt0.2s", "200 MS", "'200\u00a0ms'", ".2 seconds", "${UNSET_X:200ms}"
            })
    void durationsAsPeopleTypeThem(String typed) throws Exception {
        assertThat(read("dependencies:\n  d:\n    timeout: " + typed)
                        .dependencies()
                        .get("d")
                        .values()
                        .get(Keys.TIMEOUT))
                .isEqualTo(Duration.ofMillis(200));
    }

    @Test
    void aFileAsPeopleSaveItGivesTheSameSettings() throws Exception {
        String clean = Files.readString(CHECKOUT);
        String typed = "\uFEFF---\n"
                + clean.replace("attempt-timeout", "attemptTimeout")
                        .replace("server-threads", "SERVER_THREADS")
                        .replace("0.5", "50%")
                        .replace("critical", "Critical")
                        .replace("none", "OFF")
                        .replace("true", "Yes")
                        .replace("POST /", "post  /")
                        .replace("[pricing, orders-db]", "pricing, orders-db")
                        .replace("bulkhead: 20", "bulkhead.limit: '20'")
                        .replace("\n", "  \r\n");

        assertThat(settings(read(typed))).isEqualTo(settings(read(clean)));
    }

    @Test
    void aSpringFileGivesTheSameSettingsAndItsProfilesAreLeftOut() throws Exception {
        String clean = Files.readString(CHECKOUT);
        String spring = "spring.application.name: checkout\nserver: {port: 80}\nseawall.server-threads: 200\nseawall:\n"
                + clean.replaceFirst("(?s).*?defaults", "defaults")
                        .replace("POST /checkout", "'[POST /checkout]'")
                        .indent(2)
                + "---\nspring.config.activate.on-profile: dev\nseawall.dependencies.pricing.timeout: 9s\n";

        assertThat(settings(read(spring))).isEqualTo(settings(read(clean)));
    }

    @Test
    void flatPropertiesFeedTheSameModel() throws Exception {
        Origin environment = new Origin("environment", 0);
        FlatTree tree = new FlatTree(environment);
        Map.of(
                        "dependencies.a.timeout", "1s",
                        "dependencies[b.example].retry.attempts", "2",
                        "routes[GET /x].calls[0]", "a",
                        "routes[GET /x].calls[1][0]", "b.example")
                .forEach((name, value) ->
                        tree.put(new Node.Entry(environment, name, new Node.Text(environment, value))));

        assertThat(settings(ServiceReader.read(List.of(tree.block())))).isEqualTo(settings(read("""
                dependencies: {a: {timeout: 1s}, b.example: {retry: 2}}
                routes: {GET /x: {calls: [a, [b.example]]}}
                """)));
    }

    @Test
    void anchorsAndMergeKeysWork() throws Exception {
        Service service = read("dependencies:\n  a: &a {timeout: 1s, bulkhead: 5}\n  b: {<<: *a, bulkhead: 7}");

        assertThat(settings(service)).containsEntry("b timeout", "PT1S").containsEntry("b bulkhead.limit", "7");
    }

    @Test
    void everyProblemIsReportedAtOnceWithItsLineAndTheNearestName() {
        assertThatThrownBy(() -> read("""
                dependencies:
                  pricing:
                    timout: 1s
                    attempt-timeout: 200
                    attempts: 3
                    bulkhead: [20]
                    breaker: {window: 1s, Window: 2s}
                  pricing: {}
                retry: {attempts: 3}
                routes:
                  /x: {calls: [priceing]}
                """))
                .isInstanceOfSatisfying(
                        UnusableInput.class,
                        e -> assertThat(e.problems())
                                .map(problem -> problem.replace(folder + "/s.yaml:", ""))
                                .satisfiesExactlyInAnyOrder(
                                        p -> assertThat(p)
                                                .isEqualTo("3: unknown key 'timout'; the nearest is 'timeout'"),
                                        p -> assertThat(p).startsWith("4: attempt-timeout: '200' has no unit"),
                                        p -> assertThat(p)
                                                .startsWith("5:")
                                                .contains("under 'hedge' or 'retry' in a dependency"),
                                        p -> assertThat(p).startsWith("6: bulkhead.limit: expected one value"),
                                        p -> assertThat(p).startsWith("7: 'breaker.window' is given twice"),
                                        p -> assertThat(p).startsWith("8: 'pricing' is given twice"),
                                        p -> assertThat(p).startsWith("9:").contains("belongs in a dependency"),
                                        p -> assertThat(p).startsWith("11:").endsWith("the nearest is 'pricing'")));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            timeout: 0s                            | above zero
            timeout: -1s                           | will not do
            timeout: 999999999999d                 | a year at most
            timeout: '1,5s'                        | will not do
            timeout: '${UNSET_X}'                  | variable is not set
            timeout:                               | has no value
            bulkhead: 1.000                        | no separators
            bulkhead: 99999999999                  | will not do
            breaker: {failure-ratio: 50}           | such as 0.5 or 50%
            url: 'pricing:8080'                    | in full
            retry: {backoff: 3s, max-backoff: 1s}  | above its maximum
            retry: none, retry.attempts: 2         | both 'none' and given settings
            retry: 2, hedge: 50ms                  | keep one
            hedge: {attempts: 2}                   | give one of
            rate-limit: {period: 1s}               | how many
            waive: {no-breaker: ''}                | has no value
            waive: {no-timeout: please}            | unknown key
            """)
    void aBadValueNamesItsCause(String keys, String cause) {
        assertThatThrownBy(() -> read("dependencies: {d: {" + keys + " }}"))
                .hasMessageContaining("s.yaml:1: ")
                .hasMessageContaining(cause);
    }

    @Test
    void inputPastTheLimitsIsRefused() {
        StringBuilder bomb = new StringBuilder("a0: &a0 [x, x, x, x, x, x, x, x]\n");
        for (int i = 1; i < 12; i++) {
            bomb.append("a%d: &a%d [%s]\n".formatted(i, i, ("*a" + (i - 1) + ",").repeat(8)));
        }
        assertThatThrownBy(() -> read(bomb.toString())).hasMessageContaining("aliases written out");
        assertThatThrownBy(() -> read("a: " + "[".repeat(50_000))).hasMessageContaining("nested more than");
        assertThatThrownBy(() -> read("a: &a {<<: *a}")).hasMessageContaining("nested more than");
        assertThatThrownBy(() -> read("#".repeat(3 << 20))).hasMessageContaining("2 MiB");
        assertThatThrownBy(() -> read("extends: s.yaml")).hasMessageContaining("extend each other");
        assertThatThrownBy(() -> read("extends: gone.yaml")).hasMessageContainingAll("s.yaml:1", "no such file");
        assertThatThrownBy(() -> read("# nothing")).hasMessageContaining("empty");
    }

    @Test
    void aNoBreakSpaceThatBreaksTheSyntaxIsNamed() {
        assertThatThrownBy(() -> read("dependencies:\n  d:\n    timeout:\u00a01s\n    bulkhead: 2"))
                .hasMessageContaining("line 3 has a no-break space");
    }

    private Service read(String yaml) throws Exception {
        return ServiceReader.read(ConfigFiles.layers(Files.writeString(folder.resolve("s.yaml"), yaml)));
    }

    private static Map<String, String> settings(Service service) {
        Map<String, String> all = new TreeMap<>();
        Keys.SERVICE.keys().forEach(key -> note(all, "top", service.values(), key));
        service.dependencies()
                .forEach((name, each) -> Keys.DEPENDENCY.keys().forEach(key -> note(all, name, each.values(), key)));
        service.routes().forEach(each -> Keys.ROUTE.keys().forEach(key -> note(all, each.name(), each.values(), key)));
        return all;
    }

    private static void note(Map<String, String> all, String block, Values values, Key<?> key) {
        values.find(key)
                .ifPresent(value -> all.put(block + " " + key, value.toString().replaceAll("where=[^]]*", "")));
    }
}
