package dev.seawall.cli.drill;

import static java.util.stream.Collectors.joining;

import com.github.mustachejava.DefaultMustacheFactory;
import dev.seawall.cli.drill.Report.Point;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;

/** One HTML file with inline SVG and no script. The template escapes every value. */
final class HtmlReport {
    // The plot area within the template's view box.
    private static final double LEFT = 52;
    private static final double WIDTH = 456;
    private static final double TOP = 22;
    private static final double HEIGHT = 120;
    private static final double CHARACTER_WIDTH = 6;

    record Band(String kind, String name, String label, String x, String width) {}

    record Tick(String at, String label) {}

    record Line(String style, String label, String points) {}

    record Chart(String title, List<Tick> levels, List<Line> lines) {}

    record Panel(Report.Series request, String rate, List<Chart> charts) {}

    record Row(List<String> cells) {}

    record PhaseRows(String phase, List<Comparison.Row> changes) {}

    record Beside(String summary, List<String> notes, List<PhaseRows> groups) {}

    private final Report report;
    private final double seconds;

    private HtmlReport(Report report) {
        this.report = report;
        this.seconds = report.phases().get(report.phases().size() - 1).endSeconds();
    }

    static String of(Report report) {
        StringWriter html = new StringWriter();
        new DefaultMustacheFactory("dev/seawall/cli/drill")
                .compile("report.html.mustache")
                .execute(html, new HtmlReport(report).model());
        return html.toString();
    }

    private Map<String, Object> model() {
        List<Row> rows = report.phases().stream()
                .filter(phase -> phase.kind() != Report.Kind.WARM_UP)
                .flatMap(phase -> phase.requests().stream().map(figures -> new Row(report.cells(phase, figures))))
                .toList();
        return Map.of(
                "verdict",
                report.verdict(),
                "limit",
                FigureFormats.millis(report.limitMs()),
                "giveUp",
                FigureFormats.millis(report.giveUpMs()),
                "experiments",
                report.experiments(),
                "bands",
                report.phases().stream().map(this::band).toList(),
                "times",
                times(),
                "panels",
                report.requests().stream().map(this::panel).toList(),
                "columns",
                TextReport.COLUMNS,
                "rows",
                rows,
                "comparison",
                Stream.ofNullable(report.comparison()).map(HtmlReport::byPhase).toList());
    }

    private static Beside byPhase(Comparison comparison) {
        List<PhaseRows> groups = new ArrayList<>();
        comparison.rows().stream()
                .collect(Collectors.groupingBy(Comparison.Row::phase, LinkedHashMap::new, Collectors.toList()))
                .forEach((phase, rows) -> groups.add(new PhaseRows(phase, rows)));
        return new Beside(comparison.summary(), comparison.notes(), groups);
    }

    private Band band(Report.PhaseFigures phase) {
        double width = x(phase.endSeconds()) - x(phase.startSeconds());
        String label = Stream.of(phase.name(), phase.name().replaceFirst(".*: ", ""))
                .filter(text -> text.length() * CHARACTER_WIDTH <= width)
                .findFirst()
                .orElse("");
        return new Band(
                phase.kind().name(),
                phase.name(),
                label,
                FigureFormats.number(x(phase.startSeconds())),
                FigureFormats.number(width));
    }

    private List<Tick> times() {
        double step = DoubleStream.of(1, 2, 5, 10, 30, 60, 120, 300, 600)
                .filter(candidate -> seconds / candidate <= 10)
                .findFirst()
                .orElse(1800);
        return DoubleStream.iterate(0, at -> at <= seconds, at -> at + step)
                .mapToObj(at -> new Tick(FigureFormats.number(x(at)), FigureFormats.number(at) + " s"))
                .toList();
    }

    private Panel panel(Report.Series series) {
        List<Point> points = series.timeline();
        Chart success = new Chart(
                "Success",
                List.of(level(0, "0%"), level(0.5, "50%"), level(1, "100%")),
                List.of(
                        line("second", "in full", points, Point::full),
                        line("first", "in full or degraded", points, Point::success)));
        List<Tick> decades = new ArrayList<>();
        for (double millis = 1; millis <= report.giveUpMs(); millis *= 10) {
            decades.add(level(logHeight(millis), FigureFormats.millis(millis)));
        }
        Chart latency = new Chart(
                "Latency",
                decades,
                List.of(
                        line("limit", "limit", points, point -> logHeight(report.limitMs())),
                        line("second", "p50", points, point -> logHeight(point.p50Ms())),
                        line("first", "p99", points, point -> logHeight(point.p99Ms()))));
        return new Panel(series, FigureFormats.number(series.rate()), List.of(success, latency));
    }

    private Line line(String style, String label, List<Point> points, ToDoubleFunction<Point> height) {
        String path = points.stream()
                .map(point -> FigureFormats.number(x(point.seconds())) + "," + y(height.applyAsDouble(point)))
                .collect(joining(" "));
        return new Line(style, label, path);
    }

    private double logHeight(double millis) {
        return Math.min(1, Math.log(Math.max(1, millis)) / Math.log(report.giveUpMs()));
    }

    private double x(double at) {
        return LEFT + WIDTH * at / seconds;
    }

    private static Tick level(double height, String label) {
        return new Tick(y(height), label);
    }

    private static String y(double height) {
        return FigureFormats.number(TOP + HEIGHT * (1 - height));
    }
}
