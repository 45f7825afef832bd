package dev.seawall.internal.call;

import dev.seawall.BulkheadFullException;
import dev.seawall.CircuitOpenException;
import dev.seawall.GuardException;
import dev.seawall.OverloadedException;
import dev.seawall.RateLimitedException;
import dev.seawall.SwitchedOffException;
import dev.seawall.TimeSource;
import dev.seawall.internal.CallSites;
import dev.seawall.internal.Causes;
import dev.seawall.internal.Logs;
import dev.seawall.internal.Nanos;
import java.lang.System.Logger.Level;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLongArray;
import org.jspecify.annotations.Nullable;

/**
 * Logs a guard's first failure or refusal at once, and then one summary for each period in which there are more. It keeps
 * the last few in words.
 */
@SuppressWarnings("EnumOrdinal") // the counts are an array, so that a refusal takes no lock
public final class FailureLog {
    private static final System.Logger LOG = Logs.named("dev.seawall.calls");
    private static final long PERIOD_NANOS = 10_000_000_000L;
    private static final int KEPT = 10;
    /** Past this many of a kind in one period, only each power of two is described, so that a refusal stays cheap. */
    private static final int ALWAYS_DESCRIBED = 32;

    private enum Kind {
        FAILED("failed"),
        TIMED_OUT("timed out"),
        BREAKER("refused by an open breaker"),
        BULKHEAD("refused by a full bulkhead"),
        RATE_LIMIT("refused by a rate limit"),
        HELD_BACK("held back from an overloaded server"),
        SWITCHED_OFF("refused by a kill switch"),
        REFUSED("refused");

        final String words;

        Kind(String words) {
            this.words = words;
        }

        static Kind of(CallOutcome outcome) {
            if (outcome.kind != CallOutcome.Kind.REJECTED) {
                return outcome.kind == CallOutcome.Kind.TIMEOUT ? TIMED_OUT : FAILED;
            }
            GuardException refusal = Causes.find(outcome.thrown, GuardException.class);
            if (refusal instanceof CircuitOpenException) {
                return BREAKER;
            } else if (refusal instanceof BulkheadFullException) {
                return BULKHEAD;
            } else if (refusal instanceof RateLimitedException) {
                return RATE_LIMIT;
            } else if (refusal instanceof OverloadedException) {
                return HELD_BACK;
            }
            return refusal instanceof SwitchedOffException ? SWITCHED_OFF : REFUSED;
        }
    }

    private record Entry(boolean isRefusal, String line) {}

    private static final Kind[] KINDS = Kind.values();

    private final String guard;
    private final TimeSource time;
    private final AtomicLongArray counts = new AtomicLongArray(KINDS.length);
    /** How many more calls that go on elsewhere are to note where they began. */
    private final AtomicInteger originsWanted = new AtomicInteger();

    private final Deque<Entry> recent = new ArrayDeque<>();
    private @Nullable String lastFailure;
    private @Nullable String lastRefusal;
    private boolean inPeriod;
    private boolean followsSummary;

    FailureLog(String guard, TimeSource time) {
        this.guard = guard;
        this.time = time;
    }

    /** Returns the caller's stack while a failure lacks its place. A call that ends on another thread has no other trace of it. */
    public @Nullable Throwable originIfWanted() {
        return originsWanted.get() > 0 && originsWanted.decrementAndGet() >= 0 ? new Throwable() : null;
    }

    void record(Call call, CallOutcome outcome) {
        Kind kind = Kind.of(outcome);
        long count = counts.incrementAndGet(kind.ordinal());
        if (count <= ALWAYS_DESCRIBED || Long.bitCount(count) == 1) {
            keep(kind, describe(call, outcome));
        }
    }

    private String describe(Call call, CallOutcome outcome) {
        Optional<String> place =
                CallSites.callerOfGuard((call.origin == null ? new Throwable() : call.origin).getStackTrace());
        if (call.origin == null && place.isEmpty()) {
            originsWanted.set(ALWAYS_DESCRIBED);
        }
        String route = call.parent.route;
        return FailureCause.of(outcome.verdict, outcome.thrown)
                + (route == null ? "" : ", on " + Logs.quote(route))
                + place.map(line -> ", at " + line).orElse("")
                + "."
                + (call.attempts == 0 || !outcome.isRetryable() || call.whyNotRetried == null
                        ? ""
                        : " " + RepeatDecisions.explain(call));
    }

    private void keep(Kind kind, String description) {
        boolean isRefusal = kind != Kind.FAILED && kind != Kind.TIMED_OUT;
        synchronized (this) {
            if (recent.size() == KEPT) {
                // Refusals come by the thousand, and must not push out the failures that led to them.
                recent.remove(
                        recent.stream().filter(Entry::isRefusal).findFirst().orElse(recent.getFirst()));
            }
            recent.add(new Entry(isRefusal, Instant.now().truncatedTo(ChronoUnit.MILLIS) + " " + description));
            if (!isRefusal) {
                lastFailure = description;
            } else {
                lastRefusal = description;
            }
            if (inPeriod) {
                return;
            }
            time.runAt(time.nanoTime() + PERIOD_NANOS, this::summarize);
            inPeriod = true;
        }
        String line = "A call to '" + guard + "' " + (isRefusal ? "was " : "") + kind.words + ": " + description;
        if (Thread.currentThread().isDaemon()) { // such as an event loop, which a slow appender must not hold up
            time.execute(() -> LOG.log(Level.WARNING, line));
        } else { // the JVM may end with this thread
            LOG.log(Level.WARNING, line);
        }
    }

    private void summarize() {
        String line;
        synchronized (this) {
            List<String> parts = new ArrayList<>();
            long total = 0;
            for (Kind kind : KINDS) {
                long count = counts.getAndSet(kind.ordinal(), 0);
                total += count;
                if (count > 0) {
                    parts.add(count + " " + kind.words);
                }
            }
            // A period that began with a call of its own has logged that one.
            inPeriod = total > (followsSummary ? 0 : 1);
            followsSummary = inPeriod;
            line = "Calls to '" + guard + "' in the last " + Nanos.describe(PERIOD_NANOS) + ": "
                    + String.join(", ", parts) + "."
                    + (lastFailure == null ? "" : " The last failure: " + lastFailure)
                    + (lastRefusal == null ? "" : " The last refusal: " + lastRefusal);
            lastFailure = null;
            lastRefusal = null;
            if (!inPeriod) {
                return;
            }
        }
        time.runAt(time.nanoTime() + PERIOD_NANOS, this::summarize);
        LOG.log(Level.WARNING, line);
    }

    /** Returns the last few, the oldest first, each with its time. */
    public synchronized List<String> recent() {
        return recent.stream().map(Entry::line).toList();
    }
}
