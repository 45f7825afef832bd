package dev.seawall.messaging.internal.consumer;

import java.sql.SQLException;

/** Another transaction holds the message's row in the inbox. The message waits for that elsewhere than on a worker. */
public final class CopyInProgressException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public CopyInProgressException(SQLException lockWait) {
        super("Another copy of the message is being handled", lockWait);
    }
}
