package dev.seawall.testservers;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A server process with a directory and a loopback port of its own. It never outlives the JVM's normal exit, unless it is one of the {@link SharedServers}. */
public abstract class PrivateServer implements AutoCloseable {
    protected static final boolean ROOT = System.getProperty("user.name").equals("root");
    private static final int PATIENCE_SECONDS = 120;
    private static final String PROCESS_FILE = "process";
    private static final int PORTS_PER_LANE = 3000;
    private static final int FIRST_PORT =
            20_000 + PORTS_PER_LANE * Integer.parseInt(System.getenv().getOrDefault("TEST_LANE", "0"));

    /** A port looks free until its server has started, and again while that is restarted. */
    private static final Set<Integer> PORTS_GIVEN_OUT = ConcurrentHashMap.newKeySet();

    protected final Path directory;
    private final boolean shared;
    private final int port;
    private boolean closesAtExit;

    protected PrivateServer(String name, boolean share) {
        Path home = share ? SharedServers.HOME : null;
        shared = home != null;
        try {
            directory = home == null
                    ? Files.createTempDirectory("seawall-" + name + "-")
                    : Files.createDirectories(home.resolve(name));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        port = portNamed(directory, "main");
    }

    /** A free port, or the one that another JVM has chosen under this name. */
    static int portNamed(Path directory, String name) {
        Path file = directory.resolve(name + ".port");
        try {
            if (!Files.exists(file)) {
                Files.writeString(file, Integer.toString(freePort()));
            }
            int port = Integer.parseInt(Files.readString(file));
            PORTS_GIVEN_OUT.add(port);
            return port;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static Optional<ProcessHandle> runningIn(Path directory) {
        try {
            Path file = directory.resolve(PROCESS_FILE);
            return Files.exists(file) ? ProcessHandle.of(Long.parseLong(Files.readString(file))) : Optional.empty();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static List<ProcessHandle> killTree(ProcessHandle process) {
        List<ProcessHandle> all =
                Stream.concat(Stream.of(process), process.descendants()).toList();
        all.forEach(ProcessHandle::destroyForcibly);
        return all;
    }

    /** The command that runs the server in the foreground. Sets up its files first, if they are missing. */
    protected abstract ProcessBuilder command() throws IOException;

    /** Whether the server accepts clients yet. */
    protected abstract boolean ready();

    protected final boolean acceptsConnections() {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
            return socket.isConnected();
        } catch (IOException notYet) {
            return false;
        }
    }

    public final int port() {
        return port;
    }

    /** Starts the server, or starts it again after {@link #kill()} on the same port and data. Waits until it is ready. */
    public final synchronized void launch() {
        if (runningIn(directory).isPresent()) {
            return;
        }
        if (!shared && !closesAtExit) {
            closesAtExit = true;
            Runtime.getRuntime().addShutdownHook(new Thread(this::close));
        }
        try {
            Process started = spawn(command());
            Files.writeString(directory.resolve(PROCESS_FILE), Long.toString(started.pid()));
            await("start", () -> !started.isAlive() || ready());
            if (!started.isAlive()) {
                throw failure("exited at start");
            }
        } catch (IOException e) {
            throw new UncheckedIOException("Is the server installed? scripts/test installs it.", e);
        }
    }

    /** Ends the server and its children as {@code kill -9} does. */
    public final synchronized void kill() {
        List<ProcessHandle> all =
                runningIn(directory).map(PrivateServer::killTree).orElse(List.of());
        await("die", () -> all.stream().noneMatch(ProcessHandle::isAlive));
        directory.resolve(PROCESS_FILE).toFile().delete(); // its id may become that of another process
    }

    /** Stops the server and its children where they are, so that connections stay open and nothing answers; or lets them go on. */
    public final void setFrozen(boolean frozen) throws IOException {
        ProcessHandle server = runningIn(directory).orElseThrow();
        String ids = Stream.concat(server.descendants(), Stream.of(server))
                .map(process -> Long.toString(process.pid()))
                .collect(Collectors.joining(" "));
        // A child may have ended meanwhile.
        run(new ProcessBuilder(
                "sh", "-c", "kill -" + (frozen ? "STOP " : "CONT ") + ids + " || kill -0 " + server.pid()));
    }

    /** Kills the server and deletes its files, unless it is shared. */
    @Override
    public synchronized void close() {
        if (shared || !Files.exists(directory)) {
            return;
        }
        kill();
        try (Stream<Path> files = Files.walk(directory)) {
            files.sorted(Comparator.reverseOrder()).map(Path::toFile).forEach(File::delete);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Runs a command to its end, which must be a success. */
    protected final void run(ProcessBuilder command) throws IOException {
        Process step = spawn(command);
        await("finish " + command.command(), () -> !step.isAlive());
        if (step.exitValue() != 0) {
            throw failure("failed in " + command.command());
        }
    }

    /** A free port that no other lane of tests picks. It is below the ephemeral range, so no outgoing connection takes it. */
    public static int freePort() {
        IOException last = null;
        for (int tries = 0; tries < 200; tries++) {
            int candidate = ThreadLocalRandom.current().nextInt(FIRST_PORT, FIRST_PORT + PORTS_PER_LANE);
            if (!PORTS_GIVEN_OUT.add(candidate)) {
                continue;
            }
            try (var socket = new ServerSocket(candidate, 1, InetAddress.getLoopbackAddress())) {
                return socket.getLocalPort();
            } catch (IOException taken) {
                last = taken;
            }
        }
        throw new IllegalStateException("No free port", last);
    }

    private Process spawn(ProcessBuilder command) throws IOException {
        return command.directory(directory.toFile())
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.appendTo(log().toFile()))
                .start();
    }

    private Path log() {
        return directory.resolve("server.log");
    }

    private void await(String what, BooleanSupplier condition) {
        long start = System.nanoTime();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - start > SECONDS.toNanos(PATIENCE_SECONDS)) {
                throw failure("did not " + what + " in " + PATIENCE_SECONDS + " s");
            }
            try {
                MILLISECONDS.sleep(30);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new IllegalStateException(e);
            }
        }
    }

    private IllegalStateException failure(String what) {
        try {
            return new IllegalStateException(getClass().getSimpleName() + " " + what + ":\n" + Files.readString(log()));
        } catch (IOException e) {
            return new IllegalStateException(getClass().getSimpleName() + " " + what, e);
        }
    }
}
