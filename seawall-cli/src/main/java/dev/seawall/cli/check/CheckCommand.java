package dev.seawall.cli.check;

import com.google.gson.GsonBuilder;
import dev.seawall.config.internal.ConfigFiles;
import dev.seawall.config.internal.check.Checks;
import dev.seawall.config.internal.check.RuleViolation;
import dev.seawall.config.internal.model.Service;
import dev.seawall.config.internal.tree.UnusableInput;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** {@code seawall check}. */
@Command(
        name = "check",
        description = "Reviews timeouts, retries, breakers and pools, within a service and across several.",
        usageHelpWidth = 110,
        exitCodeListHeading = "%nExit codes:%n",
        exitCodeList = {"0:no errors", "1:errors, or warnings with --strict", "2:unusable input"})
public final class CheckCommand implements Callable<Integer> {
    enum Format {
        TEXT,
        JSON,
        MERMAID,
        GITHUB
    }

    record JsonFinding(String rule, String severity, String file, int line, String message) {
        static JsonFinding of(RuleViolation violation) {
            return new JsonFinding(
                    violation.rule().id(),
                    violation.severity(),
                    violation.where().file(),
                    violation.where().line(),
                    violation.message());
        }
    }

    @Parameters(
            paramLabel = "FILE",
            arity = "0..*",
            defaultValue = "seawall.yaml",
            description =
                    "A seawall.yaml (the default) or a Spring application.yaml or .properties, or a Spring project's folder, for each service.")
    List<Path> files = List.of();

    @Option(
            names = "--format",
            paramLabel = "FORMAT",
            description = "text (the default), json, mermaid, or github for annotations on a pull request.")
    Format format = Format.TEXT;

    @Option(names = "--profile", split = ",", paramLabel = "NAME", description = "The Spring profiles to apply.")
    List<String> profiles = List.of();

    @Option(names = "--strict", description = "Fail on warnings too.")
    boolean strict;

    @Spec
    @SuppressWarnings("NullAway.Init") // set by picocli
    CommandSpec spec;

    CheckCommand() {}

    @Override
    public Integer call() {
        List<Service> services;
        try {
            services = ConfigFiles.readAll(files, profiles);
        } catch (UnusableInput e) {
            spec.commandLine().getErr().println(e.getMessage());
            if (format == Format.GITHUB) {
                e.problems()
                        .forEach(problem -> spec.commandLine().getOut().println(GitHubAnnotations.ofProblem(problem)));
            }
            return 2;
        }
        List<RuleViolation> violations = Checks.run(services);
        List<RuleViolation> standing = violations.stream()
                .filter(violation -> violation.waiver().isEmpty())
                .toList();
        String output = switch (format) {
            case TEXT -> TextReview.of(services, violations);
            case JSON -> json(standing);
            case MERMAID -> Mermaid.of(services);
            case GITHUB -> GitHubAnnotations.of(standing);
        };
        spec.commandLine().getOut().println(output);
        return standing.stream()
                        .anyMatch(violation -> strict || violation.rule().isError())
                ? 1
                : 0;
    }

    private static String json(List<RuleViolation> violations) {
        return new GsonBuilder()
                .setPrettyPrinting()
                .disableHtmlEscaping()
                .create()
                .toJson(Map.of(
                        "findings", violations.stream().map(JsonFinding::of).toList()));
    }
}
