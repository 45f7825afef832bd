package dev.seawall.internal.shed;

import dev.seawall.Priority;

/** Routes that share a queue. This class is the group of those in no overload group, which wait only for the highest or fixed limit. */
class RouteGroup implements ShedCause {
    private static final long SHORTEST_WAIT = 100_000_000L;
    private static final long LONGEST_WAIT = 5_000_000_000L;
    private static final int LATENCY_SAMPLES = 128;
    private static final int SHORTEST_QUEUE = 32;

    final ShedderSettings settings;
    final Waiters waiters = new Waiters();
    final Occupancy held = new Occupancy();
    double meanLatency;
    int latencySamples;

    RouteGroup(ShedderSettings settings) {
        this.settings = settings;
    }

    int limit() {
        return settings.maxLimit();
    }

    /** Whether the group lets this request run. The queue checks the shedder's highest limit itself. */
    boolean hasPlace(AdmissionTicket ticket, long now) {
        return true;
    }

    /** Whether the threads that its waiters hold are needed by others, with a newcomer's share added. */
    boolean needsThreadsBack(long newcomer, long now) {
        return false;
    }

    long allowedWait(AdmissionTicket ticket, long now) {
        return usualWait(ticket.priority);
    }

    final long usualWait(Priority priority) {
        if (settings.maxWait() != ShedderSettings.AUTOMATIC) {
            return settings.maxWait();
        }
        long wait = Math.max(SHORTEST_WAIT, Math.min(LONGEST_WAIT, (long) (2 * meanLatency)));
        return priority == Priority.CRITICAL ? wait + wait / 2 : wait;
    }

    /** No more may wait than can be served before they give up: the rest would only hold threads. */
    int queueBound(long now) {
        double servable =
                meanLatency == 0 ? settings.maxQueued() : limit() / meanLatency * usualWait(Priority.CRITICAL);
        return (int) Math.min(settings.maxQueued(), Math.max(SHORTEST_QUEUE, servable));
    }

    void onSample(AdmissionTicket ticket, boolean timedOut, long now) {
        latencySamples = Math.min(LATENCY_SAMPLES, latencySamples + 1);
        meanLatency += (now - ticket.start - meanLatency) / latencySamples;
    }

    void onShed(long now) {}

    @Override
    public String describe() {
        return "on all routes, because the limit of " + limit() + " at once is reached";
    }
}
