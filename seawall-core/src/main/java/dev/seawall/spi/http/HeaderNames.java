package dev.seawall.spi.http;

/** The HTTP headers that carry a request's deadline and priority down, and a refusal back up. */
public final class HeaderNames {

    /** On a request: the time that is left, in milliseconds. */
    public static final String TIMEOUT_MS = "Seawall-Timeout-Ms";

    /** On a request: the name of its priority, in lower case. */
    public static final String PRIORITY = "Seawall-Priority";

    /** On a response, with {@link #RETRY_NO}: it must not be retried. */
    public static final String RETRY = "Seawall-Retry";

    /** The value of {@link #RETRY}. */
    public static final String RETRY_NO = "no";

    /** On a response: the server is alive, and turned this request away. */
    public static final String REFUSED = "Seawall-Refused";

    /** A value of {@link #REFUSED}: it had no room. */
    public static final String REFUSED_SHED = "shed";

    /** A value of {@link #REFUSED}: the deadline passed. */
    public static final String REFUSED_DEADLINE = "deadline";

    /** Beside {@link #REFUSED_SHED}: the method of the request that was shed, or {@link #NONE} if a handler has passed that on. */
    public static final String REFUSED_METHOD = "Seawall-Refused-Method";

    /** A value of {@link #REFUSED_METHOD}. */
    public static final String NONE = "none";

    /** On a response: how long to wait before another attempt. */
    public static final String RETRY_AFTER = "Retry-After";

    /** On a request: repeats with this key are to take effect once. */
    public static final String IDEMPOTENCY_KEY = "Idempotency-Key";

    /** On a response, with {@link #TRUE}: it was stored for an earlier request. */
    public static final String IDEMPOTENCY_REPLAYED = "Idempotency-Replayed";

    /** On a 409, with {@link #TRUE}: the first request with this key is still running. */
    public static final String IDEMPOTENCY_IN_PROGRESS = "Idempotency-In-Progress";

    /** On a request, with {@link #TRUE}: its key counts although its method is not POST or PATCH. */
    public static final String ENFORCE_KEY = "Seawall-Enforce-Key";

    /** The value of the headers that are flags. */
    public static final String TRUE = "true";

    private HeaderNames() {}
}
