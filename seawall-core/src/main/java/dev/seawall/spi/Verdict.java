package dev.seawall.spi;

import java.time.Duration;

/** What an adapter makes of one attempt's result or exception. Later releases may add more. */
public final class Verdict {
    /** The dependency did what was asked. */
    public static final Verdict SUCCESS = new Verdict("success", false);

    /** The dependency works, and said no: a 404, a constraint violation. It is not retried and gets no fallback. */
    public static final Verdict ANSWER = new Verdict("answer", false);

    /** The dependency failed. The breaker counts it; it may be retried, and gets the fallback. */
    public static final Verdict FAILURE = new Verdict("failure", true);

    /** A failure for the caller, but the dependency is alive, so the breaker does not count it. */
    public static final Verdict SHED = new Verdict("shed", true);

    /** Like {@link #SHED}, for lack of room and before any work was done. While many calls get it, the guard holds some back. */
    public static final Verdict OVERLOADED = new Verdict("overloaded", true);

    /** Like {@link #SHED}, because a quota is spent, as a 429 says. A learned rate limit follows it. */
    public static final Verdict OVER_QUOTA = new Verdict("over quota", true);

    /** The dependency gave up at the deadline that it was sent. The breaker counts it as it would a timeout. */
    public static final Verdict OUT_OF_TIME = new Verdict("out of time", true);

    /**
     * The dependency is still working on an earlier attempt. It is asked again until the deadline, which uses up no
     * attempt and no budget, and the breaker does not count it.
     */
    public static final Verdict PENDING = new Verdict("pending", true);

    private final String name;
    private final boolean failure;
    private final Verdict withNoWait;
    private final Duration retryAfter;
    private final String detail;
    private final boolean outage;

    private Verdict(String name, boolean failure) {
        this.name = name;
        this.failure = failure;
        this.withNoWait = this;
        this.retryAfter = Duration.ZERO;
        this.detail = "";
        this.outage = false;
    }

    private Verdict(Verdict withNoWait, Duration retryAfter, String detail, boolean outage) {
        this.name = withNoWait.name;
        this.failure = withNoWait.failure;
        this.withNoWait = withNoWait;
        this.retryAfter = retryAfter;
        this.detail = detail;
        this.outage = outage;
    }

    /** Returns this verdict, with the least time that the dependency asks its callers to wait before another attempt. On a success or an answer, it tells a learned rate limit that the quota is spent for that long. */
    public Verdict withRetryAfter(Duration wait) {
        return with(wait.isNegative() ? Duration.ZERO : wait, detail);
    }

    /** Returns this verdict, with a few words for the log, such as {@code status 503}. They must hold none of the request's data. */
    public Verdict withDetail(String words) {
        return with(retryAfter, words);
    }

    private Verdict with(Duration wait, String words) {
        return wait.isZero() && words.isEmpty() && !outage ? withNoWait : new Verdict(withNoWait, wait, words, outage);
    }

    /**
     * Returns this failure as one that the request cannot have caused, such as a 503. A message whose handler then throws
     * waits for the dependency, and spends no attempt.
     */
    public Verdict asOutage() {
        return new Verdict(withNoWait, retryAfter, detail, true);
    }

    /** Returns whether it came from {@link #asOutage()}. */
    public boolean isOutage() {
        return outage;
    }

    /** Returns the words for the log, which are empty unless they were given. */
    public String detail() {
        return detail;
    }

    /** Returns the least wait before another attempt. */
    public Duration retryAfter() {
        return retryAfter;
    }

    /** Returns whether this is that verdict, whatever their waits and details. */
    @SuppressWarnings("ReferenceEquality")
    public boolean is(Verdict other) {
        return withNoWait == other.withNoWait;
    }

    /** Returns whether the caller did not get an answer. */
    public boolean isFailure() {
        return failure;
    }

    @Override
    public String toString() {
        return retryAfter.isZero() ? name : name + ", retry after " + retryAfter;
    }
}
