package dev.seawall.cli.drill;

import com.google.gson.Gson;
import com.google.gson.JsonParseException;
import dev.seawall.cli.drill.Report.Check;
import dev.seawall.cli.drill.Report.Experiment;
import dev.seawall.cli.drill.Report.Figures;
import dev.seawall.cli.drill.Report.PhaseFigures;
import dev.seawall.config.internal.tree.Spelling;
import dev.seawall.config.internal.tree.UnusableInput;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** A run beside an earlier one. Only a difference that is larger than the noise between two runs counts. */
record Comparison(List<Row> rows, List<String> notes) {
    static final List<String> COLUMNS = List.of("Phase", "Figure", "Change", "Earlier", "Now");

    private static final long LARGEST_REPORT_BYTES = 50 << 20;
    private static final double LEAST_SHARE = 0.05;
    private static final double STANDARD_ERRORS = 3;
    private static final double LEAST_MILLIS = 20;
    private static final double LEAST_SECONDS = 3;
    private static final double LEAST_FACTOR = 1.5;

    /** {@code change} is worse, better or empty. */
    record Row(String phase, String figure, String change, String earlier, String now) {
        List<String> cells() {
            return Stream.of(phase, figure, change, earlier, now)
                    .map(Spelling::oneLine)
                    .toList();
        }
    }

    /** It is compared with itself, so that a damaged report is found before the drill and not after it. */
    static Report read(Path file) throws UnusableInput {
        try {
            if (Files.size(file) > LARGEST_REPORT_BYTES) {
                throw new UnusableInput("--compare: " + file + " is larger than 50 MB, so it is no drill's report");
            }
            Report earlier = new Gson().fromJson(Files.readString(file), Report.class);
            if (of(earlier, earlier).rows.isEmpty()) {
                throw new UnusableInput(
                        "--compare: the drill in " + file + " judged nothing, so there is nothing to compare");
            }
            return earlier;
        } catch (IOException e) {
            throw new UnusableInput("--compare: cannot read " + file + ": " + e);
        } catch (JsonParseException | NullPointerException e) { // Gson leaves what is missing null
            throw new UnusableInput("--compare: " + file + " is not the JSON that a drill writes");
        }
    }

    static Comparison of(Report earlier, Report now) {
        Comparison result = new Comparison(new ArrayList<>(), new ArrayList<>());
        if (earlier.limitMs() != now.limitMs() || !loadOf(earlier).equals(loadOf(now))) {
            result.notes.add(
                    "The two runs differ in their limit, their requests or their rates, which may explain a change.");
        }
        Map<String, Experiment> before = judged(earlier);
        Map<String, Experiment> after = judged(now);
        Stream.concat(before.keySet().stream(), after.keySet().stream())
                .filter(name -> !before.containsKey(name) || !after.containsKey(name))
                .forEach(name -> result.notes.add(
                        "Not compared, since only " + (before.containsKey(name) ? "the earlier" : "this")
                                + " run judged it: " + Spelling.oneLine(name)));
        if (after.keySet().stream().noneMatch(before::containsKey)) {
            return result;
        }
        for (PhaseFigures phase : now.phases()) {
            if (phase.kind() != Report.Kind.WARM_UP && phase.kind() != Report.Kind.RECOVERY) {
                earlier.phases().stream()
                        .filter(other -> other.name().equals(phase.name()))
                        .findFirst()
                        .ifPresent(other -> result.comparePages(other, phase));
                result.compareChecks(phase.name(), before, after);
            }
        }
        after.keySet().stream()
                .filter(name -> name.startsWith(Plan.OVERLOAD + ":"))
                .forEach(name -> result.compareChecks(name, before, after));
        return result;
    }

    private static List<String> loadOf(Report report) {
        return report.requests().stream()
                .map(page -> page.name() + " " + page.rate())
                .sorted()
                .toList();
    }

    private static Map<String, Experiment> judged(Report report) {
        Map<String, Experiment> byName = new LinkedHashMap<>();
        report.experiments().stream()
                .filter(each -> !each.checks().isEmpty())
                .forEach(each -> byName.put(each.subject() + ": " + each.fault(), each));
        return byName;
    }

    private void comparePages(PhaseFigures earlier, PhaseFigures phase) {
        for (Figures now : phase.requests()) {
            for (Figures before : earlier.requests()) {
                if (before.request().equals(now.request()) && before.sent() > 0 && now.sent() > 0) {
                    compareShares(
                            phase.name(),
                            now.request() + " in full",
                            before.full(),
                            before.sent(),
                            now.full(),
                            now.sent());
                    if (before.degraded() + now.degraded() > 0) {
                        compareShares(
                                phase.name(),
                                now.request() + " in full or degraded",
                                before.full() + before.degraded(),
                                before.sent(),
                                now.full() + now.degraded(),
                                now.sent());
                    }
                    if (phase.kind() == Report.Kind.HEALTHY) {
                        rows.add(new Row(
                                phase.name(),
                                now.request() + " p50",
                                changeOfTime(before.p50Ms(), now.p50Ms(), LEAST_MILLIS),
                                FigureFormats.millis(before.p50Ms()),
                                FigureFormats.millis(now.p50Ms())));
                    }
                }
            }
        }
    }

    private void compareShares(String phase, String figure, int goodBefore, int sentBefore, int good, int sent) {
        double before = (double) goodBefore / sentBefore;
        double now = (double) good / sent;
        double both = (double) (goodBefore + good) / (sentBefore + sent);
        double noise =
                Math.max(LEAST_SHARE, STANDARD_ERRORS * Math.sqrt(both * (1 - both) * (1.0 / sentBefore + 1.0 / sent)));
        rows.add(new Row(
                phase,
                figure,
                change(before - now > noise, now - before > noise),
                FigureFormats.percent(before),
                FigureFormats.percent(now)));
    }

    private void compareChecks(String name, Map<String, Experiment> earlier, Map<String, Experiment> later) {
        Experiment before = earlier.get(name);
        Experiment now = later.get(name);
        if (before == null || now == null) {
            return;
        }
        for (String kind : now.checks().stream().map(Check::name).distinct().toList()) {
            Check after = worst(now, kind).orElseThrow();
            worst(before, kind).ifPresent(was -> {
                if (was.passed() && after.passed() && (kind.equals("recovered") || kind.equals("settled"))) {
                    rows.add(new Row(
                            name,
                            kind,
                            changeOfTime(was.value(), after.value(), LEAST_SECONDS),
                            FigureFormats.millis(1000 * was.value()),
                            FigureFormats.millis(1000 * after.value())));
                } else if (!was.passed() || !after.passed()) {
                    rows.add(new Row(
                            name,
                            kind,
                            change(was.passed(), after.passed()),
                            was.passed() ? "ok" : "failed",
                            after.passed() ? "ok" : "failed"));
                }
            });
        }
    }

    private static Optional<Check> worst(Experiment experiment, String kind) {
        return experiment.checks().stream()
                .filter(check -> check.name().equals(kind))
                .min(java.util.Comparator.comparing(Check::passed));
    }

    private static String changeOfTime(double before, double now, double least) {
        return change(
                now > Math.max(before + least, before * LEAST_FACTOR),
                before > Math.max(now + least, now * LEAST_FACTOR));
    }

    private static String change(boolean isWorse, boolean isBetter) {
        return isWorse ? "worse" : isBetter ? "better" : "";
    }

    long worse() {
        return rows.stream().filter(row -> row.change.equals("worse")).count();
    }

    String summary() {
        long better = rows.stream().filter(row -> row.change.equals("better")).count();
        return rows.isEmpty()
                ? "Nothing could be compared with the earlier run."
                : "Of " + rows.size() + " figures, " + worse() + " got worse and " + better + " got better.";
    }
}
