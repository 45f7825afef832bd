package dev.seawall.cli.jvm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.sun.tools.attach.VirtualMachine;
import dev.seawall.config.internal.tree.UnusableInput;
import dev.seawall.internal.Logs;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** One of the user's own running JVMs, which takes diagnostic commands through {@code jcmd}. */
public final class TargetJvm {
    private static final int PATIENCE_SECONDS = 60;
    private static final int MOST_OUTPUT = 64 << 20;
    private static final Path JCMD =
            Path.of(System.getProperty("java.home"), "bin", File.separatorChar == '/' ? "jcmd" : "jcmd.exe");

    private final ProcessHandle process;

    private TargetJvm(ProcessHandle process) {
        this.process = process;
    }

    public static TargetJvm of(long pid) throws UnusableInput {
        // To jcmd, 0 means every JVM.
        ProcessHandle process = Optional.of(pid)
                .filter(id -> id > 0 && id <= Integer.MAX_VALUE)
                .flatMap(ProcessHandle::of)
                .orElseThrow(() -> new UnusableInput("No process has the id " + pid + ". 'jcmd -l' lists your JVMs"));
        if (!Files.isExecutable(JCMD)) {
            throw new UnusableInput("This Java has no jcmd. Run seawall on a JDK");
        }
        Optional<String> owner = process.info().user();
        if (owner.isPresent() && !owner.equals(ProcessHandle.current().info().user())) {
            throw new UnusableInput(
                    "Process " + pid + " belongs to " + Logs.quote(owner.get()) + ". Run seawall as that user");
        }
        if (!isJvm(process)) {
            String program = process.info()
                    .command()
                    .map(path -> ", but " + Logs.quote(path))
                    .orElse("");
            throw new UnusableInput("Process " + pid + " is no JVM" + program + ". 'jcmd -l' lists your JVMs");
        }
        return new TargetJvm(process);
    }

    /** It must be certain, because jcmd begins with a signal that would end any other program. */
    public static boolean isJvm(ProcessHandle process) {
        String pid = String.valueOf(process.pid());
        try (Stream<String> libraries =
                Files.lines(Path.of("/proc", pid, "maps"), java.nio.charset.StandardCharsets.ISO_8859_1)) {
            return libraries.anyMatch(line -> line.contains("/libjvm.so"));
        } catch (IOException | UncheckedIOException notLinux) {
            return Files.isExecutable(JCMD)
                    && VirtualMachine.list().stream().anyMatch(jvm -> jvm.id().equals(pid));
        }
    }

    public long pid() {
        return process.pid();
    }

    public boolean isAlive() {
        return process.isAlive();
    }

    /** Returns what the JVM answers. Most commands report a failure only there. */
    public String run(String... command) throws UnusableInput, InterruptedException {
        if (!isAlive()) {
            throw new UnusableInput("Process " + pid() + " has ended");
        }
        List<String> line = new ArrayList<>(
                List.of(JCMD.toString(), "-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", String.valueOf(pid())));
        line.addAll(List.of(command));
        Process jcmd = null;
        try {
            jcmd = new ProcessBuilder(line).redirectErrorStream(true).start();
            ProcessHandle running = jcmd.toHandle();
            CompletableFuture.delayedExecutor(PATIENCE_SECONDS, SECONDS).execute(running::destroyForcibly);
            String output = new String(jcmd.getInputStream().readNBytes(MOST_OUTPUT), UTF_8);
            if (jcmd.waitFor() != 0) {
                throw new UnusableInput(
                        "Process " + pid() + " did not take " + command[0] + ": " + firstLineOf(output));
            }
            return output;
        } catch (IOException e) {
            throw new UnusableInput("Cannot run " + JCMD + ": " + e.getMessage());
        } finally {
            if (jcmd != null) {
                jcmd.destroyForcibly();
            }
        }
    }

    /** The answer begins with a line that holds only the process's id. */
    public static String firstLineOf(String output) {
        return output.lines()
                .filter(line -> !line.matches("\\d*:?\\s*"))
                .findFirst()
                .map(line -> Logs.oneLine(line, 300))
                .orElse("it gave no answer");
    }

    /** Reads the answer to {@code VM.version}, or the head of a thread dump. Returns 0 if it has no version. */
    public static int javaVersionIn(String output) {
        Matcher version = Pattern.compile("(?m)(?:^JDK |^Full thread dump .*\\()(\\d{1,3})")
                .matcher(output);
        return version.find() ? Integer.parseInt(version.group(1)) : 0;
    }

    /** Quotes a path for a command's argument. */
    public static String quoted(Path path) {
        return "\"" + path.toAbsolutePath() + "\"";
    }
}
