package dev.seawall.spring.auto.common;

import dev.seawall.config.ConfigException;
import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;

/** Shows the problems that stopped the start in place of a stack trace. */
public final class ConfigFailureAnalyzer extends AbstractFailureAnalyzer<ConfigException> {
    @Override
    protected FailureAnalysis analyze(Throwable rootFailure, ConfigException cause) {
        return new FailureAnalysis(
                "Seawall cannot work with these settings:\n\n"
                        + String.join("\n", cause.problems()).indent(4).stripTrailing(),
                "Mend each place named above. The same keys can be checked without starting, with 'seawall check'.",
                cause);
    }
}
