package dev.seawall.benchmarks.overload;

import dev.seawall.Priority;
import dev.seawall.benchmarks.overload.Traffic.Deadline;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Draws mixes of pages with any costs, clients, bursts, surges, slowdowns and hangs. Many overload the server, and many do not. */
final class RandomTraffic {
    private static final int SECONDS = 40;
    /** Where the server is not told how long clients wait, they wait as long as it takes them to. */
    private static final double ASSUMED_PATIENCE = 5;

    private RandomTraffic() {}

    /**
     * How a mix fares behind Seawall, beside no filter.
     *
     * @param fits whether a bare server answers it in full, with a fifth of each deadline to spare
     * @param worstShare Seawall's answers in time over the bare server's, down to the priority where that is least
     */
    record Comparison(long seed, boolean fits, long shed, double worstShare) {}

    static List<Comparison> compare(int mixes) {
        return LongStream.rangeClosed(1, mixes)
                .parallel()
                .mapToObj(RandomTraffic::compareOne)
                .toList();
    }

    static Comparison compareOne(long seed) {
        Traffic traffic = draw(seed);
        int threads = seed % 3 == 0 ? 0 : Traffic.SERVER_THREADS;
        Answers bare = SimulatedServer.run(traffic, threads, SimulatedServer::none, seed);
        Answers filtered = SimulatedServer.run(traffic, threads, SimulatedServer::seawall, seed);
        double worstShare = Stream.of(Priority.values())
                .filter(priority -> bare.servedDownTo(priority) > 0)
                .mapToDouble(priority -> (double) filtered.servedDownTo(priority) / bare.servedDownTo(priority))
                .min()
                .orElse(1);
        return new Comparison(seed, bare.hadRoomToSpare(), filtered.shed(), worstShare);
    }

    static Traffic draw(long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        int workers = (int) between(2, 64, random);
        int count = 1 + random.nextInt(6);
        Deadline deadline =
                List.of(Deadline.NONE, Deadline.DECLARED, Deadline.OBEYED).get(random.nextInt(3));
        double patience = deadline == Deadline.NONE ? ASSUMED_PATIENCE : between(0.25, 30, random);
        double hangsFrom = random.nextInt(6) == 0 ? random.nextInt(SECONDS) : SECONDS;
        double hangsUntil = hangsFrom + between(0.1, 6, random);
        List<Page> pages = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            double own = deadline != Deadline.NONE && random.nextInt(4) == 0 ? between(0.25, 30, random) : patience;
            Page page = page("page" + i, own, workers, count, random);
            pages.add(random.nextInt(4) == 0 ? page : page.hanging(hangsFrom, hangsUntil));
        }
        return new Traffic("seed " + seed, Traffic.Target.NOTHING_SHED, SECONDS, workers, patience, deadline, pages);
    }

    /** A slow upload is a page that costs much and needs no pool. */
    private static Page page(String name, double patience, int workers, int count, SplittableRandom random) {
        double cost = between(0.001, patience / 2, random);
        boolean pooled = random.nextBoolean();
        double atOnce = (pooled ? workers : Traffic.SERVER_THREADS) * random.nextDouble() / count;
        double rate = Math.min(between(1, 300, random), atOnce / cost);
        Page page = Page.of(name, rate, cost)
                .withSpread(random.nextInt(4) * 0.25)
                .on(pooled ? random.nextInt(2) : Page.NO_POOL);
        double from = random.nextInt(SECONDS);
        page = switch (random.nextInt(5)) {
            case 0 -> page.withBursts((int) between(5, 300, random), between(2, 20, random));
            case 1 -> page.costing(cost * between(2, 12, random), from, from + between(1, 30, random));
            case 2 -> page.arriving(rate * between(2, 10, random), from, from + between(0.2, 10, random));
            default -> page;
        };
        Habits habits = Habits.USUAL.waiting(patience);
        habits = switch (random.nextInt(12)) {
            // Callers that ask thousands of times a second would only make the run long.
            case 0 -> habits.withCallers((int) Math.min(between(2, 600, random), 1 + 1000 * cost));
            case 1, 2 -> habits.retrying(1 + random.nextInt(2));
            case 3 -> habits.withBody(between(0.1, 60, random), false);
            case 4 -> habits.withBody(between(0.1, 2, random) * Math.min(10, 100 / rate), true);
            case 5 -> habits.onNewPaths();
            default -> habits;
        };
        List<Priority> priorities = List.of(Priority.CRITICAL, Priority.HIGH, Priority.LOW, Priority.NORMAL);
        return page.with(habits).withPriority(priorities.get(Math.min(3, random.nextInt(6))));
    }

    /** Each order of magnitude is as likely as the next. */
    private static double between(double low, double high, SplittableRandom random) {
        return low * Math.pow(high / low, random.nextDouble());
    }
}
