package dev.seawall.benchmarks.overload;

import static dev.seawall.benchmarks.overload.Traffic.Deadline.DECLARED;
import static dev.seawall.benchmarks.overload.Traffic.Deadline.NONE;
import static dev.seawall.benchmarks.overload.Traffic.Deadline.OBEYED;
import static dev.seawall.benchmarks.overload.Traffic.Target.BYSTANDERS_SERVED;
import static dev.seawall.benchmarks.overload.Traffic.Target.GOODPUT;
import static dev.seawall.benchmarks.overload.Traffic.Target.NOTHING_SHED;

import dev.seawall.Priority;
import dev.seawall.benchmarks.overload.Traffic.Deadline;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The traffic that the filter is held to. */
final class TrafficCases {
    private static final int SECONDS = 30;
    private static final int WORKERS = 8;
    private static final double COST = 0.040;
    private static final double PATIENCE = 0.5;
    private static final Page QUICK = Page.of("cart", 10, 0.002).asBystander();

    private TrafficCases() {}

    static List<Traffic> all() {
        return Stream.of(light(), busy(), heavy(), simulatedOnly())
                .flatMap(List::stream)
                .toList();
    }

    /** Light enough to run on many real servers at once. */
    static List<Traffic> light() {
        Page hangs = Page.of("orders", 10, 0.020).costing(Page.HANGS, 3, SECONDS);
        return List.of(
                fits(
                        "30/s of 2 ms, and 40 of 2 s every 15 s",
                        Page.of("cart", 30, 0.002),
                        Page.of("report", 0, 2).withBursts(40, 15)),
                fits("60 of 1 s at once, every 10 s", Page.of("report", 0, 1).withBursts(60, 10)),
                fits("10/s that go from 1 s to 10 s", Page.of("report", 10, 1).costing(10, 8, SECONDS)),
                fits(
                        "300 of 200 ms at once on 200 threads",
                        Page.of("report", 5, 0.2).withBursts(300, 20)),
                new Traffic(
                        "100 at once for 8 workers, deadline 2 s",
                        NOTHING_SHED,
                        SECONDS,
                        WORKERS,
                        2,
                        DECLARED,
                        List.of(Page.of("report", 20, COST)
                                .withSpread(0.5)
                                .on(0)
                                .withBursts(100, 7))),
                new Traffic(
                        "A database hangs, deadline 3 s",
                        BYSTANDERS_SERVED,
                        SECONDS,
                        WORKERS,
                        3,
                        DECLARED,
                        List.of(hangs, QUICK)),
                new Traffic(
                        "A database times out at 800 ms",
                        BYSTANDERS_SERVED,
                        SECONDS,
                        WORKERS,
                        0.8,
                        OBEYED,
                        List.of(hangs, QUICK)));
    }

    /** All of the threads are taken, and yet a bare server answers in time. */
    static List<Traffic> busy() {
        Habits patient = Habits.USUAL.waiting(30);
        return List.of(
                busy("400 callers of a 400 ms page", Page.of("quote", 0, 0.4).with(Habits.USUAL.withCallers(400))),
                busy(
                        "256 callers of a critical page with 30 s",
                        Page.of("pay", 0, 0.4).with(patient.withCallers(256)).asCritical()),
                busy(
                        "Quick posts beside 190 slow uploads",
                        Page.of("upload", 0, 2).with(Habits.USUAL.withCallers(190)),
                        Page.of("post", 100, 0.02)),
                busy(
                        "A critical page with 30 s hangs for 5 s",
                        Page.of("pay", 100, 0.05).hanging(8, 13).with(patient).asCritical()));
    }

    private static Traffic busy(String name, Page... pages) {
        return new Traffic(name, NOTHING_SHED, SECONDS, WORKERS, 3, DECLARED, List.of(pages));
    }

    static List<Traffic> heavy() {
        return List.of(
                new Traffic(
                        "Two pages overload 8 workers 3x, not a third",
                        BYSTANDERS_SERVED,
                        SECONDS,
                        WORKERS,
                        PATIENCE,
                        DECLARED,
                        List.of(pooled("search", 1.5), pooled("report", 1.5), QUICK)),
                shared(2, 3, DECLARED),
                shared(4, 3, DECLARED),
                shared(10, 3, DECLARED));
    }

    static List<Traffic> simulatedOnly() {
        Page slower = Page.of("quote", 50, 0.150).withSpread(0.25).asBystander();
        Page stuck = Page.of("orders", 40, 0.020).costing(Page.HANGS, 3, SECONDS);
        List<Page> overloaded = List.of(
                pooled("search", 0.2).arriving(300, 10, SECONDS),
                pooled("report", 0.2).arriving(300, 10, SECONDS));
        return List.of(
                new Traffic(
                        "100/s go from 100 ms to 1 s, deadline 3 s",
                        NOTHING_SHED,
                        SECONDS,
                        WORKERS,
                        3,
                        DECLARED,
                        List.of(Page.of("quote", 100, 0.1).withSpread(0.3).costing(1, 8, 20))),
                bystanders(
                        "The workers of two pages turn five times as slow",
                        PATIENCE,
                        DECLARED,
                        Stream.of("search", "report")
                                .map(name -> pooled(name, 0.3).costing(5 * COST, 10, SECONDS))
                                .toList(),
                        slower),
                shared(3, 3, OBEYED),
                shared(10, 3, Deadline.ABANDONED),
                shared(3, 50, DECLARED),
                bystanders(
                        "A critical page hangs beside a 150 ms page", 1, DECLARED, List.of(stuck.asCritical()), slower),
                bystanders(
                        "A hang from the start, with no deadline",
                        5,
                        NONE,
                        List.of(Page.of("orders", 200, Page.HANGS)),
                        slower),
                bystanders(
                        "40 pages hang",
                        1,
                        DECLARED,
                        IntStream.range(0, 40)
                                .mapToObj(i -> Page.of(nameOf(i), 10.0 / (i + 1), 0.020)
                                        .costing(Page.HANGS, 5, SECONDS))
                                .toList(),
                        slower),
                bystanders("An overload beside a 150 ms page", PATIENCE, DECLARED, overloaded, slower),
                bystanders("An overload with no deadline", 5, NONE, overloaded, slower),
                bystanders(
                        "A hang, then an overload elsewhere",
                        1,
                        DECLARED,
                        Stream.concat(Stream.of(stuck), overloaded.stream()).toList(),
                        QUICK),
                bystanders(
                        "A crawler asks for new paths, then a page hangs",
                        3,
                        DECLARED,
                        List.of(
                                Page.of("crawl", 0, 0.002).arriving(1200, 0, 8).with(Habits.USUAL.onNewPaths()),
                                Page.of("report", 0, Page.HANGS)
                                        .arriving(40, 10, SECONDS)
                                        .withPriority(Priority.LOW)),
                        Page.of("pay", 0, 0.05)
                                .arriving(50, 9, SECONDS)
                                .asCritical()
                                .asBystander()),
                bystanders(
                        "After a hang whose threads never return",
                        1,
                        DECLARED,
                        List.of(Page.of("orders", 40, 0.020).costing(Page.HANGS, 3, 10)),
                        slower),
                bystanders(
                        "1,000/s of 500 ms exhaust the threads",
                        2,
                        DECLARED,
                        List.of(
                                Page.of("report", 900, 0.5).withSpread(0.2),
                                Page.of("pay", 100, 0.5).withSpread(0.2).asCritical()),
                        QUICK));
    }

    /** Handlers that only compute, at this multiple of what one core can do. */
    static Traffic cpuBound(double cost, double load, int seconds) {
        return new Traffic(
                "CPU-bound, " + Math.round(1000 * cost) + " ms",
                GOODPUT,
                seconds,
                1,
                0.25,
                DECLARED,
                List.of(
                        Page.of("pay", 0.2 * load / cost, cost)
                                .withSpread(0.5)
                                .on(Page.CPU)
                                .asCritical(),
                        Page.of("report", 0.8 * load / cost, cost)
                                .withSpread(0.5)
                                .on(Page.CPU)));
    }

    private static Traffic fits(String name, Page... pages) {
        return new Traffic(name, NOTHING_SHED, SECONDS, WORKERS, 15, NONE, List.of(pages));
    }

    private static Traffic bystanders(
            String name, double patience, Deadline deadline, List<Page> troubled, Page other) {
        return new Traffic(
                name,
                BYSTANDERS_SERVED,
                SECONDS,
                WORKERS,
                patience,
                deadline,
                Stream.concat(troubled.stream(), Stream.of(other)).toList());
    }

    private static Page pooled(String name, double load) {
        return Page.of(name, load * WORKERS / COST, COST).withSpread(0.5).on(0);
    }

    /** A fifth of the requests are critical, and the rest fall on the other pages by Zipf's law. */
    private static Traffic shared(int load, int others, Deadline deadline) {
        double total =
                IntStream.rangeClosed(1, others).mapToDouble(rank -> 1.0 / rank).sum();
        List<Page> pages = new ArrayList<>(List.of(pooled("pay", 0.2 * load).asCritical()));
        IntStream.range(0, others).forEach(i -> pages.add(pooled(nameOf(i), 0.8 * load / (i + 1) / total)));
        return new Traffic(
                pages.size() + " pages share 8 workers, " + load + "x"
                        + (deadline == DECLARED ? "" : deadline == OBEYED ? ", guarded" : ", work outlives it"),
                GOODPUT,
                SECONDS,
                WORKERS,
                PATIENCE,
                deadline,
                pages);
    }

    private static String nameOf(int number) {
        return "page" + number;
    }
}
