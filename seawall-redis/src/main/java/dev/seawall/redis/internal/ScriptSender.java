package dev.seawall.redis.internal;

import java.util.List;
import java.util.concurrent.CompletionStage;

/** What a limit needs of the connection. No method blocks. */
interface ScriptSender {
    /** Whether requests can be sent. */
    boolean isConnected();

    /** Whether turns come from Redis. For a moment after an outage they do not, although it is connected. */
    boolean isInUse();

    /** Whether an answer is overdue, and none has come since. */
    boolean isLate();

    void markLate();

    /** It changes with each new connection, since Redis may have lost its data between any two. */
    int generation();

    /** The result always comes: at the latest, it fails after a few seconds. */
    CompletionStage<List<Object>> send(Script script, List<String> keys, List<String> arguments);
}
