package dev.seawall.kafka;

import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.function.Predicate;

/**
 * The records that may start, oldest first. Each joins a line as it is read, and most have a free key by the time that they reach
 * its head. Only the others need the heap, which is much slower.
 */
final class ReadyRecords {
    private final Deque<HeldRecord> line = new ArrayDeque<>();
    private final Queue<HeldRecord> others = new PriorityQueue<>(Comparator.comparingLong(record -> record.sequence));

    void addNew(HeldRecord record) {
        record.isInLine = true;
        line.addLast(record);
    }

    void add(HeldRecord record) {
        if (!record.isInLine) {
            others.add(record);
        }
    }

    boolean isEmpty() {
        while (!line.isEmpty() && line.getFirst().state != HeldRecord.State.READY) {
            leaveLine();
        }
        return line.isEmpty() && others.isEmpty();
    }

    /** Call it only after {@link #isEmpty} has said no. */
    HeldRecord removeOldest() {
        HeldRecord other = others.peek();
        return other == null || (!line.isEmpty() && line.getFirst().sequence < other.sequence)
                ? leaveLine()
                : others.remove();
    }

    private HeldRecord leaveLine() {
        HeldRecord first = line.removeFirst();
        first.isInLine = false;
        return first;
    }

    void removeIf(Predicate<HeldRecord> test) {
        line.removeIf(test);
        others.removeIf(test);
    }
}
