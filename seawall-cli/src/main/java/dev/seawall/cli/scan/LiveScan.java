package dev.seawall.cli.scan;

import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.seawall.cli.jvm.Frames;
import dev.seawall.cli.jvm.TargetJvm;
import dev.seawall.config.internal.check.Figures;
import dev.seawall.config.internal.tree.UnusableInput;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Locale;
import java.util.concurrent.TimeUnit;

/** Watches a running JVM. Each event costs it a walk of the stack, so a busy one is recorded in full only for a moment. */
final class LiveScan {
    private static final Duration FIRST_LOOK = ofSeconds(1);
    /** A scan this short is over before it could switch. */
    private static final Duration ALWAYS_IN_FULL = ofSeconds(5);

    private static final int BUSY_EVENTS_A_SECOND = 4000;
    private static final int SLOW_EVENTS_A_SECOND = 200;
    private static final int PROGRESS_SECONDS = 5;

    private final TargetJvm jvm;
    private final Frames frames;
    private final OpenSockets sockets;
    private final PrintWriter progress;

    LiveScan(TargetJvm jvm, Frames frames, OpenSockets sockets, PrintWriter progress) {
        this.jvm = jvm;
        this.frames = frames;
        this.sockets = sockets;
        this.progress = progress;
    }

    ScanReport watch(Duration length, boolean inFull) throws IOException, UnusableInput, InterruptedException {
        String threads = jvm.run("Thread.print");
        boolean mayWaitForNames = !inFull && ReverseLookups.areMadeBy(threads);
        sockets.look(jvm.pid());
        if (mayWaitForNames && ReverseLookups.areSlow(sockets.remoteAddresses(), ReverseLookups::lookUp)) {
            throw new UnusableInput("Process " + jvm.pid() + " was left alone: " + ReverseLookups.WHY);
        }
        try (LiveRecording recording = new LiveRecording(jvm, threads)) {
            recording.start(length, Duration.ZERO);
            long start = System.nanoTime();
            progress.println("Watching process " + jvm.pid() + " for " + Figures.time(length)
                    + ". Only the calls that it makes meanwhile are seen.");
            RecordingReader reader = new RecordingReader(frames, sockets);
            if (threads.contains("at org.springframework.")) {
                reader.noteThatItIsSpring();
            }
            // The look before misses connections that are soon closed, and a resolver that only the service has.
            if (mayWaitForNames && jvm.isAlive() && ReverseLookups.areHoldingUp(jvm.run("Thread.print"))) {
                throw new UnusableInput(
                        "The scan of process " + jvm.pid() + " was stopped at once: " + ReverseLookups.WHY);
            }
            if (!inFull && length.compareTo(ALWAYS_IN_FULL) > 0) {
                waitUntil(start + FIRST_LOOK.toNanos());
                if (jvm.isAlive() && isBusy(recording, start)) {
                    recordOnlySlowReads(recording, reader, length, start);
                }
            }
            waitUntil(start + length.toNanos());
            Path file = recording.stop();
            progress.println("Reading " + Math.max(1, Files.size(file) >> 20) + " MB of recording.");
            return reader.read(file).report();
        }
    }

    private static boolean isBusy(LiveRecording recording, long start)
            throws IOException, UnusableInput, InterruptedException {
        Path soFar = recording.copy();
        double seconds = (System.nanoTime() - start) / 1e9;
        return Files.exists(soFar)
                && Files.size(soFar) > 0
                && RecordingReader.hasMoreEventsThan(soFar, BUSY_EVENTS_A_SECOND * seconds);
    }

    private void recordOnlySlowReads(LiveRecording recording, RecordingReader reader, Duration length, long start)
            throws IOException, UnusableInput, InterruptedException {
        Path inFull = recording.stop();
        double seconds = (System.nanoTime() - start) / 1e9;
        Duration threshold = reader.read(inFull).thresholdFor(SLOW_EVENTS_A_SECOND * seconds);
        reader.expectOnlySlowReads(String.format(
                Locale.ROOT,
                "The service is busy, so to spare it, only reads of %.1f ms or more were recorded after the first %.0f s. A dependency that is"
                        + " both rare and quick may be missing; --full records everything.",
                threshold.toNanos() / 1e6,
                seconds));
        recording.start(length, threshold);
    }

    private void waitUntil(long end) throws InterruptedException {
        sockets.look(jvm.pid());
        for (long left = end - System.nanoTime(); left > 0 && jvm.isAlive(); left = end - System.nanoTime()) {
            TimeUnit.NANOSECONDS.sleep(Math.min(left, SECONDS.toNanos(1)));
            sockets.look(jvm.pid());
            long seconds = TimeUnit.NANOSECONDS.toSeconds(left);
            if (seconds > 0 && seconds % PROGRESS_SECONDS == 0) {
                progress.println("  " + seconds + " s to go");
            }
        }
    }
}
