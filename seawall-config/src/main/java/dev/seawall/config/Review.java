package dev.seawall.config;

import dev.seawall.config.internal.ConfigFiles;
import dev.seawall.config.internal.check.Checks;
import dev.seawall.config.internal.tree.UnusableInput;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** The checks of {@code seawall check}, for a unit test. */
public final class Review {
    private Review() {}

    /**
     * Returns the findings that are not waived. A dependency whose name is another file's {@code service} links the two.
     *
     * @throws ConfigException if a file is missing or not valid
     */
    public static List<Finding> of(Path first, Path... more) {
        try {
            List<Path> files = Stream.concat(Stream.of(first), Stream.of(more)).toList();
            return Checks.run(ConfigFiles.readAll(files, List.of())).stream()
                    .filter(violation -> violation.waiver().isEmpty())
                    .map(Finding::new)
                    .toList();
        } catch (UnusableInput e) {
            throw new ConfigException(e);
        }
    }
}
