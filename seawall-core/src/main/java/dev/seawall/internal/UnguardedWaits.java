package dev.seawall.internal;

import java.lang.System.Logger.Level;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Recognises a request's wait that no guard covers by its stack, and keeps the places where there has been one. */
public final class UnguardedWaits {
    private static final System.Logger LOG = Logs.named("dev.seawall");
    private static final int MOST_PLACES = 200;
    private static final Pattern JDK = Pattern.compile("(java|jdk|sun)\\..*");

    /** Seawall's own waits are bounded, and the server's are for the request's client. */
    private static final Pattern NOT_FOR_A_DEPENDENCY = Pattern.compile(
            "dev\\.seawall\\.(internal\\.(driver|shed|timeout\\.SystemTime)|spi|servlet|jdbc|spring\\.auto).*"
                    + "|org\\.apache\\.(coyote|catalina|tomcat\\.util)\\..*|org\\.eclipse\\.jetty\\.(server|io|util|ee\\d*)\\..*|(io\\.undertow|org\\.xnio)\\..*");

    private static final Map<String, String> BY_LINE = new ConcurrentHashMap<>();

    private UnguardedWaits() {}

    /** Takes a stack that has stood still. */
    public static boolean isOne(StackTraceElement[] stack, Thread.State state) {
        return (state != Thread.State.RUNNABLE || stack[0].isNativeMethod())
                && Stream.of(stack)
                        .noneMatch(frame -> frame.getClassName().equals("dev.seawall.internal.driver.CallFrame"))
                && !NOT_FOR_A_DEPENDENCY.matcher(waiter(stack).getClassName()).matches();
    }

    /** Cutting a commit would hide its outcome, and cutting what follows one would lose half of the work. */
    public static boolean isCommit(StackTraceElement[] stack) {
        return Stream.of(stack)
                .anyMatch(
                        frame -> frame.getMethodName().toLowerCase(Locale.ROOT).matches("(do|process)?commit.*"));
    }

    /** An interrupt also closes a file's channel, so a thread that reads a file is left alone. */
    public static boolean endsByInterrupt(StackTraceElement[] stack, Thread.State state) {
        return state == Thread.State.WAITING
                || state == Thread.State.TIMED_WAITING
                || Stream.of(stack)
                        .anyMatch(
                                frame -> frame.getClassName().matches("sun\\.nio\\.ch\\.(SocketChannel|Selector)Impl"));
    }

    private static StackTraceElement waiter(StackTraceElement[] stack) {
        return Stream.of(stack)
                .filter(frame -> !JDK.matcher(frame.getClassName()).matches())
                .findFirst()
                .orElse(stack[0]);
    }

    public static void report(StackTraceElement[] stack, @Nullable Object socket, boolean wasCut) {
        String line = CallSites.lineOfHandler(stack);
        String host =
                socket instanceof Socket open && open.getRemoteSocketAddress() instanceof InetSocketAddress address
                        ? " for " + address.getHostString() + ":" + address.getPort()
                        : "";
        String wait = "A request waited past its deadline" + host + " at " + line + ", in "
                + CallSites.describe(waiter(stack));
        if (BY_LINE.size() < MOST_PLACES && BY_LINE.putIfAbsent(line, wait) == null) {
            String outcome = wasCut
                    ? "The agent ended the wait."
                    : Agent.isInstalled()
                            ? "The agent ends neither a commit nor a wait for a file or a monitor."
                            : "To have such waits ended, start the JVM with -javaagent:seawall-agent.jar.";
            LOG.log(
                    Level.WARNING,
                    wait + ". No guard covers that call; declare it as a dependency. " + outcome
                            + " This place is logged once");
        }
    }

    /** Returns a sentence for each place, of all the applications that share this copy of Seawall. */
    public static List<String> all() {
        return BY_LINE.values().stream().sorted().toList();
    }
}
