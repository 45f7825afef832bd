package dev.seawall.internal.strategy;

import static dev.seawall.internal.Nanos.NEVER;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.seawall.TimeSource;
import dev.seawall.internal.Nanos;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** A rate limit's log of the turns that it has granted in the last period. */
public final class RateWindow {
    /** Above this limit, neighbouring grants share an entry of the log and expire with the last of them. */
    private static final int MAX_ENTRIES = 1024;

    /** The calls of a learned limit that has been given no most. */
    public static final int NO_MOST = Integer.MAX_VALUE;

    /**
     * If there is a {@code shared} quota, the turns come from there, and the log stays empty. A {@code learned} limit also keeps
     * to a {@link LearnedPace}.
     */
    public record Settings(
            int calls, long period, long maxWait, @Nullable SharedQuota shared, boolean learned) {
        public Settings(int calls, long period, long maxWait) {
            this(calls, period, maxWait, null, false);
        }
    }

    private static final class Grants {
        long last;
        long count;
    }

    @GuardedBy("this")
    private final ArrayDeque<Grants> log = new ArrayDeque<>();
    /** This window, or for one key's the guard's own, whose settings it follows. */
    private final RateWindow source;

    private final @Nullable String key;
    private volatile Settings settings;

    @GuardedBy("this")
    private long logged;

    @GuardedBy("this")
    private long lastGrant;

    @GuardedBy("this")
    private @Nullable LearnedPace pace;

    private volatile long sharedInUseUntil;

    public RateWindow(Settings settings) {
        this(settings, null, null);
    }

    private RateWindow(Settings settings, @Nullable RateWindow source, @Nullable String key) {
        this.key = key;
        this.settings = settings;
        this.source = source == null ? this : source;
    }

    public RateWindow copyForKey(String key) {
        return new RateWindow(settings, this, key);
    }

    public RateWindow source() {
        return source;
    }

    public Settings settings() {
        return source.settings;
    }

    /** Whether every turn has expired, so that a new window would do the same. */
    public synchronized boolean isIdle(long now) {
        return now >= sharedInUseUntil
                && (pace == null || pace.isIdle(now))
                && (logged == 0 || now >= Nanos.plus(lastGrant, settings().period));
    }

    /** Books {@code cost} turns that start together before {@code deadline}, and returns their time, or NEVER. */
    public synchronized long reserve(long now, long deadline, int cost) {
        Settings limit = settings();
        long turn = Math.max(limit.learned ? pace().turnAt(now) : now, lastGrant);
        long standing = logged;
        for (Grants oldest : log) {
            if (standing + cost <= limit.calls) {
                break;
            }
            standing -= oldest.count;
            turn = Math.max(turn, Nanos.plus(oldest.last, limit.period));
        }
        if (turn >= deadline || turn - now > limit.maxWait || cost > limit.calls) {
            return NEVER;
        }
        while (!log.isEmpty() && Nanos.plus(log.getFirst().last, limit.period) <= turn) {
            logged -= log.removeFirst().count;
        }
        if (limit.calls != NO_MOST) {
            append(turn, cost, (limit.calls - 1) / MAX_ENTRIES + 1);
        }
        if (limit.learned) {
            pace().take(turn, cost);
        }
        return turn;
    }

    @GuardedBy("this")
    private LearnedPace pace() {
        if (pace == null) {
            pace = new LearnedPace();
        }
        return pace;
    }

    /** Tells a learned limit that the server has taken an attempt. */
    public synchronized void accepted(long start, int cost, long now) {
        pace().accepted(start, cost, now);
    }

    /** Tells a learned limit that the server's quota is spent, for {@code pause} if that is not zero. */
    public synchronized void quotaSpent(long start, int cost, long pause, long now) {
        pace().refused(start, cost, pause, now);
    }

    /** Like {@link #reserve}, but a shared limit may answer {@link SharedQuota#UNDECIDED}. */
    public long reserve(TimeSource time, long deadline, long waited, int cost) {
        Settings limit = settings();
        if (limit.shared == null) {
            synchronized (this) { // a stale reading of the clock would look like having to wait
                return reserve(time.nanoTime(), deadline, cost);
            }
        }
        long now = time.nanoTime();
        long delay = now >= deadline || cost > limit.calls
                ? SharedQuota.REFUSED
                : limit.shared.reserve(key, limit, cost, waited, deadline - now);
        if (delay < 0) {
            return delay == SharedQuota.REFUSED ? NEVER : delay;
        }
        if (key != null) { // so that the bound on keys also bounds what the quota keeps
            sharedInUseUntil = Nanos.plus(now + delay, limit.period);
        }
        return now + delay;
    }

    /** Returns null if the settings say it all. */
    public @Nullable String explainRefusal(int cost, long now) {
        Settings limit = settings();
        if (cost > limit.calls) {
            return "the call costs " + cost + " turns, and a whole period has only " + limit.calls;
        }
        if (limit.learned) {
            synchronized (this) {
                return pace().turnAt(now) > now ? pace().describe(now) : null;
            }
        }
        return limit.shared == null ? null : limit.shared.explainRefusal(key, limit);
    }

    @GuardedBy("this")
    private void append(long turn, int cost, int grantsPerEntry) {
        if (log.isEmpty() || log.getLast().count >= grantsPerEntry) {
            log.addLast(new Grants());
        }
        log.getLast().last = turn;
        log.getLast().count += cost;
        logged += cost;
        lastGrant = turn;
    }

    public void adopt(RateWindow other) {
        settings = other.settings();
    }

    @Override
    public String toString() {
        Settings own = settings();
        String most = own.calls + " per " + Nanos.describe(own.period);
        return (!own.learned ? most : own.calls == NO_MOST ? "learned" : "learned, up to " + most)
                + (own.shared == null ? "" : " for all instances")
                + (own.maxWait == 0 ? "" : ", waiting up to " + Nanos.describe(own.maxWait));
    }
}
