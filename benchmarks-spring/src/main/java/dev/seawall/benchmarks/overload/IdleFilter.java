package dev.seawall.benchmarks.overload;

import java.io.IOException;
import java.io.InputStream;
import java.net.Proxy;
import java.net.URI;
import java.net.URL;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** What the filter costs an empty handler in Spring MVC, in rounds that alternate with a bare application. */
final class IdleFilter {
    private static final int CALLERS = 4;
    private static final int WARM_UP_ROUNDS = 50;
    private static final int ROUNDS = 61;
    private static final long ROUND_NANOS = 250_000_000;
    private static final double TARGET = 97;

    @RestController
    static class Pages {
        @GetMapping("/orders/{id}")
        public String order() {
            return "ok";
        }
    }

    private IdleFilter() {}

    static boolean run() throws Exception {
        ExecutorService callers = Executors.newFixedThreadPool(CALLERS);
        try (ConfigurableApplicationContext bare = start();
                ConfigurableApplicationContext filtered = start("seawall.default-deadline=3s")) {
            List<Double> shares = new ArrayList<>();
            for (int round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
                double share = 100.0 * requestsTo(filtered, callers) / requestsTo(bare, callers);
                if (round >= 0) {
                    shares.add(share);
                }
            }
            Collections.sort(shares);
            double median = shares.get(ROUNDS / 2);
            System.out.printf(
                    Locale.ROOT,
                    "An idle filter in Spring MVC: %.1f%% of the bare rate (quartiles %.1f and %.1f; at least %.0f)%s%n",
                    median,
                    shares.get(ROUNDS / 4),
                    shares.get(3 * ROUNDS / 4),
                    TARGET,
                    median < TARGET ? "  MISSED" : "");
            return median >= TARGET;
        } finally {
            callers.shutdownNow();
        }
    }

    private static ConfigurableApplicationContext start(String... properties) {
        return SpringBench.application(WebApplicationType.SERVLET)
                .sources(Pages.class)
                .properties(properties)
                .run();
    }

    private static long requestsTo(ConfigurableApplicationContext application, ExecutorService callers)
            throws Exception {
        URL url = URI.create("http://127.0.0.1:" + SpringBench.portOf(application) + "/orders/4711")
                .toURL();
        long end = System.nanoTime() + ROUND_NANOS;
        long total = 0;
        for (Future<Long> count :
                callers.invokeAll(Collections.<Callable<Long>>nCopies(CALLERS, () -> askUntil(end, url)))) {
            total += count.get();
        }
        return total;
    }

    private static long askUntil(long end, URL url) throws IOException {
        long count = 0;
        for (; System.nanoTime() < end; count++) {
            try (InputStream body = url.openConnection(Proxy.NO_PROXY).getInputStream()) {
                body.readAllBytes();
            }
        }
        return count;
    }
}
