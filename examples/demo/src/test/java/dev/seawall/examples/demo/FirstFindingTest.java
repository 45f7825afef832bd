package dev.seawall.examples.demo;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.Gson;
import dev.seawall.examples.travel.Backends;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FirstFindingTest {
    private static final Path AGENT = Path.of("../../seawall-agent/target/seawall-agent.jar");

    @TempDir
    Path folder;

    record Found(String host, int port, String client, Long timeoutMs, Boolean guarded, List<String> callers) {}

    record Scan(List<Found> dependencies) {}

    private static String lineWith(String method, String code) throws IOException {
        List<String> source = Files.readAllLines(Path.of("src/main/java/dev/seawall/examples/travel/Clients.java"));
        int index = IntStream.range(0, source.size())
                .filter(each -> source.get(each).contains(code))
                .findFirst()
                .orElseThrow();
        return "dev.seawall.examples.travel.Clients." + method + "(Clients.java:" + (index + 1) + ")";
    }

    @Test
    @Tag("again")
    void theScanFindsAllFiveWithTheirLinesAndTimeouts() throws Exception {
        try (Backends backends = new Backends()) {
            FirstFinding.Output scan = new FirstFinding(backends, folder, AGENT).scan("json");

            assertThat(scan.exit()).as(scan.text()).isEqualTo(1);
            List<Found> found = new Gson().fromJson(scan.text(), Scan.class).dependencies();
            assertThat(found)
                    .map(each -> each.host() + ", " + each.client() + ", " + each.timeoutMs() + ", " + each.guarded())
                    .containsExactly(
                            "bookings, H2 JDBC, 0, false",
                            "rates, HttpURLConnection, 0, false",
                            "seats, null, 0, false",
                            "reviews, OkHttp, 10000, false",
                            "weather, Apache HttpClient 5, 3000, false");
            assertThat(found).map(Found::port).containsExactlyInAnyOrderElementsOf(backends.ports());
            assertThat(found.get(0).callers()).contains(lineWith("bookings", "executeQuery"));
            assertThat(found.get(1).callers()).contains(lineWith("rates", "openStream"));
            assertThat(found.get(2).callers()).containsExactly(lineWith("seats", "socket.getInputStream"));
            assertThat(found.get(3).callers()).contains(lineWith("reviews", ".execute())"));
            assertThat(found.get(4).callers()).containsExactly(lineWith("weather", "apache.execute"));
        }
    }

    @Test
    @Tag("alone")
    @Tag("long")
    void theScansFilesLeadToAFailingAndThenAPassingDrill() throws Exception {
        try (Backends backends = new Backends()) {
            FirstFinding steps = new FirstFinding(backends, folder, AGENT);
            steps.scan("text");

            FirstFinding.Output bare = steps.drill(false);
            assertThat(bare.exit()).as(bare.text()).isEqualTo(1);
            assertThat(bare.text())
                    .contains("FAIL  rates", "threads were at " + lineWith("rates", "openStream"))
                    .doesNotContain("Unknown Source");
            FirstFinding.Output guarded = steps.drill(true, "--limit=2s"); // a test's machine may stall for a moment
            assertThat(guarded.exit()).as(guarded.text()).isZero();
        }
    }
}
