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

    /** If there is a {@code shared} quota, the turns come from there, and the log stays empty. */
    public record Settings(
            int calls, long period, long maxWait, @Nullable SharedQuota shared) {
        public Settings(int calls, long period, long maxWait) {
            this(calls, period, maxWait, null);
        }
    }

    private static final class Grants {
        long last;
        int count;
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
        return now >= sharedInUseUntil && (logged == 0 || now >= Nanos.plus(lastGrant, settings().period));
    }

    /** Books a turn that starts before {@code deadline}, and returns its time, or NEVER if there is none. */
    public synchronized long reserve(long now, long deadline) {
        Settings limit = settings();
        long turn = Math.max(now, lastGrant);
        long standing = logged;
        for (Grants oldest : log) {
            if (standing < limit.calls) {
                break;
            }
            standing -= oldest.count;
            turn = Math.max(turn, Nanos.plus(oldest.last, limit.period));
        }
        if (turn >= deadline || turn - now > limit.maxWait) {
            return NEVER;
        }
        while (!log.isEmpty() && Nanos.plus(log.getFirst().last, limit.period) <= turn) {
            logged -= log.removeFirst().count;
        }
        append(turn, (limit.calls - 1) / MAX_ENTRIES + 1);
        return turn;
    }

    /** Like {@link #reserve}, but a shared limit may answer {@link SharedQuota#UNDECIDED}. */
    public long reserve(TimeSource time, long deadline, long waited) {
        Settings limit = settings();
        if (limit.shared == null) {
            synchronized (this) { // a stale reading of the clock would look like having to wait
                return reserve(time.nanoTime(), deadline);
            }
        }
        long now = time.nanoTime();
        long delay = now >= deadline ? SharedQuota.REFUSED : limit.shared.reserve(key, limit, waited, deadline - now);
        if (delay < 0) {
            return delay == SharedQuota.REFUSED ? NEVER : delay;
        }
        if (key != null) { // so that the bound on keys also bounds what the quota keeps
            sharedInUseUntil = Nanos.plus(now + delay, limit.period);
        }
        return now + delay;
    }

    public @Nullable String explainSharedRefusal() {
        Settings limit = settings();
        return limit.shared == null ? null : limit.shared.explainRefusal(key, limit);
    }

    @GuardedBy("this")
    private void append(long turn, int grantsPerEntry) {
        if (log.isEmpty() || log.getLast().count >= grantsPerEntry) {
            log.addLast(new Grants());
        }
        log.getLast().last = turn;
        log.getLast().count++;
        logged++;
        lastGrant = turn;
    }

    public void adopt(RateWindow other) {
        settings = other.settings();
    }

    @Override
    public String toString() {
        Settings own = settings();
        return own.calls + " per " + Nanos.describe(own.period) + (own.shared == null ? "" : " for all instances")
                + (own.maxWait == 0 ? "" : ", waiting up to " + Nanos.describe(own.maxWait));
    }
}
