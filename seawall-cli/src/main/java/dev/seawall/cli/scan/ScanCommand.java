package dev.seawall.cli.scan;

import static java.time.Duration.ofHours;

import com.google.gson.GsonBuilder;
import dev.seawall.cli.jvm.Frames;
import dev.seawall.cli.jvm.TargetJvm;
import dev.seawall.config.internal.tree.Scalars;
import dev.seawall.config.internal.tree.UnusableInput;
import java.io.IOException;
import java.io.PrintWriter;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** {@code seawall scan}. */
@Command(
        name = "scan",
        description = "Watches a running JVM's sockets, and lists the services that it calls, with their timeouts.",
        sortOptions = false,
        usageHelpWidth = 110,
        exitCodeListHeading = "%nExit codes:%n",
        exitCodeList = {
            "0:no errors",
            "1:a call has no timeout and no guard; with --strict, also one whose limit cannot be seen",
            "2:unusable input"
        })
public final class ScanCommand implements Callable<Integer> {
    private static final Duration LONGEST = ofHours(1);
    private static final int USUAL_PORT = 8080;

    enum Format {
        TEXT,
        JSON
    }

    @Parameters(paramLabel = "PID | FILE", description = "The id of one of your JVMs, or a flight recording of one.")
    String target = "";

    @Option(names = "--for", paramLabel = "TIME", description = "How long to watch a running JVM (30s).")
    String length = "30s";

    @Option(
            names = "--full",
            description = "Record every read, even if that slows the service, which is busy or has a slow resolver.")
    boolean full;

    @Option(names = "--format", paramLabel = "FORMAT", description = "text (the default) or json.")
    Format format = Format.TEXT;

    @Option(
            names = "--package",
            split = ",",
            paramLabel = "NAME",
            description = "The application's own packages (all but those of well-known libraries).")
    List<String> packages = List.of();

    @Option(
            names = "--write",
            arity = "0..1",
            fallbackValue = ".",
            paramLabel = "FOLDER",
            description = "Write a first seawall.yaml and drill.yaml there.")
    @Nullable
    Path folder;

    @Option(
            names = "--url",
            paramLabel = "URL",
            description = "A page of the service, for the drill.yaml. The scan does not call it.")
    List<URI> urls = List.of();

    @Option(names = "--strict", description = "Fail on warnings too.")
    boolean strict;

    @Spec
    @SuppressWarnings("NullAway.Init") // set by picocli
    CommandSpec spec;

    ScanCommand() {}

    @Override
    public Integer call() throws IOException, InterruptedException {
        PrintWriter err = spec.commandLine().getErr();
        try {
            checkOptions();
            OpenSockets sockets = new OpenSockets();
            ScanReport report = target.matches("\\d{1,18}")
                    ? new LiveScan(TargetJvm.of(Long.parseLong(target)), new Frames(packages), sockets, err)
                            .watch(length(), full)
                    : scanFile(sockets);
            spec.commandLine()
                    .getOut()
                    .println(
                            format == Format.TEXT
                                    ? TextScan.of(report)
                                    : new GsonBuilder()
                                            .setPrettyPrinting()
                                            .serializeNulls()
                                            .disableHtmlEscaping()
                                            .create()
                                            .toJson(report));
            writeFiles(report, sockets, err);
            ScanReport.Severity tolerated = strict ? ScanReport.Severity.OK : ScanReport.Severity.WARNING;
            return report.dependencies().stream()
                            .anyMatch(found -> found.severity().compareTo(tolerated) < 0)
                    ? 1
                    : 0;
        } catch (UnusableInput e) {
            err.println(e.getMessage());
            return 2;
        }
    }

    private ScanReport scanFile(OpenSockets sockets) throws UnusableInput {
        RecordingReader reader = new RecordingReader(new Frames(packages), sockets).read(Path.of(target));
        if (reader.holdsEnvironment()) {
            reader.note(
                    "This file also holds the JVM's environment or arguments, with any passwords in them. Do not pass it on.");
        }
        return reader.report();
    }

    private void checkOptions() throws UnusableInput {
        if (folder != null) {
            FirstFiles.requireAbsent(folder);
        }
        if (urls.stream()
                .anyMatch(url -> url.getHost() == null
                        || url.getUserInfo() != null
                        || !String.valueOf(url.getScheme()).matches("https?"))) {
            throw new UnusableInput("--url: write it in full and with no password, like http://127.0.0.1:8080/cart");
        }
    }

    private Duration length() throws UnusableInput {
        try {
            Duration parsed = Scalars.positiveDuration(length);
            if (parsed.compareTo(LONGEST) > 0) {
                throw Scalars.wrong(length, "60m at most");
            }
            return parsed;
        } catch (IllegalArgumentException e) {
            throw new UnusableInput("--for: " + e.getMessage());
        }
    }

    private void writeFiles(ScanReport report, OpenSockets sockets, PrintWriter progress) throws UnusableInput {
        if (folder != null && report.dependencies().isEmpty()) {
            progress.println("No files were written, since no dependency was seen.");
        } else if (folder != null) {
            URI root = URI.create(
                    "http://127.0.0.1:" + sockets.lowestListeningPort().orElse(USUAL_PORT) + "/");
            List<String> names =
                    FirstFiles.write(folder, report, urls.isEmpty() ? List.of(root) : urls, !urls.isEmpty());
            progress.println("Wrote " + String.join(", ", names) + " in " + folder + ".");
        }
    }
}
