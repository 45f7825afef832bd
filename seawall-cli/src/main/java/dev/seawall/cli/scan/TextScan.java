package dev.seawall.cli.scan;

import static java.time.Duration.ofMillis;

import dev.seawall.cli.scan.ScanReport.Call;
import dev.seawall.cli.scan.ScanReport.Found;
import dev.seawall.cli.scan.ScanReport.Severity;
import dev.seawall.config.internal.check.Figures;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A scan's findings, for a terminal. */
final class TextScan {
    private static final String UNSEEN = "cannot be seen";
    private static final int MOST_CALLS = 8;

    private TextScan() {}

    static String of(ScanReport report) {
        List<String> lines = new ArrayList<>();
        for (Found found : report.dependencies()) {
            lines.add(found.hostAndPort() + "  "
                    + (Objects.equals(found.timeoutMs(), 0L) ? "NO TIMEOUT" : "timeout " + timeout(found.timeoutMs())));
            lines.add("  client  " + Objects.requireNonNullElse(found.client(), "no known library"));
            lines.add("  reads   " + reads(found.reads()));
            lines.add("  guard   " + guard(found));
            boolean differ =
                    found.calls().stream().map(TextScan::about).distinct().count() > 1;
            found.calls().stream()
                    .limit(MOST_CALLS)
                    .forEach(call -> lines.add(
                            "  from    " + (call.callers().isEmpty() ? UNSEEN : String.join(" < ", call.callers()))
                                    + (differ ? "  (" + about(call) + ")" : "")));
            if (found.calls().size() > MOST_CALLS) {
                lines.add("          and " + (found.calls().size() - MOST_CALLS) + " more, which --format json lists");
            }
            lines.add("");
        }
        lines.addAll(report.notes());
        if (report.dependencies().stream().anyMatch(found -> found.timeoutMs() == null)) {
            lines.add(
                    "A timeout cannot be seen if the client reads on a thread of its own or has a timer of its own, or if no read has ended. A drill shows what it does.");
        }
        lines.add(summary(report.dependencies()));
        return String.join(System.lineSeparator(), lines);
    }

    private static String summary(List<Found> all) {
        if (all.isEmpty()) {
            return "No calls to other services were seen. A scan sees only the calls that are made while it records, so send the service some"
                    + " requests meanwhile. It never sees those of Netty's native transports.";
        }
        long errors =
                all.stream().filter(found -> found.severity() == Severity.ERROR).count();
        long unseen = all.stream()
                .filter(found -> found.severity() == Severity.WARNING)
                .count();
        return all.size() + (all.size() == 1 ? " dependency, " : " dependencies, ") + errors
                + " with no timeout and no guard" + (unseen == 0 ? "" : ", " + unseen + " whose limit cannot be seen");
    }

    private static String about(Call call) {
        return "timeout " + timeout(call.timeoutMs()) + (Boolean.TRUE.equals(call.guarded()) ? ", guarded" : "");
    }

    private static String guard(Found found) {
        if (found.guarded() == null) {
            return UNSEEN;
        }
        if (!found.guarded()) {
            return found.calls().stream().anyMatch(call -> Boolean.TRUE.equals(call.guarded()))
                    ? "around some of the calls only"
                    : "none";
        }
        return found.calls().stream().allMatch(Call::adapter)
                ? "yes, with an adapter that ends the wait"
                : "yes, but with no adapter, so it needs the agent to end the wait; whether that is there " + UNSEEN;
    }

    static String timeout(@Nullable Long millis) {
        return millis == null ? UNSEEN : millis == 0 ? "none" : Figures.time(ofMillis(millis));
    }

    static String reads(ScanReport.@Nullable Reads reads) {
        return reads == null
                ? UNSEEN
                : String.format(
                        Locale.ROOT,
                        "%d, p50 %.1f ms, p99 %.1f ms, longest %.1f ms",
                        reads.count(),
                        reads.p50Ms(),
                        reads.p99Ms(),
                        reads.maxMs());
    }
}
