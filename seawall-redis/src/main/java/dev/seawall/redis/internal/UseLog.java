package dev.seawall.redis.internal;

import dev.seawall.internal.Nanos;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.Map;

/** The turns that this instance has used in the last period, and which of them Redis has yet to hear of. */
final class UseLog {
    /** Turns that came within one slot's time. They count as if all had come with the last. */
    static final class Entry {
        final long first;
        long last;
        int count;
        int unreported;

        Entry(long first) {
            this.first = first;
            this.last = first;
        }
    }

    private final Deque<Entry> entries = new ArrayDeque<>();
    private final long period;
    private final long slot;
    private long total;

    UseLog(long period, long slot) {
        this.period = period;
        this.slot = slot;
    }

    long count(long now) {
        while (!entries.isEmpty() && entries.getFirst().last + period <= now) {
            total -= entries.removeFirst().count;
        }
        return total;
    }

    void add(long turn, int count, boolean isReported) {
        if (entries.isEmpty() || turn - entries.getLast().first >= slot) {
            entries.addLast(new Entry(turn));
        }
        Entry entry = entries.getLast();
        entry.last = Math.max(entry.last, turn);
        entry.count += count;
        entry.unreported += isReported ? 0 : count;
        total += count;
    }

    /** When there will be room for that many turns within this limit, or NEVER. */
    long nextTurn(int limit, int cost, long now) {
        long standing = count(now);
        long turn = now;
        for (Entry oldest : entries) {
            if (standing + cost <= limit) {
                break;
            }
            standing -= oldest.count;
            turn = oldest.last + period;
        }
        return standing + cost <= limit ? turn : Nanos.NEVER;
    }

    boolean hasUnreported() {
        return entries.stream().anyMatch(entry -> entry.unreported > 0);
    }

    /** Returns the unreported counts, and takes them as reported. */
    Map<Entry, Integer> report() {
        Map<Entry, Integer> report = new LinkedHashMap<>();
        for (Entry entry : entries) {
            if (entry.unreported > 0) {
                report.put(entry, entry.unreported);
                entry.unreported = 0;
            }
        }
        return report;
    }

    void reportAllAgain() {
        entries.forEach(entry -> entry.unreported = entry.count);
    }
}
