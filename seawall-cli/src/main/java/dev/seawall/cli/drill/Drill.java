package dev.seawall.cli.drill;

import dev.seawall.cli.drill.Report.Check;
import dev.seawall.cli.drill.Report.Experiment;
import dev.seawall.cli.drill.Report.Kind;
import dev.seawall.test.FaultProxy;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import org.jspecify.annotations.Nullable;

/** Runs the phases in order: warm-up, healthy, then each fault and the overload ramp, each with its recovery. */
final class Drill {
    private static final long TICK = 100_000_000;
    private static final long PROGRESS_EVERY = 2_000_000_000;
    private static final int WARM_UP_STEPS = 5;

    private final Plan plan;
    private final Plan.Timing timing;
    private final Proxies proxies;
    private final LoadGenerator load;
    private final DrillVerdicts judge;
    private final PrintWriter progress;
    private final @Nullable StuckThreads threads;
    private final List<Phase> phases = new ArrayList<>();
    private final SettledCommand settled;
    private List<Proxies.Call> healthyCalls = List.of();
    private Footprints footprints = Footprints.NONE;
    private long lastProgress;
    private List<Report.Stuck> stuck = List.of();
    private @Nullable String whyThreadsAreUnknown;

    /** Why the remaining experiments cannot be run. */
    private Optional<String> obstacle = Optional.empty();

    private Drill(
            Plan plan,
            Proxies proxies,
            LoadGenerator load,
            @Nullable StuckThreads threads,
            SettledCommand settled,
            PrintWriter progress) {
        this.settled = settled;
        this.threads = threads;
        this.plan = plan;
        this.timing = plan.timing();
        this.proxies = proxies;
        this.load = load;
        this.judge = new DrillVerdicts(plan, load.tracks);
        this.progress = progress;
    }

    static Report run(
            Plan plan, Proxies proxies, @Nullable StuckThreads threads, SettledCommand settled, PrintWriter progress)
            throws InterruptedException {
        try (LoadGenerator load = new LoadGenerator(plan)) {
            return new Drill(plan, proxies, load, threads, settled, progress).run();
        }
    }

    /** The report of a drill whose service never came up. */
    static Report notRun(Plan plan, String reason) {
        return Report.of(
                plan,
                List.of(),
                List.of(new Phase(Kind.WARM_UP, "warm-up", 0, 1, 1)),
                List.of(Experiment.inconclusive("the service", "start", reason)));
    }

    private Report run() throws InterruptedException {
        warmUp();
        Phase healthy = hold(Kind.HEALTHY, "healthy", timing.healthy(), 1);
        obstacle = judge.generatorFellBehind(List.of(healthy)).or(() -> judge.unhealthy(healthy));
        healthyCalls = proxies.takeCalls();
        if (obstacle.isEmpty()) {
            settle().filter(check -> !check.passed())
                    .ifPresent(check -> obstacle =
                            Optional.of("The service had not settled before any fault: " + check.detail() + "."));
        }
        if (obstacle.isEmpty() && plan.needsFootprints()) {
            progress.println("Pausing the load, to see which calls each page makes.");
            footprints = Footprints.take(plan, load, proxies);
        }
        List<Experiment> experiments = new ArrayList<>();
        for (Plan.Dependency dependency : plan.dependencies()) {
            List<FaultProxy> replicas = proxies.before(dependency.name());
            // The busiest, since a standby would be no test.
            FaultProxy one = Collections.max(replicas, Comparator.comparingLong(FaultProxy::bytes));
            for (PlannedFault fault : dependency.faults()) {
                if (replicas.size() > 1) {
                    experiments.add(tryFault(new Strike(dependency, fault, List.of(one)), healthy));
                }
                experiments.add(tryFault(new Strike(dependency, fault, replicas), healthy));
            }
        }
        if (!plan.overloadSteps().isEmpty()) {
            experiments.add(tryOverload(healthy));
        }
        load.drain();
        return Report.of(plan, load.tracks, phases, experiments);
    }

    private void warmUp() throws InterruptedException {
        for (int step = 1; step <= WARM_UP_STEPS; step++) {
            send("warm-up", timing.warmUp() / WARM_UP_STEPS, (double) step / WARM_UP_STEPS);
        }
        phases.add(new Phase(Kind.WARM_UP, "warm-up", 0, load.position(), load.position()));
    }

    private Experiment tryFault(Strike strike, Phase healthy) throws InterruptedException {
        Optional<String> reason = obstacle.or(() -> DrillVerdicts.bypassed(strike.dependency(), healthy));
        if (reason.isPresent()) {
            return Experiment.inconclusive(strike.subject(), strike.fault().toString(), reason.get());
        }
        Repeats repeats = new Repeats(strike.dependency());
        long strikesBefore = strike.count();
        begin(strike, repeats);
        Phase faulty = hold(Kind.FAULT, strike.subject() + ": " + strike.fault(), timing.fault(), 1);
        lookAtThreads(faulty, 1);
        strike.end();
        OptionalLong recovery = recover(faulty.name());
        Optional<Check> caughtUp = recovery.isPresent() ? settleAfter(faulty.name()) : Optional.empty();
        repeats.byContent(healthyCalls, proxies.takeCalls());
        if (strike.fault().canBeCounted() && strike.count() == strikesBefore) {
            return DrillVerdicts.hadNoEffect(strike);
        }
        return judge.fault(strike, footprints, healthy, faulty, lastPhase(), recovery)
                .with(repeats.check())
                .with(caughtUp)
                .explainedBy(stuck, whyThreadsAreUnknown)
                .unableToSee(repeats.blindSpot(), strike.fault().losesResponses());
    }

    /** A lost response first meets one request for each page, alone, while no breaker is open and no budget is spent. */
    private void begin(Strike strike, Repeats repeats) throws InterruptedException {
        boolean probes = strike.fault().losesResponses();
        if (probes) {
            load.pause(timing.limit());
        }
        proxies.takeCalls();
        strike.begin();
        if (probes) {
            long strikesBefore = strike.count();
            plan.pages().forEach(load::sendOne);
            load.pause(timing.giveUp());
            List<Proxies.Call> calls = proxies.takeCalls();
            if (strike.count() > strikesBefore) { // they may all have gone to other replicas
                repeats.byCount(footprints, calls);
            }
        }
    }

    private Optional<Check> settleAfter(String cause) throws InterruptedException {
        Optional<Check> check = settle();
        if (check.isPresent() && !check.get().passed()) {
            obstacle = Optional.of("Not run: the background work had not settled after " + cause + ".");
        }
        return check;
    }

    /** The load is paused, since new requests would make new background work. */
    private Optional<Check> settle() throws InterruptedException {
        if (plan.settled().isEmpty()) {
            return Optional.empty();
        }
        progress.println("Pausing the load, until the background work has settled.");
        load.drain();
        Check check = settled.await();
        load.pause(0);
        return Optional.of(check);
    }

    private Experiment tryOverload(Phase healthy) throws InterruptedException {
        List<Double> multiples = plan.overloadSteps();
        String ramp = "up to " + FigureFormats.multiple(multiples.get(multiples.size() - 1));
        if (obstacle.isPresent()) {
            return Experiment.inconclusive(Plan.OVERLOAD, ramp, obstacle.get());
        }
        List<Phase> steps = new ArrayList<>();
        for (double multiple : multiples) {
            steps.add(hold(Kind.OVERLOAD, FigureFormats.multiple(multiple) + " load", timing.overloadStep(), multiple));
        }
        lookAtThreads(lastPhase(), multiples.get(multiples.size() - 1));
        OptionalLong recovery = recover(Plan.OVERLOAD);
        return judge.overload(ramp, healthy, steps, lastPhase(), recovery)
                .with(recovery.isPresent() ? settleAfter(Plan.OVERLOAD) : Optional.empty())
                .explainedBy(stuck, whyThreadsAreUnknown);
    }

    /** A thread dump takes a moment and pauses the service, so it comes after the requests that count, while the load goes on. */
    private void lookAtThreads(Phase phase, double multiple) throws InterruptedException {
        if (threads == null) {
            return;
        }
        FutureTask<List<Report.Stuck>> looking = new FutureTask<>(threads::look);
        new Thread(looking, "seawall-thread-dump").start();
        while (!looking.isDone()) {
            send(phase.name(), TICK, multiple);
        }
        try {
            stuck = looking.get();
            whyThreadsAreUnknown = null;
        } catch (ExecutionException failed) {
            stuck = List.of();
            whyThreadsAreUnknown = "The threads could not be seen. "
                    + Objects.requireNonNullElse(failed.getCause(), failed).getMessage();
        }
    }

    /** Holds the conditions for one limit longer than it counts, so that every counted request meets only them. */
    private Phase hold(Kind kind, String name, long length, double multiple) throws InterruptedException {
        long start = load.position();
        Map<String, Long> calls = proxies.totals(FaultProxy::requests);
        Map<String, Long> bytes = proxies.totals(FaultProxy::bytes);
        send(name, length + timing.limit(), multiple);
        proxies.totals(FaultProxy::requests)
                .forEach((dependency, now) -> calls.merge(dependency, now, (before, after) -> after - before));
        proxies.totals(FaultProxy::bytes)
                .forEach((dependency, now) -> bytes.merge(dependency, now, (before, after) -> after - before));
        phases.add(new Phase(kind, name, start, start + length, load.position(), calls, bytes));
        return lastPhase();
    }

    /** Returns how long it took until every page was steadily well, if that happened in time. */
    private OptionalLong recover(String from) throws InterruptedException {
        long start = load.position();
        long steady = plan.steadyTime();
        send("recovery", steady + timing.limit(), 1);
        long waited = 0;
        boolean well = judge.allWell(start, start + steady);
        while (!well && waited + TICK <= timing.recovery()) {
            send("recovery", TICK, 1);
            waited += TICK;
            well = judge.allWell(start + waited, start + waited + steady);
        }
        phases.add(new Phase(Kind.RECOVERY, "recovery", start, start + waited + steady, load.position()));
        if (!well) {
            obstacle = Optional.of("Not run: the service had not recovered from " + from + ".");
        }
        return well ? OptionalLong.of(waited) : OptionalLong.empty();
    }

    private void send(String phase, long length, double multiple) throws InterruptedException {
        for (long left = length; left > 0; left -= TICK) {
            load.advance(Math.min(left, TICK), multiple);
            if (load.position() - lastProgress >= PROGRESS_EVERY) {
                lastProgress = load.position();
                showProgress(phase);
            }
        }
    }

    private void showProgress(String phase) {
        long settled = load.position() - timing.limit();
        StringBuilder line =
                new StringBuilder(FigureFormats.format("%4d s  %-24s", load.position() / 1_000_000_000, phase));
        for (LoadGenerator.Track track : load.tracks) {
            RequestFigures recent = track.between(settled - PROGRESS_EVERY / 2, settled);
            if (recent.sent() > 0) {
                String share = FigureFormats.percent((double) recent.successes() / recent.sent());
                line.append(FigureFormats.format("  %s %5s ok", track.page.name(), share));
            }
        }
        progress.println(plan.environment().hide(line.toString()));
    }

    private Phase lastPhase() {
        return phases.get(phases.size() - 1);
    }
}
