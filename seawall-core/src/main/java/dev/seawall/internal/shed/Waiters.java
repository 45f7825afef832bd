package dev.seawall.internal.shed;

import dev.seawall.Priority;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A queue, with one line for each priority. */
@SuppressWarnings("EnumOrdinal") // indexes arrays sized from the same enum
final class Waiters {
    private final Tickets[] lines =
            Stream.of(Priority.values()).map(priority -> new Tickets()).toArray(Tickets[]::new);
    /** A line that has lost a waiter is no burst that will clear. It stands until this time. */
    private final long[] standsUntil = new long[lines.length];

    private int size;

    int size() {
        return size;
    }

    void add(AdmissionTicket ticket) {
        lines[ticket.priority.ordinal()].add(ticket);
        size++;
    }

    void remove(AdmissionTicket ticket) {
        lines[ticket.priority.ordinal()].remove(ticket);
        size--;
    }

    void onShed(AdmissionTicket ticket, long now) {
        standsUntil[ticket.priority.ordinal()] = now + (long) ticket.route.deadline();
    }

    /** Returns who gets the next place. Where not all can be served, the newest has the most time left to use it. */
    @Nullable
    AdmissionTicket next(long now) {
        for (int line = 0; line < lines.length; line++) {
            if (lines[line].size > 0) {
                return now < standsUntil[line] ? lines[line].newest : lines[line].oldest;
            }
        }
        return null;
    }

    /** Returns who leaves a full queue first. */
    @Nullable
    AdmissionTicket leastWanted() {
        for (int line = lines.length - 1; line >= 0; line--) {
            if (lines[line].size > 0) {
                return lines[line].oldest;
            }
        }
        return null;
    }

    boolean stands(Priority priority, long now) {
        return now < standsUntil[priority.ordinal()];
    }

    /** Whether a more important line stands, and so takes every place that comes free. */
    boolean isBehindAStandingLine(Priority priority, long now) {
        for (int line = 0; line < priority.ordinal(); line++) {
            if (lines[line].size > 0 && now < standsUntil[line]) {
                return true;
            }
        }
        return false;
    }
}
