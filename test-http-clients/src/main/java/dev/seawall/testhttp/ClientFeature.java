package dev.seawall.testhttp;

/** What only some clients have or do. */
public enum ClientFeature {
    /** A timeout that falls while a piece of the body is being handed over is the reader's, and is not counted. */
    BODY_IS_A_STREAM,
    HTTP_2,
    COOKIES,
    /** It can connect to an IP address, and still check the server's name. */
    NAME_IN_TLS,
    /** Its pool can be limited, so that a request waits for a connection. */
    BOUNDED_POOL,
    STREAMED_UPLOADS,
    /** It sends a GET once more if the connection is dropped, and cannot be told not to. */
    RESENDS_DROPPED_GET,
    /** It cannot close a connection under a blocked read of the body, which then ends at its read timeout. */
    CLOSES_STALLED_BODY_LATE,
    /** Without a guard, it gets a POST through on a pooled connection that the server has just closed. */
    SURVIVES_STALE_POST,
    /** Its exceptions are unchecked, and have the guard's exception or the transport's among their causes. */
    UNCHECKED_EXCEPTIONS
}
