package dev.seawall.config.internal.model;

import java.util.Locale;

/** What the checks look for. Waivers name these. */
public enum Rule {
    NO_TIMEOUT,
    ATTEMPT_EXCEEDS_TOTAL,
    PATH_EXCEEDS_DEADLINE,
    NO_DEFAULT_TIMEOUT,
    RETRIES_DO_NOT_FIT,
    TIMEOUT_INVERSION,
    STACKED_RETRIES,
    UNSAFE_RETRY,
    NO_ATTEMPT_TIMEOUT,
    NO_BREAKER,
    SHARED_POOL,
    BREAKER_CANNOT_OPEN,
    TIMEOUT_VS_P99,
    BULKHEAD_EXCEEDS_THREADS,
    BULKHEAD_EXCEEDS_POOL,
    BULKHEAD_BELOW_TRAFFIC,
    NO_PLAN_B;

    public String id() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    public boolean isError() {
        return stopsLoading() || this == NO_DEFAULT_TIMEOUT;
    }

    /** A missing default timeout does not, since the service may have no call that would take it. */
    public boolean stopsLoading() {
        return !canBeWaived() || this == PATH_EXCEEDS_DEADLINE;
    }

    /** False where no guard could be built. */
    public boolean canBeWaived() {
        return this != NO_TIMEOUT && this != ATTEMPT_EXCEEDS_TOTAL;
    }
}
