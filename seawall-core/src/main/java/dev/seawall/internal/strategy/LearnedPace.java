package dev.seawall.internal.strategy;

import dev.seawall.internal.Nanos;
import java.util.concurrent.TimeUnit;

/**
 * Finds a server's quota from its refusals, and spreads the turns out to match. It limits nothing before the first refusal.
 * Each refusal lowers the pace, and accepted turns raise it slowly.
 * It runs under its {@link RateWindow}'s lock.
 */
final class LearnedPace {
    /** One refusal leaves between these shares of the pace. */
    private static final double LEAST_KEPT = 0.7;

    private static final double MOST_KEPT = 0.95;

    /** Winning a twentieth back takes 40 accepted attempts, so one in 40 is refused at most. It also takes 2.5 s. */
    private static final double GROWTH_PER_ATTEMPT = 0.00125;

    private static final double GROWTH_PER_SECOND = 0.02;

    /** Growth speeds up by its own rate in each such time with no refusal, so that a raised quota is soon found. */
    private static final double SECONDS_TO_SPEED_UP = 5;

    /** The first pace is only a guess, so until the second refusal it grows this many times as fast. */
    private static final int SPEED_AT_FIRST = 10;

    /** A pause wastes quota. So the pace then stays as it is for this many times as long, up to a minute. */
    private static final int STEADY_PER_PAUSE = 60;

    private static final long LONGEST_STEADY_NANOS = TimeUnit.MINUTES.toNanos(1);

    /** A server's own figure is believed up to this, since a wrong one must not stop all calls for good. */
    private static final long LONGEST_ASKED_PAUSE_NANOS = TimeUnit.HOURS.toNanos(1);

    /** With no such figure, refusals in a row double the pause up to this. */
    private static final long LONGEST_OWN_PAUSE_NANOS = TimeUnit.SECONDS.toNanos(2);

    private static final long SECOND = TimeUnit.SECONDS.toNanos(1);

    /** In turns a second, or zero while no limit is known. */
    private double pace;

    /** When the turns granted so far will have been paid for. */
    private long nextTurn;

    private long pausedUntil;
    private long steadyUntil;
    private long countingSince;
    private long lastRefusal = -1;
    private long lastGrowth;
    private boolean isGuess;
    private int refusalsInARow;
    private long acceptedSince;

    // The pace as it was at the start of this second and of the last.
    private double paceThisSecond;
    private double paceLastSecond;

    // The turns of this second and of the one before it.
    private long secondBegan;
    private long inThisSecond;
    private long inLastSecond;

    /** Returns when the next attempt may start. Callers that have been quiet may use a second's turns at once. */
    long turnAt(long now) {
        return pace == 0 ? now : Math.max(now, Math.max(nextTurn, pausedUntil));
    }

    void take(long turn, int cost) {
        slideTo(turn);
        inThisSecond += cost;
        if (pace > 0) {
            nextTurn = Nanos.plus(Math.max(nextTurn, turn - SECOND), (long) (cost * 1e9 / pace));
        }
    }

    private void slideTo(long now) {
        if (now - secondBegan >= SECOND) {
            inLastSecond = now - secondBegan < 2 * SECOND ? inThisSecond : 0;
            inThisSecond = 0;
            secondBegan = now;
            paceLastSecond = paceThisSecond;
            paceThisSecond = pace;
        }
    }

    void accepted(long start, int cost, long now) {
        acceptedSince += cost;
        if (start > lastRefusal) {
            refusalsInARow = 0;
        }
        if (pace > 0 && now > steadyUntil) {
            double speed = (isGuess ? SPEED_AT_FIRST : 1) + (now - steadyUntil) / 1e9 / SECONDS_TO_SPEED_UP;
            double step = Math.min(GROWTH_PER_ATTEMPT, GROWTH_PER_SECOND * Math.max(0, now - lastGrowth) / 1e9);
            // A pace far above what is sent has not been tried, so it grows no further.
            pace *= pace < 4 * Math.max(1, sentPerSecond(now)) ? Math.min(2, 1 + speed * step) : 1;
        }
        lastGrowth = Math.max(lastGrowth, now);
    }

    /** {@code askedPause} is zero if the server has named no time. */
    void refused(long start, int cost, long askedPause, long now) {
        long pause = Math.min(askedPause, LONGEST_ASKED_PAUSE_NANOS);
        boolean isNearQuota = false;
        // An attempt that was on its way at the last refusal says nothing of the pace since.
        if (start > lastRefusal) {
            lastRefusal = now;
            if (refusalsInARow++ == 0) {
                isNearQuota = cut(cost, now);
            }
            if (pause == 0) {
                pause = (long)
                        Math.min((double) LONGEST_OWN_PAUSE_NANOS, Math.scalb(cost * 1e9 / pace, refusalsInARow - 1));
            }
        }
        pausedUntil = Math.max(pausedUntil, now + pause);
        nextTurn = Math.max(nextTurn, pausedUntil);
        steadyUntil = Math.max(
                steadyUntil, now + (isNearQuota ? Math.min(LONGEST_STEADY_NANOS, STEADY_PER_PAUSE * pause) : pause));
    }

    /** Returns whether the pace had been accepted for a while, and so was only a little too high. */
    private boolean cut(int cost, long now) {
        double sent = Math.max(cost, sentPerSecond(now));
        double before = Math.min(pace, 2 * sent);
        boolean hadLasted = pace > 0 && now - pausedUntil >= 2 * SECOND;
        boolean canCount = pace == 0 || now - countingSince >= SECOND;
        isGuess = pace == 0;
        if (pace == 0) {
            pace = sent;
        } else if (hadLasted) {
            pace = Math.min(MOST_KEPT * before, Math.max(LEAST_KEPT * before, paceLastSecond));
        } else if (canCount) {
            // The quota was spent at both ends of this stretch, so it is at least what was accepted in between.
            pace = Math.min(before, Math.max(LEAST_KEPT * before, acceptedSince * 1e9 / (now - countingSince)));
        } else {
            pace = MOST_KEPT * before;
        }
        if (canCount) {
            countingSince = now;
            acceptedSince = 0;
        }
        steadyUntil = now;
        return hadLasted;
    }

    private double sentPerSecond(long now) {
        slideTo(now);
        // A second that has only begun is taken as a twentieth, so that one burst does not look like a huge rate.
        return Math.max((double) inLastSecond, inThisSecond * 1e9 / Math.max(SECOND / 20, now - secondBegan));
    }

    /** Whether it has nothing to remember but an old pace. */
    boolean isIdle(long now) {
        return now >= pausedUntil && now >= nextTurn;
    }

    String describe(long now) {
        return now < pausedUntil
                ? "the server's quota is spent for another " + Nanos.describe(pausedUntil - now)
                : "learned from the server: about "
                        + (pace < 10 ? Math.round(pace * 100) / 100.0 + "" : Math.round(pace)) + " a second";
    }
}
