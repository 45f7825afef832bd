package dev.seawall.benchmarks.overload;

/**
 * What sets a page's clients and answers apart from the usual ones. Real servers are sent only the first two. Times are in seconds.
 *
 * @param patience how long its clients wait, or 0 for as long as all the others
 * @param callers how many more clients each ask again as soon as they have their answer
 * @param retries how often a client asks again after a refusal or a timeout
 * @param body how long the response goes on after its first byte
 * @param bodyHoldsThread whether that is a download on the request's thread, and not a stream
 * @param newPaths whether each request is for a route that has never been seen
 */
record Habits(double patience, int callers, int retries, double body, boolean bodyHoldsThread, boolean newPaths) {
    /** How long a client pauses after a refusal or a timeout. */
    static final double PAUSE = 0.1;

    static final Habits USUAL = new Habits(0, 0, 0, 0, false, false);

    Habits waiting(double seconds) {
        return new Habits(seconds, callers, retries, body, bodyHoldsThread, newPaths);
    }

    Habits withCallers(int count) {
        return new Habits(patience, count, retries, body, bodyHoldsThread, newPaths);
    }

    Habits retrying(int times) {
        return new Habits(patience, callers, times, body, bodyHoldsThread, newPaths);
    }

    Habits withBody(double seconds, boolean holdsThread) {
        return new Habits(patience, callers, retries, seconds, holdsThread, newPaths);
    }

    Habits onNewPaths() {
        return new Habits(patience, callers, retries, body, bodyHoldsThread, true);
    }
}
