package dev.seawall.cli.drill;

import dev.seawall.cli.drill.Report.Check;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Runs the user's command again and again, until it says that the background work has caught up. */
record SettledCommand(List<String> command, long patience, Path log) {
    private static final long MILLIS_BETWEEN_RUNS = 500;

    Check await() throws InterruptedException {
        long start = System.nanoTime();
        String outcome = "did not end";
        for (long left = patience; left > 0; left = start + patience - System.nanoTime()) {
            try {
                Process process = new ProcessBuilder(command)
                        .redirectErrorStream(true)
                        .redirectOutput(log.toFile())
                        .start();
                try {
                    process.getOutputStream().close();
                    if (!process.waitFor(left, TimeUnit.NANOSECONDS)) {
                        break;
                    }
                } finally {
                    process.descendants().forEach(ProcessHandle::destroyForcibly);
                    process.destroyForcibly();
                }
                if (process.exitValue() == 0) {
                    long took = System.nanoTime() - start;
                    return new Check(
                            "settled",
                            true,
                            took / 1e9,
                            "the background work had caught up after " + FigureFormats.nanos(took));
                }
                outcome = "still exited with " + process.exitValue();
            } catch (IOException e) {
                return new Check("settled", false, 0, "the command could not be started: " + e.getMessage());
            }
            TimeUnit.MILLISECONDS.sleep(MILLIS_BETWEEN_RUNS);
        }
        return new Check(
                "settled",
                false,
                patience / 1e9,
                "the command " + outcome + " after " + FigureFormats.nanos(patience) + "; its last output is in "
                        + log);
    }
}
