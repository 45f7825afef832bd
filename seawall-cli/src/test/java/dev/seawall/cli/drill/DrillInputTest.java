package dev.seawall.cli.drill;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.seawall.cli.Run;
import dev.seawall.config.internal.tree.Node;
import dev.seawall.config.internal.tree.YamlTree;
import dev.seawall.testservers.PrivateServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DrillInputTest {
    private static final Path EXAMPLE = Path.of("../examples/node/drill.yaml");

    @TempDir
    Path folder;

    @Test
    void theExampleGivesItsPlanOnLoopback() {
        assertThat(Run.of("drill", EXAMPLE, "--dry-run").out())
                .contains("localhost:9101 -> localhost:9100", "[latency 30 s, black hole, reset, stalled body]")
                .contains("/product at 20/s, may degrade for [pricing], expects 'EUR'");
    }

    @Test
    void aFileAsPeopleTypeItGivesTheSamePlan() throws IOException {
        String typed = "\uFEFF"
                + Files.readString(EXAMPLE)
                        .replace("\n", "\r\n")
                        .replace("fault-for: 5s", "faultFor: PT5S")
                        .replace("black-hole", "Black Hole")
                        .replace("30s", "0.5 min")
                        .replace("rate: 20", "rate: 20/s");

        assertThat(dryRun(typed)).isEqualTo(Run.of("drill", EXAMPLE, "--dry-run"));
    }

    @Test
    void aFlagReplacesTheFilesKey() {
        assertThat(Run.of("drill", EXAMPLE, "--fault=refuse", "--dry-run").out())
                .contains("with [refuse]");
    }

    @Test
    void everyProblemIsReportedAtOnceWithItsLineAndNoHeaderValue() throws IOException {
        Run run = dryRun("""
                limit: 200
                requests:
                  - url: /cart
                    rat: 5
                    headers: {Host: s3cret}
                    may-degrade: pricing
                """);

        assertThat(run.exit()).isEqualTo(2);
        assertThat(run.err())
                .contains(":1: limit: '200'", ":3: url:", ":4: unknown key 'rat'", ":5: headers:", ":6: may-degrade")
                .doesNotContain("s3cret");
    }

    @Test
    void aDrillPastTheLimitsIsRefused() {
        Run run = Run.of("drill", "--url=http://127.0.0.1:9102/", "--rate=10000", "--overload=100x", "--dry-run");

        assertThat(run.exit()).isEqualTo(2);
        assertThat(run.err()).contains("split the drill");
    }

    @Test
    void aTakenPortIsNamed() throws IOException {
        try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                ToyService shop = new ToyService()) {
            String port = String.valueOf(taken.getLocalPort());
            Run run = Run.of(
                    "drill",
                    "--dependency=db",
                    "--listen",
                    port,
                    "--target",
                    shop.pricingPort(),
                    "--url",
                    shop.url("/"));

            assertThat(run.exit()).isEqualTo(2);
            assertThat(run.err().lines()).last().asString().contains("db: ", port);
        }
    }

    @Test
    void faultsAndReplicasAreReadAsPeopleTypeThem() throws IOException {
        assertThat(dryRun("""
                dependencies:
                  stock:
                    listen: [9201, 9202]
                    target: 9200
                    faults: [Lost Response, status=503, errors 30 %, errors on /Items, quota 20, flapping, latency 2 s on /a]
                requests: {url: "http://127.0.0.1:9102/"}
                """).out())
                .contains("localhost:9201 -> localhost:9200, localhost:9202 -> localhost:9200")
                .contains(
                        "[lost response, status 503, status 500 for 30%, status 500 on /Items, quota 20/s, reset on and off every 2 s, latency 2 s on /a]");
        assertThat(dryRun("""
                dependencies:
                  stock: {listen: [9201, 9202, 9203], target: [9200, 9199]}
                faults:
                  - status 200
                  - errors 30
                  - refuse on /a
                  - reset 5s
                  - errors on prices
                """).err())
                .contains(
                        ":2: give 'listen'",
                        ":4: faults: '200'",
                        ":5: faults: '30'",
                        ":6: faults: A closed port",
                        ":7: faults: unknown",
                        ":8: faults: A path");
    }

    @Test
    void theEnvironmentIsSentAndNeverShown() throws Exception {
        String yaml = """
                requests:
                  - url: ${SHOP}/bot${TOKEN}/send?key=k3y
                    headers: {Authorization: "Bearer ${TOKEN}", Note: '\\${TOKEN} ${UNSET:none}'}
                    expect: ${TOKEN}
                overload: 2x
                """;
        EnvironmentValues environment =
                new EnvironmentValues(Map.of("SHOP", "http://127.0.0.1:9102", "TOKEN", "s3$cret")::get);
        Node.Block file = YamlTree.documents("drill.yaml", yaml.getBytes(UTF_8), text -> text)
                .get(0);

        Plan plan = PlanReader.read(file, new DrillFlags().settings(), environment, false);

        assertThat(plan.pages().get(0).request().uri()).hasToString("http://127.0.0.1:9102/bots3$cret/send?key=k3y");
        assertThat(plan.pages().get(0).request().headers().map().values())
                .containsExactly(List.of("Bearer s3$cret"), List.of("${TOKEN} none"));
        assertThat(TextReport.of(plan) + plan.pages().get(0).name())
                .contains("${SHOP}/bot${TOKEN}/send")
                .doesNotContain("cret", "k3y");
        assertThat(dryRun(yaml.replace("SHOP", "SEAWALL_NOT_SET")).err())
                .contains(":2: url: the environment has no SEAWALL_NOT_SET");
    }

    @Test
    void aFilesCommandsRunOnlyWhenTheCommandLineAllowsIt() throws IOException {
        Path mark = folder.resolve("ran");
        Path file = Files.writeString(folder.resolve("drill.yaml"), """
                requests: {url: "http://127.0.0.1:%d/"}
                overload: 2x
                start: touch '%s'; exit 1
                settled: [test, -e, x]
                """.formatted(PrivateServer.freePort(), mark));

        assertThat(Run.of("drill", file).err())
                .contains(":3: start: this runs a command", ":4: settled: this runs a command");
        assertThat(mark).doesNotExist();
        Run.of(
                "drill",
                file,
                "--allow-commands",
                "--json",
                folder.resolve("r.json"),
                "--html",
                folder.resolve("r.html"));
        assertThat(mark).exists();
    }

    @Test
    void whatIsNoReportCannotBeCompared() throws IOException {
        for (String text : List.of("", "[1]", "{}", "{\"experiments\": [", "<html>")) {
            assertThat(Run.of(
                                    "drill",
                                    EXAMPLE,
                                    "--dry-run",
                                    "--compare",
                                    Files.writeString(folder.resolve("old.json"), text))
                            .err())
                    .contains("is not the JSON that a drill writes");
        }
    }

    private Run dryRun(String yaml) throws IOException {
        return Run.of("drill", Files.writeString(folder.resolve("drill.yaml"), yaml), "--dry-run");
    }
}
