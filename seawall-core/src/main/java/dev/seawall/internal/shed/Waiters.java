package dev.seawall.internal.shed;

import dev.seawall.Priority;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The queue: one line for each priority, from which any waiter can leave in constant time. */
@SuppressWarnings("EnumOrdinal") // indexes arrays sized from the same enum
final class Waiters {
    private final Line[] lines = new Line[Priority.values().length];
    private int size;

    private static final class Line {
        @Nullable
        AdmissionTicket oldest;

        @Nullable
        AdmissionTicket newest;
        /** It has lost a waiter since it was last empty, so it is not a burst that will clear. */
        boolean standing;
    }

    Waiters() {
        for (int i = 0; i < lines.length; i++) {
            lines[i] = new Line();
        }
    }

    int size() {
        return size;
    }

    void add(AdmissionTicket ticket) {
        Line line = lines[ticket.priority.ordinal()];
        ticket.older = line.newest;
        if (line.newest == null) {
            line.oldest = ticket;
        } else {
            line.newest.newer = ticket;
        }
        line.newest = ticket;
        size++;
    }

    void remove(AdmissionTicket ticket, boolean shed) {
        Line line = lines[ticket.priority.ordinal()];
        if (ticket.older == null) {
            line.oldest = ticket.newer;
        } else {
            ticket.older.newer = ticket.newer;
        }
        if (ticket.newer == null) {
            line.newest = ticket.older;
        } else {
            ticket.newer.older = ticket.older;
        }
        ticket.older = null;
        ticket.newer = null;
        line.standing = line.oldest != null && (line.standing || shed);
        size--;
    }

    /** Returns who gets the next place. Where not all can be served, the newest has the most time left to use it. */
    @Nullable
    AdmissionTicket next() {
        for (Line line : lines) {
            if (line.oldest != null) {
                return line.standing ? line.newest : line.oldest;
            }
        }
        return null;
    }

    /** Returns who leaves a full queue first. */
    @Nullable
    AdmissionTicket leastWanted() {
        for (int i = lines.length - 1; i >= 0; i--) {
            if (lines[i].oldest != null) {
                return lines[i].oldest;
            }
        }
        return null;
    }

    List<AdmissionTicket> of(RouteStats route) {
        List<AdmissionTicket> found = new ArrayList<>();
        for (Line line : lines) {
            for (AdmissionTicket ticket = line.oldest; ticket != null; ticket = ticket.newer) {
                if (ticket.route.equals(route)) {
                    found.add(ticket);
                }
            }
        }
        return found;
    }

    boolean stands(Priority priority) {
        return lines[priority.ordinal()].standing;
    }

    /** Whether a more important line stands, and so takes every place that comes free. */
    boolean isBehindAStandingLine(Priority priority) {
        for (int i = 0; i < priority.ordinal(); i++) {
            if (lines[i].standing) {
                return true;
            }
        }
        return false;
    }
}
