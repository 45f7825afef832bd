package dev.seawall.rabbitmq;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.ShutdownSignalException;
import dev.seawall.TimeSource;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;

/**
 * One channel's acknowledgements. They are written off the handlers' threads, and those that pile up meanwhile go as one
 * frame where that covers no unfinished delivery. A tag means nothing on another channel, so they die with this one.
 */
final class AckBatcher {
    private static final long GATHER_NANOS = 2_000_000;
    private static final int WORTH_GATHERING = 64;
    private static final long GATHER_NANOS_WHEN_STOPPING = 100_000_000;

    final Channel channel;
    private final Object writing = new Object();
    private final NavigableSet<Long> unfinished = new TreeSet<>();
    private volatile boolean stopping;

    @GuardedBy("this")
    private List<Long> due = new ArrayList<>();

    @GuardedBy("this")
    private long lastTag;

    AckBatcher(Channel channel) {
        this.channel = channel;
    }

    synchronized void delivered(long tag) {
        while (lastTag < tag) { // a tag that we never saw stays unfinished, so that no frame can cover it
            unfinished.add(++lastTag);
        }
    }

    synchronized int unfinished() {
        return unfinished.size();
    }

    synchronized void acknowledge(long tag) {
        if (unfinished.remove(tag) && due.add(tag) && due.size() == 1) {
            TimeSource time = TimeSource.system();
            if (stopping) {
                time.runAt(time.nanoTime() + GATHER_NANOS_WHEN_STOPPING, this::flush);
            } else if (unfinished.size() < WORTH_GATHERING) {
                time.execute(this::flush);
            } else { // with so many at hand, no handler waits for the credit
                time.runAt(time.nanoTime() + GATHER_NANOS, this::flush);
            }
        }
    }

    /** Has the broker dead-letter the delivery by the queue's own rule. */
    void reject(TimedConnection link, long tag) throws IOException {
        link.call(() -> {
            channel.basicReject(tag, false);
            return true;
        });
        synchronized (this) {
            unfinished.remove(tag); // only now may a frame cover it
        }
    }

    /**
     * Sends what follows in a few transactions. Once 32 commands wait for a quorum queue's disk, the broker keeps further
     * acknowledgements back, and drops them if the channel closes. Those of one transaction are a single command.
     */
    void prepareToClose(TimedConnection link) throws IOException {
        link.call(() -> {
            synchronized (writing) {
                channel.txSelect();
                stopping = true;
            }
            return true;
        });
    }

    void flush() {
        synchronized (writing) { // a frame that overtook an earlier one would make that an error
            List<Long> tags;
            long firstUnfinished;
            synchronized (this) {
                tags = due;
                due = new ArrayList<>();
                firstUnfinished = unfinished.isEmpty() ? Long.MAX_VALUE : unfinished.first();
            }
            try {
                long upTo = 0;
                for (long tag : tags) {
                    if (tag < firstUnfinished) {
                        upTo = Math.max(upTo, tag);
                    } else {
                        channel.basicAck(tag, false);
                    }
                }
                if (upTo > 0) {
                    channel.basicAck(upTo, true);
                }
                if (stopping) {
                    channel.txCommit();
                }
            } catch (IOException | ShutdownSignalException lost) {
                // the broker delivers them again, and the subscription's next call finds the channel closed
            }
        }
    }
}
