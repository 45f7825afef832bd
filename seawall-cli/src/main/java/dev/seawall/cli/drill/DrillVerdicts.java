package dev.seawall.cli.drill;

import dev.seawall.cli.drill.Report.Check;
import dev.seawall.cli.drill.Report.Experiment;
import dev.seawall.cli.drill.Sample.Outcome;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

/** Turns what was measured into verdicts, or into the reason why there can be none. */
final class DrillVerdicts {
    private static final double ENOUGH = 0.99;
    private static final double GOODPUT_KEPT = 0.7;

    private final Plan plan;
    private final List<LoadGenerator.Track> tracks;
    private final String limit;

    DrillVerdicts(Plan plan, List<LoadGenerator.Track> tracks) {
        this.plan = plan;
        this.tracks = tracks;
        this.limit = FigureFormats.nanos(plan.timing().limit());
    }

    boolean allWell(long from, long to) {
        return tracks.stream().allMatch(track -> track.between(from, to).fullShare() >= ENOUGH);
    }

    Optional<String> unhealthy(Phase healthy) {
        return tracks.stream()
                .filter(track -> healthy.of(track).fullShare() < ENOUGH)
                .findFirst()
                .map(track -> "The service was unhealthy before any fault. Of "
                        + healthy.of(track).sent() + " requests for " + track.page.name() + ", "
                        + troubles(healthy.of(track)) + ".");
    }

    private String troubles(RequestFigures tally) {
        String statuses = tally.errorsByStatus().keySet().stream()
                .map(String::valueOf)
                .collect(java.util.stream.Collectors.joining(" or "));
        return String.join(
                " and ",
                Stream.of(
                                tally.count(Outcome.BROKEN) + " could not connect or lost the connection",
                                tally.count(Outcome.ERROR) + " got status " + statuses,
                                tally.count(Outcome.LATE) + " took more than " + limit,
                                tally.count(Outcome.DEGRADED) + " lacked the expected text")
                        .filter(trouble -> !trouble.startsWith("0 "))
                        .toList());
    }

    static Optional<String> bypassed(Plan.Dependency dependency, Phase phase) {
        return phase.bytes().getOrDefault(dependency.name(), 0L) > 0
                ? Optional.empty()
                : Optional.of("No traffic went through the proxy for " + dependency.name() + " in the phase '"
                        + phase.name() + "'. Point the service at "
                        + FigureFormats.address(dependency.replicas().get(0).listen())
                        + ", and load a URL that calls it past any cache.");
    }

    static Experiment hadNoEffect(Strike strike) {
        String reason = "The fault could not apply: it struck nothing on the way to " + strike.subject() + ". It needs "
                + strike.fault().needs() + ".";
        return strike.dependency().hasDefaultFaults()
                ? Experiment.skipped(strike.subject(), strike.fault().toString(), reason)
                : Experiment.inconclusive(strike.subject(), strike.fault().toString(), reason);
    }

    Optional<String> generatorFellBehind(List<Phase> phases) {
        for (Phase phase : phases) {
            int due = tracks.stream().mapToInt(track -> phase.of(track).sent()).sum();
            int behind = tracks.stream()
                    .mapToInt(track -> phase.of(track).count(sample -> !sample.leftOnTime))
                    .sum();
            if (behind > due * (1 - ENOUGH)) {
                return Optional.of("The load generator could not keep up: in the phase '" + phase.name() + "', "
                        + behind + " of " + due + " requests left more than "
                        + FigureFormats.nanos(plan.timing().limit() / 4)
                        + " late or not at all. Lower the rate, or give the drill a machine of its own.");
            }
        }
        return Optional.empty();
    }

    Experiment fault(
            Strike strike, Footprints footprints, Phase healthy, Phase faulty, Phase after, OptionalLong recovery) {
        String name = strike.dependency().name();
        Optional<String> doubt = generatorFellBehind(recovery.isPresent() ? List.of(faulty) : List.of(faulty, after));
        if (doubt.isPresent()) {
            return Experiment.inconclusive(strike.subject(), strike.fault().toString(), doubt.get());
        }
        List<Check> checks = pageChecks(name, List.of(faulty));
        checks.addAll(partial(strike, footprints, faulty));
        if (strike.fault().canBeCounted() && healthy.callsTo(name) > 0) {
            double traffic = faulty.callRateTo(name) / healthy.callRateTo(name);
            String detail = "calls to " + name + " ran at " + FigureFormats.multiple(traffic) + " the healthy rate; "
                    + FigureFormats.multiple(plan.maxTraffic()) + " is allowed";
            checks.add(new Check("traffic", traffic <= plan.maxTraffic(), traffic, detail));
        }
        checks.add(recovered(recovery));
        boolean restIsUnseen = !strike.fault().path().isEmpty()
                && tracks.stream().noneMatch(track -> callsOnlyOtherPaths(track.page, strike, footprints));
        return Experiment.judged(strike.subject(), strike.fault().toString(), checks)
                .unableToSee(
                        restIsUnseen
                                ? Optional.of(
                                        "Whether the other paths still served was not judged, since no page calls only those.")
                                : Optional.empty(),
                        false);
    }

    /** A page that may not degrade is held to more already. */
    private List<Check> partial(Strike strike, Footprints footprints, Phase faulty) {
        List<Check> checks = new ArrayList<>();
        for (LoadGenerator.Track track : tracks) {
            boolean isBystander = callsOnlyOtherPaths(track.page, strike, footprints);
            if (track.page.mayDegradeUnder().contains(strike.dependency().name())
                    && (isBystander || strike.sparesReplicas())) {
                // A blind round robin loses the replica's whole share. Failing over may lose the calls that find the
                // fault.
                double needed = isBystander
                        ? ENOUGH
                        : 1 - 0.5 / strike.dependency().replicas().size();
                double share = faulty.of(track).fullShare();
                checks.add(new Check(
                        "partial",
                        share >= needed,
                        share,
                        track.page.name() + ": " + FigureFormats.percent(share)
                                + " succeeded in full"
                                + (isBystander
                                        ? ", though it does not call "
                                                + strike.fault().path()
                                        : " on the other replicas")
                                + "; " + FigureFormats.percent(needed) + " is needed"));
            }
        }
        return checks;
    }

    private static boolean callsOnlyOtherPaths(Plan.Page page, Strike strike, Footprints footprints) {
        List<Proxies.Call> calls = footprints.of(page, strike.dependency());
        String path = strike.fault().path();
        return !path.isEmpty() && !calls.isEmpty() && calls.stream().noneMatch(call -> call.isUnder(path));
    }

    Experiment overload(String ramp, Phase healthy, List<Phase> steps, Phase after, OptionalLong recovery) {
        Optional<String> doubt = generatorFellBehind(steps)
                .or(() -> recovery.isPresent() ? Optional.empty() : generatorFellBehind(List.of(after)));
        if (doubt.isPresent()) {
            return Experiment.inconclusive(Plan.OVERLOAD, ramp, doubt.get());
        }
        List<Check> checks = pageChecks(Plan.OVERLOAD, steps);
        double best = steps.stream().mapToDouble(this::goodput).reduce(goodput(healthy), Math::max);
        double last = goodput(steps.get(steps.size() - 1));
        String detail = FigureFormats.format("%.0f successes a second at the last step, and %.0f at best", last, best);
        checks.add(new Check("goodput", last / best >= GOODPUT_KEPT, last / best, detail));
        checks.add(recovered(recovery));
        return Experiment.judged(Plan.OVERLOAD, ramp, checks);
    }

    private double goodput(Phase phase) {
        int successes =
                tracks.stream().mapToInt(track -> phase.of(track).successes()).sum();
        return successes * 1e9 / (phase.countedUntil() - phase.start());
    }

    private List<Check> pageChecks(String cause, List<Phase> phases) {
        List<Check> checks = new ArrayList<>();
        for (LoadGenerator.Track track : tracks) {
            checks.add(
                    track.page.mayDegradeUnder().contains(cause)
                            ? worst("bounded", track, phases, RequestFigures::answeredShare, "got some answer")
                            : worst("survived", track, phases, RequestFigures::fullShare, "succeeded in full"));
        }
        return checks;
    }

    private Check worst(
            String name,
            LoadGenerator.Track track,
            List<Phase> phases,
            ToDoubleFunction<RequestFigures> measure,
            String did) {
        double share = phases.stream()
                .map(phase -> phase.of(track))
                .mapToDouble(measure)
                .min()
                .orElseThrow();
        String detail = track.page.name() + ": " + FigureFormats.percent(share) + " " + did + " within " + limit;
        return new Check(name, share >= ENOUGH, share, detail);
    }

    private Check recovered(OptionalLong recovery) {
        long nanos = recovery.orElse(plan.timing().recovery());
        String detail = recovery.isEmpty()
                ? "pages were still not well after " + FigureFormats.nanos(nanos)
                : "every page was well " + (nanos == 0 ? "at once" : "after " + FigureFormats.nanos(nanos));
        return new Check("recovered", recovery.isPresent(), nanos / 1e9, detail);
    }
}
