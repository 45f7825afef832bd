package dev.seawall.benchmarks.overload;

import dev.seawall.Priority;
import dev.seawall.benchmarks.overload.Traffic.Request;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Predicate;

/** What the clients of one {@link Traffic} saw. Goodput is counted in work, so serving only cheap requests cannot win it. */
final class Answers {
    static final String HEADING = "  shed  served  bystanders  goodput  critical  after 3 s (ceiling)";

    private static final int ONSET_SECONDS = 3;

    private final Traffic traffic;
    private final List<Request> offered;
    private final List<Request> served = new ArrayList<>();
    private double usefulWork;
    private long shed;
    private double slowest;

    Answers(Traffic traffic, List<Request> offered) {
        this.traffic = traffic;
        this.offered = new ArrayList<>(offered);
    }

    String name() {
        return traffic.name();
    }

    /** Counts a request that was not drawn beforehand. */
    synchronized void onOffered(Request request) {
        offered.add(request);
    }

    synchronized void onShed() {
        shed++;
    }

    synchronized void onAnswer(Request request, double at) {
        double shareOfPatience = (at - request.at()) / traffic.patienceFor(request.page());
        slowest = Math.max(slowest, shareOfPatience);
        if (shareOfPatience <= 1) {
            served.add(request);
            usefulWork += request.page().pool() != Page.NO_POOL && at < traffic.seconds() ? request.cost() : 0;
        }
    }

    /** Whether every request was answered, with a fifth of its time to spare. */
    synchronized boolean hadRoomToSpare() {
        return served.size() == offered.size() && slowest <= 0.8;
    }

    /** Returns how many requests of this priority, or a higher one, were answered in time. */
    synchronized long servedDownTo(Priority lowest) {
        return served.stream()
                .filter(request -> request.page().priority().compareTo(lowest) <= 0)
                .count();
    }

    synchronized long shed() {
        return shed;
    }

    double servedOf(Predicate<Page> pages) {
        return shareServed(request -> pages.test(request.page()));
    }

    /** Leaves out the first seconds, in which an overload has to be noticed and its backlog has to drain. */
    double criticalAfterOnset() {
        return shareServed(request -> request.page().critical() && request.at() >= ONSET_SECONDS);
    }

    private synchronized double shareServed(Predicate<Request> wanted) {
        return (double) served.stream().filter(wanted).count()
                / offered.stream().filter(wanted).count();
    }

    synchronized double goodput() {
        return usefulWork / traffic.workers() / traffic.seconds();
    }

    /** Returns the share of critical requests that the workers could serve if they did nothing else. */
    double criticalCeiling() {
        double work = offered.stream()
                .filter(request -> request.page().critical())
                .mapToDouble(Request::cost)
                .sum();
        return Math.min(1, traffic.workers() * traffic.seconds() / work);
    }

    /** Returns one figure for how well the target is met, for choosing among runs. */
    double score() {
        return switch (traffic.target()) {
            case NOTHING_SHED -> servedOf(page -> true);
            case BYSTANDERS_SERVED -> servedOf(Page::bystander);
            case GOODPUT -> goodput() + servedOf(Page::critical) / criticalCeiling();
        };
    }

    List<String> missedTargets() {
        Map<String, Boolean> met = switch (traffic.target()) {
            case NOTHING_SHED -> Map.of("nothing shed", shed() == 0);
            case BYSTANDERS_SERVED -> Map.of("99.5% of the other pages", servedOf(Page::bystander) >= 0.995);
            // The ceiling itself would need all of the goodput.
            case GOODPUT ->
                Map.of(
                        "goodput of 97%",
                        goodput() >= 0.97,
                        "99% of critical requests, or 95% of a lower ceiling",
                        servedOf(Page::critical) >= (criticalCeiling() < 1 ? 0.95 * criticalCeiling() : 0.99));
        };
        return met.keySet().stream()
                .filter(target -> Boolean.FALSE.equals(met.get(target)))
                .sorted()
                .toList();
    }

    @Override
    public String toString() {
        boolean shared = traffic.target() == Traffic.Target.GOODPUT;
        return String.format(
                Locale.ROOT,
                "%6d %7s %11s %8s %9s %10s %s",
                shed(),
                percent(servedOf(page -> true)),
                percent(servedOf(Page::bystander)),
                shared ? percent(goodput()) : "-",
                shared ? percent(servedOf(Page::critical)) : "-",
                shared ? percent(criticalAfterOnset()) : "-",
                shared && criticalCeiling() < 1 ? "(" + percent(criticalCeiling()) + ")" : "");
    }

    private static String percent(double share) {
        return Double.isNaN(share) ? "-" : String.format(Locale.ROOT, "%.1f%%", 100 * share);
    }
}
