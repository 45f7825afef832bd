package dev.seawall.cli.check;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.seawall.cli.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CheckCommandTest {
    @TempDir
    Path folder;

    @Test
    void theTableHasARowForEachDependency() {
        Run run = Run.of("check", "--strict", "../seawall-config/src/test/resources/checkout.yaml");

        assertThat(run.exit()).isZero();
        assertThat(run.out().replaceAll("  +", "|"))
                .contains(
                        "pricing|1 s|checkout.yaml:8|200 ms|3 tries if safe|50% of 4 in 10 s|20|-|the page shows no",
                        "orders-db|300 ms|checkout.yaml:17|-|none|standard|100|main|the order is refused",
                        "0 errors, 0 warnings");
    }

    @Test
    void theExitCodeFollowsTheWorstFinding() throws IOException {
        Path warning = write("w.yaml", "dependencies: {d: {timeout: 1s}}");
        Path waived = write("v.yaml", "dependencies: {d: {timeout: 1s, waive: {no-plan-b: a batch job}}}");

        assertThat(Run.of("check", warning).exit()).isZero();
        assertThat(Run.of("check", "--strict", warning).exit()).isEqualTo(1);
        assertThat(Run.of("check", write("e.yaml", "dependencies: {d: }")).exit())
                .isEqualTo(1);
        assertThat(Run.of("check", "--strict", waived)).satisfies(run -> {
            assertThat(run.exit()).isZero();
            assertThat(run.out()).contains("waived [no-plan-b] a batch job");
        });
    }

    @Test
    void everyFilesProblemsAreUnusableInput() throws IOException {
        Run run = Run.of("check", write("a.yaml", "servce: a"), folder.resolve("gone.yaml"), folder);

        assertThat(run.exit()).isEqualTo(2);
        assertThat(run.err())
                .contains("a.yaml:1: unknown key 'servce'", "gone.yaml: no such file", "a folder with no seawall.yaml");
        assertThat(Run.of("check").err()).startsWith("seawall.yaml: no such file");
    }

    @Test
    void jsonHasTheFiveFields() throws IOException {
        Path file = write("a.yaml", "dependencies:\n  d:\n    when-down: 503");
        JsonObject finding = JsonParser.parseString(
                        Run.of("check", "--format", "json", file).out())
                .getAsJsonObject()
                .getAsJsonArray("findings")
                .get(0)
                .getAsJsonObject();

        assertThat(finding.keySet()).containsExactly("rule", "severity", "file", "line", "message");
        assertThat(finding.toString())
                .contains("\"rule\":\"no-timeout\",\"severity\":\"error\"", "a.yaml\",\"line\":2");
    }

    @Test
    void mermaidLinksServicesAndKeepsNamesAsText() throws IOException {
        Path a =
                write("a.yaml", "service: a\ndependencies: {b: {timeout: 1s}}\nroutes: {/x: {deadline: 2s, calls: b}}");
        Path b = write("b.yaml", "service: b\ndependencies: {'\"]<b>': {timeout: 80ms, retry: none}}");

        assertThat(Run.of("check", "--format=mermaid", a, b).out()).isEqualToNormalizingNewlines("""
                flowchart LR
                  n0["a"]
                  n1(["/x"])
                  n1 -->|"calls 1 s of 2 s"| n0
                  n2["b"]
                  n0 -->|"1 s, 3 attempts"| n2
                  n3("#34;#93;#60;b#62;")
                  n2 -->|"80 ms"| n3
                """);
    }

    private Path write(String name, String yaml) throws IOException {
        return Files.writeString(folder.resolve(name), yaml);
    }
}
