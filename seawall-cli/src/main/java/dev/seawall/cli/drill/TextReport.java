package dev.seawall.cli.drill;

import dev.seawall.cli.text.Table;
import dev.seawall.config.internal.tree.Spelling;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeSet;
import java.util.stream.Collectors;

/** The plan and the results, for a terminal. */
final class TextReport {
    static final List<String> COLUMNS =
            List.of("Phase", "Request", "Sent", "Success", "Degraded", "Errors", "Late", "p50", "p99");
    private static final int TEXT_COLUMNS = 2;

    private TextReport() {}

    static String of(Plan plan) {
        List<String> lines = new ArrayList<>();
        for (Plan.Dependency each : plan.dependencies()) {
            lines.add("Proxy for " + each.name() + ": "
                    + each.replicas().stream()
                            .map(replica -> FigureFormats.address(replica.listen()) + " -> "
                                    + FigureFormats.address(replica.target()))
                            .collect(Collectors.joining(", "))
                    + ", with " + each.faults());
        }
        for (Plan.Page page : plan.pages()) {
            lines.add("Load: " + page.request().method() + " " + page.shownUrl() + " at "
                    + FigureFormats.number(page.rate()) + "/s"
                    + (page.mayDegradeUnder().isEmpty()
                            ? ""
                            : ", may degrade for " + new TreeSet<>(page.mayDegradeUnder()))
                    + (page.expect().isEmpty() ? "" : ", expects '" + page.expect() + "'"));
        }
        if (!plan.start().command().isEmpty()) {
            lines.add("Start: " + shown(plan.start().command()));
        }
        if (!plan.settled().isEmpty()) {
            lines.add("Settled: " + shown(plan.settled()));
        }
        if (!plan.overloadSteps().isEmpty()) {
            lines.add("Overload: "
                    + plan.overloadSteps().stream().map(FigureFormats::multiple).toList());
        }
        lines.add(FigureFormats.format(
                "Answers are due within %s. The drill ends after %.0f s at most.",
                FigureFormats.nanos(plan.timing().limit()), plan.mostSeconds()));
        return plan.environment().hide(String.join(System.lineSeparator(), lines));
    }

    static String of(Report report) {
        List<List<String>> rows = new ArrayList<>(List.of(COLUMNS));
        for (Report.PhaseFigures phase : report.phases()) {
            if (phase.kind() != Report.Kind.WARM_UP) {
                phase.requests().forEach(figures -> rows.add(report.cells(phase, figures)));
            }
        }
        List<String> lines = new ArrayList<>(List.of(""));
        lines.addAll(rows.size() == 1 ? List.of() : Table.lines(rows, TEXT_COLUMNS));
        for (Report.Experiment each : report.experiments()) {
            lines.add("");
            lines.add(each.verdict() + "  " + each.subject() + ": " + each.fault());
            if (each.reason() != null) {
                lines.add("  " + each.reason());
            }
            for (Report.Check check : each.checks()) {
                lines.add(FigureFormats.format(
                        "  %-4s  %-9s  %s", check.passed() ? "ok" : "FAIL", check.name(), check.detail()));
            }
            each.stuck().forEach(stuck -> lines.add("  " + stuck.words()));
        }
        Comparison comparison = report.comparison();
        if (comparison != null) {
            List<List<String>> beside = new ArrayList<>(List.of(Comparison.COLUMNS));
            comparison.rows().forEach(row -> beside.add(row.cells()));
            lines.add("");
            lines.addAll(beside.size() == 1 ? List.of() : Table.lines(beside, TEXT_COLUMNS + 1));
            lines.addAll(comparison.notes());
            lines.add(comparison.summary());
        }
        lines.addAll(List.of("", "Verdict: " + report.verdict().word()));
        return String.join(System.lineSeparator(), lines);
    }

    private static String shown(List<String> command) {
        return Spelling.oneLine(command.stream()
                .map(word -> word.contains(" ") ? "'" + word + "'" : word)
                .collect(Collectors.joining(" ")));
    }
}
