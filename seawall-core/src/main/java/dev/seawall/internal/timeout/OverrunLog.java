package dev.seawall.internal.timeout;

import dev.seawall.internal.Agent;
import dev.seawall.internal.CallSites;
import dev.seawall.internal.Logs;
import dev.seawall.internal.Nanos;
import java.lang.System.Logger.Level;
import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.BooleanSupplier;

/** Counts the calls of one guard that keep their caller long after the timeout, and logs each place once. */
public final class OverrunLog {
    private static final System.Logger LOG = Logs.named("dev.seawall");
    private static final long PATIENCE_NANOS = 300_000_000;
    private static final int MOST_PLACES = 100;

    private final String guard;
    private final LongAdder count = new LongAdder();
    private final Set<String> places = ConcurrentHashMap.newKeySet();
    private final StackSampler sampler = new StackSampler();

    public OverrunLog(String guard) {
        this.guard = guard;
    }

    public long count() {
        return count.sum();
    }

    /** Looks at a thread a little after its timeout. A thread is stuck in real time, whatever clock its guard has. */
    public void checkSoon(Thread thread, boolean wasInterrupted, BooleanSupplier isStillThere) {
        SystemTime.INSTANCE.runAt(SystemTime.INSTANCE.nanoTime() + PATIENCE_NANOS, () -> {
            if (isStillThere.getAsBoolean()) {
                count.increment();
                Throwable stuck =
                        places.size() < MOST_PLACES ? sampler.sample(thread, SystemTime.INSTANCE.nanoTime()) : null;
                if (stuck != null && stuck.getStackTrace().length > 0 && isStillThere.getAsBoolean()) {
                    logOnce(stuck, wasInterrupted);
                }
            }
        });
    }

    private void logOnce(Throwable stuck, boolean wasInterrupted) {
        String place = CallSites.applicationLine(stuck.getStackTrace());
        if (!isLoadingAClass(stuck) && places.add(place)) {
            LOG.log(
                    Level.WARNING,
                    "Guard '" + guard + "' could not stop a call: " + Nanos.describe(PATIENCE_NANOS)
                            + " after its timeout, the caller is still stuck at " + place + ", in "
                            + CallSites.describe(stuck.getStackTrace()[0]) + ". " + mends(wasInterrupted)
                            + ". This place is logged once; the guard's overruns count every such call",
                    stuck);
        }
    }

    /** A cold JVM can overrun a short timeout, which says nothing about the client. */
    private static boolean isLoadingAClass(Throwable stuck) {
        return Arrays.stream(stuck.getStackTrace())
                .anyMatch(frame -> frame.getClassName().equals(ClassLoader.class.getName()));
    }

    private static String mends(boolean wasInterrupted) {
        String threads = "give the guard threads of its own with Bulkhead.ofThreads, so that the caller can leave";
        if (!wasInterrupted) {
            return "This work is not interrupted, so stop it from a hook, with Attempt.current().onCancel; or "
                    + threads;
        }
        return "It ignores interrupts. Use Seawall's adapter for its client, if there is one; or "
                + (Agent.isInstalled()
                        ? "stop it from a hook, with Attempt.current().onCancel, since the agent ends only waits for sockets"
                        : "start the JVM with -javaagent:seawall-agent.jar, which ends any wait for a socket")
                + "; or " + threads;
    }
}
