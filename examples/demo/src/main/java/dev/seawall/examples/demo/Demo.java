package dev.seawall.examples.demo;

import dev.seawall.config.SeawallConfig;
import dev.seawall.examples.shop.Backends;
import dev.seawall.examples.shop.Shop;
import dev.seawall.examples.shop.WebServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;

/** Scans and drills the travel service, and then drills the bare and the guarded shop. Last, it kills a replica. */
public final class Demo {
    private static final Path REPORTS = Path.of("target", "demo");
    private static final double ENOUGH = 0.99;
    private static final double LOST = 0.5;

    private boolean allHeld = true;

    private Demo() {}

    public static void main(String[] args) throws InterruptedException {
        Demo demo = new Demo();
        try {
            demo.firstFinding();
            demo.shop();
            demo.dyingReplica();
        } catch (IOException | SQLException | RuntimeException e) {
            demo.claim(false, "the demo runs to its end: " + e.getMessage());
        }
        System.exit(demo.allHeld ? 0 : 1);
    }

    private void firstFinding() throws IOException, SQLException, InterruptedException {
        Path folder = Files.createTempDirectory(Files.createDirectories(REPORTS), "travel-");
        try (var backends = new dev.seawall.examples.travel.Backends()) {
            FirstFinding steps =
                    new FirstFinding(backends, folder, Path.of("seawall-agent", "target", "seawall-agent.jar"));
            System.out.println(
                    "1. A travel service runs with no Seawall in it.\n\n$ seawall scan PID --write " + folder + "\n");
            FirstFinding.Output scan = steps.scan("text");
            System.out.println(scan.text());
            claim(
                    scan.text().contains("5 dependencies, 3 with no timeout"),
                    "the scan finds three calls with no timeout");

            System.out.println(
                    "\n2. The drill that the scan wrote makes each of the five hang in turn. That takes 45 s.\n\n$ seawall drill drill.yaml --start ...\n");
            claim(show(steps.drill(false)) == 1, "the bare service fails");
            System.out.println("\n3. The same, with the seawall.yaml that the scan wrote, and the agent.\n");
            claim(show(steps.drill(true)) == 0, "the guarded service passes");
        }
    }

    private static int show(FirstFinding.Output drill) {
        drill.text()
                .lines()
                .filter(line -> drill.exit() > 1 || line.matches("(PASS|FAIL) .*|.* (bounded|threads were at) .*"))
                .forEach(System.out::println);
        return drill.exit();
    }

    private void shop() throws IOException, InterruptedException {
        WebServer pricing = Backends.pricing(0);
        WebServer recommendations = Backends.recommendations(0);
        URI bareProxy;
        URI guardedProxy;
        WebServer bare;
        WebServer guarded;
        // The proxies' ports stay taken until the shops have theirs.
        try (ServerSocket first = freePort();
                ServerSocket second = freePort()) {
            bareProxy = URI.create("http://127.0.0.1:" + first.getLocalPort());
            guardedProxy = URI.create("http://127.0.0.1:" + second.getLocalPort());
            System.setProperty("PRICING_URL", guardedProxy.toString());
            System.setProperty("RECOMMENDATIONS_URL", recommendations.url().toString());
            bare = Shop.bare(0, bareProxy, recommendations.url());
            guarded = Shop.guarded(0, SeawallConfig.load(Path.of("examples", "shop", "seawall.yaml")));
        }

        System.out.println(
                "\n4. In a shop, pricing takes 20 s instead of 40 ms, at 100 requests a second. Only /product needs it.");
        judgeSlowPricing(Act.run(
                slowPricing(bare, bareProxy, pricing),
                slowPricing(guarded, guardedProxy, pricing),
                REPORTS.resolve("pricing")));

        System.out.println("\n5. Payments and reports rise to twice what the shop can serve.");
        judgeOverload(Act.run(overload(bare), overload(guarded), REPORTS.resolve("overload")));

        System.out.println("\nReports:");
        for (String name : List.of("overload-bare", "overload-guarded", "pricing-bare", "pricing-guarded")) {
            System.out.println("  " + REPORTS.resolve(name + ".html").toAbsolutePath());
        }
    }

    private void dyingReplica() throws IOException, InterruptedException {
        System.out.println("\n6. Pricing has three replicas, and one of them dies.");
        DyingReplica run = DyingReplica.run();
        run.replicas().forEach(replica -> System.out.println("  " + replica));
        claim(
                run.bare() > LOST * run.calls() && run.bare() < run.calls(),
                "a round robin loses calls: " + run.bare() + " of " + run.calls() + " succeed");
        claim(
                run.guarded() == run.calls(),
                "the guarded caller notices nothing: " + run.guarded() + " of " + run.calls());
    }

    private static List<String> slowPricing(WebServer shop, URI proxy, WebServer pricing) {
        return flags("""
                --dependency pricing --listen %s --target %s --fault latency=20s
                --url %3$s/product --rate 50 --may-degrade=pricing --expect EUR
                --url %3$s/cart --rate 50
                --warm-up 8s --healthy-for 4s --fault-for 10s --recover-within 12s
                """.formatted(proxy, pricing.url(), shop.url()));
    }

    private static List<String> overload(WebServer shop) {
        return flags("""
                --overload 4x
                --url %1$s/checkout --method POST --rate 8
                --url %1$s/report --rate 32 --may-degrade=overload
                --warm-up 2s --healthy-for 3s --step-for 7s --recover-within 15s
                """.formatted(shop.url()));
    }

    private void judgeSlowPricing(Act act) {
        act.print();
        claim(act.bare().figures("fault", "/cart").success() < LOST, "the bare shop loses /cart");
        claim(
                act.guarded().figures("fault", "/cart").success() >= ENOUGH
                        && act.guarded().figures("fault", "/product").success() >= ENOUGH,
                "the guarded shop answers at least 99% of both pages within 1 s");
        DrillRun.Check recovered = act.guarded().check("recovered");
        claim(recovered.passed(), "prices come back by themselves: " + recovered.detail());
    }

    private void judgeOverload(Act act) {
        act.print();
        claim(act.bare().figures("overload", "POST /checkout").success() < LOST, "the bare shop loses payments");
        claim(
                act.guarded().figures("overload", "POST /checkout").success() >= ENOUGH,
                "the guarded shop takes at least 99% of payments within 1 s");
        DrillRun.Figures reports = act.guarded().figures("overload", "/report");
        claim(reports.errors() > 0, "it sheds reports instead: " + reports.errors() + " of " + reports.sent());
    }

    private void claim(boolean held, String what) {
        allHeld &= held;
        System.out.println((held ? "  ok      " : "  FAILED  ") + what);
    }

    private static List<String> flags(String text) {
        return List.of(text.strip().split("\\s+", -1));
    }

    private static ServerSocket freePort() throws IOException {
        return new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
    }
}
