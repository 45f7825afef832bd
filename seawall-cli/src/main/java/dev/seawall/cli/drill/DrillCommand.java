package dev.seawall.cli.drill;

import com.google.gson.GsonBuilder;
import dev.seawall.cli.jvm.TargetJvm;
import dev.seawall.config.internal.tree.Node;
import dev.seawall.config.internal.tree.UnusableInput;
import dev.seawall.config.internal.tree.YamlTree;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** {@code seawall drill}. */
@Command(
        name = "drill",
        description = "Loads a service while its dependencies fail, and says whether it held.",
        abbreviateSynopsis = true,
        sortOptions = false,
        usageHelpWidth = 110,
        exitCodeListHeading = "%nExit codes:%n",
        exitCodeList = {"0:passed", "1:failed", "2:unusable input", "3:inconclusive"})
public final class DrillCommand implements Callable<Integer> {
    private static final int UNUSABLE_INPUT = 2;

    @Parameters(arity = "0..1", paramLabel = "FILE", description = "A drill file. Flags replace its keys.")
    @Nullable
    Path file;

    @Mixin
    DrillFlags flags = new DrillFlags();

    @Option(names = "--json", paramLabel = "FILE", description = "Where the JSON goes (drill-report.json).")
    Path json = Path.of("drill-report.json");

    @Option(names = "--html", paramLabel = "FILE", description = "Where the report goes (drill-report.html).")
    Path html = Path.of("drill-report.html");

    @Option(
            names = "--pid",
            paramLabel = "PID",
            description =
                    "The service's JVM. A failed check then names the lines where its threads were. --start finds it by itself.")
    @Nullable
    Long pid;

    @Option(
            names = "--package",
            split = ",",
            paramLabel = "NAME",
            description = "The application's own packages (all but those of well-known libraries).")
    List<String> packages = List.of();

    @Option(
            names = "--compare",
            paramLabel = "FILE",
            description = "An earlier run's JSON. The drill fails where this run is worse.")
    @Nullable
    Path earlierReport;

    @Option(names = "--allow-commands", description = "Let the file's 'start' and 'settled' run.")
    boolean allowsCommands;

    @Option(names = "--dry-run", description = "Check the settings and print the plan. Send nothing.")
    boolean dryRun;

    @Spec
    @SuppressWarnings("NullAway.Init") // set by picocli
    CommandSpec spec;

    DrillCommand() {}

    @Override
    public Integer call() throws InterruptedException, IOException {
        PrintWriter out = spec.commandLine().getOut();
        PrintWriter err = spec.commandLine().getErr();
        EnvironmentValues environment = new EnvironmentValues(System::getenv);
        try {
            Node.Block base = file == null ? new Node.Block(DrillFlags.WHERE, List.of()) : read(file);
            Plan plan = PlanReader.read(base, flags.settings(), environment, allowsCommands || dryRun);
            // It is read first, since this run may write over it.
            Report earlier = earlierReport == null ? null : Comparison.read(earlierReport);
            (dryRun ? out : err).println(TextReport.of(plan));
            if (dryRun) {
                return 0;
            }
            Report report;
            try (Proxies proxies = new Proxies(plan.dependencies())) {
                clear(json);
                clear(html);
                report = run(plan, proxies, err);
            }
            report = earlier == null ? report : report.comparedWith(earlier);
            out.println(TextReport.of(report));
            Files.writeString(
                    json, new GsonBuilder().setPrettyPrinting().create().toJson(report));
            Files.writeString(html, HtmlReport.of(report));
            out.println("Report: " + html);
            return report.verdict().exitCode;
        } catch (UnusableInput e) {
            err.println(environment.hide(String.valueOf(e.getMessage())));
            return UNUSABLE_INPUT;
        }
    }

    private Report run(Plan plan, Proxies proxies, PrintWriter progress) throws UnusableInput, InterruptedException {
        TargetJvm given = pid == null ? null : TargetJvm.of(pid);
        try (ServiceUnderDrill service = new ServiceUnderDrill(plan, logOf("service"))) {
            Optional<String> absence = service.await(progress);
            if (absence.isPresent()) {
                return Drill.notRun(plan, absence.get());
            }
            return Drill.run(
                    plan,
                    proxies,
                    given == null ? threadsOf(service, progress) : new StuckThreads(given, packages),
                    new SettledCommand(plan.settled(), plan.timing().recovery(), logOf("settled")),
                    progress);
        }
    }

    private Path logOf(String command) {
        return Path.of(html.toString().replaceFirst("\\.html$", "") + "-" + command + ".log");
    }

    private @Nullable StuckThreads threadsOf(ServiceUnderDrill service, PrintWriter progress)
            throws InterruptedException {
        try {
            Optional<Long> started = service.pidOfItsJvm();
            return started.isEmpty() ? null : new StuckThreads(TargetJvm.of(started.get()), packages);
        } catch (UnusableInput e) { // nobody has asked for them, so the drill goes on
            progress.println("The service's threads cannot be seen. " + e.getMessage());
            return null;
        }
    }

    private static Node.Block read(Path file) throws UnusableInput {
        List<Node.Block> documents = YamlTree.documents(file.toString(), YamlTree.bytesOf(file), text -> text);
        if (documents.size() > 1) {
            throw new UnusableInput(documents.get(1).where() + ": a second document; a file holds one drill");
        }
        return documents.get(0);
    }

    /** Finds a bad path before the drill rather than after it, and leaves no old report to be taken for this one. */
    private void clear(Path report) throws UnusableInput {
        try {
            if (file != null && Files.exists(report) && Files.isSameFile(file, report)) {
                throw new UnusableInput(report + " is the drill file; write the report somewhere else");
            }
            Path folder = report.toAbsolutePath().getParent();
            if (folder != null && !Files.isDirectory(folder)) {
                Files.createDirectories(folder);
            }
            Files.writeString(report, "");
        } catch (IOException e) {
            throw new UnusableInput("Cannot write " + report + ": " + e);
        }
    }
}
