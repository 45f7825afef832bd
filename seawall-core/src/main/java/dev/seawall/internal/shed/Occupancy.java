package dev.seawall.internal.shed;

/**
 * What requests hold of the server. A request's share is its thread, out of the server's threads, or else its place, out
 * of the highest limit. Used under the queue's lock.
 */
final class Occupancy {
    /** The share of a whole server. */
    static final long WHOLE = 1_000_000_000;

    int running;
    long runningShare;
    /** Requests that wait for a place hold their threads too. */
    long waitingShare;

    long share() {
        return runningShare + waitingShare;
    }

    void addRunning(int requests, long share) {
        running += requests;
        runningShare += share;
    }
}
