package dev.seawall.cli.drill;

import java.net.InetSocketAddress;
import java.net.http.HttpRequest;
import java.util.List;
import java.util.Set;

/** A drill that has been checked and can run. Times are in nanoseconds. */
record Plan(
        List<Dependency> dependencies,
        List<Page> pages,

        List<Double> overloadSteps,
        Timing timing,
        double maxTraffic,
        Start start,
        List<String> settled,
        EnvironmentValues environment) {
    /** Stands for the overload ramp where a dependency's name is expected. */
    static final String OVERLOAD = "overload";

    record Replica(InetSocketAddress listen, InetSocketAddress target) {}

    /** {@code safePaths} are those where a POST may be repeated with no key. */
    record Dependency(
            String name,
            List<Replica> replicas,
            List<PlannedFault> faults,
            boolean hasDefaultFaults,
            List<String> safePaths) {
        /** Each fault strikes one of several replicas, and then all. */
        int experiments() {
            return faults.size() * Math.min(2, replicas.size());
        }
    }

    /** How the service comes up once the proxies are open: by this command, if there is one, and within so long. */
    record Start(List<String> command, long patience) {}

    /** {@code expect} is text that only a full answer has; empty if any success is full. {@code shownUrl} has no secret. */
    record Page(
            String name,
            HttpRequest request,
            String shownUrl,
            double rate,
            Set<String> mayDegradeUnder,
            String expect) {}

    record Timing(long limit, long warmUp, long healthy, long fault, long overloadStep, long recovery) {
        /** Later than the limit, so that the report can show how late an answer was. */
        long giveUp() {
            return 3 * limit;
        }
    }

    int faultCount() {
        return dependencies.stream().mapToInt(Dependency::experiments).sum();
    }

    /** Whether a check needs to know which calls each page makes. */
    boolean needsFootprints() {
        return dependencies.stream()
                .flatMap(dependency -> dependency.faults().stream())
                .anyMatch(fault -> fault.losesResponses() || !fault.path().isEmpty());
    }

    double totalRate() {
        return pages.stream().mapToDouble(Page::rate).sum();
    }

    /** How long every page must be well to count as recovered: time for two requests of the rarest, at least. */
    long steadyTime() {
        double rarest = pages.stream().mapToDouble(Page::rate).min().orElse(1);
        return (long) (2e9 / Math.min(1, rarest));
    }

    /** The longest that the drill can take. */
    double mostSeconds() {
        double settling = settled.isEmpty() ? 0 : timing.recovery();
        double recovery = timing.recovery() + steadyTime() + timing.limit() + settling;
        double probe = needsFootprints() ? timing.limit() * (pages.size() + 1.0) + timing.giveUp() : 0;
        double faultTime = (timing.fault() + timing.limit() + recovery + probe) * faultCount() + probe + settling;
        double rampTime = overloadSteps.isEmpty() ? 0 : stepSeconds() * 1e9 * overloadSteps.size() + recovery;
        return (timing.warmUp() + timing.healthy() + timing.limit() + faultTime + rampTime + timing.giveUp()) / 1e9;
    }

    double mostRequests() {
        double extra = overloadSteps.stream().mapToDouble(step -> step - 1).sum();
        return totalRate() * (mostSeconds() + extra * stepSeconds());
    }

    private double stepSeconds() {
        return (timing.overloadStep() + timing.limit()) / 1e9;
    }
}
