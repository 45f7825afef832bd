package dev.seawall.examples.planted;

/** What can be planted in the {@link Service}. */
enum Flaw {
    /** A call for a price waits for ever. */
    NO_TIMEOUT,
    /** The JDK's own timeout ends with the response's headers. */
    TIMEOUT_WITHOUT_BODY,
    /** Calls that hang can take every thread of the server. */
    NO_BULKHEAD,
    /** Each failed call is made five times more, at once. */
    RETRY_STORM,
    /** After one failure, the fallback is used for good. */
    STUCK_FALLBACK,
    /** A call that fails does not give its permit back. */
    LEAKED_PERMIT,
    /** One path's failures open the breaker of all. */
    WHOLE_BREAKER,
    /** A dead replica keeps its share of the calls. */
    BLIND_ROUND_ROBIN,
    /** A payment is sent again, with no key. */
    RETRIED_POST,
    /** A payment is sent again, with another key. */
    NEW_KEY_EACH_RETRY,
    /** The listener gives an order up after three tries. */
    LISTENER_SKIPS,
    /** The job that books the orders keeps its lock for ten minutes after a failure. */
    JOB_KEEPS_LOCK
}
