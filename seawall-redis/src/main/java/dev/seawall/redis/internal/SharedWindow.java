package dev.seawall.redis.internal;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.seawall.TimeSource;
import dev.seawall.internal.Nanos;
import dev.seawall.internal.strategy.RateWindow;
import dev.seawall.internal.strategy.SharedQuota;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * This instance's side of one limit, or of one key's. It hands out turns from a small reserve, which it fills ahead of
 * need with one request at a time. Without Redis it keeps to its share.
 */
final class SharedWindow {
    /** The answer of a window that has been dropped for being idle. The caller makes a new one. */
    static final long RETIRED = -3;

    /** The longest that a call waits for an answer, when the reserve is empty and Redis has been answering. */
    static final long PATIENCE = MILLISECONDS.toNanos(50);

    /** After a refusal Redis is asked again at least this often, since others give turns back. */
    private static final long LONGEST_REFUSAL = MILLISECONDS.toNanos(250);

    /** Calls that come closer together than this do not wait while turns are scarce: a later one will use the turn. */
    private static final long BUSY_GAP = MILLISECONDS.toNanos(20);

    /** Bounds the slots in Redis. */
    private static final int MOST_PERIODS_AHEAD = 20;

    private static final long SCARCE_FOR = SECONDS.toNanos(1);

    final String redisKey;

    private final @Nullable String key;
    private final ScriptSender redis;
    private final Supplier<Share> share;
    private final TimeSource clock;
    private final long period;
    private final long slot;
    private final UseLog used;
    private final ReservedTurns reserved;
    private final RecentCalls calls;

    private RateWindow.Settings limit;
    private boolean asking;
    private long askedAt;
    private long born;
    private int generation;
    private long ownWhenAnswered;
    private int leftWhenAnswered;
    private long answerHoldsUntil;
    private long noneUntil;
    private int leastRefused;
    private long scarceUntil;
    private boolean refusedSinceAsking;

    @GuardedBy("this")
    private int undecided;

    @GuardedBy("this")
    private long lastUndecided;

    @GuardedBy("this")
    private long lastCall;

    @GuardedBy("this")
    private boolean retired;

    SharedWindow(
            String redisKey,
            @Nullable String key,
            RateWindow.Settings limit,
            ScriptSender redis,
            Supplier<Share> share,
            TimeSource clock) {
        this.redisKey = redisKey;
        this.key = key;
        this.limit = limit;
        this.redis = redis;
        this.share = share;
        this.clock = clock;
        this.period = limit.period();
        this.slot = period / 100;
        long keepsFor = Math.min(period / 4, SECONDS.toNanos(1));
        this.used = new UseLog(period, slot);
        this.reserved = new ReservedTurns(keepsFor);
        this.calls = new RecentCalls(keepsFor);
        this.lastCall = clock.nanoTime();
    }

    /** As {@link SharedQuota#reserve}. */
    synchronized long reserve(RateWindow.Settings limit, int cost, long waited, long timeLeft) {
        if (retired) {
            return RETIRED;
        }
        this.limit = limit;
        long now = clock.nanoTime();
        boolean isBusy = now - lastCall < BUSY_GAP;
        if (waited == 0) {
            calls.add(now, cost);
            lastCall = now;
        }
        // An interrupted call never comes back for its answer.
        undecided = now - lastUndecided > PATIENCE ? 0 : Math.max(0, undecided - (waited == 0 ? 0 : cost));
        long longestWait = Math.max(0, Math.min(limit.maxWait() - waited, timeLeft - 1));
        if (!redis.isInUse()) {
            return within(share.get().of(limit.calls(), key), cost, now, longestWait);
        }
        long turn = reserved.timeOf(cost, now);
        if (turn != Nanos.NEVER) {
            return turn - now <= longestWait ? take(cost, turn, now) : SharedQuota.REFUSED;
        }
        int lacking = cost - reserved.count(now);
        boolean isScarce = now < scarceUntil;
        if (wasJustRefused(lacking, now) || (isScarce && isBusy && waited == 0 && limit.maxWait() == 0)) {
            refusedSinceAsking = true;
            fillStock(now, 0, lacking);
            return SharedQuota.REFUSED;
        }
        fillStock(now, undecided + lacking, lacking);
        if (asking && now - askedAt >= PATIENCE) {
            redis.markLate();
        }
        if (redis.isLate() || waited >= PATIENCE || timeLeft <= 2 * SharedQuota.ASK_AGAIN_AFTER) {
            Share own = share.get();
            int most = Math.max(own.of(limit.calls(), key), own.evenOf(limit.calls(), key));
            return isScarce ? SharedQuota.REFUSED : within(most, cost, now, longestWait);
        }
        undecided += cost;
        lastUndecided = now;
        return SharedQuota.UNDECIDED;
    }

    /** In millionths of the limit. */
    synchronized long use() {
        return used.count(clock.nanoTime()) * Share.WHOLE / limit.calls();
    }

    /** Tells Redis what no call has had reason to, and returns whether there was anything. */
    synchronized boolean report() {
        long now = clock.nanoTime();
        boolean mayBeLost = used.count(now) > 0 && generation != redis.generation();
        boolean isDue =
                (reserved.hasAnyToGiveBack(now) || mayBeLost || used.hasUnreported()) && !asking && redis.isConnected();
        if (isDue) {
            ask(now, 0, 0, 1);
        }
        return isDue;
    }

    synchronized boolean hasTurnsInLog() {
        return born != 0 && used.count(clock.nanoTime()) > 0;
    }

    /** If the log is not the one that it knew, asking finds that out and reports its turns again. */
    synchronized void sawLogBornAt(long seen) {
        if (seen != born && !asking) {
            ask(clock.nanoTime(), 0, 0, 1);
        }
    }

    /** Retires it if a new one would do the same. */
    synchronized boolean retireIfIdle() {
        long now = clock.nanoTime();
        retired = !asking && used.count(now) == 0 && reserved.count(now) == 0 && now - lastCall > SCARCE_FOR;
        return retired;
    }

    private boolean wasJustRefused(int turns, long now) {
        return now < noneUntil && turns >= leastRefused;
    }

    private long take(int cost, long turn, long now) {
        for (int toTake = cost; toTake > 0; ) {
            ReservedTurns.Batch batch = requireNonNull(reserved.earliest(now));
            int taken = Math.min(toTake, batch.left);
            boolean isCounted = turn <= batch.countedUntil;
            batch.left -= taken;
            batch.toGiveBack += isCounted ? 0 : taken;
            used.add(turn, taken, isCounted);
            toTake -= taken;
        }
        fillStock(now, 0, 1);
        return turn - now;
    }

    private long within(int most, int cost, long now, long longestWait) {
        // An outage must not reopen a limit that the others have used up.
        long ownPart = now < answerHoldsUntil ? ownWhenAnswered + share.get().of(leftWhenAnswered, key) : most;
        long leftByOthers = Math.max(0, limit.calls() - share.get().usedByOthers(limit, key, now));
        long turn = used.nextTurn((int) Math.min(most, Math.min(ownPart, leftByOthers)), cost, now);
        if (turn - now > longestWait) {
            return SharedQuota.REFUSED;
        }
        used.add(turn, cost, false);
        return turn - now;
    }

    /** Reserved turns are of no use to the other instances, so all reserves together hold a few percent of the limit. Fewer than {@code least} would be of no use to the call that asks. */
    private void fillStock(long now, int waiting, int least) {
        if (asking || wasJustRefused(least, now)) {
            return;
        }
        double recent = calls.count(now);
        long most =
                Math.min(limit.calls() / 50, limit.calls() / (10L * share.get().instances()));
        int target = recent < 2 ? 0 : (int) Math.min(most, (long) Math.ceil(recent / 6));
        int needed = Math.max(waiting, refusedSinceAsking ? least : 0);
        int reservedCount = reserved.count(now);
        if (waiting > 0
                || ((reservedCount == 0 || least > 1) && needed > 0)
                || (target > 0 && reservedCount <= target / 2)) {
            ask(now, needed, Math.max(Math.max(needed, waiting + target - reservedCount), 1), least);
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // the redis keeps the failure
    private void ask(long now, int needed, int wanted, int least) {
        long own = used.count(now);
        int instances = share.get().instances();
        if (own == 0 && reserved.isEmpty()) {
            born = 0; // its log may have expired, and we have nothing in it
        }
        List<String> arguments = new ArrayList<>();
        for (long number : new long[] {
            limit.calls(),
            period / 1000,
            Math.min(limit.maxWait(), period * MOST_PERIODS_AHEAD) / 1000,
            needed,
            wanted,
            born,
            own * 2 * instances < limit.calls() ? 1 : 0,
            instances > 1 ? 1 : 0,
            own + share.get().usedByOthers(limit, key, now),
            generation == redis.generation() ? 0 : 1,
            least
        }) {
            arguments.add(Long.toString(number));
        }
        reserved.giveBack(now, arguments);
        Map<UseLog.Entry, Integer> report = used.report();
        report.forEach((entry, count) -> {
            arguments.add(Long.toString((now - entry.last) / 1000));
            arguments.add(count.toString());
        });
        asking = true;
        askedAt = now;
        refusedSinceAsking = false;
        int sentOn = redis.generation();
        redis.send(Script.TAKE, List.of(redisKey), arguments).whenComplete((reply, failure) -> {
            synchronized (this) {
                asking = false;
                if (failure != null) { // if Redis did count them, twice is the safe side
                    report.forEach(
                            (entry, count) -> entry.unreported = Math.min(entry.count, entry.unreported + count));
                } else {
                    generation = sentOn;
                    answered(reply, needed, wanted, least);
                }
            }
        });
    }

    private void answered(List<Object> reply, int needed, int wanted, int least) {
        long now = clock.nanoTime();
        born = (Long) reply.get(0);
        long askAgainIn = (Long) reply.get(1) * 1000;
        if (askAgainIn < 0) { // Redis has lost the log
            born = 0; // all its turns go into whichever log there is by then
            reserved.clear();
            used.reportAllAgain();
            ask(now, needed, wanted, least);
            return;
        }
        for (int i = 3; i < reply.size(); i += 3) {
            long delay = (Long) reply.get(i + 1) * 1000;
            reserved.add(new ReservedTurns.Batch(
                    (Long) reply.get(i), now + delay, askedAt + delay + slot, ((Long) reply.get(i + 2)).intValue()));
        }
        ownWhenAnswered = used.count(now) + reserved.count(now);
        leftWhenAnswered = ((Long) reply.get(2)).intValue();
        answerHoldsUntil = now + period;
        if (wanted > 0) {
            noneUntil = now + Math.min(askAgainIn, Math.min(period / 20, LONGEST_REFUSAL));
            leastRefused = least;
            // That a large batch does not fit says nothing of the small calls beside it.
            scarceUntil = askAgainIn > 0 && least == 1 ? now + SCARCE_FOR : 0;
        }
    }
}
