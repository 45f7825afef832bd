package dev.seawall.project;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The reference names all that the sources have, and the words that the manual says to look for are in them. */
class ReferenceTest {
    private static String reference;
    private static String sources;

    @BeforeAll
    static void read() throws IOException {
        reference = Files.readString(Project.ROOT.resolve("docs/reference.md"));
        StringBuilder all = new StringBuilder();
        for (Path file : Project.files(".java")) {
            if (Project.ROOT.relativize(file).toString().matches("seawall-[^/]*/src/main/.*")) {
                all.append(Files.readString(file));
            }
        }
        sources = all.toString().replaceAll("\"\\s*\\+\\s*\"", "");
    }

    private static List<String> found(String pattern, String text) {
        List<String> all = Pattern.compile(pattern)
                .matcher(text)
                .results()
                .map(each -> each.group(1))
                .toList();
        assertThat(all).as(pattern).isNotEmpty();
        return all;
    }

    private static String between(String start, String end, String text) {
        return text.substring(text.indexOf(start) + start.length()).split(end, 2)[0];
    }

    @Test
    void everyKey() {
        List<String> keys = found("(?:SERVICE|DEPENDENCY|ROUTE)\\s*\\.add\\(\\s*\"([a-z0-9.-]*[a-z0-9])\"", sources);

        assertThat(keys).allSatisfy(key -> assertThat(reference).contains("`" + key + "`"));
    }

    @Test
    void everyMeter() {
        for (String source : List.of("guard", "shedder", "consumer", "outbox")) {
            String table = between("| `seawall." + source + ".` |", "\n\n", reference);

            assertThat(found("\"seawall\\." + source + "\\.([a-z.]+)\"", sources))
                    .allSatisfy(meter -> assertThat(table).contains("`" + meter + "`"));
        }
    }

    @Test
    void everyException() {
        assertThat(found("\npublic (?:final|abstract) class (\\w+Exception) ", sources))
                .filteredOn(name -> !name.matches("(QueueRefused|CopyInProgress)Exception")) // they are internal
                .allSatisfy(name -> assertThat(reference).contains("`" + name + "`"));
    }

    @Test
    void everyHeader() throws IOException {
        String all = reference + Files.readString(Project.ROOT.resolve("docs/kafka.md"));

        assertThat(found("String (?!TRIAL)[A-Z_]+ = \"((?:[Ss]eawall|Idempotency)-[A-Za-z-]*[A-Za-z])\"", sources))
                .allSatisfy(header -> assertThat(all).containsIgnoringCase("`" + header));
    }

    @Test
    void theWordsToSearchALogFor() throws IOException {
        String firstColumn =
                String.join(" ", found("\n\\| (`[^|]*)", between("## Log lines", "## Glossary", reference)));
        String troubleshooting = Files.readString(Project.ROOT.resolve("docs/troubleshooting.md"));

        assertThat(found("`([^`]+)`", firstColumn))
                .filteredOn(words -> !sources.contains(words))
                .isEmpty();
        assertThat(found("\n\\| \"([^\"]+)\"", troubleshooting))
                .filteredOn(words -> !sources.contains(words))
                .isEmpty();
    }
}
