package dev.seawall.internal.shed;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.seawall.TimeSource;
import dev.seawall.internal.Logs;
import dev.seawall.internal.Nanos;
import java.lang.System.Logger.Level;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Logs one line when shedding starts, with the routes and the evidence, and one when it has stopped. */
final class SheddingLog {
    enum Cause {
        THREADS,
        CORES,
        QUEUE,
        HANG,
        LIMIT
    }

    private static final System.Logger LOG = Logs.named("dev.seawall.shed.LoadShedder");
    /** Shedding has stopped after this long with no refusal, which is when the limits end too. */
    private static final long QUIET_NANOS = 10_000_000_000L;
    /** More routes than this would not fit on a line. */
    private static final int MOST_NAMES = 10;

    private final String name;
    private final TimeSource time;
    /** The causes that have been logged since shedding started. It is empty while nothing is shed. */
    @GuardedBy("this")
    private final Set<Cause> causes = EnumSet.noneOf(Cause.class);

    @GuardedBy("this")
    private final Map<String, Long> shedByRoute = new LinkedHashMap<>();

    @GuardedBy("this")
    private long first;

    @GuardedBy("this")
    private long last;

    @GuardedBy("this")
    private long total;

    private volatile @Nullable String lastReason;

    SheddingLog(String name, TimeSource time) {
        this.name = name;
        this.time = time;
    }

    /** Counts a refusal. Returns the logging that is due, if any, for the caller to run outside its lock. */
    synchronized @Nullable Runnable onShed(AdmissionTicket ticket, Cause cause, long now) {
        Route route = ticket.route;
        boolean starts = causes.isEmpty();
        first = starts ? now : first;
        last = now;
        total++;
        if (shedByRoute.size() < MOST_NAMES || shedByRoute.containsKey(route.name)) {
            shedByRoute.merge(route.name, 1L, Long::sum);
        }
        if (!causes.add(cause)) {
            return null;
        }
        String reason = "on " + Logs.quote(route.name) + ", because " + describe(cause, ticket);
        lastReason = reason;
        String line =
                "Load shedder '" + name + "' " + (starts ? "started" : "is also") + " shedding requests " + reason;
        return () -> {
            if (starts) {
                time.runAt(now + QUIET_NANOS, this::stopIfQuiet);
            }
            time.execute(() -> LOG.log(Level.WARNING, line)); // a slow appender must not hold a request up
        };
    }

    Optional<String> lastReason() {
        return Optional.ofNullable(lastReason);
    }

    private void stopIfQuiet() {
        String line;
        synchronized (this) {
            if (time.nanoTime() < last + QUIET_NANOS) {
                time.runAt(last + QUIET_NANOS, this::stopIfQuiet);
                return;
            }
            line = "Load shedder '" + name + "' has stopped shedding. It shed " + total + " requests in "
                    + describe((double) (last - first)) + ": "
                    + shedByRoute.entrySet().stream()
                            .map(route -> route.getValue() + " on " + Logs.quote(route.getKey()))
                            .collect(Collectors.joining(", "))
                    + (shedByRoute.values().stream().mapToLong(Long::longValue).sum() < total
                            ? ", and the rest on other routes"
                            : "");
            causes.clear();
            shedByRoute.clear();
            total = 0;
        }
        LOG.log(Level.INFO, line);
    }

    private static String describe(Cause cause, AdmissionTicket ticket) {
        Route route = ticket.route;
        String evidence = switch (cause) {
            case THREADS -> "requests wait " + describe((double) ticket.waitedBefore) + " for a server thread";
            case CORES -> "work waits " + describe((double) ticket.waitedBefore) + " for a core";
            case QUEUE ->
                "they queue for something: they take " + describe(route.latency) + " instead of "
                        + describe(route.usual);
            case HANG -> "they hang or time out";
            case LIMIT -> "as many run as its own limit allows";
        };
        return evidence
                + (route.hasDeadline() ? ", and their deadline is " : ", and with no deadline they are allowed ")
                + describe(route.deadline());
    }

    private static String describe(double nanos) {
        double unit = nanos >= 1e9 ? 1e8 : 1e6;
        return Nanos.describe((long) (Math.rint(nanos / unit) * unit));
    }
}
