package dev.seawall.internal.shed;

import org.jspecify.annotations.Nullable;

/** Tickets in the order in which they were added. Any can leave in constant time, and each is in one such list at most. */
final class Tickets {
    @Nullable
    AdmissionTicket oldest;

    @Nullable
    AdmissionTicket newest;

    int size;

    void add(AdmissionTicket ticket) {
        ticket.older = newest;
        if (newest == null) {
            oldest = ticket;
        } else {
            newest.newer = ticket;
        }
        newest = ticket;
        size++;
    }

    void remove(AdmissionTicket ticket) {
        if (ticket.older == null) {
            oldest = ticket.newer;
        } else {
            ticket.older.newer = ticket.newer;
        }
        if (ticket.newer == null) {
            newest = ticket.older;
        } else {
            ticket.newer.older = ticket.older;
        }
        ticket.older = null;
        ticket.newer = null;
        size--;
    }
}
