package dev.seawall.kafka;

import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.function.Predicate;

/** The records that may start, oldest first. Most come in that order, and are spared the heap. */
final class ReadyRecords {
    private final Deque<HeldRecord> inOrder = new ArrayDeque<>();
    private final Queue<HeldRecord> others = new PriorityQueue<>(Comparator.comparingLong(record -> record.sequence));

    void add(HeldRecord record) {
        if (inOrder.isEmpty() || inOrder.getLast().sequence < record.sequence) {
            inOrder.addLast(record);
        } else if (record.sequence < inOrder.getFirst().sequence) {
            inOrder.addFirst(record);
        } else {
            others.add(record);
        }
    }

    boolean isEmpty() {
        return inOrder.isEmpty() && others.isEmpty();
    }

    HeldRecord removeOldest() {
        HeldRecord other = others.peek();
        return other == null || (!inOrder.isEmpty() && inOrder.getFirst().sequence < other.sequence)
                ? inOrder.removeFirst()
                : others.remove();
    }

    void removeIf(Predicate<HeldRecord> test) {
        inOrder.removeIf(test);
        others.removeIf(test);
    }
}
