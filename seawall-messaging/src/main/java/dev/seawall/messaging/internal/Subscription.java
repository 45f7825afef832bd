package dev.seawall.messaging.internal;

import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One connection's hold on a queue, used by one thread. After an {@link IOException} it is closed and replaced. */
public interface Subscription extends AutoCloseable {
    /**
     * Sets how many messages may be out and unsettled; zero stops the flow for good. A broker may keep to a larger,
     * fixed number where the queue does not allow changes.
     *
     * @param readAhead how many more would be worth having at hand, which a broker may ignore
     */
    void window(int needed, int readAhead) throws IOException, InterruptedException;

    /** Returns how many messages are ready in the broker. It is called often, and throws if the subscription is dead. */
    long backlog() throws IOException, InterruptedException;

    /** Takes one message that was set aside because a process died holding it, if there is one. */
    default @Nullable Delivery takeSuspect() throws IOException, InterruptedException {
        return null;
    }

    /** Whether it is in touch with the broker. Only one that mends its own connection ever says no. */
    default boolean isConnected() {
        return true;
    }

    /** Returns how many messages the broker has deleted unhandled since the last call, where that can be known. */
    default long takeMissed() {
        return 0;
    }

    /** Says which protections this queue lacks, for people. They may change. */
    default List<String> warnings() {
        return List.of();
    }

    /**
     * On a broker that keeps order, starts nothing more, and waits up to that long for what is running.
     *
     * @return whether it can be closed without another consumer overtaking a handling
     */
    default boolean finishRunning(long nanos) throws InterruptedException {
        return true;
    }

    /** Sends the acknowledgements that are due, and gives every unsettled message back to the broker. */
    @Override
    void close();
}
