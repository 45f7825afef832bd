package dev.seawall.cli.scan;

import dev.seawall.cli.jvm.TargetJvm;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/**
 * Before Java 22, Flight Recorder looks up the name of each blocking socket that was opened by its address, on the thread that
 * uses the socket. Nothing outside the JVM can turn that off, so where it would be slow, there must be no recording.
 */
final class ReverseLookups {
    static final String WHY =
            "on this Java, recording makes each connection that was opened by address wait for a reverse lookup, and the"
                    + " resolver is slow. Put those addresses into the hosts file, run the service on Java 22 or later, or accept the waits with --full";

    private static final int FIRST_JAVA_WITHOUT = 22;
    private static final int MOST_TRIED = 16;
    private static final long SLOW_MILLIS = 200;
    private static final Pattern WAITING = Pattern.compile(
            "InetAddress\\.getHostName\\(.*\\R\\s+at java\\.net\\.Socket(\\$Socket)?(In|Out)putStream\\.");

    private ReverseLookups() {}

    static boolean areMadeBy(String threadDump) {
        return TargetJvm.javaVersionIn(threadDump) < FIRST_JAVA_WITHOUT;
    }

    static boolean areHoldingUp(String threadDump) {
        return WAITING.matcher(threadDump).find();
    }

    /** Tries them in this process, which has the same resolver. */
    static boolean areSlow(Collection<String> addresses, Consumer<String> lookUp) throws InterruptedException {
        List<Callable<Object>> lookups = addresses.stream()
                .limit(MOST_TRIED)
                .map(address -> Executors.callable(() -> lookUp.accept(address)))
                .toList();
        ExecutorService threads = Executors.newCachedThreadPool();
        try {
            return threads.invokeAll(lookups, SLOW_MILLIS, TimeUnit.MILLISECONDS).stream()
                    .anyMatch(Future::isCancelled);
        } finally {
            threads.shutdownNow();
        }
    }

    static void lookUp(String address) {
        try {
            var unused = InetAddress.getByName(address).getHostName();
        } catch (UnknownHostException e) {
            throw new IllegalArgumentException(e);
        }
    }
}
