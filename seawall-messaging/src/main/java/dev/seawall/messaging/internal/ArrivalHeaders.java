package dev.seawall.messaging.internal;

import java.util.Set;

/** The headers in which a log's adapter says how a message came to it. A handler neither sees them nor sends them on. */
public final class ArrivalHeaders {
    /** It is a dead letter that was replayed. */
    public static final String REPLAYED = "seawall-replayed";

    /**
     * Another program made it from one of Seawall's messages. It holds a digest of that message's id and this one's
     * content, a slash, and which sending of that message it was. Dead letters and the inbox store it.
     */
    public static final String COPY_OF = "seawall-copy-of";

    public static final Set<String> ALL = Set.of(REPLAYED, COPY_OF);

    private ArrivalHeaders() {}
}
