package dev.seawall.internal.shed;

/**
 * Under a fixed limit, keeps some of the server's threads for the more important requests. Once all are taken, requests
 * wait in the container's own queue, where a payment and a probe stand behind every report.
 */
record ReservedThreads(int serverThreads) implements ShedCause {
    static boolean wouldTakeOne(AdmissionTicket ticket, Occupancy server) {
        int percent = switch (ticket.priority) {
            case CRITICAL -> 90;
            case HIGH -> 80;
            case NORMAL -> 75;
            case LOW -> 60;
        };
        return ticket.threadShare > 0
                && server.share() > 0
                && server.share() + ticket.threadShare > Occupancy.WHOLE / 100 * percent;
    }

    @Override
    public String describe() {
        return "on all routes, to keep some of " + serverThreads
                + " server threads free. If the server has another number, give it to the filter's serverThreads";
    }
}
