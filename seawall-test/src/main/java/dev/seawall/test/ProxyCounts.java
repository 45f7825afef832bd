package dev.seawall.test;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/** Written by the proxy's thread and read by any. */
final class ProxyCounts {
    final AtomicInteger open = new AtomicInteger();
    final AtomicLong accepted = new AtomicLong();
    final AtomicLong requests = new AtomicLong();
    final AtomicLong bytes = new AtomicLong();
    final AtomicLong strikes = new AtomicLong();
    volatile Consumer<? super ProxiedRequest> listener = request -> {};
    final AtomicLong heldResponses = new AtomicLong();
}
