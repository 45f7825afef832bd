package dev.seawall.testservers;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The servers that the test JVMs of one lane of {@code scripts/test} share, in the folder that {@code TEST_SERVERS_HOME}
 * names. Without that variable each JVM has its own. A lane tests one module at a time, so a test that runs alone in its
 * module may kill or reconfigure them.
 */
public final class SharedServers {
    static final @Nullable Path HOME = Optional.ofNullable(System.getenv("TEST_SERVERS_HOME"))
            .map(Path::of)
            .orElse(null);

    private SharedServers() {}

    /** Finds or starts a server, while no other JVM does. */
    static synchronized <S> S oneAtATime(Supplier<S> start) {
        if (HOME == null) {
            return start.get();
        }
        try (FileChannel file =
                        FileChannel.open(HOME.resolve("lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
                FileLock lock = file.lock()) {
            return start.get();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Ends the servers that the tests have left running. */
    public static void main(String[] arguments) throws IOException {
        try (Stream<Path> directories = Files.list(requireNonNull(HOME, "TEST_SERVERS_HOME is not set"))) {
            directories
                    .flatMap(directory -> PrivateServer.runningIn(directory).stream())
                    .forEach(PrivateServer::killTree);
        }
    }
}
