package dev.seawall.cli.drill;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.Gson;
import dev.seawall.cli.Run;
import java.io.IOException;
import java.io.StringWriter;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Whole drills on real sockets. They mostly wait, so they run side by side. */
@Tag("alone")
@Execution(ExecutionMode.CONCURRENT)
class DrillTest {
    @TempDir
    Path folder;

    ToyService shop;
    StringWriter terminal = new StringWriter();

    @BeforeEach
    void start() throws IOException {
        shop = new ToyService();
    }

    @AfterEach
    void stop() {
        shop.close();
    }

    @Test
    void aServiceWithATimeoutPassesAndTheReportsKeepSecretsAndEscapeNames() throws IOException {

        Run run = drillPricing(
                "stalled-body",
                "--url",
                shop.url("/order?a=1&b='2'"),
                "--name",
                "<script>order</script>",
                "--header",
                "Authorization: Bearer s3cret",
                "--body",
                "card=4111");

        assertThat(run.exit()).as(run.out() + run.err()).isZero();
        assertThat(report().experiments().get(0).checks())
                .extracting(Report.Check::name)
                .containsExactly("bounded", "survived", "survived", "traffic", "recovered");
        Report.Figures product = report().phases().get(2).requests().get(0);
        assertThat(product.degraded()).isEqualTo(product.sent()).isPositive();
        assertThat(product.p50Ms()).isGreaterThanOrEqualTo(499);
        assertThat(shop.orders).containsExactly("POST Bearer s3cret card=4111");
        String html = Files.readString(folder.resolve("r.html"));
        assertThat(html).contains("&lt;script&gt;order", "<polyline").doesNotContain("<script", "src=", "href=");
        assertThat(html + Files.readString(folder.resolve("r.json")) + run.out() + run.err())
                .doesNotContain("s3cret", "card=4111", "a=1");
    }

    @Test
    void aServiceWithNoTimeoutLosesAnUnrelatedPage() throws IOException {
        shop.timeoutMillis = 0;
        Run run = drillPricing(
                "latency=30s",
                "--pid",
                String.valueOf(ProcessHandle.current().pid()),
                "--package",
                "dev.seawall.cli.drill");

        assertThat(run.exit()).as(run.out() + run.err()).isEqualTo(1);
        assertThat(failedChecks()).containsExactly("bounded", "survived");
        assertThat(run.out())
                .containsPattern(
                        "\\d+ threads were at dev.seawall.cli.drill.ToyService.price\\(ToyService.java:\\d+\\), in java.net.Socket");
        assertThat(Files.readString(folder.resolve("r.html"))).contains("ToyService.price(");
    }

    @Test
    void aFaultThatCouldNotApplyDoesNotPass() {
        shop.pricingSendsNoBody = true;

        Run run = drillPricing("stalled-body");

        assertThat(run.exit()).isEqualTo(3);
        assertThat(run.out()).contains("The fault could not apply").doesNotContain("PASS");
    }

    @Test
    void errorsAreSplitByStatus() throws IOException {
        Run run = drillPricing("reset", "--url", shop.url("/busy"));

        assertThat(run.out()).contains("5 x 503, 5 x 504");
        assertThat(report().phases().get(1).requests().get(2).errorsByStatus()).isEqualTo(Map.of(503, 5, 504, 5));
    }

    @Test
    void aServiceThatDoesNotComeUpIsInconclusiveAndItsCommandIsStopped() throws IOException {
        String url = "http://127.0.0.1:" + shop.proxyPort;
        Path pid = folder.resolve("pid");

        assertThat(drill("--url", url, "--overload", "2x", "--wait-for", "1ms").out())
                .contains("could not connect to 127.0.0.1:", "--start");
        assertThat(drill("--url", url, "--overload", "2x", "--start", "echo no database; exit 7"))
                .satisfies(run -> {
                    assertThat(run.exit()).isEqualTo(3);
                    assertThat(run.out()).contains("ended with code 7", "r-service.log");
                });
        assertThat(folder.resolve("r-service.log")).hasContent("no database");
        drill(
                "--url",
                url,
                "--overload",
                "2x",
                "--wait-for",
                "2s",
                "--start",
                "sleep 60 & echo $! > '" + pid + "'; wait");
        long child = Long.parseLong(Files.readString(pid).strip());
        assertThat(ProcessHandle.of(child).flatMap(process -> process.info().command()))
                .isEmpty();
        assertThat(drill("--url", shop.url("/cart"), "--overload", "2x", "--start", "true")
                        .err())
                .contains("listens on the requests' ports already");
    }

    @Test
    void aRetryStormFails() throws IOException {
        shop.attempts = 5;
        Run run = drillPricing("reset");

        assertThat(failedChecks()).as(run.out() + run.err()).containsExactly("traffic");
        assertThat(report().experiments().get(0).checks().get(2).value()).isBetween(3.5, 6.5);
    }

    @Test
    void aFallbackThatNeverEndsIsNoRecoveryAndLaterFaultsAreNotRun() throws IOException {
        shop.givesUpForGood = true;
        shop.timeoutMillis = 0;
        Run run = drillPricing("reset,black-hole");

        assertThat(run.exit()).as(run.out() + run.err()).isEqualTo(1);
        assertThat(failedChecks()).as(run.out() + run.err()).containsExactly("recovered");
        assertThat(report().experiments().get(1).reason()).contains("had not recovered");
    }

    @Test
    void aServiceThatQueuesWithoutLimitFailsTheRamp() throws IOException {
        Run run = drill("--url", shop.url("/report"), "--may-degrade", "--overload", "10x");

        assertThat(run.exit()).as(run.out() + run.err()).isEqualTo(1);
        assertThat(failedChecks()).contains("bounded");
    }

    @Test
    void aServiceThatWasUnhealthyToBeginWithIsInconclusive() {
        Run run = drillPricing("reset", "--url", shop.url("/missing"));

        assertThat(run.exit()).isEqualTo(3);
        assertThat(run.out()).contains("unhealthy before any fault", "/missing", "404");
    }

    @Test
    void aServiceThatBypassesTheProxyIsInconclusive() {
        shop.bypassesProxy = true;
        shop.timeoutMillis = 0;
        Run run = drillPricing("reset");

        assertThat(run.exit()).isEqualTo(3);
        assertThat(run.out()).contains("No traffic went through the proxy", ":" + shop.proxyPort);
    }

    @Test
    void aGeneratorThatFallsBehindIsInconclusive() {
        terminal = new StringWriter() {
            @Override
            public void write(String text, int offset, int length) {
                try {
                    Thread.sleep(text.contains(" s  healthy") ? 1500 : 0);
                } catch (InterruptedException e) {
                    Thread.currentThread().interrupt();
                }
            }
        };
        Run run = drillPricing("reset");

        assertThat(run.exit()).isEqualTo(3);
        assertThat(run.out()).contains("could not keep up");
    }

    @ParameterizedTest
    @CsvSource({
        "NONE, false, 'POST /charges/*: was sent 2 times where health needs 1, with no idempotency key'",
        "NEW_EACH_TIME, false, each time with a new idempotency key",
        "ONE, true, nothing was sent twice without one key"
    })
    void aPaymentThatIsRepeatedWithoutOneKeyFails(ToyService.Key key, boolean passes, String words) {
        shop.key = key;
        Run run = drill(
                "--fault=lost-response",
                "--dependency=pricing",
                "--listen",
                shop.proxyPort,
                "--target",
                shop.pricingPort(),
                "--url",
                shop.url("/pay"),
                "--may-degrade");

        assertThat(run.exit()).as(run.out() + run.err()).isEqualTo(passes ? 0 : 1);
        assertThat(run.out()).contains(words).doesNotContain("charges/4111", "card=4111");
    }

    @Test
    void backgroundWorkThatDoesNotSettleFails_andAComparisonSaysThatItGotWorse() throws IOException {
        assertThat(drillPricing("status 503", "--settled", "true").exit()).isZero();
        String onlyOnce = "mkdir '" + folder.resolve("settled") + "'";

        Run run = drillPricing(
                "status 503",
                "--settled",
                onlyOnce,
                "--compare",
                folder.resolve("r.json").toString());

        assertThat(failedChecks()).as(run.out() + run.err()).containsExactly("settled");
        // A p50 can be worse too: the JDK's server takes 40 ms on a connection that is used again at once.
        long worse = run.out().lines().filter(line -> line.contains("  worse ")).count();
        assertThat(run.out())
                .containsPattern("status 503 +settled +worse +ok +failed")
                .contains("figures, " + worse + " got worse");
        assertThat(Files.readString(folder.resolve("r.html"))).contains("<tr class=\"worse\"><td>settled");
    }

    @Test
    void aDependencyThatIsOnlyWrittenToCountsAsTraffic() throws IOException {
        try (ServerSocket broker = new ServerSocket(0, 5, InetAddress.getLoopbackAddress())) {
            Run run = drill(
                    "--fault=black-hole",
                    "--dependency=broker",
                    "--listen",
                    shop.proxyPort,
                    "--target",
                    broker.getLocalPort(),
                    "--url",
                    shop.url("/publish"));

            assertThat(run.exit()).as(run.out() + run.err()).isZero();
        }
    }

    private Run drillPricing(String faults, String... more) {
        List<Object> flags = new ArrayList<>(List.of("--fault", faults, "--dependency", "pricing"));
        flags.addAll(List.of("--listen", shop.proxyPort, "--target", shop.pricingPort()));
        flags.addAll(List.of("--url", shop.url("/product"), "--rate", 8, "--may-degrade=pricing", "--expect", "EUR"));
        flags.addAll(List.of("--url", shop.url("/cart"), "--rate", 5));
        flags.addAll(List.of(more));
        return drill(flags.toArray());
    }

    private Run drill(Object... flags) {
        List<Object> all = new ArrayList<>(List.of("drill", "--limit=2s", "--warm-up=1900ms", "--healthy-for=1s"));
        all.addAll(List.of("--fault-for=2s", "--step-for=2s", "--recover-within=2s"));
        all.addAll(List.of("--json", folder.resolve("r.json"), "--html", folder.resolve("r.html")));
        all.addAll(List.of(flags));
        return Run.of(terminal, all.toArray());
    }

    private Report report() throws IOException {
        return new Gson().fromJson(Files.readString(folder.resolve("r.json")), Report.class);
    }

    private List<String> failedChecks() throws IOException {
        return report().experiments().get(0).checks().stream()
                .filter(check -> !check.passed())
                .map(Report.Check::name)
                .toList();
    }
}
