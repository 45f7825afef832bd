package dev.seawall.cli.jvm;

import dev.seawall.config.internal.tree.UnusableInput;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The stacks of a JVM's threads at one moment. */
public final class ThreadDump {
    /** A frame, with or without "at", and with its module before its class or before its file. */
    private static final Pattern FRAME = Pattern.compile(
            "\\s+(?:at )?(?:[^\\s/(]*+/){0,2}([^\\s/(]+)\\.([^\\s.(]++)\\((?:[^/)]*+/)?([^:)]*+)(?::(\\d{1,9}))?\\)");

    private static final int FIRST_WITH_VIRTUAL_THREADS = 21;

    private final TargetJvm jvm;
    private final boolean hasVirtualThreads;

    public ThreadDump(TargetJvm jvm) throws UnusableInput, InterruptedException {
        this.jvm = jvm;
        this.hasVirtualThreads = TargetJvm.javaVersionIn(jvm.run("VM.version")) >= FIRST_WITH_VIRTUAL_THREADS;
    }

    public List<List<StackTraceElement>> take() throws UnusableInput, InterruptedException {
        if (!hasVirtualThreads) {
            return parse(jvm.run("Thread.print").lines());
        }
        try { // Thread.print leaves virtual threads out
            Path file = Files.createTempFile("seawall-threads", ".txt");
            try {
                jvm.run("Thread.dump_to_file", "-overwrite", "-format=plain", TargetJvm.quoted(file));
                try (Stream<String> lines = Files.lines(file)) {
                    return parse(lines);
                }
            } finally {
                Files.deleteIfExists(file);
            }
        } catch (IOException | UncheckedIOException e) {
            throw new UnusableInput("Cannot read the threads of process " + jvm.pid() + ": " + e);
        }
    }

    private static List<List<StackTraceElement>> parse(Stream<String> lines) {
        Deque<List<StackTraceElement>> stacks = new ArrayDeque<>();
        lines.forEachOrdered(line -> {
            Matcher frame = FRAME.matcher(line);
            if (line.startsWith("\"") || line.startsWith("#")) {
                stacks.add(new ArrayList<>());
            } else if (frame.matches()
                    && !stacks.isEmpty()
                    && !line.contains("/0x")) { // a lambda's hidden class has no lines
                stacks.getLast()
                        .add(new StackTraceElement(
                                frame.group(1),
                                frame.group(2),
                                frame.group(3),
                                frame.group(4) == null ? -1 : Integer.parseInt(frame.group(4))));
            }
        });
        return List.copyOf(stacks);
    }
}
