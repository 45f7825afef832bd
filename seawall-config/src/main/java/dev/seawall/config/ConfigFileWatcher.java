package dev.seawall.config;

import dev.seawall.Registration;
import dev.seawall.config.internal.ConfigFiles;
import dev.seawall.config.internal.tree.Node;
import dev.seawall.config.internal.tree.UnusableInput;
import dev.seawall.internal.CallbackFailures;
import dev.seawall.internal.ClassLoaders;
import dev.seawall.internal.Daemons;
import dev.seawall.internal.Heap;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;

/**
 * Polls a file's contents. File events and modification times both miss changes: a swapped symlink, a network file
 * system, an edit within the same second.
 */
final class ConfigFileWatcher {
    private static final long POLL_MILLIS = 500;

    /** What one look found: the layers, or else the problems. */
    private record Reading(List<Node.Block> layers, List<String> problems) {}

    private final Path file;
    private final Consumer<List<Node.Block>> apply;
    private final Consumer<ConfigException> onRefused;
    private Reading previous;
    private Reading handled;
    private volatile boolean closed;

    ConfigFileWatcher(
            Path file, List<Node.Block> inUse, Consumer<List<Node.Block>> apply, Consumer<ConfigException> onRefused) {
        this.file = file;
        this.apply = apply;
        this.onRefused = onRefused;
        this.handled = new Reading(inUse, List.of());
        this.previous = handled;
    }

    Registration start() {
        Heap.prepare();
        new Daemons("seawall-config", ClassLoaders.current())
                .newThread(this::pollUntilClosed)
                .start();
        return () -> closed = true;
    }

    // Not a scheduled executor, whose thread a full heap ends for good.
    private void pollUntilClosed() {
        CallbackFailures failures = new CallbackFailures("the watcher of " + file);
        while (!closed) {
            try {
                Thread.sleep(POLL_MILLIS);
                Heap.awaitRoom();
                if (!closed) {
                    poll();
                }
            } catch (Throwable thrown) { // a throwing listener must not end the kill switch
                failures.accept(thrown);
            }
        }
    }

    void poll() {
        Reading now = read();
        boolean settled = now.equals(previous); // the first part of a file that is being written may be valid alone
        previous = now;
        if (!settled || now.equals(handled)) {
            return;
        }
        handled = now;
        try {
            if (!now.problems().isEmpty()) {
                throw new ConfigException(new UnusableInput(now.problems()));
            }
            apply.accept(now.layers());
        } catch (ConfigException refused) {
            onRefused.accept(refused);
        }
    }

    private Reading read() {
        try {
            return new Reading(ConfigFiles.layers(file), List.of());
        } catch (UnusableInput e) {
            return new Reading(List.of(), e.problems());
        }
    }
}
