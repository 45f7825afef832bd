package dev.seawall.internal.strategy;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.concurrent.TimeUnit;

/**
 * Limits retries and hedges to a tenth of the calls, plus a reserve for quiet guards. It works out what has been earned
 * only when asked, from a count that the guard keeps anyway, so a call that succeeds pays nothing.
 */
public final class RetryBudget {
    static final int CALLS_PER_RETRY = 10;
    /** So that a long healthy stretch does not pay for a storm at the start of an outage. */
    static final int MAX_EARNED = 100;

    static final int RESERVE = 10;
    static final long REFILL_NANOS = TimeUnit.SECONDS.toNanos(10);

    @GuardedBy("this")
    private long callsSeen;

    @GuardedBy("this")
    private long callsUnspent;

    @GuardedBy("this")
    private int reserve = RESERVE;

    @GuardedBy("this")
    private long refillingSince;

    public synchronized boolean withdraw(long now, long calls) {
        catchUp(now, calls);
        if (callsUnspent >= CALLS_PER_RETRY) {
            callsUnspent -= CALLS_PER_RETRY;
            return true;
        }
        if (reserve > 0) {
            reserve--;
            return true;
        }
        return false;
    }

    public synchronized int available(long now, long calls) {
        catchUp(now, calls);
        return reserve + (int) (callsUnspent / CALLS_PER_RETRY);
    }

    // Both readings were taken before the lock, so either may be behind one that has been seen already.
    @GuardedBy("this")
    private void catchUp(long now, long calls) {
        long newCalls = Math.max(0, calls - callsSeen);
        callsSeen += newCalls;
        callsUnspent = Math.min(MAX_EARNED * CALLS_PER_RETRY, callsUnspent + newCalls);

        long refills = Math.max(0, now - refillingSince) / REFILL_NANOS;
        reserve = (int) Math.min(RESERVE, reserve + refills);
        refillingSince = reserve == RESERVE ? Math.max(now, refillingSince) : refillingSince + refills * REFILL_NANOS;
    }
}
