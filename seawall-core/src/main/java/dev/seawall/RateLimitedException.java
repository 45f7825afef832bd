package dev.seawall;

/** The call never started, because it would have passed the rate limit. */
public final class RateLimitedException extends CallRejectedException {
    private static final long serialVersionUID = 1L;

    /** Makes a refusal by the named guard. */
    public RateLimitedException(String guardName) {
        super(guardName, "refused the call: its rate limit is reached");
    }

    /** Makes one whose message describes the limit. */
    public RateLimitedException(String guardName, String limit) {
        super(guardName, "refused the call: its rate limit is reached (" + limit + ")");
    }
}
