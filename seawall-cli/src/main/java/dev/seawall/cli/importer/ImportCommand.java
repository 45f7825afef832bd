package dev.seawall.cli.importer;

import dev.seawall.config.internal.tree.UnusableInput;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** {@code seawall import}. */
@Command(
        name = "import",
        description = "Prints Seawall's keys for the resilience4j keys of a Spring file, in that file's format.",
        usageHelpWidth = 110,
        exitCodeListHeading = "%nExit codes:%n",
        exitCodeList = {"0:printed; read its comments", "2:unusable input"})
public final class ImportCommand implements Callable<Integer> {
    @Parameters(paramLabel = "FILE", description = "A YAML or .properties file, such as application.yaml.")
    Path file = Path.of("");

    @Spec
    @SuppressWarnings("NullAway.Init") // set by picocli
    CommandSpec spec;

    ImportCommand() {}

    @Override
    public Integer call() {
        try {
            spec.commandLine().getOut().print(FileImport.of(file));
            spec.commandLine().getOut().flush();
            return 0;
        } catch (UnusableInput e) {
            spec.commandLine().getErr().println(e.getMessage());
            return 2;
        }
    }
}
