package dev.seawall.kafka;

import java.util.HashSet;
import java.util.Objects;
import java.util.Set;

/** The records that the handlers have. The {@link RecordScheduler}'s lock guards it. */
final class HandedOut {
    private final Set<HeldRecord> records = new HashSet<>();
    private int replays;

    int count() {
        return records.size();
    }

    void add(HeldRecord record) {
        records.add(record);
        replays += record.partition.holdsReplays ? 1 : 0;
    }

    void remove(HeldRecord record) {
        if (records.remove(record) && record.partition.holdsReplays) {
            replays--;
        }
    }

    /** A partition chains only its own records by key, and a replay is in another than the live records of its key. */
    boolean hasKeyOf(HeldRecord record) {
        boolean isReplay = record.partition.holdsReplays;
        return record.key != null
                && (isReplay || replays > 0)
                && records.stream()
                        .anyMatch(other ->
                                other.partition.holdsReplays != isReplay && Objects.equals(record.key, other.key));
    }
}
