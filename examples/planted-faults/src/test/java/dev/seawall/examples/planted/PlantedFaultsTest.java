package dev.seawall.examples.planted;

import static org.assertj.core.api.Assertions.assertThat;

import dev.seawall.cli.Seawall;
import dev.seawall.testservers.PrivateServer;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.IntUnaryOperator;
import java.util.regex.Pattern;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each test runs the whole of {@code drill.yaml}, on ports of its own. */
@Tag("alone")
@Tag("long")
@Timeout(400)
@Execution(ExecutionMode.CONCURRENT)
class PlantedFaultsTest {
    @TempDir
    Path folder;

    @SuppressWarnings("try")
    private String drill(Set<Flaw> flaws) throws IOException {
        Map<Integer, Integer> taken = new HashMap<>();
        IntUnaryOperator ports = port -> taken.computeIfAbsent(port, any -> PrivateServer.freePort());
        Path file = Files.writeString(
                folder.resolve("drill.yaml"),
                Pattern.compile("93\\d\\d")
                        .matcher(Files.readString(Path.of("drill.yaml")))
                        .replaceAll(port -> String.valueOf(ports.applyAsInt(Integer.parseInt(port.group())))));
        StringWriter out = new StringWriter();
        try (Service service = new Service(flaws, ports)) {
            Seawall.commandLine()
                    .setOut(new PrintWriter(out))
                    .setErr(new PrintWriter(out))
                    .execute(
                            "drill",
                            file.toString(),
                            "--allow-commands",
                            "--json=" + folder.resolve("r.json"),
                            "--html=" + folder.resolve("r.html"));
        }
        return out.toString();
    }

    @RepeatedTest(10)
    void theMendedServicePasses() throws IOException {
        assertThat(drill(Set.of())).contains("Verdict: pass");
    }

    @ParameterizedTest
    @CsvSource({
        "NO_TIMEOUT, pricing: latency, bounded",
        "TIMEOUT_WITHOUT_BODY, pricing: stalled body, bounded",
        "NO_BULKHEAD, pricing: latency, survived",
        "RETRY_STORM, pricing: reset, traffic",
        "STUCK_FALLBACK, pricing: latency, recovered",
        "LEAKED_PERMIT, pricing: latency, recovered",
        "WHOLE_BREAKER, pricing: status 500 on /prices, partial",
        "BLIND_ROUND_ROBIN, stock (1 of 3): refuse, partial",
        "RETRIED_POST, payments: lost response, repeated",
        "NEW_KEY_EACH_RETRY, payments: lost response, repeated",
        "LISTENER_SKIPS, ledger: status 503, settled",
        "JOB_KEEPS_LOCK, ledger: status 503, settled"
    })
    void eachFlawFailsTheCheckThatIsMeantForIt(Flaw flaw, String experiment, String check) throws IOException {
        assertThat(drill(Set.of(flaw)))
                .containsPattern("FAIL  " + Pattern.quote(experiment) + ".*(\\R  .*)*\\R  FAIL  " + check);
    }
}
