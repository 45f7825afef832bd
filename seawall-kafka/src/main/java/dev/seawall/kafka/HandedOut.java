package dev.seawall.kafka;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** The records that the handlers have. The {@link RecordScheduler}'s lock guards it. */
final class HandedOut {
    private final List<HeldRecord> records = new ArrayList<>();
    private int replays;

    int count() {
        return records.size();
    }

    void add(HeldRecord record) {
        record.handedOutAt = records.size();
        records.add(record);
        replays += record.partition.holdsReplays ? 1 : 0;
    }

    void remove(HeldRecord record) {
        if (record.handedOutAt >= 0) {
            HeldRecord last = records.get(records.size() - 1);
            records.set(record.handedOutAt, last);
            last.handedOutAt = record.handedOutAt;
            records.remove(records.size() - 1);
            record.handedOutAt = -1;
            replays -= record.partition.holdsReplays ? 1 : 0;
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
