package dev.seawall.messaging;

import dev.seawall.messaging.internal.consumer.ConsumerCounts;
import java.util.List;

/** A snapshot of one {@link MessageConsumer}. Backlog and saturation are sampled twice a second. */
public final class ConsumerStats {
    private final long handled;
    private final long retried;
    private final long deferred;
    private final long deadLettered;
    private final long missed;
    private final long backlog;
    private final int running;
    private final int concurrency;
    private final int stuck;
    private final double saturation;
    private final boolean connected;
    private final boolean paused;
    private final List<String> warnings;

    ConsumerStats(ConsumerCounts counts) {
        handled = counts.handled.sum();
        retried = counts.retried.sum();
        deferred = counts.deferred.sum();
        deadLettered = counts.deadLettered.sum();
        missed = counts.missed.sum();
        backlog = counts.backlog;
        running = counts.running.get();
        concurrency = counts.concurrency;
        stuck = counts.stuck;
        saturation = counts.saturation;
        connected = counts.connected;
        paused = counts.paused;
        warnings = counts.warnings;
    }

    /** Returns how many handlings succeeded, those of repeats that the inbox skipped included. */
    public long handled() {
        return handled;
    }

    /** Returns how many attempts failed and were given another. */
    public long retried() {
        return retried;
    }

    /** Returns how often a message was put off, at the cost of no attempt, because a dependency was down. */
    public long deferred() {
        return deferred;
    }

    /** Returns how many messages this consumer dead-lettered. Those that the broker did, after crashes, are not counted. */
    public long deadLettered() {
        return deadLettered;
    }

    /** Returns how many records Kafka deleted before they were handled. It counts offsets, which a few records may not fill. */
    public long missed() {
        return missed;
    }

    /** Returns how many messages were last seen waiting, in the broker or read ahead. Those in backoff are left out. */
    public long backlog() {
        return backlog;
    }

    /** Returns how many handlings are running. */
    public int running() {
        return running;
    }

    /** Returns how many handlings may run at once, for now. */
    public int concurrency() {
        return concurrency;
    }

    /** Returns how many failed messages are being kept because the broker will not take their retry or dead letter. */
    public int stuck() {
        return stuck;
    }

    /** Returns the share of the greatest concurrency that was in use over the last few seconds, from 0 to 1. */
    public double saturation() {
        return saturation;
    }

    /** Returns whether the consumer is subscribed to its queue. */
    public boolean isConnected() {
        return connected;
    }

    /** Returns whether it only probes, because a dependency is down. More instances would not help then. */
    public boolean isPaused() {
        return paused;
    }

    /** Returns which protections the queue lacks, for people. They are logged at start too. */
    public List<String> warnings() {
        return warnings;
    }

    @Override
    public String toString() {
        return "ConsumerStats[handled " + handled + ", retried " + retried + ", deferred " + deferred
                + ", dead-lettered " + deadLettered + ", backlog " + backlog + ", running " + running + " of "
                + concurrency + (connected ? "" : ", not connected") + (paused ? ", paused" : "") + "]";
    }
}
