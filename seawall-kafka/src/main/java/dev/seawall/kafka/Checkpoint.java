package dev.seawall.kafka;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A group's progress in one partition. The offset is committed as any consumer's is, and the rest as its metadata, which
 * is a stored format. Losing any of the metadata can only cause repeats.
 *
 * <p>The metadata looks like {@code seawall1 at=1042 open epoch=4 attempts2=0 unfinished=0,7,3 end=950}, with these
 * fields:
 *
 * <ul>
 *   <li>{@code at}: The offset that this was written for. If a tool has moved the offset, the rest is ignored.
 *   <li>{@code end}, {@code unfinished}: Every record before {@code end} is finished, apart from those listed.
 *   <li>{@code epoch}: Their highest leader epoch. A record with a higher one has replaced one that Kafka lost, and is
 *       handled.
 *   <li>{@code attempts} or {@code crashes}, and a number: The records that have failed so often, or ran in so many crashes.
 *   <li>{@code open}: The writer was still at work, so a reader knows that it crashed.
 *   <li>{@code watch}, {@code running}: After a crash: up to where records are listed before they start, and those
 *       listed.
 *   <li>{@code by}: The process that wrote it, which knows that it has not crashed if it reads that again.
 *   <li>{@code log}: A hash of the cluster's id, and the topic's id. An offset for an earlier topic of that name in
 *       that cluster is not used.
 *   <li>{@code leaving}: The writer has lost the partition, but its handlers still run. The next owner waits until this
 *       is gone, or has not changed for 15 s.
 * </ul>
 *
 * <p>Each offset is a distance, from the one before it in a list, and otherwise from {@code at}. What does not fit into
 * Kafka's 4 kB is left out, which can only cause repeats.
 *
 * @param offset the first unfinished record
 * @param end every record before it is finished, unless it is in {@code unfinished}
 * @param epoch the highest leader epoch of the records before {@code end}, or -1
 * @param open whether its writer was still at work, so that a reader knows of a crash
 * @param watchUntil the offset up to which starts are recorded first because of a crash, or -1
 * @param running the records that may have been running, while starts are recorded
 * @param crashes for some records, during how many crashes they were running
 * @param attempts for some records, how many attempts have failed
 */
record Checkpoint(
        long offset,
        long end,
        int epoch,
        NavigableSet<Long> unfinished,
        boolean open,
        long watchUntil,
        NavigableSet<Long> running,
        NavigableMap<Long, Integer> crashes,
        NavigableMap<Long, Integer> attempts) {
    private static final String VERSION = "seawall1";
    private static final Pattern FIELD = Pattern.compile("([a-z]+)([0-9]{0,9})=([0-9,]+)");

    /** With nothing known but the offset. */
    static Checkpoint at(long offset) {
        return new Checkpoint(
                offset, offset, -1, new TreeSet<>(), false, -1, new TreeSet<>(), new TreeMap<>(), new TreeMap<>());
    }

    /** Metadata that another program wrote, or that was written for another offset, counts as none. */
    static Checkpoint read(long offset, String metadata) {
        List<String> fields = List.of(metadata.split(" ", -1));
        if (fields.size() < 2
                || !fields.get(0).equals(VERSION)
                || !fields.get(1).equals("at=" + offset)) {
            return at(offset);
        }
        Checkpoint lists = at(offset);
        long end = offset;
        int epoch = -1;
        long watchUntil = -1;
        try {
            for (String field : fields.subList(2, fields.size())) {
                Matcher parts = FIELD.matcher(field);
                if (!parts.matches()) {
                    continue;
                }
                List<Long> offsets = offsetsIn(parts.group(3), offset);
                int count = parts.group(2).isEmpty() ? 0 : Integer.parseInt(parts.group(2));
                switch (parts.group(1)) {
                    case "end" -> end = offsets.get(0);
                    case "epoch" -> epoch = Integer.parseInt(parts.group(3));
                    case "watch" -> watchUntil = offsets.get(0);
                    case "unfinished" -> lists.unfinished.addAll(offsets);
                    case "running" -> lists.running.addAll(offsets);
                    case "crashes" -> offsets.forEach(each -> lists.crashes.put(each, count));
                    case "attempts" -> offsets.forEach(each -> lists.attempts.put(each, count));
                    default -> {} // from a later release
                }
            }
        } catch (NumberFormatException | ArithmeticException damaged) {
            return at(offset);
        }
        return new Checkpoint(
                offset,
                end,
                epoch,
                lists.unfinished,
                fields.contains("open"),
                watchUntil,
                lists.running,
                lists.crashes,
                lists.attempts);
    }

    /** Its writer is alive, and has only lost its place in the group. So no record is to blame. */
    Checkpoint withoutCrash() {
        return new Checkpoint(offset, end, epoch, unfinished, false, watchUntil, new TreeSet<>(), crashes, attempts);
    }

    /** Writes what fits into about that many characters. What finds a record that kills the process goes first. */
    String metadata(int room) {
        StringBuilder text = new StringBuilder(VERSION + " at=" + offset + (open ? " open" : ""));
        if (epoch >= 0 && end > offset) {
            text.append(" epoch=").append(epoch);
        }
        if (watchUntil >= 0) {
            text.append(" watch=").append(Math.max(0, watchUntil - offset));
        }
        appendCounts(text, "crashes", crashes, room / 3);
        append(text, "running", running, room * 2 / 3);
        appendCounts(text, "attempts", attempts, Math.min(room, text.length() + room / 4));
        Long firstLeftOut = append(text, "unfinished", unfinished, room);
        long fittingEnd = firstLeftOut == null ? end : firstLeftOut;
        return fittingEnd > offset ? text + " end=" + (fittingEnd - offset) : text.toString();
    }

    private void appendCounts(StringBuilder text, String name, NavigableMap<Long, Integer> counts, int room) {
        NavigableMap<Integer, List<Long>> byCount = new TreeMap<>();
        counts.forEach((each, count) ->
                byCount.computeIfAbsent(count, unused -> new ArrayList<>()).add(each));
        byCount.descendingMap().forEach((count, offsets) -> append(text, name + count, offsets, room));
    }

    /** Writes each offset as its distance from the one before, and returns the first that did not fit. */
    private @Nullable Long append(StringBuilder text, String name, Collection<Long> offsets, int room) {
        String separator = " " + name + "=";
        long previous = offset;
        for (long each : offsets) {
            if (text.length() >= room) {
                return each;
            }
            text.append(separator).append(each - previous);
            separator = ",";
            previous = each;
        }
        return null;
    }

    private static List<Long> offsetsIn(String distances, long from) {
        List<Long> offsets = new ArrayList<>();
        long previous = from;
        for (String distance : distances.split(",", -1)) {
            previous = Math.addExact(previous, Long.parseLong(distance));
            offsets.add(previous);
        }
        return offsets;
    }
}
