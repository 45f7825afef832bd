package dev.seawall.benchmarks.fleet;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofSeconds;

import dev.seawall.Guard;
import dev.seawall.benchmarks.ChildJvm;
import dev.seawall.benchmarks.Comparison;
import dev.seawall.benchmarks.Targets;
import dev.seawall.redis.RedisFleet;
import dev.seawall.testservers.RedisServer;
import io.github.bucket4j.BucketConfiguration;
import io.github.bucket4j.redis.lettuce.Bucket4jLettuce;
import io.lettuce.core.RedisClient;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.IntSummaryStatistics;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import java.util.stream.IntStream;

/** Runs the named parts, or all of them, and exits with 0 only if each met its target. */
public final class FleetBench {

    private static final List<Integer> EVEN = Collections.nCopies(8, 250);
    private static final List<Integer> UNEVEN = List.of(1500, 300, 100, 50, 20, 10, 10, 10);
    private static final long START_UP_MS = 15_000;

    /** For each tenth of a second. */
    @SuppressWarnings("ArrayRecordComponent") // never compared
    private record Figures(int[] admitted, long[] longestCall) {
        /** The shares of the limit in every 10 s that lie between those seconds. */
        IntSummaryStatistics overTenSeconds(int from, int to) {
            return IntStream.rangeClosed(from * 10, to * 10 - 100)
                    .map(first -> Arrays.stream(admitted, first, first + 100).sum())
                    .summaryStatistics();
        }

        double longestMs(int fromTenth, int toTenth) {
            return Arrays.stream(longestCall, fromTenth, toTenth).max().orElseThrow() / 1e6;
        }
    }

    private FleetBench() {}

    public static void main(String[] args) throws Exception {
        List<String> parts = Targets.parts(args, "even", "uneven", "hang", "speed");
        Targets targets = new Targets();
        double whole = FleetWorker.LIMIT * 10 / 100.0;
        for (String part : parts) {
            try (RedisServer redis = RedisServer.start()) {
                if (part.equals("speed")) {
                    speed(redis, FleetWorker.LIMIT, targets);
                    speed(redis, 1_000_000_000, targets);
                } else if (part.equals("hang")) {
                    Figures figures = load(redis, UNEVEN, 90, true);
                    System.out.printf(
                            Locale.ROOT,
                            "during the hang the fleet used at least %.1f%%; the longest call took %.1f ms before it, and %.1f ms after its first second%n",
                            figures.overTenSeconds(10, 70).getMin() / whole,
                            figures.longestMs(20, 99),
                            figures.longestMs(110, 700));
                    targets.atMost(
                            "hang: % of the limit in any 10 s, before, during or after",
                            figures.overTenSeconds(0, 90).getMax() / whole, 105);
                    targets.atMost("hang: the longest call during it, in ms", figures.longestMs(99, 700), 25);
                } else {
                    IntSummaryStatistics all = load(redis, part.equals("even") ? EVEN : UNEVEN, 30, false)
                            .overTenSeconds(0, 30);
                    targets.atLeast(part + ": least % of the limit in any 10 s", all.getMin() / whole, 90);
                    targets.atMost(part + ": most % of the limit in any 10 s", all.getMax() / whole, 105);
                }
            }
        }
        targets.exit();
    }

    private static Figures load(RedisServer redis, List<Integer> rates, int seconds, boolean hangs) throws Exception {
        long begin = System.currentTimeMillis() + START_UP_MS;
        Map<Path, ChildJvm> workers = new LinkedHashMap<>();
        Figures figures = new Figures(new int[seconds * 10], new long[seconds * 10]);
        try {
            for (int rate : rates) {
                Path output = Files.createTempFile("seawall-fleet-", ".txt");
                workers.put(
                        output,
                        new ChildJvm(
                                FleetWorker.class,
                                output,
                                redis.url(),
                                Integer.toString(rate),
                                Long.toString(begin),
                                Integer.toString(seconds)));
            }
            if (hangs) {
                Thread.sleep(begin + 10_000 - System.currentTimeMillis());
                redis.setFrozen(true);
                Thread.sleep(60_000);
                redis.setFrozen(false);
            }
            StringJoiner each = new StringJoiner(", ", "offered " + rates + " a second, and got [", "]");
            for (Map.Entry<Path, ChildJvm> worker : workers.entrySet()) {
                worker.getValue().awaitExit(seconds + 60L);
                each.add(Integer.toString(add(Files.readAllLines(worker.getKey()), figures) / seconds));
            }
            System.out.println(each);
        } finally {
            for (Map.Entry<Path, ChildJvm> worker : workers.entrySet()) {
                worker.getValue().kill();
                Files.delete(worker.getKey());
            }
        }
        return figures;
    }

    private static int add(List<String> lines, Figures figures) {
        if (lines.size() != figures.admitted.length) {
            throw new IllegalStateException("A worker failed:\n" + String.join("\n", lines));
        }
        int total = 0;
        for (int tenth = 0; tenth < lines.size(); tenth++) {
            String[] numbers = lines.get(tenth).split(" ", -1);
            total += Integer.parseInt(numbers[0]);
            figures.admitted[tenth] += Integer.parseInt(numbers[0]);
            figures.longestCall[tenth] = Math.max(figures.longestCall[tenth], Long.parseLong(numbers[1]));
        }
        return total;
    }

    /** One thread each, which is Bucket4j's best case: its compare-and-swap has nobody to lose to. */
    private static void speed(RedisServer redis, int limit, Targets targets) throws Exception {
        try (RedisFleet fleet = RedisFleet.join(redis.url(), "bench");
                RedisClient client = RedisClient.create(redis.url())) {
            Guard guard = Guard.builder("partner")
                    .timeout(ofSeconds(5))
                    .rateLimit(fleet.rateLimit("partner" + limit, limit, ofSeconds(1)))
                    .build();
            var bucket = Bucket4jLettuce.casBasedBuilder(client)
                    .build()
                    .builder()
                    .build(
                            ("bucket" + limit).getBytes(UTF_8),
                            () -> BucketConfiguration.builder()
                                    .addLimit(each -> each.capacity(limit).refillGreedy(limit, ofSeconds(1)))
                                    .build());
            targets.atLeast(
                    "Calls decided under a limit of " + limit + ", over Bucket4j",
                    Comparison.ofCalls(1, () -> guard.call(() -> true, refused -> false), () -> bucket.tryConsume(1)),
                    10);
        }
    }
}
