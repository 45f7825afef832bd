package dev.seawall.messaging.internal.consumer;

import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;

/** A consumer's counts and gauges, which outlast its restarts. */
public final class ConsumerCounts {
    public final LongAdder handled = new LongAdder();
    public final LongAdder retried = new LongAdder();
    public final LongAdder deferred = new LongAdder();
    public final LongAdder deadLettered = new LongAdder();
    public final LongAdder missed = new LongAdder();
    public final AtomicInteger running = new AtomicInteger();
    public volatile long backlog;
    public volatile int concurrency;
    public volatile int stuck;
    public volatile double saturation;
    public volatile boolean connected;
    public volatile boolean paused;
    public volatile List<String> warnings = List.of();
}
