package dev.seawall.cli.scan;

import dev.seawall.cli.jvm.TargetJvm;
import dev.seawall.config.internal.tree.UnusableInput;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/** A flight recording of another JVM's sockets and of nothing else, which is stopped and removed however the scan ends. */
final class LiveRecording implements AutoCloseable {
    private static final Path NOWHERE = Path.of("/dev/null");
    private static final String LARGEST = "200m";
    /** If this process is killed, the JVM stops the recording by itself this much later. */
    private static final int SPARE_SECONDS = 30;
    /** Deep enough to reach the application from under a driver, an ORM and their proxies. */
    private static final int STACK_DEPTH = 192;

    private static final String EVENT = """
            <event name="jdk.Socket%s">
              <setting name="enabled">true</setting>
              <setting name="stackTrace">true</setting>
              <setting name="threshold">%d us</setting>
              <setting name="throttle">off</setting>
            </event>
            """;

    private final TargetJvm jvm;
    private final Path folder;
    private final Thread onExit = new Thread(this::discard);
    private final boolean mayHaveOtherRecordings;
    private boolean mayBeRunning;
    private boolean hasRecorded;
    private boolean discarded;

    /** {@code threads} is the JVM's thread dump, which shows whether it has recorded before. */
    LiveRecording(TargetJvm jvm, String threads) throws IOException {
        this.mayHaveOtherRecordings = threads.contains("\"JFR ");
        this.jvm = jvm;
        this.folder = Files.createTempDirectory("seawall-scan-");
        Runtime.getRuntime().addShutdownHook(onExit);
    }

    private String name() {
        return "name=" + folder.getFileName();
    }

    private Path file() {
        return folder.resolve("sockets.jfr");
    }

    /** Records the reads and writes that take at least {@code threshold}. It may start again once it has stopped. */
    synchronized void start(Duration length, Duration threshold)
            throws IOException, UnusableInput, InterruptedException {
        if (discarded) {
            throw new InterruptedException();
        }
        Files.deleteIfExists(file());
        long micros = threshold.toNanos() / 1000;
        Path settings = Files.writeString(
                folder.resolve("sockets.jfc"),
                "<configuration version=\"2.0\">" + EVENT.formatted("Read", micros) + EVENT.formatted("Write", micros)
                        + "</configuration>");
        // Once a JVM has recorded, a greater depth overruns its threads' buffers, and Java 17 crashes.
        if (!hasRecorded
                && !mayHaveOtherRecordings
                && jvm.run("JFR.configure").lines().anyMatch("Stack depth: 64"::equals)) {
            jvm.run("JFR.configure", "stackdepth=" + STACK_DEPTH);
        }
        mayBeRunning = true;
        hasRecorded = true;
        String answer = jvm.run(
                "JFR.start",
                name(),
                "settings=" + TargetJvm.quoted(settings),
                // Its file would have the others' events too, such as the environment, so none is left if this process
                // is killed.
                "filename=" + TargetJvm.quoted(mayHaveOtherRecordings && Files.exists(NOWHERE) ? NOWHERE : file()),
                "maxsize=" + LARGEST,
                "duration=" + (length.toSeconds() + SPARE_SECONDS) + "s");
        if (!answer.contains("Started recording")) {
            throw new UnusableInput(
                    "Process " + jvm.pid() + " cannot record: " + TargetJvm.firstLineOf(answer)
                            + ". It needs the module jdk.jfr and this machine's temporary folder; for a container, run the scan inside it");
        }
    }

    /** Returns what it has recorded so far, and goes on. */
    synchronized Path copy() throws UnusableInput, InterruptedException {
        Path copy = folder.resolve("copy.jfr");
        jvm.run("JFR.dump", name(), "filename=" + TargetJvm.quoted(copy));
        return copy;
    }

    /** Returns the recording. A JVM that has ended in good order has written it too. */
    synchronized Path stop() throws IOException, UnusableInput, InterruptedException {
        String answer =
                jvm.isAlive() ? jvm.run("JFR.stop", name(), "filename=" + TargetJvm.quoted(file())) : "it has ended";
        mayBeRunning = false;
        if (!Files.exists(file()) || Files.size(file()) == 0) {
            throw new UnusableInput("Process " + jvm.pid() + " wrote no recording: " + TargetJvm.firstLineOf(answer));
        }
        return file();
    }

    private synchronized void discard() {
        discarded = true;
        try {
            if (mayBeRunning && jvm.isAlive()) {
                mayBeRunning = false;
                jvm.run("JFR.stop", name());
            }
        } catch (UnusableInput | InterruptedException e) {
            System.err.println("The recording could not be stopped, and will stop by itself. " + e.getMessage());
        }
        try {
            Files.deleteIfExists(file());
            Files.deleteIfExists(folder.resolve("sockets.jfc"));
            Files.deleteIfExists(folder.resolve("copy.jfr"));
            Files.deleteIfExists(folder);
        } catch (IOException e) {
            System.err.println("Remove " + folder + " yourself: " + e);
        }
    }

    @Override
    public void close() {
        discard();
        Runtime.getRuntime().removeShutdownHook(onExit);
    }
}
