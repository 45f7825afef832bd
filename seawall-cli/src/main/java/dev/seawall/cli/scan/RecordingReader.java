package dev.seawall.cli.scan;

import dev.seawall.cli.jvm.Frames;
import dev.seawall.config.internal.tree.UnusableInput;
import dev.seawall.internal.Logs;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import jdk.jfr.EventType;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordedFrame;
import jdk.jfr.consumer.RecordedStackTrace;
import jdk.jfr.consumer.RecordedThread;
import jdk.jfr.consumer.RecordingFile;
import org.jspecify.annotations.Nullable;

/** Reads a recording's socket events one at a time, into a bounded number of peers. */
final class RecordingReader {
    private static final String READ = "jdk.SocketRead";
    private static final String WRITE = "jdk.SocketWrite";
    private static final int MOST_PEERS = 10_000;
    private static final int MOST_STACKS = 2_000;
    private static final int MOST_WRITERS = 100_000;

    private record End(String address, int port) {}

    private record Writer(long thread, End end) {}

    private final Frames frames;
    private final Map<End, Peer> peers = new LinkedHashMap<>();
    /** A chunk's events share their stacks. */
    private final IdentityHashMap<RecordedStackTrace, SocketUse> uses = new IdentityHashMap<>();

    private final Set<Writer> writers = Collections.newSetFromMap(new LinkedHashMap<>() {
        @Override
        protected boolean removeEldestEntry(Map.Entry<Writer, Boolean> eldest) {
            return size() > MOST_WRITERS;
        }
    });
    private final Set<String> notes = new LinkedHashSet<>();
    private final OpenSockets sockets;
    private long readTypeId = -1;
    private boolean isSpring;
    private boolean holdsEnvironment;
    private final org.HdrHistogram.Histogram eventMicros = new org.HdrHistogram.Histogram(2);
    /** The peers whose typical times are known, which later reads would only skew. */
    private Set<End> timed = Set.of();

    RecordingReader(Frames frames, OpenSockets sockets) {
        this.frames = frames;
        this.sockets = sockets;
    }

    RecordingReader read(Path path) throws UnusableInput {
        RecordingCheck.requireWhole(path);
        try (RecordingFile file = new RecordingFile(path)) {
            readTypeId = file.readEventTypes().stream()
                    .filter(type -> type.getName().equals(READ))
                    .mapToLong(EventType::getId)
                    .findFirst()
                    .orElse(-1);
            while (file.hasMoreEvents()) {
                take(file.readEvent());
            }
        } catch (IOException | RuntimeException | InternalError e) { // the JDK's reader trusts what it reads
            throw new UnusableInput(path + ": the recording is damaged: " + Logs.oneLine(String.valueOf(e), 200));
        }
        return this;
    }

    static boolean hasMoreEventsThan(Path path, double most) throws IOException {
        try (RecordingFile file = new RecordingFile(path)) {
            for (int count = 0; count <= most && file.hasMoreEvents(); count++) {
                file.readEvent();
            }
            return file.hasMoreEvents();
        }
    }

    ScanReport report() {
        return ScanReport.of(peers.values(), sockets, notes, isSpring);
    }

    /** Returns the length that only so many of the events have reached. */
    Duration thresholdFor(double events) {
        return Duration.ofNanos(1000
                * Math.max(
                        1,
                        eventMicros.getValueAtPercentile(
                                100 * (1 - Math.min(1, events / eventMicros.getTotalCount())))));
    }

    /** A recording shares its file with the JVM's other recordings, whatever its own settings are. */
    boolean holdsEnvironment() {
        return holdsEnvironment;
    }

    void noteThatItIsSpring() {
        isSpring = true;
    }

    void note(String note) {
        notes.add(note);
    }

    /** Says that what it reads from now on lacks the quick reads. */
    void expectOnlySlowReads(String note) {
        notes.add(note);
        timed = peers.entrySet().stream()
                .filter(peer -> peer.getValue().readMicros.getTotalCount() > 0)
                .map(Map.Entry::getKey)
                .collect(Collectors.toSet());
    }

    private void take(RecordedEvent event) {
        switch (event.getEventType().getName()) {
            case READ -> takeSocketEvent(event, true);
            case WRITE -> takeSocketEvent(event, false);
            case "jdk.ActiveSetting" -> takeSetting(event);
            case "jdk.InitialEnvironmentVariable", "jdk.InitialSystemProperty", "jdk.JVMInformation" ->
                holdsEnvironment = true;
            default -> {}
        }
    }

    private void takeSetting(RecordedEvent setting) {
        String value = String.valueOf(setting.getString("value"));
        String name = setting.getString("name");
        if (setting.getLong("id") == readTypeId
                && (("threshold".equals(name) && !value.matches("0 ?[a-z]*"))
                        || ("throttle".equals(name) && !value.equals("off")))) {
            notes.add("The recording's " + name + " for reads was " + Logs.quote(value)
                    + ", so it lacks some. Dependencies may be missing, and the times are not typical.");
        }
    }

    private void takeSocketEvent(RecordedEvent event, boolean isRead) {
        End end = new End(String.valueOf(event.getString("address")), event.getInt("port"));
        eventMicros.recordValue(Math.max(0, event.getDuration().toNanos() / 1000));
        SocketUse use = useOf(event.getStackTrace());
        Peer peer = end.port() <= 0 || (use.isInbound() && !peers.containsKey(end)) ? null : peerAt(end);
        if (peer == null) {
            return;
        }
        peer.isInbound |= use.isInbound();
        peer.isEncrypted |= use.isEncrypted();
        isSpring |= use.isInSpring();
        RecordedThread thread = event.getThread();
        if (peer.library == null) {
            peer.library = use.library() != null || thread == null
                    ? use.library()
                    : ClientLibrary.ofThread(String.valueOf(thread.getJavaName()))
                            .orElse(null);
        }
        String host = event.getString("host");
        if (peer.host.isEmpty() && host != null && !host.equals(end.address())) {
            peer.host = host;
        }
        if (use.isInbound() || use.awaitsPush()) {
            return;
        }
        if (event.getLong(isRead ? "bytesRead" : "bytesWritten") > 0) {
            peer.noteData(isRead ? event.getEndTime() : event.getStartTime(), isRead);
        }
        if (isRead && event.getBoolean("endOfStream")) {
            peer.endedConnections++;
        }
        Writer writer = new Writer(thread == null ? -1 : thread.getJavaThreadId(), end);
        if (!isRead) {
            writers.add(writer);
            peer.noteCall(use, null);
        } else if (writers.contains(writer)
                || (use.library() != null && !use.callers().isEmpty())) {
            takeWaitForAnswer(event, use, peer); // any other thread only listens in the background
        }
    }

    private void takeWaitForAnswer(RecordedEvent read, SocketUse use, Peer peer) {
        long timeout = Math.max(0, read.getDuration("timeout").toMillis());
        boolean blocks = !use.isChannel() || timeout > 0;
        // A pool asks whether a connection is stale with a read of a millisecond, which is no call's timeout.
        boolean showsTimeout = blocks && timeout != 1;
        boolean mayHaveAnother =
                timeout == 0 && use.library() != null && use.library().hasOwnTimer();
        peer.noteCall(use, showsTimeout && !mayHaveAnother ? timeout : null);
        if (showsTimeout && !timed.contains(new End(peer.address, peer.port))) {
            peer.readMicros.recordValue(Math.max(0, read.getDuration().toNanos() / 1000));
        }
    }

    private Peer peerAt(End end) {
        if (peers.size() >= MOST_PEERS && !peers.containsKey(end)) {
            // Each connection to a server that is not known by its frames is a peer of its own.
            peers.values()
                    .removeIf(peer -> peers.size() > MOST_PEERS / 2
                            && !peer.isOutbound(sockets).orElse(false));
            if (peers.size() > MOST_PEERS / 2) {
                notes.add("There are more than " + MOST_PEERS / 2 + " dependencies, and some are left out.");
                peers.values().removeIf(peer -> peers.size() > MOST_PEERS / 2);
            }
        }
        return peers.computeIfAbsent(end, same -> new Peer(end.address(), end.port()));
    }

    private SocketUse useOf(@Nullable RecordedStackTrace stack) {
        if (stack == null) {
            notes.add("Some events were recorded with no stack, so their callers cannot be seen.");
            return SocketUse.of(List.of(), false, frames);
        }
        if (uses.size() == MOST_STACKS) {
            uses.clear();
        }
        return uses.computeIfAbsent(
                stack,
                same -> SocketUse.of(
                        stack.getFrames().stream()
                                .filter(frame -> frame.getMethod() != null
                                        && !frame.getMethod().isHidden())
                                .map(RecordingReader::elementOf)
                                .toList(),
                        !stack.isTruncated(),
                        frames));
    }

    /** A recording has no file names, so the file is taken to be named after the outermost class. */
    private static StackTraceElement elementOf(RecordedFrame frame) {
        String type = frame.getMethod().getType().getName();
        String outermost = type.substring(type.lastIndexOf('.') + 1).replaceFirst("(?<=.)\\$.*", "");
        String file =
                outermost.endsWith("Kt") ? outermost.substring(0, outermost.length() - 2) + ".kt" : outermost + ".java";
        return new StackTraceElement(type, frame.getMethod().getName(), file, frame.getLineNumber());
    }
}
