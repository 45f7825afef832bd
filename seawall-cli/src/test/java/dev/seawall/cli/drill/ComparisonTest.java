package dev.seawall.cli.drill;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ComparisonTest {
    private static Report run(String fault, int sent, int full, double recoverySeconds) {
        var figures = new Report.Figures("/product", sent, full, sent - full, 0, Map.of(), 0, 0, 1, 5, 9);
        var recovered = new Report.Check("recovered", true, recoverySeconds, "");
        return new Report(
                Report.Verdict.PASS,
                1000,
                3000,
                List.of(Report.Experiment.judged("pricing", fault, List.of(recovered))),
                List.of(new Report.PhaseFigures("pricing: " + fault, Report.Kind.FAULT, 0, 5, List.of(figures))),
                List.of(),
                null);
    }

    @ParameterizedTest
    @CsvSource({
        "reset, 150, 105, 1, PASS",
        "reset, 150, 92, 3.9, PASS",
        "reset, 150, 150, 0, PASS",
        "reset, 150, 60, 1, FAIL",
        "reset, 150, 105, 4.1, FAIL",
        "refuse, 150, 105, 1, INCONCLUSIVE"
    })
    void twoRunsThatEachPassDifferOnlyByMoreThanTheNoise(
            String fault, int sent, int full, double recoverySeconds, Report.Verdict verdict) {
        assertThat(run(fault, sent, full, recoverySeconds)
                        .comparedWith(run("reset", 150, 105, 1))
                        .verdict())
                .isEqualTo(verdict);
    }
}
