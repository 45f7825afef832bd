package dev.seawall.cli.drill;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.seawall.cli.jvm.TargetJvm;
import dev.seawall.config.internal.tree.UnusableInput;
import java.io.IOException;
import java.io.PrintWriter;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Waits for the service, and starts and stops it if the plan has a command for that. */
final class ServiceUnderDrill implements AutoCloseable {
    private static final int POLL_MILLIS = 200;
    private static final int SECONDS_TO_STOP = 5;

    private final Plan plan;
    private final Path log;
    private final Thread onExit = new Thread(this::stop);
    private volatile @Nullable Process process;

    /** The command's output goes to {@code log}. */
    ServiceUnderDrill(Plan plan, Path log) throws UnusableInput {
        this.plan = plan;
        this.log = log;
        if (!plan.start().command().isEmpty()) {
            // Otherwise an older instance would be drilled, while the new one fails to bind its port.
            if (silentAddress().isEmpty()) {
                throw new UnusableInput(
                        "start: something listens on the requests' ports already; stop it, or leave 'start' out");
            }
            start();
        }
    }

    private void start() throws UnusableInput {
        Runtime.getRuntime().addShutdownHook(onExit);
        try {
            process = new ProcessBuilder(plan.start().command())
                    .redirectErrorStream(true)
                    .redirectOutput(log.toFile())
                    .start();
        } catch (IOException e) {
            close();
            throw new UnusableInput("start: " + e.getMessage());
        }
    }

    /** Returns why the service is not there, if it has not come in time. */
    Optional<String> await(PrintWriter progress) throws InterruptedException {
        long start = System.nanoTime();
        Optional<String> silent = silentAddress();
        silent.ifPresent(address -> progress.println("The proxies are open. Waiting up to "
                + FigureFormats.nanos(plan.start().patience()) + " for the service at "
                + plan.environment().hide(address) + "."));
        for (; silent.isPresent(); silent = silentAddress()) {
            Process started = process;
            if (started != null && !started.isAlive() && started.exitValue() != 0) {
                return Optional.of(
                        "The start command ended with code " + started.exitValue() + ". Its output is in " + log + ".");
            }
            if (System.nanoTime() - start > plan.start().patience()) {
                return Optional.of("The drill could not connect to " + silent.get() + " within "
                        + FigureFormats.nanos(plan.start().patience())
                        + (started == null
                                ? ". Start the service while the drill waits, or give it --start."
                                : ". The service's output is in " + log + "."));
            }
            MILLISECONDS.sleep(POLL_MILLIS);
        }
        return Optional.empty();
    }

    private Optional<String> silentAddress() {
        return plan.pages().stream()
                .map(page -> page.request().uri())
                .map(url -> new InetSocketAddress(
                        url.getHost(),
                        url.getPort() >= 0 ? url.getPort() : url.getScheme().equalsIgnoreCase("https") ? 443 : 80))
                .distinct()
                .filter(address -> !listens(address))
                .findFirst()
                .map(FigureFormats::address);
    }

    private static boolean listens(InetSocketAddress address) {
        try (Socket socket = new Socket(java.net.Proxy.NO_PROXY)) {
            socket.connect(address, 1000);
            return true;
        } catch (IOException notYet) {
            return false;
        }
    }

    /** Returns the JVM that the command has started last. A build tool's own comes before the service's. */
    Optional<Long> pidOfItsJvm() {
        return processes().stream()
                .filter(TargetJvm::isJvm)
                .reduce((earlier, later) -> later)
                .map(ProcessHandle::pid);
    }

    private List<ProcessHandle> processes() {
        Process started = process;
        return started == null
                ? List.of()
                : Stream.concat(Stream.of(started.toHandle()), started.descendants())
                        .toList();
    }

    private void stop() {
        List<ProcessHandle> all = processes();
        all.forEach(ProcessHandle::destroy);
        CompletableFuture.allOf(all.stream().map(ProcessHandle::onExit).toArray(CompletableFuture<?>[]::new))
                .completeOnTimeout(null, SECONDS_TO_STOP, SECONDS)
                .join();
        all.forEach(ProcessHandle::destroyForcibly);
    }

    @Override
    public void close() {
        stop();
        Runtime.getRuntime().removeShutdownHook(onExit);
    }
}
