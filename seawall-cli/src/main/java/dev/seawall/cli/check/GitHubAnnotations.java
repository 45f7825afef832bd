package dev.seawall.cli.check;

import static java.util.stream.Collectors.joining;

import dev.seawall.config.internal.check.RuleViolation;
import dev.seawall.config.internal.tree.Origin;
import java.io.File;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Writes GitHub's workflow commands, which put each finding beside its line in a pull request. */
final class GitHubAnnotations {
    private static final Pattern PLACED = Pattern.compile("(?s)(.+?):(\\d{1,9}): (.*)");

    private GitHubAnnotations() {}

    static String of(List<RuleViolation> violations) {
        return violations.stream()
                .map(violation -> annotation(
                        violation.severity(),
                        violation.where(),
                        violation.rule().id(),
                        violation.message()))
                .collect(joining(System.lineSeparator()));
    }

    static String ofProblem(String problem) {
        Matcher placed = PLACED.matcher(problem);
        return placed.matches()
                ? annotation(
                        "error",
                        new Origin(placed.group(1), Integer.parseInt(placed.group(2))),
                        "invalid",
                        placed.group(3))
                : "::error::" + text(problem);
    }

    private static String annotation(String severity, Origin where, String rule, String message) {
        String place =
                where.line() == 0 ? "" : "file=" + property(inRepository(where.file())) + ",line=" + where.line() + ",";
        return "::" + severity + " " + place + "title=" + rule + "::" + text(message);
    }

    /** GitHub takes a path from the repository's root, wherever the step runs. */
    private static String inRepository(String file) {
        Path root = Path.of(Objects.requireNonNullElse(System.getenv("GITHUB_WORKSPACE"), ""))
                .toAbsolutePath();
        Path path = Path.of(file).toAbsolutePath().normalize();
        return (path.startsWith(root) ? root.relativize(path).toString() : file).replace(File.separatorChar, '/');
    }

    private static String text(String text) {
        return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A");
    }

    private static String property(String value) {
        return text(value).replace(":", "%3A").replace(",", "%2C");
    }
}
