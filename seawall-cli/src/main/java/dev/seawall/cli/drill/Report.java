package dev.seawall.cli.drill;

import com.google.gson.annotations.SerializedName;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A finished drill, in the shape of its JSON. It holds no header and no body, so no report can leak one. */
record Report(
        Verdict verdict,
        double limitMs,
        double giveUpMs,
        List<Experiment> experiments,
        List<PhaseFigures> phases,
        List<Series> requests,
        @Nullable Comparison comparison) {
    private static final long MIN_BUCKET_NANOS = 500_000_000;
    private static final int MAX_POINTS = 400;

    enum Verdict {
        @SerializedName("pass")
        PASS(0),
        @SerializedName("fail")
        FAIL(1),
        @SerializedName("inconclusive")
        INCONCLUSIVE(3),
        /** Of one experiment only: a default fault that has no effect on this protocol. */
        @SerializedName("skipped")
        SKIPPED(3);

        final int exitCode;

        Verdict(int exitCode) {
            this.exitCode = exitCode;
        }

        String word() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    enum Kind {
        @SerializedName("warm-up")
        WARM_UP,
        @SerializedName("healthy")
        HEALTHY,
        @SerializedName("fault")
        FAULT,
        @SerializedName("overload")
        OVERLOAD,
        @SerializedName("recovery")
        RECOVERY
    }

    record Stuck(String line, String waitsIn, int threads) {
        String words() {
            return threads + (threads == 1 ? " thread was" : " threads were") + " at " + line + ", in " + waitsIn;
        }
    }

    record Check(String name, boolean passed, double value, String detail) {}

    record Experiment(
            String subject,
            String fault,
            Verdict verdict,
            @Nullable String reason,
            List<Check> checks,
            List<Stuck> stuck) {
        static Experiment inconclusive(String subject, String fault, String reason) {
            return new Experiment(subject, fault, Verdict.INCONCLUSIVE, reason, List.of(), List.of());
        }

        static Experiment skipped(String subject, String fault, String reason) {
            return new Experiment(subject, fault, Verdict.SKIPPED, reason, List.of(), List.of());
        }

        static Experiment judged(String subject, String fault, List<Check> checks) {
            Verdict verdict = checks.stream().allMatch(Check::passed) ? Verdict.PASS : Verdict.FAIL;
            return new Experiment(subject, fault, verdict, null, checks, List.of());
        }

        Experiment with(Optional<Check> more) {
            return more.isEmpty() || checks.isEmpty()
                    ? this
                    : judged(
                                    subject,
                                    fault,
                                    Stream.concat(checks.stream(), more.stream())
                                            .toList())
                            .saying(Optional.ofNullable(reason));
        }

        /** Says what could not be judged. If that was the point of the fault, the experiment has not passed. */
        Experiment unableToSee(Optional<String> blindSpot, boolean wasThePoint) {
            boolean isOpen = wasThePoint && blindSpot.isPresent() && verdict == Verdict.PASS;
            return new Experiment(subject, fault, isOpen ? Verdict.INCONCLUSIVE : verdict, reason, checks, stuck)
                    .saying(blindSpot);
        }

        private Experiment saying(Optional<String> more) {
            return new Experiment(
                    subject,
                    fault,
                    verdict,
                    more.map(text -> reason == null ? text : reason + " " + text)
                            .orElse(reason),
                    checks,
                    stuck);
        }

        Experiment hiding(EnvironmentValues values) {
            return new Experiment(
                    subject,
                    values.hide(fault),
                    verdict,
                    reason == null ? null : values.hide(reason),
                    checks.stream()
                            .map(check -> new Check(check.name, check.passed, check.value, values.hide(check.detail)))
                            .toList(),
                    stuck);
        }

        /** Adds where the threads were, or why that is not known, if it has failed. */
        Experiment explainedBy(List<Stuck> threads, @Nullable String problem) {
            return verdict == Verdict.FAIL
                    ? new Experiment(subject, fault, verdict, reason, checks, threads)
                            .saying(Optional.ofNullable(problem))
                    : this;
        }
    }

    record Figures(
            String request,
            int sent,
            int full,
            int degraded,
            int errors,
            Map<Integer, Integer> errorsByStatus,
            int broken,
            int late,
            double success,
            double p50Ms,
            double p99Ms) {}

    record PhaseFigures(String name, Kind kind, double startSeconds, double endSeconds, List<Figures> requests) {}

    record Point(double seconds, double success, double full, double p50Ms, double p99Ms) {}

    record Series(String name, String method, String url, double rate, List<Point> timeline) {}

    static Report of(Plan plan, List<LoadGenerator.Track> tracks, List<Phase> phases, List<Experiment> experiments) {
        List<Verdict> verdicts = experiments.stream().map(Experiment::verdict).toList();
        Verdict verdict = verdicts.contains(Verdict.FAIL)
                ? Verdict.FAIL
                : verdicts.contains(Verdict.INCONCLUSIVE) ? Verdict.INCONCLUSIVE : Verdict.PASS;
        long end = phases.get(phases.size() - 1).end();
        return new Report(
                verdict,
                plan.timing().limit() / 1e6,
                plan.timing().giveUp() / 1e6,
                experiments.stream()
                        .map(each -> each.hiding(plan.environment()))
                        .toList(),
                phases.stream()
                        .map(phase -> figures(phase, tracks, plan.environment()))
                        .toList(),
                tracks.stream().map(track -> series(track, end)).toList(),
                null);
    }

    Report comparedWith(Report earlier) {
        Comparison beside = Comparison.of(earlier, this);
        Verdict both = beside.worse() > 0
                ? Verdict.FAIL
                : beside.rows().isEmpty() && verdict == Verdict.PASS ? Verdict.INCONCLUSIVE : verdict;
        return new Report(both, limitMs, giveUpMs, experiments, phases, requests, beside);
    }

    /** The cells of a table row under {@link TextReport#COLUMNS}. */
    List<String> cells(PhaseFigures phase, Figures figures) {
        return List.of(
                phase.name(),
                figures.request(),
                String.valueOf(figures.sent()),
                FigureFormats.percent(figures.success()),
                String.valueOf(figures.degraded()),
                errors(figures),
                String.valueOf(figures.late()),
                latency(figures.p50Ms()),
                latency(figures.p99Ms()));
    }

    private static String errors(Figures figures) {
        List<String> parts = new ArrayList<>();
        figures.errorsByStatus().forEach((status, count) -> parts.add(count + " x " + status));
        if (figures.broken() > 0) {
            parts.add(figures.broken() + " broken");
        }
        return parts.isEmpty() ? "0" : String.join(", ", parts);
    }

    private String latency(double millis) {
        return millis >= giveUpMs ? "> " + FigureFormats.millis(giveUpMs) : FigureFormats.millis(millis);
    }

    private static PhaseFigures figures(Phase phase, List<LoadGenerator.Track> tracks, EnvironmentValues values) {
        List<Figures> figures = tracks.stream()
                .map(track -> phase.of(track).figures(track.page.name()))
                .toList();
        return new PhaseFigures(
                values.hide(phase.name()), phase.kind(), phase.start() / 1e9, phase.end() / 1e9, figures);
    }

    private static Series series(LoadGenerator.Track track, long end) {
        Plan.Page page = track.page;
        long bucket = Math.max(MIN_BUCKET_NANOS, end / MAX_POINTS);
        List<Point> points = new ArrayList<>();
        for (long from = 0; from < end; from += bucket) {
            RequestFigures tally = track.between(from, from + bucket);
            if (tally.sent() > 0) {
                Figures figures = tally.figures(page.name());
                double middle = (from + Math.min(end, from + bucket)) / 2e9;
                points.add(new Point(middle, figures.success(), tally.fullShare(), figures.p50Ms(), figures.p99Ms()));
            }
        }
        return new Series(page.name(), page.request().method(), page.shownUrl(), page.rate(), points);
    }
}
